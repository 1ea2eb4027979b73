// Follows the spinodal decomposition of a binary alloy (Cahn-Hilliard, cuFFT, cuRAND), and makes
// grey frames of it, each with the CRC that an image file needs.
// host-callback: run the frames' host function in a stream of its own.
#include "program.cuh"

#include <cufft.h>
#include <curand.h>

enum { SIDE = 2048, CELLS = SIDE * SIDE, HALF = SIDE / 2 + 1, MODES = SIDE * HALF, THREADS = 256 };
enum { VIEW = 512, PIXELS = VIEW * VIEW, FRAMES = 48, STEPS_PER_FRAME = 11 };

struct Frame {
    unsigned char *pixels;
    unsigned crc;
};

static cudaStream_t solver, writer;
static cudaEvent_t frame_copied;
static cufftHandle forward, inverse;
static float *composition, *work;
static cufftComplex *spectrum, *driving;
static unsigned char *image;
static unsigned crc_table[256];

__global__ void bulk_potential(float *out, const float *composition) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float c = composition[i];
    out[i] = c * c * c - c;
}

// A stabilised semi-implicit step. `driving` is left ready for the inverse transform.
__global__ void relax(cufftComplex *spectrum, cufftComplex *driving) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    int x = i % HALF, y = min(i / HALF, SIDE - i / HALF);
    float k2 = 39.478418F / CELLS * (float)(x * x + y * y);
    float keep = 1 + 2 * k2, damping = 1 / (keep + k2 * k2);
    float2 c = make_float2((keep * spectrum[i].x - k2 * driving[i].x) * damping,
                           (keep * spectrum[i].y - k2 * driving[i].y) * damping);
    spectrum[i] = c;
    driving[i] = make_float2(c.x / CELLS, c.y / CELLS);
}

__global__ void render(unsigned char *image, const float *composition) {
    float c = composition[(blockIdx.x * SIDE + threadIdx.x) * (SIDE / VIEW)];
    image[blockIdx.x * VIEW + threadIdx.x] = (unsigned char)(255 * __saturatef(0.5F + 0.5F * c));
}

static void CUDART_CB seal_frame(void *data) {
    Frame *frame = (Frame *)data;
    unsigned crc = ~0U;
    for (int i = 0; i < PIXELS; i++) // slow: host-callback seal_frame
        crc = crc_table[(crc ^ frame->pixels[i]) & 255] ^ crc >> 8; // slow: host-callback
    frame->crc = ~crc;
}

static void anneal(Frame *frame) {
    for (int step = 0; step < STEPS_PER_FRAME; step++) {
        bulk_potential<<<CELLS / THREADS, THREADS, 0, solver>>>(work, composition);
        CHECK(cufftExecR2C(forward, work, driving));
        relax<<<MODES / THREADS, THREADS, 0, solver>>>(spectrum, driving);
        CHECK(cufftExecC2R(inverse, driving, composition));
    }
    render<<<VIEW, VIEW, 0, solver>>>(image, composition);
    CHECK(cudaMemcpyAsync(frame->pixels, image, PIXELS, cudaMemcpyDeviceToHost, solver));
    if (cured("host-callback")) {
        CHECK(cudaEventRecord(frame_copied, solver));
        CHECK(cudaStreamWaitEvent(writer, frame_copied));
        CHECK(cudaLaunchHostFunc(writer, seal_frame, frame));
    } else {
        CHECK(cudaLaunchHostFunc(solver, seal_frame, frame)); // slow: host-callback seal_frame
    }
}

static void quench(void) {
    CHECK(cudaStreamCreate(&solver));
    CHECK(cudaStreamCreate(&writer));
    CHECK(cudaEventCreateWithFlags(&frame_copied, cudaEventDisableTiming));
    CHECK(cufftPlan2d(&forward, SIDE, SIDE, CUFFT_R2C));
    CHECK(cufftPlan2d(&inverse, SIDE, SIDE, CUFFT_C2R));
    CHECK(cufftSetStream(forward, solver));
    CHECK(cufftSetStream(inverse, solver));
    CHECK(cudaMalloc(&composition, CELLS * sizeof *composition));
    CHECK(cudaMalloc(&work, CELLS * sizeof *work));
    CHECK(cudaMalloc(&spectrum, MODES * sizeof *spectrum));
    CHECK(cudaMalloc(&driving, MODES * sizeof *driving));
    CHECK(cudaMalloc(&image, PIXELS));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetStream(generator, solver));
    CHECK(curandGenerateNormal(generator, composition, CELLS, -0.1F, 0.05F));
    CHECK(cufftExecR2C(forward, composition, spectrum));
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? 0xEDB88320U ^ crc >> 1 : crc >> 1;
        crc_table[byte] = crc;
    }
    Frame frames[FRAMES];
    unsigned char *film;
    CHECK(cudaMallocHost(&film, FRAMES * PIXELS));
    for (int i = 0; i < FRAMES; i++)
        frames[i] = {film + i * PIXELS, 0};
    quench();
    anneal(&frames[0]);

    double start = synced_ms();
    for (int i = 1; i < FRAMES; i++)
        anneal(&frames[i]);
    double elapsed = synced_ms() - start;

    int bright = 0;
    for (int i = 0; i < PIXELS; i++)
        bright += frames[FRAMES - 1].pixels[i] > 127;
    print_result("rich_phase_fraction", (double)bright / PIXELS, elapsed);
    return 0;
}
