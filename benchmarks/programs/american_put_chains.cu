// Marks a book of American puts to market. Each stock has a chain of strikes and expiries, and
// each option is priced by one block on a Cox-Ross-Rubinstein tree. cuBLAS totals the positions.
// single-stream: give each stock's chain its own stream, and join them before the total.
#include "program.cuh"

#include <cublas_v2.h>
#include <math.h>

enum { STOCKS = 64, EXPIRIES = 3, MAX_STRIKES = 7, STEPS = 4000, THREADS = 256 };
enum { MAX_OPTIONS = STOCKS * EXPIRIES * MAX_STRIKES };

struct Stock {
    float spot, volatility, dividend_yield;
    int strikes, first_option;
};

struct Book {
    Stock stocks[STOCKS];
    int options, lanes;
    float *prices, *positions;
    cudaStream_t streams[STOCKS];
    cudaEvent_t priced[STOCKS];
    cublasHandle_t blas;
};

__global__ void roll_back(float *prices, Stock stock, float rate) {
    __shared__ float values[2][STEPS + 1];
    const float moneyness = 0.05F * ((float)blockIdx.x - 0.5F * (float)(stock.strikes - 1));
    const float strike = stock.spot * (1 + moneyness);
    const float dt = 0.25F * (float)(1U << blockIdx.y) / STEPS;
    const float jump = stock.volatility * (1 - 0.4F * moneyness) * sqrtf(dt);
    const float up =
        (expm1f((rate - stock.dividend_yield) * dt) - expm1f(-jump)) / (2 * sinhf(jump));
    const float discount = expf(-rate * dt);
    for (int node = (int)threadIdx.x; node <= STEPS; node += THREADS)
        values[STEPS % 2][node] =
            fmaxf(strike - stock.spot * expf(jump * (float)(2 * node - STEPS)), 0);
    for (int step = STEPS - 1; step >= 0; step--) {
        __syncthreads();
        const float *later = values[(step + 1) % 2];
        for (int node = (int)threadIdx.x; node <= step; node += THREADS) {
            float hold = discount * (later[node] + up * (later[node + 1] - later[node]));
            float exercise = strike - stock.spot * expf(jump * (float)(2 * node - step));
            values[step % 2][node] = fmaxf(hold, exercise);
        }
    }
    if (threadIdx.x == 0)
        prices[stock.first_option + blockIdx.y * gridDim.x + blockIdx.x] = values[0][0];
}

static void price_chain(float *prices, Stock stock, float rate, cudaStream_t stream) {
    dim3 grid(stock.strikes, EXPIRIES);
    roll_back<<<grid, THREADS, 0, stream>>>(prices, stock, rate); // slow: single-stream roll_back
}

static float value_book(const Book *book, float rate) {
    for (int k = 0; k < STOCKS; k++) {
        cudaStream_t stream = book->streams[k % book->lanes];
        price_chain(book->prices, book->stocks[k], rate, stream); // slow: single-stream price_chain
    }
    for (int lane = 1; lane < book->lanes; lane++) {
        CHECK(cudaEventRecord(book->priced[lane], book->streams[lane]));
        CHECK(cudaStreamWaitEvent(book->streams[0], book->priced[lane]));
    }
    float value = 0;
    CHECK(cublasSdot(book->blas, book->options, book->prices, 1, book->positions, 1, &value));
    return value;
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    Book book = {};
    for (int k = 0; k < STOCKS; k++) {
        book.stocks[k] = {20 + 3.5F * (float)(k * 37 % STOCKS), 0.18F + 0.03F * (float)(k % 11),
                          0.005F * (float)(k % 7), MAX_STRIKES - k % 4, book.options};
        book.options += book.stocks[k].strikes * EXPIRIES;
    }
    float contracts[MAX_OPTIONS];
    for (int i = 0; i < MAX_OPTIONS; i++)
        contracts[i] = (float)(i * 53 % 41 - 12);
    CHECK(cudaMalloc(&book.prices, sizeof contracts));
    CHECK(cudaMalloc(&book.positions, sizeof contracts));
    CHECK(cudaMemcpy(book.positions, contracts, sizeof contracts, cudaMemcpyHostToDevice));
    book.lanes = cured("single-stream") ? STOCKS : 1;
    for (int lane = 0; lane < book.lanes; lane++) {
        CHECK(cudaStreamCreate(&book.streams[lane]));
        CHECK(cudaEventCreateWithFlags(&book.priced[lane], cudaEventDisableTiming));
    }
    CHECK(cublasCreate(&book.blas));
    CHECK(cublasSetStream(book.blas, book.streams[0]));
    float value = 0;
    price_chain(book.prices, book.stocks[0], 0.04F, book.streams[0]);
    CHECK(cublasSdot(book.blas, book.options, book.positions, 1, book.positions, 1, &value));

    double start = synced_ms();
    value = value_book(&book, 0.04F);
    double elapsed = synced_ms() - start;

    print_result("book_value", value, elapsed);
    return 0;
}
