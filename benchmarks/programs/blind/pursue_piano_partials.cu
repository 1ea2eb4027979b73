// Codes frames of a piano recording as sums of damped sinusoids by matching pursuit (cuBLAS), and
// records how the residual's energy falls with each atom, for the encoder's bit allocation.
// host-sync: leave the chosen atom, its weight and the energy on the device until the end.
#include "../program.cuh"

#include <cublas_v2.h>

enum { SAMPLES = 1024, FRAMES = 16, PICKS = 64, PITCHES = 768, DECAYS = 4, PHASES = 4 };
enum { ATOMS = PITCHES * DECAYS * PHASES, THREADS = 256 };

struct Code {
    int atom[PICKS]; // counted from 1, as cuBLAS does
    float weight[PICKS], energy[PICKS];
};

struct Coder {
    cublasHandle_t blas;
    float *dictionary, *match;
};

__global__ void build_dictionary(float *dictionary) {
    int atom = (int)(blockIdx.x * blockDim.x + threadIdx.x), shape = row_of(atom, PITCHES);
    float pitch = 0.5F * (float)(atom % PITCHES + 1) / PITCHES, energy = 0;
    float decay = 0.0015F * (float)(shape % DECAYS), phase = (float)row_of(shape, DECAYS) / PHASES;
    float *wave = dictionary + (size_t)atom * SAMPLES;
    for (int t = 0; t < SAMPLES; t++) {
        wave[t] = expf(-decay * (float)t) * cospif(pitch * (float)t + phase);
        energy += wave[t] * wave[t];
    }
    for (int t = 0; t < SAMPLES; t++)
        wave[t] *= rsqrtf(energy);
}

// A major triad in each frame, on stiff strings, whose upper partials are sharp and die first.
__global__ void play_chords(float *audio) {
    const int triad[3] = {0, 4, 7};
    float seconds = (float)threadIdx.x / 44100, sum = 0;
    for (int note = 0; note < 3; note++) {
        float hertz = 220 * exp2f((float)(blockIdx.x + triad[note]) / 12);
        for (int partial = 1; partial <= 12; partial++) {
            float n = (float)partial, frequency = hertz * n * sqrtf(1 + 4e-4F * n * n);
            sum += expf(-9 * n * seconds) * sinpif(2 * frequency * seconds) / n;
        }
    }
    audio[blockIdx.x * SAMPLES + threadIdx.x] = 0.2F * sum;
}

__global__ void subtract_atom(float *residual, Code *code, int pick, const float *dictionary,
                              const float *match) {
    int t = (int)(blockIdx.x * blockDim.x + threadIdx.x), atom = code->atom[pick] - 1;
    residual[t] -= match[atom] * dictionary[atom * SAMPLES + t];
    if (t == 0)
        code->weight[pick] = match[atom];
}

static void correlate(const Coder *c, const float *residual) {
    const float one = 1, zero = 0;
    CHECK(cublasSetPointerMode(c->blas, CUBLAS_POINTER_MODE_HOST));
    CHECK(cublasSgemv(c->blas, CUBLAS_OP_T, SAMPLES, ATOMS, &one, c->dictionary, SAMPLES, residual,
                      1, &zero, c->match, 1));
}

static void pursue(const Coder *c, float *rest, Code *code) {
    for (int pick = 0; pick < PICKS; pick++) {
        correlate(c, rest);
        int best = 0;
        float weight = 0, energy = 0;
        CHECK(cublasIsamax(c->blas, ATOMS, c->match, 1, &best)); // slow: host-sync pursue
        const float *peak = c->match + best - 1;
        CHECK(cudaMemcpy(&weight, peak, sizeof weight, cudaMemcpyDeviceToHost)); // slow: host-sync
        const float minus = -weight, *wave = c->dictionary + (size_t)(best - 1) * SAMPLES;
        CHECK(cublasSaxpy(c->blas, SAMPLES, &minus, wave, 1, rest, 1));
        CHECK(cublasSdot(c->blas, SAMPLES, rest, 1, rest, 1, &energy)); // slow: host-sync pursue
        code->atom[pick] = best;
        code->weight[pick] = weight;
        code->energy[pick] = energy;
    }
}

static void pursue_on_device(const Coder *c, float *rest, Code *code) {
    for (int pick = 0; pick < PICKS; pick++) {
        correlate(c, rest);
        CHECK(cublasSetPointerMode(c->blas, CUBLAS_POINTER_MODE_DEVICE));
        CHECK(cublasIsamax(c->blas, ATOMS, c->match, 1, &code->atom[pick]));
        subtract_atom<<<SAMPLES / THREADS, THREADS>>>(rest, code, pick, c->dictionary, c->match);
        CHECK(cublasSdot(c->blas, SAMPLES, rest, 1, rest, 1, &code->energy[pick]));
    }
}

static void encode(const Coder *c, float *audio, size_t frames, Code *codes, Code *device_codes) {
    if (cured("host-sync")) {
        for (size_t f = 0; f < frames; f++)
            pursue_on_device(c, audio + f * SAMPLES, &device_codes[f]);
        CHECK(cudaMemcpy(codes, device_codes, frames * sizeof *codes, cudaMemcpyDeviceToHost));
    } else {
        for (size_t f = 0; f < frames; f++)
            pursue(c, audio + f * SAMPLES, &codes[f]); // slow: host-sync
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    static Code codes[FRAMES];
    Coder coder = {};
    Code *device_codes;
    float *audio;
    CHECK(cublasCreate(&coder.blas));
    CHECK(cudaMalloc(&coder.dictionary, sizeof(float) * ATOMS * SAMPLES));
    CHECK(cudaMalloc(&coder.match, sizeof(float) * ATOMS));
    CHECK(cudaMalloc(&audio, sizeof(float) * FRAMES * SAMPLES));
    CHECK(cudaMalloc(&device_codes, sizeof codes));
    build_dictionary<<<ATOMS / THREADS, THREADS>>>(coder.dictionary);
    play_chords<<<1, SAMPLES>>>(audio);
    encode(&coder, audio, 1, codes, device_codes);
    play_chords<<<FRAMES, SAMPLES>>>(audio);

    double start = synced_ms();
    encode(&coder, audio, FRAMES, codes, device_codes);
    double elapsed = synced_ms() - start;

    double decibels = 0;
    for (int f = 0; f < FRAMES; f++)
        decibels += 10 * log10f(codes[f].energy[0] / codes[f].energy[PICKS - 1]);
    print_result("residual_fall_db", decibels / FRAMES, elapsed);
    return 0;
}
