/* Order statistics, and the verdicts computed from them. Every statistic is one of the samples, so
 * a median has a real run behind it. */
#pragma once

#include "base.h"

/* The median, and the quartiles between which the middle half of the samples lie. */
typedef struct {
    double q1, median, q3;
} Spread;

/* The smallest sample that at least `share` (0 to 1) of the samples do not exceed.
 * Sorts `samples`. NaN samples are left out, and the result is NaN if none remains. */
double quantile(double *samples, size_t count, double share);

/* Sorts `samples`, as quantile does. */
Spread spread_of(double *samples, size_t count);

/* The first sample that has the median's value. `count` is at least 1. */
size_t median_index(const double *samples, size_t count);

/* a / b and a - b, with the widest spread that their quartiles allow. b is positive in a ratio. */
Spread ratio(Spread a, Spread b);
Spread difference(Spread a, Spread b);
Spread exactly(double value);

/* The larger of each metric: at_most holds for it if it holds for both. NaN if either is. */
Spread larger(Spread a, Spread b);

/* A claim is decided only when both quartiles lie on one side of its limit, so noise gives
 * "inconclusive" and not a coin toss. */
typedef enum { CONFIRMED, NOT_SEEN, INCONCLUSIVE, SKIPPED, VERDICT_COUNT } Verdict;

const char *verdict_name(Verdict verdict);
bool verdict_parse(const char *name, Verdict *verdict);

Verdict at_least(Spread measured, double limit);
Verdict at_most(Spread measured, double limit);
Verdict between(Spread measured, double low, double high);

/* Confirmed if both are, and not seen if either is. */
Verdict both(Verdict a, Verdict b);

/* The shortest time that a timer with this tick can vouch for: each of two timestamps may be a tick
 * early. */
int64_t resolution_ns(int64_t tick_ns);

/* For a claim about something `length_ns` long: inconclusive if the timer cannot resolve that. */
Verdict if_resolved(Verdict verdict, double length_ns, int64_t tick_ns);
