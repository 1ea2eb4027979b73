/* The kernels that experiments launch. All of them timestamp each block (probe.cuh). */
#pragma once

#include "probe.cuh"

/* Each block holds its place on an SM for `ns`, however busy the SM is. That shows scheduling
 * well, but any overlap looks like a gain: only fixed work can show a real speed-up. */
__global__ void spin(Probe probe, int64_t ns);

/* The same, with about a hundred registers a thread. */
__global__ void spin_with_registers(Probe probe, int64_t ns);

/* Fixed work, bound by arithmetic: `steps` multiply-adds in each thread. */
__global__ void arithmetic(Probe probe, int steps);

/* Fixed work, bound by memory: each thread reads `reads` values of 16 bytes. The grid walks
 * through data[count] and wraps around. `count` is a power of two. */
__global__ void read_memory(Probe probe, const float4 *data, size_t count, int reads);

/* A twin of `spin` that this process has never launched, or NULL once all are used. */
enum { COLD_KERNELS = 48 };
typedef void (*SpinKernel)(Probe probe, int64_t ns);
SpinKernel next_cold_kernel(void);
