/* A SweepSet, judged. A Comparison points into the set, and owns all else until comparison_free,
 * which is safe after a failure. Each by_sweep has an item per sweep of the set. */
#pragma once

#include "sweep_set.h"

/* Each sweep is judged against the first and, if there are three or more, against their middle. */
typedef enum { AGAINST_BASELINE, AGAINST_REST, REFERENCE_COUNT } SweepReference;

typedef struct {
    ChangeKind kind;
    Change change;
    double from, to; /* over the cases that the two share */
} MetricDelta;

typedef struct {
    double value; /* over all its cases, or NaN */
    bool trusted;
    MetricDelta against[REFERENCE_COUNT];
} MetricValue;

/* A key metric of which some sweep measured a case. */
typedef struct {
    const KeyMetric *key;
    double threshold; /* as a step */
    size_t middle;    /* the sweep that stands for the rest */
    bool split;       /* as many sweeps lie to one side of the middle as with it */
    MetricValue *by_sweep;
} ComparedMetric;

typedef struct {
    ChangeKind kind;
    int shared, moved, noisy;    /* cases */
    const ComparedCase *example; /* the one that moved most, with its step and values */
    double step, from, to;
} CurveDelta;

/* One metric, over the cases of an experiment that have one value in their first key. */
typedef struct {
    const ComparedExperiment *experiment;
    const char *metric, *group;
    CurveDelta (*by_sweep)[REFERENCE_COUNT];
    bool moved; /* in any sweep */
} ComparedCurve;

/* A finding on which the sweeps do not all agree. */
typedef struct {
    const ComparedExperiment *experiment;
    const ComparedFinding *finding;
    bool reversed;   /* confirmed in one sweep and not seen in another */
    bool regression; /* in any sweep */
} VerdictMismatch;

typedef struct {
    int metrics[REFERENCE_COUNT][CHANGE_KIND_COUNT];
    int lost_findings[REFERENCE_COUNT];
    int disturbed, failed; /* experiments; failed counts those that another sweep has */
    bool odd, regression;
} SweepSummary;

typedef struct {
    const SweepSet *set;
    double threshold; /* a percentage for all key metrics and curves, or 0 for their own */
    ComparedMetric *metrics;
    ComparedCurve *curves;
    VerdictMismatch *mismatches;
    size_t metric_count, curve_count, curve_capacity, mismatch_count, mismatch_capacity;
    SweepSummary *by_sweep;
    bool compared;   /* two sweeps share a case */
    bool regression; /* in any sweep */
} Comparison;

bool comparison_make(Comparison *comparison, const SweepSet *set, double threshold, Error *error);
void comparison_free(Comparison *comparison);

size_t sweeps_judged(const Comparison *comparison, const ComparedMetric *metric,
                     SweepReference reference, ChangeKind kind);

/* A part of comparison_make. `scratch` holds a number per sweep. */
bool key_metrics_judge(Comparison *comparison, double *scratch, Error *error);
