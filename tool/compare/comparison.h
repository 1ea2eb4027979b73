/* A Lineup, judged. A Comparison owns all of it until comparison_free, which is safe after a
 * failure. Each by_sweep has an item for each of the Lineup's sweeps. */
#pragma once

#include "headlines.h"
#include "lineup.h"

/* Each sweep is judged against the first and, if there are three or more, against their middle. */
typedef enum { BASELINE, REST, REFERENCE_COUNT } Reference;

typedef struct {
    ChangeKind outcome;
    Change change;
    double from, to; /* over the cases that the two share */
} Judgement;

typedef struct {
    double value; /* over all its cases, or NaN */
    bool trusted;
    Judgement against[REFERENCE_COUNT];
} Score;

typedef struct {
    const Headline *headline;
    double size;   /* as a step */
    size_t middle; /* the sweep that stands for the rest */
    bool split;    /* as many sweeps lie to one side of the middle as with it */
    Score *by_sweep;
} Figure;

typedef struct {
    ChangeKind outcome;
    int shared, moved, noisy; /* cases */
    const Setting *example;   /* the one that moved most, with its step and values */
    double step, from, to;
} Bend;

/* One metric, over the cases of an experiment that have one value in their first key. */
typedef struct {
    const Subject *subject;
    const char *metric, *group;
    Bend (*by_sweep)[REFERENCE_COUNT];
} Curve;

/* A finding on which the sweeps do not all agree. */
typedef struct {
    const Subject *subject;
    const Claim *claim;
    bool reversed;                   /* confirmed in one sweep and not seen in another */
    bool (*broken)[REFERENCE_COUNT]; /* by sweep: it is a regression there */
} Dispute;

typedef struct {
    int figures[REFERENCE_COUNT][CHANGE_KIND_COUNT];
    int broken[REFERENCE_COUNT]; /* findings */
    int disturbed, failed;       /* experiments; failed counts those that another sweep has */
    bool odd, regression;
} Standing;

typedef struct {
    Lineup lineup;
    double threshold; /* a percentage for all figures and curves, or 0 for their own */
    Figure *figures;
    Curve *curves;
    Dispute *disputes;
    size_t figure_count, curve_count, dispute_count;
    Standing *standings; /* by sweep */
    size_t regression_count;
    bool compared; /* two sweeps share a case */
} Comparison;

bool comparison_make(Comparison *comparison, const char *const *folders, size_t count,
                     double threshold, Error *error);
void comparison_free(Comparison *comparison);

/* Its steps, in order. */
bool figures_judge(Comparison *comparison, Error *error);
bool curves_judge(Comparison *comparison, Error *error);
bool disputes_find(Comparison *comparison, Error *error);

size_t figure_count_of(const Comparison *comparison, const Figure *figure, Reference reference,
                       ChangeKind outcome);
bool figure_differs(const Comparison *comparison, const Figure *figure); /* in any sweep */
bool curve_differs(const Comparison *comparison, const Curve *curve);    /* likewise */
bool dispute_is_regression(const Comparison *comparison, const Dispute *dispute);

/* The shortest time that the timers of both sweeps can vouch for. */
double shared_resolution_ns(const Lineup *lineup, size_t a, size_t b);
