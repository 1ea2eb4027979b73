/* How much of a trace's work ran at the same time, and the idle time: between the kernels of a
 * chain, and inside a kernel that loses the GPU. An operation is active from its start up to, but
 * not at, its end. */
#pragma once

#include "trace.h"

typedef struct {
    int64_t span_ns;    /* first start to last end */
    int64_t busy_ns;    /* at least one active */
    int64_t overlap_ns; /* at least two active */
    int64_t peak;       /* the most at once */
} OverlapMetrics;

/* Exact metrics over the kernels, copies and memsets of one device. */
bool overlap_exact(const Trace *trace, int64_t device, OverlapMetrics *metrics, Error *error);

/* The same over only these rows, as indexes into Trace.ops. */
bool overlap_of_rows(const Trace *trace, int64_t device, const int32_t *rows, size_t count,
                     OverlapMetrics *metrics, Error *error);

/* Likewise, but operations count as concurrent only if they all run together for more than
 * `trim_ns`. With no `rows` it takes the first `row_count`. The busy time is then too short. */
bool overlap_longer_than(const Trace *trace, int64_t device, const int32_t *rows, size_t row_count,
                         int64_t trim_ns, OverlapMetrics *metrics, Error *error);

/* The metrics that verdicts may rest on. Operations count as concurrent only if they all run
 * together for at least two ticks of the timer. Span and busy time are still exact. */
bool overlap_resolved(const Trace *trace, int64_t device, int64_t tick_ns, OverlapMetrics *metrics,
                      Error *error);

/* The three parts add up to the span. */
typedef struct {
    int64_t busy_ns, gpu_gaps_ns, host_wait_ns;
} IdleSplit;

/* For kernels that run one after another. `queued_gap_ns` is the GPU's own gap between two kernels
 * that were both waiting. A gap is the host's beyond that, unless the launch had long returned. */
IdleSplit split_idle_time(const Trace *trace, int64_t queued_gap_ns);

/* The median gap between the kernels of such a chain. NaN if there are fewer than two. */
bool median_gap(const Trace *trace, double *gap_ns, Error *error);

/* The mean gap between kernels that run one after another. Empty kernels start anywhere within a
 * tick, so for them it is finer than the timer. A `spin` ends on a tick, and its gap reads low. */
double mean_gap_of(const Trace *trace);

/* The intervals in which a kernel really ran, as readings of the GPU's timer. */
enum { MAX_INTERVALS = 256 };
typedef struct {
    int count;
    uint64_t starts[MAX_INTERVALS], ends[MAX_INTERVALS];
} RunIntervals;

typedef struct {
    int count;
    double gap_ns, period_ns; /* medians, and NaN if there are too few gaps */
    double lost_share;
} Gaps;

Gaps gaps_between(const RunIntervals *intervals);

/* Adds a copy of `kernel` for each interval, of which only the first keeps the call's times.
 * The timer's reading `origin` is at kernel->start_ns. */
bool trace_add_intervals(Trace *trace, const Op *kernel, uint64_t origin,
                         const RunIntervals *intervals, Error *error);
