// Takes the blur of a soft lens out of the luma of 4K video with a Wiener filter (cuFFT). Upload,
// filter and download have a stream each. A looped clip stands in for the decoder's output.
// event-wait: keep four frames in flight, so that an upload need not wait for the last download.
#include "program.cuh"

#include <cufft.h>
#include <math.h>

enum { WIDTH = 3840, HEIGHT = 2160, PIXELS = WIDTH * HEIGHT, COLUMNS = WIDTH / 2 + 1 };
enum { BINS = COLUMNS * HEIGHT, CLIP = 12, FRAMES = 108, MAX_SLOTS = 4, THREADS = 256 };

struct Slot {
    uchar4 *soft, *sharp;
    cudaEvent_t uploaded, filtered, downloaded;
};

static cudaStream_t upload, compute, download;
static cufftHandle forward, inverse;
static float *image;
static cufftComplex *spectrum;

__global__ void unpack(float4 *out, const uchar4 *in) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    uchar4 p = in[i];
    out[i] = make_float4(p.x, p.y, p.z, p.w);
}

__global__ void wiener(cufftComplex *bins, float blur, float noise) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i >= BINS)
        return;
    int row = row_of(i, COLUMNS);
    float fx = (float)(i % COLUMNS) / WIDTH, fy = fminf((float)row, (float)(HEIGHT - row)) / HEIGHT;
    float lens = expf(-19.739209F * blur * blur * (fx * fx + fy * fy));
    float gain = (1 + noise) * lens / (lens * lens + noise) / PIXELS;
    bins[i] = make_float2(bins[i].x * gain, bins[i].y * gain);
}

__device__ unsigned char video_level(float value) {
    return (unsigned char)rintf(fminf(fmaxf(value, 16), 235));
}

__global__ void pack(uchar4 *out, const float4 *in) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 p = in[i];
    out[i] = make_uchar4(video_level(p.x), video_level(p.y), video_level(p.z), video_level(p.w));
}

static void submit_frame(const Slot *slot, const unsigned char *in, unsigned char *out) {
    CHECK(cudaStreamWaitEvent(upload, slot->downloaded)); // slow: event-wait submit_frame
    CHECK(cudaMemcpyAsync(slot->soft, in, PIXELS, cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(slot->uploaded, upload));

    CHECK(cudaStreamWaitEvent(compute, slot->uploaded));
    unpack<<<PIXELS / 4 / THREADS, THREADS, 0, compute>>>((float4 *)image, slot->soft);
    CHECK(cufftExecR2C(forward, image, spectrum));
    wiener<<<(BINS + THREADS - 1) / THREADS, THREADS, 0, compute>>>(spectrum, 1.4F, 0.01F);
    CHECK(cufftExecC2R(inverse, spectrum, image));
    pack<<<PIXELS / 4 / THREADS, THREADS, 0, compute>>>(slot->sharp, (const float4 *)image);
    CHECK(cudaEventRecord(slot->filtered, compute));

    CHECK(cudaStreamWaitEvent(download, slot->filtered));
    CHECK(cudaMemcpyAsync(out, slot->sharp, PIXELS, cudaMemcpyDeviceToHost, download));
    CHECK(cudaEventRecord(slot->downloaded, download));
}

// A pan across soft vertical bars.
static void shoot_clip(unsigned char *clip) {
    unsigned char bars[2 * WIDTH];
    for (int x = 0; x < 2 * WIDTH; x++)
        bars[x] = (unsigned char)(125 + 70 * tanh(3 * sin(0.11 * x)));
    for (size_t frame = 0; frame < CLIP; frame++)
        for (size_t y = 0; y < HEIGHT; y++)
            memcpy(clip + frame * PIXELS + y * WIDTH, bars + 9 * frame + y / 8, WIDTH);
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    unsigned char *clip, *restored;
    CHECK(cudaMallocHost(&clip, (size_t)CLIP * PIXELS));
    CHECK(cudaMallocHost(&restored, (size_t)CLIP * PIXELS));
    shoot_clip(clip);
    CHECK(cudaStreamCreate(&upload));
    CHECK(cudaStreamCreate(&compute));
    CHECK(cudaStreamCreate(&download));
    CHECK(cufftPlan2d(&forward, HEIGHT, WIDTH, CUFFT_R2C));
    CHECK(cufftPlan2d(&inverse, HEIGHT, WIDTH, CUFFT_C2R));
    CHECK(cufftSetStream(forward, compute));
    CHECK(cufftSetStream(inverse, compute));
    CHECK(cudaMalloc(&image, PIXELS * sizeof *image));
    CHECK(cudaMalloc(&spectrum, BINS * sizeof *spectrum));
    const int in_flight = cured("event-wait") ? MAX_SLOTS : 1;
    Slot slots[MAX_SLOTS];
    for (int k = 0; k < in_flight; k++) {
        CHECK(cudaMalloc(&slots[k].soft, PIXELS));
        CHECK(cudaMalloc(&slots[k].sharp, PIXELS));
        CHECK(cudaEventCreateWithFlags(&slots[k].uploaded, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&slots[k].filtered, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&slots[k].downloaded, cudaEventDisableTiming));
        submit_frame(&slots[k], clip, restored);
    }

    double start = synced_ms();
    for (int frame = 0; frame < FRAMES; frame++) {
        size_t at = (size_t)(frame % CLIP) * PIXELS;
        submit_frame(&slots[frame % in_flight], clip + at, restored + at); // slow: event-wait
    }
    double elapsed = synced_ms() - start;

    double change = 0, samples = 0;
    for (size_t i = 0; i < (size_t)CLIP * PIXELS; i += 101) {
        change += abs(restored[i] - clip[i]);
        samples++;
    }
    print_result("mean_luma_change", change / samples, elapsed);
    return 0;
}
