// Sharpens the planes of a light-sheet microscope's stack with a Wiener filter (cuFFT) and takes
// their maximum projection. Planes are uploaded in one stream and filtered in another.
// event-wait: let an upload wait only for the plane that last used its buffer, not for the latest.
#include "program.cuh"

#include <cufft.h>
#include <nvtx3/nvToolsExt.h>
#include <stdint.h>

enum { SIDE = 4096, PIXELS = SIDE * SIDE, HALF = SIDE / 2 + 1, BINS = SIDE * HALF };
enum { PLANES = 64, CAMERA_BUFFERS = 3, DARK_LEVEL = 100, THREADS = 256 };

static const size_t PLANE_BYTES = PIXELS * sizeof(uint16_t);

struct Slot {
    uint16_t *counts;
    cudaEvent_t uploaded, filtered;
};

// A lattice of blurred beads, with read noise.
__global__ void expose_beads(uint16_t *counts, unsigned shift) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, noise = (i + shift) * 2654435761U;
    float x = (float)((i % SIDE + shift) % 64) - 32, y = (float)(i / SIDE % 64) - 32;
    counts[i] = DARK_LEVEL + (noise >> 28) + (unsigned)(3000 * expf(-(x * x + y * y) / 12));
}

__global__ void subtract_dark(float *image, const uint16_t *counts) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    image[i] = (float)counts[i] - DARK_LEVEL;
}

// The point spread function is a Gaussian of sigma pixels.
__global__ void wiener_filter(cufftComplex *spectrum, float sigma) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), row = i / HALF;
    float u = (float)(i % HALF) / SIDE, v = (float)min(row, SIDE - row) / SIDE;
    float transfer = expf(-19.7392F * sigma * sigma * (u * u + v * v));
    float gain = transfer / (transfer * transfer + 0.01F) / PIXELS;
    spectrum[i] = make_float2(gain * spectrum[i].x, gain * spectrum[i].y);
}

__global__ void project_maximum(float *projection, const float *image) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    projection[i] = fmaxf(projection[i], image[i]);
}

static cudaStream_t uploads, compute;
static cufftHandle forward, inverse;
static Slot slots[2];
static uint16_t *camera[CAMERA_BUFFERS];
static float *image, *projection;
static cufftComplex *spectrum;

static void process_stack(int planes) {
    for (int z = 0; z < planes; z++) {
        Slot *slot = &slots[z % 2], *reader = cured("event-wait") ? slot : &slots[1 - z % 2];
        nvtxRangePushA("upload");
        CHECK(cudaStreamWaitEvent(uploads, reader->filtered)); // slow: event-wait upload
        CHECK(cudaMemcpyAsync(slot->counts, camera[z % CAMERA_BUFFERS], PLANE_BYTES,
                              cudaMemcpyHostToDevice, uploads));
        CHECK(cudaEventRecord(slot->uploaded, uploads));
        nvtxRangePop();

        nvtxRangePushA("deconvolve");
        CHECK(cudaStreamWaitEvent(compute, slot->uploaded));
        subtract_dark<<<PIXELS / THREADS, THREADS, 0, compute>>>(image, slot->counts);
        CHECK(cufftExecR2C(forward, image, spectrum));
        wiener_filter<<<BINS / THREADS, THREADS, 0, compute>>>(spectrum, 1.5F + 0.01F * (float)z);
        CHECK(cufftExecC2R(inverse, spectrum, image));
        project_maximum<<<PIXELS / THREADS, THREADS, 0, compute>>>(projection, image);
        CHECK(cudaEventRecord(slot->filtered, compute));
        nvtxRangePop();
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&uploads));
    CHECK(cudaStreamCreate(&compute));
    CHECK(cufftPlan2d(&forward, SIDE, SIDE, CUFFT_R2C));
    CHECK(cufftPlan2d(&inverse, SIDE, SIDE, CUFFT_C2R));
    CHECK(cufftSetStream(forward, compute));
    CHECK(cufftSetStream(inverse, compute));
    CHECK(cudaMalloc(&image, PIXELS * sizeof *image));
    CHECK(cudaMalloc(&spectrum, BINS * sizeof *spectrum));
    CHECK(cudaMalloc(&projection, PIXELS * sizeof *projection));
    CHECK(cudaMemset(projection, 0, PIXELS * sizeof *projection));
    for (Slot &slot : slots) {
        CHECK(cudaMalloc(&slot.counts, PLANE_BYTES));
        CHECK(cudaEventCreateWithFlags(&slot.uploaded, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&slot.filtered, cudaEventDisableTiming));
    }
    for (int i = 0; i < CAMERA_BUFFERS; i++) {
        CHECK(cudaMallocHost(&camera[i], PLANE_BYTES));
        expose_beads<<<PIXELS / THREADS, THREADS>>>(slots[0].counts, 9 * i);
        CHECK(cudaMemcpy(camera[i], slots[0].counts, PLANE_BYTES, cudaMemcpyDeviceToHost));
    }
    process_stack(2);

    double start = synced_ms();
    process_stack(PLANES);
    double elapsed = synced_ms() - start;

    float profile[SIDE];
    CHECK(cudaMemcpy(profile, projection + 32 * SIDE, sizeof profile, cudaMemcpyDeviceToHost));
    double total = 0;
    for (float value : profile)
        total += value;
    print_result("mean_bead_profile", total / SIDE, elapsed);
    return 0;
}
