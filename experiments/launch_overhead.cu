// Where does the time go in a loop of many short kernels?
//
// Events around 1000 × 4 launches give far more than the kernels' own time, and emptying the
// kernels does not remove the rest. Between two kernels the GPU needs a gap of its own, and then
// it may still have to wait for the host to launch the next:
//
//     host    [ launch 1 ][ launch 2 ][ launch 3 ]
//     stream               [1]..______[2]..______[3]
//
// The dots are the GPU's gap, and the line is its wait for the host.
//
// nvcc -O2 -arch=native -Icommon experiments/launch_overhead.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { PLAIN, ARGUMENTS, CODE, TEXTURE, NEW_TEXTURE, SYNC, SLOW_HOST, FUSED };
static const char *const variants[] = {
    "plain",       "4 KB of arguments",        "large kernel code",
    "a texture",   "a new texture each round", "a sync each round",
    "a slow host", "one fused kernel"};
typedef struct {
    char bytes[4000];
} Bulk;
static cudaStream_t stream;
static cudaEvent_t start, stop;
static cudaTextureObject_t texture;
static float *texels;

static int rounds;
static int64_t usual_ns = 1 * US;

static __global__ void with_arguments(Probe probe, int64_t ns, Bulk bulk) {
    stamp_after(probe, gpu_now(), ns + bulk.bytes[sizeof bulk - 1]);
}

/* 4096 more instructions, in a branch that never runs. */
static __global__ void with_code(Probe probe, int64_t ns, float *never) {
    uint64_t began = gpu_now();
    if (never) {
        float x = *never;
#pragma unroll
        for (int i = 0; i < 4096; i++)
            x = fmaf(x, x, (float)i);
        *never = x;
    }
    stamp_after(probe, began, ns);
}

static __global__ void with_texture(Probe probe, int64_t ns, cudaTextureObject_t zeros) {
    uint64_t began = gpu_now();
    stamp_after(probe, began, ns + (int64_t)tex1Dfetch<float>(zeros, 0));
}

