#include "overlap.h"

#include "stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static size_t digit_of(int64_t ns, int shift) {
    return (size_t)(ns >> shift) % DIGITS;
}

/* A radix sort of times from 0 to `latest`. qsort takes most of the time for a large trace. */
static void sort_times(int64_t *times, int64_t *spare, size_t count, int64_t latest) {
    for (int shift = 0; shift < 63 && latest >> shift > 0; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[digit_of(times[i], shift) + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[places[digit_of(times[i], shift)]++] = times[i];
        memcpy(times, spare, count * sizeof *times);
    }
}

/* Both lists are sorted. At one moment, ends come before starts. */
static void walk(const int64_t *starts, const int64_t *ends, size_t count, int64_t trim_ns,
                 OverlapMetrics *metrics) {
    int64_t before = 0;
    int64_t counted_until = 0;
    for (size_t started = 0, ended = 0; ended < count;) {
        int64_t active = (int64_t)(started - ended);
        bool starts_next = started < count && starts[started] < ends[ended];
        int64_t now = starts_next ? starts[started++] : ends[ended++];
        metrics->peak = MAX(metrics->peak, active);
        if (active >= 1)
            metrics->busy_ns += now - before;
        if (active >= 2) {
            metrics->overlap_ns += now + trim_ns - MAX(before, counted_until);
            counted_until = now + trim_ns;
        }
        before = now;
    }
}

/* Operations run together for more than trim_ns exactly if they still meet when each ends
 * trim_ns early. The walk gives that time back to the overlaps that remain. */
bool overlap_longer_than(const Trace *trace, int64_t device, const int32_t *rows, size_t row_count,
                         int64_t trim_ns, OverlapMetrics *metrics, Error *error) {
    int64_t *starts = calloc(3 * row_count + 1, sizeof *starts);
    if (!starts)
        return OUT_OF_MEMORY(error);
    int64_t *ends = starts + row_count;
    int64_t *spare = ends + row_count;
    size_t count = 0;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (size_t i = 0; i < row_count; i++) {
        const Op *op = &trace->ops[rows ? (size_t)rows[i] : i];
        if (!op_is_work(op) || op->device != device)
            continue;
        first = MIN(first, op->start_ns);
        last = MAX(last, op->end_ns);
        if (op->end_ns - trim_ns > op->start_ns) {
            starts[count] = op->start_ns;
            ends[count++] = op->end_ns - trim_ns;
        }
    }
    /* Work that is too short to see still ran. */
    *metrics =
        first <= last ? (OverlapMetrics){.span_ns = last - first, .peak = 1} : (OverlapMetrics){0};
    for (size_t i = 0; i < count; i++) {
        starts[i] -= first;
        ends[i] -= first;
    }
    sort_times(starts, spare, count, metrics->span_ns);
    sort_times(ends, spare, count, metrics->span_ns);
    walk(starts, ends, count, trim_ns, metrics);
    free(starts);
    return true;
}

bool overlap_exact(const Trace *trace, int64_t device, OverlapMetrics *metrics, Error *error) {
    return overlap_longer_than(trace, device, NULL, trace->op_count, 0, metrics, error);
}

bool overlap_of_rows(const Trace *trace, int64_t device, const int32_t *rows, size_t count,
                     OverlapMetrics *metrics, Error *error) {
    return overlap_longer_than(trace, device, rows, count, 0, metrics, error);
}

bool overlap_resolved(const Trace *trace, int64_t device, int64_t tick_ns, OverlapMetrics *metrics,
                      Error *error) {
    OverlapMetrics exact;
    if (!overlap_exact(trace, device, &exact, error) ||
        !overlap_longer_than(trace, device, NULL, trace->op_count,
                             MAX(resolution_ns(tick_ns) - 1, 0), metrics, error))
        return false;
    metrics->busy_ns = exact.busy_ns;
    return true;
}

/* A launch reaches the GPU within a few microseconds of its call's return. */
#define LONG_RETURNED_NS (20 * US)

/* The work after `op`, or for NULL the first. NULL after the last. */
static const Op *next_work(const Trace *trace, const Op *op) {
    for (op = op ? op + 1 : trace->ops; op < trace->ops + trace->op_count; op++)
        if (op_is_work(op))
            return op;
    return NULL;
}

IdleSplit split_idle_time(const Trace *trace, int64_t queued_gap_ns) {
    IdleSplit split = {0};
    for (const Op *before = NULL, *op = NULL; (op = next_work(trace, before)); before = op) {
        int64_t gap = before ? op->start_ns - before->end_ns : 0;
        bool queued = !before || op->call_end_ns < before->end_ns - LONG_RETURNED_NS;
        int64_t own = queued ? gap : MIN(gap, queued_gap_ns);
        split.busy_ns += op->end_ns - op->start_ns;
        split.gpu_gaps_ns += own;
        split.host_wait_ns += gap - own;
    }
    return split;
}

bool median_gap(const Trace *trace, double *gap_ns, Error *error) {
    double *gaps = malloc((trace->op_count + 1) * sizeof *gaps);
    if (!gaps)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (const Op *before = NULL, *op = NULL; (op = next_work(trace, before)); before = op)
        if (before)
            gaps[count++] = (double)(op->start_ns - before->end_ns);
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
