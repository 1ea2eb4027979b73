#include "loads.h"

#include "timeline.h"

/* An item is ROUNDS steps of each of a thread's independent chains, which keep a pipe full even
 * with few warps. No kernel has over 32 registers, so registers never limit its blocks. */
enum { ROUNDS = 32, FP64_CHAINS = 4, TENSOR_CHAINS = 3, SHARED_CHAINS = 4 };
/* With more FP32 chains a warp never stalls, and no other kernel's warp gets an issue slot. */
enum { FP32_CHAINS = 2, FP32_STEPS = 64 };
enum { READS = 4 }; /* that a thread has under way */
enum { WARP = 32, TENSOR_STEP_FMAS = 16 * 8 * 16 };

static __device__ volatile float kept_result;

/* The compiler cannot know that the condition never holds, so it must compute the value. */
static __device__ __forceinline__ void finish(Probe probe, uint64_t start, float value) {
    if (value == -12345.0F)
        kept_result = value;
    record_timestamps(probe, start);
}

/* Both iterate a map that is chaotic, so that their bits keep changing, as real data's do. */
static __global__ void fp32_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    float x[FP32_CHAINS], sum = 0;
    for (int c = 0; c < FP32_CHAINS; c++)
        x[c] = (float)(threadIdx.x + c) / 2048;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < work.items; i += blockDim.x)
#pragma unroll
        for (int n = 0; n < FP32_STEPS; n++)
            x[n % FP32_CHAINS] = fmaf(x[n % FP32_CHAINS], x[n % FP32_CHAINS], -1.9F);
    for (int c = 0; c < FP32_CHAINS; c++)
        sum += x[c];
    finish(probe, start, sum);
}

static __global__ void fp64_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    double x[FP64_CHAINS], sum = 0;
    for (int c = 0; c < FP64_CHAINS; c++)
        x[c] = (double)(threadIdx.x + c) / 2048;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < work.items; i += blockDim.x)
#pragma unroll
        for (int n = 0; n < ROUNDS * FP64_CHAINS; n++)
            x[n % FP64_CHAINS] = fma(x[n % FP64_CHAINS], x[n % FP64_CHAINS], -1.9);
    for (int c = 0; c < FP64_CHAINS; c++)
        sum += x[c];
    finish(probe, start, (float)sum);
}

/* A warp adds the product of a 16x16 and a 16x8 matrix of halves to one of floats. */
static __device__ __forceinline__ void multiply_tiles([[maybe_unused]] float4 *sum,
                                                      [[maybe_unused]] uint32_t halves) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, "
                 "{%4,%4}, {%0,%1,%2,%3};"
                 : "+f"(sum->x), "+f"(sum->y), "+f"(sum->z), "+f"(sum->w)
                 : "r"(halves));
#elif __CUDA_ARCH__ >= 750
    for (int half = 0; half < 2; half++)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, "
                     "{%4}, {%0,%1,%2,%3};"
                     : "+f"(sum->x), "+f"(sum->y), "+f"(sum->z), "+f"(sum->w)
                     : "r"(halves));
#endif
}

static __global__ void tensor_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    uint32_t halves = (threadIdx.x + 1) * 2654435761U & 0xB3FFB3FFU; /* two, of under 1/4 */
    float4 sums[TENSOR_CHAINS] = {};
    float sum = 0;
    for (int c = 0; c < TENSOR_CHAINS; c++)
        sums[c].x = (float)c;
#pragma unroll 1
    for (uint32_t i = threadIdx.x / WARP * WARP; i < work.items; i += blockDim.x)
#pragma unroll
        for (int n = 0; n < ROUNDS * TENSOR_CHAINS; n++)
            multiply_tiles(&sums[n % TENSOR_CHAINS], halves);
    for (int c = 0; c < TENSOR_CHAINS; c++)
        sum += sums[c].x + sums[c].y + sums[c].z + sums[c].w;
    finish(probe, start, sum);
}

/* Each thread of a warp reads a bank of its own. What the words hold does not matter. */
static __global__ void shared_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    extern __shared__ uint32_t words[];
    const volatile uint32_t *word = &words[threadIdx.x % WARP];
    uint32_t sum = 0;
    if (threadIdx.x < WARP)
        words[threadIdx.x] = threadIdx.x;
    __syncthreads();
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < work.items; i += blockDim.x)
#pragma unroll
        for (int n = 0; n < ROUNDS * SHARED_CHAINS; n++)
            sum += *word;
    finish(probe, start, (float)(int)sum);
}

/* Where a block begins its walk. A hash scatters the blocks, the grids and their launches, so that
 * few find another's lines in the cache. */
static __device__ __forceinline__ uint32_t first_index(LoadWork work, uint64_t start) {
    uint32_t place =
        blockIdx.x * 0x9E3779B9U + work.salt * 0x6A09E667U + (uint32_t)(start >> 15) * 0xBB67AE85U;
    return __umulhi((place ^ place >> 15) * 0x85EBCA6BU, work.mask) / WARP * WARP;
}

/* The buffer's size decides whether L2 or DRAM serves it. __ldcg passes the L1 cache by. */
static __global__ void read_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    uint32_t first = first_index(work, start);
    float sum = 0;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < work.items; i += READS * blockDim.x) {
        float4 values[READS] = {};
        for (uint32_t r = 0, at = i; r < READS; r++, at += blockDim.x)
            if (at < work.items)
                values[r] = __ldcg(&work.data[(first + at) & work.mask]);
        for (int r = 0; r < READS; r++)
            sum += values[r].x + values[r].y + values[r].z + values[r].w;
    }
    finish(probe, start, sum);
}

