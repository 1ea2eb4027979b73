/* Plays a trace again without some causes. Every call and operation keeps its length and follows
 * what it followed, by the same delay, unless one of those causes made it so. With no cause taken
 * away this gives the trace itself. */
#include "analysis.h"

typedef struct {
    const Analysis *a;
    uint32_t without;
    Replayed *times;
} Replay;

static bool stays(const Replay *r, unsigned cause) {
    return cause == CAUSE_NONE || !(r->without & WITHOUT(cause));
}

static int64_t new_length_ns(const Replay *r, int32_t row) {
    const Node *node = &r->a->nodes[row];
    if (r->a->ops[row].kind == OP_CALLBACK && !stays(r, CAUSE_HOST_CALLBACK))
        return 0;
    return length_of(&r->a->ops[row]) - (stays(r, node->lost) ? 0 : node->lost_ns);
}

static int64_t new_own_part_ns(const Replay *r, int32_t call) {
    return stays(r, CAUSE_LAUNCH_RATE) ? own_part_ns(r->a, call) : 0;
}

static int64_t new_return_ns(const Replay *r, int32_t call) {
    const Analysis *a = r->a;
    const Op *op = &a->ops[call];
    const Node *node = &a->nodes[call];
    int64_t start_ns = r->times[call].call_start_ns;
    int64_t at_ns = start_ns + new_own_part_ns(r, call);
    if (node->hold == CAUSE_NONE || !stays(r, node->hold))
        return at_ns;
    if (node->awaited == NO_ROW || r->times[node->awaited].end_ns == UNKNOWN)
        at_ns += call_length_of(op) - own_part_ns(a, call);
    else
        at_ns = MAX(start_ns, r->times[node->awaited].end_ns) + op->call_end_ns -
                a->ops[node->awaited].end_ns;
    /* What had ended in time for a sync may no longer do so. */
    bool waits = op->kind == OP_SYNC || op->kind == OP_FREE;
    for (int e = 0; waits && e < node->edge_count; e++) {
        int32_t work = edges_of(a, call)[e].row;
        if (r->times[work].end_ns != UNKNOWN)
            at_ns =
                MAX(at_ns, r->times[work].end_ns + MIN(op->call_end_ns - a->ops[work].end_ns, 0));
    }
    return MAX(at_ns, start_ns);
}

static void play_call(Replay *r, int32_t call) {
    int32_t previous = r->a->nodes[call].previous;
    int64_t gap_ns = gap_before_ns(r->a, call);
    if (r->a->ops[call].call_start_ns < r->a->from_ns) {
        r->times[call].call_start_ns = r->a->ops[call].call_start_ns;
        return;
    }
    if (gap_ns > 0 && !stays(r, gap_cause(r->a, call)))
        gap_ns = 0;
    r->times[call].call_start_ns =
        gap_ns + (previous == NO_ROW ? r->a->origin_ns : new_return_ns(r, previous));
}

/* UNKNOWN if the clocks put its call after its start. */
static int64_t new_issued_ns(const Replay *r, int32_t row) {
    int32_t call = r->a->nodes[row].call;
    if (r->times[call].call_start_ns == UNKNOWN)
        return UNKNOWN;
    if (issued_ns(r->a, row) < r->a->ops[call].call_end_ns)
        return r->times[call].call_start_ns + new_own_part_ns(r, call);
    return new_return_ns(r, call);
}

