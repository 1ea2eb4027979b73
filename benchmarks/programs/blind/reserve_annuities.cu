// Values a book of annuities under random paths of mortality (Lee-Carter) and interest, one matrix
// product for each age (cuBLAS), and reserves for what the policies' own funds fail to cover.
// host-work: build the tables of discounted survival in a kernel.
// implicit-sync: allocate the policies' present values once, not for each batch of scenarios.
#include "../program.cuh"

#include <cublas_v2.h>
#include <curand.h>

enum { AGES = 32, YOUNGEST = 55, YEARS = 64, PER_AGE = 6144, POLICIES = AGES * PER_AGE };
enum { BATCHES = 32, SCENARIOS = 128, CURVES = AGES * SCENARIOS, THREADS = 256, PARTS = 16 };

// The value today of 1 paid in each future year if the annuitant is then alive.
__host__ __device__ static void survival_curve(float *table, const float2 *shocks, int curve) {
    int age = YOUNGEST + row_of(curve, SCENARIOS), scenario = curve % SCENARIOS;
    float trend = 0, rate = 0.03F, exponent = 0;
    for (int year = 0; year < YEARS; year++) {
        float2 shock = shocks[scenario * YEARS + year];
        float attained = (float)(age + year);
        trend += 1.4F * shock.x - 1;
        rate += 0.15F * (0.03F - rate) + 0.007F * shock.y;
        float hazard = expf(0.095F * attained - 10.6F + (0.028F - 0.0002F * attained) * trend);
        exponent = fminf(exponent + hazard + rate, 40);
        table[curve * YEARS + year] = expf(-exponent);
    }
}

static void build_tables(float *table, const float2 *shocks) {
    for (int curve = 0; curve < CURVES; curve++)
        survival_curve(table, shocks, curve); // slow: host-work survival_curve
}

__global__ void build_tables_on_device(float *table, const float2 *shocks) {
    survival_curve(table, shocks, (int)(blockIdx.x * blockDim.x + threadIdx.x));
}

// Pensions start after up to four years and rise by up to 3% a year.
__global__ void schedule_payments(float *payments, float *funds, const float *pensions) {
    int policy = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float amount = pensions[policy];
    funds[policy] = amount * (20 - 0.45F * (float)row_of(policy, PER_AGE));
    for (int year = 0; year < YEARS; year++) {
        payments[year * POLICIES + policy] = year < policy % 5 ? 0 : amount;
        amount *= 1 + 0.01F * (float)(policy % 4);
    }
}

__global__ void add_shortfalls(double *totals, const float *values, const float *funds) {
    float sum = 0;
    for (unsigned p = blockIdx.x * THREADS + threadIdx.x; p < POLICIES; p += PARTS * THREADS)
        sum += fmaxf(values[blockIdx.y * POLICIES + p] - funds[p], 0);
    for (int offset = 16; offset > 0; offset /= 2)
        sum += __shfl_down_sync(0xFFFFFFFFU, sum, offset);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&totals[blockIdx.y], (double)sum);
}

static cublasHandle_t blas;
static float *payments, *funds, *table, *host_table, *kept_values;
static float2 *shocks, *host_shocks;
static const size_t TABLE_BYTES = sizeof(float) * CURVES * YEARS;
static const size_t VALUE_BYTES = sizeof(float) * POLICIES * SCENARIOS;

static void value_batch(size_t batch, double *totals) {
    const size_t first = batch * SCENARIOS * YEARS;
    if (cured("host-work")) {
        build_tables_on_device<<<CURVES / 32, 32>>>(table, shocks + first);
    } else {
        build_tables(host_table, host_shocks + first); // slow: host-work build_tables
        CHECK(cudaMemcpy(table, host_table, TABLE_BYTES, cudaMemcpyHostToDevice));
    }
    float *values = kept_values;
    if (!kept_values)
        CHECK(cudaMalloc(&values, VALUE_BYTES)); // slow: implicit-sync
    const float one = 1, zero = 0;
    CHECK(cublasSgemmStridedBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, PER_AGE, SCENARIOS, YEARS, &one,
                                    payments, POLICIES, PER_AGE, table, YEARS,
                                    (long long)SCENARIOS * YEARS, &zero, values, POLICIES, PER_AGE,
                                    AGES));
    add_shortfalls<<<dim3(PARTS, SCENARIOS), THREADS>>>(totals + batch * SCENARIOS, values, funds);
    if (!kept_values)
        CHECK(cudaFree(values)); // slow: implicit-sync
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    const size_t paths = (size_t)BATCHES * SCENARIOS, draws = paths * YEARS;
    float *pensions;
    double *totals;
    CHECK(cublasCreate(&blas));
    CHECK(cudaMalloc(&pensions, sizeof(float) * POLICIES));
    CHECK(cudaMalloc(&funds, sizeof(float) * POLICIES));
    CHECK(cudaMalloc(&payments, sizeof(float) * POLICIES * YEARS));
    CHECK(cudaMalloc(&table, TABLE_BYTES));
    CHECK(cudaMalloc(&shocks, draws * sizeof *shocks));
    CHECK(cudaMalloc(&totals, paths * sizeof *totals));
    CHECK(cudaMallocHost(&host_table, TABLE_BYTES));
    CHECK(cudaMallocHost(&host_shocks, draws * sizeof *shocks));
    if (cured("implicit-sync"))
        CHECK(cudaMalloc(&kept_values, VALUE_BYTES));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateLogNormal(generator, pensions, POLICIES, 8.5F, 0.6F));
    CHECK(curandGenerateNormal(generator, (float *)shocks, 2 * draws, 0, 1));
    CHECK(cudaMemcpy(host_shocks, shocks, draws * sizeof *shocks, cudaMemcpyDeviceToHost));
    schedule_payments<<<POLICIES / THREADS, THREADS>>>(payments, funds, pensions);
    CHECK(cudaMemset(totals, 0, paths * sizeof *totals));
    value_batch(0, totals);
    CHECK(cudaMemset(totals, 0, paths * sizeof *totals));

    double start = synced_ms();
    for (size_t batch = 0; batch < BATCHES; batch++)
        value_batch(batch, totals);
    double elapsed = synced_ms() - start;

    double sum = 0;
    CHECK(cublasDasum(blas, (int)paths, totals, 1, &sum));
    print_result("reserve_per_policy", sum / (double)paths / POLICIES, elapsed);
    return 0;
}
