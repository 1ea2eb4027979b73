// Builds a secondary index on the customer column of an orders table that lives on the GPU: sorts
// each segment's keys with their row numbers (CUB), then writes the host's catalogue entry for
// each index page: its range of keys, its number of distinct keys and its checksum.
// host-callback: describe the pages in a kernel and download only the catalogue entries.
#include "../program.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <curand.h>

enum { SEGMENTS = 28, ROWS = 1 << 21, PAGE_KEYS = 256, PAGES = ROWS / PAGE_KEYS, THREADS = 64 };

struct PageEntry {
    unsigned first, last, distinct, checksum;
};

struct Segment {
    unsigned *customers, *keys, *rows; // on the device
    const unsigned *host_keys;
    PageEntry *catalogue;
};

// A few customers place most of the orders. The ids are hashed, so they fill 32 bits.
__global__ void draw_customers(unsigned *column) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float u = (float)column[i] * 0x1p-32F;
    column[i] = (unsigned)(5e6F * u * u * u) * 2654435761U;
}

__global__ void number_rows(unsigned *rows) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    rows[i] = i;
}

__host__ __device__ static PageEntry describe_page(const unsigned *keys) {
    PageEntry entry = {keys[0], keys[0], 1, 2166136261U};
    for (int k = 0; k < PAGE_KEYS; k++) {
        entry.distinct += keys[k] != entry.last ? 1 : 0;
        entry.last = keys[k];
        entry.checksum = (entry.checksum ^ keys[k]) * 16777619U;
    }
    return entry;
}

__global__ void describe_pages(PageEntry *entries, const unsigned *keys) {
    size_t page = blockIdx.x * blockDim.x + threadIdx.x;
    entries[page] = describe_page(keys + page * PAGE_KEYS);
}

static void CUDART_CB seal_pages(void *data) {
    const Segment *segment = (const Segment *)data;
    for (size_t page = 0; page < PAGES; page++)
        segment->catalogue[page] = describe_page(segment->host_keys + page * PAGE_KEYS);
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    const size_t column_bytes = ROWS * sizeof(unsigned), entry_bytes = PAGES * sizeof(PageEntry);
    unsigned *row_numbers, *staging;
    PageEntry *entries, *catalogue;
    CHECK(cudaMalloc(&row_numbers, column_bytes));
    CHECK(cudaMalloc(&entries, entry_bytes));
    CHECK(cudaMallocHost(&staging, column_bytes));
    CHECK(cudaMallocHost(&catalogue, SEGMENTS * entry_bytes));
    number_rows<<<ROWS / THREADS, THREADS>>>(row_numbers);

    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    Segment table[SEGMENTS];
    for (size_t k = 0; k < SEGMENTS; k++) {
        CHECK(cudaMalloc(&table[k].customers, column_bytes));
        CHECK(cudaMalloc(&table[k].keys, column_bytes));
        CHECK(cudaMalloc(&table[k].rows, column_bytes));
        table[k].host_keys = staging;
        table[k].catalogue = catalogue + k * PAGES;
        CHECK(curandGenerate(generator, table[k].customers, ROWS));
        draw_customers<<<ROWS / THREADS, THREADS>>>(table[k].customers);
    }

    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    void *scratch = NULL;
    size_t scratch_bytes = 0;
    auto sort = [&](const Segment *s) {
        CHECK(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, s->customers, s->keys,
                                              row_numbers, s->rows, (int)ROWS, 0, 32, stream));
    };
    sort(table); // without scratch, this only gives its size
    CHECK(cudaMalloc(&scratch, scratch_bytes));

    const bool on_device = cured("host-callback");
    auto build_index = [&](Segment *s) {
        sort(s);
        if (on_device) {
            describe_pages<<<PAGES / THREADS, THREADS, 0, stream>>>(entries, s->keys);
            CHECK(cudaMemcpyAsync(s->catalogue, entries, entry_bytes, cudaMemcpyDefault, stream));
        } else {
            CHECK(cudaMemcpyAsync(staging, s->keys, column_bytes, cudaMemcpyDefault, stream));
            CHECK(cudaLaunchHostFunc(stream, seal_pages, s)); // slow: host-callback seal_pages
        }
    };
    build_index(table);

    double start = synced_ms();
    for (int k = 0; k < SEGMENTS; k++)
        build_index(&table[k]); // slow: host-callback
    double elapsed = synced_ms() - start;

    double distinct = 0;
    for (int page = 0; page < SEGMENTS * PAGES; page++)
        distinct += catalogue[page].distinct;
    print_result("distinct_keys_per_page", distinct / SEGMENTS / PAGES, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
