// Why does a busy stream show regular gaps that nothing in its trace explains?
//
// Kernels of different processes do not share the GPU: they take turns of a few milliseconds. A
// profiler that traces one process shows the other's turns as gaps, or as slow kernels. A kernel
// that keeps reading the timer sees each one as a jump:
//
//     process 1  [####]      [####]      [####]
//     process 2        [####]      [####]
//
// nvcc -O2 -arch=native -Icommon experiments/context_gaps.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { ALONE, TWO_STREAMS, TWO_PROCESSES };
static const char *const settings[] = {"alone", "a second stream", "a second process"};
static cudaStream_t stream[2];
static Stretches *on_gpu;

/* What the two processes tell each other. */
typedef struct {
    int64_t busy_ns;
    Stretches stretches;
} Neighbour;
static Neighbour *neighbour;

static int64_t watch_ns = 40 * MS;
static int64_t least_gap_ns = 50 * US;

static __global__ void watch(Probe probe, int64_t ns, int64_t least_gap, Stretches *found) {
    uint64_t start = gpu_now();
    uint64_t last = start;
    int n = 0;
    found->starts[0] = start;
    for (int64_t reads = 0; (int64_t)(last - start) < ns && reads < ns && n + 1 < MAX_STRETCHES;
         reads++) {
        uint64_t now = gpu_now();
        if ((int64_t)(now - last) > least_gap) {
            found->ends[n++] = last;
            found->starts[n] = now;
        }
        last = now;
    }
    found->ends[n] = last;
    found->count = n + 1;
    store_stamp(probe, start, last);
}

static void prepare(void) {
    CHECK(cudaMalloc((void **)&on_gpu, sizeof *on_gpu));
    CHECK(cudaMemset(on_gpu, 0, sizeof *on_gpu));
    for (int s = 0; s < 2; s++)
        CHECK(cudaStreamCreate(&stream[s]));
    least_gap_ns = MOST(least_gap_ns, 2 * resolution_ns(gpu()->tick_ns));
}

static void neighbours_job(void) {
    if (!on_gpu)
        prepare();
    watch<<<1, 1, 0, stream[0]>>>(Probe{}, neighbour->busy_ns, least_gap_ns, on_gpu);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(&neighbour->stretches, on_gpu, sizeof *on_gpu, cudaMemcpyDeviceToHost));
}

/* The company is busy for `percent` of the time that we watch. */
static const Case *measure(int setting, int percent) {
    Case *c = new_case("%s,%g", settings[setting], percent / 100.0);
    neighbour->busy_ns = watch_ns * percent / 100;
    while (repeat(c)) {
        begin_timeline();
        watch<<<1, 1, 0, stream[0]>>>(PROBE(watch, 1, stream[0]), watch_ns, least_gap_ns, on_gpu);
        launched();
        if (setting == TWO_STREAMS) {
            spin<<<1, 1, 0, stream[1]>>>(PROBE(spin, 1, stream[1]), neighbour->busy_ns);
            launched();
        }
        if (setting == TWO_PROCESSES)
            ask_neighbour();
        CALL(cudaStreamSynchronize(stream[0]));
        bool with_neighbour = setting == TWO_PROCESSES && wait_for_neighbour();
        end_timeline(c);
        if (setting == TWO_PROCESSES && !with_neighbour) /* it has failed: no sample */
            continue;

        Stretches own;
        CHECK(cudaMemcpy(&own, on_gpu, sizeof own, cudaMemcpyDeviceToHost));
        if (setting != TWO_STREAMS)
            show_stretches(c, &own, with_neighbour ? &neighbour->stretches : NULL);
        Gaps gaps = gaps_between(&own);
        sample(c, "gaps", gaps.count);
        sample(c, "gap_ns", gaps.gap_ns);
        sample(c, "period_ns", gaps.period_ns);
        sample(c, "lost_share", gaps.lost_share);
    }
    return c;
}

static Text gaps_text(const Case *c) {
    if (isnan(median(c, "gaps")))
        return text("The second process failed midway");
    if (median(c, "gaps") == 0)
        return text("In %s the kernel saw no gap over %s", TIME(watch_ns), TIME(least_gap_ns));
    return text("The kernel lost %.1f%% of its time, in gaps of %s with a period of %s",
                100 * median(c, "lost_share"), TIME(median(c, "gap_ns")),
                TIME(median(c, "period_ns")));
}

