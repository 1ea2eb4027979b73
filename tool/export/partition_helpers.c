/* The text with which a program makes green contexts and their streams, with the calls of
 * common/gpu/partitions.cu. An older toolkit builds it, and the program then says what it lacks. */
#include "writer.h"

void write_partition_type(Writer *writer) {
    fputs("struct Partition { void *context; int sms; }; // a green context\n", writer->file);
}

// clang-format off
static const Piece helpers[] = {
    {"\n"
     "static std::map<cudaStream_t, Partition> in_partitions;\n"
     "static Partition find_partition(cudaStream_t in) {\n"
     "    auto found = in_partitions.find(in);\n"
     "    return found != in_partitions.end() ? found->second : Partition{NULL, gpu.multiProcessorCount};\n"
     "}\n", .with = NEEDS_PARTITION_STREAMS | NEEDS_WAVES},
    {.text =
     "\n"
     "enum { THE_REST = 0 };\n"
     "#if CUDA_VERSION >= 12050\n"
     "// The driver's functions are looked up at run time, so nothing links its library.\n"
     "#define DRIVER(name, ...) check_driver(((decltype(&name))from_driver(#name))(__VA_ARGS__), #name)\n"
     "static void *from_driver(const char *name) {\n"
     "    void *function = NULL;\n"
     "    cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSymbolNotFound;\n"
     "    cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault, &found);\n"
     "    if (found != cudaDriverEntryPointSuccess)\n"
     "        give_up(\"Green contexts need a driver of CUDA 12.5 or later, and as new as the toolkit.\");\n"
     "    return function;\n"
     "}\n"
     "\n"
     "static void check_driver(CUresult status, const char *name) {\n"
     "    if (status == CUDA_SUCCESS) return;\n"
     "    fprintf(stderr, \"%s failed with error %d\\n\", name, (int)status);\n"
     "    exit(1);\n"
     "}\n"
     "\n"
     "static CUgreenCtx green_context(CUdevResource sms) {\n"
     "    CUdevResourceDesc description;\n"
     "    CUgreenCtx context;\n"
     "    DRIVER(cuDevResourceGenerateDesc, &description, &sms, 1);\n"
     "    DRIVER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);\n"
     "    return context;\n"
     "}\n"
     "\n"
     "// Each takes its SMs from what those before it have left. From Hopper on they come in eights.\n"
     "static Partition make_partition(int sms) {\n"
     "    static CUdevResource left;\n"
     "    static int made;\n"
     "    if (made++ == 0) DRIVER(cuDeviceGetDevResource, 0, &left, CU_DEV_RESOURCE_TYPE_SM);\n"
     "    CUdevResource all = left, part = left;\n"
     "    unsigned groups = 1;\n"
     "    if (sms != THE_REST) {\n"
     "        int major = 0;\n"
     "        CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));\n"
     "        if (major >= 9) sms = (sms + 7) / 8 * 8;\n"
     "        if (made > 1) // what a split leaves can be split again only once it has been a context's\n"
     "            DRIVER(cuGreenCtxGetDevResource, green_context(left), &all, CU_DEV_RESOURCE_TYPE_SM);\n"
     "        DRIVER(cuDevSmResourceSplitByCount, &part, &groups, &all, &left, 0, sms);\n"
     "    }\n"
     "    if (groups != 1 || part.sm.smCount == 0) give_up(\"The GPU has too few SMs for the partitions.\");\n"
     "    return {green_context(part), (int)part.sm.smCount};\n"
     "}\n"},
    {"\n"
     "static void make_stream(cudaStream_t *made, Partition in, int priority) {\n"
     "    DRIVER(cuGreenCtxStreamCreate, made, (CUgreenCtx)in.context, CU_STREAM_NON_BLOCKING, priority);\n",
     .when = NEEDS_PARTITION_STREAMS},
    {"    in_partitions[*made] = in;\n", .with = NEEDS_PARTITION_STREAMS | NEEDS_WAVES},
    {"}\n", .when = NEEDS_PARTITION_STREAMS},
    {.text =
     "#else\n"
     "static Partition make_partition(int) { give_up(\"Green contexts need nvcc of CUDA 12.5 or later.\"); }\n"},
    {"static void make_stream(cudaStream_t *, Partition, int) {}\n",
     .when = NEEDS_PARTITION_STREAMS},
    {.text =
     "#endif\n"},
};
// clang-format on

void write_partition_helpers(Writer *writer) {
    write_pieces(writer, helpers, COUNT_OF(helpers));
}
