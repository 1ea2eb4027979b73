// Images eight patches of ground from a synthetic aperture radar's pass: range compression (cuFFT),
// then backprojection one subaperture at a time. single-stream: give each patch its own stream.
#include "program.cuh"

#include <cufft.h>
#include <nvtx3/nvToolsExt.h>

enum { BINS = 1024, PULSES = 1024, APERTURES = 32, TRACK = PULSES * APERTURES };
enum { PATCHES = 8, SIDE = 64, PIXELS = SIDE * SIDE, THREADS = 256, BLOCKS = PIXELS / THREADS };

static const float BIN_METRES = 0.3F, PIXEL_METRES = 0.2F, WAVELENGTH = 0.24F;
static cudaStream_t streams[PATCHES];
static cudaEvent_t compressed;
static cufftHandle plan;
static cufftComplex *history, *echoes, *images;

__device__ static float patch_centre(int patch) {
    return 30 * ((float)patch - 3.5F);
}

// The slant range to a point on the ground, less the range to the scene's centre.
__device__ static float range_offset(int pulse, float x, float y) {
    float across = x + 1000, along = y - 0.01F * (float)(pulse - (TRACK >> 1));
    return sqrtf(across * across + along * along + 500 * 500) - 1118;
}

// The dechirped returns of a corner reflector in the middle of each patch.
__global__ void simulate_returns(cufftComplex *history) {
    cufftComplex sum = {0, 0};
    for (int patch = 0; patch < PATCHES; patch++) {
        float range = range_offset((int)blockIdx.x, patch_centre(patch), 0), s, c;
        float bin = range / BIN_METRES + BINS / 2.0F, frequency = (float)threadIdx.x / BINS;
        sincospif(-2 * frequency * bin - 4 * range / WAVELENGTH, &s, &c);
        sum = cuCaddf(sum, make_cuComplex(c / BINS, s / BINS));
    }
    history[blockIdx.x * BINS + threadIdx.x] = sum;
}

__global__ void backproject(cufftComplex *images, const cufftComplex *echoes, int patch, int from) {
    int pixel = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float x = patch_centre(patch) + PIXEL_METRES * (float)(pixel % SIDE - (SIDE >> 1));
    float y = PIXEL_METRES * (float)(row_of(pixel, SIDE) - (SIDE >> 1));
    cufftComplex sum = images[patch * PIXELS + pixel];
    for (int pulse = from; pulse < from + PULSES; pulse++) {
        float range = range_offset(pulse, x, y), s, c;
        int bin = min(max(__float2int_rn(range / BIN_METRES) + BINS / 2, 0), BINS - 1);
        sincospif(4 * range / WAVELENGTH, &s, &c);
        sum = cuCfmaf(echoes[pulse * BINS + bin], make_cuComplex(c, s), sum);
    }
    images[patch * PIXELS + pixel] = sum;
}

static void compress_ranges(void) {
    nvtxRangePushA("range_compression");
    CHECK(cudaMemsetAsync(images, 0, sizeof *images * PATCHES * PIXELS, streams[0]));
    CHECK(cufftExecC2C(plan, history, echoes, CUFFT_INVERSE));
    CHECK(cudaEventRecord(compressed, streams[0]));
    nvtxRangePop();
}

static void focus(int apertures) {
    const int lanes = cured("single-stream") ? PATCHES : 1;
    nvtxRangePushA("image_formation");
    for (int lane = 1; lane < lanes; lane++)
        CHECK(cudaStreamWaitEvent(streams[lane], compressed));
    for (int from = 0; from < apertures * PULSES; from += PULSES)
        for (int patch = 0; patch < PATCHES; patch++) {
            cudaStream_t stream = streams[patch % lanes]; // slow: single-stream focus
            backproject<<<BLOCKS, THREADS, 0, stream>>>(  // slow: single-stream backproject
                images, echoes, patch, from);             // slow: single-stream image_formation
        }
    nvtxRangePop();
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    for (int patch = 0; patch < PATCHES; patch++)
        CHECK(cudaStreamCreateWithFlags(&streams[patch], cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&compressed, cudaEventDisableTiming));
    CHECK(cudaMalloc(&history, sizeof *history * TRACK * BINS));
    CHECK(cudaMalloc(&echoes, sizeof *echoes * TRACK * BINS));
    CHECK(cudaMalloc(&images, sizeof *images * PATCHES * PIXELS));
    CHECK(cufftPlan1d(&plan, BINS, CUFFT_C2C, TRACK));
    CHECK(cufftSetStream(plan, streams[0]));
    simulate_returns<<<TRACK, BINS, 0, streams[0]>>>(history);
    compress_ranges();
    focus(1);

    double start = synced_ms();
    compress_ranges();
    focus(APERTURES);
    double elapsed = synced_ms() - start;

    cufftComplex peak, *middle = images + (PATCHES - 1) * PIXELS + PIXELS / 2 + SIDE / 2;
    CHECK(cudaMemcpy(&peak, middle, sizeof peak, cudaMemcpyDeviceToHost));
    print_result("reflector_gain", cuCabsf(peak) / TRACK, elapsed);
    return 0;
}
