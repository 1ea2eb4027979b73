// Maps the T2 relaxation time of cartilage from a multi-echo, multi-coil MRI scan: for each slice
// an inverse transform of k-space (cuFFT), a sum of squares over the coils and a log-linear fit.
// pageable-copy: keep the raw scan in pinned memory.
// implicit-sync: allocate the buffer for a slice once, instead of for every slice.
#include "program.cuh"

#include <cufft.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

enum { SIDE = 320, PIXELS = SIDE * SIDE, COILS = 8, ECHOES = 4, SLICES = 14, THREADS = 256 };
static const size_t SLICE = (size_t)ECHOES * COILS * PIXELS, BYTES = SLICE * sizeof(cufftComplex);
#define ECHO_SPACING_MS 12.0F

static cufftHandle plan;
static cufftComplex *kept_buffer;
static float *t2_maps;

// What coil blockIdx.y sees of a phantom at echo blockIdx.z.
__global__ void phantom(cufftComplex *images, int slice) {
    int pixel = (int)(blockIdx.x * blockDim.x + threadIdx.x), row = pixel / SIDE;
    float x = 2.0F * (float)(pixel % SIDE) / SIDE - 1, y = 2.0F * (float)row / SIDE - 1, s, c;
    sincospif(2.0F * (float)blockIdx.y / COILS, &s, &c);
    float r = hypotf(x, y), t2 = 40 + 12 * cospif(6 * r) + 0.5F * (float)slice;
    float gain = expf(-(x - c) * (x - c) - (y - s) * (y - s)), echo = (float)(blockIdx.z + 1);
    float signal = r < 0.8F ? gain * expf(-ECHO_SPACING_MS * echo / t2) / PIXELS : 0;
    images[(blockIdx.z * COILS + blockIdx.y) * PIXELS + pixel] = {signal * c, signal * s};
}

__global__ void fit_t2(float *t2, const cufftComplex *images) {
    int pixel = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float covariance = 0, variance = 0, weakest = INFINITY;
    for (int echo = 0; echo < ECHOES; echo++) {
        float power = 0, time = ECHO_SPACING_MS * ((float)echo - 0.5F * (ECHOES - 1));
        for (int coil = 0; coil < COILS; coil++) {
            cufftComplex v = images[(echo * COILS + coil) * PIXELS + pixel];
            power += v.x * v.x + v.y * v.y;
        }
        covariance += time * 0.5F * logf(power + 1e-20F);
        variance += time * time;
        weakest = fminf(weakest, power);
    }
    t2[pixel] = weakest > 1e-4F ? -variance / covariance : 0;
}

// Stands in for reading the scanner's raw file.
static cufftComplex *acquire_scan(void) {
    cufftComplex *scan, *images;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&scan, SLICES * BYTES));
    else
        scan = (cufftComplex *)malloc(SLICES * BYTES);
    CHECK(scan == NULL);
    CHECK(cudaMalloc(&images, BYTES));
    for (int slice = 0; slice < SLICES; slice++) {
        phantom<<<dim3(PIXELS / THREADS, COILS, ECHOES), THREADS>>>(images, slice);
        CHECK(cufftExecC2C(plan, images, images, CUFFT_FORWARD));
        CHECK(cudaMemcpy(scan + slice * SLICE, images, BYTES, cudaMemcpyDeviceToHost));
    }
    CHECK(cudaFree(images));
    return scan;
}

static void map_slice(float *t2, const cufftComplex *raw) {
    cufftComplex *work = kept_buffer;
    if (!kept_buffer)
        CHECK(cudaMalloc(&work, BYTES));                              // slow: implicit-sync
    CHECK(cudaMemcpyAsync(work, raw, BYTES, cudaMemcpyHostToDevice)); // slow: pageable-copy
    CHECK(cufftExecC2C(plan, work, work, CUFFT_INVERSE));
    fit_t2<<<PIXELS / THREADS, THREADS>>>(t2, work);
    if (!kept_buffer)
        CHECK(cudaFree(work)); // slow: implicit-sync
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    int shape[] = {SIDE, SIDE};
    CHECK(cufftPlanMany(&plan, 2, shape, NULL, 1, PIXELS, NULL, 1, PIXELS, CUFFT_C2C,
                        ECHOES * COILS));
    CHECK(cudaMalloc(&t2_maps, SLICES * PIXELS * sizeof *t2_maps));
    const cufftComplex *scan = acquire_scan();
    if (cured("implicit-sync"))
        CHECK(cudaMalloc(&kept_buffer, BYTES));
    map_slice(t2_maps, scan);

    double start = synced_ms();
    for (int slice = 0; slice < SLICES; slice++)
        map_slice(t2_maps + slice * PIXELS, scan + slice * SLICE);
    double elapsed = synced_ms() - start;

    double total = thrust::reduce(thrust::device, t2_maps, t2_maps + SLICES * PIXELS, 0.0);
    print_result("mean_t2_ms", total / (SLICES * PIXELS), elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
