// How long is the GPU idle when one piece of work has to follow another?
//
// Two kernels run one after the other, with something in between that orders them. The first is
// long enough for the host to issue the rest in good time, so the gap is what the handoff costs:
//
//     stream 1  [  first  ]
//     stream 2             gap[ second ]        with an event between them
//
// `streamscope predict` takes these costs from the data sheet.
// `spin` is a kernel that runs for `ns`. PROBE, launched() and the CALLs put work on the timeline.
//
// nvcc -O2 -arch=native -Icommon experiments/handoff_gaps.cu common/*.c common/gpu/*.cu
#include "gpu/harness.h"

enum { NOTHING, EVENT, DEFAULT_STREAM, H2D, TWO_H2D, D2D, MEMSET, SYNC, HOST_FUNCTION, FREE, COLD };
enum { SMALL = 64 * KIB }; /* but too large to bypass the copy engine */
static cudaStream_t one, other;
static cudaEvent_t event;
static char *host, *device;

static void CUDART_CB do_nothing(void *) {}

static void two_kernels(int between, size_t bytes, int64_t first_ns) {
    cudaStream_t next = one;
    SpinKernel second = spin;
    void *memory = NULL;
    spin<<<1, 32, 0, one>>>(PROBE_AS("first", spin, 1, one), first_ns);
    launched();
    switch (between) {
    case EVENT:
        EVENT_CALL(one, event, cudaEventRecord(event, one));
        EVENT_CALL(other, event, cudaStreamWaitEvent(other, event, 0));
        next = other;
        break;
    case DEFAULT_STREAM:
        next = cudaStreamLegacy;
        break;
    case H2D:
    case TWO_H2D:
        for (int i = 0; i < (between == H2D ? 1 : 2); i++)
            STREAM_CALL(one, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, one));
        break;
    case D2D:
        STREAM_CALL(one,
                    cudaMemcpyAsync(device, device + bytes, bytes, cudaMemcpyDeviceToDevice, one));
        break;
    case MEMSET:
        STREAM_CALL(one, cudaMemsetAsync(device, 0, bytes, one));
        break;
    case SYNC:
        STREAM_CALL(one, cudaStreamSynchronize(one));
        break;
    case HOST_FUNCTION:
        STREAM_CALL(one, cudaLaunchHostFunc(one, do_nothing, NULL));
        break;
    case FREE:
        CALL(cudaMalloc(&memory, 2 * MIB));
        CALL(cudaFree(memory));
        break;
    case COLD: /* a kernel that has never been launched, so CUDA has yet to load it */
        second = next_cold_kernel();
        break;
    default:
        break;
    }
    second<<<1, 32, 0, next>>>(PROBE_AS("second", second, 1, next), 100 * US);
    launched();
}

// ---- The lesson ends here. The rest measures it, and states what was found. ----

/* In the order of the enum. The rest of a row is for the gap's key metric and its fact. */
static const struct {
    const char *group, *name, *key, *label, *tolerance;
} handoffs[] = {
    {"gpu", "nothing", NULL, NULL, NULL},
    {"gpu", "an event", "event_gap_ns", "Gap across an event", "gpu_gap"},
    {"gpu", "the default stream", "default_stream_gap_ns", "Gap into the default stream",
     "gpu_gap"},
    {"gpu", "a small upload", "copy_gap_ns", "Gap around a 64 KiB H2D copy", "host"},
    {"gpu", "two small uploads", "two_copies_gap_ns", "Gap around two of them", NULL},
    {"gpu", "a small device copy", "d2d_gap_ns", "Gap around a 64 KiB device copy", "gpu_gap"},
    {"gpu", "a small memset", "memset_gap_ns", "Gap around a 64 KiB memset", "gpu_gap"},
    {"host", "a stream sync", "sync_gap_ns", "Gap across a sync", "host"},
    {"host", "a host function", "callback_gap_ns", "Gap around a host function", "system_call"},
    {"host", "cudaMalloc and cudaFree", "free_gap_ns", "Gap across cudaFree", "system_call"},
    {"host", "a first launch", "cold_gap_ns", "Gap ahead of a first launch", NULL},
};
static const Case *small[COUNT_OF(handoffs)];

static const Case *measure(const char *group, const char *name, int between, size_t bytes) {
    Case *c = new_case(with("group", group), with("between", name));
    limit_repeats(c, between == COLD ? COLD_KERNELS - 1 : MAX_REPEATS);
    while (repeat(c)) {
        begin_timeline();
        two_kernels(between, bytes, outlasting(1 * MS, 100 * launch_cost_ns()));
        const Trace *trace = end_timeline(c);
        const Op *call = trace_call(trace, 1);
        sample(c, "gap_ns",
               (double)(trace_work(trace, 1)->start_ns - trace_work(trace, 0)->end_ns));
        sample(c, "call_ns", (double)(call->call_end_ns - call->call_start_ns));
    }
    return c;
}

