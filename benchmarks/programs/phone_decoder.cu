// Recognises the phones in recorded calls: log spectra (cuFFT), an acoustic model of three layers
// (cuBLAS) and a Viterbi search over a loop of phones, which runs as a host function.
// host-callback: download and search in a second stream, while the model scores the next call.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

enum { CALLS = 32, FRAMES = 8192, HOP = 160, WINDOW = 512, BINS = WINDOW / 2 + 1, BANDS = 256 };
enum { HIDDEN = 1792, PHONES = 64, SCORES = FRAMES * PHONES, THREADS = 256 };
enum { CALL_SAMPLES = FRAMES * HOP + WINDOW };

struct Search {
    float *scores; // Pinned, with the phones of a frame side by side.
    double total;
};

static cudaStream_t model_stream, search_stream;
static cudaEvent_t scored;
static cublasHandle_t blas;
static cufftHandle plan;
static float *audio, *frames, *features, *hidden[2], *weights[3], *scores;
static cufftComplex *spectra;

__global__ void cut_frames(float *frames, const float *audio) {
    const float *sample = audio + blockIdx.x * HOP + threadIdx.x;
    float hamming = 0.54F - 0.46F * cospif(2.0F * (float)threadIdx.x / (WINDOW - 1));
    frames[blockIdx.x * WINDOW + threadIdx.x] = hamming * (sample[1] - 0.97F * sample[0]);
}

__global__ void log_power(float *features, const cufftComplex *spectra) {
    cufftComplex v = spectra[blockIdx.x * BINS + threadIdx.x + 1];
    features[blockIdx.x * BANDS + threadIdx.x] = logf(v.x * v.x + v.y * v.y + 1e-6F);
}

__global__ void rectify(float4 *values) {
    float4 *v = values + blockIdx.x * blockDim.x + threadIdx.x;
    *v = make_float4(fmaxf(v->x, 0), fmaxf(v->y, 0), fmaxf(v->z, 0), fmaxf(v->w, 0));
}

static void CUDART_CB viterbi(void *data) { // slow: host-callback viterbi
    Search *search = (Search *)data;
    float path[PHONES] = {0}, best = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        float enter = best - 2.5F;
        best = -INFINITY;
        for (int p = 0; p < PHONES; p++) {
            path[p] = (path[p] > enter ? path[p] : enter) + search->scores[frame * PHONES + p];
            best = best > path[p] ? best : path[p];
        }
    }
    search->total += best;
}

static void layer(float *out, int outputs, const float *w, const float *in, int inputs) {
    const float scale = sqrtf(2.0F / (float)inputs), zero = 0;
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, outputs, FRAMES, inputs, &scale, w, outputs,
                      in, inputs, &zero, out, outputs));
    if (outputs == HIDDEN)
        rectify<<<FRAMES * HIDDEN / 4 / THREADS, THREADS, 0, model_stream>>>((float4 *)out);
}

static void recognise(int call, Search *search) {
    float *out = scores + call * SCORES;
    cut_frames<<<FRAMES, WINDOW, 0, model_stream>>>(frames, audio + call * CALL_SAMPLES);
    CHECK(cufftExecR2C(plan, frames, spectra));
    log_power<<<FRAMES, BANDS, 0, model_stream>>>(features, spectra);
    layer(hidden[0], HIDDEN, weights[0], features, BANDS);
    layer(hidden[1], HIDDEN, weights[1], hidden[0], HIDDEN);
    layer(out, PHONES, weights[2], hidden[1], HIDDEN);
    cudaStream_t stream = model_stream;
    if (cured("host-callback")) {
        stream = search_stream;
        CHECK(cudaEventRecord(scored, model_stream));
        CHECK(cudaStreamWaitEvent(stream, scored));
    }
    CHECK(cudaMemcpyAsync(search->scores, out, SCORES * sizeof *out, cudaMemcpyDefault, stream));
    CHECK(cudaLaunchHostFunc(stream, viterbi, search)); // slow: host-callback viterbi
}

static float *normal_floats(curandGenerator_t generator, size_t count, float deviation) {
    float *array;
    CHECK(cudaMalloc(&array, count * sizeof *array));
    CHECK(curandGenerateNormal(generator, array, count, 0, deviation));
    return array;
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&model_stream));
    CHECK(cudaStreamCreate(&search_stream));
    CHECK(cudaEventCreateWithFlags(&scored, cudaEventDisableTiming));
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, model_stream));
    CHECK(cufftPlan1d(&plan, WINDOW, CUFFT_R2C, FRAMES));
    CHECK(cufftSetStream(plan, model_stream));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    audio = normal_floats(generator, CALLS * CALL_SAMPLES, 0.1F);
    weights[0] = normal_floats(generator, HIDDEN * BANDS, 1);
    weights[1] = normal_floats(generator, HIDDEN * HIDDEN, 1);
    weights[2] = normal_floats(generator, PHONES * HIDDEN, 1);
    CHECK(cudaMalloc(&frames, FRAMES * WINDOW * sizeof *frames));
    CHECK(cudaMalloc(&spectra, FRAMES * BINS * sizeof *spectra));
    CHECK(cudaMalloc(&features, FRAMES * BANDS * sizeof *features));
    for (float *&h : hidden)
        CHECK(cudaMalloc(&h, FRAMES * HIDDEN * sizeof *h));
    CHECK(cudaMalloc(&scores, CALLS * SCORES * sizeof *scores));
    Search search = {};
    CHECK(cudaMallocHost(&search.scores, SCORES * sizeof *search.scores));
    recognise(0, &search);

    double start = synced_ms();
    for (int call = 1; call < CALLS; call++)
        recognise(call, &search);
    double elapsed = synced_ms() - start;

    print_result("path_score_per_frame", search.total / (CALLS * FRAMES), elapsed);
    return 0;
}
