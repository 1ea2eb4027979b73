/* Tries each behaviour on one GPU, and gathers what it finds as an experiment's results.
 * The results point into the behaviours, which must outlive them. */
#pragma once

#include "ruling.h"

typedef struct {
    Outcome ruling;
    double span_ns[SIDE_COUNT]; /* NaN if it was skipped */
    Text found[SIDE_COUNT];
    Text remark; /* the ratio of the spans where that counts, or why there is no ruling */
} BehaviourResult;

typedef struct {
    Bench bench;
    Behaviours behaviours;
    const char *traces; /* a folder for the median repeats, or NULL */
    BehaviourResult outcomes[MAX_BEHAVIOURS];
    Text disturbance; /* of any case, or "" */
    Results results;
} Survey;

/* Each returns an exit status. The first finds the GPU, and whether its launches block. */
int survey_start(Survey *survey, Error *error);
int survey_all(Survey *survey, Error *error);
