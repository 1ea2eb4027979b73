/* Plays a trace again without some causes. Every call and operation keeps its length and follows
 * what it followed, by the same delay, unless one of those causes made it so. With no cause taken
 * away this gives the trace itself. */
#include "replay.h"

static int64_t if_reached(Replay *r, int64_t ns, Node node) {
    r->pending = ns == PENDING ? node : r->pending;
    return ns == PENDING ? UNKNOWN : ns;
}

static int64_t end_of(Replay *r, int32_t row) {
    return if_reached(r, r->times[row].end_ns, 2 * row + 1);
}

static bool is_dropped(const Replay *r, int32_t row) {
    return r->slots && slot_of(r, row)->dropped;
}

static bool delay_stays(const Replay *r, int32_t row, unsigned cause) {
    return stays(r, row, cause) && !(r->redone & CAUSE_BIT(cause));
}

static bool dep_stays(const Replay *r, int32_t row, const Dependency *dep) {
    bool is_fork_or_join = dep->by_event && dep->cause == CAUSE_NONE;
    return is_fork_or_join ? !(r->without & CAUSE_BIT(CAUSE_NONE)) : stays(r, row, dep->cause);
}

int64_t new_length_ns(const Replay *r, int32_t row) {
    const RowState *state = &r->a->states[row];
    if (is_dropped(r, row) ||
        (r->a->ops[row].kind == OP_CALLBACK && !stays(r, row, CAUSE_HOST_CALLBACK)))
        return 0;
    /* Events time a value's copy with the way to the host and back, which is the sync's cost. */
    if (r->a->is_program && !r->a->by_profiler && fetches_value(r->a, row) &&
        !stays(r, row, CAUSE_HOST_SYNC))
        return MIN(duration_of(&r->a->ops[row]), HANDOFF_NS);
    return duration_of(&r->a->ops[row]) -
           (stays(r, row, state->slowdown_cause) ? 0 : state->slowdown_ns);
}

static int64_t new_own_part_ns(const Replay *r, int32_t call) {
    if (is_traced_graph_launch(r->a, call))
        return r->untraced ? r->a->usual_call_ns : own_part_ns(r->a, call);
    if (!stays(r, call, CAUSE_LAUNCH_RATE) || is_dropped(r, call))
        return 0;
    return own_part_ns(r->a, call) - (r->slots ? slot_of(r, call)->saved_call_ns : 0);
}

static int64_t new_wait_end_ns(Replay *r, int32_t call) {
    const Analysis *a = r->a;
    const Op *op = &a->ops[call];
    const RowState *state = &a->states[call];
    int64_t start_ns = r->times[call].call_start_ns;
    int64_t at_ns = start_ns + new_own_part_ns(r, call);
    if (state->blocking_cause == CAUSE_NONE || !delay_stays(r, call, state->blocking_cause) ||
        is_dropped(r, call))
        return a->by_profiler ? MAX(at_ns, MIN(op->call_end_ns, a->fixed_until_ns)) : at_ns;
    if (state->awaited == NO_ROW || end_of(r, state->awaited) == UNKNOWN)
        at_ns += call_length_of(op) - own_part_ns(a, call) -
                 (r->slots ? slot_of(r, call)->saved_wait_ns : 0);
    else
        at_ns = MAX(start_ns, r->times[state->awaited].end_ns) + after_awaited_ns(a, call);
    at_ns -= trimming_ns(a, call);
    /* What had ended in time for a sync may no longer do so. */
    for (int e = 0; always_waits(op) && e < state->dep_count; e++) {
        int32_t work = deps_of(a, call)[e].row;
        if (end_of(r, work) != UNKNOWN)
            at_ns =
                MAX(at_ns, r->times[work].end_ns + MIN(op->call_end_ns - a->ops[work].end_ns, 0));
    }
    return MAX(at_ns, start_ns);
}

int64_t new_return_ns(Replay *r, int32_t call) {
    return new_wait_end_ns(r, call) +
           (stays(r, call, CAUSE_MEMORY_POOL) ? trimming_ns(r->a, call) : 0);
}

