#include "compare/change.h"

#include "check.h"

#include <math.h>

static Spread around(double median, double share) {
    return (Spread){median * (1 - share), median, median * (1 + share)};
}

static ChangeKind of_times(Spread from, Spread to, double percent) {
    return change_kind_of(change_between(from, to, 0), step_of_percent(percent), LOWER_IS_BETTER);
}

static void test_steps(void) {
    EXPECT_WITHIN(percent_of_step(step_between(100, 130, 0)), 29.999, 30.001);
    EXPECT_EQUAL(step_between(100, 200, 0), -step_between(200, 100, 0));
    EXPECT_EQUAL(step_between(0, 0, 0), 0);
    EXPECT_EQUAL(step_between(32, 96, 64), 0);
    EXPECT_WITHIN(step_between(0, 128, 64), log(2.99), log(3.01));
    EXPECT(isfinite(step_between(0, 1, 0)) && step_between(0, 1, 0) > 10);
    EXPECT(step_between(-200, -100, 0) > 0 && step_between(100, -100, 0) < 0);
}

static void test_outcomes(void) {
    Spread steady = around(100, 0.01);
    EXPECT_EQUAL(of_times(steady, around(108, 0.01), 10), CHANGE_SAME);
    EXPECT_EQUAL(of_times(steady, around(112, 0.01), 10), CHANGE_WORSE);
    EXPECT_EQUAL(of_times(around(112, 0.01), steady, 10), CHANGE_BETTER);
    EXPECT_EQUAL(of_times(steady, around(130, 0.2), 10), CHANGE_NOISY);
    EXPECT_EQUAL(of_times(steady, around(100, 0.2), 10), CHANGE_NOISY);
    EXPECT_EQUAL(of_times(steady, around(200, 0.2), 10), CHANGE_WORSE);
    EXPECT_EQUAL(change_kind_of((Change){-1, 0}, 0.1, HIGHER_IS_BETTER), CHANGE_WORSE);
    EXPECT_EQUAL(change_kind_of((Change){-1, 0}, 0.1, NO_DIRECTION), CHANGE_MOVED);
    EXPECT_EQUAL(change_kind_of((Change){5, HUGE_VAL}, 0.1, LOWER_IS_BETTER), CHANGE_NOISY);
    EXPECT_EQUAL(change_kind_of((Change){0, HUGE_VAL}, 0.1, LOWER_IS_BETTER), CHANGE_NOISY);
}

static void test_pools(void) {
    ChangePool agreeing = {0};
    ChangePool one_stray = {0};
    for (int i = 0; i < 16; i++) {
        pool_add(&agreeing, (Change){0.3, 0.4});
        pool_add(&one_stray, (Change){i == 0 ? 4.8 : 0, 0.01});
    }
    EXPECT_WITHIN(pool_change(&agreeing).noise, 0.0999, 0.1001);
    EXPECT_EQUAL(change_kind_of(pool_change(&agreeing), 0.2, LOWER_IS_BETTER), CHANGE_WORSE);
    EXPECT_WITHIN(pool_change(&one_stray).step, 0.2999, 0.3001);
    EXPECT_EQUAL(change_kind_of(pool_change(&one_stray), 0.2, LOWER_IS_BETTER), CHANGE_NOISY);
}

static void test_scatter(void) {
    double few[] = {0, 1, 2};
    double many[] = {0, 0.01, -0.01, 0.01, -0.01, 0.02, -0.02, 3, 5};
    EXPECT_EQUAL(scatter_of(few, COUNT_OF(few)), 0);
    EXPECT_WITHIN(scatter_of(many, COUNT_OF(many)), 0.05, 0.13);
}

/* Seven repeats, each anywhere within 20% of `centre`. */
static Spread drawn(double centre) {
    double samples[7];
    for (int i = 0; i < COUNT_OF(samples); i++)
        samples[i] = centre * (0.8 + (double)random_below(4000) / 1e4);
    return spread_of(samples, COUNT_OF(samples));
}

static void test_chance(void) {
    int alarms = 0;
    int caught = 0;
    for (int i = 0; i < 1000; i++) {
        alarms += change_kind_differs(of_times(drawn(100), drawn(100), 20));
        caught += of_times(drawn(100), drawn(200), 20) == CHANGE_WORSE;
    }
    EXPECT_WITHIN(alarms, 0, 15);
    EXPECT_WITHIN(caught, 990, 1000);
}

int main(void) {
    test_steps();
    test_outcomes();
    test_pools();
    test_scatter();
    test_chance();
    return 0;
}
