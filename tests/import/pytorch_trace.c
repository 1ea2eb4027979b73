/* Writes a PyTorch trace of a given size, laid out as the profiler does, and prints its figures.
 * Launches go to two streams by turns, and each kernel overlaps the one before. */
#include "text.h"

#include <stdlib.h>

#define FIRST_NS INT64_C(7315691491029724)
enum { STEP_NS = 20011, KERNEL_NS = 25003, DELAY_NS = 9001, KERNEL_NAMES = 200 };

static Text microseconds(int64_t ns) {
    return text("%lld.%03d", (long long)(ns / US), (int)(ns % US));
}

static void put_event(FILE *file, const char *head, int64_t start_ns, int64_t length_ns,
                      const char *arguments) {
    fprintf(file,
            "  {\n    \"ph\": \"X\", %s,\n    \"ts\": %s, \"dur\": %s,\n    \"args\": {\n      "
            "%s\n    }\n  },\n",
            head, microseconds(start_ns).s, microseconds(length_ns).s, arguments);
}

static void put_flow(FILE *file, char phase, long long id, int64_t at_ns) {
    fprintf(file,
            "  {\n    \"ph\": \"%c\", \"id\": %lld, \"pid\": 776, \"tid\": 776, \"ts\": %s,\n"
            "    \"cat\": \"ac2g\", \"name\": \"ac2g\"\n  },\n",
            phase, id, microseconds(at_ns).s);
}

static void put_launch(FILE *file, long long n, int64_t operators) {
    int64_t now_ns = FIRST_NS + n * STEP_NS;
    int stream = n % 2 ? 13 : 7;
    for (int64_t o = 0; o < operators; o++)
        put_event(file, "\"cat\": \"cpu_op\", \"name\": \"aten::add\", \"pid\": 776, \"tid\": 776",
                  now_ns - 1000 + o, 9000 - 2 * o,
                  text("\"External id\": %lld, \"Record function id\": 0, \"Input type\": "
                       "[\"float\", \"float\", \"Scalar\"], "
                       "\"Input Dims\": [[64, 512], [64, 512], []], \"Ev Idx\": %lld",
                       n + 1, n)
                      .s);
    put_event(
        file,
        text(
            "\"cat\": \"kernel\", \"name\": \"void at::native::vectorized_elementwise_kernel<%lld, "
            "at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, "
            "at::native::CUDAFunctor_add<float>, "
            "std::array<char*, 3ul>)\", \"pid\": 0, \"tid\": %d",
            n % KERNEL_NAMES, stream)
            .s,
        now_ns + DELAY_NS, KERNEL_NS,
        text("\"External id\": %lld, \"queued\": 0, \"device\": 0, \"context\": 1, \"stream\": %d, "
             "\"correlation\": %lld, "
             "\"registers per thread\": 32, \"shared memory\": 0, \"blocks per SM\": 0.484848, "
             "\"warps per SM\": 1.939394, "
             "\"grid\": [64, 1, 1], \"block\": [128, 1, 1], \"est. achieved occupancy %%\": 3",
             n + 1, stream, n + 1)
            .s);
    put_flow(file, 'f', n + 1, now_ns + DELAY_NS);
    put_event(
        file,
        "\"cat\": \"cuda_runtime\", \"name\": \"cudaLaunchKernel\", \"pid\": 776, \"tid\": 776",
        now_ns, 4500,
        text("\"External id\": %lld, \"cbid\": 211, \"correlation\": %lld", n + 1, n + 1).s);
    put_flow(file, 's', n + 1, now_ns);
}

int main(int argc, char **argv) {
    int64_t bytes = 0;
    int64_t operators = 0;
    bool understood =
        argc == 4 && parse_size(argv[2], &bytes) && parse_integer(argv[3], &operators);
    FILE *file = understood ? fopen(argv[1], "w") : NULL;
    if (!file) {
        fputs("usage: pytorch_trace FILE SIZE OPERATORS_PER_KERNEL\n", stderr);
        return STATUS_USAGE;
    }
    fputs(
        "{\n  \"schemaVersion\": 1,\n  \"distributedInfo\": {\"rank\": 0},\n  \"traceEvents\": [\n",
        file);
    long long count = 0;
    while (!ferror(file) && (count < 2 || ftell(file) < bytes))
        put_launch(file, count++, operators);
    fputs("  {\"name\": \"Record Window End\", \"ph\": \"i\", \"s\": \"g\", \"pid\": \"\", "
          "\"tid\": \"\", \"ts\": 0}\n  ]\n}\n",
          file);
    long long span_ns = (count - 1) * STEP_NS + KERNEL_NS;
    printf("\"span_ns\": %lld, \"busy_ns\": %lld, \"overlap_ns\": %lld, \"peak_concurrency\": 2\n",
           span_ns, span_ns, (count - 1) * (KERNEL_NS - STEP_NS));
    fprintf(stderr, "%lld kernels\n", count);
    return fclose(file) == 0 ? STATUS_DONE : STATUS_FAILED;
}
