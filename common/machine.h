/* Facts about the GPU and the host. Nothing here names the host or identifies one particular GPU,
 * so results can be shared. */
#pragma once

#include "nvml_state.h"

enum { MAX_SMS = 1024, MAX_BLOCKS_PER_SM = MAX_SMS }; /* that read_gpu accepts */

typedef struct {
    char name[256];
    int major, minor; /* compute capability */
    int driver_version, runtime_version;
    int sm_count, warp_size, threads_per_block, threads_per_sm, blocks_per_sm, registers_per_sm;
    int shared_bytes_per_sm, shared_bytes_per_block, shared_bytes_reserved;
    int l2_bytes, copy_engines, integrated, watchdog;
    int mps; /* -1 if the toolkit or driver cannot tell */
    int64_t memory_bytes, free_bytes;
    int64_t tick_ns;     /* measured in each process, since a profiler elsewhere can change it */
    bool launches_block; /* measured: a launch call returns only when its kernel has ended */
} Gpu;

int64_t host_now_ns(void);
Text host_cpu(void);
int host_cores(void); /* those that this process may use */

/* Each adds its keys to `pairs`. */
bool describe_gpu(const Gpu *gpu, Pairs *pairs, Error *error);
bool describe_scheduling_variables(Pairs *pairs, Error *error);
/* The GPU, its NVML state, the host and every CUDA_* variable. */
bool describe_machine(const Gpu *gpu, const NvmlState *nvml_state, Pairs *pairs, Error *error);

/* The reverse of describe_gpu. Returns NULL, or the first key that is missing or invalid. */
const char *read_gpu(const Pairs *pairs, Gpu *gpu);

const char *mps_text(const Gpu *gpu); /* "yes", "no" or "unknown" */

/* Why launches block, as far as the environment tells. */
const char *why_launches_block(void);
