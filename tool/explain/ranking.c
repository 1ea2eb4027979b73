/* What each cause costs, and their order. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>

/* Back through a thread's calls, to the work for which one of them waited. */
static int32_t step_through_host(const Analysis *a, int32_t own_call, double *gains_ns) {
    for (int32_t call = own_call; call != NO_ROW && a->ops[call].call_end_ns >= a->from_ns;
         call = a->states[call].previous_seen) {
        RowState *state = &a->states[call];
        state->call_on_chain = true;
        gains_ns[CAUSE_MEMORY_POOL] += (double)trimming_ns(a, call);
        if (state->awaited != NO_ROW && a->states[state->awaited].call != own_call) {
            gains_ns[state->blocking_cause] += (double)a->span_ns;
            return state->awaited;
        }
        int64_t gap_ns = MAX(gap_before_ns(a, call), 0);
        gains_ns[state->blocking_cause] += (double)call_length_of(&a->ops[call]);
        gains_ns[CAUSE_LAUNCH_RATE] += (double)own_part_ns(a, call);
        gains_ns[gap_cause(a, call)] += (double)gap_ns;
        for (int c = 0; state->previous != state->previous_seen && c < CAUSE_COUNT; c++)
            gains_ns[c] += (double)unseen_ns(a, call, (Cause)c);
    }
    return NO_ROW;
}

/* The work that an operation waited for last. */
static int32_t step_back(const Analysis *a, int32_t row, double *gains_ns) {
    const RowState *state = &a->states[row];
    const Dependency *dep = last_dep_of(a, row);
    gains_ns[state->slowdown_cause] += (double)state->slowdown_ns;
    gains_ns[state->delay_cause] += (double)a->span_ns;
    if (state->delay_cause != CAUSE_NONE && state->blocker != NO_ROW)
        return state->blocker;
    if (!dep)
        return step_through_host(a, state->call, gains_ns);
    gains_ns[dep->cause] += (double)a->span_ns;
    gains_ns[CAUSE_KERNEL_GAP] += (double)kernel_gap_ns(a, row);
    return dep->row;
}

static bool is_more_than_routine(const Analysis *a, double cost_ns) {
    return ROUTINE_PART * cost_ns >= (double)a->judged_ns;
}

/* Marks the chain of waits that leads to the last operation, and gives the causes that are worth a
 * replay: one that is not on it cannot shorten the span. */
static CauseSet follow_chain(Analysis *a) {
    /* The most that each cause can take from the chain. One that cuts it can take anything. */
    double gains_ns[CAUSE_COUNT] = {0};
    int32_t last = NO_ROW;
    for (size_t i = 0; i < a->running.count; i++)
        if (a->ops[nth_running(a, i)].kind != OP_CALLBACK)
            last = later_of(a, last, a->running.rows[i]);
    for (int32_t row = last;
         row != NO_ROW && !a->states[row].on_chain && a->ops[row].start_ns >= a->from_ns;
         row = step_back(a, row, gains_ns))
        a->states[row].on_chain = true;
    CauseSet found = 0;
    for (int c = CAUSE_NONE + 1; c < CAUSE_COUNT; c++)
        if (gains_ns[c] > 0 && LISTED_PART * gains_ns[c] >= (double)a->judged_ns &&
            (c != CAUSE_KERNEL_GAP || is_more_than_routine(a, gains_ns[c])))
            found |= CAUSE_BIT(c);
    return found;
}

CauseSet causes_seen(const Analysis *a) {
    CauseSet seen = host_causes(a);
    for (size_t i = 0; i < a->rows.count; i++) {
        const RowState *state = &a->states[a->rows.rows[i]];
        seen |= CAUSE_BIT(state->delay_cause) | CAUSE_BIT(state->slowdown_cause);
        for (int d = 0; state->runs && d < state->dep_count; d++)
            seen |= CAUSE_BIT(deps_of(a, a->rows.rows[i])[d].cause);
    }
    for (int c = 0; c < CAUSE_COUNT; c++)
        seen |= FLOOR_PART * a->floor_ns[c] > a->span_ns ? CAUSE_BIT(c) : 0;
    return seen & ~CAUSE_BIT(CAUSE_NONE);
}

static int by_cost(const void *left, const void *right) {
    const Cost *a = left;
    const Cost *b = right;
    /* The later causes are the more particular. */
    return a->cost_ns != b->cost_ns ? ORDER_OF(b->cost_ns, a->cost_ns)
                                    : ORDER_OF(b->cause, a->cause);
}

/* For which the judged work had nothing to wait for but its launch. */
static int64_t launch_waits_ns(const Analysis *a) {
    int64_t ns = 0;
    for (size_t i = 0; i < a->running.count && ns < a->judged_ns; i++) {
        int32_t row = nth_running(a, i);
        const RowState *state = &a->states[row];
        if (state->outside || state->call == NO_ROW || state->last_dep < state->dep_count)
            continue;
        int64_t free_ns = a->first_ns;
        for (const Dependency *dep = deps_of(a, row); dep < deps_end(a, row); dep++)
            free_ns = MAX(free_ns, a->ops[dep->row].end_ns);
        ns += MAX(a->ops[row].start_ns - free_ns, 0);
    }
    return ns;
}

/* Communication can be hidden, but not cut. Of named ranges only their own time counts, and not
 * what the rest of the program would gain. */
