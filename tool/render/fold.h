/* Folds what is too small to see: it cuts each lane into columns, and sums up what happens in
 * each. A Fold borrows its lanes and owns its sums until fold_free. */
#pragma once

#include "lanes.h"

typedef struct {
    const Lanes *lanes;
    int columns;
    int64_t *sums;
} Fold;

/* A run of columns in which a lane mostly waited for one cause, or for `none`. */
typedef struct {
    Cause cause;
    bool proved;
    int first, count;
} WaitRun;

/* It takes in all the waits, and of the work (and the calls) what is shorter than `below_ns` or
 * in a shared lane. */
bool fold_make(Fold *fold, const Lanes *lanes, int columns, int64_t below_ns, bool with_calls,
               Error *error);
void fold_free(Fold *fold);

/* Each is the mean number in a column, so 0.5 is one operation for half of its time. */
double fold_busy(const Fold *fold, int lane, int column);
double fold_waiting(const Fold *fold, int lane, int column);
double fold_running(const Fold *fold, int column); /* all the device's work, whatever its length */

int64_t fold_count(const Fold *fold, int lane, int column); /* of those that start there */
int64_t fold_column_ns(const Fold *fold, int column);       /* where it starts, on the axis */

/* The run that starts at column `first`. */
WaitRun fold_wait_run(const Fold *fold, int lane, int first);
