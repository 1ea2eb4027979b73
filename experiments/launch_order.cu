// Does it matter in which order kernels are launched into streams?
//
// Streams feed the GPU through a few hardware queues (CUDA_DEVICE_MAX_CONNECTIONS, 8 by default).
// A kernel that waits for its own stream holds up all that is behind it in its queue:
//
//     depth-first, one queue        breadth-first
//     stream 1  [1][2][3]           stream 1  [1][3][5]
//     stream 2        [4][5][6]     stream 2  [2][4][6]
//
// nvcc -O2 -arch=native -Icommon experiments/launch_order.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { FEW = 4, MANY = 32, SERIAL = 0, DEPTH = 1, BREADTH = 2 };
static const char *const orders[] = {"serial", "depth-first", "breadth-first"};
static cudaStream_t stream[MANY];
static int connections;

static int usual_kernels = 4;
static int64_t usual_ns = 200 * US;

static void launch(int order, int streams, int kernels, int64_t ns) {
    if (order == SERIAL) { /* the baseline: all of it in one stream */
        for (int k = 0; k < streams * kernels; k++) {
            spin<<<1, 32, 0, stream[0]>>>(PROBE(spin, 1, stream[0]), ns);
            launched();
        }
    } else if (order == DEPTH) { /* all of one stream, then all of the next */
        for (int s = 0; s < streams; s++)
            for (int k = 0; k < kernels; k++) {
                spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns);
                launched();
            }
    } else { /* every stream's first kernel, then every stream's second */
        for (int k = 0; k < kernels; k++)
            for (int s = 0; s < streams; s++) {
                spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns);
                launched();
            }
    }
}

static void measure(const char *sweep, int streams, int kernels, int64_t ns, bool draw) {
    for (int order = SERIAL; order <= BREADTH; order++) {
        Case *c =
            new_case("%s,%d,%s,%d,%d,%ld", sweep, connections, orders[order], streams, kernels, ns);
        while (repeat(c)) {
            begin_timeline();
            launch(order, streams, kernels, ns);
            end_timeline(c);
        }
        const char *plural = connections > 1 ? "s" : "";
        if (draw)
            keep_trace(text("%s-%d-%d-%s", sweep, connections, streams, orders[order]).s,
                       text("%s with %d connection%s", orders[order], connections, plural).s);
    }
}

/* If the host needs longer for so many launches than a kernel runs, it hides the GPU's part. */
static Verdict if_host_keeps_up(Verdict verdict, const Case *c, int launches) {
    return if_outlasts(verdict, median(c, "kernel_run_ns"), launches * median(c, "launch_call_ns"));
}

/* The textbook's four kernels never store their sums, so the compiler removes their loops. */
#define TEXTBOOK_KERNEL(name, first)                                                               \
    __global__ void name(Probe probe, int steps) {                                                 \
        uint64_t start = gpu_now();                                                                \
        multiply_add(first, steps);                                                                \
        stamp(probe, start);                                                                       \
    }
TEXTBOOK_KERNEL(first, 1)
TEXTBOOK_KERNEL(second, 2)
TEXTBOOK_KERNEL(third, 3)
TEXTBOOK_KERNEL(fourth, 4)

static Case *textbook(bool stored) {
    void (*const kernel[])(Probe, int) = {first, second, third, fourth, arithmetic};
    const char *const name[] = {"first", "second", "third", "fourth", "arithmetic"};
    const char *result = stored ? "stored" : "dropped";
    Case *c = new_case("textbook-%s,%d,depth-first,%d,4,", result, connections, FEW);
    while (repeat(c)) {
        begin_timeline();
        for (int s = 0; s < FEW; s++)
            for (int k = 0; k < 4; k++) {
                int n = stored ? 4 : k; /* the fifth is the same loop, with its result kept */
                kernel[n]<<<1, 1, 0, stream[s]>>>(PROBE_AS(name[n], kernel[n], 1, stream[s]),
                                                  30000);
                launched();
            }
        end_timeline(c);
    }
    keep_trace(result, stored ? "the result is stored" : "the result is never stored");
    return c;
}

