/* The statistics of a comparison: how far a metric moved, and whether that can be called.
 * A step is the logarithm of a ratio, so that twice and half are equally far, whichever sweep
 * comes first. */
#pragma once

#include "stats.h"

typedef enum {
    CHANGE_UNSHARED,
    CHANGE_SAME,
    CHANGE_NOISY,
    CHANGE_BETTER,
    CHANGE_WORSE,
    CHANGE_MOVED,
    CHANGE_DISTURBED,
    CHANGE_KIND_COUNT
} ChangeKind;
typedef enum { LOWER_IS_BETTER = -1, NO_DIRECTION, HIGHER_IS_BETTER } MetricDirection;

typedef struct {
    double step;
    double noise; /* a step that chance alone could give; infinite if nobody can say */
} Change;

/* Values no more than `floor` apart are equal, and none counts as nearer to zero than that. */
double step_between(double from, double to, double floor);
double step_of_percent(double percent);
double percent_of_step(double step);

/* Its noise is about three standard errors, for seven repeats. */
Change change_between(Spread from, Spread to, double floor);

/* Changes that measure the same thing. Start from a zeroed ChangePool. */
typedef struct {
    double count, steps, squared_steps, squared_noises;
} ChangePool;

void pool_add(ChangePool *pool, Change change);

/* The mean step. More members make less noise, as far as they agree with each other. */
Change pool_change(const ChangePool *pool);

/* The noise that the steps of many sweeps show by their own scatter, whatever a few odd ones do.
 * It is 0 for too few to tell. Overwrites `steps`. */
double scatter_of(double *steps, size_t count);

/* `size` is the smallest step that matters in practice. */
ChangeKind change_kind_of(Change change, double size, MetricDirection direction);
bool change_kind_differs(ChangeKind kind);
const char *change_kind_name(ChangeKind kind);
