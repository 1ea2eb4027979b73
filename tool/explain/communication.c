/* The time of a collective that no other kernel hides, and the work that was told to wait for one.
 * A collective that waits for its own input is healthy. */
#include "analysis.h"

static void judge_deps(Analysis *a, int32_t row) {
    RowState *state = &a->states[row];
    for (Dependency *dep = a->deps + state->first_dep; dep < deps_end(a, row); dep++) {
        if (dep->by_event && is_collective(a->overview, dep->row))
            dep->cause = CAUSE_EXPOSED_COMMUNICATION;
        else if (dep->by_event && is_collective(a->overview, row))
            dep->cause = CAUSE_NONE;
    }
}

bool find_communication(Analysis *a) {
    Coverage compute = {0};
    bool ok = true;
    for (size_t i = 0; ok && a->overview->collectives && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        judge_deps(a, row);
        if (op->kind == OP_KERNEL && !is_collective(a->overview, row))
            ok = coverage_add(&compute, op->start_ns, op->end_ns);
    }
    for (size_t i = 0; ok && a->overview->collectives && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        if (!is_collective(a->overview, row))
            continue;
        RowState *state = &a->states[row];
        state->slowdown_ns = duration_of(op) - covered_ns(&compute, op->start_ns, op->end_ns);
        state->slowdown_cause = state->slowdown_ns > 0 ? CAUSE_EXPOSED_COMMUNICATION : CAUSE_NONE;
    }
    coverage_free(&compute);
    return ok;
}