static __global__ void write_load(Probe probe, LoadWork work) {
    uint64_t start = start_and_signal();
    uint32_t first = first_index(work, start);
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < work.items; i += blockDim.x)
        work.data[(first + i) & work.mask] = float4{};
    finish(probe, start, 0);
}

static const struct {
    LoadKernel kernel;
    double per_item; /* multiply-adds or bytes */
} kinds[LOAD_KINDS] = {
    {},
    {fp32_load, 1.0 * FP32_STEPS},
    {fp64_load, 1.0 * ROUNDS * FP64_CHAINS},
    {tensor_load, 1.0 * ROUNDS * TENSOR_CHAINS * TENSOR_STEP_FMAS / WARP},
    {shared_load, 4.0 * ROUNDS * SHARED_CHAINS},
    {read_load, sizeof(float4)},
    {read_load, sizeof(float4)},
    {write_load, sizeof(float4)},
};

bool has_load(const Gpu *gpu, LoadKind kind) {
    cudaFuncAttributes code = {};
    if (kind == LOAD_TENSOR)
        return cudaFuncGetAttributes(&code, tensor_load) == cudaSuccess && code.ptxVersion >= 75;
    return kind != LOAD_HOST || !gpu->integrated;
}

static size_t buffer_bytes(const Gpu *gpu, LoadKind kind) {
    if (kind == LOAD_DRAM)
        return (size_t)bytes_that_fit(gpu, MIN(4 * bytes_beyond_cache(gpu), 1024 * MIB), 1, 0);
    size_t bytes = 16 * MIB;
    while (kind == LOAD_L2 && bytes > (size_t)gpu->l2_bytes / 4)
        bytes /= 2;
    return bytes;
}

static bool find_buffer(Load *load, const Gpu *gpu, Error *error) {
    static float4 *buffers[LOAD_KINDS];
    static uint32_t grids;
    size_t bytes = buffer_bytes(gpu, load->kind);
    float4 **data = &buffers[load->kind];
    if (!*data && load->kind == LOAD_HOST) {
        TRY(cudaHostAlloc((void **)data, bytes, cudaHostAllocMapped));
    } else if (!*data && load->kind >= LOAD_L2) {
        TRY(cudaMalloc((void **)data, bytes));
        TRY(cudaMemset(*data, 1, bytes));
    }
    load->work = LoadWork{*data, (uint32_t)(bytes / sizeof **data - 1), ++grids, 0};
    return true;
}

/* From its first block's start to its last one's end. */
static bool time_alone(const Load *load, Probe probe, BlockTimestamps *stamps, cudaStream_t stream,
                       double *ns, Error *error) {
    load->kernel<<<load->blocks, load->threads, load->shared_bytes, stream>>>(probe, load->work);
    TRY(cudaGetLastError());
    TRY(cudaStreamSynchronize(stream));
    TRY(cudaMemcpy(stamps, probe.stamps, probe.blocks * sizeof *stamps, cudaMemcpyDeviceToHost));
    uint64_t first = UINT64_MAX, last = 0;
    for (int b = 0; b < load->blocks; b++) {
        first = MIN(first, stamps[b].start);
        last = MAX(last, stamps[b].end);
    }
    *ns = fmax((double)(last - first), 1);
    return true;
}

/* The work grows in steps, so that no try takes much longer than is wanted. */
static bool find_items(Load *load, int64_t ns, Probe probe, BlockTimestamps *stamps,
                       cudaStream_t stream, Error *error) {
    enum { TRIES = 12, MAX_GROWTH = 32 };
    const double close_enough = 0.003, max_items = UINT32_MAX - 4096;
    double items = load->threads;
    for (int tries = 0, near = 0; tries < TRIES && near < 4; tries++) {
        double took_ns = 0;
        load->work.items = (uint32_t)items;
        if (!time_alone(load, probe, stamps, stream, &took_ns, error))
            return false;
        double growth = (double)ns / took_ns;
        if (fabs(growth - 1) < close_enough)
            break;
        near += fabs(growth - 1) < 0.1;
        items = fmin(fmax(items * fmin(growth, MAX_GROWTH), 1), max_items);
        load->work.items = (uint32_t)items;
    }
    return true;
}

bool load_size(Load *load, int64_t ns, cudaStream_t stream, const Gpu *gpu, Error *error) {
    static Probe probe;
    static BlockTimestamps *stamps;
    if (!has_load(gpu, load->kind))
        return FAIL(error, "%s cannot run a kernel with load=%s", gpu->name,
                    load_words[load->kind]);
    if (!stamps) {
        size_t bytes = (size_t)gpu->sm_count * gpu->blocks_per_sm * sizeof *stamps;
        TRY(cudaMalloc((void **)&probe.stamps, bytes));
        TRY(cudaMallocHost((void **)&stamps, bytes));
    }
    probe.blocks = (uint32_t)load->blocks;
    load->kernel = kinds[load->kind].kernel;
    load->shared_bytes = shared_bytes_of_load(load->kind, load->shared_bytes);
    TRY(cudaFuncSetAttribute(load->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             gpu->shared_bytes_per_block));
    if (!find_buffer(load, gpu, error))
        return false;
    TRY(cudaDeviceSynchronize());
    return find_items(load, ns, probe, stamps, stream, error);
}

void launch_load(const Load *load, cudaStream_t stream) {
    static uint32_t launches;
    LoadWork work = load->work;
    work.salt += ++launches << 8; /* one Load may run beside itself */
    load->kernel<<<load->blocks, load->threads, load->shared_bytes, stream>>>(
        PROBE_AS(load_words[load->kind], load->kernel, load->blocks, stream), work);
    launched();
}

double load_amount(const Load *load) {
    return kinds[load->kind].per_item * load->work.items * load->blocks;
}
