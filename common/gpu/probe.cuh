/* How a kernel times itself. Each block's first thread reads the GPU's nanosecond timer when the
 * block starts and when it ends, and stores both with the number of its SM:
 *
 *     __global__ void my_kernel(Probe probe, ...) {
 *         uint64_t start = gpu_now();
 *         ...
 *         record_timestamps(probe, start);
 *     }
 */
#pragma once

#include <stdint.h>

/* 32 bytes, one memory sector. The kernel reports its own shape, so the trace holds what ran. */
typedef struct __align__(16) {
    uint64_t start, end;
    uint32_t sm, blocks, threads, shared_bytes;
} BlockTimestamps;

/* Where one launch stores its timestamps. A zeroed Probe stores nothing. */
typedef struct {
    BlockTimestamps *stamps;
    uint32_t blocks;
} Probe;

/* Without `volatile` the compiler reads the timer once, and a loop around it never ends. */
static __device__ __forceinline__ uint64_t gpu_now(void) {
    uint64_t ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns) : : "memory");
    return ns;
}

/* gpu_now, for a kernel that lets a dependent launch behind it start at once. */
static __device__ __forceinline__ uint64_t start_and_signal(void) {
    uint64_t start = gpu_now();
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    return start;
}

/* Returns the time at which the wait ended. A read takes over a nanosecond, so the count ends the
 * loop only if the timer has stopped. */
static __device__ __forceinline__ uint64_t wait_until(uint64_t start, int64_t ns) {
    uint64_t now = gpu_now();
#pragma unroll 1
    for (int64_t reads = 0; (int64_t)(now - start) < ns && reads < ns + 4096; reads++)
        now = gpu_now();
    return now;
}

/* For one thread of each block. Grids and blocks are one-dimensional. */
static __device__ __forceinline__ void store_timestamps(Probe probe, uint64_t start, uint64_t end) {
    BlockTimestamps mine = {start, end, 0, gridDim.x, blockDim.x, 0};
    asm volatile("mov.u32 %0, %%smid;" : "=r"(mine.sm));
    asm volatile("mov.u32 %0, %%dynamic_smem_size;" : "=r"(mine.shared_bytes));
    if (blockIdx.x < probe.blocks)
        probe.stamps[blockIdx.x] = mine;
}

/* The end of a kernel that does work. Every thread of the block must call it. */
static __device__ __forceinline__ void record_timestamps(Probe probe, uint64_t start) {
    __syncthreads();
    if (threadIdx.x == 0)
        store_timestamps(probe, start, gpu_now());
}

/* The same for a kernel that lasts `ns`. The other threads keep their places at the barrier.
 * All but the end is stored ahead of the wait, so that little follows the last reading. */
static __device__ __forceinline__ void wait_and_record(Probe probe, uint64_t start, int64_t ns) {
    if (threadIdx.x == 0) {
        store_timestamps(probe, start, start);
        uint64_t end = wait_until(start, ns);
        if (blockIdx.x < probe.blocks)
            probe.stamps[blockIdx.x].end = end;
    }
    __syncthreads();
}

/* A chain in which each step needs the last. The compiler keeps it only if its result is used. */
static __device__ __forceinline__ float multiply_add(float x, int steps) {
    for (int i = 0; i < steps; i++)
        x = fmaf(x, 0.999F, 0.5F);
    return x;
}
