#include "stats.h"

#include <math.h>

static int rising_with_nan_last(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return ORDER_OF(a, b);
}

/* Counted from 1. The slack keeps 0.07 * 100 from rounding up to 8. */
static size_t rank_of(size_t count, double share) {
    size_t rank = (size_t)ceil(share * (double)count - 1e-9);
    return MIN(MAX(rank, 1), count);
}

double quantile(double *samples, size_t count, double share) {
    array_sort(samples, count, sizeof *samples, rising_with_nan_last);
    while (count > 0 && isnan(samples[count - 1]))
        count--;
    return count > 0 ? samples[rank_of(count, share) - 1] : (double)NAN;
}

Spread spread_of(double *samples, size_t count) {
    Spread spread;
    spread.q1 = quantile(samples, count, 0.25);
    spread.median = quantile(samples, count, 0.5);
    spread.q3 = quantile(samples, count, 0.75);
    return spread;
}

size_t median_index(const double *samples, size_t count) {
    size_t rank = rank_of(count, 0.5);
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        size_t up_to = 0;
        for (size_t j = 0; j < count; j++) {
            below += samples[j] < samples[i];
            up_to += samples[j] <= samples[i];
        }
        if (below < rank && rank <= up_to)
            return i;
    }
    return 0;
}

Spread ratio(Spread a, Spread b) {
    return (Spread){fmin(a.q1 / b.q3, a.q1 / b.q1), a.median / b.median,
                    fmax(a.q3 / b.q1, a.q3 / b.q3)};
}

Spread difference(Spread a, Spread b) {
    return (Spread){a.q1 - b.q3, a.median - b.median, a.q3 - b.q1};
}

Spread exactly(double value) {
    return (Spread){value, value, value};
}

Spread larger(Spread a, Spread b) {
    if (isnan(a.median) || isnan(b.median))
        return exactly(NAN);
    return (Spread){fmax(a.q1, b.q1), fmax(a.median, b.median), fmax(a.q3, b.q3)};
}
