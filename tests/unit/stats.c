#include "stats.h"

#include "check.h"

#include <math.h>

static void quartiles_ignore_an_outlier(void) {
    double samples[] = {12, 9000, 10, 14, 11, 13, 15};
    EXPECT_EQUAL(median_index(samples, 7), 5);
    Spread spread = spread_of(samples, 7);
    EXPECT(spread.q1 == 11 && spread.median == 13 && spread.q3 == 15);
}

static void missing_samples_are_left_out(void) {
    double samples[] = {NAN, 3, NAN, 1, 2};
    EXPECT_EQUAL(quantile(samples, 5, 0.5), 2);
    EXPECT_EQUAL(quantile(samples, 5, 1), 3);
    EXPECT(isnan(quantile(samples + 3, 2, 0.5)));
    EXPECT(isnan(quantile(samples, 0, 0.5)));
}

static void percentiles_are_nearest_rank(void) {
    double samples[100];
    for (int i = 0; i < 100; i++)
        samples[i] = 100 - i;
    for (int percent = 1; percent <= 100; percent++)
        EXPECT_EQUAL(quantile(samples, 100, percent / 100.0), percent);
}

static void the_median_repeat_has_the_median(void) {
    for (int round = 0; round < 500; round++) {
        double samples[20];
        size_t count = 1 + (size_t)random_below(20);
        for (size_t i = 0; i < count; i++)
            samples[i] = (double)random_below(8);
        double chosen = samples[median_index(samples, count)];
        EXPECT(chosen == quantile(samples, count, 0.5));
    }
}

static void noise_decides_nothing(void) {
    Spread slow = {19, 20, 21};
    Spread fast = {9, 10, 11};
    EXPECT(at_least(ratio(slow, fast), 1.5) == CONFIRMED);
    EXPECT(at_least(ratio(slow, fast), 2) == INCONCLUSIVE);
    EXPECT(at_least(ratio(slow, fast), 2.5) == NOT_SEEN);
    EXPECT(at_most(fast, 11) == CONFIRMED);
    EXPECT(at_most(fast, 9) == INCONCLUSIVE);
    EXPECT(at_most(fast, 8) == NOT_SEEN);
    EXPECT(between(difference(slow, fast), 8, 12) == CONFIRMED);
    EXPECT(between(difference(slow, fast), 9, 12) == INCONCLUSIVE);
    EXPECT(at_least(exactly(NAN), 0) == INCONCLUSIVE && at_most(exactly(NAN), 0) == INCONCLUSIVE);
    EXPECT(larger(fast, slow).q1 == 19 && isnan(larger(larger(fast, exactly(NAN)), slow).median));
    EXPECT(at_most(larger(exactly(0), (Spread){0, 0, 1}), 0) == INCONCLUSIVE);
    EXPECT(both(CONFIRMED, INCONCLUSIVE) == INCONCLUSIVE &&
           both(INCONCLUSIVE, NOT_SEEN) == NOT_SEEN);
}

static void a_coarse_timer_cannot_vouch_for_short_kernels(void) {
    EXPECT(if_resolved(CONFIRMED, 1000, 32) == CONFIRMED);
    EXPECT(if_resolved(CONFIRMED, 1000, 1024) == INCONCLUSIVE);
    EXPECT(if_resolved(NOT_SEEN, 2047, 1024) == INCONCLUSIVE);
    EXPECT(if_resolved(NOT_SEEN, 2048, 1024) == NOT_SEEN);
}

int main(void) {
    quartiles_ignore_an_outlier();
    missing_samples_are_left_out();
    percentiles_are_nearest_rank();
    the_median_repeat_has_the_median();
    noise_decides_nothing();
    a_coarse_timer_cannot_vouch_for_short_kernels();
    return 0;
}
