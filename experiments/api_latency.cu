// How long does an "async" call block the calling thread, and do more threads launch faster?
//
// Async means that the call does not wait for the GPU. It still has to build a command and hand it
// over, on the calling thread and under the driver's locks. Threads queue for those locks:
//
//     one thread   [1][2][3][4]        thread 1  [1][   3  ]
//                                      thread 2  [  2 ][   4  ]
//
// `spin` is a kernel that runs for `ns`. PROBE, launched() and the CALLs put work on the timeline.
//
// nvcc -O2 -arch=native -Icommon experiments/api_latency.cu common/*.c common/gpu/*.cu
#include "gpu/harness.h"

#include "gpu/clock.h"

enum { LAUNCH, COPY, MEMSET, RECORD, WAIT, MAX_CALLS = 500, BYTES = 4096 };
static cudaStream_t stream[MAX_THREADS];
static cudaEvent_t event[MAX_THREADS], awaited;
static char *host, *device;

static int kind, streams; /* of the case being measured */
static int calls;         /* per stream: few enough that its queue does not fill */
static double latency[MAX_THREADS * MAX_CALLS];

static void timed_call(int s, int number) {
    int64_t before = host_now_ns();
    if (kind == LAUNCH)
        spin<<<1, 32, 0, stream[s]>>>(Probe{}, 0);
    else if (kind == COPY)
        CHECK(cudaMemcpyAsync(device + s * BYTES, host, BYTES, cudaMemcpyHostToDevice, stream[s]));
    else if (kind == MEMSET)
        CHECK(cudaMemsetAsync(device + s * BYTES, 0, BYTES, stream[s]));
    else if (kind == RECORD)
        CHECK(cudaEventRecord(event[s], stream[s]));
    else
        CHECK(cudaStreamWaitEvent(stream[s], awaited));
    latency[s * calls + number] = (double)(host_now_ns() - before);
}

static void issue_to_own_stream(int thread) {
    for (int n = 0; n < calls; n++)
        timed_call(thread, n);
}

static void issue_to_all_streams(int) {
    for (int n = 0; n < calls; n++)
        for (int s = 0; s < streams; s++)
            timed_call(s, n);
}

/* For the timeline: 16 launches into four streams, shared out among `streams` threads. */
static void launch_a_few(int thread) {
    for (int k = thread; k < 16; k += streams) {
        spin<<<1, 32, 0, stream[k % 4]>>>(PROBE(spin, 1, stream[k % 4]), 2 * US);
        launched();
    }
}

static void launch_and_sync(int times) {
    for (int i = 0; i < times; i++) {
        spin<<<1, 32, 0, stream[0]>>>(PROBE(spin, 1, stream[0]), 0);
        launched();
        STREAM_CALL(stream[0], cudaStreamSynchronize(stream[0]));
    }
}

// ---- The lesson ends here. The rest measures it, and states what was found. ----

/* In the order of the enum. The rest of a row is for its finding, its fact and its key metric. */
static const struct {
    const char *name, *id, *key, *label, *tolerance;
} kinds[] = {
    {"launch", "launch", "launch_call_ns", "Launch call", "launch"},
    {"async copy", "copy", "copy_call_ns", "Async copy call", "host"},
    {"memset", "memset", "memset_call_ns", "Memset call", "host"},
    {"event record", "record", "event_record_call_ns", "Event record call", "host"},
    {"stream wait", "wait", "stream_wait_call_ns", "Stream wait call", "system_call"},
};
static const char *const threaded = "a thread for each", *const single = "one thread for all";
static int max_threads;

static void measure_calls(const char *issuers, int threads, void (*issue)(int)) {
    Case *c = new_case(with("call", kinds[kind].name), with("issuers", issuers),
                       with("streams", streams));
    while (repeat(c)) {
        double ns = in_threads(threads, issue);
        CHECK(cudaDeviceSynchronize());
        size_t count = (size_t)streams * calls;
        sample(c, "p50_ns", quantile(latency, count, 0.5));
        sample(c, "p99_ns", quantile(latency, count, 0.99));
        sample(c, "max_ns", quantile(latency, count, 1));
        sample(c, "calls_per_s", round((double)count * 1e9 / ns));
    }
}

