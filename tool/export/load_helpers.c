/* The text with which a program gives its loads their buffers and their work, as load_size does in
 * common/gpu/loads.cu. */
#include "writer.h"

// clang-format off
static const Piece sizing[] = {
    {"\n"
     "// Launches of one shape share their work, with which their first wave takes ns alone.\n"
     "typedef std::tuple<void *, int, int, size_t, long long> Shape;\n"
     "static Shape shape_of(LoadKernel function, int blocks, int threads, size_t shared, long long ns) {\n"
     "    blocks = std::min(blocks, waves(1, threads, shared));\n"
     "    return Shape((void *)function, blocks, threads, shared, ns);\n"
     "}\n", .unless = NEEDS_PARTITION_STREAMS},
    {"\n"
     "// Launches of one shape share their work, with which their first wave takes ns alone.\n"
     "typedef std::tuple<void *, int, int, size_t, void *, long long> Shape;\n"
     "static Shape shape_of(LoadKernel function, int blocks, int threads, size_t shared, cudaStream_t in,\n"
     "                      long long ns) {\n"
     "    blocks = std::min(blocks, waves(in, 1, threads, shared));\n"
     "    return Shape((void *)function, blocks, threads, shared, find_partition(in).context, ns);\n"
     "}\n", .when = NEEDS_PARTITION_STREAMS},
    {.text =
     "static std::map<Shape, Work> sized_loads;\n"
     "\n"
     "static void size_load(LoadKernel function, int blocks, int threads, size_t shared, cudaStream_t in,\n"
     "                      long long ns, Work work = {}) {\n"},
    {"    Shape shape = shape_of(function, blocks, threads, shared, ns);\n",
     .unless = NEEDS_PARTITION_STREAMS},
    {"    Shape shape = shape_of(function, blocks, threads, shared, in, ns);\n",
     .when = NEEDS_PARTITION_STREAMS},
    {.text =
     "    if (sized_loads.count(shape)) return;\n"
     "    int first_wave = std::get<1>(shape);\n"
     "    work.items = threads;\n"
     "    take_kernel_times();\n"
     "    for (int tries = 0, near = 0; tries < 12 && near < 4; tries++) {\n"
     "        function<<<first_wave, threads, shared, in>>>(work);\n"
     "        CHECK(cudaGetLastError());\n"
     "        CHECK(cudaStreamSynchronize(in));\n"
     "        Interval took = take_kernel_times();\n"
     "        double growth = ns / fmax(took.end - took.start, 1);\n"
     "        if (fabs(growth - 1) < 0.003) break;\n"
     "        near += fabs(growth - 1) < 0.1;\n"
     "        work.items = (unsigned)fmin(fmax(round(work.items * fmin(growth, 32)), 1), 4e9);\n"
     "    }\n"
     "    sized_loads[shape] = work;\n"
     "}\n"
     "\n"},
    {"static Work work_for(LoadKernel function, int blocks, int threads, size_t shared, long long ns) {\n"
     "    Work work = sized_loads.at(shape_of(function, blocks, threads, shared, ns));\n",
     .unless = NEEDS_PARTITION_STREAMS},
    {"static Work work_for(LoadKernel function, int blocks, int threads, size_t shared, cudaStream_t in,\n"
     "                     long long ns) {\n"
     "    Work work = sized_loads.at(shape_of(function, blocks, threads, shared, in, ns));\n",
     .when = NEEDS_PARTITION_STREAMS},
    {"    static std::atomic<unsigned> grids;\n"
     "    work.salt = ++grids;\n", .when = ANY_MEMORY_LOAD},
    {.text =
     "    return work;\n"
     "}\n"},
    {"\n"
     "static void launch_load(LoadKernel function, int blocks, int threads, size_t shared,\n"
     "                        cudaStream_t in, long long ns) {\n", .when = NEEDS_LAUNCH_LOAD},
    {"    function<<<blocks, threads, shared, in>>>(work_for(function, blocks, threads, shared, ns));\n"
     "}\n", .when = NEEDS_LAUNCH_LOAD, .unless = NEEDS_PARTITION_STREAMS},
    {"    function<<<blocks, threads, shared, in>>>(work_for(function, blocks, threads, shared, in, ns));\n"
     "}\n", .when = NEEDS_LAUNCH_LOAD, .with = NEEDS_PARTITION_STREAMS},
    {"\n"
     "static Work device_buffer(size_t bytes) {\n"
     "    Work work = {0, NULL, (unsigned)(bytes / sizeof(float4) - 1), 0};\n"
     "    CHECK(cudaMalloc((void **)&work.data, bytes));\n"
     "    CHECK(cudaMemset(work.data, 1, bytes));\n"
     "    return work;\n"
     "}\n", .when = ANY_READ_LOAD},
};
// clang-format on

void write_load_sizing(Writer *writer) {
    write_pieces(writer, sizing, COUNT_OF(sizing));
}

static void write_loads(Writer *writer) {
    write_section(writer, LOAD_SETUP);
}

// clang-format off
static const Piece setup[] = {
    {.text =
     "\n"},
    {"    size_t l2_bytes = 16 << 20; // a quarter of the cache at most\n"
     "    while (l2_bytes > (size_t)gpu.l2CacheSize / 4) l2_bytes /= 2;\n"
     "    Work l2_buffer = device_buffer(l2_bytes);\n", .when = NEEDS_LOAD(LOAD_L2)},
    {"    size_t dram_bytes = 4 << 20; // 16 times the cache, up to 1 GiB\n"
     "    while (dram_bytes < 16 * (size_t)gpu.l2CacheSize && dram_bytes < 1 << 30) dram_bytes *= 2;\n"
     "    Work dram_buffer = device_buffer(dram_bytes);\n", .when = NEEDS_LOAD(LOAD_DRAM)},
    {"    Work host_buffer = {0, NULL, (16 << 20) / sizeof(float4) - 1, 0};\n"
     "    CHECK(cudaHostAlloc((void **)&host_buffer.data, 16 << 20, cudaHostAllocMapped));\n",
     .when = NEEDS_LOAD(LOAD_HOST)},
    {.write = write_loads, .indent = 1},
};
// clang-format on

void write_load_setup(Writer *writer) {
    write_pieces(writer, setup, COUNT_OF(setup));
}
