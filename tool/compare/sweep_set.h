/* Several stored sweeps, matched by experiment, case, finding and key metric. Only what a
 * comparison needs is kept of each, so hundreds fit. A SweepSet owns all of it until
 * sweep_set_free, which is safe after a failed read. Each by_sweep has an item per sweep. */
#pragma once

#include "change.h"
#include "results_read.h"

/* A folder to compare. The caller sets the first three members, and keeps `folder` alive. */
typedef struct {
    const char *folder;
    Text label;
    bool repeated; /* an earlier input is the same folder */
    Pairs machine;
    bool recorded;  /* a copy of a sweep that ships with streamscope */
    Text no_result; /* why it holds no experiment, or "" */
} SweepInput;

/* What one sweep measured of one metric of one case. */
typedef struct {
    Spread spread;
    bool measured, disturbed;
    bool trusted;   /* undisturbed, and repeated often enough to show its spread */
    bool shortened; /* a total over less work than a full sweep does */
} MetricReading;

typedef struct {
    char *name;
    MetricReading *by_sweep;
} CaseReadings;

typedef struct {
    Pairs keys;
    size_t listed_by; /* the last sweep whose summary has it, counted from 1 */
    CaseReadings *metrics;
    size_t metric_count, metric_capacity;
} ComparedCase;

typedef struct {
    Verdict verdict;
    char *measured; /* NULL if the sweep lacks this finding, or was disturbed */
} SweepVerdict;

typedef struct {
    Text id, expected;
    bool control;
    SweepVerdict *by_sweep;
} ComparedFinding;

typedef enum { RESULT_ABSENT, RESULT_FAILED, RESULT_DISTURBED, RESULT_MEASURED } ResultState;

typedef struct {
    ResultState state;
    bool quick;
    char *remark; /* why it failed, or its own warning, or NULL */
} ResultStatus;

typedef struct {
    Text name, title, question;
    int64_t position;
    bool catalogue;
    Table plots; /* of the first sweep that has it */
    ResultStatus *by_sweep;
    ComparedCase *cases;
    ComparedFinding *findings;
    size_t case_count, case_capacity, finding_count, finding_capacity;
} ComparedExperiment;

/* What a key metric depends on decides how far it must move. */
typedef struct {
    const char *name;
    double size;  /* percent: the smallest change that matters in practice */
    double drift; /* percent, between two processes on a healthy machine: repeats do not show it */
    bool contended; /* a busy host slows most cases, so the quickest must have moved too */
    bool ticks;     /* it is read off the GPU's timer */
} MetricTolerance;

typedef enum {
    SOURCE_COMPARABLE,
    SOURCE_REDECLARED, /* the sweep means something else by this id, and is left out */
    SOURCE_UNSHARED,   /* it has no case in common with the experiment's first sweep */
} KeyMetricState;

/* One experiment's part in a key metric, as the first sweep to declare it there has it. */
typedef struct {
    Text experiment, metric;
    Text filter;        /* words for case_passes */
    size_t declared_by; /* the last sweep to do so, counted from 1 */
    KeyMetricState *by_sweep;
    CaseReadings *cases; /* those chosen, whose strings and readings the experiment owns */
    size_t case_count;
} KeyMetricSource;

/* A metric that has a name and a better direction, and so can make a regression. */
typedef struct {
    Text id, label; /* its unit is the end of its id */
    bool migrated;  /* no key_metrics.csv has given it a label */
    MetricDirection better;
    const MetricTolerance *tolerance;
    KeyMetricSource *sources;
    size_t source_count, source_capacity, case_count;
} KeyMetric;

typedef struct {
    SweepInput *sweeps;              /* those with results, of which the first is the baseline */
    SweepInput *empty;               /* those without */
    bool baseline_moved;             /* the first input is among the empty */
    ComparedExperiment *experiments; /* in the report's order */
    KeyMetric *key_metrics;          /* those of format 1 first, then as they were met */
    size_t count, empty_count, experiment_count, experiment_capacity;
    size_t key_metric_count, key_metric_capacity;
} SweepSet;

bool sweep_set_read(SweepSet *set, const SweepInput *inputs, size_t count, Error *error);
void sweep_set_free(SweepSet *set);

ComparedExperiment *sweep_set_experiment(const SweepSet *set, const char *name); /* or NULL */
size_t sweeps_with(const SweepSet *set, const ComparedExperiment *experiment, ResultState at_least);
const char *sweep_set_machine(const SweepSet *set, size_t sweep, const char *key);

const CaseReadings *case_readings(const ComparedCase *compared, const char *name); /* or NULL */
bool readings_match(const MetricReading *a, const MetricReading *b); /* of the same work */

/* `word` is "key=a+b", with _ for a space, as in a plot's SPEC; or "key>number". */
bool case_passes(const ComparedCase *compared, const char *word);

/* Parts of sweep_set_read: two for each experiment of each sweep, and one after them all. */
bool samples_read(const SweepSet *set, size_t sweep, const StoredResults *stored,
                  ComparedExperiment *experiment, Error *error);
bool key_metrics_read(SweepSet *set, size_t sweep, const StoredResults *stored, Error *error);
bool key_metrics_choose_cases(SweepSet *set, Error *error);
