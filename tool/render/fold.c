/* Folds what is too small to see: it sums up what happens in each column of each lane. */
#include "lanes.h"

#include <stdlib.h>

#define WHOLE (1 << 24) /* steps of a column, so that the sums are exact */

/* An edge touches the two columns past the end. */
double *fold_sums(const Lanes *lanes, int lane, int column) {
    return lanes->sums[lane * (lanes->columns + 2) + column];
}

Window fold_window(const Lanes *lanes, int first, int count) {
    double length = (double)length_of(lanes->window);
    int64_t from_ns = lanes->window.from_ns;
    return (Window){from_ns + (int64_t)(length * first / lanes->columns),
                    from_ns + (int64_t)(length * (first + count) / lanes->columns)};
}

/* The sums hold differences at first, so a stretch costs the same however long it is. Returns the
 * edge's column. */
static int add_edge(const Lanes *lanes, int lane, int sum, int64_t ns, int sign) {
    Window window = lanes->window;
    int64_t place = (int64_t)((double)(ns - window.from_ns) / (double)MAX(length_of(window), 1) *
                              lanes->columns * WHOLE);
    int column = (int)(place / WHOLE);
    double late = (double)(place % WHOLE) / WHOLE;
    fold_sums(lanes, lane, column)[sum] += sign * (1 - late);
    fold_sums(lanes, lane, column + 1)[sum] += sign * late;
    return column;
}

/* Returns the column in which it starts. */
static int add_stretch(const Lanes *lanes, int lane, int sum, Window part) {
    add_edge(lanes, lane, sum, part.to_ns, -1);
    return add_edge(lanes, lane, sum, part.from_ns, +1);
}

static void add_if_small(const Lanes *lanes, Stretch op, int64_t below_ns) {
    if (op.lane == NO_LANE || (length_of(op.part) >= below_ns && !lanes->items[op.lane].shared))
        return;
    int column = add_stretch(lanes, op.lane, FOLD_BUSY, op.part);
    fold_sums(lanes, op.lane, MIN(column, lanes->columns - 1))[FOLD_STARTS]++;
}

bool lanes_fold(Lanes *lanes, int columns, int64_t below_ns, bool with_calls, Error *error) {
    size_t cells = (size_t)(lanes->count + 1) * (size_t)(columns + 2);
    free(lanes->sums);
    lanes->sums = calloc(cells, sizeof *lanes->sums);
    lanes->columns = columns;
    if (!lanes->sums)
        return OUT_OF_MEMORY(error);
    for (int32_t row = 0; with_calls && (size_t)row < lanes->overview->trace->op_count; row++)
        add_if_small(lanes, call_stretch(lanes, row), below_ns);
    int32_t first_row = lanes->first_row[lanes->device];
    for (int32_t row = first_row; row != NO_ROW; row = lanes->next_row[row]) {
        Stretch work = work_stretch(lanes, row);
        add_if_small(lanes, work, below_ns);
        if (work.lane != NO_LANE && op_is_work(&lanes->ops[row]))
            add_stretch(lanes, lanes->count, FOLD_BUSY, work.part);
    }
    const Explanation *found = &lanes->overview->devices[lanes->device].explanation;
    for (size_t i = 0; i < found->wait_count; i++) {
        const Wait *wait = &found->waits[i];
        Stretch shown = wait_stretch(lanes, wait);
        if (shown.lane == NO_LANE)
            continue;
        add_stretch(lanes, shown.lane, FOLD_WAITING, shown.part);
        add_stretch(lanes, shown.lane, FOLD_BY_CAUSE + 2 * wait->cause + wait->proved, shown.part);
    }
    for (size_t cell = 1; cell < cells; cell++) /* each lane's differences add up to 0 */
        for (int sum = 0; sum < FOLD_STARTS; sum++)
            lanes->sums[cell][sum] += lanes->sums[cell - 1][sum];
    return true;
}

static double waiting_for(const double *sums, Cause cause, bool proved) {
    return sums[FOLD_BY_CAUSE + 2 * cause + proved];
}

/* Waits of under a tenth of the time are left out. The cause `so_far` stays while it has half as
 * much as any other, or a mix of causes would flicker and leave no room for a name. */
static Cause leading_cause(const double *sums, Cause so_far) {
    Cause leader = so_far;
    double longest = 2 * (waiting_for(sums, so_far, false) + waiting_for(sums, so_far, true));
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double waiting = waiting_for(sums, cause, false) + waiting_for(sums, cause, true);
        if (waiting > longest) {
            longest = waiting;
            leader = cause;
        }
    }
    return sums[FOLD_WAITING] < 0.1 ? CAUSE_NONE : leader;
}

WaitRun fold_wait_run(const Lanes *lanes, int lane, int first) {
    WaitRun run = {leading_cause(fold_sums(lanes, lane, first), CAUSE_NONE), .first = first};
    double balance = 0;
    for (; first + run.count < lanes->columns; run.count++) {
        const double *sums = fold_sums(lanes, lane, first + run.count);
        if (leading_cause(sums, run.cause) != run.cause)
            break;
        balance += waiting_for(sums, run.cause, true) - waiting_for(sums, run.cause, false);
    }
    run.proved = balance > 0;
    return run;
}
