/* The window as it would run without some causes. It differs from the replay that gives a cause's
 * cost in three ways: the work shares the GPU, what a cure takes along goes too, and so does the
 * time that a profiler adds. */
#include "replay.h"

#include <stdlib.h>
#include <string.h>

static void take_tracing_away(const Replay *r, int32_t call, int64_t least_gap_ns) {
    const Analysis *a = r->a;
    Slot *slot = slot_of(r, call);
    int64_t gap_ns = judged_gap_ns(a, call);
    slot->saved_gap_ns = (int32_t)MIN(gap_ns, least_gap_ns);
    if (a->is_python && gap_ns < DISPATCH_GAP_NS)
        slot->saved_gap_ns =
            MAX(slot->saved_gap_ns, (int32_t)(TRACED_DISPATCH_SHARE * (double)gap_ns));
    if (op_kinds[a->ops[call].kind].starts_work)
        slot->saved_call_ns =
            (int32_t)MIN(TRACED_LAUNCH_SHARE * (double)own_part_ns(a, call), TRACED_LAUNCH_NS);
}

/* A value that the host no longer waits for is not fetched, and memory that is kept is neither
 * freed nor allocated, even where that was quick. A slow call is not made at all. */
static bool goes_with_cause(const Replay *r, int32_t call) {
    const Op *op = &r->a->ops[call];
    const RowState *state = &r->a->states[call];
    if (op_kinds[op->kind].allocates)
        return !stays(r, call, CAUSE_IMPLICIT_SYNC);
    if (op->kind == OP_CALL && state->blocking_cause == CAUSE_SLOW_CALL)
        return !stays(r, call, CAUSE_SLOW_CALL);
    return fetches_value(r->a, call) && !stays(r, call, CAUSE_HOST_SYNC);
}

static void drop_gap(const Replay *r, int32_t call) {
    int64_t gap_ns = judged_gap_ns(r->a, call);
    if (gap_ns < DISPATCH_GAP_NS)
        slot_of(r, call)->saved_gap_ns = (int32_t)gap_ns;
}

static void drop(const Replay *r, int32_t call) {
    slot_of(r, call)->dropped = true;
    drop_gap(r, call);
}

static bool may_set_up(const Analysis *a, int32_t call) {
    if (call == NO_ROW || a->states[call].outside || a->states[call].polls ||
        a->ops[call].call_start_ns < a->fixed_until_ns)
        return false;
    const Op *op = &a->ops[call];
    return op->kind == OP_CALL || op_kinds[op->kind].allocates || is_small_copy(op, COPY_H2D);
}

/* Where code is loaded again and again, even a quick call that unloads it is a part of that. */
static bool makes_plan_or_graph(const Analysis *a, int32_t call) {
    const RowState *state = &a->states[call];
    return state->builds_graph ||
           (state->changes_code && state->blocking_cause != CAUSE_LAZY_LOADING);
}

/* Whoever makes a library's plan or a graph also asks for attributes, allocates, uploads constants
 * and works between those calls. That goes too, back from `next`, which does none of it. */
static void drop_set_up(const Replay *r, int32_t next) {
    const Analysis *a = r->a;
    bool found = false;
    int32_t before = a->states[next].previous_seen;
    for (; may_set_up(a, before); before = a->states[before].previous_seen)
        found |= makes_plan_or_graph(a, before);
    if (!found)
        return;
    drop_gap(r, next);
    for (int32_t call = a->states[next].previous_seen; call != before;
         call = a->states[call].previous_seen)
        drop(r, call);
}

static bool is_staged(const Op *op) {
    return op->direction == COPY_H2D && op->host_memory == MEMORY_PAGEABLE;
}

/* A pageable copy's call can return long before the copy starts, but has to wait for a staging
 * buffer. An earlier copy that ended during the call had that. */
