/* Order statistics. Every metric is one of the samples, so a median has a real run behind it. */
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
