// Follows a worm through a peer-to-peer network while its hosts are being patched. Each tick counts
// every host's infected peers (cuSPARSE), draws infections and patches, and logs two totals.
// host-sync: leave the totals of each tick on the device and fetch the whole log at the end.
#include "program.cuh"

#include <curand_kernel.h>
#include <cusparse.h>

enum { HOSTS = 1 << 18, PEERS = 12, LINKS = HOSTS * PEERS, TICKS = 800, WARM_UP = 10 };
enum { THREADS = 512, BLOCKS = HOSTS / THREADS };

// Most of a host's peers are in its own subnet, the rest anywhere.
__global__ void wire_network(int *starts, int *peers, float *links, float *infected) {
    int host = (int)(blockIdx.x * blockDim.x + threadIdx.x), mine[PEERS];
    curandStatePhilox4_32_10_t state;
    curand_init(1, host, 0, &state);
    for (int k = 0; k < PEERS; k++) {
        // Peer k has k in its lowest four bits, so that no peer comes twice.
        unsigned draw = curand(&state);
        int peer = (int)((k < 8 ? (host & ~1023) | draw % 1024 : draw % HOSTS) & ~15U) | k, at = k;
        for (; at > 0 && mine[at - 1] > peer; at--)
            mine[at] = mine[at - 1];
        mine[at] = peer;
    }
    for (int k = 0; k < PEERS; k++) {
        peers[host * PEERS + k] = mine[k];
        links[host * PEERS + k] = 1;
    }
    starts[host + 1] = (host + 1) * PEERS;
    if (host == 0)
        starts[0] = 0;
    infected[host] = host % 4099 == 0;
}

__global__ void spread(float *infected, bool *patched, const float *attackers, int tick,
                       int *infected_total, int *patched_total) {
    int host = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    curandStatePhilox4_32_10_t state;
    curand_init(2, host, 4ULL * tick, &state);
    float4 u = curand_uniform4(&state);
    bool ill = infected[host] > 0;
    bool safe = patched[host] || u.x < (ill ? 0.004F : 0.0003F);
    ill = !safe && (ill || u.y > expf(-0.003F * attackers[host]));
    infected[host] = ill;
    patched[host] = safe;
    int ill_here = __syncthreads_count(ill), safe_here = __syncthreads_count(safe);
    if (threadIdx.x == 0) {
        atomicAdd(infected_total, ill_here);
        atomicAdd(patched_total, safe_here);
    }
}

static void fetch(int *to, const int *from, int count) {
    CHECK(cudaMemcpy(to, from, count * sizeof *to, cudaMemcpyDeviceToHost)); // slow: host-sync
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    int *starts, *peers, *totals;
    float *links, *infected, *attackers;
    bool *patched;
    CHECK(cudaMalloc(&starts, (HOSTS + 1) * sizeof *starts));
    CHECK(cudaMalloc(&peers, LINKS * sizeof *peers));
    CHECK(cudaMalloc(&links, LINKS * sizeof *links));
    CHECK(cudaMalloc(&infected, HOSTS * sizeof *infected));
    CHECK(cudaMalloc(&attackers, HOSTS * sizeof *attackers));
    CHECK(cudaMalloc(&patched, HOSTS * sizeof *patched));
    CHECK(cudaMalloc(&totals, 2 * TICKS * sizeof *totals));
    CHECK(cudaMemset(attackers, 0, HOSTS * sizeof *attackers));
    CHECK(cudaMemset(patched, 0, HOSTS * sizeof *patched));
    CHECK(cudaMemset(totals, 0, 2 * TICKS * sizeof *totals));
    wire_network<<<BLOCKS, THREADS>>>(starts, peers, links, infected);

    cusparseHandle_t sparse;
    cusparseSpMatDescr_t network;
    cusparseDnVecDescr_t x, y;
    CHECK(cusparseCreate(&sparse));
    CHECK(cusparseCreateCsr(&network, HOSTS, HOSTS, LINKS, starts, peers, links, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&x, HOSTS, infected, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, HOSTS, attackers, CUDA_R_32F));
    const float one = 1, zero = 0;
    const cusparseOperation_t op = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const cusparseSpMVAlg_t method = CUSPARSE_SPMV_CSR_ALG1;
    size_t bytes;
    void *buffer;
    CHECK(cusparseSpMV_bufferSize(sparse, op, &one, network, x, &zero, y, CUDA_R_32F, method,
                                  &bytes));
    CHECK(cudaMalloc(&buffer, bytes));
    CHECK(cusparseSpMV_preprocess(sparse, op, &one, network, x, &zero, y, CUDA_R_32F, method,
                                  buffer));

    static int infected_log[TICKS], patched_log[TICKS];
    int *infected_totals = totals, *patched_totals = totals + TICKS;
    const bool log_at_end = cured("host-sync");
    double start = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick == WARM_UP)
            start = synced_ms();
        CHECK(cusparseSpMV(sparse, op, &one, network, x, &zero, y, CUDA_R_32F, method, buffer));
        spread<<<BLOCKS, THREADS>>>(infected, patched, attackers, tick, infected_totals + tick,
                                    patched_totals + tick);
        if (!log_at_end) {
            fetch(infected_log + tick, infected_totals + tick, 1); // slow: host-sync fetch
            fetch(patched_log + tick, patched_totals + tick, 1);   // slow: host-sync fetch
        }
    }
    if (log_at_end) {
        fetch(infected_log, infected_totals, TICKS);
        fetch(patched_log, patched_totals, TICKS);
    }
    double elapsed = synced_ms() - start;

    double worst = 0;
    for (int tick = 0; tick < TICKS; tick++)
        worst = fmax(worst, infected_log[tick] / (HOSTS - patched_log[tick] + 1e-9));
    print_result("peak_share_of_unpatched", worst, elapsed);
    return 0;
}