static void link_staging(const Replay *r, int32_t call) {
    const Analysis *a = r->a;
    int32_t freed = NO_ROW;
    int32_t other = a->states[call].previous_seen;
    for (int n = 0; n < CALLS_SEARCHED && other != NO_ROW;
         n++, other = a->states[other].previous_seen)
        if (a->states[other].runs && is_staged(&a->ops[other]) &&
            a->ops[other].end_ns > a->ops[call].call_start_ns &&
            a->ops[other].end_ns < a->ops[call].call_end_ns - own_part_ns(a, call))
            freed = later_of(a, freed, other);
    if (freed == NO_ROW)
        return;
    slot_of(r, call)->makes_space = freed + 1;
    slot_of(r, call)->saved_wait_ns = a->ops[freed].end_ns - a->ops[call].call_start_ns;
}

/* Staging a copy, mapping memory and loading code push the program out of the CPU's caches. */
static bool cools_caches(const Replay *r, int32_t call) {
    Cause cause = r->a->states[call].blocking_cause;
    return (cause == CAUSE_PAGEABLE_COPY || cause == CAUSE_IMPLICIT_SYNC ||
            cause == CAUSE_SLOW_CALL) &&
           !stays(r, call, cause) && call_length_of(&r->a->ops[call]) >= COOLING_CALL_NS;
}

static void warm_caches(const Replay *r, int32_t call) {
    Slot *slot = slot_of(r, call);
    int64_t gap_ns = judged_gap_ns(r->a, call);
    if (gap_ns < 2 * DISPATCH_GAP_NS)
        slot->saved_gap_ns += (int32_t)(COLD_CACHE_SHARE * (double)(gap_ns - slot->saved_gap_ns));
    int64_t own_ns = MIN(own_part_ns(r->a, call), DISPATCH_GAP_NS) - slot->saved_call_ns;
    slot->saved_call_ns += (int32_t)(COLD_CACHE_SHARE * (double)own_ns);
}

static void shorten_calls(const Replay *r) {
    const Analysis *a = r->a;
    Rows calls = played_calls(a);
    /* A profiler needs time between any two calls, and the shortest gaps are nothing else. */
    int64_t short_ns = short_gap_ns(a, calls, false);
    int64_t least_gap_ns = MIN(short_ns, TRACED_LAUNCH_NS / 2);
    int64_t cold_until_ns = INT64_MIN;
    for (size_t i = 0; i < calls.count; i++) {
        int32_t call = calls.rows[i];
        const RowState *state = &a->states[call];
        if (state->outside)
            continue;
        if (r->untraced)
            take_tracing_away(r, call, least_gap_ns);
        if (a->ops[call].call_start_ns < cold_until_ns)
            warm_caches(r, call);
        if (cools_caches(r, call))
            cold_until_ns = a->ops[call].call_end_ns + COLD_CACHE_NS;
        if (goes_with_cause(r, call))
            drop(r, call);
        else if (is_staged(&a->ops[call]) && state->awaited == NO_ROW &&
                 stays(r, call, state->blocking_cause))
            link_staging(r, call);
        if (!stays(r, call, CAUSE_SLOW_CALL) && !may_set_up(a, call))
            drop_set_up(r, call);
    }
}

static void spread_busiest_stream(const Replay *r) {
    const Analysis *a = r->a;
    size_t busiest = 0;
    for (size_t s = 0; s < a->stream_count; s++)
        busiest = a->streams[s].busy.ns > a->streams[busiest].busy.ns ? s : busiest;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        slot_of(r, row)->spreads =
            (size_t)a->states[row].stream == busiest && !stays(r, row, CAUSE_SINGLE_STREAM);
    }
}

/* Gives the span. */
static bool play(Replay *r, CauseSet without, bool untraced, int64_t *span_ns) {
    memset(r->slots, 0, r->a->rows.count * sizeof *r->slots);
    r->without = without;
    r->untraced = untraced && r->a->by_profiler;
    if (r->a->by_profiler)
        shorten_calls(r);
    if (without & CAUSE_BIT(CAUSE_SINGLE_STREAM))
        spread_busiest_stream(r);
    Window work = {0, 0};
    bool ok = play_schedule(r, &work);
    *span_ns = length_of(work);
    return ok;
}

