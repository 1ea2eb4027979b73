/* A kernel's first launch loads it. The call is slow, the kernel waits for all earlier work, and
 * all later work waits with it. */
#include "analysis.h"

#include <string.h>

typedef struct {
    int32_t launch, drained; /* the slow launch, and the earlier work that ended last */
} KernelLoad;

static bool is_slow(const Analysis *a, const Op *op, bool plainly) {
    int64_t ns = call_length_of(op);
    if (plainly)
        return ns >= MAX(LONG_CALL_FACTOR * a->usual_call_ns, PLAIN_LOAD_NS);
    /* Where the usual launch is slow, each may be a first one. */
    return ns >= MIN_LOAD_NS &&
           (100 * ns >= LOAD_CALL_PERCENT * a->usual_call_ns || a->usual_call_ns >= MIN_LOAD_NS);
}

/* A copy's inferred start does not show the wait, so that is part of its length. */
static bool follow_load(Analysis *a, KernelLoad load, int32_t row, bool plainly) {
    const Op *op = &a->ops[row];
    RowState *state = &a->states[row];
    int64_t drained_ns = a->ops[load.drained].end_ns;
    if (op->timing == TIMED_BY_EVENTS && op->start_ns < drained_ns && op->end_ns > drained_ns) {
        state->slowdown_cause = CAUSE_LAZY_LOADING;
        state->slowdown_ns = drained_ns - op->start_ns;
        state->blocker = state->delay_cause == CAUSE_NONE ? load.drained : state->blocker;
        return false;
    }
    if (op->start_ns < drained_ns + (plainly ? LOAD_HANDOFF_NS : 0) ||
        op->start_ns > drained_ns + MAX_LOAD_GAP_NS || ready_time(a, row).due_ns > drained_ns ||
        !is_unexplained(a, row))
        return false;
    blame(a, row, CAUSE_LAZY_LOADING, load.drained, false);
    return true;
}

/* Only a profiler's names are those of functions. The trace keeps one copy of each. */
static IdKey function_of(const Op *op) {
    return (IdKey){{op->process, (intptr_t)op->name}};
}

/* Those in graphs and those without a call count too. */
static bool find_first_rows(const Analysis *a, IdMap *first_rows) {
    for (size_t i = a->running.count; a->by_profiler && i-- > 0;)
        if (!id_map_put(first_rows, function_of(&a->ops[a->running.rows[i]]), a->running.rows[i]))
            return false;
    return true;
}

static bool may_be_first(const Analysis *a, const IdMap *first_rows, int32_t row) {
    return !a->by_profiler || id_map_get(first_rows, function_of(&a->ops[row])) == row;
}

bool find_loading(Analysis *a, bool only_if_plain) {
    if (strcmp(pairs_get(&a->trace->meta, "CUDA_MODULE_LOADING"), "EAGER") == 0 ||
        a->begins_mid_run)
        return true;
    IdMap first_rows = {0};
    KernelLoad load = {NO_ROW, NO_ROW};
    int32_t last_to_end = NO_ROW;
    bool ok = find_first_rows(a, &first_rows);
    for (size_t i = 0; ok && i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        const Op *op = &a->ops[row];
        RowState *state = &a->states[row];
        if (!state->runs) {
            last_to_end = later_of(a, last_to_end, state->blocker);
            continue;
        }
        bool loads = op->kind == OP_KERNEL && is_slow(a, op, only_if_plain) &&
                     may_be_first(a, &first_rows, row) && state->awaited == NO_ROW &&
                     (last_to_end == NO_ROW || op->start_ns >= a->ops[last_to_end].end_ns);
        if (loads && op->timing == TIMED_BY_PROFILER && state->blocking_cause == CAUSE_UNKNOWN)
            state->blocking_cause = CAUSE_LAZY_LOADING;
        if (loads && last_to_end != NO_ROW && a->ops[last_to_end].end_ns > op->call_start_ns)
            load = (KernelLoad){row, last_to_end};
        if (load.launch != NO_ROW && !state->unlinked_wait &&
            follow_load(a, load, row, only_if_plain))
            a->states[load.launch].blocking_cause = CAUSE_LAZY_LOADING;
        last_to_end = later_of(a, last_to_end, row);
    }
    id_map_free(&first_rows);
    return ok;
}
