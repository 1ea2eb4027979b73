// Finds how far the crust sags under the mountains of each tile of an elevation model, for four
// elastic thicknesses of the plate (cuFFT), and takes each deflection's r.m.s. (cuBLAS).
// slow-call: make the two FFT plans once, not for every transform.
// pageable-copy: keep the elevation model in pinned memory.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>

enum { TILES = 24, TILE = 1024, SIDE = 2 * TILE, HALF = TILE + 1, PLATES = 4, THREADS = 256 };
static const size_t TILE_POINTS = (size_t)TILE * TILE, TILE_BYTES = TILE_POINTS * sizeof(float);

static float *tile, *surface, *norms;
static cufftComplex *load, *response;
static cufftHandle forward_plan, inverse_plan;
static cublasHandle_t blas;

// Stands in for a survey: ridges at seven scales, in metres.
__global__ void raise_terrain(float *heights, int index) {
    unsigned x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y;
    float height = 0, amplitude = 1500, wavenumber = 0.005F;
    for (int octave = 0; octave < 7; octave++) {
        float angle = 0.7F * (float)index + 2.4F * (float)octave;
        height += amplitude * sinf(wavenumber * ((float)x * cosf(angle) + (float)y * sinf(angle)));
        amplitude *= 0.55F;
        wavenumber *= 2.1F;
    }
    heights[y * TILE + x] = fmaxf(height, 0);
}

// Reflects the tile in both directions, which makes it periodic without a step.
__global__ void mirror(float *mirrored, const float *heights) {
    unsigned x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y;
    mirrored[y * SIDE + x] = heights[min(y, SIDE - 1 - y) * TILE + min(x, SIDE - 1 - x)];
}

// A thin elastic plate on a fluid mantle, with points 500 m apart.
__global__ void bend(cufftComplex *deflection, const cufftComplex *topography, float rigidity) {
    unsigned x = blockIdx.x * THREADS + threadIdx.x, y = blockIdx.y;
    if (x >= HALF)
        return;
    const float unit = 6.2831853F / SIDE / 500, crust = 2700, contrast = 600;
    float kx = unit * (float)x, ky = unit * (float)min(y, SIDE - y), k2 = kx * kx + ky * ky;
    float gain = crust / (contrast + rigidity * k2 * k2 / 9.81F) / SIDE / SIDE;
    cufftComplex h = topography[y * HALF + x];
    deflection[y * HALF + x] = {gain * h.x, gain * h.y};
}

static void fft2(cufftComplex *out, float *in) {
    cufftHandle plan = forward_plan;
    if (!cured("slow-call"))
        CHECK(cufftPlan2d(&plan, SIDE, SIDE, CUFFT_R2C)); // slow: slow-call fft2
    CHECK(cufftExecR2C(plan, in, out));
    if (!cured("slow-call"))
        CHECK(cufftDestroy(plan)); // slow: slow-call fft2
}

static void ifft2(float *out, cufftComplex *in) {
    cufftHandle plan = inverse_plan;
    if (!cured("slow-call"))
        CHECK(cufftPlan2d(&plan, SIDE, SIDE, CUFFT_C2R)); // slow: slow-call ifft2
    CHECK(cufftExecC2R(plan, in, out));
    if (!cured("slow-call"))
        CHECK(cufftDestroy(plan)); // slow: slow-call ifft2
}

static void flex_tile(const float *model, size_t index) {
    const float *heights = model + index * TILE_POINTS;
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpyAsync(tile, heights, TILE_BYTES, up)); // slow: pageable-copy flex_tile
    mirror<<<dim3(SIDE / THREADS, SIDE), THREADS>>>(surface, tile);
    fft2(load, surface); // slow: slow-call
    for (int plate = 0; plate < PLATES; plate++) {
        float thickness = 5000 * (float)(1 << plate);
        float rigidity = 7e10F * thickness * thickness * thickness / (12 * (1 - 0.25F * 0.25F));
        bend<<<dim3((HALF + THREADS - 1) / THREADS, SIDE), THREADS>>>(response, load, rigidity);
        ifft2(surface, response); // slow: slow-call
        CHECK(cublasSnrm2(blas, SIDE * SIDE, surface, 1, norms + index * PLATES + plate));
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    float results[TILES * PLATES];
    CHECK(cudaMalloc(&tile, TILE_BYTES));
    CHECK(cudaMalloc(&surface, sizeof *surface * SIDE * SIDE));
    CHECK(cudaMalloc(&load, sizeof *load * SIDE * HALF));
    CHECK(cudaMalloc(&response, sizeof *response * SIDE * HALF));
    CHECK(cudaMalloc(&norms, sizeof results));
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    if (cured("slow-call")) {
        CHECK(cufftPlan2d(&forward_plan, SIDE, SIDE, CUFFT_R2C));
        CHECK(cufftPlan2d(&inverse_plan, SIDE, SIDE, CUFFT_C2R));
    }
    static float *model;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&model, TILES * TILE_BYTES));
    else
        model = (float *)malloc(TILES * TILE_BYTES);
    CHECK(model == NULL);
    for (int t = 0; t < TILES; t++) {
        raise_terrain<<<dim3(TILE / THREADS, TILE), THREADS>>>(tile, t);
        CHECK(cudaMemcpy(model + t * TILE_POINTS, tile, TILE_BYTES, cudaMemcpyDeviceToHost));
    }
    flex_tile(model, 0);

    double start = synced_ms();
    for (size_t t = 0; t < TILES; t++)
        flex_tile(model, t);
    double elapsed = synced_ms() - start;

    CHECK(cudaMemcpy(results, norms, sizeof results, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float norm : results)
        sum += norm / SIDE;
    print_result("mean_rms_deflection_m", sum / (TILES * PLATES), elapsed);
    return 0;
}
