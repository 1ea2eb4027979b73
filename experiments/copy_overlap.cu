// When do copies overlap with kernels, and with each other?
//
// A copy engine moves pinned memory by itself, one copy at a time, and most GPUs have one for each
// direction. Pageable memory has to go through a staging buffer, with the host's help. Work that is
// cut into chunks can keep both engines and the SMs busy at once:
//
//     stream 1  [up][kernel][down]
//     stream 2      [up]    [kernel][down]
//
// timed_copy is cudaMemcpyAsync with an event behind it.
//
// nvcc -O2 -arch=native -Icommon experiments/copy_overlap.cu common/*.c common/gpu/*.cu
#include "gpu/experiment.h"

enum { UP, DOWN, PINNED = 0, PAGEABLE = 1, MAX_CHUNKS = 32 };
static const char *const ways[2][2] = {{"pinned upload", "pinned download"},
                                       {"pageable upload", "pageable download"}};
static cudaStream_t stream[MAX_CHUNKS];
static char *host[2], *device; /* each has a half for uploads and a half for downloads */
static int way, way_stream;    /* of the pageable copy whose threshold is being searched for */
static const char *no_bus;
static int64_t largest = 64 * MIB;

static void copy(int memory, int direction, int64_t offset, int64_t bytes, int s, bool timed) {
    char *here = host[memory] + direction * largest + offset;
    char *there = device + direction * largest + offset;
    (timed ? timed_copy : untimed_copy)(
        direction == UP ? there : here, direction == UP ? here : there, bytes,
        direction == UP ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost, stream[s]);
}

static const Case *alone(int memory, int direction, int64_t bytes) {
    return find_case("size,%s,%ld,", ways[memory][direction], bytes);
}

static void sweep_sizes(int memory, int direction, const char *key, const char *label) {
    for (int64_t bytes = largest / 16384; bytes <= largest; bytes *= 2) {
        Case *c = new_case("size,%s,%ld,", ways[memory][direction], bytes);
        while (repeat(c)) {
            begin_timeline();
            copy(memory, direction, 0, bytes, 0, true);
            const Trace *trace = end_timeline(c);
            sample(c, "call_ns", (double)trace_work(trace, 0)->call_end_ns);
            sample(c, "bytes_per_s", round((double)bytes * 1e9 / span_of(trace)));
        }
    }
    fact(key, median(alone(memory, direction, largest), "bytes_per_s"), label);
}

static void sizes(void) {
    sweep_sizes(PINNED, UP, "h2d_bytes_per_s", "Pinned upload");
    sweep_sizes(PINNED, DOWN, "d2h_bytes_per_s", "Pinned download");
    sweep_sizes(PAGEABLE, UP, "pageable_h2d_bytes_per_s", "Pageable upload");
    sweep_sizes(PAGEABLE, DOWN, "pageable_d2h_bytes_per_s", "Pageable download");
    const Case *pinned = alone(PINNED, UP, largest), *pageable = alone(PAGEABLE, UP, largest);
    Spread gain = ratio(figure(pinned, "bytes_per_s"), figure(pageable, "bytes_per_s"));
    finding("pinned-is-faster", gpu()->integrated ? SKIPPED : at_least(gain, 1.1), gain.median,
            "ratio", "Across a bus, pinned memory copies faster than pageable.",
            "%s went up at %.1f GB/s against %.1f, and the call held the host for %s against %s%s.",
            SIZE(largest), median(pinned, "bytes_per_s") / 1e9,
            median(pageable, "bytes_per_s") / 1e9, TIME(median(pinned, "call_ns")),
            TIME(median(pageable, "call_ns")), no_bus);
}

/* A pinned upload, and then a copy in another stream. */
static const Case *pair(const char *name, int direction, int64_t bytes) {
    const int64_t half = largest / 2;
    Case *c = new_case("pair,%s,%ld,", name, bytes);
    while (repeat(c)) {
        begin_timeline();
        copy(PINNED, UP, 0, half, 0, true);
        copy(PINNED, direction, half, bytes, 1, true);
        const Trace *trace = end_timeline(c);
        sample(c, "first_end_ns",
               (double)MIN(trace_work(trace, 0)->end_ns, trace_work(trace, 1)->end_ns));
    }
    const char *other = direction == UP ? "one" : "a download";
    keep_trace(name, text("an upload of %s and %s of %s", SIZE(half), other, SIZE(bytes)).s);
    return c;
}

