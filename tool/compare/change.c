#include "change.h"

#include <math.h>

enum { MIN_SWEEPS_FOR_SCATTER = 8 };

double step_between(double from, double to, double floor) {
    double distance = fabs(to - from);
    double nearer = fmax(fmin(fabs(from), fabs(to)), fmax(floor, 1e-9));
    return distance <= floor ? 0 : copysign(log1p(distance / nearer), to - from);
}

double step_of_percent(double percent) {
    return log1p(percent / 100);
}

double percent_of_step(double step) {
    return 100 * expm1(step);
}

Change change_between(Spread from, Spread to, double floor) {
    return (Change){
        step_between(from.median, to.median, floor),
        hypot(step_between(from.q1, from.q3, floor), step_between(to.q1, to.q3, floor))};
}

void pool_add(ChangePool *pool, Change change) {
    pool->count++;
    pool->steps += change.step;
    pool->squared_steps += change.step * change.step;
    pool->squared_noises += change.noise * change.noise;
}

Change pool_change(const ChangePool *pool) {
    double n = pool->count;
    double mean = pool->steps / n;
    double variance = n > 1 ? fmax(pool->squared_steps - n * mean * mean, 0) / (n - 1) : 0;
    return (Change){mean, fmax(sqrt(pool->squared_noises) / n, 2 * sqrt(variance / n))};
}

/* Six median deviations are four standard deviations, which one sweep in 15,000 exceeds. */
double scatter_of(double *steps, size_t count) {
    if (count < MIN_SWEEPS_FOR_SCATTER)
        return 0;
    double middle = quantile(steps, count, 0.5);
    for (size_t i = 0; i < count; i++)
        steps[i] = fabs(steps[i] - middle);
    return 6 * quantile(steps, count, 0.5);
}

/* A small step is "the same" only if the noise could not hide one of twice the size. */
ChangeKind change_kind_of(Change change, double size, MetricDirection direction) {
    if (fabs(change.step) <= size)
        return change.noise <= 2 * size ? CHANGE_SAME : CHANGE_NOISY;
    if (fabs(change.step) <= change.noise)
        return CHANGE_NOISY;
    if (direction == NO_DIRECTION)
        return CHANGE_MOVED;
    return (change.step > 0) == (direction == HIGHER_IS_BETTER) ? CHANGE_BETTER : CHANGE_WORSE;
}

bool change_kind_differs(ChangeKind kind) {
    return kind == CHANGE_BETTER || kind == CHANGE_WORSE || kind == CHANGE_MOVED;
}

const char *change_kind_name(ChangeKind kind) {
    static const char *const names[CHANGE_KIND_COUNT] = {
        "not compared", "same", "too noisy", "better", "worse", "changed", "disturbed"};
    return names[kind];
}
