// How large can two grids be and still run side by side?
//
// An SM holds blocks until its threads, registers or shared memory run out. The blocks that fit
// on the whole GPU at once are one wave. The first grid is placed completely before the second,
// so a large grid shares the GPU only in its last, partly filled wave:
//
//     half a wave each     one and a half waves each
//     SMs  [A]             SMs  [A][A][B]
//          [B]                  [A][B][B]
//
// nvcc -O2 -arch=native -Icommon experiments/grid_saturation.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

typedef struct {
    const char *id, *name;
    SpinKernel kernel;
    int threads, shared_bytes;
} Shape;

/* 0 stands for a single block. */
static const double sizes[] = {0, 0.03125, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75,
                               1, 1.5,     2,     2.5,  3,     3.5, 4,     4.5};
static cudaStream_t stream[2];
static int64_t block_ns = 200 * US;

static int blocks_in(double waves, const void *kernel, int threads, int shared_bytes) {
    int per_sm = 0;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, threads,
                                                        (size_t)shared_bytes));
    return blocks_for_waves(gpu(), per_sm, waves);
}

/* How long before the first grid's last block the second grid started. */
static double lead_of_second_grid(const Trace *trace) {
    int64_t last_start = 0;
    for (const Block *b = trace->blocks; b < trace->blocks + trace->block_count; b++)
        if (b->op == trace_work(trace, 0)->id)
            last_start = MAX(last_start, b->start_ns);
    return (double)(last_start - trace_work(trace, 1)->start_ns);
}

static Case *two_grids(Shape shape, double waves) {
    int blocks = blocks_in(waves, (const void *)shape.kernel, shape.threads, shape.shared_bytes);
    Case *c = new_case("timed,%s,%g", shape.name, waves);
    while (repeat(c)) {
        begin_timeline();
        for (int s = 0; s < 2; s++) {
            shape.kernel<<<blocks, shape.threads, shape.shared_bytes, stream[s]>>>(
                PROBE_AS("grid", shape.kernel, blocks, stream[s]), block_ns);
            launched();
        }
        const Trace *trace = end_timeline(c);
        sample(c, "blocks", blocks);
        sample(c, "lead_ns", lead_of_second_grid(trace));
    }
    return c;
}

static void sweep_shape(Shape shape, bool draw) {
    double knee_blocks = 0;
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const Case *c = two_grids(shape, sizes[i]);
        if (median(c, "span_ns") < 1.5 * (double)block_ns)
            knee_blocks = median(c, "blocks");
        if (draw && (sizes[i] == 0.5 || sizes[i] == 2 || sizes[i] == 2.5))
            keep_trace(text("half-waves-%g", 2 * sizes[i]).s,
                       text("two grids of %g waves", sizes[i]).s);
        if (draw && sizes[i] == 2.5)
            keep_blocks("half-waves-5");
    }
    double knee = knee_blocks / median(find_case("timed,%s,1", shape.name), "blocks");
    finding(shape.id, between(exactly(knee), 0.375, 0.5), knee, "waves",
            text("With %s, two grids run side by side up to half a wave each.", shape.name).s,
            "The knee was at %.3g waves, or %.0f blocks each.", knee, knee_blocks);
}

static void judge_tails(const Shape *shapes, int count) {
    Spread lead = exactly(-HUGE_VAL), tail = exactly(0);
    for (int i = 0; i < count; i++)
        for (int w = 0; w < COUNT_OF(sizes); w++) {
            const Case *c = find_case("timed,%s,%g", shapes[i].name, sizes[w]);
            lead = larger(lead, figure(c, "lead_ns"));
            if (sizes[w] >= 1)
                tail = larger(tail, figure(c, "resolved_overlap_ns"));
        }
    finding("tail-only", at_most(tail, 1.1 * (double)block_ns), tail.median, "ns",
            "Grids that fill the GPU overlap only in the tail, for one block's time at most.",
            "Grids of 1 to 4.5 waves of %s blocks overlapped for %s at most.", TIME(block_ns),
            TIME(tail.median));
    finding("placed-in-order", at_most(lead, 0.1 * (double)block_ns), lead.median, "ns",
            "One grid is placed completely before the next.",
            "The second grid started at most %s before the first grid's last block.",
            TIME(fmax(lead.median, 0)));
}

