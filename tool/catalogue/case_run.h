/* One case of a behaviour, with each of its repeats judged, and the outcome of two such cases.
 * The caller measures or predicts the traces, and frees `median` with trace_free. */
#pragma once

#include "behaviour.h"
#include "results.h"
#include "results_read.h"

/* In the order of the summary's columns. `met` is 1 for a repeat that met all its expectations. */
typedef enum { METRIC_SPAN, METRIC_BUSY, METRIC_OVERLAP, METRIC_PEAK, METRIC_MET } CaseMetric;
#define CASE_METRICS "span_ns,busy_ns,overlap_ns,peak,met"

typedef struct {
    Scenario *scenario;
    Case metrics; /* of each repeat */
    Trace median; /* the repeat with the median span */
} CaseRun;

/* Adds a repeat, counted from 0, to the metrics of `case_run`, which is a CaseRun. */
bool case_add_repeat(const Trace *trace, int repeat, void *case_run, Error *error);

/* What the median repeat showed of its first unmet expectation, or else of its first. */
bool case_describe(const CaseRun *run, Text *sentence, Error *error);

Outcome behaviour_outcome(const Behaviour *behaviour, const Case *broken, const Case *fixed,
                          const Gpu *gpu);
