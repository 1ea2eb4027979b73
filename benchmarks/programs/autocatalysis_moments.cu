// Steps the chemical master equation (cuSPARSE) of the autocatalytic reaction A + B -> 2 B in a fed
// droplet, and records the moments of the molecule counts after every step (cuBLAS).
// host-sync: have cuBLAS leave the moments on the device, and read their history once at the end.
#include "program.cuh"

#include <cmath>
#include <cublas_v2.h>
#include <cusparse.h>
#include <exception>
#include <vector>

enum { COUNTS = 1024, STATES = COUNTS * COUNTS, STEPS = 600, THREADS = 256 };
enum { TOTAL, MEAN_A, MEAN_B, MEAN_AB, MOMENTS };
constexpr float DT = 2.5e-4F;

// The propensities, which are 0 where a reaction would leave the table of states.
static float feed_a(int a) {
    return a < COUNTS - 1 ? 300 : 0;
}
static float feed_b(int b) {
    return b < COUNTS - 1 ? 10 : 0;
}
static float convert(int a, int b) {
    return b < COUNTS - 1 ? 0.002F * (float)(a * b) : 0;
}
static float decay(int b) {
    return (float)b;
}

template <typename T> static T *to_device(const std::vector<T> &host) {
    T *device;
    CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

// One Euler step as a matrix: a row holds the chances of reaching its state from each neighbour.
static cusparseSpMatDescr_t build_transitions() {
    std::vector<int> starts = {0}, columns;
    std::vector<float> chances;
    columns.reserve((size_t)5 * STATES);
    chances.reserve((size_t)5 * STATES);
    auto add = [&](int a, int b, float chance) {
        if (a >= 0 && a < COUNTS && b >= 0 && b < COUNTS) {
            columns.push_back(a * COUNTS + b);
            chances.push_back(chance);
        }
    };
    for (int a = 0; a < COUNTS; a++)
        for (int b = 0; b < COUNTS; b++) {
            add(a - 1, b, DT * feed_a(a - 1));
            add(a, b - 1, DT * feed_b(b - 1));
            add(a, b, 1 - DT * (feed_a(a) + feed_b(b) + convert(a, b) + decay(b)));
            add(a, b + 1, DT * decay(b + 1));
            add(a + 1, b - 1, DT * convert(a + 1, b - 1));
            starts.push_back((int)columns.size());
        }
    cusparseSpMatDescr_t matrix;
    CHECK(cusparseCreateCsr(&matrix, STATES, STATES, (int64_t)columns.size(), to_device(starts),
                            to_device(columns), to_device(chances), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    return matrix;
}

__global__ void fill_droplet(float *probability, float *weights) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float a = (float)row_of(i, COUNTS), b = (float)(i % COUNTS);
    float da = (a - 700) / 70, db = (b - 300) / 50;
    probability[i] = expf(-0.5F * (da * da + db * db)) / (6.2831853F * 70 * 50);
    weights[TOTAL * STATES + i] = 1;
    weights[MEAN_A * STATES + i] = a;
    weights[MEAN_B * STATES + i] = b;
    weights[MEAN_AB * STATES + i] = a * b;
}

static void measure(cublasHandle_t blas, const float *p, const float *weights, float *moments) {
    for (size_t m = 0; m < MOMENTS; m++) {
        const float *w = weights + m * STATES;
        CHECK(cublasSdot(blas, STATES, p, 1, w, 1, moments + m)); // slow: host-sync measure
    }
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    cusparseHandle_t sparse;
    cublasHandle_t blas;
    CHECK(cusparseCreate(&sparse));
    CHECK(cublasCreate(&blas));
    cusparseSpMatDescr_t matrix = build_transitions();
    float *p[2], *weights;
    cusparseDnVecDescr_t vectors[2];
    for (int k = 0; k < 2; k++) {
        CHECK(cudaMalloc(&p[k], STATES * sizeof(float)));
        CHECK(cudaMemset(p[k], 0, STATES * sizeof(float)));
        CHECK(cusparseCreateDnVec(&vectors[k], STATES, p[k], CUDA_R_32F));
    }
    CHECK(cudaMalloc(&weights, sizeof(float) * MOMENTS * STATES));
    fill_droplet<<<STATES / THREADS, THREADS>>>(p[0], weights);
    const float one = 1, zero = 0;
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    size_t bytes;
    void *scratch;
    CHECK(cusparseSpMV_bufferSize(sparse, plain, &one, matrix, vectors[0], &zero, vectors[1],
                                  CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    CHECK(cudaMalloc(&scratch, bytes));
    std::vector<float> history((size_t)(STEPS + 1) * MOMENTS);
    float *record = history.data();
    if (cured("host-sync")) {
        record = to_device(history);
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    }
    auto advance = [&](size_t step) {
        size_t from = step % 2, to = 1 - from;
        CHECK(cusparseSpMV(sparse, plain, &one, matrix, vectors[from], &zero, vectors[to],
                           CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch));
        measure(blas, p[to], weights, record + step * MOMENTS); // slow: host-sync
    };
    advance(0);

    double start = synced_ms();
    for (size_t step = 1; step <= STEPS; step++)
        advance(step);
    if (cured("host-sync"))
        CHECK(cudaMemcpy(history.data(), record, history.size() * sizeof(float),
                         cudaMemcpyDeviceToHost));
    double elapsed = synced_ms() - start;

    double covariance = 0;
    for (size_t step = 1; step <= STEPS; step++) {
        const float *m = &history[step * MOMENTS];
        double total = m[TOTAL];
        covariance += m[MEAN_AB] / total - (m[MEAN_A] / total) * (m[MEAN_B] / total);
    }
    print_result("mean_covariance", covariance / STEPS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
