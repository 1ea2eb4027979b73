// Searches a filterbank recording for a pulsar: dedisperses each block at many trial dispersion
// measures and stacks the power spectra (cuFFT). pageable-copy: keep the recording in pinned
// memory. event-wait: let an upload wait only for the search that last read its buffer.
#include "program.cuh"

#include <cufft.h>

enum { CHANNELS = 1024, SAMPLES = 16384, TRIALS = 112, BINS = SAMPLES / 2 + 1, PERIOD = 256 };
enum { RECORDED = 4, BLOCKS = 40, THREADS = 256, TRUE_TRIAL = 70 };

static const size_t BLOCK_BYTES = (size_t)CHANNELS * SAMPLES;
static cudaStream_t transfer, compute;
static cudaEvent_t arrived[2], searched[2];
static cufftHandle plan;
static unsigned char *recording, *filterbank[2];
static int delays[TRIALS][CHANNELS], *device_delays;
static float *series, *stack;
static cufftComplex *spectra;

__global__ void dedisperse(float *series, const unsigned char *filterbank, const int *delays) {
    unsigned sample = blockIdx.x * blockDim.x + threadIdx.x, trial = blockIdx.y, sum = 0;
    const int *delay = delays + trial * CHANNELS;
#pragma unroll 8
    for (int channel = 0; channel < CHANNELS; channel++)
        sum += filterbank[channel * SAMPLES + (sample + delay[channel]) % SAMPLES];
    series[trial * SAMPLES + sample] = (float)sum / CHANNELS - 63.5F;
}

__global__ void stack_power(float *stack, const cufftComplex *spectra) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < TRIALS * BINS)
        stack[i] += (spectra[i].x * spectra[i].x + spectra[i].y * spectra[i].y) / SAMPLES;
}

// The cold plasma law in samples, over a band from 1500 MHz down to 1200 MHz.
static void tabulate_delays(void) {
    for (int trial = 0; trial < TRIALS; trial++)
        for (int channel = 0; channel < CHANNELS; channel++) {
            double ghz = 1.5 - 0.3 * channel / CHANNELS;
            delays[trial][channel] = (int)(32.4 * trial * (1 / (ghz * ghz) - 1 / 2.25));
        }
    CHECK(cudaMalloc(&device_delays, sizeof delays));
    CHECK(cudaMemcpy(device_delays, delays, sizeof delays, cudaMemcpyHostToDevice));
}

static void load_recording(void) {
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&recording, RECORDED * BLOCK_BYTES));
    else
        recording = (unsigned char *)malloc(RECORDED * BLOCK_BYTES);
    if (!recording) {
        perror("malloc");
        exit(EXIT_FAILURE);
    }
    unsigned state = 1;
    for (size_t row = 0; row < RECORDED * CHANNELS; row++) {
        unsigned delay = delays[TRUE_TRIAL][row % CHANNELS];
        for (unsigned t = 0; t < SAMPLES; t++) {
            state = state * 1664525U + 1013904223U;
            recording[row * SAMPLES + t] = (state >> 25) + ((t - delay) % PERIOD < 8 ? 3 : 0);
        }
    }
}

static void upload(int block) {
    const unsigned char *from = recording + block % RECORDED * BLOCK_BYTES;
    unsigned char *to = filterbank[block % 2];
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    if (cured("event-wait"))
        CHECK(cudaStreamWaitEvent(transfer, searched[block % 2]));
    else
        CHECK(cudaStreamWaitEvent(transfer, searched[(block + 1) % 2])); // slow: event-wait upload
    CHECK(cudaMemcpyAsync(to, from, BLOCK_BYTES, up, transfer)); // slow: pageable-copy upload
    CHECK(cudaEventRecord(arrived[block % 2], transfer));
}

static void search(int block) {
    const dim3 grid(SAMPLES / THREADS, TRIALS);
    CHECK(cudaStreamWaitEvent(compute, arrived[block % 2]));
    dedisperse<<<grid, THREADS, 0, compute>>>(series, filterbank[block % 2], device_delays);
    CHECK(cufftExecR2C(plan, series, spectra));
    stack_power<<<TRIALS * BINS / THREADS + 1, THREADS, 0, compute>>>(stack, spectra);
    CHECK(cudaEventRecord(searched[block % 2], compute));
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreateWithFlags(&transfer, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking));
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc(&filterbank[i], BLOCK_BYTES));
        CHECK(cudaEventCreateWithFlags(&arrived[i], cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&searched[i], cudaEventDisableTiming));
    }
    CHECK(cudaMalloc(&series, sizeof *series * TRIALS * SAMPLES));
    CHECK(cudaMalloc(&spectra, sizeof *spectra * TRIALS * BINS));
    CHECK(cudaMalloc(&stack, sizeof *stack * TRIALS * BINS));
    CHECK(cudaMemset(stack, 0, sizeof *stack * TRIALS * BINS));
    CHECK(cufftPlan1d(&plan, SAMPLES, CUFFT_R2C, TRIALS));
    CHECK(cufftSetStream(plan, compute));
    tabulate_delays();
    load_recording();
    CHECK(cudaDeviceSynchronize());
    upload(0);
    search(0);

    double start = synced_ms();
    for (int block = 1; block <= BLOCKS; block++) {
        upload(block);
        search(block);
    }
    double elapsed = synced_ms() - start;

    float power, *fundamental = stack + TRUE_TRIAL * BINS + SAMPLES / PERIOD;
    CHECK(cudaMemcpy(&power, fundamental, sizeof power, cudaMemcpyDeviceToHost));
    print_result("fundamental_power", power, elapsed);
    return 0;
}
