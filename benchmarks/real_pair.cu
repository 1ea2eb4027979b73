// A cuBLAS product beside a kernel that DRAM bounds, to set against kernel_interference's heat map.
//
//     nvcc -O2 -arch=native benchmarks/real_pair.cu -lcublas -o real_pair && ./real_pair
#include "programs/program.cuh"

#include <cublas_v2.h>
#include <cuda_fp16.h>

enum { THREADS = 256, REPEATS = 9, COUNT = 1 << 25 };
enum { PRODUCT = 1, STREAMING = 2 };
static cublasHandle_t blas;
static cudaStream_t for_product, for_streaming;
static float4 *x, *y;
static void *a, *c;
static int sms;

// y += 2 x, over 512 MiB each, with one block per SM.
static __global__ void saxpy(const float4 *__restrict__ from, float4 *__restrict__ to, int passes) {
    for (int pass = 0; pass < passes; pass++)
#pragma unroll 4
        for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < COUNT; i += gridDim.x * THREADS) {
            float4 p = from[i], q = to[i];
            to[i] = make_float4(q.x + 2 * p.x, q.y + 2 * p.y, q.z + 2 * p.z, q.w + 2 * p.w);
        }
}

static __global__ void fill(void *matrix, bool halves) {
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    float value = (float)(i * 2654435761U >> 20) / 4096 - 0.5F;
    if (halves)
        ((__half *)matrix)[i] = value;
    else
        ((float *)matrix)[i] = value;
}

static void start(int work, bool halves, int n) {
    const float one = 1, zero = 0;
    cudaDataType type = halves ? CUDA_R_16F : CUDA_R_32F;
    if (work == PRODUCT)
        CHECK(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a, type, n, a, type, n,
                           &zero, c, type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    if (work == STREAMING)
        saxpy<<<sms, THREADS, 0, for_streaming>>>(x, y, 2);
}

static int by_value(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median_ms(int first, int second, bool halves, int n) {
    double ms[REPEATS];
    for (int r = 0; r < REPEATS; r++) {
        double before = synced_ms();
        start(first, halves, n);
        start(second, halves, n);
        ms[r] = synced_ms() - before;
    }
    qsort(ms, REPEATS, sizeof *ms, by_value);
    return ms[REPEATS / 2];
}

static void print_row(bool halves, int n, int carveout) {
    CHECK(cudaFuncSetAttribute(saxpy, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
    fill<<<n / THREADS * n, THREADS>>>(a, halves);
    double product = median_ms(PRODUCT, 0, halves, n),
           streaming = median_ms(STREAMING, 0, halves, n);
    printf("| %s, n = %d | %s | %.2f ms | %.2f ms | %.2f | %.2f |\n", halves ? "FP16" : "FP32", n,
           carveout < 0 ? "default" : "largest", product, streaming,
           (product + streaming) / median_ms(PRODUCT, STREAMING, halves, n),
           (product + streaming) / median_ms(STREAMING, PRODUCT, halves, n));
}

int main(void) {
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaStreamCreate(&for_product));
    CHECK(cudaStreamCreate(&for_streaming));
    CHECK(cublasCreate(&blas));
    CHECK(cublasSetStream(blas, for_product));
    void **buffers[] = {(void **)&x, (void **)&y, &a, &c};
    for (int b = 0; b < 4; b++) {
        CHECK(cudaMalloc(buffers[b], COUNT * sizeof *x));
        CHECK(cudaMemset(*buffers[b], 0, COUNT * sizeof *x));
    }
    puts("| product | saxpy's carveout | product alone | saxpy alone | speed-up, product first | "
         "saxpy first |\n| --- | --- | --- | --- | --- | --- |");
    for (int halves = 0; halves < 2; halves++) {
        print_row(halves, halves ? 8192 : 3328, cudaSharedmemCarveoutDefault);
        print_row(halves, halves ? 8192 : 3328, cudaSharedmemCarveoutMaxShared);
    }
    return 0;
}
