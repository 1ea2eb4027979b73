// Previews a looping HDR clip with lens bloom of six strengths: each frame is uploaded, has its
// highlights spread by the lens's glare (cuFFT), is tone-mapped in place and is downloaded.
// event-wait: keep four frames on the device, so that an upload need not wait for a download.
#include "../program.cuh"

#include <cufft.h>

enum { WIDTH = 1920, HEIGHT = 1080, PIXELS = WIDTH * HEIGHT, FRAMES = 12, STRENGTHS = 6 };
enum { PAD_W = 2048, PAD_H = 1280, PLANE = PAD_W * PAD_H, BINS_W = PAD_W / 2 + 1 };
enum { BINS = BINS_W * PAD_H, WHITE = 4096, MAX_SLOTS = 4, THREADS = 256 };

struct Slot {
    ushort4 *frame;
    cudaEvent_t uploaded, graded, downloaded;
};

// A dusk sky behind drifting street lamps.
__global__ void draw_scene(ushort4 *frame, int time) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), x = i % WIDTH, y = row_of(i, WIDTH);
    int dx = (x + 20 * time) % 240 - 120, dy = y % 270 - 135;
    int lamp = dx * dx + dy * dy < 150 ? 50000 : 0;
    frame[i] = make_ushort4(200 + y + lamp, 300 + y / 2 + lamp * 3 / 4, 900 + lamp / 3, 65535);
}

__global__ void extract_highlights(float *planes, const ushort4 *frame) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), x = i % PAD_W, y = row_of(i, PAD_W);
    ushort4 p = x < WIDTH && y < HEIGHT ? frame[y * WIDTH + x] : make_ushort4(0, 0, 0, 0);
    planes[i] = fmaxf((float)p.x - WHITE, 0);
    planes[i + PLANE] = fmaxf((float)p.y - WHITE, 0);
    planes[i + 2 * PLANE] = fmaxf((float)p.z - WHITE, 0);
}

// Red spreads furthest.
__global__ void apply_glare(cufftComplex *spectra, float strength) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), v = row_of(i, BINS_W);
    float frequency = hypotf((float)(i % BINS_W) / PAD_W, (float)min(v, PAD_H - v) / PAD_H);
    for (int c = 0; c < 3; c++) {
        float gain = strength * expf(-frequency * (float)(120 - 20 * c)) / PLANE;
        cufftComplex s = spectra[i + c * BINS];
        spectra[i + c * BINS] = make_float2(s.x * gain, s.y * gain);
    }
}

__device__ unsigned short tone_map(unsigned short direct, float glare) {
    float light = (float)direct + fmaxf(glare, 0);
    return (unsigned short)(65535 * light / (light + WHITE));
}

__global__ void composite(ushort4 *frame, const float *planes) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), j = row_of(i, WIDTH) * PAD_W + i % WIDTH;
    ushort4 p = frame[i];
    frame[i] = make_ushort4(tone_map(p.x, planes[j]), tone_map(p.y, planes[j + PLANE]),
                            tone_map(p.z, planes[j + 2 * PLANE]), p.w);
}

static const size_t FRAME_BYTES = PIXELS * sizeof(ushort4);
static cudaStream_t upload, compute, download;
static cufftHandle forward, inverse;
static float *planes;
static cufftComplex *spectra;

static void grade_frame(const Slot *s, const ushort4 *in, ushort4 *out, float strength) {
    CHECK(cudaStreamWaitEvent(upload, s->downloaded)); // slow: event-wait grade_frame
    CHECK(cudaMemcpyAsync(s->frame, in, FRAME_BYTES, cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(s->uploaded, upload));

    CHECK(cudaStreamWaitEvent(compute, s->uploaded));
    extract_highlights<<<PLANE / THREADS, THREADS, 0, compute>>>(planes, s->frame);
    CHECK(cufftExecR2C(forward, planes, spectra));
    apply_glare<<<BINS / THREADS, THREADS, 0, compute>>>(spectra, strength);
    CHECK(cufftExecC2R(inverse, spectra, planes));
    composite<<<PIXELS / THREADS, THREADS, 0, compute>>>(s->frame, planes);
    CHECK(cudaEventRecord(s->graded, compute));

    CHECK(cudaStreamWaitEvent(download, s->graded));
    CHECK(cudaMemcpyAsync(out, s->frame, FRAME_BYTES, cudaMemcpyDeviceToHost, download));
    CHECK(cudaEventRecord(s->downloaded, download));
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    const int slot_count = cured("event-wait") ? MAX_SLOTS : 1;
    Slot slots[MAX_SLOTS] = {};
    for (int k = 0; k < slot_count; k++) {
        CHECK(cudaMalloc(&slots[k].frame, FRAME_BYTES));
        CHECK(cudaEventCreateWithFlags(&slots[k].uploaded, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&slots[k].graded, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&slots[k].downloaded, cudaEventDisableTiming));
    }
    CHECK(cudaStreamCreate(&upload));
    CHECK(cudaStreamCreate(&compute));
    CHECK(cudaStreamCreate(&download));
    CHECK(cudaMalloc(&planes, sizeof *planes * 3 * PLANE));
    CHECK(cudaMalloc(&spectra, sizeof *spectra * 3 * BINS));
    int shape[2] = {PAD_H, PAD_W};
    CHECK(cufftPlanMany(&forward, 2, shape, NULL, 1, PLANE, NULL, 1, BINS, CUFFT_R2C, 3));
    CHECK(cufftPlanMany(&inverse, 2, shape, NULL, 1, BINS, NULL, 1, PLANE, CUFFT_C2R, 3));
    CHECK(cufftSetStream(forward, compute));
    CHECK(cufftSetStream(inverse, compute));
    ushort4 *clip[FRAMES], *preview[FRAMES];
    for (int f = 0; f < FRAMES; f++) {
        CHECK(cudaMallocHost(&clip[f], FRAME_BYTES));
        CHECK(cudaMallocHost(&preview[f], FRAME_BYTES));
        draw_scene<<<PIXELS / THREADS, THREADS>>>(slots[0].frame, f);
        CHECK(cudaMemcpy(clip[f], slots[0].frame, FRAME_BYTES, cudaMemcpyDeviceToHost));
    }
    grade_frame(&slots[0], clip[0], preview[0], 0.1F);

    double start = synced_ms();
    for (int level = 1; level <= STRENGTHS; level++)
        for (int f = 0; f < FRAMES; f++) {
            const Slot *slot = &slots[f % slot_count];
            grade_frame(slot, clip[f], preview[f], 0.1F * (float)level); // slow: event-wait
        }
    double elapsed = synced_ms() - start;

    double green = 0;
    for (int f = 0; f < FRAMES; f++)
        for (int i = 0; i < PIXELS; i += 9)
            green += preview[f][i].y;
    print_result("mean_green", green * 9 / 65535 / FRAMES / PIXELS, elapsed);
    return 0;
}
