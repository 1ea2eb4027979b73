/* Gathers the cases of all behaviours on one GPU as an experiment's results. Start from a zeroed
 * CatalogueRun, and read its behaviours. The results point into them, until behaviours_free. */
#pragma once

#include "case_run.h"

typedef struct {
    Outcome outcome;
    double span_ns[CASE_COUNT]; /* NaN if it was skipped */
    Text found[CASE_COUNT];     /* from case_describe */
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