/* The call is the CPU's work. The bus can account for no more than a round trip across it. */
static void measure_round_trips(void) {
    Case *c = new_case(with("call", "launch and sync"), with("streams", 1));
    while (repeat(c)) {
        double call[51], start[51], done[51];
        begin_timeline();
        launch_and_sync(COUNT_OF(call));
        const Trace *trace = end_timeline(c);
        for (int i = 0; i < COUNT_OF(call); i++) {
            const Op *kernel = trace_work(trace, i); /* its sync is the next row */
            call[i] = (double)(kernel->call_end_ns - kernel->call_start_ns);
            start[i] = (double)(kernel->start_ns - kernel->call_start_ns);
            done[i] = (double)(kernel[1].call_end_ns - kernel->call_start_ns);
        }
        sample(c, "p50_ns", quantile(call, COUNT_OF(call), 0.5));
        sample(c, "to_start_ns", quantile(start, COUNT_OF(call), 0.5));
        sample(c, "to_sync_ns", quantile(done, COUNT_OF(call), 0.5));
        sample(c, "round_trip_ns", clock_round_trip_ns());
    }
}

static void measure_all(void) {
    for (kind = LAUNCH; kind <= WAIT; kind++)
        for (int n = 1; n < 2 * max_threads && (n == 1 || kind == LAUNCH || !quick()); n *= 2) {
            streams = MIN(n, max_threads);
            measure_calls(threaded, streams, issue_to_own_stream);
            measure_calls(single, 1, issue_to_all_streams);
        }
    measure_round_trips();
    for (streams = 1; streams <= 4; streams *= 4) {
        Case *c = new_case(with("call", "picture"), with("streams", streams));
        while (repeat_timeline(c))
            in_threads(streams, launch_a_few);
        keep_trace(text("threads-%d", streams).s,
                   streams > 1 ? "a thread per stream" : "one thread for all streams");
    }
}

static void add_call_finding(int k) {
    Text call = filter_for(with("call", kinds[k].name));
    Text one = text("%s issuers=a_thread_for_each streams=1", call.s);
    Text claim = text("Each %s blocks the calling thread for %smicroseconds.", kinds[k].name,
                      k == WAIT ? "at most " : "");
    add_claim({kinds[k].id, claim.s, one, text("p50_ns in %d to 1e5", k == WAIT ? 0 : 500), "ns",
               "p50 was {p50_ns}, p99 {p99_ns}, and the slowest {max_ns}."});
    add_fact(kinds[k].key, kinds[k].label, median(select_case("%s", one.s), "p50_ns"));
    add_key_metric({kinds[k].key, kinds[k].label, "lower", kinds[k].tolerance, "p50_ns",
                    text("issuers=one_thread_for_all %s", call.s)});
}

static void add_findings(void) {
    Text many = text("call=launch issuers=a_thread_for_each streams=%d", max_threads);
    const Case *trip = select_case("call=launch_and_sync");
    const char *few = max_threads < 4 || max_threads > host_cores()
                          ? "this needs 4 threads or more, with a core each"
                          : NULL;
    const ClaimRow claims[] = {
        {"threads-slow-calls", "With four threads or more, each launch takes longer.",
         text("%s vs streams=1", many.s), "p50_ns / other.p50_ns >= 1.5", "ratio",
         "p50 was {p50_ns} with {streams} threads, and {other.p50_ns} with one.", few},
        {"threads-do-not-scale", "N threads launch less than N / 2 times as fast as one.",
         text("%s vs issuers=one_thread_for_all", many.s),
         text("calls_per_s / other.calls_per_s <= %g", max_threads / 2.0), "ratio",
         "{streams} threads made {calls_per_s} launches per second, and one {other.calls_per_s}.",
         few},
        {"host-not-bus", "The bus explains less than half of the time from call to kernel.",
         "call=launch_and_sync",
         "round_trip_ns / to_start_ns <= 0.5 if the timer resolves to_start_ns", "ratio",
         text("On this %s the call took {p50_ns} and the kernel started after {to_start_ns}; a "
              "round trip through mapped memory took {round_trip_ns}.",
              host_cpu().s),
         gpu()->integrated ? "this GPU has no bus" : NULL},
    };
    add_fact("threaded_launches_per_s", "Launches with a thread per core",
             median(select_case("%s", many.s), "calls_per_s"));
    add_fact("launching_threads", "Threads that made them", (double)max_threads);
    add_fact("launch_to_start_ns", "Launch call to kernel start",
             resolved(median(trip, "to_start_ns")));
    add_fact("launch_and_sync_ns", "Launch and stream sync", median(trip, "to_sync_ns"));
    add_fact("mapped_round_trip_ns", "Round trip through mapped memory",
             median(trip, "round_trip_ns"));
    for (int k = LAUNCH; k <= WAIT; k++)
        add_call_finding(k);
    EACH(add_claim, claims);
    add_text_fact("cpu", "Host that made these calls", host_cpu().s);
}

