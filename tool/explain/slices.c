/* Time in which another process had the GPU. A trace proves it if it has that process's work.
 * Otherwise it shows as stalls of one length at regular times, between kernels or within one. */
#include "analysis.h"

#include <stdlib.h>

/* A kernel that takes many times as long as the same launch just before it was interrupted. */
static int64_t stretch_ns(const Analysis *a, int32_t previous, int32_t row) {
    const Op *op = &a->ops[row];
    const Op *last = &a->ops[previous == NO_ROW ? row : previous];
    bool same = op->kind == OP_KERNEL && last->kind == OP_KERNEL && op->blocks == last->blocks &&
                op->threads == last->threads &&
                (op->timing != TIMED_BY_PROFILER || op->name == last->name);
    return same && a->states[row].slowdown_cause == CAUSE_NONE &&
                   duration_of(op) > STRETCH_FACTOR * duration_of(last)
               ? duration_of(op) - duration_of(last)
               : 0;
}

/* No other process had the GPU while other work of this one ran. */
static int64_t stall_before_ns(const Analysis *a, int32_t row) {
    int64_t ns =
        a->states[row].call == NO_ROW || a->states[row].unlinked_wait ? 0 : unexplained_ns(a, row);
    int64_t start_ns = a->ops[row].start_ns;
    return ns >= MIN_STALL_NS && 2 * covered_ns(&a->busy, start_ns - ns, start_ns) < ns ? ns : 0;
}

/* Whether there are several stalls, and most are as long as the one before and a slice after it. */
static bool follow_stalls(Analysis *a, bool marks) {
    size_t stalls = 0;
    size_t regular = 0;
    for (size_t s = 0; s < a->stream_count; s++)
        a->streams[s].stalls = (StreamStalls){NO_ROW, 0, 0};
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        StreamStalls *stream = &a->streams[a->states[row].stream].stalls;
        int64_t stretch = stretch_ns(a, stream->previous, row);
        int64_t ns = MAX(stretch, stall_before_ns(a, row));
        stream->previous = row;
        if (ns < MIN_STALL_NS)
            continue;
        int64_t ended_ns = ns == stretch ? a->ops[row].end_ns : a->ops[row].start_ns;
        int64_t ran_ns = ended_ns - ns - stream->ended_ns;
        stalls++;
        regular += llabs(ns - stream->stall_ns) < ns / STALL_JITTER_PART && ran_ns > MIN_SLICE_NS &&
                   ran_ns < MAX_SLICE_NS;
        *stream = (StreamStalls){row, ns, ended_ns};
        if (marks && stretch < MIN_STALL_NS) {
            blame(a, row, CAUSE_TIME_SLICE, NO_ROW, false);
        } else if (marks) {
            a->states[row].slowdown_cause = CAUSE_TIME_SLICE;
            a->states[row].slowdown_ns = stretch;
        }
    }
    return regular >= MIN_REGULAR_STALLS && REGULAR_STALL_PART * regular >= stalls;
}

void find_slices(Analysis *a) {
    for (size_t i = 1; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int32_t other = a->running.rows[i - 1];
        int64_t after_ns = a->ops[row].start_ns - a->ops[other].end_ns;
        if (a->ops[other].process == a->ops[row].process || after_ns < 0 ||
            after_ns > MIN_SLICE_NS || !is_unexplained(a, row))
            continue;
        blame(a, row, CAUSE_TIME_SLICE, other, true);
        /* The stretches of one kernel share its call, which only the first has. */
        const Dependency *dep = last_dep_of(a, row);
        a->states[row].delay_proved |= dep && a->ops[row].correlation != UNKNOWN &&
                                       a->ops[dep->row].correlation == a->ops[row].correlation;
    }
    if (follow_stalls(a, false))
        follow_stalls(a, true);
}
