// How soon does a high-priority stream get its turn?
//
// Priority decides whose blocks are placed next. It does not stop a block that is running, so an
// urgent kernel waits for one block's time, however large the grid is, and no less:
//
//     low, short blocks  [wave][wave][wave][wave]     low, long blocks  [      one wave      ]
//     high                     [!]                    high                                    [!]
//
// nvcc -O2 -arch=native -Icommon experiments/stream_priority.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { ORDINARY, HIGH, THREADS = 256, LARGE_COPIES = 3 };
static const char *const priorities[] = {"ordinary", "high"};
static cudaStream_t busy, urgent[2];
static int wave; /* the blocks that fill the GPU */
static bool has_priorities;

static int64_t grid_ns = 1600 * US;

/* The grid takes grid_ns whatever its waves: more waves mean shorter blocks. */
static void behind_grid(int priority, int waves) {
    Case *c = new_case("kernel,%s,%d", priorities[priority], waves);
    cudaStream_t s = urgent[priority];
    while (repeat(c)) {
        begin_timeline();
        spin<<<waves * wave, THREADS, 0, busy>>>(PROBE_AS("grid", spin, waves * wave, busy),
                                                 grid_ns / waves);
        launched();
        spin<<<1, THREADS, 0, s>>>(PROBE_AS("urgent", spin, 1, s), grid_ns / 10);
        launched();
        const Trace *trace = end_timeline(c);
        sample(c, "wait_ns",
               (double)(trace_work(trace, 1)->start_ns - trace_work(trace, 0)->start_ns));
    }
    if (waves == 8 || (waves == 1 && priority == HIGH))
        keep_trace(text("%s-%d", priorities[priority], waves).s,
                   text("%s priority behind %d wave%s of %s blocks", priorities[priority], waves,
                        waves > 1 ? "s" : "", TIME((double)grid_ns / waves))
                       .s);
}

static Spread behind_copies(int priority, char *device, const char *host, size_t bytes) {
    Case *c = new_case("copy,%s,", priorities[priority]);
    while (repeat(c)) {
        begin_timeline();
        for (int i = 0; i < LARGE_COPIES; i++)
            timed_copy(device, host, bytes, cudaMemcpyHostToDevice, busy);
        timed_copy(device + bytes, host, MIB, cudaMemcpyHostToDevice, urgent[priority]);
        const Op *copy = trace_work(end_timeline(c), LARGE_COPIES);
        sample(c, "wait_ns", (double)(copy->end_ns - copy->call_start_ns));
    }
    keep_trace(text("copy-%s", priorities[priority]).s,
               text("a 1 MiB upload with %s priority", priorities[priority]).s);
    return figure(c, "wait_ns");
}

static Spread waited(int priority, int waves) {
    return figure(find_case("kernel,%s,%d", priorities[priority], waves), "wait_ns");
}

static void judge(const char *id, Verdict verdict, Spread high, Spread ordinary,
                  const char *expected, const char *what) {
    finding(id, has_priorities ? verdict : SKIPPED, high.median, "ns", expected,
            "%s after %s with high priority and after %s without%s.", what, TIME(high.median),
            TIME(ordinary.median), has_priorities ? "" : ", but this device has no priorities");
}

static void run(void) {
    const Gpu *card = gpu();
    int least = 0, greatest = 0, per_sm = 0; /* a lower number is a higher priority */
    CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    has_priorities = greatest < least;
    CHECK(cudaStreamCreateWithPriority(&busy, cudaStreamNonBlocking, least));
    CHECK(cudaStreamCreateWithPriority(&urgent[ORDINARY], cudaStreamNonBlocking, least));
    CHECK(cudaStreamCreateWithPriority(&urgent[HIGH], cudaStreamNonBlocking, greatest));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, spin, THREADS, 0));
    wave = blocks_for_waves(card, per_sm, 1);

    for (int priority = ORDINARY; priority <= HIGH; priority++)
        for (int waves = 1; waves <= 32; waves *= 2)
            behind_grid(priority, waves);
    double whole = (double)grid_ns;
    judge(
        "many-waves",
        both(at_most(waited(HIGH, 8), 1.5 * whole / 8), at_least(waited(ORDINARY, 8), 0.8 * whole)),
        waited(HIGH, 8), waited(ORDINARY, 8),
        "Behind a grid of many waves, a high-priority kernel waits for one wave and an ordinary "
        "one for all.",
        text("Behind 8 waves of %s it started", TIME(whole / 8)).s);
    judge("long-blocks", at_least(waited(HIGH, 1), 0.8 * whole), waited(HIGH, 1),
          waited(ORDINARY, 1),
          "Behind long blocks, priority does not help: it stops nothing that is running.",
          text("Behind one wave of %s it started", TIME(whole)).s);

    const size_t bytes = 32 * MIB;
    char *host = NULL, *device = NULL;
    CHECK(cudaMallocHost((void **)&host, bytes));
    CHECK(cudaMalloc((void **)&device, bytes + MIB));
    Spread ordinary = behind_copies(ORDINARY, device, host, bytes);
    Spread high = behind_copies(HIGH, device, host, bytes);
    judge("copies", at_least(ratio(high, ordinary), 0.8), high, ordinary,
          "Priority does nothing for copies.",
          "Behind three uploads of 32 MiB, one of 1 MiB was done");
    fact("priority_levels", least - greatest + 1, "Stream priority levels");

    plot_timelines("kernels", "ordinary-8 high-8 high-1", "An urgent kernel behind a full GPU",
                   "The grid does the same work each time.");
    plot_curves("wait", "work=kernel x=waves y=wait_ns by=priority log=xy", "waves in the grid",
                "wait", "Time to start by block length",
                "More waves mean shorter blocks, and an earlier chance for the urgent kernel.");
    plot_timelines("copies", "copy-ordinary copy-high", "An urgent upload behind three large ones",
                   "The second stream's upload is the sliver.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "stream_priority",
        .position = 11,
        .title = "Stream priority",
        .question = "How soon does a high-priority stream get its turn?",
        .meaning = "Priority helps only when blocks end. Give background kernels many short blocks "
                   "rather than a few long ones. Copies need to be cut up by hand.",
        .keys = "work,priority,waves",
        .metrics = "wait_ns,span_ns",
    };
    const Option options[] = {{"grid-time", OPTION_TIME, &grid_ns, 800 * US, 100 * MS,
                               "how long the background grid runs"}};
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
