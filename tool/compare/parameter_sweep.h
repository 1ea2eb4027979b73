/* A parameter sweep: the cases that lists such as --set n=4,8,16 stand for, and what each gave.
 * Start from a zeroed ParameterSweep, which owns all of it until parameter_sweep_free. */
#pragma once

#include "explain/explain.h"
#include "model/model.h"

/* Each list has two values or more, so the limit on cases is also one on lists. */
enum { MAX_SWEPT = 8, MAX_SWEPT_CASES = 1 << MAX_SWEPT };

typedef struct {
    Text name;
    Text *values; /* as typed, without the spaces around them */
    int count;
} SweptParameter;

typedef struct {
    Expectation expectation;
    Judgement judgement;
} JudgedExpectation;

typedef struct {
    OverlapMetrics metrics;
    int64_t resolved_peak;
    int64_t q1_span_ns, q3_span_ns; /* of a measurement's repeats, or else UNKNOWN */
    int64_t predicted_span_ns;      /* beside a measurement, or else UNKNOWN */
    Cause main_cause;
    struct {
        Cause cause;
        int64_t ns;
    } costs[CAUSE_COUNT];
    int cost_count;
    JudgedExpectation *expectations;
    int expectation_count;
    Pairs meta; /* of its trace: the source, the GPU and the warnings */
} SweptResult;

typedef struct {
    Pairs fixed; /* the settings that have one value */
    SweptParameter swept[MAX_SWEPT];
    int swept_count;
    int case_count; /* every combination. The last list varies fastest */
    SweptResult *results;
    int result_count; /* of the first cases */

    Text name;          /* of the scenario's file */
    Text predicted_for; /* the GPU of the predictions beside the measurements, or "" */
    const char *caveats[MAX_CAVEATS];
    int caveat_count;
} ParameterSweep;

void parameter_sweep_free(ParameterSweep *sweep);

int swept_value_index(const ParameterSweep *sweep, int case_index, int parameter);
const char *swept_value(const ParameterSweep *sweep, int case_index, int parameter);

/* "n=4 order=depth", without the parameter `left_out`, which may be NONE. */
Text swept_case_text(const ParameterSweep *sweep, int case_index, int left_out);

/* Fills zeroed Pairs, which the caller frees. */
bool swept_case_settings(const ParameterSweep *sweep, int case_index, Pairs *settings,
                         Error *error);

/* Puts the case in front of the error, and returns false. */
bool swept_case_failed(const ParameterSweep *sweep, int case_index, Error *error);

/* The first of a case's expectations that is not met, or NULL. */
const JudgedExpectation *unmet_expectation(const SweptResult *result);
