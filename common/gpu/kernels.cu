#include "kernels.cuh"

static __device__ volatile float kept_result;

/* The compiler cannot know that the condition never holds, so it must compute the value. */
static __device__ __forceinline__ void keep(float value) {
    if (value == -12345.0F)
        kept_result = value;
}

__global__ void spin(Probe probe, int64_t ns) {
    wait_and_record(probe, gpu_now(), ns);
}

/* Registers are reserved for a kernel's hungriest branch, even one that never runs. */
__global__ void spin_with_registers(Probe probe, int64_t ns) {
    enum { LIVE = 96 };
    uint64_t start = gpu_now();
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
        keep(live[0]);
    }
    wait_and_record(probe, start, ns);
}

__global__ void arithmetic(Probe probe, int steps) {
    uint64_t start = gpu_now();
    keep(multiply_add((float)threadIdx.x, steps));
    record_timestamps(probe, start);
}

__global__ void read_memory(Probe probe, const float4 *data, size_t count, int reads) {
    uint64_t start = gpu_now();
    size_t first = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t stride = (size_t)gridDim.x * blockDim.x;
    float sum = 0;
#pragma unroll 4
    for (int i = 0; i < reads; i++) {
        float4 value = data[(first + (size_t)i * stride) & (count - 1)];
        sum += value.x + value.y + value.z + value.w;
    }
    keep(sum);
    record_timestamps(probe, start);
}
