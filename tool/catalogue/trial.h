/* One case of a behaviour, measured or predicted, with each repeat judged. Start from a zeroed
 * Trial. It owns its trace, which trace_free releases, also after a failure. */
#pragma once

#include "results.h"
#include "scenario/scenario.h"

/* In the order of the summary's columns. MET is 1 for a repeat that met all its expectations. */
typedef enum { SPAN, BUSY, OVERLAP, PEAK, MET, METRIC_COUNT } Metric;
#define TRIAL_METRICS "span_ns,busy_ns,overlap_ns,peak,met"

typedef struct {
    const char *gpu; /* the profile to predict with, or NULL to measure */
    int device, repeats;
} Bench;

typedef struct {
    Scenario *scenario;
    Trace trace; /* the median repeat */
    Case runs;
    Text found; /* what the median repeat showed of its first unmet expectation, or of its first */
} Trial;

/* Returns an exit status, which is STATUS_USAGE if the GPU cannot hold the scenario. */
int trial_run(Trial *trial, const Bench *bench, const char *source, const Pairs *settings,
              Error *error);
