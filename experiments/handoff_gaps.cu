// How long is the GPU idle when one piece of work has to follow another?
//
// Two kernels run one after the other, with something in between that orders them. The first is
// long enough for the host to issue the rest in good time, so the gap is what the handoff costs:
//
//     stream 1  [  first  ]
//     stream 2             gap[ second ]        with an event between them
//
// `streamscope predict` takes these costs from the data sheet.
//
// nvcc -O2 -arch=native -Icommon experiments/handoff_gaps.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { SMALL = 64 * KIB }; /* but too large to bypass the copy engine */
static cudaStream_t one, other;
static cudaEvent_t event;
static char *host, *device;
static void *allocated;
static size_t bytes = SMALL;

/* Where the second kernel goes, and which it is. A handoff may change both. */
static cudaStream_t next;
static SpinKernel second;

static void nothing(void) {}

static void through_event(void) {
    EVENT_CALL(one, event, cudaEventRecord(event, one));
    EVENT_CALL(other, event, cudaStreamWaitEvent(other, event, 0));
    next = other;
}

static void default_stream(void) {
    next = cudaStreamLegacy;
}

static void upload(void) {
    untimed_copy(device, host, bytes, cudaMemcpyHostToDevice, one);
}

static void two_uploads(void) {
    upload();
    upload();
}

static void device_copy(void) {
    untimed_copy(device, device + bytes, bytes, cudaMemcpyDeviceToDevice, one);
}

static void set_memory(void) {
    STREAM_CALL(one, cudaMemsetAsync(device, 0, bytes, one));
}

static void host_function(void) {
    timed_callback(0, one);
}

static void stream_sync(void) {
    STREAM_CALL(one, cudaStreamSynchronize(one));
}

static void malloc_and_free(void) {
    CALL(cudaMalloc(&allocated, 2 * MIB));
    CALL(cudaFree(allocated));
}

static void first_launch(void) {
    second = next_cold_kernel();
}

static const Case *measure(const char *group, const char *name, void (*handoff)(void)) {
    const int64_t first_ns = outlasting(1 * MS, 100 * launch_cost_ns());
    Case *c = new_case("%s,%s", group, name);
    limit_repeats(c, handoff == first_launch ? COLD_KERNELS - 1 : MAX_REPEATS);
    while (repeat(c)) {
        next = one;
        second = spin;
        begin_timeline();
        spin<<<1, 32, 0, one>>>(PROBE_AS("first", spin, 1, one), first_ns);
        launched();
        handoff();
        second<<<1, 32, 0, next>>>(PROBE_AS("second", second, 1, next), 100 * US);
        launched();
        const Trace *trace = end_timeline(c);
        const Op *call = trace_call(trace, 1);
        sample(c, "gap_ns",
               (double)(trace_work(trace, 1)->start_ns - trace_work(trace, 0)->end_ns));
        sample(c, "call_ns", (double)(call->call_end_ns - call->call_start_ns));
    }
    return c;
}

/* Within a grid, a block's place passes straight to the next block. */
static void between_waves(void) {
    const int waves = 8, threads = 256;
    const int64_t ns = 100 * US;
    int blocks = blocks_for_waves(gpu(), blocks_on_sm(gpu(), threads, 0), waves);
    Case *c = new_case("gpu,two waves of a grid");
    while (repeat(c)) {
        begin_timeline();
        spin<<<blocks, threads, 0, one>>>(PROBE(spin, blocks, one), ns);
        launched();
        sample(c, "gap_ns", round(span_of(end_timeline(c)) / waves - (double)ns));
    }
    fact("block_gap_ns", median(c, "gap_ns"), "Gap between two waves of a grid");
}

static Spread gap(const Case *c, const char *key, const char *label) {
    fact(key, median(c, "gap_ns"), label);
    return figure(c, "gap_ns");
}