static void pairs(void) {
    const Case *same = pair("same-way", UP, largest / 2);
    Spread first = ratio(figure(same, "first_end_ns"), figure(same, "span_ns"));
    finding("same-way", at_most(first, 0.65), first.median, "ratio",
            "Two uploads in two streams take turns.",
            "One had ended after %s, and the other after %s.", TIME(median(same, "first_end_ns")),
            TIME(median(same, "span_ns")));
    Spread both_ways = figure(pair("both-ways", DOWN, largest / 2), "span_ns");
    double in_turn = median(alone(PINNED, UP, largest / 2), "span_ns") +
                     median(alone(PINNED, DOWN, largest / 2), "span_ns");
    Spread cost = ratio(both_ways, exactly(in_turn));
    finding("both-ways", gpu()->copy_engines < 2 ? SKIPPED : at_most(cost, 0.92), cost.median,
            "ratio", "With two copy engines or more, an upload and a download overlap.",
            "With %d engines they took %s, against %s for one and then the other.",
            gpu()->copy_engines, TIME(both_ways.median), TIME(in_turn));
    fact("both_ways_bytes_per_s", round((double)largest * 1e9 / both_ways.median),
         "Upload and download at once");
    pair("small", UP, 4 * KIB);
    pair("medium", UP, 51 * KIB);
}

static bool overtakes(Case *c, int64_t bytes) {
    begin_timeline();
    copy(PINNED, UP, 0, largest / 2, 0, true);
    copy(PINNED, UP, largest / 2, bytes, 1, true);
    const Trace *trace = end_timeline(c);
    return trace_work(trace, 1)->end_ns < trace_work(trace, 0)->end_ns;
}

/* Whether a pageable copy's call returns while the kernel ahead of it is still running. */
static bool returns_early(Case *c, int64_t bytes) {
    begin_timeline();
    spin<<<1, 32, 0, stream[0]>>>(PROBE(spin, 1, stream[0]), 2 * MS + bytes / 4);
    launched();
    copy(PAGEABLE, way, 0, bytes, way_stream, false);
    const Trace *trace = end_timeline(c);
    return trace_call(trace, 1)->call_end_ns < trace_call(trace, 0)->end_ns;
}

/* Claims that the largest size for which `holds` does is from `low` to `high`. */
static void threshold(const char *id, bool (*holds)(Case *, int64_t), int64_t step, int64_t most,
                      int64_t low, int64_t high, const char *key, const char *label,
                      const char *expected) {
    Case *c = new_case("threshold,%s,,", id);
    while (repeat(c))
        sample(c, "largest_bytes", (double)largest_that(holds, c, step, most));
    double found = median(c, "largest_bytes");
    finding(id, between(figure(c, "largest_bytes"), (double)low, (double)high), found, "bytes",
            expected, "Of sizes from %s to %s, the largest that did not wait was %s.", SIZE(step),
            SIZE(most), found > 0 ? SIZE(found) : "none");
    if (key)
        fact(key, found + (double)step <= (double)most ? found : NAN, label);
}

static void thresholds(void) {
    threshold(
        "small-behind-large", overtakes, KIB, 255 * KIB, 4 * KIB, 50 * KIB, "small_copy_bytes",
        "Largest upload that passes a running one",
        "A tiny upload passes a large one in another stream, but one of 51 KiB waits for it.");
    way = UP;
    threshold("pageable-upload", returns_early, 64 * KIB, largest / 4, 64 * KIB, largest / 8,
              "pageable_h2d_async_bytes", "Largest pageable upload that does not wait",
              "Only a large pageable upload holds the host until its stream's kernel ends.");
    way = DOWN;
    threshold("pageable-download", returns_early, KIB, 255 * KIB, 0, 0, "pageable_d2h_async_bytes",
              "Largest pageable download that does not wait",
              "Every pageable download holds the host until its stream's kernel ends.");
    way_stream = 1;
    threshold("pageable-other-stream", returns_early, MIB / 2, MIB, MIB, MIB, NULL, NULL,
              "A pageable download does not wait for a kernel in another stream.");
}

/* Each kernel fills the GPU, so only copies can hide behind it. */
static void compute(int s, int64_t ns) {
    int blocks = blocks_for_waves(gpu(), blocks_on_sm(gpu(), 256, 0), 1);
    spin<<<blocks, 256, 0, stream[s]>>>(PROBE_AS("kernel", spin, blocks, stream[s]), ns);
    launched();
}

/* Events behind many small copies would show in the time, so only a picture has them. */
static Spread pipeline(int memory, bool depth_first, int chunks, const char *picture) {
    int64_t bytes = largest / chunks;
    int64_t ns = (int64_t)fmin(median(alone(PINNED, UP, largest), "span_ns"), LONGEST_KERNEL_NS);
    Text name = text("%s %s-first", memory == PINNED ? "pinned" : "pageable",
                     depth_first ? "depth" : "breadth");
    Case *c = new_case("%s,%s,,%d", picture ? "picture" : "pipeline", name.s, chunks);
    while (repeat(c)) {
        begin_timeline();
        if (depth_first) {
            for (int s = 0; s < chunks; s++) {
                copy(memory, UP, s * bytes, bytes, s, picture);
                compute(s, ns / chunks);
                copy(memory, DOWN, s * bytes, bytes, s, picture);
            }
        } else {
            for (int s = 0; s < chunks; s++)
                copy(memory, UP, s * bytes, bytes, s, picture);
            for (int s = 0; s < chunks; s++)
                compute(s, ns / chunks);
            for (int s = 0; s < chunks; s++)
                copy(memory, DOWN, s * bytes, bytes, s, picture);
        }
        end_timeline(c);
    }
    if (picture)
        keep_trace(picture, chunks > 1 ? name.s : "in one piece");
    return figure(c, "elapsed_ns");
}

