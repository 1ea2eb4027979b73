/* Why a call held its thread for longer than a launch takes. */
#include "analysis.h"

#include "stats.h"

#include <stdlib.h>
#include <string.h>

/* A queue holds about a thousand launches on every GPU that is known. */
enum { NEARLY_FULL_QUEUE = 900, SAMPLES = 1024 };

typedef struct {
    Analysis *a;
    Rows by_end;
    size_t issued, ended; /* as of the present call's start */
    size_t full_queue;
    bool launches_block;
    int32_t allocation; /* the call of malloc or free that ends last so far */
    size_t place;       /* of the present call */
} StoredSweep;

/* From the first launches, which no full queue holds yet. Where threads always call together, the
 * trace does not show a launch alone, and that takes no more than 5 µs on a usual host. */
static int64_t usual_call_ns(const Analysis *a) {
    double all[SAMPLES];
    double alone[SAMPLES];
    size_t count = 0;
    size_t alone_count = 0;
    for (size_t i = 0; i < a->calls.count && count < SAMPLES; i++) {
        const Op *op = &a->ops[a->calls.rows[i]];
        if (op->kind != OP_KERNEL || op->call_end_ns > op->end_ns + ORDINARY_DELAY_NS ||
            (op->call_end_ns >= op->end_ns && length_of(op) > NEAR_NS))
            continue;
        all[count++] = (double)call_length_of(op);
        if (!a->nodes[a->calls.rows[i]].contended)
            alone[alone_count++] = (double)call_length_of(op);
    }
    int64_t usual = count > 0 ? (int64_t)quantile(all, count, 0.2) : 5 * US;
    if (alone_count == count)
        return usual;
    if (alone_count >= 8)
        return MIN(usual, (int64_t)quantile(alone, alone_count, 0.2));
    return MIN((int64_t)quantile(all, count, 0.02), 5 * US);
}

static void hold(Analysis *a, int32_t row, Cause cause, int32_t awaited, bool proved) {
    a->nodes[row].hold = (uint8_t)cause;
    a->nodes[row].awaited = awaited;
    a->nodes[row].hold_proved = proved;
}

/* Of the work that a call may have waited for, that which ended last and during the call. */
static int32_t last_awaited(const Analysis *a, int32_t row) {
    int32_t last = NO_ROW;
    int64_t last_ns = a->ops[row].call_start_ns;
    const Edge *edges = edges_of(a, row);
    for (const Edge *edge = edges; edge < edges + a->nodes[row].edge_count; edge++) {
        if (a->ops[edge->row].end_ns > last_ns) {
            last = edge->row;
            last_ns = a->ops[last].end_ns;
        }
    }
    return last;
}

/* Only cudaFree is known to wait. Another call did if it returned just as the work ended. */
static void judge_other_call(Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    int32_t awaited = last_awaited(a, row);
    bool is_long = call_length_of(op) > MAX(4 * a->usual_call_ns, ORDINARY_DELAY_NS);
    if (op->kind != OP_FREE && awaited != NO_ROW &&
        (!is_long ||
         op->call_end_ns - a->ops[awaited].end_ns > MAX(call_length_of(op) / 10, NEAR_NS)))
        awaited = NO_ROW;
    /* No allocation takes this long by itself. A library that starts up within the call does. */
    bool starts_up = awaited == NO_ROW && call_length_of(op) > 500 * MS && !a->nodes[row].contended;
    if (is_long && op->kind == OP_CALL && strstr(op->name, "Load"))
        hold(a, row, CAUSE_LAZY_LOADING, awaited, false);
    else if (starts_up)
        hold(a, row, CAUSE_UNKNOWN, NO_ROW, false);
    else if (op->kind == OP_FREE || is_long)
        hold(a, row, CAUSE_IMPLICIT_SYNC, awaited, op->kind == OP_FREE && awaited != NO_ROW);
    if (op->kind != OP_FREE && awaited == NO_ROW)
        a->nodes[row].edge_count = 0;
}

static bool waited_for_own_work(const StoredSweep *s, const Op *op) {
    if (op->start_ns >= op->call_end_ns)
        return false;
    if (op->host_memory == MEMORY_PAGEABLE)
        return op->end_ns <= op->call_end_ns + MAX(ORDINARY_DELAY_NS, call_length_of(op) / 4);
    return op->end_ns <= op->call_end_ns + s->a->tolerance_ns &&
           (s->launches_block || (op->end_ns - op->call_start_ns > 4 * s->a->usual_call_ns &&
                                  op->call_end_ns - op->end_ns < ORDINARY_DELAY_NS &&
                                  (op->kind == OP_COPY || length_of(op) > ORDINARY_DELAY_NS)));
}