int64_t max_cost_ns(const Analysis *a, Cause cause) {
    const Breakdown *time = &a->result->window_breakdown;
    if (cause == CAUSE_EXPOSED_COMMUNICATION)
        return time->exposed_communication_ns;
    if (!a->named || causes[cause].in_run || causes[cause].waits_for_sms ||
        cause == CAUSE_KERNEL_GAP || cause == CAUSE_SINGLE_STREAM)
        return a->judged_ns;
    int64_t busiest_ns = 0;
    for (size_t s = 0; s < a->stream_count; s++)
        busiest_ns = MAX(busiest_ns, a->streams[s].busy.ns);
    bool is_hosts =
        causes[cause].blocks_host || cause == CAUSE_HOST_WORK || cause == CAUSE_LAUNCH_RATE;
    int64_t late_ns = is_hosts ? launch_waits_ns(a) : a->judged_ns;
    return MIN(a->judged_ns - busiest_ns, late_ns);
}

static int64_t cost_of_gain(const Analysis *a, Cause cause, int64_t gain_ns) {
    int64_t max_ns = max_cost_ns(a, cause);
    return MIN(gain_ns, max_ns);
}

static bool gains_the_same(const Analysis *a, const Cost *first, const Cost *other) {
    CauseSet both = CAUSE_BIT(first->cause) | CAUSE_BIT(other->cause);
    return (double)other->cost_ns >= SAME_GAIN_SHARE * (double)first->cost_ns &&
           a->span_ns - replay(a, both) <= first->cost_ns + other->cost_ns / 2;
}

/* No graph can capture a sync, an allocation or the making of a plan, so those have to go before
 * the launches can. */
static bool is_in_the_way(const Analysis *a, const Cost *first, const Cost *call) {
    bool stops_capture = call->cause == CAUSE_SLOW_CALL ||
                         (causes[call->cause].blocks_host && call->cause != CAUSE_PAGEABLE_COPY);
    return a->is_program && first->cause == CAUSE_LAUNCH_RATE && stops_capture &&
           IN_THE_WAY_PART * call->cost_ns >= first->cost_ns;
}

/* A call that waits for the GPU exposes whatever the host does next. If taking away either gives
 * the same gain, the call is what its user can mend. A sync in turn yields to an order that its
 * program never asked for. */
static bool goes_first(const Analysis *a, const Cost *first, const Cost *other) {
    const CauseInfo *info = &causes[other->cause];
    if (first->cause == CAUSE_HOST_SYNC)
        return info->precedes_sync && gains_the_same(a, first, other);
    return (first->cause == CAUSE_HOST_WORK || first->cause == CAUSE_LAUNCH_RATE) &&
           (is_in_the_way(a, first, other) ||
            (info->blocks_host && gains_the_same(a, first, other)));
}

static void choose_first(const Analysis *a, Explanation *e) {
    Cost *first = e->costs;
    for (Cost *other = first + 1; other < e->costs + e->cost_count; other++) {
        if (!is_large(a, other->cost_ns) || !goes_first(a, first, other))
            continue;
        Cost moved = *other;
        memmove(first + 1, first, (size_t)(other - first) * sizeof *first);
        *first = moved;
        return;
    }
}

/* Two causes can each be enough to serialise the work, so that taking one away gains nothing.
 * Each then costs what it would if it were the only one. */
static void unmask(const Analysis *a, Explanation *e, CauseSet listed) {
    CauseSet seen = causes_seen(a);
    int64_t best_ns = replay(a, seen);
    if (!is_large(a, a->span_ns - best_ns))
        return;
    for (int c = 0; c < CAUSE_COUNT; c++)
        if (seen & ~listed & CAUSE_BIT(c))
            e->costs[e->cost_count++] = (Cost){.cause = (Cause)c};
    for (Cost *cost = e->costs; cost < e->costs + e->cost_count; cost++) {
        int64_t span_ns = replay(a, seen & ~CAUSE_BIT(cost->cause));
        int64_t alone_ns = cost_of_gain(a, cost->cause, MIN(span_ns, a->span_ns) - best_ns);
        cost->masked = is_large(a, alone_ns) && alone_ns > MASKED_FACTOR * cost->cost_ns;
        cost->cost_ns = cost->masked ? alone_ns : cost->cost_ns;
    }
}

void rank_causes(Analysis *a, Explanation *e) {
    CauseSet on_chain = follow_chain(a);
    bool any_large = false;
    for (int c = 0; c < CAUSE_COUNT; c++) {
        if (!(on_chain & CAUSE_BIT(c)))
            continue;
        int64_t cost_ns = cost_of_gain(a, (Cause)c, a->span_ns - replay(a, CAUSE_BIT(c)));
        if (causes[c].is_routine && !is_more_than_routine(a, (double)cost_ns))
            cost_ns = 0;
        e->costs[e->cost_count++] = (Cost){.cause = (Cause)c, .cost_ns = cost_ns};
        any_large |= is_large(a, cost_ns) && c != CAUSE_KERNEL_GAP; /* which hides no other */
    }
    if (on_chain && !any_large)
        unmask(a, e, on_chain);
    qsort(e->costs, (size_t)e->cost_count, sizeof *e->costs, by_cost);
    while (e->cost_count > 0 &&
           LISTED_PART * e->costs[e->cost_count - 1].cost_ns < MAX(a->judged_ns, 1))
        e->cost_count--;
    choose_first(a, e);
    for (int c = 0; c < e->cost_count; c++)
        a->listed |= CAUSE_BIT(e->costs[c].cause);
}
