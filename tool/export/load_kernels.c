/* The text of the kernels with a load: a piece for each of those in common/gpu/loads.cu. Each does
 * a block's `items` of work, and returns a value that depends on all of it. None may need over 32
 * registers, which tests/e2e/export_compiles.sh checks. */
#include "writer.h"

const char *const load_bodies[LOAD_KINDS] = {
    [LOAD_FP32] = "use_fp32",     [LOAD_FP64] = "use_fp64", [LOAD_TENSOR] = "use_tensor",
    [LOAD_SHARED] = "use_shared", [LOAD_L2] = "use_reads",  [LOAD_DRAM] = "use_reads",
    [LOAD_HOST] = "use_writes"};

// clang-format off
static const Piece bodies[] = {
    {"\n"
     "// A load is fixed work, which takes longer when another kernel uses the same unit of the GPU.\n"
     "struct Work {\n"
     "    unsigned items; // which a block's threads share\n", .when = ANY_LOAD},
    {"    float4 *data;\n"
     "    unsigned mask;  // the buffer's length, a power of two, less one\n"
     "    unsigned salt;  // so that no two grids follow each other through the cache\n",
     .when = ANY_MEMORY_LOAD},
    {"};\n"
     "\n"
     "__device__ void start_block() {\n"
     "    if (blockIdx.x == 0 && threadIdx.x == 0) atomicMin(&all_kernels.start, gpu_ns());\n"
     "}\n"
     "\n"
     "__device__ volatile float kept_result;\n"
     "__device__ void end_block(float result) {\n"
     "    if (result == -12345) kept_result = result; // never, but the compiler cannot know that\n"
     "    __syncthreads();\n"
     "    if (threadIdx.x == 0) atomicMax(&all_kernels.end, gpu_ns());\n"
     "}\n", .when = ANY_LOAD},

    {"\n"
     "__device__ float use_fp32(Work work) { // 2 independent chains of multiply-adds\n"
     "    float x[2], sum = 0;\n"
     "    for (int c = 0; c < 2; c++) x[c] = (threadIdx.x + c) / 2048.0f;\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x; i < work.items; i += blockDim.x)\n"
     "#pragma unroll\n"
     "        for (int n = 0; n < 64; n++) x[n % 2] = fmaf(x[n % 2], x[n % 2], -1.9f);\n"
     "    for (int c = 0; c < 2; c++) sum += x[c];\n"
     "    return sum;\n"
     "}\n", .when = NEEDS_LOAD(LOAD_FP32)},

    {"\n"
     "__device__ float use_fp64(Work work) { // 4 independent chains of multiply-adds\n"
     "    double x[4];\n"
     "    for (int c = 0; c < 4; c++) x[c] = (threadIdx.x + c) / 2048.0;\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x; i < work.items; i += blockDim.x)\n"
     "#pragma unroll\n"
     "        for (int n = 0; n < 32 * 4; n++) x[n % 4] = fma(x[n % 4], x[n % 4], -1.9);\n"
     "    return (float)(x[0] + x[1] + x[2] + x[3]);\n"
     "}\n", .when = NEEDS_LOAD(LOAD_FP64)},

    {"\n"
     "__device__ float use_tensor(Work work) { // each warp adds up products of tiles, in 3 chains\n"
     "    float4 sums[3] = {{0, 0, 0, 0}, {1, 0, 0, 0}, {2, 0, 0, 0}};\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x / 32 * 32; i < work.items; i += blockDim.x) {\n"
     "#if __CUDA_ARCH__ >= 750\n"
     "        unsigned halves = (threadIdx.x + 1) * 2654435761u & 0xB3FFB3FFu; // two, of under 1/4\n"
     "#pragma unroll\n"
     "        for (int n = 0; n < (__CUDA_ARCH__ >= 800 ? 32 : 64) * 3; n++) {\n"
     "            float4 &s = sums[n % 3];\n"
     "            asm volatile(\n"
     "#if __CUDA_ARCH__ >= 800\n"
     "                \"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 \"\n"
     "                \"{%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};\"\n"
     "#else\n"
     "                \"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 \"\n"
     "                \"{%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};\"\n"
     "#endif\n"
     "                : \"+f\"(s.x), \"+f\"(s.y), \"+f\"(s.z), \"+f\"(s.w) : \"r\"(halves));\n"
     "        }\n"
     "#endif\n"
     "    }\n"
     "    float sum = 0;\n"
     "    for (int c = 0; c < 3; c++) sum += sums[c].x + sums[c].y + sums[c].z + sums[c].w;\n"
     "    return sum;\n"
     "}\n", .when = NEEDS_LOAD(LOAD_TENSOR)},

    {"\n"
     "__device__ float use_shared(Work work) { // each thread of a warp reads a bank of its own\n"
     "    extern __shared__ unsigned words[];\n"
     "    const volatile unsigned *word = &words[threadIdx.x % 32];\n"
     "    unsigned sum = 0;\n"
     "    if (threadIdx.x < 32) words[threadIdx.x] = threadIdx.x;\n"
     "    __syncthreads();\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x; i < work.items; i += blockDim.x)\n"
     "#pragma unroll\n"
     "        for (int n = 0; n < 32 * 4; n++) sum += *word;\n"
     "    return (float)(int)sum;\n"
     "}\n", .when = NEEDS_LOAD(LOAD_SHARED)},

    {"\n"
     "__device__ unsigned first_index(Work work) { // spreads blocks, grids and launches over the buffer\n"
     "    unsigned place = blockIdx.x * 0x9E3779B9u + work.salt * 0x6A09E667u;\n"
     "    place += (gpu_ns() >> 15) * 0xBB67AE85u;\n"
     "    return __umulhi((place ^ place >> 15) * 0x85EBCA6Bu, work.mask) / 32 * 32;\n"
     "}\n", .when = ANY_MEMORY_LOAD},

    {"\n"
     "// The buffer's size decides whether L2 or DRAM serves it. __ldcg passes the L1 cache by.\n"
     "__device__ float use_reads(Work work) {\n"
     "    unsigned first = first_index(work);\n"
     "    float sum = 0;\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x; i < work.items; i += 4 * blockDim.x) {\n"
     "        float4 v[4] = {}; // under way at once\n"
     "        for (unsigned r = 0, at = i; r < 4; r++, at += blockDim.x)\n"
     "            if (at < work.items) v[r] = __ldcg(&work.data[(first + at) & work.mask]);\n"
     "        for (int r = 0; r < 4; r++) sum += v[r].x + v[r].y + v[r].z + v[r].w;\n"
     "    }\n"
     "    return sum;\n"
     "}\n", .when = ANY_READ_LOAD},

    {"\n"
     "__device__ float use_writes(Work work) {\n"
     "    unsigned first = first_index(work);\n"
     "#pragma unroll 1\n"
     "    for (unsigned i = threadIdx.x; i < work.items; i += blockDim.x)\n"
     "        work.data[(first + i) & work.mask] = float4{};\n"
     "    return 0;\n"
     "}\n", .when = NEEDS_LOAD(LOAD_HOST)},
};
// clang-format on

void write_load_bodies(Writer *writer) {
    write_pieces(writer, bodies, COUNT_OF(bodies));
}