/* Within a grid, a block's place passes straight to the next block. */
static double gap_between_waves(void) {
    const int waves = 8, threads = 256;
    int blocks = blocks_for_waves(gpu(), blocks_on_sm(gpu(), threads, 0), waves);
    Case *c = new_case(with("group", "gpu"), with("between", "two waves of a grid"));
    while (repeat(c)) {
        begin_timeline();
        spin<<<blocks, threads, 0, one>>>(PROBE(spin, blocks, one), 100 * US);
        launched();
        sample(c, "gap_ns", round(span_of(end_timeline(c)) / waves - 100 * US));
    }
    return median(c, "gap_ns");
}

/* In bytes per second, from what a larger transfer adds to the gap. */
static double rate(const char *name, int between, size_t bytes) {
    double extra_ns =
        median(measure("rate", name, between, bytes), "gap_ns") - median(small[between], "gap_ns");
    return extra_ns > 0 ? round((double)(bytes - SMALL) * 1e9 / extra_ns) : NAN;
}

static const ClaimRow claims[] = {
    {"event-beats-sync", "An event hands work on sooner than a sync on the host.",
     "between=a_stream_sync vs group=gpu between=an_event",
     "gap_ns / other.gap_ns >= 1.2 if the timer resolves other.gap_ns", "ratio",
     "The gap was {other.gap_ns} with an event and {gap_ns} with a sync."},
    {"host-function", "Even an empty host function blocks its stream far longer than an event.",
     "between=a_host_function vs group=gpu between=an_event",
     "gap_ns / other.gap_ns >= 2 if the timer resolves other.gap_ns", "ratio",
     "The gap was {gap_ns}, against {other.gap_ns}."},
};

static const KeyMetricRow key_metrics[] = {
    {"large_d2d_ns", "Large device copy", "lower", "gpu_work", "gap_ns",
     "between=a_large_device_copy"},
    {"large_memset_ns", "Large memset", "lower", "gpu_work", "gap_ns", "between=a_large_memset"},
    {"malloc_call_ns", "cudaMalloc call", "lower", "system_call", "call_ns",
     "between=cudaMalloc_and_cudaFree"},
    {"cold_launch_call_ns", "Call of a first launch", "lower", "system_call", "call_ns",
     "between=a_first_launch"},
    {"block_gap_ns", "Gap between two waves of a grid", "lower", "gpu_gap", "gap_ns",
     "between=two_waves_of_a_grid"},
};

static const PlotRow plots[] = {
    {"gpu", "bars", "group=gpu row=between y=gap_ns stack=no", "Handoffs within the GPU",
     "The copies and the memset move 64 KiB. An upload is a host-to-device (H2D) copy.",
     "gap between the two kernels"},
    {"host", "bars", "group=host row=between y=gap_ns stack=no", "Handoffs that need the host",
     "Mind the scale.", "gap between the two kernels"},
};

static const About about = {
    .name = "handoff_gaps",
    .position = 13,
    .title = "Handoff gaps",
    .question = "How long is the GPU idle when one piece of work has to follow another?",
    .meaning = "Order work on the GPU, with a stream or an event. A handoff that goes through the "
               "host leaves the GPU idle for longer.",
    .keys = "group,between",
    .metrics = "gap_ns,call_ns",
};

int main(int argc, char **argv) {
    start_experiment(argc, argv, &about, NULL, 0);
    const size_t large = (size_t)MIN(bytes_beyond_cache(gpu()), 256 * MIB);
    CHECK(cudaStreamCreate(&one));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaMallocHost((void **)&host, SMALL));
    CHECK(cudaMalloc((void **)&device, 2 * large));

    add_fact("block_gap_ns", "Gap between two waves of a grid", gap_between_waves());
    for (int h = NOTHING; h <= COLD; h++) {
        const char *key = handoffs[h].key, *label = handoffs[h].label;
        small[h] = measure(handoffs[h].group, handoffs[h].name, h, SMALL);
        if (key)
            add_fact(key, label, median(small[h], "gap_ns"));
        if (handoffs[h].tolerance)
            add_key_metric({key, label, "lower", handoffs[h].tolerance, "gap_ns",
                            filter_for(with("between", handoffs[h].name))});
    }
    add_fact("callback_call_ns", "Host function call", median(small[HOST_FUNCTION], "call_ns"));
    add_fact("malloc_call_ns", "cudaMalloc call", median(small[FREE], "call_ns"));
    add_fact("cold_launch_call_ns", "Call of a first launch", median(small[COLD], "call_ns"));
    add_fact("d2d_bytes_per_s", "Device copy", rate("a large device copy", D2D, large));
    add_fact("memset_bytes_per_s", "Memset", rate("a large memset", MEMSET, large));
    EACH(add_claim, claims);
    EACH(add_key_metric, key_metrics);
    EACH(add_plot, plots);
    return finish_experiment();
}
