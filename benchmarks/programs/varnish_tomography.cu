// Maps the varnish on a painting by optical coherence tomography: turns each spectrum from the
// camera's ring of frames into a depth profile (cuFFT) and finds the echo of the paint beneath.
// pageable-copy: allocate the ring of frames as pinned memory.
#include "program.cuh"

#include <cufft.h>

enum { PIXELS = 2048, PADDED = 8192, LINES = 2048, RING = 12, FRAMES = 96, THREADS = 256 };
enum { SURFACE_BIN = 400, FIRST_BIN = 440, LAST_BIN = 1464 };
static const size_t FRAME_SAMPLES = (size_t)LINES * PIXELS;
static const size_t FRAME_BYTES = FRAME_SAMPLES * sizeof(unsigned short);

struct Lane {
    cudaStream_t stream;
    cufftHandle plan;
    unsigned short *counts;
    cufftComplex *profiles;
};

__device__ float dispersion(float k) {
    return 40 * (k - 0.5F) * (k - 0.5F);
}

// Stands in for the camera: the fringes of the varnish's surface and of the paint.
__global__ void expose(unsigned short *counts, int frame) {
    unsigned line = blockIdx.x;
    float paint = SURFACE_BIN + 260 + 120 * sinf(0.01F * (float)line + 0.5F * (float)frame);
    for (unsigned p = threadIdx.x; p < PIXELS; p += THREADS) {
        float chirp = dispersion((float)p / PIXELS), phase = 6.2831853F * (float)p / PADDED;
        float fringes = 900 * cosf(phase * SURFACE_BIN + chirp) + 400 * cosf(phase * paint + chirp);
        counts[line * PIXELS + p] = (unsigned short)(2048 + fringes);
    }
}

// Removes the background and the dispersion, applies a Hann window and pads with zeros.
__global__ void condition(cufftComplex *profiles, const unsigned short *counts) {
    unsigned line = blockIdx.x;
    for (unsigned p = threadIdx.x; p < PADDED; p += THREADS) {
        cufftComplex value = {0, 0};
        if (p < PIXELS) {
            float k = (float)p / PIXELS, window = sinpif(k);
            float signal = ((float)counts[line * PIXELS + p] - 2048) * window * window;
            value = {signal * cosf(dispersion(k)), -signal * sinf(dispersion(k))};
        }
        profiles[line * PADDED + p] = value;
    }
}

// One warp a line: the centroid of the echo's power, in micrometres below the surface.
__global__ void find_paint(float *thickness, const cufftComplex *profiles) {
    float total = 0, moment = 0;
    for (unsigned bin = FIRST_BIN + threadIdx.x; bin < LAST_BIN; bin += 32) {
        cufftComplex echo = profiles[blockIdx.x * PADDED + bin];
        float power = echo.x * echo.x + echo.y * echo.y;
        total += power;
        moment += power * (float)(bin - SURFACE_BIN);
    }
    for (int offset = 16; offset > 0; offset /= 2) {
        total += __shfl_down_sync(~0U, total, offset);
        moment += __shfl_down_sync(~0U, moment, offset);
    }
    if (threadIdx.x == 0)
        thickness[blockIdx.x] = 0.2F * moment / total;
}

static void submit_frame(const Lane *lane, const unsigned short *frame, float *thickness) {
    unsigned short *raw = lane->counts;
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    cudaStream_t s = lane->stream;
    CHECK(cudaMemcpyAsync(raw, frame, FRAME_BYTES, up, s)); // slow: pageable-copy submit_frame
    condition<<<LINES, THREADS, 0, s>>>(lane->profiles, raw);
    CHECK(cufftExecC2C(lane->plan, lane->profiles, lane->profiles, CUFFT_FORWARD));
    find_paint<<<LINES, 32, 0, s>>>(thickness, lane->profiles);
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    Lane lanes[2];
    for (Lane &lane : lanes) {
        CHECK(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking));
        CHECK(cufftPlan1d(&lane.plan, PADDED, CUFFT_C2C, LINES));
        CHECK(cufftSetStream(lane.plan, lane.stream));
        CHECK(cudaMalloc(&lane.counts, FRAME_BYTES));
        CHECK(cudaMalloc(&lane.profiles, sizeof(cufftComplex) * LINES * PADDED));
    }
    static unsigned short *ring[RING];
    for (int slot = 0; slot < RING; slot++) {
        if (cured("pageable-copy"))
            CHECK(cudaMallocHost(&ring[slot], FRAME_BYTES));
        else
            ring[slot] = (unsigned short *)malloc(FRAME_BYTES);
        CHECK(ring[slot] == NULL);
        expose<<<LINES, THREADS>>>(lanes[0].counts, slot);
        CHECK(cudaMemcpy(ring[slot], lanes[0].counts, FRAME_BYTES, cudaMemcpyDeviceToHost));
    }
    static float map[FRAMES * LINES];
    float *thickness;
    CHECK(cudaMalloc(&thickness, sizeof map));
    for (size_t f = 0; f < 2; f++)
        submit_frame(&lanes[f], ring[f], thickness + f * LINES);

    double start = synced_ms();
    for (size_t f = 0; f < FRAMES; f++)
        submit_frame(&lanes[f % 2], ring[f % RING], thickness + f * LINES); // slow: pageable-copy
    double elapsed = synced_ms() - start;

    CHECK(cudaMemcpy(map, thickness, sizeof map, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float micrometres : map)
        sum += micrometres;
    print_result("mean_varnish_um", sum / (FRAMES * LINES), elapsed);
    return 0;
}