/* When the thread's previous call returned. The calls of other devices keep their lengths too. */
static int64_t new_previous_return_ns(Replay *r, int32_t call) {
    const Analysis *a = r->a;
    int32_t seen = a->states[call].previous_seen;
    int32_t previous = a->states[call].previous;
    int32_t before = call_before(r, call);
    int64_t at_ns = before == NO_ROW ? a->origin_ns : new_return_ns(r, before);
    if (previous == seen)
        return at_ns;
    at_ns +=
        a->ops[previous].call_end_ns - (seen == NO_ROW ? a->origin_ns : a->ops[seen].call_end_ns);
    for (unsigned c = 0; c < CAUSE_COUNT; c++)
        at_ns -= stays(r, call, c) ? 0 : unseen_ns(a, call, (Cause)c);
    return at_ns;
}

int64_t new_call_start_ns(Replay *r, int32_t call) {
    if (r->a->ops[call].call_start_ns < r->a->fixed_until_ns)
        return r->a->ops[call].call_start_ns;
    int64_t gap_ns = gap_before_ns(r->a, call);
    if (r->without & CAUSE_BIT(gap_cause(r->a, call)))
        gap_ns -= judged_gap_ns(r->a, call);
    else if (r->slots)
        gap_ns -= slot_of(r, call)->saved_gap_ns;
    return new_previous_return_ns(r, call) + gap_ns;
}

/* UNKNOWN if the clocks put its call after its start. */
static int64_t new_issued_ns(Replay *r, int32_t row) {
    int32_t call = r->a->states[row].call;
    if (if_reached(r, r->times[call].call_start_ns, 2 * call) == UNKNOWN)
        return UNKNOWN;
    if (issued_ns(r->a, row) < r->a->ops[call].call_end_ns)
        return r->times[call].call_start_ns + new_own_part_ns(r, call);
    return new_return_ns(r, call);
}

/* Work that is ahead in a queue can seem to start a little later. What released it then counts. */
static int64_t after_blocker_ns(Replay *r, int32_t row) {
    const Analysis *a = r->a;
    int32_t blocker = a->states[row].blocker;
    bool by_start = a->states[row].delay_cause == CAUSE_HARDWARE_QUEUE &&
                    a->ops[blocker].end_ns > a->ops[row].start_ns;
    for (int steps = 0; steps < BLOCKERS_SEARCHED && blocker != NO_ROW; steps++) {
        if (end_of(r, blocker) != UNKNOWN && by_start && steps == 0)
            return r->times[blocker].end_ns - new_length_ns(r, blocker) + a->ops[row].start_ns -
                   a->ops[blocker].start_ns;
        if (end_of(r, blocker) != UNKNOWN)
            return r->times[blocker].end_ns + a->ops[row].start_ns - a->ops[blocker].end_ns;
        const Dependency *dep = last_dep_of(a, blocker);
        if (a->states[blocker].delay_cause != CAUSE_NONE)
            blocker = a->states[blocker].blocker;
        else
            blocker = dep ? dep->row : NO_ROW;
    }
    return a->ops[row].start_ns;
}

/* A profiler times a memset or a copy within the device as the kernel that it is. */
static bool is_on_device(const Op *op) {
    return op->kind != OP_COPY || op->direction == COPY_D2D;
}

/* From the end of what it depends on to its own start. */
static int64_t new_handoff_ns(const Replay *r, int32_t row, const Dependency *dep, bool as_traced) {
    const Analysis *a = r->a;
    const Op *from = &a->ops[dep->row];
    const Op *to = &a->ops[row];
    bool as_kernels = a->by_profiler && is_on_device(from) && is_on_device(to);
    int64_t ns = to->start_ns - from->end_ns;
    if (!as_traced)
        ns = MIN(ns, as_kernels ? HANDOFF_NS : handoff_ns(from, to));
    else if (!stays(r, row, CAUSE_KERNEL_GAP))
        ns -= kernel_gap_ns(a, row);
    if (!r->slots || a->states[row].outside)
        return ns;
    if (is_dropped(r, row))
        return 0;
    if (slot_of(r, row)->spreads && dep->own && slot_of(r, dep->row)->spreads)
        return slot_of(r, dep->row)->start_ns - r->times[dep->row].end_ns;
    if (!dep->own || ns > NEAR_NS)
        return ns;
    bool in_graph = !stays(r, row, CAUSE_LAUNCH_RATE);
    if (r->untraced && (as_kernels || is_dropped(r, dep->row)))
        return MIN(ns, in_graph || is_from_graph(a, row) ? UNTRACED_GRAPH_GAP_NS : UNTRACED_GAP_NS);
    return in_graph && from->kind == OP_KERNEL && to->kind == OP_KERNEL ? MIN(ns, GRAPH_HANDOFF_NS)
                                                                        : ns;
}

