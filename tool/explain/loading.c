/* A kernel's first launch loads it. The call is slow, the kernel waits for all earlier work, and
 * all later work waits with it. */
#include "analysis.h"
#include "id_map.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t launch, drained; /* the slow launch, and the earlier work that ended last */
} Load;

static bool is_slow(const Analysis *a, const Op *op, bool plainly) {
    int64_t ns = call_length_of(op);
    if (plainly)
        return ns >= MAX(4 * a->usual_call_ns, 20 * US);
    /* Where the usual launch is slow, each may be a first one. */
    return ns >= 10 * US && (2 * ns >= 3 * a->usual_call_ns || a->usual_call_ns >= 10 * US);
}

/* A copy's inferred start does not show the wait, so that is part of its length. */
static bool follow_load(Analysis *a, Load load, int32_t row, bool plainly) {
    const Op *op = &a->ops[row];
    Node *node = &a->nodes[row];
    int64_t drained_ns = a->ops[load.drained].end_ns;
    if (op->timing == TIMED_BY_EVENTS && op->start_ns < drained_ns && op->end_ns > drained_ns) {
        node->lost = CAUSE_LAZY_LOADING;
        node->lost_ns = drained_ns - op->start_ns;
        node->blocker = node->late == CAUSE_NONE ? load.drained : node->blocker;
        return false;
    }
    /* Loading takes the GPU longer than a handoff, and a place that comes free does not. */
    if (op->start_ns < drained_ns + (plainly ? 3 * HANDOFF_NS / 2 : 0) ||
        op->start_ns > drained_ns + 2 * ORDINARY_DELAY_NS ||
        release_of(a, row).due_ns > drained_ns || !is_unexplained(a, row))
        return false;
    blame(a, row, CAUSE_LAZY_LOADING, load.drained, false);
    return true;
}

/* Only a profiler's names are those of functions. The trace keeps one copy of each. */
static bool may_be_first(IdMap *names, const Op *op, bool *ok) {
    size_t known = names->count;
    if (op->timing != TIMED_BY_PROFILER)
        return true;
    *ok = id_map_add(names, (IdKey){{op->process, (int64_t)(intptr_t)op->name}}) >= 0;
    return names->count > known;
}

static int32_t later_of(const Analysis *a, int32_t first, int32_t second) {
    if (first == NO_ROW || second == NO_ROW)
        return MAX(first, second);
    return a->ops[second].end_ns > a->ops[first].end_ns ? second : first;
}

bool find_loading(Analysis *a, bool only_if_plain, Error *error) {
    if (strcmp(pairs_get(&a->trace->meta, "CUDA_MODULE_LOADING"), "EAGER") == 0)
        return true;
    IdMap names = {0};
    Load load = {NO_ROW, NO_ROW};
    int32_t last_to_end = NO_ROW;
    bool ok = true;
    for (size_t i = 0; ok && i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        const Op *op = &a->ops[row];
        Node *node = &a->nodes[row];
        if (!node->runs) {
            last_to_end = later_of(a, last_to_end, node->blocker);
            continue;
        }
        bool loads = op->kind == OP_KERNEL && may_be_first(&names, op, &ok) &&
                     is_slow(a, op, only_if_plain) && node->awaited == NO_ROW &&
                     (last_to_end == NO_ROW || op->start_ns >= a->ops[last_to_end].end_ns);
        if (loads && op->timing == TIMED_BY_PROFILER && node->hold == CAUSE_UNKNOWN)
            node->hold = CAUSE_LAZY_LOADING;
        if (loads && last_to_end != NO_ROW && a->ops[last_to_end].end_ns > op->call_start_ns)
            load = (Load){row, last_to_end};
        if (load.launch != NO_ROW && follow_load(a, load, row, only_if_plain))
            a->nodes[load.launch].hold = CAUSE_LAZY_LOADING;
        last_to_end = later_of(a, last_to_end, row);
    }
    id_map_free(&names);
    return ok || OUT_OF_MEMORY(error);
}
