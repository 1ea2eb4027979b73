// How long does an "async" call hold the calling thread, and do more threads launch faster?
//
// Async means that the call does not wait for the GPU. It still has to build a command and hand it
// over, on the calling thread and under the driver's locks. Threads queue for those locks:
//
//     one thread   [1][2][3][4]        thread 1  [1][   3  ]
//                                      thread 2  [  2 ][   4  ]
//
// nvcc -O2 -arch=native -Icommon experiments/api_latency.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

#include "gpu/clock.h"

enum { LAUNCH, COPY, MEMSET, RECORD, WAIT, KINDS, MAX_CALLS = 500, BYTES = 4096 };
static const char *const names[] = {"launch", "async copy", "memset", "event record",
                                    "stream wait"};
static const char *const keys[] = {"launch_call_ns", "copy_call_ns", "memset_call_ns",
                                   "event_record_call_ns", "stream_wait_call_ns"};
static const char *const labels[] = {"Launch call", "Async copy call", "Memset call",
                                     "Event record call (with timing)",
                                     "Stream wait call (event complete)"};
static cudaStream_t stream[MAX_THREADS];
static cudaEvent_t event[MAX_THREADS], awaited;
static char *host, *device;

static int kind, streams; /* of the case being measured */
static double latency[MAX_THREADS * MAX_CALLS];

static int calls; /* few enough that no stream's queue fills */
static int most_threads;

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

static const Case *measure(bool threaded) {
    Case *c = new_case("%s,%s,%d", names[kind],
                       threaded ? "a thread for each" : "one thread for all", streams);
    while (repeat(c)) {
        double ns = threaded ? in_threads(streams, issue_to_own_stream)
                             : in_threads(1, issue_to_all_streams);
        CHECK(cudaDeviceSynchronize());
        size_t count = (size_t)streams * calls;
        sample(c, "p50_ns", quantile(latency, count, 0.5));
        sample(c, "p99_ns", quantile(latency, count, 0.99));
        sample(c, "max_ns", quantile(latency, count, 1));
        sample(c, "calls_per_s", round((double)count * 1e9 / ns));
    }
    return c;
}

static void sweep_threads(void) {
    const char *const ids[] = {"launch", "copy", "memset", "record", "wait"};
    for (kind = 0; kind < KINDS; kind++) {
        for (int n = 1; n < 2 * most_threads; n *= 2) {
            streams = MIN(n, most_threads);
            if (n > 1 && kind != LAUNCH && quick())
                break;
            measure(true);
            measure(false);
        }
        const Case *c = find_case("%s,a thread for each,1", names[kind]);
        finding(ids[kind], between(figure(c, "p50_ns"), kind == WAIT ? 0 : 500, 100 * US),
                median(c, "p50_ns"), "ns",
                kind == WAIT
                    ? "A stream wait returns within microseconds."
                    : text("Each %s holds the calling thread for microseconds.", names[kind]).s,
                "p50 was %s, p99 %s, and the slowest of %d calls %s.", TIME(median(c, "p50_ns")),
                TIME(median(c, "p99_ns")), calls, TIME(median(c, "max_ns")));
        fact(keys[kind], median(c, "p50_ns"), labels[kind]);
    }
}

static void judge_threads(void) {
    const Case *one = find_case("launch,a thread for each,1");
    const Case *many = find_case("launch,a thread for each,%d", most_threads);
    const Case *for_all = find_case("launch,one thread for all,%d", most_threads);
    bool enough = most_threads >= 4 && most_threads <= host_cores(); /* or they queue for cores */
    Spread slower = ratio(figure(many, "p50_ns"), figure(one, "p50_ns"));
    finding("threads-slow-calls", enough ? at_least(slower, 1.5) : SKIPPED, slower.median, "ratio",
            "With four threads or more, each launch takes longer.",
            "With %d threads p50 was %s and p99 %s, against %s and %s with one.", most_threads,
            TIME(median(many, "p50_ns")), TIME(median(many, "p99_ns")), TIME(median(one, "p50_ns")),
            TIME(median(one, "p99_ns")));
    Spread gain = ratio(figure(many, "calls_per_s"), figure(for_all, "calls_per_s"));
    finding("threads-do-not-scale", enough ? at_most(gain, most_threads / 2.0) : SKIPPED,
            gain.median, "ratio",
            "N threads launch less than N / 2 times as fast as one thread that issues for all.",
            "%d threads made %.0f launches a second, and one thread %.0f.", most_threads,
            median(many, "calls_per_s"), median(for_all, "calls_per_s"));
    fact("threaded_launches_per_s", median(many, "calls_per_s"),
         "Launches with a thread on each core");
    fact("launching_threads", most_threads, "Threads that made them");
}

