// Runs a window query on each branch's partition of a ledger (Thrust) and counts the postings that
// take an account beyond its overdraft:
//   SUM(cents) OVER (PARTITION BY account ORDER BY posted)
// implicit-sync: serve Thrust's temporary storage from an arena that is allocated once.
#include "program.cuh"

#include <curand.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

enum { BRANCHES = 72, ROWS = 1 << 21, ACCOUNTS = 50000, OVERDRAFT = 500000, THREADS = 256 };

static const size_t ARENA_BYTES = 64 << 20;

// The columns of a partition. Its rows are in the order of posting.
struct Partition {
    unsigned *account;
    int *cents;
};

// All the work is in one stream, so a block may be handed out again as soon as it is returned.
struct Arena {
    typedef char value_type;
    static inline char *base;
    static inline size_t used;
    static inline int blocks;

    char *allocate(ptrdiff_t bytes) {
        char *block = base + used;
        used += ((size_t)bytes + 255) / 256 * 256;
        CHECK(used > ARENA_BYTES);
        blocks++;
        return block;
    }

    void deallocate(char *, size_t) {
        if (--blocks == 0)
            used = 0;
    }
};

static Arena arena;
static int *balance;
static unsigned *breaches;

// Turns random bits into postings.
__global__ void make_postings(Partition p) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    p.account[row] %= ACCOUNTS;
    p.cents[row] = (int)((unsigned)p.cents[row] % 200001) - 100000;
}

__global__ void count_breaches(unsigned *count, const int *balance, const int *cents) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    int after = balance[row], before = after - cents[row];
    int found = __syncthreads_count(after < -OVERDRAFT && before >= -OVERDRAFT);
    if (threadIdx.x == 0 && found > 0)
        atomicAdd(count, found);
}

template <class Policy> static void window_sum(const Policy &on, Partition p) {
    unsigned *first = p.account, *last = first + ROWS;
    thrust::stable_sort_by_key(on, first, last, p.cents);             // slow: implicit-sync
    thrust::inclusive_scan_by_key(on, first, last, p.cents, balance); // slow: implicit-sync
}

static void audit_branch(Partition p, int branch) {
    if (cured("implicit-sync"))
        window_sum(thrust::cuda::par_nosync(arena), p);
    else
        window_sum(thrust::cuda::par_nosync, p); // slow: implicit-sync window_sum
    count_breaches<<<ROWS / THREADS, THREADS>>>(breaches + branch, balance, p.cents);
}

static void load_ledger(Partition *ledger) {
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    const size_t words = 2 * (size_t)BRANCHES * ROWS;
    unsigned *columns;
    CHECK(cudaMalloc(&columns, words * sizeof *columns));
    CHECK(curandGenerate(generator, columns, words));
    for (int branch = 0; branch < BRANCHES; branch++, columns += 2 * ROWS) {
        ledger[branch] = {columns, (int *)columns + ROWS};
        make_postings<<<ROWS / THREADS, THREADS>>>(ledger[branch]);
    }
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    Partition ledger[BRANCHES];
    load_ledger(ledger);
    CHECK(cudaMalloc(&balance, ROWS * sizeof *balance));
    CHECK(cudaMalloc(&breaches, BRANCHES * sizeof *breaches));
    CHECK(cudaMemset(breaches, 0, BRANCHES * sizeof *breaches));
    if (cured("implicit-sync"))
        CHECK(cudaMalloc(&arena.base, ARENA_BYTES));
    audit_branch(ledger[0], 0);

    double start = synced_ms();
    for (int branch = 1; branch < BRANCHES; branch++)
        audit_branch(ledger[branch], branch);
    double elapsed = synced_ms() - start;

    unsigned counts[BRANCHES];
    CHECK(cudaMemcpy(counts, breaches, sizeof counts, cudaMemcpyDeviceToHost));
    double total = 0;
    for (unsigned count : counts)
        total += count;
    print_result("breaches", total, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