/* A prediction that changes nothing has the trace's own times. */
static PredictedRow predicted_row(Replay *r, int32_t row, bool as_traced) {
    const Op *op = &r->a->ops[row];
    const Slot *slot = slot_of(r, row);
    PredictedRow predicted = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, row, 0};
    if (r->times[row].call_start_ns != UNKNOWN && (as_traced || !slot->dropped)) {
        predicted.call_start_ns = as_traced ? op->call_start_ns : r->times[row].call_start_ns;
        predicted.call_end_ns = as_traced ? op->call_end_ns : new_return_ns(r, row);
    }
    if (r->a->states[row].runs && is_within(r->a, op) && (as_traced || !slot->dropped)) {
        predicted.start_ns = as_traced ? op->start_ns : slot->start_ns;
        predicted.end_ns = as_traced ? op->end_ns : slot->end_ns;
        predicted.stream = slot->spreads && !as_traced ? slot->stream + 1 : 0;
    }
    /* What the cure leaves no time is not there. */
    if (predicted.call_end_ns == predicted.call_start_ns)
        predicted.call_start_ns = predicted.call_end_ns = UNKNOWN;
    if (op->kind == OP_CALLBACK && predicted.end_ns == predicted.start_ns)
        predicted.start_ns = predicted.end_ns = UNKNOWN;
    return predicted;
}

static bool keep_rows(Replay *r, WhatIf *what_if) {
    const Analysis *a = r->a;
    what_if->rows = malloc(a->rows.count * sizeof *what_if->rows);
    for (size_t i = 0; what_if->rows && i < a->rows.count; i++) {
        PredictedRow row = predicted_row(r, a->rows.rows[i], what_if->removed == 0);
        if (row.call_start_ns != UNKNOWN || row.start_ns != UNKNOWN)
            what_if->rows[what_if->row_count++] = row;
    }
    return what_if->rows != NULL;
}

/* These can hold work back that no row blames them for. */
#define WITHOUT_MARKS                                                                              \
    (CAUSE_BIT(CAUSE_SINGLE_STREAM) | CAUSE_BIT(CAUSE_KERNEL_GAP) | CAUSE_BIT(CAUSE_GPU_FULL) |    \
     CAUSE_BIT(CAUSE_COPY_ENGINE))

/* A cause that is not listed still counts if the others hid it. */
static bool find_removed(Replay *r, CauseSet asked, CauseSet *removed) {
    const Analysis *a = r->a;
    *removed = asked & (a->listed | CAUSE_BIT(a->result->explanation.main_cause));
    CauseSet unlisted = asked & ~*removed & (causes_seen(a) | WITHOUT_MARKS);
    *removed |= unlisted;
    int64_t best_ns = 0;
    bool ok = !unlisted || play(r, *removed, false, &best_ns);
    for (; ok && unlisted; unlisted &= unlisted - 1) {
        CauseSet others = *removed & ~CAUSE_BIT(__builtin_ctz(unlisted));
        int64_t span_ns = 0;
        ok = play(r, others, false, &span_ns);
        if (LISTED_PART * (MIN(span_ns, a->span_ns) - best_ns) < MAX(a->judged_ns, 1))
            *removed = others;
    }
    return ok;
}

bool predict_without(const Analysis *a, CauseSet without, WhatIf *what_if) {
    Replay r = {.a = a, .times = a->replayed, .slots = calloc(a->rows.count, sizeof(Slot))};
    forget_times(&r);
    *what_if = (WhatIf){.before_ns = a->judged_ns};
    int64_t untraced_ns = a->span_ns;
    int64_t span_ns = 0;
    bool ok = r.slots && find_removed(&r, without & ~NO_WAITS, &what_if->removed) &&
              (!what_if->removed || !a->by_profiler || play(&r, 0, true, &untraced_ns)) &&
              play(&r, what_if->removed, true, &span_ns) && keep_rows(&r, what_if);
    free(r.slots);
    int64_t max_gain_ns = 0;
    for (CauseSet set = what_if->removed; set; set &= set - 1)
        max_gain_ns += max_cost_ns(a, (Cause)__builtin_ctz(set));
    int64_t gain_ns = MIN(MAX(a->span_ns - span_ns, 0), MIN(max_gain_ns, a->judged_ns));
    what_if->after_ns = a->judged_ns - gain_ns;
    what_if->tracing_ns = MIN(MAX(a->span_ns - untraced_ns, 0), gain_ns);
    return ok;
}