/* The call is the CPU's work. The bus can account for no more than a round trip across it. */
static void separate_host_from_bus(void) {
    Case *c = new_case("launch and sync,,1");
    while (repeat(c)) {
        double call[51], start[51], done[51];
        begin_timeline();
        for (int i = 0; i < COUNT_OF(call); i++) {
            spin<<<1, 32, 0, stream[0]>>>(PROBE(spin, 1, stream[0]), 0);
            launched();
            STREAM_CALL(stream[0], cudaStreamSynchronize(stream[0]));
        }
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
    Spread bus = ratio(figure(c, "round_trip_ns"), figure(c, "to_start_ns"));
    Verdict verdict = if_resolved(at_most(bus, 0.5), median(c, "to_start_ns"), gpu()->tick_ns);
    finding("host-not-bus", gpu()->integrated ? SKIPPED : verdict, bus.median, "ratio",
            "The bus explains less than half of the time from call to kernel.",
            "On this %s the call took %s, the kernel started after %s and a sync returned after "
            "%s; a round trip through mapped memory took %s%s.",
            host_cpu().s, TIME(median(c, "p50_ns")), TIME(median(c, "to_start_ns")),
            TIME(median(c, "to_sync_ns")), TIME(median(c, "round_trip_ns")),
            gpu()->integrated ? ", but this GPU has no bus" : "");
    fact("launch_to_start_ns", resolved(median(c, "to_start_ns")), "Launch call to kernel start");
    fact("launch_and_sync_ns", median(c, "to_sync_ns"), "Launch and stream sync");
    fact("mapped_round_trip_ns", median(c, "round_trip_ns"), "Round trip through mapped memory");
    text_fact("cpu", host_cpu().s, "Host that made these calls");
}

/* 16 launches into four streams, shared out among `streams` threads. */
static void launch_a_few(int thread) {
    for (int k = thread; k < 16; k += streams) {
        spin<<<1, 32, 0, stream[k % 4]>>>(PROBE(spin, 1, stream[k % 4]), 2 * US);
        launched();
    }
}

static void run(void) {
    gpu();
    if (calls == 0)
        calls = launch_cost_ns() > 15 * US ? 100 : 300;
    most_threads = most_threads ? most_threads : MIN(host_cores(), MAX_THREADS);
    for (int s = 0; s < MAX(most_threads, 4); s++) {
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
        CHECK(cudaEventCreate(&event[s]));
    }
    CHECK(cudaMallocHost((void **)&host, BYTES));
    CHECK(cudaMalloc((void **)&device, MAX_THREADS * BYTES));
    CHECK(cudaEventCreateWithFlags(&awaited, cudaEventDisableTiming));
    CHECK(cudaEventRecord(awaited, stream[0]));
    sweep_threads();
    judge_threads();
    separate_host_from_bus();

    for (streams = 1; streams <= 4; streams *= 4) {
        Case *c = new_case("picture,,%d", streams);
        while (repeat(c)) {
            begin_timeline();
            in_threads(streams, launch_a_few);
            end_timeline(c);
        }
        keep_trace(text("threads-%d", streams).s,
                   streams > 1 ? "a thread for each stream" : "one thread for all streams");
    }
    plot_bars("calls",
              "streams=1 issuers=a_thread_for_each row=call y=p50_ns+p99_ns+max_ns stack=no",
              "time in the call", "How long each call holds one thread",
              "Copies and memsets are of 4 KiB, the event keeps time, and the wait is for one that "
              "has already happened.");
    plot_curves("latency", "issuers=a_thread_for_each x=streams y=p50_ns+p99_ns panel=call log=xy",
                "threads", "time in the call", "Call time by number of threads",
                "Each thread has a stream of its own.");
    plot_curves("throughput", "x=streams y=calls_per_s by=issuers panel=call log=xy", "streams",
                "calls a second", "Throughput",
                "Perfect scaling would double the rate at each step.");
    plot_timelines("threads", "threads-1 threads-4", "16 launches from one thread and from four",
                   "Calls that run side by side get longer.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "api_latency",
        .position = 6,
        .title = "API latency",
        .question = "How long does an \"async\" call hold the calling thread, and do more threads "
                    "launch faster?",
        .meaning = "The cost is mostly the CPU's, so compare hosts before you blame the bus. More "
                   "threads make each call slower and gain far less than their number. Make fewer "
                   "calls: fuse kernels, batch copies, or launch a graph.",
        .keys = "call,issuers,streams",
        .metrics = "p50_ns,p99_ns,max_ns,calls_per_s,to_start_ns,to_sync_ns,round_trip_ns",
    };
    const Option options[] = {
        {"calls", OPTION_COUNT, &calls, 100, MAX_CALLS, "a stream: 300, or 100 on a slow host"},
        {"threads", OPTION_COUNT, &most_threads, 1, MAX_THREADS, "at most: by default one a core"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
