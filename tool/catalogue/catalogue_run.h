/* Gathers the cases of all behaviours on one GPU as an experiment's results. Start from a zeroed
 * CatalogueRun, and read its behaviours. The results point into them, until behaviours_free. */
#pragma once

#include "behaviour.h"
#include "results.h"
#include "results_read.h"
#include "scenario/outcome.h"

/* In the order of the summary's columns. `met` is 1 for a repeat that met all its expectations. */
typedef enum { METRIC_SPAN, METRIC_BUSY, METRIC_OVERLAP, METRIC_PEAK, METRIC_MET } CaseMetric;

/* One case of a behaviour, whose traces the caller measures or predicts. */
typedef struct {
    Scenario *scenario;
    Case metrics; /* of each repeat */
    Trace median; /* the repeat with the median span. The caller frees it */
} CaseRun;

/* Adds a repeat, counted from 0, to the metrics of `case_run`, which is a CaseRun. */
bool case_add_repeat(const Trace *trace, int repeat, void *case_run, Error *error);

Outcome behaviour_outcome(const Behaviour *behaviour, const Case *broken, const Case *fixed,
                          const Gpu *gpu);

typedef struct {
    Outcome outcome;
    double span_ns[CASE_COUNT];       /* NaN if it was skipped */
    Judgement judgements[CASE_COUNT]; /* of the median repeats */
    Text remark; /* the ratio of the spans where that counts, or why nothing was decided */
} BehaviourResult;

typedef struct {
    Behaviours behaviours;
    BehaviourResult by_behaviour[MAX_BEHAVIOURS];
    Text disturbance; /* of any case, or "". The caller sets it */
    Results results;
} CatalogueRun;

/* A scenario that is run first, to learn the GPU and whether its launches block. */
extern const char launch_check_scenario[];
bool catalogue_start(CatalogueRun *run, const CaseRun *launch_check, Error *error);

/* One of these for each behaviour. The first also labels the median traces, for their plot. */
bool catalogue_add(CatalogueRun *run, size_t behaviour, CaseRun cases[CASE_COUNT], Error *error);
void catalogue_skip(CatalogueRun *run, size_t behaviour, const char *reason);

/* Adds the findings. */
bool catalogue_finish(CatalogueRun *run, Error *error);
