/* Kernels that have never been launched. CUDA loads each function on its own, at first use. */
#include "kernels.cuh"

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X) EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d) EIGHT(X, e) EIGHT(X, f)
#define DEFINE(n) \
    __global__ void cold_##n(Probe probe, int64_t ns) { wait_and_record(probe, gpu_now(), ns); }
#define LIST(n) cold_##n,

ALL(DEFINE)
static const SpinKernel pool[COLD_KERNELS] = {ALL(LIST)};
// clang-format on

SpinKernel next_cold_kernel(void) {
    static int used;
    return used < COLD_KERNELS ? pool[used++] : NULL;
}
