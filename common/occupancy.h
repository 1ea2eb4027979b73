/* How many blocks of a kernel fit on an SM: the one occupancy function, for the experiments' sizes,
 * the scenarios, the model and the explainer. tests/gpu/occupancy.cu holds it to the toolkit's
 * cuda_occupancy.h. */
#pragma once

#include "machine.h"

typedef struct {
    int64_t threads, registers, shared_bytes; /* that one block is given, after rounding up */
    int64_t usable_registers; /* of an SM's, by such blocks: the rest is in too small pieces */
    int blocks_per_sm;        /* 0 if not even one fits */
} BlockOccupancy;

/* `registers` is per thread, and `shared_bytes` is static and dynamic together. 0 or less stands
 * for none, or not known. Whether the GPU allows one block so much is for the caller to check. */
BlockOccupancy block_occupancy(const Gpu *gpu, int64_t threads, int64_t registers,
                               int64_t shared_bytes);
