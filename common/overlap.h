/* How much of a trace's work ran at the same time. An operation is active from its start up to,
 * but not at, its end. */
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

/* The metrics that verdicts may rest on. Operations count as concurrent only if they all run
 * together for at least two ticks of the timer. Span and busy time are still exact. */
bool overlap_resolved(const Trace *trace, int64_t device, int64_t tick_ns, OverlapMetrics *metrics,
                      Error *error);