static void judge_textbook(void) {
    const Case *dropped = textbook(false);
    const Case *stored = textbook(true);
    Spread length = figure(dropped, "kernel_run_ns");
    finding("textbook-loop-removed",
            both(at_most(ratio(length, figure(dropped, "launch_call_ns")), 1),
                 at_most(figure(dropped, "resolved_peak"), 1)),
            length.median, "ns",
            "The textbook kernels never overlap: their unused loops are compiled away.",
            "Each ran for %s, a launch took %s, and at most %.0f ran at once.", TIME(length.median),
            TIME(median(dropped, "launch_call_ns")), median(dropped, "resolved_peak"));
    Spread peak = figure(stored, "resolved_peak");
    finding("textbook-result-stored", if_host_keeps_up(at_least(peak, FEW), stored, 4), peak.median,
            "kernels", "Once the loop's result is stored, all four streams overlap.",
            "Each ran for %s, and %.0f ran at once.", TIME(median(stored, "kernel_run_ns")),
            peak.median);
}

/* The host sets the pace here, and its speed wanders. So the two orders take turns. */
static void judge_short_kernels(void) {
    Case *c = new_case("in-turns,%d,both,%d,%d,%ld", connections, FEW, usual_kernels, 16 * US);
    while (repeat(c)) {
        double ratios[15];
        for (int i = 0; i < COUNT_OF(ratios); i++) {
            begin_timeline();
            launch(DEPTH, FEW, usual_kernels, 16 * US);
            ratios[i] = span_of(end_timeline(c));
            begin_timeline();
            launch(BREADTH, FEW, usual_kernels, 16 * US);
            ratios[i] /= span_of(end_timeline(c));
        }
        sample(c, "depth_ratio", quantile(ratios, COUNT_OF(ratios), 0.5));
    }
    Spread slowdown = figure(c, "depth_ratio");
    finding(
        "short-kernels", if_host_keeps_up(at_least(slowdown, 1.1), c, 2), slowdown.median, "ratio",
        "With kernels only a few launches long, depth-first loses: the last stream starts late.",
        "With %d streams of %d × 16 µs, it took %.2f times as long as breadth-first.", FEW,
        usual_kernels, slowdown.median);
}

static void sweep(void) {
    for (int s = 0; s < MANY; s++)
        CHECK(cudaStreamCreate(&stream[s]));
    for (int streams = 1; streams <= MANY; streams *= 2)
        measure("streams", streams, usual_kernels, usual_ns,
                streams == FEW ? connections == 1 || connections == 8
                               : streams == MANY && connections == 8);
    if (connections != 1 && connections != 8)
        return;
    for (int64_t ns = 1 * US; ns <= 1024 * US; ns *= 4)
        measure("length", FEW, usual_kernels, ns, connections == 8 && ns == 16 * US);
    for (int kernels = 1; kernels <= 8; kernels *= 2)
        measure("kernels", FEW, kernels, usual_ns, false);
    if (connections == 8) {
        judge_textbook();
        judge_short_kernels();
    }
}

static Case *at(const char *sweep, int queues, int order, int streams, int kernels, int64_t ns) {
    return find_case("%s,%d,%s,%d,%d,%ld", sweep, queues, orders[order], streams, kernels, ns);
}

static Case *usual(int order, int streams) {
    return at("streams", 8, order, streams, usual_kernels, usual_ns);
}

/* Claims that depth-first takes `low` to `high` times as long as breadth-first. */
static void compare(const char *id, const char *sweep, int queues, int streams, int kernels,
                    int64_t ns, double low, double high, const char *expected) {
    const Case *c = at(sweep, queues, DEPTH, streams, kernels, ns);
    Spread depth = figure(c, "span_ns");
    Spread breadth = figure(at(sweep, queues, BREADTH, streams, kernels, ns), "span_ns");
    Spread slowdown = ratio(depth, breadth);
    finding(
        id, if_host_keeps_up(between(slowdown, low, high), c, MANY), slowdown.median, "ratio",
        expected,
        "With %d streams of %d × %s, depth-first took %s and breadth-first %s: %.2f times as long.",
        streams, kernels, TIME(ns), TIME(depth.median), TIME(breadth.median), slowdown.median);
}

