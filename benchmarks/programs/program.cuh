// What the CUDA C programs share: error checks, a clock, the choice of cures and the result.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Success is 0 in the runtime, cuBLAS, cuFFT, cuRAND and cuSPARSE alike.
#define CHECK(call) check_status((int)(call), #call, __FILE__, __LINE__)

static inline void check_status(int status, const char *call, const char *file, int line) {
    if (status != 0) {
        fprintf(stderr, "%s:%d: %s failed with status %d\n", file, line, call, status);
        exit(EXIT_FAILURE);
    }
}

// The row of an index into a table of that width.
template <typename Index> __host__ __device__ inline Index row_of(Index index, int width) {
    return index / width;
}

static int cure_count;
static char **cures;

// Each argument is the id of a cause to cure.
static inline void read_cures(int argc, char **argv) {
    cure_count = argc - 1;
    cures = argv + 1;
}

static inline bool cured(const char *cause) {
    for (int i = 0; i < cure_count; i++)
        if (strcmp(cures[i], cause) == 0)
            return true;
    return false;
}

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

// The time once the device has finished all its work.
static inline double synced_ms(void) {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    return now_ms();
}

static inline void print_result(const char *name, double value, double elapsed_ms) {
    printf("%s %.6g\nelapsed_ms %.3f\n", name, value, elapsed_ms);
}
