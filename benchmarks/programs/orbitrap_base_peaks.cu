// Turns the transients of an Orbitrap mass spectrometer into a base peak chromatogram: each scan is
// apodised, zero-filled and transformed (cuFFT), and the height of its tallest peak is kept.
// pageable-copy: hold the recorded transients in pinned memory.
// single-stream: alternate batches between two streams, so that uploads overlap the transforms.
#include "program.cuh"

#include <cufft.h>
#include <math.h>

enum { SAMPLES = 1 << 20, PADDED = 2 * SAMPLES, BINS = PADDED / 2 + 1, LOWEST_BIN = 1000 };
enum { BATCH = 8, BATCHES = 32, SCANS = BATCH * BATCHES, COMPOUNDS = 6, THREADS = 256 };
static const size_t BATCH_SAMPLES = (size_t)BATCH * SAMPLES, BYTES = BATCH_SAMPLES * sizeof(short);

struct Lane {
    cudaStream_t stream;
    cufftHandle plan;
    short *raw;
    float *signal;
    cufftComplex *spectra;
};

// Stands in for the instrument: compounds elute in turn, and each rings at its own frequency.
__global__ void acquire(short *raw, int first_scan) {
    unsigned t = blockIdx.x * blockDim.x + threadIdx.x, scan = first_scan + blockIdx.y;
    float current = 0;
    for (unsigned c = 0; c < COMPOUNDS; c++) {
        float delay = ((float)scan - 30 - 39 * (float)c) / 12;
        unsigned phase = t * (90001 + 41113 * c) % SAMPLES;
        current += 9000 * expf(-delay * delay) * cospif(2 * (float)phase / SAMPLES);
    }
    float noise = (float)(((t + 7919 * scan) * 2654435761U) >> 24) - 127.5F;
    raw[blockIdx.y * SAMPLES + t] = (short)(current * expf(-(float)t / SAMPLES) + noise);
}

__global__ void apodise(float *signal, const short *raw) {
    unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
    float hann = 0.5F - 0.5F * cospif(2 * (float)t / SAMPLES);
    signal[blockIdx.y * PADDED + t] = hann * (float)raw[blockIdx.y * SAMPLES + t];
    signal[blockIdx.y * PADDED + SAMPLES + t] = 0;
}

__global__ void tallest_peak(float *heights, const cufftComplex *spectra) {
    float power = 0;
    for (unsigned k = LOWEST_BIN + blockIdx.x * blockDim.x + threadIdx.x; k < BINS;
         k += gridDim.x * blockDim.x) {
        cufftComplex z = spectra[blockIdx.y * BINS + k];
        power = fmaxf(power, z.x * z.x + z.y * z.y);
    }
    for (int offset = 16; offset > 0; offset /= 2)
        power = fmaxf(power, __shfl_down_sync(0xFFFFFFFF, power, offset));
    if (threadIdx.x % 32 == 0) // Floats that are not negative sort as their bits do.
        atomicMax((int *)&heights[blockIdx.y], __float_as_int(4 * sqrtf(power) / SAMPLES));
}

static Lane create_lane(void) {
    Lane lane = {};
    CHECK(cudaStreamCreate(&lane.stream));
    CHECK(cufftPlan1d(&lane.plan, PADDED, CUFFT_R2C, BATCH));
    CHECK(cufftSetStream(lane.plan, lane.stream));
    CHECK(cudaMalloc(&lane.raw, BYTES));
    CHECK(cudaMalloc(&lane.signal, sizeof(float) * BATCH * PADDED));
    CHECK(cudaMalloc(&lane.spectra, sizeof(cufftComplex) * BATCH * BINS));
    return lane;
}

static void upload(short *to, const short *from, cudaStream_t s) {
    CHECK(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyHostToDevice, s)); // slow: pageable-copy
}

static void transform(const Lane *lane, float *heights) {
    const dim3 samples(SAMPLES / THREADS, BATCH), bins(128, BATCH);
    cudaStream_t s = lane->stream;
    apodise<<<samples, THREADS, 0, s>>>(lane->signal, lane->raw);  // slow: single-stream apodise
    CHECK(cufftExecR2C(lane->plan, lane->signal, lane->spectra));  // slow: single-stream transform
    tallest_peak<<<bins, THREADS, 0, s>>>(heights, lane->spectra); // slow: single-stream
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    short *run;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&run, BATCHES * BYTES));
    else
        run = (short *)malloc(BATCHES * BYTES);
    CHECK(run == NULL);
    const int lane_count = cured("single-stream") ? 2 : 1;
    Lane lanes[2];
    for (int k = 0; k < lane_count; k++)
        lanes[k] = create_lane();
    for (int batch = 0; batch < BATCHES; batch++) {
        acquire<<<dim3(SAMPLES / THREADS, BATCH), THREADS>>>(lanes[0].raw, batch * BATCH);
        CHECK(cudaMemcpy(run + batch * BATCH_SAMPLES, lanes[0].raw, BYTES, cudaMemcpyDeviceToHost));
    }
    float *heights, chromatogram[SCANS];
    CHECK(cudaMalloc(&heights, sizeof chromatogram));
    CHECK(cudaMemset(heights, 0, sizeof chromatogram));
    for (int k = 0; k < lane_count; k++) {
        upload(lanes[k].raw, run, lanes[k].stream);
        transform(&lanes[k], heights);
    }

    double start = synced_ms();
    for (size_t batch = 0; batch < BATCHES; batch++) {
        const Lane *lane = &lanes[batch % lane_count];
        const short *scans = run + batch * BATCH_SAMPLES;
        upload(lane->raw, scans, lane->stream);   // slow: pageable-copy upload
        transform(lane, heights + batch * BATCH); // slow: single-stream
    }
    double elapsed = synced_ms() - start;

    CHECK(cudaMemcpy(chromatogram, heights, sizeof chromatogram, cudaMemcpyDeviceToHost));
    double area = 0;
    for (int scan = 0; scan < SCANS; scan++)
        area += chromatogram[scan];
    print_result("chromatogram_area", area, elapsed);
    if (cured("pageable-copy"))
        CHECK(cudaFreeHost(run));
    else
        free(run);
    return 0;
}
