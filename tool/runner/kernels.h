/* Which kernel each step of a scenario launches, and how. */
#pragma once

#include "gpu/kernels.cuh"
#include "gpu/loads.h"

extern "C" {
#include "scenario/resource_limits.h"
}

typedef struct {
    const void *function;
    LoadWork work; /* of one with a load */
} StepKernel;

/* Chooses a kernel for each kernel step, loads it, and sizes its load in its stream. A cold step
 * gets `spin`, which the caller replaces. */
bool choose_kernels(const Scenario *scenario, const cudaStream_t *streams, const Gpu *gpu,
                    StepKernel *kernels, Error *error);

void launch_step(const Step *step, const StepKernel *kernel, cudaStream_t stream);