static void rate(const Case *large, Spread small, const char *key, const char *label) {
    double extra_ns = median(large, "gap_ns") - small.median;
    fact(key, extra_ns > 0 ? round((double)(bytes - SMALL) * 1e9 / extra_ns) : NAN, label);
}

static void run(void) {
    const size_t large = (size_t)MIN(bytes_beyond_cache(gpu()), 256 * MIB);
    CHECK(cudaStreamCreate(&one));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaMallocHost((void **)&host, SMALL));
    CHECK(cudaMalloc((void **)&device, 2 * large));

    between_waves();
    Spread queued = figure(measure("gpu", "nothing", nothing), "gap_ns");
    Spread by_event =
        gap(measure("gpu", "an event", through_event), "event_gap_ns", "Gap across an event");
    gap(measure("gpu", "the default stream", default_stream), "default_stream_gap_ns",
        "Gap into the default stream");
    gap(measure("gpu", "a small upload", upload), "copy_gap_ns", "Gap around a 64 KiB upload");
    gap(measure("gpu", "two small uploads", two_uploads), "two_copies_gap_ns",
        "Gap around two of them");
    Spread copy = gap(measure("gpu", "a small device copy", device_copy), "d2d_gap_ns",
                      "Gap around a 64 KiB device copy");
    Spread set = gap(measure("gpu", "a small memset", set_memory), "memset_gap_ns",
                     "Gap around a 64 KiB memset");

    Spread by_sync =
        gap(measure("host", "a stream sync", stream_sync), "sync_gap_ns", "Gap across a sync");
    const Case *callback = measure("host", "a host function", host_function);
    gap(callback, "callback_gap_ns", "Gap around a host function");
    fact("callback_call_ns", median(callback, "call_ns"), "Host function call");
    const Case *freed = measure("host", "cudaMalloc and cudaFree", malloc_and_free);
    gap(freed, "free_gap_ns", "Gap across cudaFree");
    fact("malloc_call_ns", median(freed, "call_ns"), "cudaMalloc call");
    const Case *cold = measure("host", "a first launch", first_launch);
    gap(cold, "cold_gap_ns", "Gap ahead of a first launch");
    fact("cold_launch_call_ns", median(cold, "call_ns"), "Call of a first launch");

    bytes = large;
    rate(measure("rate", "a large device copy", device_copy), copy, "d2d_bytes_per_s",
         "Device copy");
    rate(measure("rate", "a large memset", set_memory), set, "memset_bytes_per_s", "Memset");

    Spread cost = ratio(by_sync, by_event);
    finding("event-beats-sync", if_resolved(at_least(cost, 1.2), by_event.median, gpu()->tick_ns),
            cost.median, "ratio", "An event hands work on sooner than a sync on the host.",
            "The gap was %s with an event, %s with a sync, and %s within one stream.",
            TIME(by_event.median), TIME(by_sync.median), TIME(queued.median));
    cost = ratio(figure(callback, "gap_ns"), by_event);
    finding("host-function", if_resolved(at_least(cost, 2), by_event.median, gpu()->tick_ns),
            cost.median, "ratio",
            "Even an empty host function holds its stream far longer than an event.",
            "The gap was %s.", TIME(median(callback, "gap_ns")));
    plot_bars("gpu", "group=gpu row=between y=gap_ns stack=no", "gap between the two kernels",
              "Handoffs within the GPU", "The copies and the memset move 64 KiB.");
    plot_bars("host", "group=host row=between y=gap_ns stack=no", "gap between the two kernels",
              "Handoffs that need the host", "Mind the scale.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "handoff_gaps",
        .position = 13,
        .title = "Handoff gaps",
        .question = "How long is the GPU idle when one piece of work has to follow another?",
        .meaning = "Order work on the GPU, with a stream or an event. A handoff that goes through "
                   "the host leaves the GPU idle for longer.",
        .keys = "group,between",
        .metrics = "gap_ns,call_ns",
    };
    return experiment_main(argc, argv, &about, NULL, 0, run);
}
