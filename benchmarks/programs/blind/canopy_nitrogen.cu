// Maps the leaf nitrogen of a wheat field from the tiles of a hyperspectral drone flight, by
// kernel regression on the spectra of sampled plots (cuBLAS), in two streams that take turns.
// pageable-copy: hold the flight in pinned memory.
#include "../program.cuh"

#include <cublas_v2.h>

enum { BANDS = 64, PIXELS = 256 * 256, SAMPLES = BANDS * PIXELS, TILES = 48 };
enum { PLOTS = 512, LANES = 2, THREADS = 256 };
static const size_t TILE_BYTES = SAMPLES * sizeof(ushort);

struct Lane {
    cudaStream_t stream;
    cublasHandle_t blas;
    ushort *counts;
    float *spectra, *products;
};

// Nitrogen deepens the absorption in the red and moves the red edge to longer waves.
__device__ float reflectance(float nitrogen, unsigned band) {
    float nm = 450 + 7 * (float)band, edge = 1 / (1 + expf((695 + 8 * nitrogen - nm) / 12));
    return 0.16F * expf(-0.35F * nitrogen) + (0.3F + 0.04F * nitrogen) * edge;
}

__host__ __device__ static float plot_nitrogen(unsigned plot) {
    return 1 + 4 * (float)plot / PLOTS;
}

__global__ void sample_plots(float *plots, float *norms) {
    unsigned p = blockIdx.x * blockDim.x + threadIdx.x;
    float norm = 0;
    for (unsigned b = 0; b < BANDS; b++) {
        float r = reflectance(plot_nitrogen(p), b);
        plots[p * BANDS + b] = r;
        norm += r * r;
    }
    norms[p] = norm;
}

// Stands in for the camera: a tile of counts, band after band.
__global__ void photograph(ushort *counts, int tile) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, pixel = i % PIXELS;
    float x = (float)(pixel % 256), y = (float)(row_of(pixel, 256) + 256 * tile);
    float nitrogen = 2.8F + sinf(0.02F * x) * cosf(0.003F * y);
    counts[i] = (ushort)(4000 * reflectance(nitrogen, row_of(i, PIXELS)) + (float)(i * 37 % 61));
}

__global__ void calibrate(float *spectra, const ushort *counts) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    spectra[i] = ((float)counts[i] - 30) / 4000;
}

// A Gaussian-weighted mean over the plots. The pixel's own norm cancels out of the weights.
__global__ void regress(float *map, const float *products, const float *norms) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float first = 2 * products[i] - norms[0], weights = 0, sum = 0;
#pragma unroll 16
    for (unsigned p = 0; p < PLOTS; p++) {
        float weight = expf(40 * (2 * products[p * PIXELS + i] - norms[p] - first));
        weights += weight;
        sum += weight * plot_nitrogen(p);
    }
    map[i] = sum / weights;
}

static void upload(const Lane *lane, const ushort *src) {
    cudaStream_t s = lane->stream;
    ushort *to = lane->counts;
    CHECK(cudaMemcpyAsync(to, src, TILE_BYTES, cudaMemcpyDefault, s)); // slow: pageable-copy upload
}

static void estimate(const Lane *lane, const float *plots, const float *norms, float *map) {
    const float one = 1, zero = 0;
    calibrate<<<SAMPLES / THREADS, THREADS, 0, lane->stream>>>(lane->spectra, lane->counts);
    CHECK(cublasSgemm(lane->blas, CUBLAS_OP_N, CUBLAS_OP_N, PIXELS, PLOTS, BANDS, &one,
                      lane->spectra, PIXELS, plots, BANDS, &zero, lane->products, PIXELS));
    regress<<<PIXELS / THREADS, THREADS, 0, lane->stream>>>(map, lane->products, norms);
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    float *plots, *norms, *map, total;
    CHECK(cudaMalloc(&plots, sizeof(float) * PLOTS * BANDS));
    CHECK(cudaMalloc(&norms, sizeof(float) * PLOTS));
    CHECK(cudaMalloc(&map, sizeof(float) * TILES * PIXELS));
    sample_plots<<<PLOTS / THREADS, THREADS>>>(plots, norms);
    Lane lanes[LANES];
    for (Lane &lane : lanes) {
        CHECK(cudaStreamCreate(&lane.stream));
        CHECK(cublasCreate(&lane.blas));
        CHECK(cublasSetStream(lane.blas, lane.stream));
        CHECK(cudaMalloc(&lane.counts, TILE_BYTES));
        CHECK(cudaMalloc(&lane.spectra, sizeof(float) * SAMPLES));
        CHECK(cudaMalloc(&lane.products, sizeof(float) * PIXELS * PLOTS));
    }
    const bool pinned = cured("pageable-copy");
    ushort *flight = NULL;
    if (pinned)
        CHECK(cudaMallocHost(&flight, TILES * TILE_BYTES));
    else
        flight = (ushort *)malloc(TILES * TILE_BYTES);
    CHECK(flight == NULL);
    for (int t = 0; t < TILES; t++) {
        photograph<<<SAMPLES / THREADS, THREADS>>>(lanes[0].counts, t);
        CHECK(cudaMemcpy(flight + (size_t)t * SAMPLES, lanes[0].counts, TILE_BYTES,
                         cudaMemcpyDeviceToHost));
    }
    for (int k = 0; k < LANES; k++) {
        upload(&lanes[k], flight);
        estimate(&lanes[k], plots, norms, map + (size_t)k * PIXELS);
    }

    double start = synced_ms();
    for (size_t t = 0; t < TILES; t++) {
        upload(&lanes[t % LANES], flight + t * SAMPLES); // slow: pageable-copy
        estimate(&lanes[t % LANES], plots, norms, map + t * PIXELS);
    }
    double elapsed = synced_ms() - start;

    CHECK(cublasSasum(lanes[0].blas, TILES * PIXELS, map, 1, &total));
    print_result("mean_nitrogen_percent", (double)total / (TILES * PIXELS), elapsed);
    if (pinned)
        CHECK(cudaFreeHost(flight));
    else
        free(flight);
    return 0;
}