static void judge(void) {
    compare("one-connection", "streams", 1, FEW, usual_kernels, usual_ns, 1.3, HUGE_VAL,
            "With one connection, depth-first loses.");
    compare("many-streams", "streams", 8, MANY, usual_kernels, usual_ns, 1.3, HUGE_VAL,
            "With 32 streams on the default 8 connections, depth-first loses.");
    compare("few-long-kernels", "length", 8, FEW, usual_kernels, 1024 * US, 0.9, 1.1,
            "With few streams, long kernels and default settings, the order hardly matters.");
    compare("one-kernel-a-stream", "kernels", 1, FEW, 1, usual_ns, 0.9, 1.1,
            "With one kernel a stream, the order does not matter even on one connection.");

    int first = 1;
    while (first <= MANY &&
           median(usual(DEPTH, first), "span_ns") < 1.4 * median(usual(BREADTH, first), "span_ns"))
        first *= 2;
    finding("more-streams-than-queues",
            if_host_keeps_up(between(exactly(first), 9, 16), usual(DEPTH, MANY), MANY),
            first <= MANY ? (double)first : NAN, "streams",
            "The order begins to matter when streams outnumber connections.",
            "On 8 connections, depth-first took 1.4 times as long %s %d streams.",
            first <= MANY ? "or more from" : "at no count up to", MIN(first, MANY));

    Spread peak = figure(usual(SERIAL, FEW), "peak");
    control("one-stream", at_most(peak, 1), peak.median, "kernels", "One stream reads as serial.",
            "Of %d kernels in one stream, at most %.0f ran at once.", FEW * usual_kernels,
            peak.median);
}

static void run(void) {
    const int values[] = {1, 2, 8, 32};
    for (int i = 0; i < COUNT_OF(values); i += quick() ? 2 : 1) {
        connections = values[i];
        in_fresh_process("CUDA_DEVICE_MAX_CONNECTIONS", text("%d", connections).s, sweep);
    }
    judge();
    plot_timelines("one-connection",
                   "streams-1-4-serial streams-1-4-depth-first streams-1-4-breadth-first",
                   "Four streams on one connection",
                   "The same kernels three times, numbered in the order of their launches.");
    plot_timelines("default-connections", "streams-8-4-depth-first streams-8-4-breadth-first",
                   "Four streams with default settings", "Each stream can have a queue to itself.");
    plot_timelines("many-streams", "streams-8-32-depth-first streams-8-32-breadth-first",
                   "32 streams with default settings", "Four streams share each queue.");
    plot_timelines("short-kernels", "length-8-4-depth-first length-8-4-breadth-first",
                   "Short kernels",
                   "The host lane shows how long each stream waits for its first launch.");
    plot_timelines(
        "textbook", "dropped stored", "The textbook example",
        "Four kernels in each of four streams. Only the use of the loop's result differs.");
    plot_curves("by-streams", "sweep=streams x=streams y=span_ns by=order panel=connections log=xy",
                "streams", "span", "Span by number of streams",
                "A flat line means that more streams cost no more time.");
    plot_curves("by-length", "sweep=length x=kernel_ns y=span_ns by=order panel=connections log=xy",
                "kernel length", "span", "Span by kernel length",
                "Four streams. Where the lines meet, the host's launches set the pace.");
    plot_curves("by-kernels", "sweep=kernels x=kernels y=span_ns by=order panel=connections log=xy",
                "kernels in each stream", "span", "Span by kernels in each stream",
                "Four streams. It takes two kernels in a stream to hold up a queue.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "launch_order",
        .position = 1,
        .title = "Launch order",
        .question = "Does it matter in which order kernels are launched into streams?",
        .meaning =
            "Streams share a few hardware queues, and a kernel that waits for its own stream holds "
            "up its queue. Launch breadth-first, one kernel into each stream in turn, or raise "
            "CUDA_DEVICE_MAX_CONNECTIONS. Check first that your kernels do any work at all.",
        .keys = "sweep,connections,order,streams,kernels,kernel_ns",
        .metrics = "span_ns,overlap_ns,peak,resolved_peak,launch_call_ns,kernel_run_ns,depth_ratio",
    };
    const Option options[] = {
        {"kernels", OPTION_COUNT, &usual_kernels, 1, 16, "in each stream"},
        {"kernel-time", OPTION_TIME, &usual_ns, 1 * US, 5 * MS, "how long each kernel runs"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
