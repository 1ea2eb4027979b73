// Computes a cohort's polygenic scores for many traits under additive, dominant and recessive
// models (cuBLAS). Genotypes stream in through two buffers; the scores are then scaled to unit RMS.
// event-wait: an upload waits only for the last reader of its own buffer, not for the latest block.
// launch-rate: scale all the traits with one cuBLAS call, instead of one call each.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <nvtx3/nvToolsExt.h>

enum { PEOPLE = 8192, MARKERS = 4096, CALLS = PEOPLE * MARKERS, BLOCKS = 10, TRAITS = 384 };
enum { MODELS = 3, COLUMNS = MODELS * TRAITS, EFFECTS = MARKERS * TRAITS, THREADS = 256 };

static cublasHandle_t blas;
static cudaStream_t upload, compute;
static cudaEvent_t arrived[2], used[2];
// Column-major, with a column for each marker (genotypes, dosages) or trait (effects, scores).
static unsigned char *genotypes, *staged[2];
static float *dosages, *effects, *scores, *gains, *host_gains;

// Hardy-Weinberg genotypes, with an allele frequency for each marker.
__global__ void draw_genotypes(unsigned char *out, const float *uniform) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float p = 0.05F + 0.45F * (float)(i / PEOPLE % 97) / 96;
    out[i] = (uniform[i] < p * p) + (uniform[i] < p * (2 - p));
}

__device__ static float dosage(int copies, int model) {
    return (float)(model == 0 ? copies : copies >= model);
}

__global__ void code_dosages(float4 *out, const uchar4 *in, int model) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    uchar4 g = in[i];
    out[i] = {dosage(g.x, model), dosage(g.y, model), dosage(g.z, model), dosage(g.w, model)};
}

// A warp for each column.
__global__ void inverse_rms(float *gains, const float *scores) {
    const float *column = scores + blockIdx.x * PEOPLE;
    float sum = 0;
    for (int person = (int)threadIdx.x; person < PEOPLE; person += 32)
        sum += column[person] * column[person];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        sum += __shfl_down_sync(~0U, sum, lanes);
    if (threadIdx.x == 0)
        gains[blockIdx.x] = rsqrtf(sum / PEOPLE);
}

static void score_block(int model, int block) {
    const int b = block % 2, awaited = cured("event-wait") ? b : 1 - b;
    const float one = 1, keep = block > 0;
    const unsigned char *from = genotypes + (size_t)block * CALLS;
    CHECK(cudaStreamWaitEvent(upload, used[awaited])); // slow: event-wait
    CHECK(cudaMemcpyAsync(staged[b], from, CALLS, cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(arrived[b], upload));
    CHECK(cudaStreamWaitEvent(compute, arrived[b]));
    code_dosages<<<CALLS / 4 / THREADS, THREADS, 0, compute>>>((float4 *)dosages,
                                                               (uchar4 *)staged[b], model);
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, PEOPLE, TRAITS, MARKERS, &one, dosages,
                      PEOPLE, effects + (model * BLOCKS + block) * EFFECTS, MARKERS, &keep,
                      scores + model * TRAITS * PEOPLE, PEOPLE));
    CHECK(cudaEventRecord(used[b], compute));
}

static void scale_scores(int columns) {
    nvtxRangePushA("scale"); // slow: launch-rate scale
    inverse_rms<<<columns, 32, 0, compute>>>(gains, scores);
    if (cured("launch-rate")) {
        CHECK(cublasSdgmm(blas, CUBLAS_SIDE_RIGHT, PEOPLE, columns, scores, PEOPLE, gains, 1,
                          scores, PEOPLE));
    } else {
        CHECK(cublasGetVector(columns, sizeof *gains, gains, 1, host_gains, 1));
        for (int c = 0; c < columns; c++) {
            float *column = scores + c * PEOPLE;
            CHECK(cublasSscal(blas, PEOPLE, host_gains + c, column, 1)); // slow: launch-rate
        }
    }
    nvtxRangePop();
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&upload));
    CHECK(cudaStreamCreate(&compute));
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, compute));
    for (int b = 0; b < 2; b++) {
        CHECK(cudaEventCreateWithFlags(&arrived[b], cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&used[b], cudaEventDisableTiming));
        CHECK(cudaMalloc(&staged[b], CALLS));
    }
    CHECK(cudaMallocHost(&genotypes, (size_t)BLOCKS * CALLS));
    CHECK(cudaMallocHost(&host_gains, COLUMNS * sizeof *host_gains));
    CHECK(cudaMalloc(&dosages, CALLS * sizeof *dosages));
    CHECK(cudaMalloc(&effects, MODELS * BLOCKS * EFFECTS * sizeof *effects));
    CHECK(cudaMalloc(&scores, COLUMNS * PEOPLE * sizeof *scores));
    CHECK(cudaMalloc(&gains, COLUMNS * sizeof *gains));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateNormal(generator, effects, MODELS * BLOCKS * EFFECTS, 0, 0.01F));
    for (size_t block = 0; block < BLOCKS; block++) {
        CHECK(curandGenerateUniform(generator, dosages, CALLS));
        draw_genotypes<<<CALLS / THREADS, THREADS>>>(staged[0], dosages);
        CHECK(cudaMemcpy(genotypes + block * CALLS, staged[0], CALLS, cudaMemcpyDeviceToHost));
    }
    score_block(0, 0);
    score_block(0, 1);
    scale_scores(TRAITS);

    double start = synced_ms();
    for (int model = 0; model < MODELS; model++)
        for (int block = 0; block < BLOCKS; block++)
            score_block(model, block); // slow: event-wait score_block
    scale_scores(COLUMNS);             // slow: launch-rate scale_scores
    double elapsed = synced_ms() - start;

    float total;
    CHECK(cublasSasum(blas, COLUMNS * PEOPLE, scores, 1, &total));
    print_result("mean_absolute_score", total / (COLUMNS * PEOPLE), elapsed);
    return 0;
}
