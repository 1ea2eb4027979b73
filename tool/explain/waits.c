/* The times in which a stream stood idle before an operation, each with its cause. */
#include "analysis.h"

#include <stdlib.h>

enum { HOLDS_SEARCHED = 32 };

typedef struct {
    const Analysis *a;
    Explanation *explanation;
    size_t capacity;
    int64_t least_launch_ns; /* launching takes a moment, which matters only if it adds up */
    int32_t *delayed; /* for each call, the latest of its thread that was held or came late */
} List;

static void find_delayed_calls(const Analysis *a, int32_t *delayed) {
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t call = a->calls.rows[i];
        int32_t previous = a->nodes[call].previous;
        delayed[call] = previous == NO_ROW ? NO_ROW : delayed[previous];
        if (a->nodes[call].hold != CAUSE_NONE || gap_cause(a, call) != CAUSE_LAUNCH_RATE)
            delayed[call] = call;
    }
}

static int64_t shared_ns(const Wait *wait, int64_t from_ns, int64_t to_ns) {
    return MAX(MIN(to_ns, wait->to_ns) - MAX(from_ns, wait->from_ns), 0);
}

/* What the thread mostly did while the stream waited for its call. The rest was launching. */
static void blame_host(const List *list, Wait *wait) {
    const Analysis *a = list->a;
    int64_t totals[CAUSE_COUNT] = {0};
    int64_t longest[CAUSE_COUNT] = {0};
    int32_t calls[CAUSE_COUNT] = {0};
    int64_t seen_from_ns = wait->from_ns;
    int32_t call = list->delayed[a->nodes[wait->row].call];
    for (int n = 0; call != NO_ROW && a->ops[call].call_end_ns > wait->from_ns; n++) {
        const Op *op = &a->ops[call];
        if (n == HOLDS_SEARCHED) {
            seen_from_ns = op->call_end_ns;
            break;
        }
        int64_t gap_ns = gap_before_ns(a, call);
        const Cause kinds[] = {gap_cause(a, call), (Cause)a->nodes[call].hold};
        const int64_t parts[] = {
            kinds[0] != CAUSE_LAUNCH_RATE
                ? shared_ns(wait, op->call_start_ns - gap_ns, op->call_start_ns)
                : 0,
            shared_ns(wait, op->call_start_ns + own_part_ns(a, call), op->call_end_ns)};
        for (int k = 0; k < 2; k++) {
            totals[kinds[k]] += parts[k];
            totals[CAUSE_LAUNCH_RATE] -= parts[k];
            calls[kinds[k]] = parts[k] > longest[kinds[k]] ? call : calls[kinds[k]];
            longest[kinds[k]] = MAX(longest[kinds[k]], parts[k]);
        }
        call = a->nodes[call].previous == NO_ROW ? NO_ROW : list->delayed[a->nodes[call].previous];
    }
    totals[CAUSE_LAUNCH_RATE] += wait->to_ns - seen_from_ns;
    wait->cause = CAUSE_LAUNCH_RATE;
    for (int c = CAUSE_LAUNCH_RATE; c < CAUSE_COUNT; c++)
        if (totals[c] > MAX(totals[wait->cause], 0))
            wait->cause = (uint8_t)c;
    wait->blocker = wait->cause == CAUSE_LAUNCH_RATE ? NO_ROW : calls[wait->cause];
    wait->proved = wait->cause == CAUSE_LAUNCH_RATE || wait->cause == CAUSE_HOST_WORK ||
                   a->nodes[wait->blocker].hold_proved;
}

static bool add(List *list, Wait wait) {
    Explanation *e = list->explanation;
    if (wait.to_ns - wait.from_ns <=
        (wait.cause == CAUSE_LAUNCH_RATE ? list->least_launch_ns : HANDOFF_NS))
        return true;
    Wait *waits = array_grow(e->waits, &list->capacity, e->wait_count + 1, sizeof *waits);
    if (!waits)
        return false;
    e->waits = waits;
    waits[e->wait_count++] = wait;
    return true;
}

/* In turn it waited for its call, for the work that it was told to, and for whatever came after.
 * Only the last of these is on the chain. */
static bool add_waits(List *list, int32_t row, int64_t idle_ns) {
    const Analysis *a = list->a;
    const Node *node = &a->nodes[row];
    int64_t start_ns = a->ops[row].start_ns;
    Release release = release_of(a, row);
    bool late = node->late != CAUSE_NONE;
    bool by_callback = release.edge && a->ops[release.edge->row].kind == OP_CALLBACK;
    bool by_other = release.edge && (!release.edge->own || by_callback);
    int64_t ready_ns = MAX(late ? MIN(release.at_ns, start_ns) : start_ns, idle_ns);
    int64_t called_ns =
        release.edge || node->call == NO_ROW ? MAX(issued_ns(a, row), idle_ns) : ready_ns;

    Wait wait = {idle_ns,
                 MIN(called_ns, ready_ns),
                 row,
                 NO_ROW,
                 CAUSE_NONE,
                 true,
                 node->on_chain && !late && !release.edge};
    if (wait.to_ns - wait.from_ns > HANDOFF_NS)
        blame_host(list, &wait);
    if (!add(list, wait))
        return false;
    if (by_other && !add(list, (Wait){wait.to_ns, ready_ns, row, release.edge->row,
                                      by_callback ? CAUSE_HOST_CALLBACK : release.edge->cause, true,
                                      node->on_chain && !late}))
        return false;
    return !late || add(list, (Wait){ready_ns, start_ns, row, node->blocker, node->late,
                                     node->late_proved, node->on_chain});
}

/* A graph's kernel has a stream only by courtesy, so it counts from the node that it follows. */
static int64_t idle_since_ns(const Analysis *a, int32_t row, int64_t stream_idle_ns) {
    for (int e = 0; e < a->nodes[row].edge_count; e++) {
        const Edge *edge = &edges_of(a, row)[e];
        if (edge->own && a->ops[edge->row].kind != OP_CALLBACK)
            stream_idle_ns = MAX(stream_idle_ns, a->ops[edge->row].end_ns);
    }
    return stream_idle_ns;
}

bool list_waits(const Analysis *a, Explanation *explanation, Error *error) {
    List list = {a, explanation, 0, MAX(a->span_ns / 20, HANDOFF_NS),
                 array_new(a->trace->op_count, sizeof(int32_t))};
    for (int c = 0; c < explanation->cost_count; c++)
        if (explanation->costs[c].cause == CAUSE_LAUNCH_RATE)
            list.least_launch_ns = HANDOFF_NS;
    int64_t *idle_ns = malloc(a->stream_count * sizeof *idle_ns);
    bool ok = list.delayed && idle_ns;
    if (ok)
        find_delayed_calls(a, list.delayed);
    for (size_t s = 0; ok && s < a->stream_count; s++)
        idle_ns[s] = a->first_ns;
    for (size_t i = 0; ok && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int64_t *idle = &idle_ns[a->nodes[row].stream];
        if (a->ops[row].kind == OP_CALLBACK)
            continue;
        ok = add_waits(&list, row, idle_since_ns(a, row, *idle));
        *idle = MAX(*idle, a->ops[row].end_ns);
    }
    free(list.delayed);
    free(idle_ns);
    return ok || OUT_OF_MEMORY(error);
}