/* Work that is ahead in a queue can seem to start a little later. What released it then counts. */
static int64_t after_blocker_ns(const Replay *r, int32_t row) {
    const Analysis *a = r->a;
    int32_t blocker = a->nodes[row].blocker;
    bool by_start =
        a->nodes[row].late == CAUSE_HARDWARE_QUEUE && a->ops[blocker].end_ns > a->ops[row].start_ns;
    for (int steps = 0; steps < 64 && blocker != NO_ROW; steps++) {
        if (r->times[blocker].end_ns != UNKNOWN && by_start && steps == 0)
            return r->times[blocker].end_ns - new_length_ns(r, blocker) + a->ops[row].start_ns -
                   a->ops[blocker].start_ns;
        if (r->times[blocker].end_ns != UNKNOWN)
            return r->times[blocker].end_ns + a->ops[row].start_ns - a->ops[blocker].end_ns;
        const Edge *edge = last_edge_of(a, blocker);
        if (a->nodes[blocker].late != CAUSE_NONE)
            blocker = a->nodes[blocker].blocker;
        else
            blocker = edge ? edge->row : NO_ROW;
    }
    return a->ops[row].start_ns;
}

static int64_t new_start_ns(const Replay *r, int32_t row) {
    const Analysis *a = r->a;
    const Op *op = &a->ops[row];
    const Node *node = &a->nodes[row];
    const Edge *last_edge = last_edge_of(a, row);
    bool blocked = node->late != CAUSE_NONE && node->blocker != NO_ROW;
    bool keeps_delay = !blocked && stays(r, node->late);
    int64_t at_ns = blocked && stays(r, node->late) ? after_blocker_ns(r, row) : UNKNOWN;

    int64_t was_ns = node->call == NO_ROW ? a->first_ns : issued_ns(a, row);
    int64_t is_ns = node->call == NO_ROW ? a->first_ns : new_issued_ns(r, row);
    int64_t delay_ns = op->start_ns - was_ns;
    if (is_ns != UNKNOWN)
        at_ns =
            MAX(at_ns, is_ns + (keeps_delay && !last_edge ? delay_ns : MIN(delay_ns, ARRIVAL_NS)));
    const Edge *edges = edges_of(a, row);
    for (const Edge *edge = edges; edge < edges + node->edge_count; edge++) {
        const Op *from = &a->ops[edge->row];
        delay_ns = op->start_ns - from->end_ns;
        if (!keeps_delay || edge != last_edge)
            delay_ns = MIN(delay_ns, handoff_ns(from, op));
        /* Without an edge, the stream still has its own order. */
        if (r->times[edge->row].end_ns != UNKNOWN &&
            (stays(r, edge->cause) || a->nodes[edge->row].stream == node->stream))
            at_ns = MAX(at_ns, r->times[edge->row].end_ns + delay_ns);
    }
    return at_ns == UNKNOWN ? op->start_ns : at_ns;
}

int64_t replay(const Analysis *a, uint32_t without, Replayed *scratch) {
    Replay r = {a, without, scratch};
    for (size_t row = 0; row < a->trace->op_count; row++) {
        bool is_past =
            a->from_ns > INT64_MIN && a->nodes[row].runs && a->ops[row].start_ns < a->from_ns;
        scratch[row] = (Replayed){UNKNOWN, is_past ? a->ops[row].end_ns : UNKNOWN};
    }
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = INT64_MIN;
    size_t played = 0;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int32_t call = a->nodes[row].call;
        int64_t until_ns =
            MAX(a->ops[row].start_ns - 1, call == NO_ROW ? UNKNOWN : a->ops[call].call_start_ns);
        while (played < a->calls.count && a->ops[a->calls.rows[played]].call_start_ns <= until_ns)
            play_call(&r, a->calls.rows[played++]);
        int64_t start_ns = new_start_ns(&r, row);
        scratch[row].end_ns = start_ns + new_length_ns(&r, row);
        if (a->ops[row].kind != OP_CALLBACK) {
            first_ns = MIN(first_ns, start_ns);
            last_ns = MAX(last_ns, scratch[row].end_ns);
        }
    }
    int64_t floor_ns = MAX(stays(&r, CAUSE_GPU_FULL) ? a->sm_floor_ns : 0,
                           stays(&r, CAUSE_COPY_ENGINE) ? a->engine_floor_ns : 0);
    return MAX(last_ns - first_ns, floor_ns);
}
