#include "kernels.h"

#include "gpu/timeline.h"

/* `spin` for a scenario with dependent launches. An ordinary launch has a preamble of -1. */
static __global__ void spin_in_chain(Probe probe, int64_t ns,
                                     [[maybe_unused]] int64_t preamble_ns) {
    uint64_t start = start_and_signal();
    uint64_t resumed = start;
#if __CUDA_ARCH__ >= 900
    if (preamble_ns >= 0 && threadIdx.x == 0) {
        wait_until(start, preamble_ns);
        cudaGridDependencySynchronize();
        resumed = gpu_now() - preamble_ns;
    }
#endif
    wait_and_record(probe, start, (int64_t)(resumed - start) + ns);
}

/* Registers are reserved for a kernel's hungriest branch, even one that never runs. This one wants
 * more than any thread may have, so it gets all that its launch bounds leave. */
static __device__ __forceinline__ void spin_hungrily(Probe probe, int64_t ns) {
    enum { LIVE = 256 };
    uint64_t start = start_and_signal();
    if (ns < 0) {
        float live[LIVE];
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            live[i] = (float)(threadIdx.x + i);
#pragma unroll 1
        for (int round = 0; round < (int)(ns & 255); round++) {
#pragma unroll
            for (int i = 0; i < LIVE; i++)
                live[i] = fmaf(live[i], live[(i + 1) % LIVE], 1.0F);
        }
        start += (uint64_t)live[0];
    }
    wait_and_record(probe, start, ns);
}

#define WITH_REGISTERS(count, max_threads)                                                         \
    static __global__ void __launch_bounds__(max_threads, 1)                                       \
        spin_##count(Probe probe, int64_t ns) {                                                    \
        spin_hungrily(probe, ns);                                                                  \
    }
WITH_REGISTERS(64, 1024)
WITH_REGISTERS(96, 640)
WITH_REGISTERS(128, 512)
WITH_REGISTERS(168, 384)
WITH_REGISTERS(255, 256)

/* The first step needs none of them: no GPU runs out of registers at 32 a thread. */
static const void *plain_kernel(const Step *step, bool has_chains) {
    static const SpinKernel by_step[REGISTER_STEPS] = {NULL,     spin_64,  spin_96,
                                                       spin_128, spin_168, spin_255};
    for (int r = 1; r < REGISTER_STEPS; r++)
        if (step->registers == register_steps[r])
            return (const void *)by_step[r];
    return has_chains && !step->cold ? (const void *)spin_in_chain : (const void *)spin;
}

/* Steps of one shape, time and partition share their work, which `sized` finds by the first. */
static bool size_step(const Scenario *scenario, int32_t index, cudaStream_t stream, const Gpu *gpu,
                      IdMap *sized, StepKernel *kernels, Error *error) {
    const Step *step = &scenario->steps.items[index];
    int wave = blocks_in_wave(step, gpu, stream_sms(scenario, step->stream, gpu));
    Load load = {
        (LoadKind)step->load, MIN(step->blocks, wave), step->threads, step->shared_bytes, NULL, {}};
    IdKey key = {{step->ns << 16 | scenario->flags[step->stream].partition << 8 | step->load,
                  (int64_t)load.blocks << 16 | load.threads, load.shared_bytes}};
    int32_t first = id_map_get(sized, key);
    if (first >= 0) {
        kernels[index] = kernels[first];
        kernels[index].work.salt = (uint32_t)index;
        return true;
    }
    bool ok = load_size(&load, step->ns, stream, gpu, error) &&
              (id_map_put(sized, key, index) || OUT_OF_MEMORY(error));
    load.work.salt = (uint32_t)index;
    kernels[index] = StepKernel{(const void *)load.kernel, load.work};
    return ok;
}

bool choose_kernels(const Scenario *scenario, const cudaStream_t *streams, const Gpu *gpu,
                    StepKernel *kernels, Error *error) {
    const Step *steps = scenario->steps.items;
    bool has_chains = false;
    for (size_t i = 0; i < scenario->steps.count; i++)
        has_chains |= steps[i].launch == LAUNCH_DEPENDENT;
    IdMap sized = {};
    bool ok = true;
    const void *latest = NULL;
    for (int32_t i = 0; ok && (size_t)i < scenario->steps.count; i++) {
        if (steps[i].load)
            ok = size_step(scenario, i, streams[steps[i].stream], gpu, &sized, kernels, error);
        else if (steps[i].kind == OP_KERNEL)
            kernels[i].function = plain_kernel(&steps[i], has_chains);
        if (ok && kernels[i].function && kernels[i].function != latest)
            ok = cuda_ok(cudaFuncSetAttribute(latest = kernels[i].function,
                                              cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              gpu->shared_bytes_per_block),
                         "cudaFuncSetAttribute", __FILE__, __LINE__, error);
    }
    id_map_free(&sized);
    return ok;
}

static cudaLaunchAttribute attribute_of(const Step *step) {
    cudaLaunchAttribute attribute = {};
    if (step->launch == LAUNCH_COOPERATIVE) {
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
    } else if (step->launch == LAUNCH_CLUSTERED) {
        attribute.id = cudaLaunchAttributeClusterDimension;
        attribute.val.clusterDim = {step->cluster, 1, 1};
    } else {
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
    }
    return attribute;
}

/* A kernel takes as many of the arguments as it has parameters. */
void launch_step(const Step *step, const StepKernel *kernel, cudaStream_t stream) {
    int64_t preamble_ns = step->launch == LAUNCH_DEPENDENT ? step->preamble_ns : -1;
    cudaLaunchAttribute attribute = attribute_of(step);
    cudaLaunchConfig_t config = {step->blocks, step->threads, (size_t)step->shared_bytes,
                                 stream,       &attribute,    step->launch ? 1U : 0U};
    Probe probe = PROBE_AS("kernel", kernel->function, step->blocks, stream);
    void *arguments[] = {&probe, step->load ? (void *)&kernel->work : (void *)&step->ns,
                         &preamble_ns};
    launched_as(step->launch, cudaLaunchKernelExC(&config, kernel->function, arguments));
}
