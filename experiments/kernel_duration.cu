// How long must kernels run before they overlap?
//
// The host launches one kernel at a time, and each launch takes a few microseconds. A kernel that
// ends before the next launch arrives has nothing to overlap with. So two kernels meet once they
// outlast one launch, and N streams all overlap once kernels outlast N - 1 launches:
//
//     host      [1][2][3][4]            host      [1][2][3][4]
//     stream 1     |     |              stream 1     [ 1  ][ 3  ]
//     stream 2        |     |           stream 2        [ 2  ][ 4  ]
//
// nvcc -O2 -arch=native -Icommon experiments/kernel_duration.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { MAX_STREAMS = 32, BATCH = 32, PAIRS = 255 };
static cudaStream_t stream[MAX_STREAMS];
static const int64_t lengths[] = {250,   500,    1000,   1500,   2000,    3000,   4000,
                                  6000,  8000,   12000,  16000,  24000,   32000,  48000,
                                  64000, 128000, 256000, 512000, 1000000, 4000000};

static int usual_streams = 4;
static int kernels = 4;

static Case *measure(const char *sweep, int streams, int64_t ns) {
    Case *c = new_case("%s,%d,%ld", sweep, streams, ns);
    while (repeat(c)) {
        begin_timeline();
        for (int k = 0; k < kernels; k++)
            for (int s = 0; s < streams; s++) {
                spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns);
                launched();
            }
        end_timeline(c);
    }
    return c;
}

static const Case *at(int64_t ns) {
    return find_case("length,%d,%ld", usual_streams, ns);
}

/* The shortest length from which on at least `peak` kernels ran at once. */
static double length_that_reaches(int peak) {
    double found = NAN;
    for (int i = COUNT_OF(lengths) - 1; i >= 0 && median(at(lengths[i]), "resolved_peak") >= peak;
         i--)
        found = (double)lengths[i];
    return found;
}

static void judge(void) {
    int64_t tick = gpu()->tick_ns;
    double launch = median(at(16 * US), "launch_call_ns");
    Spread peak = figure(at(1 * US), "resolved_peak");
    finding("short-kernels-serial", if_resolved(at_most(peak, 1), 1 * US, tick), peak.median,
            "kernels", "Kernels of 1 µs do not overlap.",
            "In %d streams at most %.0f ran at once, by a timer that resolves %s.", usual_streams,
            peak.median, TIME(resolution_ns(tick)));

    double begins = length_that_reaches(2);
    finding("overlap-begins",
            if_resolved(between(exactly(begins / launch), 0.4, 2.5), launch / 2, tick), begins,
            "ns", "Overlap begins when a kernel outlasts about one launch.",
            "The shortest length at which two ran at once was %s, and a launch took %s.",
            TIME(begins), TIME(launch));

    double all = length_that_reaches(usual_streams);
    double launches = (usual_streams - 1) * launch;
    finding("all-overlap",
            if_resolved(between(exactly(all / launches), 0.4, 2.5), launches / 2, tick), all, "ns",
            "All N streams overlap when a kernel outlasts about N − 1 launches.",
            "The shortest length at which all %d ran at once was %s, and %d launches took %s.",
            usual_streams, TIME(all), usual_streams - 1, TIME(launches));

    Spread serial = figure(find_case("length,1,%ld", 1 * MS), "span_ns");
    Spread cost = ratio(figure(at(1 * MS), "span_ns"), serial);
    finding("long-kernels-free", if_outlasts(at_most(cost, 1.1), serial.median, 10 * launches),
            cost.median, "ratio", "With long kernels of one block, more streams take no more time.",
            "With 1 ms kernels, %d streams took %.2f times as long as one.", usual_streams,
            cost.median);
    fact("overlap_begins_ns", isnan(resolved(launch / 2)) ? NAN : begins,
         "Shortest kernel that overlaps another");
}

static double time_launches(bool stamped) {
    CHECK(cudaDeviceSynchronize());
    int64_t start = host_now_ns();
    for (int k = 0; k < BATCH; k++) {
        if (stamped) {
            spin<<<1, 32, 0, stream[0]>>>(PROBE(spin, 1, stream[0]), 0);
            launched();
        } else {
            spin<<<1, 32, 0, stream[0]>>>(Probe{}, 0);
        }
    }
    int64_t end = host_now_ns();
    CHECK(cudaGetLastError());
    return (double)(end - start) / BATCH;
}

