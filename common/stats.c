#include "stats.h"

#include <math.h>
#include <strings.h>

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

static const char *const names[VERDICT_COUNT] = {"confirmed", "not seen", "inconclusive",
                                                 "skipped"};

const char *verdict_name(Verdict verdict) {
    return names[verdict];
}

bool verdict_parse(const char *name, Verdict *verdict) {
    for (int v = 0; v < VERDICT_COUNT; v++) {
        if (strcasecmp(name, names[v]) == 0) {
            *verdict = (Verdict)v;
            return true;
        }
    }
    return false;
}

/* NaN fails both comparisons, so a metric that is missing is inconclusive. */
Verdict at_least(Spread measured, double limit) {
    if (measured.q1 >= limit)
        return CONFIRMED;
    return measured.q3 < limit ? NOT_SEEN : INCONCLUSIVE;
}

Verdict at_most(Spread measured, double limit) {
    return at_least((Spread){-measured.q3, -measured.median, -measured.q1}, -limit);
}

Verdict between(Spread measured, double low, double high) {
    return both(at_least(measured, low), at_most(measured, high));
}

Verdict both(Verdict a, Verdict b) {
    if (a == NOT_SEEN || b == NOT_SEEN)
        return NOT_SEEN;
    return MAX(a, b);
}

int64_t resolution_ns(int64_t tick_ns) {
    return 2 * tick_ns;
}

Verdict if_resolved(Verdict verdict, double length_ns, int64_t tick_ns) {
    return length_ns >= (double)resolution_ns(tick_ns) ? verdict : INCONCLUSIVE;
}
