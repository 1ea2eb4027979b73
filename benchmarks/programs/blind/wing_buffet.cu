// Reduces a wind-tunnel sweep in angle of attack: Welch spectra (cuFFT) of the pressure taps along
// a transonic wing at every test point, and from them the strength of the shock buffet.
// slow-call: make the FFT plan once, for all the test points.
// pageable-copy: collect the spectra in pinned memory.
#include "../program.cuh"

#include <cufft.h>
#include <curand.h>
#include <math.h>

enum { POINTS = 80, TAPS = 96, WINDOW = 4096, HOP = WINDOW / 2, BINS = HOP + 1, SEGMENTS = 48 };
enum { RECORD = (SEGMENTS + 1) * HOP, FRAMES = TAPS * SEGMENTS, LINES = TAPS * BINS };
enum { THREADS = 256, BUFFET_BIN = 35 };

struct Reduction {
    cudaStream_t stream;
    cufftHandle plan; // only if it is kept
    curandGenerator_t turbulence;
    float *pressure, *frames, *psd;
    cufftComplex *spectra;
};

// Overlapping Hann windows of the turbulence plus the tone of a shock that oscillates at mid-chord.
__global__ void cut_frames(float *frames, const float *pressure, float alpha) {
    unsigned n = blockIdx.x * blockDim.x + threadIdx.x, segment = blockIdx.y, tap = blockIdx.z;
    unsigned t = segment * HOP + n;
    float chord = (float)tap / TAPS - 0.5F;
    float swing = 0.1F * sqrtf(fmaxf(alpha - 3.1F, 0)) / (1 + 200 * chord * chord);
    float cp = pressure[tap * RECORD + t] + swing * sinpif(2.0F * BUFFET_BIN * (float)t / WINDOW);
    frames[(tap * SEGMENTS + segment) * WINDOW + n] =
        cp * (0.5F - 0.5F * cospif(2.0F * (float)n / WINDOW));
}

__global__ void average_power(float *psd, const cufftComplex *spectra) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, tap = row_of(i, BINS), bin = i % BINS;
    if (i >= LINES)
        return;
    float sum = 0;
    for (unsigned s = 0; s < SEGMENTS; s++) {
        cufftComplex c = spectra[(tap * SEGMENTS + s) * BINS + bin];
        sum += c.x * c.x + c.y * c.y;
    }
    psd[i] = 2 * sum / (0.375F * WINDOW * WINDOW * SEGMENTS);
}

static void welch(const Reduction *r) {
    const bool kept = cured("slow-call");
    cufftHandle plan = r->plan;
    if (!kept) {
        CHECK(cufftPlan1d(&plan, WINDOW, CUFFT_R2C, FRAMES)); // slow: slow-call welch
        CHECK(cufftSetStream(plan, r->stream));
    }
    CHECK(cufftExecR2C(plan, r->frames, r->spectra));
    average_power<<<(LINES + THREADS - 1) / THREADS, THREADS, 0, r->stream>>>(r->psd, r->spectra);
    if (!kept)
        CHECK(cufftDestroy(plan)); // slow: slow-call welch
}

static void test_point(const Reduction *r, float alpha, float *out) {
    const size_t bytes = LINES * sizeof *out;
    cudaStream_t s = r->stream;
    CHECK(curandGenerateNormal(r->turbulence, r->pressure, (size_t)TAPS * RECORD, 0, 0.02F));
    cut_frames<<<dim3(WINDOW / THREADS, SEGMENTS, TAPS), THREADS, 0, s>>>(r->frames, r->pressure,
                                                                          alpha);
    welch(r);                                                              // slow: slow-call
    CHECK(cudaMemcpyAsync(out, r->psd, bytes, cudaMemcpyDeviceToHost, s)); // slow: pageable-copy
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    Reduction r = {};
    CHECK(cudaStreamCreate(&r.stream));
    CHECK(curandCreateGenerator(&r.turbulence, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetStream(r.turbulence, r.stream));
    CHECK(cudaMalloc(&r.pressure, sizeof(float) * TAPS * RECORD));
    CHECK(cudaMalloc(&r.frames, sizeof(float) * FRAMES * WINDOW));
    CHECK(cudaMalloc(&r.spectra, sizeof(cufftComplex) * FRAMES * BINS));
    CHECK(cudaMalloc(&r.psd, sizeof(float) * LINES));
    if (cured("slow-call")) {
        CHECK(cufftPlan1d(&r.plan, WINDOW, CUFFT_R2C, FRAMES));
        CHECK(cufftSetStream(r.plan, r.stream));
    }
    static float sweep[POINTS][LINES];
    memset(sweep, 0, sizeof sweep);
    if (cured("pageable-copy"))
        CHECK(cudaHostRegister(sweep, sizeof sweep, cudaHostRegisterDefault));
    test_point(&r, 0, sweep[0]);

    double start = synced_ms();
    for (int p = 0; p < POINTS; p++)
        test_point(&r, 0.075F * (float)p, sweep[p]);
    double elapsed = synced_ms() - start;

    double power = 0;
    for (int p = 0; p < POINTS; p++)
        for (int tap = 0; tap < TAPS; tap++)
            for (int bin = BUFFET_BIN - 2; bin <= BUFFET_BIN + 2; bin++)
                power += sweep[p][tap * BINS + bin];
    print_result("buffet_rms_cp", sqrt(power / (POINTS * TAPS)), elapsed);
    return 0;
}
