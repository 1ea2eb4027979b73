/* block_occupancy against the toolkit's own calculator, which runs on the host: no GPU is needed.
 */
#include <cuda_occupancy.h>

#include "check.h"

extern "C" {
#include "occupancy.h"
}

/* From the programming guide's table of compute capabilities. */
static const struct {
    int major, minor, threads, blocks, shared_kib;
} architectures[] = {
    {5, 0, 2048, 32, 64},   {5, 2, 2048, 32, 96},   {5, 3, 2048, 32, 64},   {6, 0, 2048, 32, 64},
    {6, 1, 2048, 32, 96},   {6, 2, 2048, 32, 64},   {7, 0, 2048, 32, 96},   {7, 2, 2048, 32, 96},
    {7, 5, 1024, 16, 64},   {8, 0, 2048, 32, 164},  {8, 6, 1536, 16, 100},  {8, 7, 1536, 16, 164},
    {8, 9, 1536, 24, 100},  {9, 0, 2048, 32, 228},  {10, 0, 2048, 32, 228}, {10, 3, 2048, 32, 228},
    {11, 0, 1536, 24, 228}, {12, 0, 1536, 24, 100}, {12, 1, 1536, 24, 100},
};

static Gpu gpu_of(int row) {
    Gpu gpu = {};
    gpu.major = architectures[row].major;
    gpu.minor = architectures[row].minor;
    gpu.warp_size = 32;
    gpu.threads_per_sm = architectures[row].threads;
    gpu.blocks_per_sm = architectures[row].blocks;
    gpu.registers_per_sm = 65536;
    gpu.shared_bytes_per_sm = architectures[row].shared_kib * 1024;
    gpu.shared_bytes_reserved = gpu.major >= 8 ? 1024 : 0;
    gpu.shared_bytes_per_block =
        gpu.major < 7 ? 49152 : gpu.shared_bytes_per_sm - gpu.shared_bytes_reserved;
    return gpu;
}

/* False if the toolkit is older than the architecture. */
static bool toolkit_occupancy(const Gpu *gpu, int threads, int registers, int shared_bytes,
                              cudaOccResult *result) {
    cudaOccDeviceProp device;
    device.computeMajor = gpu->major;
    device.computeMinor = gpu->minor;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = gpu->threads_per_sm;
    device.regsPerBlock = device.regsPerMultiprocessor = gpu->registers_per_sm;
    device.warpSize = gpu->warp_size;
    device.sharedMemPerBlock = 49152;
    device.sharedMemPerMultiprocessor = (size_t)gpu->shared_bytes_per_sm;
    device.sharedMemPerBlockOptin = (size_t)gpu->shared_bytes_per_block;
    device.reservedSharedMemPerBlock = (size_t)gpu->shared_bytes_reserved;
    device.numSms = 1;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.numRegs = registers;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
    cudaOccDeviceState state;
    return cudaOccMaxActiveBlocksPerMultiprocessor(result, &device, &kernel, &state, threads,
                                                   (size_t)shared_bytes) == CUDA_OCC_SUCCESS;
}

static void compare(const Gpu *gpu, int threads, int registers, int shared_bytes) {
    cudaOccResult wanted;
    EXPECT(toolkit_occupancy(gpu, threads, registers, shared_bytes, &wanted));
    BlockOccupancy got = block_occupancy(gpu, threads, registers, shared_bytes);
    char kernel[128];
    snprintf(kernel, sizeof kernel, "%d.%d, %d threads, %d registers, %d bytes: %d, not %d",
             gpu->major, gpu->minor, threads, registers, shared_bytes, got.blocks_per_sm,
             wanted.activeBlocksPerMultiprocessor);
    expect(got.blocks_per_sm == wanted.activeBlocksPerMultiprocessor, "the toolkit's blocks per SM",
           kernel, __FILE__, __LINE__);
    EXPECT_EQUAL(got.registers, wanted.allocatedRegistersPerBlock);
    EXPECT_EQUAL(got.shared_bytes, wanted.allocatedSharedMemPerBlock);
}

int main(void) {
    for (int row = 0; row < COUNT_OF(architectures); row++) {
        Gpu gpu = gpu_of(row);
        cudaOccResult known;
        if (gpu.major > 9 && !toolkit_occupancy(&gpu, 32, 0, 0, &known)) {
            printf("skipped %d.%d, which this toolkit does not know\n", gpu.major, gpu.minor);
            continue;
        }
        for (int threads = 1; threads <= 1024; threads += threads % 32 ? 31 : 1)
            for (int registers = 0; registers <= 255; registers++)
                compare(&gpu, threads, registers, 0);
        for (int bytes = 0; bytes <= gpu.shared_bytes_per_block; bytes += 31)
            compare(&gpu, 32, 16, bytes);
        for (int i = 0; i < 10000; i++)
            compare(&gpu, 1 + (int)random_below(1024), (int)random_below(256),
                    (int)random_below(gpu.shared_bytes_per_block / (1 + i % 16)));
    }
    return 0;
}
