// Counts the hours in which each pair of rain gauges both exceed a threshold (cuBLAS), for several
// thresholds. The archive streams from the host through two buffers.
// event-wait: let an upload wait for the last use of its own buffer, not for the latest block.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <nvtx3/nvToolsExt.h>

enum { GAUGES = 2560, HOURS = 2048, BLOCK = GAUGES * HOURS, BLOCKS = 12, PAIRS = GAUGES * GAUGES };
enum { THRESHOLDS = 5, THREADS = 256, STORM_WIDTH = 8 };

static const size_t BLOCK_BYTES = sizeof(float) * BLOCK;

static cudaStream_t upload, compute;
static cudaEvent_t filled[2], consumed[2];
static cublasHandle_t blas;
static float *archive, *buffers[2], *joint_hours;

// Log-normal rain in mm, correlated between neighbouring gauges.
__global__ void make_rain(float *rain, const float *noise) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (unsigned k = 0; k < STORM_WIDTH; k++)
        sum += noise[(i + k) % BLOCK];
    rain[i] = fmaxf(0, expf(0.45F * sum) - 1);
}

__global__ void exceeds(float *rain, float threshold) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    rain[i] = rain[i] > threshold ? 1.0F : 0.0F;
}

static void make_archive(void) {
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(cudaMallocHost(&archive, BLOCKS * BLOCK_BYTES));
    for (int block = 0; block < BLOCKS; block++) {
        CHECK(curandGenerateNormal(generator, buffers[0], BLOCK, 0, 1));
        make_rain<<<BLOCK / THREADS, THREADS>>>(buffers[1], buffers[0]);
        CHECK(cudaMemcpy(archive + block * BLOCK, buffers[1], BLOCK_BYTES, cudaMemcpyDeviceToHost));
    }
    CHECK(curandDestroyGenerator(generator));
}

static void count_pairs(float *counts, float threshold, int blocks) {
    nvtxRangePushA("threshold");
    for (int block = 0; block < blocks; block++) {
        int slot = block % 2, awaited = cured("event-wait") ? slot : 1 - slot;
        float *rain = buffers[slot];
        const float *from = archive + block * BLOCK, one = 1, keep = block == 0 ? 0.0F : 1.0F;
        const cudaMemcpyKind up = cudaMemcpyHostToDevice;
        CHECK(cudaStreamWaitEvent(upload, consumed[awaited]));       // slow: event-wait count_pairs
        CHECK(cudaMemcpyAsync(rain, from, BLOCK_BYTES, up, upload)); // slow: event-wait
        CHECK(cudaEventRecord(filled[slot], upload));

        CHECK(cudaStreamWaitEvent(compute, filled[slot]));
        exceeds<<<BLOCK / THREADS, THREADS, 0, compute>>>(rain, threshold);
        CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, GAUGES, GAUGES, HOURS, &one, rain, GAUGES,
                          rain, GAUGES, &keep, counts, GAUGES));
        CHECK(cudaEventRecord(consumed[slot], compute));
    }
    nvtxRangePop();
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreateWithFlags(&upload, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking));
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, compute));
    for (int slot = 0; slot < 2; slot++) {
        CHECK(cudaMalloc(&buffers[slot], BLOCK_BYTES));
        CHECK(cudaEventCreateWithFlags(&filled[slot], cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&consumed[slot], cudaEventDisableTiming));
    }
    CHECK(cudaMalloc(&joint_hours, sizeof(float) * THRESHOLDS * PAIRS));
    make_archive();
    count_pairs(joint_hours, 1, 2);

    double start = synced_ms();
    for (int level = 0; level < THRESHOLDS; level++)
        count_pairs(joint_hours + level * PAIRS, (float)(1 << level), BLOCKS);
    double elapsed = synced_ms() - start;

    float norm;
    CHECK(cublasSnrm2(blas, THRESHOLDS * PAIRS, joint_hours, 1, &norm));
    print_result("joint_hours_norm", norm, elapsed);
    return 0;
}
