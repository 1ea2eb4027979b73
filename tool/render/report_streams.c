/* What a GPU does with streams, in a sentence per question. The numbers decide the wording, and a
 * clause whose number the sweep lacks is left out. */
#include "report_answer.h"

#include "health/readings.h"
#include "words.h"

#include <math.h>

static const double min_ratio = 1.15; /* of two times, for the difference to be worth an effort */
static const Text nothing = {""};

static Text kernel_length(const StoredSweep *sweep) {
    static const char name[] = "kernel_duration";
    double two = sweep_finding(sweep, name, "overlap-begins");
    double four = sweep_lowest(sweep, name, "sweep=length streams=4 resolved_peak>3", "kernel_ns");
    double launch = sweep_fact(sweep, "launch_call_ns");
    double serial = sweep_lowest(sweep, name, "sweep=length streams>1", "kernel_ns");
    if (isnan(two))
        return isnan(serial) ? nothing : text("No two kernels overlapped, whatever their length.");
    return text("A kernel must last %s to overlap the next%s%s.", time_text(two).s,
                isnan(four) ? "" : text(", and %s for four to run at once", time_text(four).s).s,
                isnan(launch) ? "" : text(" (a launch takes %s)", time_text(launch).s).s);
}

static Text stream_count(const StoredSweep *sweep) {
    double queues = sweep_fact(sweep, "hardware_queues");
    double resident = sweep_fact(sweep, "resident_kernels");
    Text most = isnan(resident)
                    ? nothing
                    : text("; with one small kernel each, up to %.0f run at once", resident);
    if (isnan(queues))
        return nothing;
    if (queues < 2)
        return text("All streams share one hardware queue, so one that waits holds up the rest%s.",
                    most.s);
    return text("Up to %.0f streams advance independently, one per hardware queue%s.", queues,
                most.s);
}

/* A finding whose value is a ratio of two times. */
typedef struct {
    const char *id, *phrase;
} RatioCase;

/* "A (1.4×), B (3.2×) and C (2.0×)", of the cases that reach min_ratio or else of the others. */
static Text list_ratios(const StoredSweep *sweep, const char *experiment, const RatioCase *cases,
                        bool large) {
    Text list = nothing;
    Text last = nothing;
    for (; cases->id; cases++) {
        double value = sweep_finding(sweep, experiment, cases->id);
        if (isnan(value) || (value >= min_ratio) != large)
            continue;
        list = joined(list.s, ", ", last.s);
        last = text("%s (%.1f×)", cases->phrase, value);
    }
    return joined(list.s, large ? " and " : " or ", last.s);
}

static Text launch_order(const StoredSweep *sweep) {
    static const RatioCase cases[] = {{"many-streams", "more streams than queues"},
                                      {"short-kernels", "short kernels"},
                                      {"one-connection", "one hardware queue"},
                                      {"few-long-kernels", "a few streams of long kernels"},
                                      {NULL, NULL}};
    Text slower = list_ratios(sweep, "launch_order", cases, true);
    Text same = list_ratios(sweep, "launch_order", cases, false);
    if (!slower.s[0])
        return same.s[0] ? text("Launch order hardly matters, with %s.", same.s) : nothing;
    return text("Launch order matters: depth-first takes longer than breadth-first with %s%s%s.",
                slower.s, same.s[0] ? ", but not with " : "", same.s);
}

static Text grid_size(const StoredSweep *sweep) {
    static const char name[] = "grid_saturation";
    double knee = sweep_finding(sweep, name, "knee-small-blocks");
    double gain = sweep_finding(sweep, name, "arithmetic-gains-nothing");
    double blocks =
        sweep_lowest(sweep, name, text("shape=small_blocks waves>%f", knee - 1e-3).s, "blocks");
    if (isnan(knee))
        return nothing;
    return text("A grid leaves no room for an equal one once it fills over %.0f%% of the GPU%s%s.",
                100 * knee, isnan(blocks) ? "" : text(" (%.0f small blocks)", blocks).s,
                isnan(gain) ? "" : text("; full grids run %.2f× as fast in two streams", gain).s);
}

static Text worth_overlapping(const StoredSweep *sweep) {
    static const RatioCase cases[] = {{"unlike-units", "arithmetic beside a DRAM-bound kernel"},
                                      {"copy-hides", "a kernel beside a copy"},
                                      {"same-unit", "two FP32 kernels"},
                                      {"same-bandwidth", "two DRAM-bound ones"},
                                      {NULL, NULL}};
    Text gains = list_ratios(sweep, "kernel_interference", cases, true);
    Text none = list_ratios(sweep, "kernel_interference", cases, false);
    if (!gains.s[0])
        return none.s[0] ? text("Overlap gains nothing for %s.", none.s) : nothing;
    return text("Overlap speeds up %s%s%s.", gains.s, none.s[0] ? ", but not " : "", none.s);
}

static Text copies(const StoredSweep *sweep) {
    double gain = sweep_finding(sweep, "copy_overlap", "pipeline");
    double pinned = sweep_fact(sweep, "h2d_bytes_per_s");
    double pageable = sweep_fact(sweep, "pageable_h2d_bytes_per_s");
    Text rates =
        isnan(pinned + pageable)
            ? nothing
            : text("; pinned memory copies to the GPU at %.1f GB/s, and pageable at %.1f GB/s",
                   pinned / 1e9, pageable / 1e9);
    if (isnan(gain))
        return nothing;
    return text("Copying in, computing and copying out is %s%.1f× as fast in chunks over several "
                "streams%s.",
                gain < min_ratio ? "only " : "", gain, rates.s);
}

void describe_streams(const StoredSweep *sweep, Sentences *sentences) {
    add_sentence(sentences, "kernel_duration", kernel_length(sweep));
    add_sentence(sentences, "hardware_queues", stream_count(sweep));
    add_sentence(sentences, "launch_order", launch_order(sweep));
    add_sentence(sentences, "grid_saturation", grid_size(sweep));
    add_sentence(sentences, "kernel_interference", worth_overlapping(sweep));
    add_sentence(sentences, "copy_overlap", copies(sweep));
}
