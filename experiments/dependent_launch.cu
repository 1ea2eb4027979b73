// How much of the gap between two dependent kernels can be hidden?
//
// With programmatic dependent launch (PDL), a kernel starts while the one before it in its stream
// still runs. It does what needs none of that one's results, its preamble, and then waits:
//
//     ordinary    [pre|  rest  ] [pre|  rest  ] [pre|  rest  ]
//     dependent   [pre|  rest  ]
//                  [pre| waits |  rest  ]
//                   [pre|     waits     |  rest  ]
//
// `spin` is a kernel that runs for `ns`. PROBE and launched_as() put a launch on the timeline.
//
// nvcc -O2 -arch=native -Icommon experiments/dependent_launch.cu common/*.c common/gpu/*.cu
#include "gpu/harness.h"

enum { CHAIN = 12, SMALL = 64 * KIB };
enum { NOTHING, MEMSET, D2D, H2D, HOST_FUNCTION };
static cudaStream_t stream;
static char *host, *device;

static __global__ void step(Probe probe, int64_t preamble_ns, int64_t rest_ns) {
    uint64_t start = gpu_now();
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion(); /* the next kernel may start now */
#endif
    wait_until(start, preamble_ns);
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize(); /* until the one before has ended, and its writes are seen */
#endif
    wait_until(gpu_now(), rest_ns);
    record_timestamps(probe, start);
}

static void chain(bool dependent, int64_t kernel_ns, int64_t preamble_ns) {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 32, 0, stream, &early, dependent ? 1U : 0U};
    for (int k = 0; k < CHAIN; k++)
        launched_as(dependent ? LAUNCH_DEPENDENT : 0,
                    cudaLaunchKernelEx(&config, step, PROBE(step, 1, stream), preamble_ns,
                                       kernel_ns - preamble_ns));
}

static void CUDART_CB do_nothing(void *) {}

/* In a graph, a node of another kind between two kernels costs more than its own work. */
static void chain_with_nodes(int node) {
    for (int k = 0; k < CHAIN; k++) {
        if (k > 0 && node == MEMSET)
            CHECK(cudaMemsetAsync(device, 0, SMALL, stream));
        if (k > 0 && (node == D2D || node == H2D))
            CHECK(cudaMemcpyAsync(device, node == H2D ? host : device + SMALL, SMALL,
                                  cudaMemcpyDefault, stream));
        if (k > 0 && node == HOST_FUNCTION)
            CHECK(cudaLaunchHostFunc(stream, do_nothing, NULL));
        spin<<<1, 32, 0, stream>>>(PROBE(spin, 1, stream), 20 * US);
        launched();
    }
}

// ---- The lesson ends here. The rest measures it, and states what was found. ----

static void start_graph(void) {
    begin_capture();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

static cudaGraphExec_t finish_graph(void) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    CHECK(cudaStreamEndCapture(stream, &graph));
    end_capture();
    CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return replay;
}

/* From one kernel's end to the next one's. */
static double per_kernel_ns(const Trace *trace) {
    return (double)(trace_work(trace, CHAIN - 1)->end_ns - trace_work(trace, 0)->end_ns) /
           (CHAIN - 1);
}

static void measure_chain(const char *sweep, int way, int64_t kernel_ns, int64_t preamble_ns) {
    static const char *const ways[] = {"stream", "stream with PDL", "graph", "graph with PDL"};
    bool dependent = way % 2, in_graph = way >= 2;
    cudaGraphExec_t graph = NULL;
    if (in_graph) {
        start_graph();
        chain(dependent, kernel_ns, preamble_ns);
        graph = finish_graph();
    }
    Case *c = new_case(with("sweep", sweep), with("launch", ways[way]),
                       with("kernel_ns", kernel_ns), with("preamble_ns", preamble_ns));
    while (repeat(c)) {
        begin_timeline();
        if (graph)
            STREAM_CALL(stream, cudaGraphLaunch(graph, stream));
        else
            chain(dependent, kernel_ns, preamble_ns);
        const Trace *trace = end_timeline(c);
        double each_ns = per_kernel_ns(trace);
        sample(c, "per_kernel_ns", each_ns);
        sample(c, "gap_ns", each_ns - (double)(kernel_ns - (dependent ? preamble_ns : 0)));
        sample(c, "ratio", each_ns / (double)kernel_ns);
    }
    if (!in_graph && strcmp(sweep, "preamble") == 0 && preamble_ns == 8 * US)
        keep_trace(dependent ? "dependent" : "ordinary", ways[way]);
}

static void measure_nodes(void) {
    static const char *const nodes[][3] = {
        {"nothing"},
        {"a memset", "graph_memset_gap_ns", "Gap around a memset node"},
        {"a device copy", "graph_d2d_gap_ns", "Gap around a device copy node"},
        {"an H2D copy", "graph_copy_gap_ns", "Gap around an H2D copy node"},
        {"a host function", "graph_callback_gap_ns", "Gap around a host node"}};
    for (int node = NOTHING; node <= HOST_FUNCTION; node++) {
        start_graph();
        chain_with_nodes(node);
        cudaGraphExec_t graph = finish_graph();
        Case *c = new_case(with("sweep", "nodes"), with("between", nodes[node][0]));
        while (repeat(c)) {
            begin_timeline();
            STREAM_CALL(stream, cudaGraphLaunch(graph, stream));
            sample(c, "gap_ns", per_kernel_ns(end_timeline(c)) - 20 * US);
        }
        if (node != NOTHING)
            add_fact(nodes[node][1], nodes[node][2], round(median(c, "gap_ns")));
    }
}

