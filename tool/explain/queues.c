/* Work that started just as earlier work of another stream did, because it was in line behind it.
 * The line is a hardware queue, unless the earlier work was itself waiting for the SMs. */
#include "analysis.h"

#include <stdlib.h>

/* Work leaves its queue as it starts, and a host function as soon as it is due. An event behind a
 * memset or a copy keeps the queue until that ends. */
static bool left_queue_then(const Analysis *a, int32_t row, int64_t at_ns) {
    const Op *op = &a->ops[row];
    int64_t early_ns = HANDOFF_NS + a->tolerance_ns;
    if (op->kind == OP_KERNEL)
        return at_ns >= op->start_ns - early_ns && at_ns <= op->start_ns + NEAR_NS;
    int64_t left_ns = op->kind == OP_CALLBACK ? ready_time(a, row).at_ns : op->start_ns;
    return (at_ns >= left_ns - NEAR_NS && at_ns <= left_ns + COPY_NEAR_NS) ||
           (at_ns >= op->end_ns - early_ns && at_ns <= op->end_ns + COPY_NEAR_NS);
}

static bool may_be_ahead(const Analysis *a, int32_t ahead, int32_t row) {
    const Op *op = &a->ops[row];
    const Op *other = &a->ops[ahead];
    int32_t call = a->states[ahead].call;
    return call != NO_ROW && a->states[ahead].stream != a->states[row].stream &&
           other->process == op->process &&
           a->ops[call].call_start_ns < a->ops[a->states[row].call].call_start_ns &&
           left_queue_then(a, ahead, op->start_ns) &&
           (op->queue == UNKNOWN || other->queue == UNKNOWN || op->queue == other->queue);
}

/* The one that was issued last, of those that are near the `place`th in the order of starts. */
static int32_t find_ahead(const Analysis *a, size_t place) {
    int32_t row = a->running.rows[place];
    int32_t best = NO_ROW;
    size_t last = MIN(place + STARTS_SEARCHED, a->running.count - 1);
    for (size_t i = place - MIN(place, STARTS_SEARCHED); i <= last; i++) {
        int32_t other = a->running.rows[i];
        if (a->ops[other].kind == OP_KERNEL &&
            llabs(a->ops[other].start_ns - a->ops[row].start_ns) > COPY_NEAR_NS)
            continue;
        if (may_be_ahead(a, other, row) &&
            (best == NO_ROW || issued_ns(a, other) > issued_ns(a, best)))
            best = other;
    }
    return best;
}

void find_queues(Analysis *a) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        if (a->states[row].call == NO_ROW || !is_unexplained(a, row))
            continue;
        int32_t ahead = find_ahead(a, i);
        if (ahead == NO_ROW)
            continue;
        const RowState *other = &a->states[ahead];
        bool proved = op->queue != UNKNOWN && op->queue == a->ops[ahead].queue;
        if (causes[other->delay_cause].waits_for_sms && op->kind == OP_KERNEL)
            blame(a, row, (Cause)other->delay_cause, other->blocker, false);
        else if (proved || may_share_queues(a))
            blame(a, row, CAUSE_HARDWARE_QUEUE, ahead,
                  proved || (!a->imported && a->connections == 1));
    }
}