int64_t new_start_ns(Replay *r, int32_t row) {
    const Analysis *a = r->a;
    const Op *op = &a->ops[row];
    const RowState *state = &a->states[row];
    const Dependency *last_dep = last_dep_of(a, row);
    bool blocked = state->delay_cause != CAUSE_NONE && state->blocker != NO_ROW;
    bool is_delayed = delay_stays(r, row, state->delay_cause) && !is_dropped(r, row);
    bool keeps_delay = !blocked && is_delayed;
    int64_t at_ns = blocked && is_delayed ? after_blocker_ns(r, row) : UNKNOWN;

    int64_t was_ns = state->call == NO_ROW ? a->first_ns : issued_ns(a, row);
    int64_t is_ns = state->call == NO_ROW ? a->first_ns : new_issued_ns(r, row);
    int64_t delay_ns = op->start_ns - was_ns;
    if (is_ns != UNKNOWN)
        at_ns =
            MAX(at_ns, is_ns + (keeps_delay && !last_dep ? delay_ns : MIN(delay_ns, ARRIVAL_NS)));
    for (const Dependency *dep = deps_of(a, row); dep < deps_end(a, row); dep++) {
        /* Without that dependency, the stream still has its own order. */
        if ((dep_stays(r, row, dep) || a->states[dep->row].stream == state->stream) &&
            end_of(r, dep->row) != UNKNOWN)
            at_ns = MAX(at_ns, r->times[dep->row].end_ns +
                                   new_handoff_ns(r, row, dep, keeps_delay && dep == last_dep));
    }
    return known_or(at_ns, op->start_ns);
}

void forget_times(const Replay *r) {
    const Analysis *a = r->a;
    for (size_t i = 0; i < a->rows.count; i++) {
        int32_t row = a->rows.rows[i];
        bool is_past = a->running.rows > a->all_running.rows && a->states[row].runs &&
                       a->ops[row].start_ns < a->from_ns;
        r->times[row] = (ReplayedTimes){UNKNOWN, is_past ? a->ops[row].end_ns : UNKNOWN};
    }
}

int64_t replay(const Analysis *a, CauseSet without) {
    Replay r = {.a = a, .without = without, .times = a->replayed};
    forget_times(&r);
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = INT64_MIN;
    size_t played = 0;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_with_deps(a, i);
        int32_t call = a->states[row].call;
        int64_t until_ns =
            MAX(a->ops[row].start_ns - 1, call == NO_ROW ? UNKNOWN : a->ops[call].call_start_ns);
        for (; played < a->calls.count && a->ops[a->calls.rows[played]].call_start_ns <= until_ns;
             played++)
            r.times[a->calls.rows[played]].call_start_ns =
                new_call_start_ns(&r, a->calls.rows[played]);
        int64_t start_ns = new_start_ns(&r, row);
        r.times[row].end_ns = start_ns + new_length_ns(&r, row);
        if (a->ops[row].kind != OP_CALLBACK) {
            first_ns = MIN(first_ns, start_ns);
            last_ns = MAX(last_ns, r.times[row].end_ns);
        }
    }
    int64_t span_ns = last_ns - first_ns;
    for (unsigned c = 0; c < CAUSE_COUNT; c++)
        span_ns = MAX(span_ns, without & CAUSE_BIT(c) ? 0 : a->floor_ns[c]);
    return span_ns;
}
