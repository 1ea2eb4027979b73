// Finds the ignition delays of eight fuel blends in a rapid compression machine, over a range of
// intake temperatures, with one-step Arrhenius chemistry. single-stream: give each blend its own
// stream. host-work: integrate the compression stroke on the GPU.
#include "program.cuh"

#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

enum { BLENDS = 8, CHARGES = 1024, REACTORS = BLENDS * CHARGES, THREADS = 128 };
enum { STROKE_STEPS = 200, INTERVALS = 56, STEPS = 2000 };

static cudaStream_t streams[BLENDS];
static float *compressed, *host_compressed, *progress, *delay;

// Adiabatic compression by 12 to 1, with a heat capacity that rises with temperature.
__host__ __device__ static inline float end_of_stroke(int reactor) {
    const double step = 2.4849 / STROKE_STEPS;
    double kelvin = 400 + 80.0 * (reactor % CHARGES) / CHARGES;
    double capacity = 2.4 + 0.01 * row_of(reactor, CHARGES);
    for (int i = 0; i < STROKE_STEPS; i++)                    // slow: host-work end_of_stroke
        kelvin += step * kelvin / (capacity + 8e-4 * kelvin); // slow: host-work end_of_stroke
    return (float)kelvin;
}

__global__ void compress_on_device(float *compressed) {
    int reactor = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    compressed[reactor] = end_of_stroke(reactor);
}

// Semi-implicit steps of 0.1 us. The delay, in ms, runs until half the fuel has burnt.
__global__ void react(float *progress, float *delay, const float *compressed, float activation) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float burnt = progress[i], initial = compressed[i];
    int waiting = 0;
    for (int step = 0; step < STEPS; step++) {
        float rate = 8 * expf(-activation / (initial + 1500 * burnt));
        burnt = (burnt + rate) / (1 + rate);
        waiting += burnt < 0.5F;
    }
    progress[i] = burnt;
    delay[i] += 1e-4F * (float)waiting;
}

static void compress_charges(void) {
    nvtxRangePushA("compression");
    CHECK(cudaMemset(progress, 0, REACTORS * sizeof *progress));
    CHECK(cudaMemset(delay, 0, REACTORS * sizeof *delay));
    if (cured("host-work")) {
        compress_on_device<<<REACTORS / THREADS, THREADS>>>(compressed);
    } else {
        for (int i = 0; i < REACTORS; i++)         // slow: host-work compress_charges compression
            host_compressed[i] = end_of_stroke(i); // slow: host-work compress_charges compression
        CHECK(cudaMemcpy(compressed, host_compressed, REACTORS * sizeof *compressed,
                         cudaMemcpyHostToDevice));
    }
    nvtxRangePop();
}

static void ignite(int intervals) {
    const int blocks = CHARGES / THREADS;
    nvtxRangePushA("ignition");
    for (int interval = 0; interval < intervals; interval++)
        for (int blend = 0; blend < BLENDS; blend++) {
            cudaStream_t s = streams[cured("single-stream") ? blend : 0];
            float *p = progress + blend * CHARGES, *d = delay + blend * CHARGES;
            float *t = compressed + blend * CHARGES, ea = 14400 + 100 * (float)blend;
            react<<<blocks, THREADS, 0, s>>>(p, d, t, ea); // slow: single-stream react ignition
        }
    nvtxRangePop();
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    for (int blend = 0; blend < BLENDS; blend++)
        CHECK(cudaStreamCreate(&streams[blend]));
    CHECK(cudaMalloc(&compressed, REACTORS * sizeof *compressed));
    CHECK(cudaMalloc(&progress, REACTORS * sizeof *progress));
    CHECK(cudaMalloc(&delay, REACTORS * sizeof *delay));
    CHECK(cudaMallocHost(&host_compressed, REACTORS * sizeof *host_compressed));
    compress_charges();
    ignite(1);

    double start = synced_ms();
    compress_charges(); // slow: host-work compression
    ignite(INTERVALS);
    double elapsed = synced_ms() - start;

    float total;
    CHECK(cublasSasum(blas, REACTORS, delay, 1, &total));
    print_result("mean_delay_ms", total / REACTORS, elapsed);
    return 0;
}