/* The work that ended last before a call returned, if it did so during the call. */
static int32_t made_room(const StoredSweep *s, const Op *op) {
    size_t low = s->ended;
    size_t high = s->by_end.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (s->a->ops[s->by_end.rows[middle]].end_ns <= op->call_end_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low > s->ended ? s->by_end.rows[low - 1] : NO_ROW;
}

static bool is_allocation(const Op *op) {
    return op->kind == OP_FREE || op->kind == OP_MALLOC;
}

static bool locked_out(const Op *op, const Op *other) {
    int64_t shared_ns =
        MIN(other->call_end_ns, op->call_end_ns) - MAX(other->call_start_ns, op->call_start_ns);
    return is_allocation(other) && other->thread != op->thread && other->process == op->process &&
           shared_ns > ORDINARY_DELAY_NS;
}

/* Another thread's malloc or free, which keeps the lock. It may have got it first from behind. */
static bool is_locked_out(const StoredSweep *s, const Op *op) {
    const Analysis *a = s->a;
    for (size_t i = s->place + 1; i < MIN(s->place + 32, a->calls.count) &&
                                  a->ops[a->calls.rows[i]].call_start_ns < op->call_end_ns;
         i++)
        if (locked_out(op, &a->ops[a->calls.rows[i]]))
            return true;
    return s->allocation != NO_ROW && locked_out(op, &a->ops[s->allocation]);
}

static void judge_slow_call(const StoredSweep *s, int32_t row) {
    Analysis *a = s->a;
    const Op *op = &a->ops[row];
    int32_t awaited = s->issued >= s->ended + s->full_queue ? made_room(s, op) : NO_ROW;
    if (awaited != NO_ROW && awaited != row)
        hold(a, row, CAUSE_LAUNCH_QUEUE_FULL, awaited, true);
    else if (is_locked_out(s, op))
        hold(a, row, CAUSE_IMPLICIT_SYNC, NO_ROW, false);
    else if (a->nodes[row].contended)
        hold(a, row, CAUSE_DRIVER_LOCK, NO_ROW, false);
    else if (call_length_of(op) > 20 * a->usual_call_ns && op->kind != OP_GRAPH_LAUNCH)
        hold(a, row, CAUSE_UNKNOWN, NO_ROW, false);
}

static bool is_blocking_copy(const Op *op) {
    return starts_with(op->name, "cu") && strstr(op->name, "Memcpy") && !strstr(op->name, "Async");
}

static bool is_query(const Analysis *a, int32_t call) {
    return call != NO_ROW && a->ops[call].kind == OP_CALL && ends_with(a->ops[call].name, "Query");
}

/* PyTorch's allocator makes a few queries in a row too, but a loop that waits makes many. */
static bool polls(const Analysis *a, int32_t call) {
    for (int n = 0; n < 8; n++, call = a->nodes[call].previous)
        if (!is_query(a, call))
            return false;
    return true;
}

static void judge(const StoredSweep *s, int32_t row) {
    Analysis *a = s->a;
    const Op *op = &a->ops[row];
    bool held_by_own = a->nodes[row].runs && waited_for_own_work(s, op);
    a->nodes[row].polls = polls(a, row) && gap_before_ns(a, row) < 2 * MS;
    if (a->nodes[row].polls)
        hold(a, row, CAUSE_HOST_SYNC, NO_ROW, false);
    else if (op->kind == OP_SYNC)
        hold(a, row, CAUSE_HOST_SYNC, last_awaited(a, row), true);
    else if (op->kind == OP_FREE || op->kind == OP_MALLOC || op->kind == OP_CALL)
        judge_other_call(a, row);
    else if (op->kind == OP_COPY && op->host_memory == MEMORY_PAGEABLE)
        hold(a, row, is_blocking_copy(op) ? CAUSE_HOST_SYNC : CAUSE_PAGEABLE_COPY,
             held_by_own ? row : NO_ROW, true);
    else if (held_by_own && op->kind != OP_CALLBACK)
        hold(a, row, CAUSE_HOST_SYNC, row, true);
    else if (10 * call_length_of(op) > 13 * a->usual_call_ns)
        judge_slow_call(s, row);
}

/* Pinning the memory would not free the host if the next call waits for the copy anyway. */
static void judge_sync_after_copy(Analysis *a, int32_t row) {
    int32_t copy = a->nodes[row].previous;
    if (a->ops[row].kind != OP_SYNC || copy == NO_ROW || a->nodes[copy].hold != CAUSE_PAGEABLE_COPY)
        return;
    bool covers = a->nodes[row].stream == a->nodes[copy].stream ||
                  (a->nodes[row].stream == NO_ROW && a->ops[row].event == UNKNOWN);
    if (covers && gap_cause(a, row) != CAUSE_HOST_WORK)
        a->nodes[copy].hold = CAUSE_HOST_SYNC;
}

static int64_t end_if_running(const Analysis *a, int32_t row) {
    return a->nodes[row].runs && a->nodes[row].call == row ? a->ops[row].end_ns : UNKNOWN;
}

bool find_holds(Analysis *a, Error *error) {
    const Pairs *meta = &a->trace->meta;
    double scale = strtod(pairs_get(meta, "CUDA_SCALE_LAUNCH_QUEUES"), NULL);
    StoredSweep s = {.a = a,
                     .full_queue =
                         (size_t)(NEARLY_FULL_QUEUE * (scale >= 0.25 && scale <= 4 ? scale : 1)),
                     .launches_block = strcmp(pairs_get(meta, "CUDA_LAUNCH_BLOCKING"), "1") == 0,
                     .allocation = NO_ROW};
    a->usual_call_ns = usual_call_ns(a);
    if (!sorted_rows(a, end_if_running, &s.by_end, error))
        return false;
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        const Op *op = &a->ops[row];
        while (s.ended < s.by_end.count &&
               a->ops[s.by_end.rows[s.ended]].end_ns <= op->call_start_ns)
            s.ended++;
        s.place = i;
        judge(&s, row);
        judge_sync_after_copy(a, row);
        s.issued += a->nodes[row].runs;
        if (is_allocation(op) &&
            (s.allocation == NO_ROW || op->call_end_ns > a->ops[s.allocation].call_end_ns))
            s.allocation = row;
    }
    free(s.by_end.rows);
    return true;
}
