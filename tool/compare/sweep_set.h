/* Several stored sweeps, matched by experiment, case, finding and key metric, and then judged. Only
 * what a comparison needs is kept of each, so hundreds fit. A SweepSet owns all of it until
 * sweep_set_free, which is safe after a failure. Each by_sweep has an item per sweep. */
#pragma once

#include "change.h"
#include "health/health.h"
#include "id_map.h"
#include "results_read.h"

/* Each sweep is judged against the first and, if there are three or more, against their middle. */
typedef enum { AGAINST_BASELINE, AGAINST_REST, REFERENCE_COUNT } SweepReference;

typedef struct {
    int metrics[REFERENCE_COUNT][CHANGE_KIND_COUNT];
    int lost_findings[REFERENCE_COUNT];
    int disturbed, failed; /* experiments; failed counts those that are gone, or that another has */
    int new_warnings;      /* of its health, which the baseline or most other sweeps lack */
    bool odd, regression;
} SweepSummary;

/* A folder to compare. The caller sets the first three members, and keeps `folder` alive. */
typedef struct {
    const char *folder;
    Text label;
    bool repeated;      /* an earlier input is the same folder */
    StoredSweep stored; /* without the tables of an experiment that an earlier sweep has */
    Text no_result;     /* why it holds no experiment, or "" */
    Health health;
    SweepSummary summary;
} SweepInput;

/* What one sweep measured of one metric of one case. */
typedef struct {
    Spread spread;
    bool measured, disturbed;
    bool trusted;   /* undisturbed, and repeated often enough to show its spread */
    bool shortened; /* a total over less work than a full sweep does */
} MetricReading;

typedef struct CaseReadings {
    struct CaseReadings *next;
    const char *name;
    MetricReading by_sweep[];
} CaseReadings;

typedef struct ComparedCase {
    struct ComparedCase *next;
    Pairs keys;
    size_t index;
    size_t listed_by; /* the last sweep whose summary has it, counted from 1 */
    CaseReadings *metrics;
} ComparedCase;

typedef struct {
    ChangeKind kind;
    int shared, moved, noisy;    /* cases */
    const ComparedCase *example; /* the one that moved most, with its step and values */
    double step, from, to;
} CurveDelta;

/* One metric, over the cases of an experiment that have one value in their first key. */
typedef struct ComparedCurve {
    struct ComparedCurve *next;
    const char *metric, *group;
    bool moved; /* in any sweep */
    CurveDelta by_sweep[][REFERENCE_COUNT];
} ComparedCurve;

typedef struct {
    Verdict verdict;
    const char *measured; /* NULL if the sweep lacks this finding, or was disturbed */
} SweepVerdict;

typedef struct ComparedFinding {
    struct ComparedFinding *next;
    Text id, expected;
    bool control;
    size_t answers, counts[VERDICT_COUNT]; /* of sweeps */
    bool mismatched;                       /* they do not all agree */
    bool regression;                       /* in any sweep */
    SweepVerdict by_sweep[];
} ComparedFinding;

typedef enum { RESULT_ABSENT, RESULT_FAILED, RESULT_DISTURBED, RESULT_MEASURED } ResultState;

typedef struct {
    ResultState state;
    bool quick;
    const char *remark; /* why it failed, or its own warning, or NULL */
} ResultStatus;

typedef struct ComparedExperiment {
    struct ComparedExperiment *next;
    const char *name, *title;
    const StoredResults *first; /* of the first sweep that has it. If none does, only a name */
    size_t case_count;
    ComparedCase *cases;
    ComparedCurve *curves;
    ComparedFinding *findings;
    ResultStatus by_sweep[];
} ComparedExperiment;

/* What a key metric depends on decides how far it must move. */
typedef struct {
    const char *name;
    double size;  /* percent: the smallest change that matters in practice */
    double drift; /* percent, between two processes on a healthy machine: repeats do not show it */
    bool contended; /* a busy host slows most cases, so the quickest must have moved too */
    bool ticks;     /* it is read off the GPU's timer */
    bool of_host;   /* it follows the host or the bus, and not the GPU alone */
} MetricTolerance;

typedef enum {
    SOURCE_COMPARABLE,
    SOURCE_REDECLARED, /* the sweep means something else by this id, and is left out */
    SOURCE_UNSHARED,   /* it has no case in common with the experiment's first sweep */
} KeyMetricState;