static void create_texture(void) {
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {texels, cudaCreateChannelDesc<float>(), sizeof *texels};
    CALL(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
}

static void loop(int variant, int count, int64_t ns) {
    if (variant == FUSED) {
        spin<<<1, 32, 0, stream>>>(PROBE(spin, 1, stream), 4 * ns * count);
        launched();
        return;
    }
    for (int round = 0; round < count; round++) {
        for (int k = 0; k < 4; k++) {
            if (variant == ARGUMENTS)
                with_arguments<<<1, 32, 0, stream>>>(PROBE(with_arguments, 1, stream), ns, Bulk{});
            else if (variant == CODE)
                with_code<<<1, 32, 0, stream>>>(PROBE(with_code, 1, stream), ns, NULL);
            else if (variant == TEXTURE || variant == NEW_TEXTURE)
                with_texture<<<1, 32, 0, stream>>>(PROBE(with_texture, 1, stream), ns, texture);
            else
                spin<<<1, 32, 0, stream>>>(PROBE(spin, 1, stream), ns);
            launched();
            if (variant == SLOW_HOST) /* whatever a real program does between two launches */
                host_work(150 * US);
        }
        if (variant == SYNC || variant == NEW_TEXTURE) /* a texture in use must not be destroyed */
            STREAM_CALL(stream, cudaStreamSynchronize(stream));
        if (variant == NEW_TEXTURE) {
            CALL(cudaDestroyTextureObject(texture));
            create_texture();
        }
    }
}

/* A host's speed wanders, so the two loops take turns, 16 rounds of empty kernels at a time. */
static double against_plain(Case *c, int variant) {
    double ratios[15];
    begin_timeline();
    for (int i = 0; i < COUNT_OF(ratios); i++) {
        int64_t at[3] = {host_now_ns()};
        for (int turn = 1; turn <= 2; turn++) {
            loop(turn == 1 ? PLAIN : variant, 16, 0);
            CHECK(cudaStreamSynchronize(stream));
            at[turn] = host_now_ns();
        }
        ratios[i] = (double)(at[2] - at[1]) / (double)(at[1] - at[0]);
    }
    end_timeline(c);
    return quantile(ratios, COUNT_OF(ratios), 0.5);
}

static const Case *measure(const char *sweep, int variant, int count, int64_t ns) {
    Case *c = new_case("%s,%s,%ld", sweep, variants[variant], ns);
    while (repeat(c)) {
        if (variant != PLAIN && variant != SLOW_HOST)
            sample(c, "against_plain", against_plain(c, variant));
        /* Behind a long kernel all launches are queued in time, which leaves the GPU's own gap. */
        begin_timeline();
        spin<<<1, 32, 0, stream>>>(Probe{}, outlasting(1 * MS, 64 * launch_cost_ns()));
        loop(variant <= TEXTURE ? variant : PLAIN, 8, ns); /* the others would not stay queued */
        double queued_gap = (timer_is_coarse(gpu()) ? mean_gap_of : median_gap_of)(end_timeline(c));

        float ms = 0;
        begin_timeline();
        CHECK(cudaEventRecord(start, stream));
        loop(variant, count, ns);
        CHECK(cudaEventRecord(stop, stream));
        IdleSplit split = split_idle_time(end_timeline(c), (int64_t)queued_gap);
        CHECK(cudaEventElapsedTime(&ms, start, stop));
        sample(c, "events_ns", round(ms * 1e6));
        sample(c, "queued_gap_ns", queued_gap);
        sample(c, "gpu_gaps_ns", (double)split.gpu_gaps_ns);
        sample(c, "waiting_for_host_ns", (double)split.host_wait_ns);
        sample(c, "unexplained_ns",
               round(ms * 1e6) - (double)(split.busy_ns + split.gpu_gaps_ns + split.host_wait_ns));
    }
    return c;
}

/* Claims that a variant's loop takes `low` to `high` times as long as the plain one. */
static void compare(const char *id, int variant, double low, double high, const char *expected) {
    const Case *c = measure("variants", variant, rounds, usual_ns);
    Spread cost = figure(c, "against_plain");
    finding(id, between(cost, low, high), cost.median, "ratio", expected,
            "With empty kernels it took %.2f times as long as the plain loop; the whole loop took "
            "%s, with calls of %s and queued gaps of %s.",
            cost.median, TIME(median(c, "events_ns")), TIME(median(c, "launch_call_ns")),
            TIME(median(c, "queued_gap_ns")));
}

static void report_split(const char *id, Verdict verdict, const Case *c, const char *expected) {
    finding(id, verdict, median(c, "events_ns"), "ns", expected,
            "Of %s by events, the GPU was busy for %s, in its own gaps for %s and waiting for the "
            "host for %s.",
            TIME(median(c, "events_ns")), TIME(median(c, "busy_ns")),
            TIME(median(c, "gpu_gaps_ns")), TIME(median(c, "waiting_for_host_ns")));
}

static Spread share(const Case *c, const char *part) {
    return ratio(figure(c, part), figure(c, "events_ns"));
}

/* Launches pile up behind one long kernel, until a call has to wait for it to end. */
static void find_queue_depth(void) {
    const int64_t long_ns = outlasting(50 * MS, 3000 * launch_cost_ns());
    Case *c = new_case("queue,plain,0");
    while (repeat(c)) {
        int64_t until = host_now_ns() + long_ns;
        spin<<<1, 32, 0, stream>>>(Probe{}, long_ns);
        for (int waiting = 0; host_now_ns() < until; waiting++) {
            int64_t before = host_now_ns();
            spin<<<1, 32, 0, stream>>>(Probe{}, 0);
            if (host_now_ns() - before > long_ns / 5)
                sample(c, "depth", waiting);
        }
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }
    Spread depth = figure(c, "depth");
    finding("queue-depth", between(depth, 500, 2100), depth.median, "launches",
            "Launch calls block once about a thousand are waiting.", "Behind a running kernel, %s.",
            isnan(depth.median) ? "no queue was seen to fill"
                                : text("a call blocked with %.0f waiting", depth.median).s);
    fact("launch_queue_depth", depth.median, "Launches queued before a call blocks");
}

static void run(void) {
    gpu();
    rounds = rounds ? rounds : (quick() ? 250 : 1000);
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaMalloc((void **)&texels, sizeof *texels));
    CHECK(cudaMemset(texels, 0, sizeof *texels));
    create_texture();

    const Case *plain = measure("variants", PLAIN, rounds, usual_ns);
    Verdict idle = at_most(share(plain, "busy_ns"), 0.5);
    report_split("mostly-idle", if_resolved(idle, (double)usual_ns, gpu()->tick_ns), plain,
                 "In a loop of very short kernels the GPU is mostly idle.");
    const Case *empty = measure("length", PLAIN, rounds, 0);
    for (int64_t ns = 2 * US; ns <= 32 * US; ns *= quick() ? 4 : 2)
        measure("length", PLAIN, rounds, ns);
    const Case *lengthy = find_case("length,plain,%ld", 32 * US);
    report_split("empty-kernels",
                 at_least(ratio(figure(empty, "events_ns"), figure(plain, "events_ns")), 0.6),
                 empty, "Emptying the kernels hardly shortens the loop.");
    Verdict ahead = at_most(share(lengthy, "waiting_for_host_ns"), 0.02);
    report_split("host-keeps-ahead", if_outlasts(ahead, 32 * US, 2 * launch_cost_ns()), lengthy,
                 "With kernels of 32 µs the host keeps ahead, and only the GPU's own gaps remain.");

    const Case *slow = measure("reported", SLOW_HOST, MAX(rounds / 10, 10), 42 * US);
    report_split("slow-host", at_least(share(slow, "waiting_for_host_ns"), 0.6), slow,
                 "With 150 µs of host work between kernels of 42 µs, events mostly time the host.");
    const Case *emptied = measure("reported", SLOW_HOST, MAX(rounds / 10, 10), 0);
    report_split("slow-host-empty",
                 at_least(ratio(figure(emptied, "events_ns"), figure(slow, "events_ns")), 0.9),
                 emptied, "That loop is no shorter with empty kernels.");

    compare("arguments", ARGUMENTS, 0.9, 1.6,
            "Even 4 KB of arguments add only a little to each launch.");
    compare("code-size", CODE, 0.7, 1.4, "The size of a kernel's code makes little difference.");
    compare("texture", TEXTURE, 0.7, 1.4, "Using a texture object makes little difference.");
    compare("sync-each-round", SYNC, 1.1, HUGE_VAL,
            "A sync in the loop keeps the host from getting ahead.");
    compare(
        "new-texture", NEW_TEXTURE, 1.2, HUGE_VAL,
        "Creating the texture anew in each round, with the sync that it needs, slows the loop.");
    compare("fused", FUSED, 0, 0.6, "One fused kernel does away with most of the overhead.");
    Spread rest = share(plain, "unexplained_ns");
    control("parts-add-up", between(rest, -0.01, 0.01), rest.median, "ratio",
            "The three parts add up to the time between the events, within 1%.",
            "They left %s unexplained.", TIME(median(plain, "unexplained_ns")));
    int gaps = timer_is_coarse(gpu()) ? 31 : 1; /* a mean spans all the gaps of 8 rounds */
    double gap = median(gaps > 1 ? empty : lengthy, "queued_gap_ns");
    fact("stream_gap_ns", resolved(gaps * gap) / gaps, "Gap between queued kernels of a stream");
    find_queue_depth();

    const int drawn[] = {PLAIN, SYNC, FUSED};
    for (int i = 0; i < COUNT_OF(drawn); i++) {
        measure("picture", drawn[i], 3, usual_ns);
        keep_trace(text("loop-%d", i).s, variants[drawn[i]]);
    }
    plot_timelines("loops", "loop-0 loop-1 loop-2", "Three rounds of the loop",
                   "The kernels can only follow as fast as the host launches them.");
    plot_bars("variants", "sweep=variants row=variant y=busy_ns+gpu_gaps_ns+waiting_for_host_ns",
              "time", "Where the loop's time goes",
              "Each bar is the whole loop. The host's speed wanders from bar to bar, so the "
              "findings compare loops that take turns.");
    plot_bars("length", "sweep=length row=kernel_ns y=busy_ns+gpu_gaps_ns+waiting_for_host_ns",
              "time", "The plain loop by kernel length",
              "The wait for the host ends once a kernel and its gap outlast a launch call.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "launch_overhead",
        .position = 5,
        .title = "Launch overhead",
        .question = "Where does the time go in a loop of many short kernels?",
        .meaning = "Events time the whole loop, with every gap. Each launch costs the host some "
                   "microseconds however little its kernel does, and so does every other call in "
                   "the loop. Fuse kernels or use a graph, and move syncs and set-up out.",
        .keys = "sweep,variant,kernel_ns",
        .metrics = "events_ns,busy_ns,gpu_gaps_ns,waiting_for_host_ns,unexplained_ns,launch_call_"
                   "ns,queued_gap_ns,against_plain,depth",
    };
    const Option options[] = {
        {"rounds", OPTION_COUNT, &rounds, 10, 2000, "of four kernels: 1000, or 250 if quick"},
        {"kernel-time", OPTION_TIME, &usual_ns, 1, 50 * US, "how long each kernel runs"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
