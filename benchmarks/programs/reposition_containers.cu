// Estimates a year's cost of trucking empty containers from the depots that have them to those that
// need them: each month, optimal transport by Sinkhorn's method (cuBLAS) for random scenarios.
// host-work: compute each month's table of lane affinities in a kernel, not on the host.
// implicit-sync: allocate the solver's work space once, not every month.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <math.h>

enum { DEPOTS = 1024, SCENARIOS = 1024, LANES = DEPOTS * DEPOTS, STOCKS = DEPOTS * SCENARIOS };
enum { MONTHS = 12, ITERATIONS = 10, THREADS = 256 };
constexpr float SOFTNESS = 0.12F;

struct Depot {
    float x, y, congestion;
};

static Depot depots[DEPOTS], *device_depots;
static float *host_table, *surplus, *shortage, *costs, *kept_space;
static cublasHandle_t blas;

// A haul costs a fixed fee plus its length, and more with congestion at either end.
__host__ __device__ inline float affinity(Depot from, Depot to, float season) {
    float dx = from.x - to.x, dy = from.y - to.y;
    float haul = 0.02F + sqrtf(dx * dx + dy * dy);
    return expf(-haul * (1 + season * (from.congestion + to.congestion)) / SOFTNESS);
}

static void tabulate_lanes(float *table, float season) {
    for (int to = 0; to < DEPOTS; to++)
        for (int from = 0; from < DEPOTS; from++)
            *table++ = affinity(depots[from], depots[to], season); // slow: host-work affinity
}

__global__ void tabulate(float *table, const Depot *sites, float season) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    table[i] = affinity(sites[i % DEPOTS], sites[row_of(i, DEPOTS)], season);
}

__global__ void rescale(float *scale, const float *wanted) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    scale[i] = wanted[i] / scale[i];
}

__global__ void weigh_by_cost(float *table) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    table[i] *= -SOFTNESS * logf(table[i]);
}

static void multiply(float *out, cublasOperation_t op, const float *table, const float *in) {
    const float one = 1, zero = 0;
    CHECK(cublasSgemm(blas, op, CUBLAS_OP_N, DEPOTS, SCENARIOS, DEPOTS, &one, table, DEPOTS, in,
                      DEPOTS, &zero, out, DEPOTS));
}

static const size_t SPACE = (LANES + 3 * STOCKS) * sizeof(float);

static void plan_month(int month) {
    float *table = kept_space, season = 1 + 0.6F * sinf(6.2831853F * (float)month / MONTHS);
    if (!cured("implicit-sync"))
        CHECK(cudaMalloc(&table, SPACE)); // slow: implicit-sync
    float *u = table + LANES, *v = u + STOCKS, *spent = v + STOCKS;
    if (cured("host-work")) {
        tabulate<<<LANES / THREADS, THREADS>>>(table, device_depots, season);
    } else {
        tabulate_lanes(host_table, season); // slow: host-work tabulate_lanes
        CHECK(cudaMemcpy(table, host_table, LANES * sizeof *table, cudaMemcpyHostToDevice));
    }
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        multiply(u, CUBLAS_OP_N, table, iteration == 0 ? shortage : v);
        rescale<<<STOCKS / THREADS, THREADS>>>(u, surplus);
        multiply(v, CUBLAS_OP_T, table, u);
        rescale<<<STOCKS / THREADS, THREADS>>>(v, shortage);
    }
    weigh_by_cost<<<LANES / THREADS, THREADS>>>(table);
    multiply(spent, CUBLAS_OP_N, table, v);
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cublasSdot(blas, STOCKS, u, 1, spent, 1, costs + month));
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    if (!cured("implicit-sync"))
        CHECK(cudaFree(table)); // slow: implicit-sync
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    for (int i = 0; i < DEPOTS; i++)
        depots[i] = {fmodf(0.7548777F * (float)i, 1), fmodf(0.5698403F * (float)i, 1),
                     0.02F * (float)(i % 13)};
    float monthly[MONTHS];
    CHECK(cudaMalloc(&device_depots, sizeof depots));
    CHECK(cudaMemcpy(device_depots, depots, sizeof depots, cudaMemcpyHostToDevice));
    CHECK(cudaMallocHost(&host_table, LANES * sizeof *host_table));
    CHECK(cudaMalloc(&surplus, STOCKS * sizeof *surplus));
    CHECK(cudaMalloc(&shortage, STOCKS * sizeof *shortage));
    CHECK(cudaMalloc(&costs, sizeof monthly));
    if (cured("implicit-sync"))
        CHECK(cudaMalloc(&kept_space, SPACE));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateLogNormal(generator, surplus, STOCKS, 3, 0.7F));
    CHECK(curandGenerateLogNormal(generator, shortage, STOCKS, 3, 0.7F));
    CHECK(cublasCreate(&blas));
    plan_month(0);

    double start = synced_ms();
    for (int month = 0; month < MONTHS; month++)
        plan_month(month);
    double elapsed = synced_ms() - start;

    CHECK(cudaMemcpy(monthly, costs, sizeof monthly, cudaMemcpyDeviceToHost));
    double total = 0;
    for (int month = 0; month < MONTHS; month++)
        total += monthly[month];
    print_result("expected_yearly_cost", total / SCENARIOS, elapsed);
    return 0;
}