/* Each stamped batch is set against the bare one before it, so a change in the host's speed hits
 * both. */
static void control_probe_cost(void) {
    const int pairs = quick() ? PAIRS / 2 : PAIRS;
    Case *c = new_case("probe-cost,1,0");
    while (repeat(c)) {
        double bare[PAIRS];
        double ratios[PAIRS];
        begin_timeline();
        for (int p = 0; p < pairs; p++) {
            bare[p] = time_launches(false);
            ratios[p] = time_launches(true) / bare[p];
        }
        end_timeline(c);
        sample(c, "bare_launch_ns", quantile(bare, pairs, 0.5));
        sample(c, "stamped_ratio", quantile(ratios, pairs, 0.5));
    }
    Spread cost = figure(c, "stamped_ratio");
    control("probe-cost", at_most(cost, 1.05), cost.median, "ratio",
            "Stamping a launch costs the host at most 5% more.",
            "A stamped launch took %.3f times the %s of a bare one.", cost.median,
            TIME(median(c, "bare_launch_ns")));
}

static void create_streams(void) {
    for (int s = 0; s < MAX_STREAMS; s++)
        CHECK(cudaStreamCreate(&stream[s]));
}

static void control_blocking(void) {
    create_streams();
    Spread peak = figure(measure("blocking", usual_streams, 256 * US), "peak");
    control("launch-blocking", at_most(peak, 1), peak.median, "kernels",
            "With CUDA_LAUNCH_BLOCKING=1, which makes each launch wait for its kernel, streams "
            "read as serial.",
            "Of 256 µs kernels in %d streams, at most %.0f ran at once.", usual_streams,
            peak.median);
}

static void run(void) {
    in_fresh_process("CUDA_LAUNCH_BLOCKING", "1", control_blocking);
    gpu();
    create_streams();
    for (int streams = 1; streams <= MAX_STREAMS; streams++) {
        bool compared = streams == 2 || streams == 8;
        if (streams != 1 && streams != usual_streams && (quick() || !compared))
            continue;
        for (int i = 0; i < COUNT_OF(lengths); i++) {
            measure("length", streams, lengths[i]);
            if (streams == usual_streams &&
                (lengths[i] == 1 * US || lengths[i] == 6 * US || lengths[i] == 24 * US))
                keep_trace(text("%ldus", lengths[i] / US).s,
                           text("kernels of %s", TIME(lengths[i])).s);
        }
    }
    judge();
    control_probe_cost();
    plot_timelines("three-lengths", "1us 6us 24us",
                   "The same launches with longer and longer kernels",
                   "Each kernel starts a little after its launch call, which has its colour and "
                   "number in the host lane.");
    plot_curves("peak",
                "sweep=length x=kernel_ns y=resolved_peak by=streams log=x mark=launch_call_ns",
                "kernel length", "kernels at once", "Concurrency by kernel length",
                "Each further launch that a kernel outlasts adds one to the peak.");
    plot_curves("span", "sweep=length x=kernel_ns y=span_ns by=streams log=xy mark=launch_call_ns",
                "kernel length", "span", "Span by kernel length",
                "Where a line is flat, the host sets the pace and shorter kernels gain nothing.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "kernel_duration",
        .position = 2,
        .title = "Kernel duration",
        .question = "How long must kernels run before they overlap?",
        .meaning =
            "Streams cannot help kernels that end before the host has launched the next. Give each "
            "kernel more work, fuse short kernels, or launch them as a CUDA graph.",
        .keys = "sweep,streams,kernel_ns",
        .metrics = "span_ns,overlap_ns,peak,resolved_peak,launch_call_ns,kernel_run_ns,bare_launch_"
                   "ns,stamped_ratio",
    };
    const Option options[] = {
        {"streams", OPTION_COUNT, &usual_streams, 2, MAX_STREAMS, "that the findings are about"},
        {"kernels", OPTION_COUNT, &kernels, 1, 16, "in each stream"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