static void pipelines(void) {
    Spread depth[MAX_CHUNKS + 1], breadth[MAX_CHUNKS + 1], pageable[MAX_CHUNKS + 1];
    for (int chunks = 1; chunks <= MAX_CHUNKS; chunks *= 2) {
        depth[chunks] = pipeline(PINNED, true, chunks, NULL);
        breadth[chunks] = pipeline(PINNED, false, chunks, NULL);
        pageable[chunks] = pipeline(PAGEABLE, true, chunks, NULL);
    }
    pipeline(PINNED, true, 1, "whole");
    pipeline(PINNED, true, 4, "depth");
    pipeline(PINNED, false, 4, "breadth");
    pipeline(PAGEABLE, true, 4, "pageable");
    Spread gain = larger(ratio(depth[1], depth[8]), ratio(depth[1], breadth[8]));
    finding(
        "pipeline", gpu()->copy_engines < 1 ? SKIPPED : at_least(gain, 1.25), gain.median, "ratio",
        "With a copy engine, cutting the work into chunks hides copies behind kernels.",
        "With %d engines it took %s in one piece, and in 8 chunks %s depth-first and %s "
        "breadth-first.",
        gpu()->copy_engines, TIME(depth[1].median), TIME(depth[8].median), TIME(breadth[8].median));
    Verdict loses = at_least(ratio(pageable[8], depth[1]), 1);
    finding("pipeline-pageable", gpu()->integrated ? SKIPPED : loses, pageable[8].median, "ns",
            "With pageable memory, chunks do not even match pinned memory in one piece.",
            "8 chunks took %s%s.", TIME(pageable[8].median), no_bus);
}

static void run(void) {
    largest = MAX(bytes_that_fit(gpu(), largest, 2, 4), 16 * MIB);
    no_bus = gpu()->integrated ? ", but this GPU has no bus" : "";
    for (int s = 0; s < MAX_CHUNKS; s++)
        CHECK(cudaStreamCreateWithFlags(&stream[s], cudaStreamNonBlocking));
    CHECK(cudaMalloc((void **)&device, 2 * largest));
    CHECK(cudaMallocHost((void **)&host[PINNED], 2 * largest));
    host[PAGEABLE] = pageable_memory(2 * largest);
    sizes();
    pairs();
    thresholds();
    pipelines();
    control_timed_copies("control");
    plot_curves("rate", "sweep=size x=bytes y=bytes_per_s by=variant log=x", "size", "rate",
                "Copy rate by size", "Small copies are all overhead.");
    plot_curves("call", "sweep=size x=bytes y=call_ns by=variant log=xy", "size",
                "time in the call", "How long cudaMemcpyAsync holds the host",
                "Only with pinned memory is the call short at any size.");
    plot_timelines("pairs", "same-way both-ways", "Two copies in two streams",
                   "Copies that share an engine take turns.");
    plot_timelines("small", "small medium", "A small upload behind a large one",
                   "The second stream's copy is the sliver.");
    plot_timelines("pipeline", "whole depth breadth", "Upload, compute and download",
                   "With pinned memory, in one piece and in four chunks.");
    plot_timelines("pageable", "depth pageable", "The same pipeline with pageable memory",
                   "Each call holds the host, so the next stream gets no work.");
    plot_curves("chunks", "sweep=pipeline x=chunks y=elapsed_ns by=variant log=xy", "chunks",
                "time until all is done", "The pipeline by number of chunks",
                "Upload, kernels and download take about as long as each other, so the best case "
                "is a third.");
}

int main(int argc, char **argv) {
    static const About about = {
        .name = "copy_overlap",
        .position = 9,
        .title = "Copy overlap",
        .question = "When do copies overlap with kernels, and with each other?",
        .meaning = "Use pinned memory, and cut the work into a handful of chunks with a stream "
                   "each. Copies in one direction queue for one engine whatever their streams, so "
                   "keep large ones away from urgent small ones.",
        .keys = "sweep,variant,bytes,chunks",
        .metrics = "span_ns,elapsed_ns,call_ns,bytes_per_s,first_end_ns,largest_bytes,timed_ratio,"
                   "same_order,error_ns",
    };
    const Option options[] = {
        {"size", OPTION_SIZE, &largest, 16 * MIB, 512 * MIB, "of the largest copy"}};
    return experiment_main(argc, argv, &about, options, COUNT_OF(options), run);
}