static void with_second_process(void) {
    const char *expected =
        "Beside a second busy process, a kernel loses about half its time in regular gaps.";
    ask_neighbour(); /* it starts CUDA now, so that this does not disturb a measurement */
    if (!wait_for_neighbour()) {
        finding("second-process", SKIPPED, NAN, "", expected,
                "A second process could not use this GPU, as in exclusive mode or with too little "
                "memory.");
        plot_timelines("settings", "alone streams", "Alone and beside a second stream",
                       "A break in a bar is time off the GPU.");
        return;
    }
    for (int percent = 25; percent < 100 && !quick(); percent += 25)
        measure(TWO_PROCESSES, percent);
    const Case *c = measure(TWO_PROCESSES, 100);
    keep_trace("processes", "the same work in two processes");
    finding("second-process", gpu()->mps > 0 ? SKIPPED : between(figure(c, "lost_share"), 0.3, 0.7),
            median(c, "lost_share"), "ratio", expected, "%s%s.", gaps_text(c).s,
            gpu()->mps > 0 ? ": under MPS, processes share the GPU as streams do" : "");
    /* Turns shorter than --least-gap would read as two kernels at once. */
    Verdict turns = at_least(figure(c, "gaps"), 1) == CONFIRMED
                        ? at_most(figure(c, "resolved_peak"), 1)
                        : INCONCLUSIVE;
    finding(
        "processes-take-turns", gpu()->mps > 0 ? SKIPPED : turns, median(c, "resolved_peak"),
        "kernels",
        "The two processes never run at the same moment, though each uses one thread of the GPU.",
        "Between the gaps that were seen, at most %.0f of their kernels ran at once.",
        median(c, "resolved_peak"));
    fact("context_gap_ns", median(c, "gap_ns"), "Gap beside a second busy process");
    fact("context_period_ns", median(c, "period_ns"), "Period of those gaps");
    plot_timelines("settings", "alone processes streams",
                   "Alone, beside a second process and beside a second stream",
                   "Each process launches one kernel. A break in its bar is time off the GPU.");
    plot_bars("lost", "setting=a_second_process row=busy_share y=lost_share", "time lost",
              "Time lost by how long the other process is busy",
              "It takes turns only while it has work.");
}

static void run(void) {
    neighbour = (Neighbour *)shared_memory(sizeof *neighbour);
    long ours = start_neighbour(neighbours_job);
    gpu();
    prepare();

    const Case *alone = measure(ALONE, 0);
    keep_trace("alone", "alone");
    Verdict quiet = at_most(figure(alone, "gaps"), 0);
    if (quiet == NOT_SEEN && gpu()->watchdog) /* a display is another user */
        quiet = INCONCLUSIVE;
    finding("alone", quiet, median(alone, "lost_share"), "ratio",
            "With no other user of the GPU, a kernel runs without gaps.", "%s%s (%s).",
            gaps_text(alone).s,
            median(alone, "gaps") == 0
                ? ""
                : ", so something else uses this GPU: nvidia-smi may name it",
            describe_gpu_users(gpu(), "", ours).s);

    const Case *c = measure(TWO_STREAMS, 100);
    keep_trace("streams", "the same work in two streams of one process");
    finding("second-stream",
            quiet == CONFIRMED
                ? both(at_most(figure(c, "gaps"), 0), at_least(figure(c, "resolved_peak"), 2))
                : INCONCLUSIVE,
            median(c, "lost_share"), "ratio",
            "A second stream in the same process runs alongside and causes no gaps.",
            "%s, and %.0f kernels ran at once.", gaps_text(c).s, median(c, "resolved_peak"));
    with_second_process();
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "context_gaps",
        .position = 7,
        .title = "Context gaps",
        .question = "Why does a busy stream show regular gaps that nothing in its trace explains?",
        .meaning =
            "Another process has the GPU during the gaps, and a desktop counts as one. Stop it or "
            "give it another GPU, put the work into streams of one process, or use MPS. Nsight "
            "Systems shows whose turn it is with --gpuctxsw=true, run as administrator.",
        .keys = "setting,busy_share",
        .metrics = "gaps,gap_ns,period_ns,lost_share,resolved_peak",
    };
    const Option options[] = {
        {"watch", OPTION_TIME, &watch_ns, 10 * MS, 500 * MS, "how long each kernel watches"},
        {"least-gap", OPTION_TIME, &least_gap_ns, 5 * US, 5 * MS, "the shortest jump that counts"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
