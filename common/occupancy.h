/* How many blocks of a kernel fit on an SM, and the sizes of grids, buffers and kernels that follow
 * from a GPU's limits and from its host's speed (docs/other-gpus.md). */
#pragma once

#include "machine.h"
#include "stats.h"

typedef struct {
    int64_t threads, registers, shared_bytes; /* that one block is given, after rounding up */
    int64_t usable_registers; /* of an SM's, by such blocks: the rest is in too small pieces */
    int blocks_per_sm;        /* 0 if not even one fits */
} BlockOccupancy;

/* The one occupancy function, which tests/gpu/occupancy.cu holds to cuda_occupancy.h.
 * `registers` is per thread, and `shared_bytes` is static and dynamic together. 0 or less stands
 * for none, or not known. Whether the GPU allows one block so much is for the caller to check. */
BlockOccupancy block_occupancy(const Gpu *gpu, int64_t threads, int64_t registers,
                               int64_t shared_bytes);

/* A display's watchdog ends a kernel after about 2 s. */
#define LONGEST_KERNEL_NS (500 * MS)

/* A grid of `waves` times the blocks that fit on the GPU at once, and at least one block. */
int blocks_for_waves(const Gpu *gpu, int blocks_per_sm, double waves);

/* How many blocks of a kernel with few registers fit on an SM. */
int blocks_on_sm(const Gpu *gpu, int threads, int shared_bytes);

/* The dynamic shared memory with which just `blocks` blocks fit on an SM. */
int shared_bytes_for_blocks(const Gpu *gpu, int blocks);

/* The same for half the blocks that fit without it, so that it is what runs out first. */
int scarce_shared_bytes(const Gpu *gpu, int threads);

/* Whether L1 cache and shared memory are two parts of one memory. */
bool has_shared_split(const Gpu *gpu);

/* The most kernels that may run at once, by NVIDIA's table: no attribute reports it. */
int documented_resident_kernels(const Gpu *gpu);

/* The SMs that a green context gets if it asks for `wanted`, by the steps that NVIDIA documents. */
int partition_sms(const Gpu *gpu, int wanted);

/* The blocks that one timeline of an experiment may have. */
int blocks_in_timeline(const Gpu *gpu, int calls);

/* A buffer that the L2 cache cannot hold, unless memory is short: a power of two. */
int64_t bytes_beyond_cache(const Gpu *gpu);

/* `bytes`, halved until so many buffers take a third of the free memory at most. Those on the host
 * count where the GPU shares its memory. Whole MiB, and at least one. */
int64_t bytes_that_fit(const Gpu *gpu, int64_t bytes, int on_device, int on_host);

/* A copy of `bytes` took `took_ns`. Halves it until it takes `max_ns` at most, or is 1 MiB. */
int64_t bytes_copied_within(int64_t bytes, double took_ns, int64_t max_ns);

/* Whether the timer is too coarse for one gap between queued kernels, which is about 1 µs. */
bool timer_is_coarse(const Gpu *gpu);

/* The length of a kernel that must still run after the host's calls of `host_ns`: `ns` on a fast
 * host, and up to half of LONGEST_KERNEL_NS on a slow one. */
int64_t outlasting(int64_t ns, double host_ns);

/* For a claim that needs such a kernel. If it ended first, "not seen" says nothing of the GPU, and
 * becomes inconclusive. */
Verdict if_outlasts(Verdict verdict, double kernel_ns, double host_ns);