/* Kernels that spin for a set time gain from any overlap. Real work has to share the SMs. */
static void sweep_fixed_work(const char *work, const float4 *data, size_t count) {
    const int threads = 256;
    const void *kernel = data ? (const void *)read_memory : (const void *)arithmetic;
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        int blocks = blocks_in(sizes[i], kernel, threads, 0);
        Case *c = new_case("fixed-work,%s,%g", work, sizes[i]);
        while (repeat(c)) {
            double span[2];
            for (int streams = 1; streams <= 2; streams++) {
                begin_timeline();
                for (int k = 0; k < 2; k++) {
                    cudaStream_t s = stream[k % streams];
                    if (data) /* each kernel reads its own half */
                        read_memory<<<blocks, threads, 0, s>>>(PROBE(read_memory, blocks, s),
                                                               data + k * count, count, 256);
                    else
                        arithmetic<<<blocks, threads, 0, s>>>(PROBE(arithmetic, blocks, s), 20000);
                    launched();
                }
                span[streams - 1] = span_of(end_timeline(c));
            }
            sample(c, "blocks", blocks);
            sample(c, "speed_up", span[0] / span[1]);
        }
    }
    const Case *one = find_case("fixed-work,%s,0", work);
    Spread small = figure(one, "speed_up");
    Verdict gains = if_outlasts(at_least(small, 1.3), median(one, "span_ns"), 4 * launch_cost_ns());
    Spread full = figure(find_case("fixed-work,%s,4", work), "speed_up");
    finding(
        data ? "memory-gains-nothing" : "arithmetic-gains-nothing",
        both(gains, at_most(full, 1.15)), full.median, "ratio",
        text("A second stream speeds up %s work on a small grid, and not on a full GPU.", work).s,
        "The speed-up was %.2f with one block and %.2f with 4 waves.", small.median, full.median);
}

/* The same as `spin`, which gets a setting for its split that this must not share. */
static __global__ void newcomer(Probe probe, int64_t ns) {
    stamp_after(probe, gpu_now(), ns);
}

/* An SM splits one memory between L1 cache and shared memory, and must be empty to change that.
 * Says whether a second grid starts beside a first. Both have one block for each SM. */
static bool starts_beside(Case *c, int threads, int64_t shared_bytes) {
    int sms = gpu()->sm_count;
    begin_timeline();
    spin<<<sms, threads, 0, stream[0]>>>(PROBE_AS("no shared memory", spin, sms, stream[0]),
                                         block_ns);
    launched();
    newcomer<<<sms, threads, shared_bytes, stream[1]>>>(
        PROBE_AS("shared memory", newcomer, sms, stream[1]), block_ns);
    launched();
    return span_of(end_timeline(c)) < 1.75 * (double)block_ns;
}

/* A kernel needs a split for as many of its blocks as fit on an SM, which here is two. */
static bool fits_the_split(Case *c, int64_t bytes) {
    return starts_beside(c, gpu()->threads_per_sm / 2, bytes);
}

