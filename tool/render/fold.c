#include "fold.h"

#include <stdlib.h>

/* A lane has a row of sums for each cause as suggested and as proved, and then these. */
enum { BUSY = 2 * CAUSE_COUNT, COUNT, ROWS };
#define WHOLE (1 << 24) /* of a column, so that the sums are exact */

/* The lane after the last is the whole device. An edge touches the two cells past the end. */
static int64_t *row_of(const Fold *fold, int lane, int row) {
    return fold->sums + (ptrdiff_t)(lane * ROWS + row) * (fold->columns + 2);
}

static int64_t place_of(const Fold *fold, int64_t ns) {
    Window window = fold->lanes->tracks->window;
    return (int64_t)((double)(ns - window.from_ns) / (double)MAX(length_of(window), 1) *
                     fold->columns * WHOLE);
}

/* A row holds differences until add_up, so a stretch costs the same however long it is. */
static void add_edge(int64_t *row, int64_t place, int sign) {
    row[place / WHOLE] += sign * (WHOLE - place % WHOLE);
    row[place / WHOLE + 1] += sign * (place % WHOLE);
}

static void add_stretch(const Fold *fold, int lane, int row, Window part) {
    add_edge(row_of(fold, lane, row), place_of(fold, part.from_ns), +1);
    add_edge(row_of(fold, lane, row), place_of(fold, part.to_ns), -1);
}

static void add_up(int64_t *row, int columns) {
    for (int c = 1; c < columns; c++)
        row[c] += row[c - 1];
}

static void add_if_small(const Fold *fold, int lane, Window part, int64_t below_ns) {
    if (length_of(part) >= below_ns && !fold->lanes->items[lane].shared)
        return;
    add_stretch(fold, lane, BUSY, part);
    row_of(fold, lane, COUNT)[MIN(place_of(fold, part.from_ns) / WHOLE, fold->columns - 1)]++;
}

bool fold_make(Fold *fold, const Lanes *lanes, int columns, int64_t below_ns, bool with_calls,
               Error *error) {
    size_t cells = (size_t)(lanes->count + 1) * ROWS * (size_t)(columns + 2);
    *fold = (Fold){lanes, columns, calloc(cells, sizeof *fold->sums)};
    if (!fold->sums)
        return OUT_OF_MEMORY(error);
    const Trace *trace = lanes->tracks->overview->trace;
    Window part = {0};
    for (int32_t row = 0; with_calls && (size_t)row < trace->op_count; row++) {
        int lane = lanes_call(lanes, row, &part);
        if (lane != NO_LANE)
            add_if_small(fold, lane, part, below_ns);
    }
    for (int32_t row = lanes->first_row; row != NO_ROW; row = lanes->tracks->next_row[row]) {
        int lane = lanes_work(lanes, row, &part);
        if (lane == NO_LANE)
            continue;
        add_if_small(fold, lane, part, below_ns);
        if (op_is_work(&trace->ops[row]))
            add_stretch(fold, lanes->count, BUSY, part);
    }
    const Explanation *explanation = &lanes->device->explanation;
    for (size_t i = 0; i < explanation->wait_count; i++) {
        const Wait *wait = &explanation->waits[i];
        int lane = lanes_wait(lanes, wait, &part);
        if (lane != NO_LANE)
            add_stretch(fold, lane, 2 * wait->cause + wait->proved, part);
    }
    for (int lane = 0; lane <= lanes->count; lane++)
        for (int row = 0; row <= BUSY; row++)
            add_up(row_of(fold, lane, row), columns);
    return true;
}

void fold_free(Fold *fold) {
    free(fold->sums);
    *fold = (Fold){0};
}

static double mean_of(const Fold *fold, int lane, int row, int column) {
    return (double)row_of(fold, lane, row)[column] / WHOLE;
}

double fold_busy(const Fold *fold, int lane, int column) {
    return mean_of(fold, lane, BUSY, column);
}

double fold_running(const Fold *fold, int column) {
    return mean_of(fold, fold->lanes->count, BUSY, column);
}

double fold_waiting(const Fold *fold, int lane, int column) {
    double sum = 0;
    for (int row = 0; row < BUSY; row++)
        sum += mean_of(fold, lane, row, column);
    return sum;
}

int64_t fold_count(const Fold *fold, int lane, int column) {
    return row_of(fold, lane, COUNT)[column];
}

int64_t fold_column_ns(const Fold *fold, int column) {
    Window window = fold->lanes->tracks->window;
    return window.from_ns + (int64_t)((double)length_of(window) * column / fold->columns);
}

static double waiting_for(const Fold *fold, int lane, int cause, int column) {
    return mean_of(fold, lane, 2 * cause, column) + mean_of(fold, lane, 2 * cause + 1, column);
}

/* Waits of under a tenth of the time are left out. The cause `so_far` stays while it has half as
 * much as any other, or a mix of causes would flicker and leave no room for a name. */
static Cause leading_cause(const Fold *fold, int lane, int column, Cause so_far) {
    if (fold_waiting(fold, lane, column) < 0.1)
        return CAUSE_NONE;
    Cause leader = so_far;
    double longest = 2 * waiting_for(fold, lane, (int)so_far, column);
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (waiting_for(fold, lane, cause, column) > longest) {
            longest = waiting_for(fold, lane, cause, column);
            leader = (Cause)cause;
        }
    }
    return leader;
}

WaitRun fold_wait_run(const Fold *fold, int lane, int first) {
    WaitRun run = {.cause = leading_cause(fold, lane, first, CAUSE_NONE), .first = first};
    double balance = 0;
    int c = first;
    for (; c < fold->columns && leading_cause(fold, lane, c, run.cause) == run.cause; c++)
        balance += mean_of(fold, lane, 2 * (int)run.cause + 1, c) -
                   mean_of(fold, lane, 2 * (int)run.cause, c);
    run.count = c - first;
    run.proved = balance > 0;
    return run;
}
