// Estimates how many parcels a carrier leaves at its depots because the van is full. Each simulated
// day draws parcels (cuRAND), sorts them by route and booking time and loads the vans (Thrust).
// implicit-sync: give Thrust a workspace that is allocated once, and its policy that does not wait.
#include "program.cuh"

#include <curand.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

enum { PARCELS = 3 << 19, DAYS = 80, GRID = 96, TIME_BITS = 16, PAYLOAD_G = 900000, THREADS = 256 };

// Lends pieces of one allocation. All its users are in one stream, so reuse needs no wait.
struct Workspace {
    typedef char value_type;
    static constexpr size_t CAPACITY = 128 << 20;
    static inline char *base;
    static inline size_t used;
    static inline int loans;

    char *allocate(std::ptrdiff_t bytes) {
        char *piece = base + used;
        used += ((size_t)bytes + 511) / 512 * 512;
        CHECK(used > CAPACITY);
        loans++;
        return piece;
    }
    void deallocate(char *, size_t) {
        if (--loans == 0)
            used = 0;
    }
};

struct SameRoute {
    __host__ __device__ bool operator()(unsigned a, unsigned b) const {
        return a >> TIME_BITS == b >> TIME_BITS;
    }
};

static curandGenerator_t generator;
static Workspace workspace;
static float4 *draws;
static unsigned *keys;
static int *grams, *loads;

// A route serves one square of the map, and demand is denser towards the middle.
__global__ void book_parcels(unsigned *keys, int *grams, const float4 *draws, float season) {
    int parcel = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float4 u = draws[parcel];
    int column = min((int)(GRID * (u.x + 0.03F * sinpif(2 * u.x))), GRID - 1);
    int row = min((int)(GRID * (u.y + 0.03F * sinpif(2 * u.y))), GRID - 1);
    unsigned booked = (unsigned)(u.z * ((1 << TIME_BITS) - 1));
    keys[parcel] = (unsigned)(row * GRID + column) << TIME_BITS | booked;
    grams[parcel] = min(200 - (int)(4000 * season * logf(u.w)), 31500);
}

__global__ void count_left_behind(int *count, const int *loads) {
    int left = __syncthreads_count(loads[blockIdx.x * blockDim.x + threadIdx.x] > PAYLOAD_G);
    if (threadIdx.x == 0 && left > 0)
        atomicAdd(count, left);
}

// Leaves in `loads` the weight on each parcel's van once that parcel is aboard.
template <class Policy> static void load_vans(Policy policy) {
    unsigned *end = keys + PARCELS;
    const SameRoute same;
    thrust::stable_sort_by_key(policy, keys, end, grams);                 // slow: implicit-sync
    thrust::inclusive_scan_by_key(policy, keys, end, grams, loads, same); // slow: implicit-sync
}

static void simulate_day(int day, int *left_behind) {
    CHECK(curandGenerateUniform(generator, (float *)draws, 4 * PARCELS));
    book_parcels<<<PARCELS / THREADS, THREADS>>>(keys, grams, draws, 1 + 0.2F * (float)day / DAYS);
    if (cured("implicit-sync"))
        load_vans(thrust::cuda::par_nosync(workspace));
    else
        load_vans(thrust::device); // slow: implicit-sync load_vans
    count_left_behind<<<PARCELS / THREADS, THREADS>>>(left_behind + day, loads);
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(cudaMalloc(&draws, PARCELS * sizeof *draws));
    CHECK(cudaMalloc(&keys, PARCELS * sizeof *keys));
    CHECK(cudaMalloc(&grams, PARCELS * sizeof *grams));
    CHECK(cudaMalloc(&loads, PARCELS * sizeof *loads));
    if (cured("implicit-sync"))
        CHECK(cudaMalloc(&workspace.base, Workspace::CAPACITY));
    thrust::device_vector<int> by_day(DAYS, 0);
    int *left_behind = thrust::raw_pointer_cast(by_day.data());
    simulate_day(0, left_behind);

    double start = synced_ms();
    for (int day = 1; day < DAYS; day++)
        simulate_day(day, left_behind);
    double elapsed = synced_ms() - start;

    double total = thrust::reduce(by_day.begin(), by_day.end(), 0.0);
    print_result("parcels_left_per_day", total / DAYS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