static const Case *with_carveout(int percent) {
    CHECK(cudaFuncSetAttribute(spin, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
    Case *c = new_case("split,carveout %d,", percent);
    while (repeat(c)) {
        int64_t fits = largest_that(fits_the_split, c, KIB, shared_bytes_for_blocks(gpu(), 2));
        /* The system keeps some shared memory for each block. */
        sample(c, "split_bytes", (double)(2 * (fits + gpu()->shared_bytes_reserved)));
        starts_beside(c, 128, 16 * KIB); /* the timeline that is kept */
    }
    return c;
}

static void sweep_split(const Gpu *card) {
    CHECK(cudaFuncSetAttribute(newcomer, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               card->shared_bytes_per_block));
    Spread waits = figure(with_carveout(cudaSharedmemCarveoutDefault), "span_ns");
    keep_trace("split-default", "the driver chooses the first grid's split");
    Spread shares = figure(with_carveout(100), "span_ns");
    keep_trace("split-largest", "the first grid asks for the largest split");
    Verdict verdict = has_shared_split(card) ? at_least(ratio(waits, shares), 1.5) : SKIPPED;
    finding(
        "shared-memory-split", verdict, waits.median, "ns",
        "A grid with 16 KiB of shared memory a block waits for one with none, on nearly empty SMs.",
        "The two took %s, and %s once the first asked for the largest split%s.", TIME(waits.median),
        TIME(shares.median), has_shared_split(card) ? "" : ", but this GPU has no split");
    Text steps = text("%s", "");
    double step = -1;
    for (int percent = 0; percent < 100; percent++) {
        if (percent * (card->shared_bytes_per_sm / 100.0) <= step)
            continue; /* the driver rounds a request up to the next step */
        double found = median(with_carveout(percent), "split_bytes");
        if (found > step)
            steps = text("%s%s%.0f", steps.s, step < 0 ? "" : " ", found);
        step = fmax(step, found);
    }
    text_fact("shared_split_steps_bytes", steps.s, "Steps of the shared-memory split");
}

static void run(void) {
    const Gpu *card = gpu();
    for (int s = 0; s < 2; s++)
        CHECK(cudaStreamCreate(&stream[s]));
    block_ns = outlasting(block_ns, 8 * launch_cost_ns());
    int much = scarce_shared_bytes(card, 128);
    CHECK(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, much));
    const Shape shapes[] = {
        {"knee-large-blocks", "large blocks", spin, card->threads_per_sm / 2, 0},
        {"knee-small-blocks", "small blocks", spin, 128, 0},
        {"knee-registers", "many registers", spin_with_registers, 128, 0},
        {"knee-shared-memory", "much shared memory", spin, 128, much}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        sweep_shape(shapes[i], i == 0);
    judge_tails(shapes, COUNT_OF(shapes));

    float4 *data = NULL;
    size_t bytes = (size_t)bytes_beyond_cache(card);
    CHECK(cudaMalloc((void **)&data, 2 * bytes));
    CHECK(cudaMemset(data, 1, 2 * bytes));
    sweep_fixed_work("arithmetic-bound", NULL, 0);
    sweep_fixed_work("memory-bound", data, bytes / sizeof *data);
    CHECK(cudaFree(data));
    sweep_split(card);

    plot_timelines("tails", "half-waves-1 half-waves-4 half-waves-5",
                   "Two equal grids in two streams",
                   "Each bar runs from a grid's first block to its last.");
    plot_blocks("blocks", "half-waves-5", "Where the blocks ran",
                "Two grids of 2.5 waves. The second gets only what the first leaves free.");
    plot_curves(
        "knee", "sweep=timed x=blocks y=span_ns by=shape log=xy", "blocks in each grid", "span",
        "The knee",
        "The span is flat while both grids fit. What a block needs decides where that ends.");
    plot_curves("overlap", "sweep=timed x=waves y=resolved_overlap_ns by=shape",
                "waves in each grid", "overlap", "Overlap by grid size",
                "Counted in waves, the shapes behave alike. A whole number of waves leaves no tail "
                "to share.");
    plot_curves("speed-up", "sweep=fixed-work x=blocks y=speed_up by=shape log=x",
                "blocks in each grid", "speed-up over one stream",
                "What a second stream gains with fixed work", "2 is a perfect gain and 1 is none.");
    plot_timelines("split", "split-default split-largest", "The shared-memory split",
                   "One small block on each SM, twice. The cure is "
                   "cudaFuncAttributePreferredSharedMemoryCarveout.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "grid_saturation",
        .position = 3,
        .title = "Grid saturation",
        .question = "How large can two grids be and still run side by side?",
        .meaning = "Streams fill room that one kernel leaves empty. A grid that fills the GPU "
                   "leaves none, and that is no fault: the GPU is already busy. Judge by total "
                   "time, not by overlap.",
        .keys = "sweep,shape,waves",
        .metrics = "blocks,span_ns,overlap_ns,resolved_overlap_ns,lead_ns,speed_up,split_bytes",
    };
    const Option options[] = {
        {"block-time", OPTION_TIME, &block_ns, 50 * US, 20 * MS, "how long each block runs"},
    };
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
