// Sets the initial margin of a clearing house's accounts: each account's worst loss over simulated
// moves of correlated risk factors (cuRAND, cuBLAS).
// launch-rate: revalue all the accounts with one matrix product and scan them with one kernel.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <nvtx3/nvToolsExt.h>

enum { FACTORS = 128, SCENARIOS = 512, MEMBERS = 58, CLIENTS = 50, ACCOUNTS = MEMBERS * CLIENTS };

static const float ONE = 1, ZERO = 0;

static cublasHandle_t blas;
static curandGenerator_t generator;
// Column-major, with a column for each scenario (draws, moves) or account (exposures, profits).
static float *loadings, *draws, *moves, *exposures, *profits, *margins;

// The Cholesky factor of correlations that fall off along the curve as rho^distance.
__global__ void curve_loadings(float *loadings, float rho, float volatility) {
    int row = (int)threadIdx.x, column = (int)blockIdx.x;
    float scale = column == 0 ? volatility : volatility * sqrtf(1 - rho * rho);
    loadings[column * FACTORS + row] = row < column ? 0 : scale * powf(rho, (float)(row - column));
}

// A block for each account, a thread for each scenario.
__global__ void worst_loss(float *margins, const float *profits) {
    __shared__ float of_warp[SCENARIOS / 32];
    float loss = fmaxf(-profits[blockIdx.x * SCENARIOS + threadIdx.x], 0);
    for (int lanes = 16; lanes > 0; lanes /= 2)
        loss = fmaxf(loss, __shfl_down_sync(~0U, loss, lanes));
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = loss;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (float other : of_warp)
            loss = fmaxf(loss, other);
        margins[blockIdx.x] = loss;
    }
}

static void simulate_moves(void) {
    nvtxRangePushA("scenarios");
    CHECK(curandGenerateNormal(generator, draws, FACTORS * SCENARIOS, 0, 1));
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, FACTORS, SCENARIOS, FACTORS, &ONE, loadings,
                      FACTORS, draws, FACTORS, &ZERO, moves, FACTORS));
    nvtxRangePop();
}

static void margin_account(int account) {
    const int m = FACTORS, n = SCENARIOS;
    const float *x = exposures + account * m;
    float *y = profits + account * n;
    const cublasOperation_t op = CUBLAS_OP_T;
    CHECK(cublasSgemv(blas, op, m, n, &ONE, moves, m, x, 1, &ZERO, y, 1)); // slow: launch-rate
    worst_loss<<<1, SCENARIOS>>>(margins + account, y); // slow: launch-rate worst_loss
}

static void margin_members(int members) {
    nvtxRangePushA("margins"); // slow: launch-rate margins
    if (cured("launch-rate")) {
        CHECK(cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, SCENARIOS, ACCOUNTS, FACTORS, &ONE, moves,
                          FACTORS, exposures, FACTORS, &ZERO, profits, SCENARIOS));
        worst_loss<<<members * CLIENTS, SCENARIOS>>>(margins, profits);
    } else {
        for (int member = 0; member < members; member++)
            for (int client = 0; client < CLIENTS; client++)
                margin_account(member * CLIENTS + client); // slow: launch-rate margin_account
    }
    nvtxRangePop();
}

static float *device_floats(size_t count) {
    float *array;
    CHECK(cudaMalloc(&array, count * sizeof *array));
    return array;
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cublasCreate(&blas));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    loadings = device_floats(FACTORS * FACTORS);
    draws = device_floats(FACTORS * SCENARIOS);
    moves = device_floats(FACTORS * SCENARIOS);
    exposures = device_floats(FACTORS * ACCOUNTS);
    profits = device_floats(SCENARIOS * ACCOUNTS);
    margins = device_floats(ACCOUNTS);
    curve_loadings<<<FACTORS, FACTORS>>>(loadings, 0.95F, 0.02F);
    CHECK(curandGenerateNormal(generator, exposures, FACTORS * ACCOUNTS, 1e4F, 1e5F));
    simulate_moves();
    margin_members(1);

    double start = synced_ms();
    simulate_moves();
    margin_members(MEMBERS);
    double elapsed = synced_ms() - start;

    float total;
    CHECK(cublasSasum(blas, ACCOUNTS, margins, 1, &total));
    print_result("mean_margin", total / ACCOUNTS, elapsed);
    return 0;
}
