/* The limits of each GPU that the program can see. */
#include "injected.h"

#include "machine.h"

#include <string.h>

static void log_gpu(int device) {
    Gpu gpu;
    memset(&gpu, 0, sizeof gpu);
    const struct {
        int *field;
        CUdevice_attribute attribute;
    } limits[] = {
        {&gpu.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&gpu.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&gpu.sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&gpu.warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
        {&gpu.threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&gpu.threads_per_sm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&gpu.blocks_per_sm, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
        {&gpu.registers_per_sm, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
        {&gpu.shared_bytes_per_sm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&gpu.shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&gpu.shared_bytes_reserved, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
        {&gpu.copy_engines, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    };
    lib.cuDeviceGetName(gpu.name, sizeof gpu.name - 1, device);
    for (int i = 0; i < COUNT_OF(limits); i++)
        lib.cuDeviceGetAttribute(limits[i].field, limits[i].attribute, device);
    LogEntry entry = log_entry(LOG_GPU);
    entry.device = (uint32_t)device;
    entry.extra_bytes = sizeof gpu;
    log_begin();
    log_add(entry, &gpu);
    log_end();
}

bool log_gpus(void) {
    int count = 0;
    if (lib.cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return false;
    for (int device = 0; device < count; device++)
        log_gpu(device);
    return true;
}
