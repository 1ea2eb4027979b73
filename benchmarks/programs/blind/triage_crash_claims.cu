// Triages a motor insurer's telematics alerts: matches each accelerometer trace with a bank of
// crash pulses (cuBLAS), then ranks the scores to find the one above which an adjuster calls.
// pageable-copy: keep the traces in pinned memory.
// host-work: sort the scores on the GPU (Thrust).
#include "../program.cuh"

#include <algorithm>
#include <cublas_v2.h>
#include <curand.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

enum { SAMPLES = 1024, PULSES = 1024, ONSETS = 64, CHUNK = 8192, CHUNKS = 16, LANES = 2 };
enum { ALERTS = CHUNK * CHUNKS, THREADS = 256 };
static const size_t CHUNK_FLOATS = (size_t)CHUNK * SAMPLES, BYTES = CHUNK_FLOATS * sizeof(float);

struct Lane {
    cudaStream_t stream;
    cublasHandle_t blas;
    float *traces, *matches;
};

// Half-sine pulses of unit energy, with 64 onsets and 16 durations.
__global__ void build_pulses(float *pulses) {
    int pulse = (int)blockIdx.x, onset = pulse % ONSETS * 12;
    float duration = (float)(40 + 12 * row_of(pulse, ONSETS));
    float phase = (float)((int)threadIdx.x - onset) / duration;
    pulses[pulse * SAMPLES + threadIdx.x] =
        phase >= 0 && phase < 1 ? sinpif(phase) * sqrtf(2 / duration) : 0;
}

// One alert in 32 is a real crash; the others are road noise.
__global__ void add_crashes(float *traces, const float *pulses, unsigned chunk) {
    unsigned alert = blockIdx.x * 32, pulse = (blockIdx.x * 37 + chunk * 101) % PULSES;
    float severity = (float)(4 + (blockIdx.x + chunk) % 29);
    traces[alert * SAMPLES + threadIdx.x] += severity * pulses[pulse * SAMPLES + threadIdx.x];
}

// One warp for each alert.
__global__ void best_match(float *scores, const float *matches) {
    unsigned alert = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    float best = 0;
    for (unsigned pulse = threadIdx.x % 32; pulse < PULSES; pulse += 32)
        best = fmaxf(best, fabsf(matches[alert * PULSES + pulse]));
    for (int offset = 16; offset > 0; offset /= 2)
        best = fmaxf(best, __shfl_down_sync(0xFFFFFFFFU, best, offset));
    if (threadIdx.x % 32 == 0)
        scores[alert] = best;
}

static void score_alerts(const Lane *lanes, const float *archive, const float *pulses,
                         float *scores, size_t chunks) {
    const float one = 1, zero = 0;
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    for (size_t c = 0; c < chunks; c++) {
        const Lane &l = lanes[c % LANES];
        const float *from = archive + c * CHUNK_FLOATS;
        CHECK(cudaMemcpyAsync(l.traces, from, BYTES, up, l.stream)); // slow: pageable-copy
        CHECK(cublasSgemm(l.blas, CUBLAS_OP_T, CUBLAS_OP_N, PULSES, CHUNK, SAMPLES, &one, pulses,
                          SAMPLES, l.traces, SAMPLES, &zero, l.matches, PULSES));
        best_match<<<CHUNK * 32 / THREADS, THREADS, 0, l.stream>>>(scores + c * CHUNK, l.matches);
    }
    CHECK(cudaDeviceSynchronize());
}

static void rank_scores(float *ranked, float *scores, size_t count) {
    if (cured("host-work"))
        thrust::sort(thrust::device, scores, scores + count);
    CHECK(cudaMemcpy(ranked, scores, count * sizeof *scores, cudaMemcpyDeviceToHost));
    if (!cured("host-work"))
        std::sort(ranked, ranked + count); // slow: host-work rank_scores
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    Lane lanes[LANES];
    for (Lane &l : lanes) {
        CHECK(cudaStreamCreate(&l.stream));
        CHECK(cublasCreate(&l.blas));
        CHECK(cublasSetStream(l.blas, l.stream));
        CHECK(cudaMalloc(&l.traces, BYTES));
        CHECK(cudaMalloc(&l.matches, sizeof(float) * CHUNK * PULSES));
    }
    float *archive, *pulses, *scores, *ranked;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&archive, CHUNKS * BYTES));
    else
        archive = new float[CHUNKS * CHUNK_FLOATS];
    CHECK(cudaMalloc(&pulses, sizeof(float) * PULSES * SAMPLES));
    CHECK(cudaMalloc(&scores, sizeof(float) * ALERTS));
    CHECK(cudaMallocHost(&ranked, sizeof(float) * ALERTS));
    build_pulses<<<PULSES, SAMPLES>>>(pulses);
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    for (unsigned c = 0; c < CHUNKS; c++) {
        float *traces = lanes[0].traces;
        CHECK(curandGenerateNormal(generator, traces, CHUNK_FLOATS, 0, 0.8F));
        add_crashes<<<CHUNK / 32, SAMPLES>>>(traces, pulses, c);
        CHECK(cudaMemcpy(archive + c * CHUNK_FLOATS, traces, BYTES, cudaMemcpyDeviceToHost));
    }
    score_alerts(lanes, archive, pulses, scores, LANES);
    rank_scores(ranked, scores, (size_t)LANES * CHUNK);

    double start = synced_ms();
    score_alerts(lanes, archive, pulses, scores, CHUNKS); // slow: pageable-copy score_alerts
    rank_scores(ranked, scores, ALERTS);                  // slow: host-work rank_scores
    double elapsed = synced_ms() - start;

    print_result("call_threshold", ranked[ALERTS - ALERTS / 50], elapsed);
    if (cured("pageable-copy"))
        CHECK(cudaFreeHost(archive));
    else
        delete[] archive;
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
