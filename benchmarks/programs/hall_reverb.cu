// Mixes the stems of an eight-channel recording, each convolved with the impulse response of a hall
// (cuFFT). The length of the transform follows the length of the stem.
// slow-call: keep the plans for each length, instead of making them anew for every stem.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

enum { CHANNELS = 8, RESPONSE = 96000, STEMS = 32, CUE = 48000, THREADS = 256 };
enum { MAX_ORDER = 20, LONGEST = 1 << MAX_ORDER, TIMELINE = LONGEST + STEMS * CUE };

struct Plans {
    bool made;
    cufftHandle forward, inverse;
};

static Plans plans_by_order[MAX_ORDER + 1];
static float *recording, *response, *padded, *mix;
static cufftComplex *stem_spectrum, *hall_spectrum;

// In all of these kernels blockIdx.y is the channel.
__global__ void shape_decay(float *response) {
    int t = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (t < RESPONSE)
        response[blockIdx.y * RESPONSE + t] *= 0.01F * expf(-6.9F * (float)t / RESPONSE);
}

__global__ void zero_pad(float *out, int size, const float *in, int length, int pitch) {
    int t = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    out[blockIdx.y * size + t] = t < length ? in[blockIdx.y * pitch + t] : 0;
}

__global__ void apply_hall(cufftComplex *stem, const cufftComplex *hall, int bins) {
    int bin = (int)(blockIdx.x * blockDim.x + threadIdx.x), i = (int)blockIdx.y * bins + bin;
    if (bin < bins)
        stem[i] = cuCmulf(stem[i], hall[i]);
}

__global__ void add_to_mix(float *mix, const float *wet, int size, float gain) {
    int t = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    mix[blockIdx.y * TIMELINE + t] += gain * wet[blockIdx.y * size + t];
}

static dim3 grid_for(int samples) {
    return dim3((samples + THREADS - 1) / THREADS, CHANNELS);
}

static void make_plans(Plans *p, int size) {
    CHECK(cufftPlan1d(&p->forward, size, CUFFT_R2C, CHANNELS)); // slow: slow-call
    CHECK(cufftPlan1d(&p->inverse, size, CUFFT_C2R, CHANNELS)); // slow: slow-call
    p->made = true;
}

static void drop_plans(Plans *p) {
    CHECK(cufftDestroy(p->forward)); // slow: slow-call
    CHECK(cufftDestroy(p->inverse)); // slow: slow-call
    p->made = false;
}

static void render_stem(int stem) {
    int cue = stem * CUE, length = (stem % 3 == 0 ? 300000 : 700000) + 3000 * stem, order = 0;
    while (1 << order < length + RESPONSE - 1)
        order++;
    int size = 1 << order, bins = size / 2 + 1;
    Plans *plans = &plans_by_order[order];
    if (!plans->made)
        make_plans(plans, size); // slow: slow-call make_plans
    zero_pad<<<grid_for(size), THREADS>>>(padded, size, response, RESPONSE, RESPONSE);
    CHECK(cufftExecR2C(plans->forward, padded, hall_spectrum));
    zero_pad<<<grid_for(size), THREADS>>>(padded, size, recording + cue, length, TIMELINE);
    CHECK(cufftExecR2C(plans->forward, padded, stem_spectrum));
    apply_hall<<<grid_for(bins), THREADS>>>(stem_spectrum, hall_spectrum, bins);
    CHECK(cufftExecC2R(plans->inverse, stem_spectrum, padded));
    add_to_mix<<<grid_for(size), THREADS>>>(mix + cue, padded, size, 0.25F / (float)size);
    if (!cured("slow-call"))
        drop_plans(plans); // slow: slow-call drop_plans
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    const int samples = CHANNELS * TIMELINE;
    CHECK(cudaMalloc(&recording, samples * sizeof *recording));
    CHECK(cudaMalloc(&mix, samples * sizeof *mix));
    CHECK(cudaMalloc(&response, CHANNELS * RESPONSE * sizeof *response));
    CHECK(cudaMalloc(&padded, CHANNELS * LONGEST * sizeof *padded));
    CHECK(cudaMalloc(&stem_spectrum, CHANNELS * (LONGEST / 2 + 1) * sizeof *stem_spectrum));
    CHECK(cudaMalloc(&hall_spectrum, CHANNELS * (LONGEST / 2 + 1) * sizeof *hall_spectrum));
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateNormal(generator, recording, samples, 0, 0.1F));
    CHECK(curandGenerateNormal(generator, response, CHANNELS * RESPONSE, 0, 1));
    shape_decay<<<grid_for(RESPONSE), THREADS>>>(response);
    CHECK(cudaMemset(mix, 0, samples * sizeof *mix));
    render_stem(0); // One of each length.
    render_stem(1);

    double start = synced_ms();
    for (int stem = 2; stem < STEMS; stem++)
        render_stem(stem);
    double elapsed = synced_ms() - start;

    float norm;
    CHECK(cublasSnrm2(blas, samples, mix, 1, &norm));
    print_result("mix_rms", norm / sqrt((double)samples), elapsed);
    return 0;
}