/* One experiment's part in a key metric, as the first sweep to declare it there has it. */
typedef struct KeyMetricSource {
    struct KeyMetricSource *next;
    const ComparedExperiment *experiment;
    Text metric, filter;
    size_t declared_by;          /* the last sweep to do so, counted from 1 */
    const MetricReading **cases; /* the by_sweep of each that the filter chooses */
    size_t case_count;
    KeyMetricState by_sweep[];
} KeyMetricSource;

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

/* A metric that has a name and a better direction, and so can make a regression. */
typedef struct KeyMetric {
    struct KeyMetric *next;
    Text id, label; /* its unit is the end of its id */
    bool labelled;  /* by a key_metrics.csv, which then has the last word */
    MetricDirection better;
    const MetricTolerance *tolerance;
    KeyMetricSource *sources;
    bool judged;      /* some sweep measured a case of it. Otherwise the rest is zero */
    double threshold; /* as a step */
    size_t middle;    /* the sweep that stands for the rest */
    bool split;       /* as many sweeps lie to one side of the middle as with it */
    MetricValue by_sweep[];
} KeyMetric;

typedef struct {
    SweepInput *sweeps; /* those with results, of which the first is the baseline */
    SweepInput *empty;  /* those without */
    size_t count, empty_count;
    bool baseline_moved;             /* the first input is among the empty */
    ComparedExperiment *experiments; /* in the report's order */
    KeyMetric *key_metrics;          /* those of format 1 first, then as they were met */
    double threshold; /* a percentage for all key metrics and curves, or 0 for their own */
    bool compared;    /* two sweeps share a case */
    bool regression;  /* in any sweep */

    double *scratch; /* two numbers per sweep, for any function's own use */
    Table format1;   /* format1_key_metrics.csv */
    IdMap strings;
    void **allocations;
    size_t allocation_count, allocation_capacity;
} SweepSet;

bool sweep_set_read(SweepSet *set, const SweepInput *inputs, size_t count, Error *error);
bool sweep_set_judge(SweepSet *set, double threshold, Error *error);
void sweep_set_free(SweepSet *set);

size_t sweeps_with(const SweepSet *set, const ComparedExperiment *experiment, ResultState at_least);
size_t sweeps_judged(const SweepSet *set, const KeyMetric *metric, SweepReference reference,
                     ChangeKind kind);
const char *sweep_set_machine(const SweepSet *set, size_t sweep, const char *key);
/* Only then is a worse metric a regression: different GPUs differ. */
bool is_same_model(const SweepSet *set, size_t sweep, size_t other);
bool is_regression(const SweepSet *set, const KeyMetric *metric, size_t sweep,
                   SweepReference reference);
/* Disturbances are left out, as the experiments' states have them. */
const HealthItem *machine_warning(const SweepInput *input, HealthRule rule);
const CaseReadings *case_readings(const ComparedCase *compared, const char *name); /* or NULL */

/* `filter` is as in cases.h. Its words about the names in the comma list `ignored` do not count. */
bool case_passes(const ComparedCase *compared, const char *filter, const char *ignored);

/* The rest is shared by the files of this folder. */

/* Zeroed memory that lasts as long as the set, or NULL. NEW_BY_SWEEP is for a struct that ends in a
 * by_sweep. */
void *sweep_set_allocate(SweepSet *set, size_t size);
#define NEW_BY_SWEEP(set, pointer)                                                                 \
    sweep_set_allocate(set, sizeof *(pointer) + (set)->count * sizeof(pointer)->by_sweep[0])

/* Moves `link` along a list of those until `is_wanted` holds of *link, or else adds a zeroed item
 * at the end. *link is NULL if memory runs out. */
#define FIND_OR_ADD(set, link, is_wanted)                                                          \
    do {                                                                                           \
        while (*(link) && !(is_wanted))                                                            \
            (link) = &(*(link))->next;                                                             \
        *(link) = *(link) ? *(link) : NEW_BY_SWEEP(set, *(link));                                  \
    } while (0)

/* set->scratch has a value per sweep, or NaN. Finds the first sweep with their median, and returns
 * whether they are three or more. */
bool find_middle_sweep(const SweepSet *set, size_t *middle);

bool readings_match(const MetricReading *a, const MetricReading *b); /* of the same work */
bool samples_read(SweepSet *set, size_t sweep, const StoredResults *stored,
                  ComparedExperiment *experiment, Error *error);
bool key_metrics_read(SweepSet *set, size_t sweep, const StoredResults *stored,
                      const ComparedExperiment *experiment, Error *error);
bool key_metric_judge(SweepSet *set, KeyMetric *metric, Error *error);
