// The null distributions of a gene set enrichment analysis: ranks the genes of each contrast by
// fold change, and scores random sets (cuRAND) of each pathway's size with a running sum.
// single-stream: score the pathways, which are independent, each in its own stream.
// host-work: rank the genes on the GPU, instead of sorting them on the host.
#include "program.cuh"

#include <curand.h>

enum { GENES = 8192, SETS = 1024, PATHWAYS = 16, CONTRASTS = 13, THREADS = 128 };
enum { SCORES = CONTRASTS * PATHWAYS * SETS };

static cudaStream_t stream, lanes[PATHWAYS];
static cudaEvent_t ready, scored;
static float *changes, *ranked, *list, *tickets, *scores;

// A block for each gene counts the genes that come before it.
__global__ void rank_genes(float *ranked, const float *change) {
    int gene = (int)blockIdx.x, rank = 0;
    float own = change[gene];
    for (int other = (int)threadIdx.x; other < GENES; other += THREADS)
        rank += __syncthreads_count(change[other] > own || (change[other] == own && other < gene));
    if (threadIdx.x == 0)
        ranked[rank] = own;
}

// A thread for each random set, which holds the ranks whose ticket is at most the pathway's share.
__global__ void enrich(float *score, const float *__restrict__ ranked,
                       const float *__restrict__ tickets, float share) {
    int set = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float weight = 0, misses = 0;
#pragma unroll 16
    for (int rank = 0; rank < GENES; rank++) {
        float hit = tickets[rank * SETS + set] <= share;
        weight += hit * fabsf(ranked[rank]);
        misses += 1 - hit;
    }
    float up = 1 / fmaxf(weight, 1e-6F), down = 1 / misses, sum = 0, peak = 0;
#pragma unroll 16
    for (int rank = 0; rank < GENES; rank++) {
        float hit = tickets[rank * SETS + set] <= share;
        sum += hit * up * fabsf(ranked[rank]) - (1 - hit) * down;
        peak = fmaxf(peak, fabsf(sum));
    }
    score[set] = peak;
}

static int descending(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x < y) - (x > y);
}

static void rank_on_host(const float *change) {
    const size_t bytes = GENES * sizeof *change;
    CHECK(cudaMemcpyAsync(list, change, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));         // slow: host-work
    qsort(list, GENES, sizeof *list, descending); // slow: host-work qsort descending
    CHECK(cudaMemcpyAsync(ranked, list, bytes, cudaMemcpyHostToDevice, stream)); // slow: host-work
}

static void test_contrast(int contrast) {
    const float *change = changes + contrast * GENES;
    if (cured("host-work"))
        rank_genes<<<GENES, THREADS, 0, stream>>>(ranked, change);
    else
        rank_on_host(change); // slow: host-work rank_on_host
    bool spread = cured("single-stream");
    if (spread)
        CHECK(cudaEventRecord(ready, stream));
    const int grid = SETS / THREADS;
    for (int pathway = 0; pathway < PATHWAYS; pathway++) {
        cudaStream_t s = spread ? lanes[pathway] : stream;
        if (spread)
            CHECK(cudaStreamWaitEvent(s, ready));
        float *out = scores + (contrast * PATHWAYS + pathway) * SETS;
        float share = (float)(40 + 25 * pathway) / GENES;
        enrich<<<grid, THREADS, 0, s>>>(out, ranked, tickets, share); // slow: single-stream enrich
    }
    for (int pathway = 0; spread && pathway < PATHWAYS; pathway++) {
        CHECK(cudaEventRecord(scored, lanes[pathway]));
        CHECK(cudaStreamWaitEvent(stream, scored));
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&stream));
    if (cured("single-stream")) {
        for (cudaStream_t &lane : lanes)
            CHECK(cudaStreamCreate(&lane));
        CHECK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&scored, cudaEventDisableTiming));
    }
    CHECK(cudaMalloc(&changes, CONTRASTS * GENES * sizeof *changes));
    CHECK(cudaMalloc(&ranked, GENES * sizeof *ranked));
    CHECK(cudaMalloc(&tickets, GENES * SETS * sizeof *tickets));
    CHECK(cudaMalloc(&scores, SCORES * sizeof *scores));
    CHECK(cudaMallocHost(&list, GENES * sizeof *list));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetStream(generator, stream));
    CHECK(curandGenerateNormal(generator, changes, CONTRASTS * GENES, 0, 1));
    CHECK(curandGenerateUniform(generator, tickets, GENES * SETS));
    test_contrast(0);

    double start = synced_ms();
    for (int contrast = 1; contrast < CONTRASTS; contrast++)
        test_contrast(contrast);
    double elapsed = synced_ms() - start;

    static float table[SCORES];
    CHECK(cudaMemcpy(table, scores, sizeof table, cudaMemcpyDeviceToHost));
    double total = 0;
    for (float score : table)
        total += score;
    print_result("mean_null_score", total / SCORES, elapsed);
    return 0;
}
