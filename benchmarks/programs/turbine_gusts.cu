// Synthesises ten-minute turbulent wind fields over a wind turbine's rotor (Kaimal spectra, mixed
// by cuBLAS, transformed by cuFFT) and keeps the worst dynamic pressure at each point.
// host-work: draw the random spectra on the GPU.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <math.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

enum { TIMES = 4096, LINES = TIMES / 2 + 1, MODES = 32, TERMS = MODES * LINES };
enum { SIDE = 64, POINTS = SIDE * SIDE, CASES = 44, THREADS = 256 };

static cublasHandle_t blas;
static cufftHandle plan;
static cufftComplex *host_terms, *terms, *spectra;
static float *shapes, *gusts;

__host__ __device__ static float mean_wind(int load_case) {
    return 4 + 0.5F * (float)load_case;
}

// One spectral line of one spatial mode, with a phase hashed from its index.
__host__ __device__ static cufftComplex kaimal(int load_case, int term) {
    int line = term % LINES, mode = term / LINES;
    if (line == 0 || line == LINES - 1)
        return make_cuComplex(0, 0);
    unsigned hash = (unsigned)(load_case * TERMS + term) * 2654435761U; // slow: host-work kaimal
    hash = (hash ^ hash >> 15) * 2246822519U;                           // slow: host-work
    float wind = mean_wind(load_case), sigma = 0.14F * (0.75F * wind + 5.6F); // slow: host-work
    float scale = 340 / wind, hertz = (float)line / 600;                      // slow: host-work
    float density = 4 * scale * powf(1 + 6 * hertz * scale, -5.0F / 3);       // slow: host-work
    float size = sigma * sqrtf(density / 1200) / (float)(1 + mode);           // slow: host-work
    float phase = 6.2831853F * (float)(hash >> 8) / (1 << 24);                // slow: host-work
    return make_cuComplex(size * cosf(phase), size * sinf(phase));            // slow: host-work
}

__global__ void draw_on_device(cufftComplex *terms, int load_case) {
    int term = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (term < TERMS)
        terms[term] = kaimal(load_case, term);
}

__global__ void mode_shapes(float *shapes) {
    float y = (float)(blockIdx.x % SIDE) / SIDE, z = (float)row_of(blockIdx.x, SIDE) / SIDE;
    shapes[blockIdx.x * MODES + threadIdx.x] =
        cospif((float)(threadIdx.x % 4) * y) * cospif((float)(threadIdx.x >> 2) * z);
}

// One block for each point. Positive floats are ordered like their bits.
__global__ void keep_worst(float *worst, const float *gusts, float wind) {
    float peak = 0;
    for (unsigned t = threadIdx.x; t < TIMES; t += THREADS)
        peak = fmaxf(peak, wind + gusts[blockIdx.x * TIMES + t]);
    int pressure = __reduce_max_sync(~0U, __float_as_int(0.6125F * peak * peak));
    if (threadIdx.x % 32 == 0)
        atomicMax((int *)worst + blockIdx.x, pressure);
}

static void draw_spectra(int load_case) {
    nvtxRangePushA("turbulence");
    if (cured("host-work")) {
        draw_on_device<<<TERMS / THREADS + 1, THREADS>>>(terms, load_case);
    } else {
        cufftComplex *drawn = host_terms + load_case * TERMS;
        for (int term = 0; term < TERMS; term++)   // slow: host-work draw_spectra turbulence
            drawn[term] = kaimal(load_case, term); // slow: host-work
        CHECK(cudaMemcpyAsync(terms, drawn, TERMS * sizeof *terms, cudaMemcpyHostToDevice));
    }
    nvtxRangePop();
}

static void run_case(int load_case, float *worst) {
    const float one = 1, zero = 0;
    draw_spectra(load_case); // slow: host-work
    nvtxRangePushA("loads");
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2 * LINES, POINTS, MODES, &one,
                      (float *)terms, 2 * LINES, shapes, MODES, &zero, (float *)spectra,
                      2 * LINES));
    CHECK(cufftExecC2R(plan, spectra, gusts));
    keep_worst<<<POINTS, THREADS>>>(worst, gusts, mean_wind(load_case));
    nvtxRangePop();
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    thrust::device_vector<float> worst(POINTS, 0.0F);
    CHECK(cublasCreate(&blas));
    CHECK(cufftPlan1d(&plan, TIMES, CUFFT_C2R, POINTS));
    CHECK(cudaMallocHost(&host_terms, sizeof *host_terms * (CASES + 1) * TERMS));
    CHECK(cudaMalloc(&terms, TERMS * sizeof *terms));
    CHECK(cudaMalloc(&spectra, sizeof *spectra * POINTS * LINES));
    CHECK(cudaMalloc(&shapes, sizeof *shapes * POINTS * MODES));
    CHECK(cudaMalloc(&gusts, sizeof *gusts * POINTS * TIMES));
    mode_shapes<<<POINTS, MODES>>>(shapes);
    run_case(0, worst.data().get());

    double start = synced_ms();
    for (int load_case = 1; load_case <= CASES; load_case++)
        run_case(load_case, worst.data().get());
    double elapsed = synced_ms() - start;

    double total = thrust::reduce(worst.begin(), worst.end(), 0.0);
    print_result("mean_worst_pressure", total / POINTS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
