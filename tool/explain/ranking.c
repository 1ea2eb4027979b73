/* What each cause costs, and their order. */
#include "analysis.h"

#include <stdlib.h>

static uint32_t causes_seen(const Analysis *a) {
    uint32_t seen = a->calls.count > 0 ? WITHOUT(CAUSE_LAUNCH_RATE) : 0;
    for (const Node *node = a->nodes; node < a->nodes + a->trace->op_count; node++)
        seen |= WITHOUT(node->late) | WITHOUT(node->lost) | WITHOUT(node->hold);
    for (size_t i = 0; i < a->running.count; i++)
        for (int e = 0; e < a->nodes[a->running.rows[i]].edge_count; e++)
            seen |= WITHOUT(edges_of(a, a->running.rows[i])[e].cause);
    for (size_t i = 0; i < a->calls.count; i++)
        seen |= WITHOUT(gap_cause(a, a->calls.rows[i]));
    seen |= 2 * a->sm_floor_ns > a->span_ns ? WITHOUT(CAUSE_GPU_FULL) : 0;
    seen |= 2 * a->engine_floor_ns > a->span_ns ? WITHOUT(CAUSE_COPY_ENGINE) : 0;
    return seen & ~WITHOUT(CAUSE_NONE);
}

static int by_cost(const void *left, const void *right) {
    const Cost *a = left;
    const Cost *b = right;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns ? -1 : 1;
    return (int)b->cause - (int)a->cause; /* the later ones are the more particular */
}

/* Two causes can each be enough to serialise the work, so that taking one away gains nothing.
 * Each then costs what it would if it were the only one. */
static bool unmask(const Analysis *a, Explanation *e, uint32_t listed, Error *error) {
    uint32_t seen = causes_seen(a);
    uint32_t withouts[CAUSE_COUNT] = {0};
    int64_t spans_ns[CAUSE_COUNT] = {0};
    int64_t best_ns = 0;
    if (!replay_each(a, &seen, &best_ns, 1, error))
        return false;
    if (!is_large(a, a->span_ns - best_ns))
        return true;
    for (int c = 0; c < CAUSE_COUNT; c++)
        if (seen & ~listed & WITHOUT(c))
            e->costs[e->cost_count++] = (Cost){.cause = (Cause)c};
    for (int c = 0; c < e->cost_count; c++)
        withouts[c] = seen & ~WITHOUT(e->costs[c].cause);
    if (!replay_each(a, withouts, spans_ns, e->cost_count, error))
        return false;
    for (int c = 0; c < e->cost_count; c++) {
        Cost *cost = &e->costs[c];
        int64_t alone_ns = MIN(spans_ns[c], a->span_ns) - best_ns;
        cost->masked = is_large(a, alone_ns) && alone_ns > 2 * cost->cost_ns;
        cost->cost_ns = cost->masked ? alone_ns : cost->cost_ns;
    }
    return true;
}

bool rank_causes(Analysis *a, Explanation *e, Error *error) {
    uint32_t on_chain = follow_chain(a);
    uint32_t withouts[CAUSE_COUNT] = {0};
    int64_t spans_ns[CAUSE_COUNT] = {0};
    for (int c = 0; c < CAUSE_COUNT; c++) {
        withouts[e->cost_count] = WITHOUT(c);
        if (on_chain & WITHOUT(c))
            e->costs[e->cost_count++] = (Cost){.cause = (Cause)c};
    }
    if (!replay_each(a, withouts, spans_ns, e->cost_count, error))
        return false;
    bool any_large = false;
    for (int c = 0; c < e->cost_count; c++) {
        Cost *cost = &e->costs[c];
        cost->cost_ns = a->span_ns - spans_ns[c];
        /* Any work takes some launching, which is worth a word only if it is a good part. */
        if (cost->cause == CAUSE_LAUNCH_RATE && 20 * cost->cost_ns < a->span_ns)
            cost->cost_ns = 0;
        any_large |= is_large(a, cost->cost_ns);
    }
    if (on_chain && !any_large && !unmask(a, e, on_chain, error))
        return false;
    qsort(e->costs, (size_t)e->cost_count, sizeof *e->costs, by_cost);
    while (e->cost_count > 0 && 100 * e->costs[e->cost_count - 1].cost_ns < MAX(a->span_ns, 1))
        e->cost_count--;
    return true;
}
