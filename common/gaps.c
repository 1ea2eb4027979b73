#include "gaps.h"

#include "stats.h"

#include <math.h>
#include <stdlib.h>

/* A launch reaches the GPU within a few microseconds of its call's return. */
#define LONG_RETURNED_NS (20 * US)

IdleSplit split_idle_time(const Trace *trace, int64_t queued_gap_ns) {
    IdleSplit split = {0};
    const Op *previous = NULL;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        if (!op_is_work(op))
            continue;
        split.busy_ns += op->end_ns - op->start_ns;
        if (previous) {
            int64_t gap = op->start_ns - previous->end_ns;
            bool queued = op->call_end_ns < previous->end_ns - LONG_RETURNED_NS;
            int64_t own = queued ? gap : MIN(gap, queued_gap_ns);
            split.gpu_gaps_ns += own;
            split.host_wait_ns += gap - own;
        }
        previous = op;
    }
    return split;
}

bool median_gap(const Trace *trace, double *gap_ns, Error *error) {
    double *gaps = malloc((trace->op_count + 1) * sizeof *gaps);
    if (!gaps)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    const Op *previous = NULL;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        if (!op_is_work(op))
            continue;
        if (previous)
            gaps[count++] = (double)(op->start_ns - previous->end_ns);
        previous = op;
    }
    *gap_ns = quantile(gaps, count, 0.5);
    free(gaps);
    return true;
}

double mean_gap_of(const Trace *trace) {
    int64_t idle_ns = 0, gaps = 0;
    const Op *previous = NULL;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++) {
        if (op->kind != OP_KERNEL)
            continue;
        idle_ns += previous ? op->start_ns - previous->end_ns : 0;
        gaps += previous != NULL;
        previous = op;
    }
    return gaps > 0 ? round((double)idle_ns / (double)gaps) : (double)NAN;
}

Gaps gaps_between(const RunIntervals *intervals) {
    double lengths[MAX_INTERVALS];
    double periods[MAX_INTERVALS];
    int count = MAX(intervals->count - 1, 0);
    double lost = 0;
    for (int i = 0; i < count; i++) {
        lengths[i] = (double)(intervals->starts[i + 1] - intervals->ends[i]);
        lost += lengths[i];
        if (i > 0)
            periods[i - 1] = (double)(intervals->ends[i] - intervals->ends[i - 1]);
    }
    return (Gaps){count, quantile(lengths, (size_t)count, 0.5),
                  quantile(periods, (size_t)MAX(count - 1, 0), 0.5),
                  count > 0 ? lost / (double)(intervals->ends[count] - intervals->starts[0]) : 0};
}

bool trace_add_intervals(Trace *trace, const Op *kernel, uint64_t origin,
                         const RunIntervals *intervals, Error *error) {
    Op piece = *kernel;
    piece.id = UNKNOWN;
    for (int i = 0; i < intervals->count; i++) {
        piece.start_ns = kernel->start_ns + (int64_t)(intervals->starts[i] - origin);
        piece.end_ns = kernel->start_ns + (int64_t)(intervals->ends[i] - origin);
        if (!trace_add(trace, &piece, error))
            return false;
        piece.call_start_ns = piece.call_end_ns = UNKNOWN;
    }
    return true;
}