static const KeyMetricRow key_metrics[] = {
    {"launch_to_start_ns", "Launch call to kernel start", "lower", "latency", "to_start_ns", ""},
    {"launch_and_sync_ns", "Launch and stream sync", "lower", "latency", "to_sync_ns", ""},
    {"mapped_round_trip_ns", "Round trip through mapped memory", "lower", "latency",
     "round_trip_ns", ""},
    {"threaded_launches_per_s", "Launches from 4 threads or more", "higher", "host", "calls_per_s",
     "call=launch issuers=a_thread_for_each streams>3"},
};

static const PlotRow plots[] = {
    {"calls", "bars",
     "streams=1 issuers=a_thread_for_each row=call y=p50_ns+p99_ns+max_ns stack=no",
     "How long each call blocks one thread",
     "Copies and memsets are of 4 KiB, the event keeps time, and the wait is for one that has "
     "already happened.",
     "time in the call"},
    {"latency", "curves", "issuers=a_thread_for_each x=streams y=p50_ns+p99_ns panel=call log=xy",
     "Call time by number of threads", "Each thread has a stream of its own.", "threads",
     "time in the call"},
    {"throughput", "curves", "x=streams y=calls_per_s by=issuers panel=call log=xy", "Throughput",
     "Perfect scaling would double the rate at each step.", "streams", "calls per second"},
    {"threads", "timeline", "threads-1 threads-4", "16 launches from one thread and from four",
     "Calls that run side by side get longer."},
};

static const About about = {
    .name = "api_latency",
    .position = 6,
    .title = "API latency",
    .question = "How long does an \"async\" call block the calling thread, and do more threads "
                "launch faster?",
    .meaning = "The cost is mostly the CPU's, so compare hosts before you blame the bus. More "
               "threads make each call slower and gain far less than their number. Make fewer "
               "calls: fuse kernels, batch copies, or launch a graph.",
    .keys = "call,issuers,streams",
    .metrics = "p50_ns,p99_ns,max_ns,calls_per_s,to_start_ns,to_sync_ns,round_trip_ns",
};

static const Option options[] = {
    {"calls", OPTION_COUNT, &calls, 100, MAX_CALLS, "per stream: 300, or 100 on a slow host"},
    {"threads", OPTION_COUNT, &max_threads, 1, MAX_THREADS, "at most: by default one per core"},
};

int main(int argc, char **argv) {
    start_experiment(argc, argv, &about, options, COUNT_OF(options));
    gpu();
    calls = calls ? calls : (launch_cost_ns() > 15 * US ? 100 : 300);
    max_threads = max_threads ? max_threads : MIN(host_cores(), MAX_THREADS);
    for (int s = 0; s < MAX(max_threads, 4); s++) {
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
        CHECK(cudaEventCreate(&event[s]));
    }
    CHECK(cudaMallocHost((void **)&host, BYTES));
    CHECK(cudaMalloc((void **)&device, MAX_THREADS * BYTES));
    CHECK(cudaEventCreateWithFlags(&awaited, cudaEventDisableTiming));
    CHECK(cudaEventRecord(awaited, stream[0]));
    measure_all();
    add_findings();
    EACH(add_key_metric, key_metrics);
    EACH(add_plot, plots);
    return finish_experiment();
}