/* NULL, or what is lacking. `step` has its two calls only in code for compute capability 9.0. */
static const char *why_no_pdl(bool in_graph) {
    cudaFuncAttributes code;
    CHECK(cudaFuncGetAttributes(&code, step));
    if (code.ptxVersion < 90)
        return "dependent launch needs a GPU of compute capability 9.0, and a build for it";
    return in_graph && MIN(gpu()->runtime_version, gpu()->driver_version) < 12030
               ? "capturing a dependent launch needs CUDA 12.3"
               : NULL;
}

static void add_findings(void) {
    const Text took = {"With a preamble of 8 µs, each 20 µs kernel took {per_kernel_ns}, against "
                       "{other.per_kernel_ns}."};
    const ClaimRow claims[] = {
        {"hides-preamble", "Dependent launch hides a kernel's preamble behind the one before.",
         "sweep=preamble launch=stream_with_PDL preamble_ns=8000 vs launch=stream",
         "other.per_kernel_ns - per_kernel_ns >= 7000 unless launch_call_ns >= 10000", "ns", took},
        {"shortens-gap", "Even with no preamble, it shortens the gap between kernels in a stream.",
         "sweep=preamble launch=stream_with_PDL preamble_ns=0 vs launch=stream",
         "gap_ns: gap_ns / other.gap_ns <= 0.85 unless launch_call_ns >= 15000", "ns",
         "The gap was {gap_ns}, against {other.gap_ns}."},
        {"works-in-graphs", "A captured graph keeps the dependent launches.",
         "sweep=preamble launch=graph_with_PDL preamble_ns=8000 vs launch=graph",
         "other.per_kernel_ns - per_kernel_ns >= 6000", "ns", took},
    };
    for (int c = 0; c < COUNT_OF(claims); c++)
        why_no_pdl(c == 2) ? skip_claim(claims[c].id, claims[c].claim, why_no_pdl(c == 2))
                           : add_claim(claims[c]);
    add_claim({"memset-node", "A memset node between two kernels costs more than a direct edge.",
               "between=a_memset vs between=nothing", "gap_ns: gap_ns - other.gap_ns >= 500", "ns",
               "The gap was {gap_ns} around a 64 KiB memset, and {other.gap_ns} without."});
    add_claim({"copy-node", "A node that copies from the host costs more still.",
               "between=an_H2D_copy vs between=a_memset", "gap_ns: gap_ns / other.gap_ns >= 1.5",
               "ns", "The gap was {gap_ns} around a 64 KiB copy."});
    if (why_no_pdl(false))
        return;
    const Case *early = select_case("sweep=preamble launch=stream_with_PDL preamble_ns=8000");
    add_fact("dependent_gap_ns", "Gap with dependent launch", round(median(early, "gap_ns")));
    if (!why_no_pdl(true))
        add_fact("graph_dependent_gap_ns", "The same in a graph",
                 round(median(select_case("sweep=preamble launch=graph_with_PDL preamble_ns=8000"),
                              "gap_ns")));
    add_plot({"chains", "timeline", "ordinary dependent", "Twelve kernels in one stream",
              "Each has a preamble of 8 µs and 12 µs more. With dependent launch they start early "
              "and wait, so their overlap on the timeline is not work."});
}

static const PlotRow plots[] = {
    {"preamble", "curves", "sweep=preamble x=preamble_ns y=per_kernel_ns by=launch",
     "Time per kernel, by its preamble", "Each kernel is 20 µs long, with its preamble.",
     "preamble", "time per kernel"},
    {"length", "curves", "sweep=length x=kernel_ns y=ratio by=launch log=x",
     "The gain fades as kernels grow", "The preamble is 4 µs each time.", "kernel length",
     "time per kernel over its length"},
    {"nodes", "bars", "sweep=nodes row=between y=gap_ns", "A node between two kernels of a graph",
     "Copies and memsets are of 64 KiB.", "gap between the kernels"},
};

static const About about = {
    .name = "dependent_launch",
    .position = 16,
    .title = "Dependent launch",
    .question = "How much of the gap between two dependent kernels can be hidden?",
    .meaning = "Dependent launch saves a few microseconds per kernel, so it pays in long chains of "
               "short kernels. In a graph, keep copies and host nodes out of such chains.",
    .keys = "sweep,launch,kernel_ns,preamble_ns,between",
    .metrics = "per_kernel_ns,gap_ns,ratio,launch_call_ns",
};

int main(int argc, char **argv) {
    start_experiment(argc, argv, &about, NULL, 0);
    gpu();
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocHost((void **)&host, SMALL));
    CHECK(cudaMalloc((void **)&device, 2 * SMALL));
    for (int way = 0; way < 4; way++) {
        if (way % 2 && why_no_pdl(way >= 2))
            continue;
        for (int64_t preamble_ns = 0; preamble_ns <= 12 * US; preamble_ns += 4 * US)
            measure_chain("preamble", way, 20 * US, preamble_ns);
        for (int64_t kernel_ns = 10 * US; kernel_ns <= 160 * US; kernel_ns *= 2)
            measure_chain("length", way, kernel_ns, 4 * US);
    }
    measure_nodes();
    add_findings();
    add_key_metric({"memset_node_gap_ns", "Gap around a memset node", "lower", "gpu_gap", "gap_ns",
                    "between=a_memset"});
    EACH(add_plot, plots);
    return finish_experiment();
}
