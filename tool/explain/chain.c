/* The chain of waits that leads to the last operation. A cause that is not on it cannot shorten the
 * span, which saves playing the trace again without it. */
#include "analysis.h"

/* The most that each cause can take from the chain. One that cuts it can take anything. */
typedef struct {
    double ns[CAUSE_COUNT];
} Bounds;

static int32_t last_to_end(const Analysis *a) {
    int32_t last = NO_ROW;
    for (size_t i = 0; i < a->running.count; i++) {
        const Op *op = &a->ops[nth_running(a, i)];
        if (op->kind != OP_CALLBACK && (last == NO_ROW || op->end_ns > a->ops[last].end_ns))
            last = a->running.rows[i];
    }
    return last;
}

/* Back through a thread's calls, to the work for which one of them waited. */
static int32_t step_through_host(const Analysis *a, int32_t own_call, Bounds *bounds) {
    for (int32_t call = own_call; call != NO_ROW; call = a->nodes[call].previous) {
        const Node *node = &a->nodes[call];
        if (node->awaited != NO_ROW && a->nodes[node->awaited].call != own_call) {
            bounds->ns[node->hold] += (double)a->span_ns;
            return node->awaited;
        }
        int64_t gap_ns = MAX(gap_before_ns(a, call), 0);
        bounds->ns[node->hold] += (double)call_length_of(&a->ops[call]);
        bounds->ns[CAUSE_LAUNCH_RATE] += (double)own_part_ns(a, call);
        bounds->ns[gap_cause(a, call)] += (double)gap_ns;
    }
    return NO_ROW;
}

/* The work that an operation waited for last. */
static int32_t step_back(const Analysis *a, int32_t row, Bounds *bounds) {
    const Node *node = &a->nodes[row];
    const Edge *edge = last_edge_of(a, row);
    bounds->ns[node->lost] += (double)node->lost_ns;
    bounds->ns[node->late] += (double)a->span_ns;
    if (node->late != CAUSE_NONE && node->blocker != NO_ROW)
        return node->blocker;
    if (!edge)
        return step_through_host(a, node->call, bounds);
    bounds->ns[edge->cause] += (double)a->span_ns;
    return edge->row;
}

uint32_t follow_chain(Analysis *a) {
    Bounds bounds = {{0}};
    for (int32_t row = last_to_end(a);
         row != NO_ROW && !a->nodes[row].on_chain && a->ops[row].start_ns >= a->from_ns;
         row = step_back(a, row, &bounds))
        a->nodes[row].on_chain = true;
    uint32_t found = 0;
    for (int c = CAUSE_NONE + 1; c < CAUSE_COUNT; c++)
        found |= bounds.ns[c] > 0 && 100 * bounds.ns[c] >= (double)a->span_ns ? WITHOUT(c) : 0;
    return found;
}
