/* Why a call blocked its thread for longer than a launch takes. class_calls says what the calls
 * show by themselves, and find_blocking adds which of a device's work they waited for. */
#include "analysis.h"

#include "cuda_calls.h"
#include "stats.h"

#include <stdlib.h>

/* Where threads always call together, the trace does not show a launch alone. */
static int64_t usual_call_ns(const Analysis *a) {
    double all[LAUNCH_SAMPLES];
    double alone[LAUNCH_SAMPLES];
    size_t count = 0;
    size_t alone_count = 0;
    for (size_t i = 0; i < a->calls.count && count < LAUNCH_SAMPLES; i++) {
        const Op *op = &a->ops[a->calls.rows[i]];
        if (op->kind != OP_KERNEL || op->call_end_ns > op->end_ns + ORDINARY_DELAY_NS ||
            (op->call_end_ns >= op->end_ns && duration_of(op) > NEAR_NS))
            continue;
        all[count++] = (double)call_length_of(op);
        if (!a->states[a->calls.rows[i]].contended)
            alone[alone_count++] = (double)call_length_of(op);
    }
    int64_t usual = count > 0 ? (int64_t)quantile(all, count, USUAL_QUANTILE) : USUAL_LAUNCH_NS;
    if (alone_count == count)
        return usual;
    if (alone_count >= MIN_LAUNCH_SAMPLES)
        return MIN(usual, (int64_t)quantile(alone, alone_count, USUAL_QUANTILE));
    return MIN((int64_t)quantile(all, count, CONTENDED_QUANTILE), USUAL_LAUNCH_NS);
}

static void set_blocking(Analysis *a, int32_t row, Cause cause, bool proved) {
    a->states[row].blocking_cause = (uint8_t)cause;
    a->states[row].blocking_proved = proved;
}

/* It gives a stream nothing to do, so only its length shows whether it waited. */
static bool is_plain_call(const Op *op) {
    return op->kind == OP_CALL || op_kinds[op->kind].allocates;
}

static bool is_long(const Analysis *a, const Op *op) {
    return call_length_of(op) > MAX(LONG_CALL_FACTOR * a->usual_call_ns, ORDINARY_DELAY_NS);
}

static bool is_pageable_copy(const Op *op) {
    return op->kind == OP_COPY && op->host_memory == MEMORY_PAGEABLE;
}

bool may_wait_for_work(const Analysis *a, int32_t call) {
    const Op *op = &a->ops[call];
    return always_waits(op) || (is_plain_call(op) && is_long(a, op) && !a->states[call].polls);
}

bool is_slow_launch(const Analysis *a, int32_t call) {
    const Op *op = &a->ops[call];
    return op->kind != OP_SYNC && op->kind != OP_HOST_WORK && !is_plain_call(op) &&
           !is_pageable_copy(op) && 100 * call_length_of(op) > SLOW_CALL_PERCENT * a->usual_call_ns;
}

typedef struct {
    Analysis *a;
    size_t place;          /* of the present call */
    int32_t allocation;    /* the call of malloc or free that ends last so far */
    int32_t capture;       /* the call that began the present one, or NO_ROW */
    int32_t instantiation; /* of a graph that has not been launched yet, or NO_ROW */
    bool has_unloaded;     /* some code, so far */
    struct {
        const char *name;
        const CudaCallInfo *info;
    } cache[CACHED_CALL_NAMES]; /* by address, since the trace keeps one copy of each name */
} CallScan;

static const CudaCallInfo *info_of(CallScan *scan, const Op *op) {
    size_t slot = (uintptr_t)op->name % CACHED_CALL_NAMES;
    if (scan->cache[slot].name != op->name)
        scan->cache[slot].info = cuda_call_info(op->name);
    scan->cache[slot].name = op->name;
    return scan->cache[slot].info;
}

static bool polls(CallScan *scan, int32_t call) {
    const Analysis *a = scan->a;
    for (int n = 0; n < POLLING_QUERIES; n++, call = a->states[call].previous)
        if (call == NO_ROW || a->ops[call].kind != OP_CALL ||
            !info_of(scan, &a->ops[call])->is_query)
            return false;
    return true;
}

static bool locked_out(const Op *op, const Op *other) {
    int64_t shared_ns =
        MIN(other->call_end_ns, op->call_end_ns) - MAX(other->call_start_ns, op->call_start_ns);
    return op_kinds[other->kind].allocates && other->thread != op->thread &&
           other->process == op->process && shared_ns > ORDINARY_DELAY_NS;
}

/* Another thread's malloc or free, which keeps the lock. It may have got it first from behind. */
static int32_t lock_holder(const CallScan *scan, const Op *op) {
    const Analysis *a = scan->a;
    if (scan->allocation != NO_ROW && locked_out(op, &a->ops[scan->allocation]))
        return scan->allocation;
    for (size_t i = scan->place + 1; i < MIN(scan->place + CALLS_SEARCHED, a->calls.count) &&
                                     a->ops[a->calls.rows[i]].call_start_ns < op->call_end_ns;
         i++)
        if (locked_out(op, &a->ops[a->calls.rows[i]]))
            return a->calls.rows[i];
    return NO_ROW;
}

static Cause slow_launch_cause(const CallScan *scan, int32_t row) {
    const Analysis *a = scan->a;
    const Op *op = &a->ops[row];
    if (a->states[row].slowed_by != NO_ROW)
        return CAUSE_IMPLICIT_SYNC;
    if (a->states[row].contended)
        return CAUSE_DRIVER_LOCK;
    bool stalled = call_length_of(op) > STALLED_CALL_FACTOR * a->usual_call_ns;
    return stalled && op->kind != OP_GRAPH_LAUNCH ? CAUSE_UNKNOWN : CAUSE_NONE;
}

static bool takes_from_pool(const CudaCallInfo *info) {
    return info->is_stream_ordered_allocation && !info->frees_to_pool;
}

/* A launch is a plain call too, if its work is not in the trace. */
static Cause plain_call_cause(CallScan *scan, int32_t row) {
    const Op *op = &scan->a->ops[row];
    const CudaCallInfo *info = info_of(scan, op);
    if (op->kind == OP_CALL && is_long(scan->a, op) && info->loads_code)
        return scan->has_unloaded ? CAUSE_SLOW_CALL : CAUSE_LAZY_LOADING;
    if (call_length_of(op) > START_UP_NS && !scan->a->states[row].contended)
        return CAUSE_UNKNOWN;
    if (!may_wait_for_work(scan->a, row))
        return CAUSE_NONE;
    if (op->kind != OP_CALL || scan->a->states[row].slowed_by != NO_ROW)
        return CAUSE_IMPLICIT_SYNC;
    if (takes_from_pool(info))
        return CAUSE_MEMORY_POOL;
    return info->kind == OP_CALL ? CAUSE_SLOW_CALL : CAUSE_UNKNOWN;
}

static void note_effects(CallScan *scan, int32_t row) {
    const Op *op = &scan->a->ops[row];
    scan->a->states[row].unlinked_wait =
        op->kind == OP_EVENT_WAIT && (op->event == UNKNOWN || op->stream == UNKNOWN);
    if (op->kind != OP_CALL)
        return;
    const CudaCallInfo *info = info_of(scan, op);
    scan->a->states[row].unlinked_wait = info->waits_in_stream;
    scan->a->states[row].frees_to_pool = info->frees_to_pool;
    scan->a->states[row].takes_from_pool = takes_from_pool(info);
    scan->a->states[row].changes_code = info->loads_code || info->unloads_code;
    scan->a->uses_pool |= info->is_stream_ordered_allocation;
    scan->a->is_partitioned |= info->partitions_sms;
    scan->has_unloaded |= info->unloads_code;
}

static void class_call(CallScan *scan, int32_t row) {
    Analysis *a = scan->a;
    const Op *op = &a->ops[row];
    a->states[row].polls = polls(scan, row) && gap_before_ns(a, row) < POLLING_GAP_NS;
    if (op->kind != OP_FREE && call_length_of(op) > ORDINARY_DELAY_NS)
        a->states[row].slowed_by = lock_holder(scan, op);
    if (a->states[row].polls || op->kind == OP_SYNC)
        set_blocking(a, row, CAUSE_HOST_SYNC, op->kind == OP_SYNC);
    else if (is_plain_call(op))
        set_blocking(a, row, plain_call_cause(scan, row), false);
    else if (is_pageable_copy(op))
        set_blocking(a, row,
                     info_of(scan, op)->is_blocking_copy ? CAUSE_HOST_SYNC : CAUSE_PAGEABLE_COPY,
                     true);
    else if (is_slow_launch(a, row))
        set_blocking(a, row, slow_launch_cause(scan, row), false);
}

static bool is_of_thread(const Analysis *a, int32_t call, const Op *op) {
    return call != NO_ROW && a->ops[call].thread == op->thread &&
           a->ops[call].process == op->process;
}

/* Building a graph starts no work, however short each call is. Its first launch uploads it. */
static void class_graph_call(CallScan *scan, int32_t row) {
    Analysis *a = scan->a;
    const Op *op = &a->ops[row];
    RowState *state = &a->states[row];
    if (op->kind == OP_GRAPH_LAUNCH && is_of_thread(a, scan->instantiation, op)) {
        state->slowed_by = scan->instantiation;
        scan->instantiation = NO_ROW;
        set_blocking(a, row, CAUSE_SLOW_CALL, false);
    }
    if (op->kind != OP_CALL || state->blocking_cause == CAUSE_LAZY_LOADING)
        return;
    const CudaCallInfo *info = info_of(scan, op);
    scan->capture = info->captures > 0 ? row : scan->capture;
    state->builds_graph = is_of_thread(a, scan->capture, op) || info->builds_graph;
    scan->capture = info->captures < 0 ? NO_ROW : scan->capture;
    scan->instantiation = info->instantiates_graph ? row : scan->instantiation;
    if (state->builds_graph)
        set_blocking(a, row, CAUSE_SLOW_CALL, false);
}

static void mark_value_read(Analysis *a, int32_t row) {
    int32_t copy = copy_before_sync(a, row);
    if (copy != NO_ROW && a->ops[copy].direction == COPY_D2H)
        a->states[copy].reads_value = known_or(a->ops[copy].bytes, INT64_MAX) <= SMALL_COPY_BYTES;
}

void class_calls(Analysis *a) {
    CallScan scan = {.a = a, .allocation = NO_ROW, .capture = NO_ROW, .instantiation = NO_ROW};
    a->usual_call_ns = usual_call_ns(a);
    for (; scan.place < a->calls.count; scan.place++) {
        int32_t row = a->calls.rows[scan.place];
        const Op *op = &a->ops[row];
        class_call(&scan, row);
        if (a->by_profiler)
            class_graph_call(&scan, row);
        if (a->is_program)
            mark_value_read(a, row);
        note_effects(&scan, row);
        if (op_kinds[op->kind].allocates &&
            (scan.allocation == NO_ROW || op->call_end_ns > a->ops[scan.allocation].call_end_ns))
            scan.allocation = row;
    }
}

/* Only a sync and cudaFree are known to wait. Another call did if it returned just as work ended.
 */
static void judge_waiting_call(Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    RowState *state = &a->states[row];
    int32_t awaited = NO_ROW;
    for (const Dependency *dep = deps_of(a, row); dep < deps_end(a, row); dep++)
        awaited = later_of(a, awaited, dep->row);
    if (awaited == NO_ROW || a->ops[awaited].end_ns <= op->call_start_ns ||
        (!always_waits(op) &&
         op->call_end_ns - a->ops[awaited].end_ns > MAX(call_length_of(op) / RETURN_PART, NEAR_NS)))
        return;
    state->awaited = awaited;
    if (op->kind != OP_SYNC && !state->takes_from_pool &&
        (op->kind != OP_CALL || !cuda_call_info(op->name)->loads_code))
        set_blocking(a, row, CAUSE_IMPLICIT_SYNC, always_waits(op));
}

static bool waited_for_own_work(const Analysis *a, const Op *op) {
    if (op->start_ns >= op->call_end_ns)
        return false;
    if (op->host_memory == MEMORY_PAGEABLE)
        return op->end_ns <=
               op->call_end_ns + MAX(ORDINARY_DELAY_NS, call_length_of(op) / STAGED_TAIL_PART);
    return op->end_ns <= op->call_end_ns + a->tolerance_ns &&
           (a->launches_block ||
            (op->end_ns - op->call_start_ns > LONG_CALL_FACTOR * a->usual_call_ns &&
             op->call_end_ns - op->end_ns < ORDINARY_DELAY_NS &&
             (op->kind == OP_COPY || duration_of(op) > ORDINARY_DELAY_NS)));
}

/* Of the work that was pending as a call began, by its end: the last to end during the call. */
static int32_t freed_queue_slot(const Analysis *a, Rows pending, const Op *op) {
    size_t low = 0;
    size_t high = pending.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (a->ops[pending.rows[middle]].end_ns <= op->call_end_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? pending.rows[low - 1] : NO_ROW;
}

/* `pending` is empty unless the launch queue may be full. */
static void judge_call(Analysis *a, int32_t row, Rows pending, bool is_surely_full) {
    const Op *op = &a->ops[row];
    if (may_wait_for_work(a, row)) {
        judge_waiting_call(a, row);
    } else if (a->states[row].runs && op->kind != OP_CALLBACK && waited_for_own_work(a, op)) {
        a->states[row].awaited = row;
        if (!is_pageable_copy(op))
            set_blocking(a, row, CAUSE_HOST_SYNC, true);
    } else if (is_slow_launch(a, row)) {
        int32_t awaited = freed_queue_slot(a, pending, op);
        if (awaited == NO_ROW || awaited == row)
            return;
        a->states[row].awaited = awaited;
        set_blocking(a, row, CAUSE_LAUNCH_QUEUE_FULL, is_surely_full);
    }
}

int32_t copy_before_sync(const Analysis *a, int32_t sync) {
    if (a->ops[sync].kind != OP_SYNC)
        return NO_ROW;
    int32_t call = sync;
    for (int n = 0; n < CALLS_SEARCHED && gap_cause(a, call) != CAUSE_HOST_WORK; n++) {
        if (a->states[call].previous != a->states[call].previous_seen)
            break;
        call = a->states[call].previous;
        if (call == NO_ROW || a->ops[call].kind == OP_COPY)
            return call;
        if (op_kinds[a->ops[call].kind].starts_work || a->states[call].blocking_cause != CAUSE_NONE)
            break;
    }
    return NO_ROW;
}

/* Pinning the memory would not free the host if it goes on to wait for the copy anyway. */
static void judge_sync_after_copy(Analysis *a, int32_t row) {
    int32_t copy = copy_before_sync(a, row);
    if (copy == NO_ROW || a->states[copy].blocking_cause != CAUSE_PAGEABLE_COPY)
        return;
    if (a->states[row].stream == a->states[copy].stream ||
        (a->states[row].stream == NO_ROW && a->ops[row].event == UNKNOWN))
        a->states[copy].blocking_cause = CAUSE_HOST_SYNC;
}

/* Code that a loop still loads in its second half is not loaded lazily, but again and again. */
static void judge_repeated_loads(Analysis *a) {
    bool repeats = false;
    for (size_t i = a->calls.count; a->result->window.iterations > 1 && i-- > 0;) {
        int32_t row = a->calls.rows[i];
        int64_t at_ns = a->ops[row].call_start_ns;
        if (a->states[row].blocking_cause != CAUSE_LAZY_LOADING || at_ns >= a->to_ns)
            continue;
        repeats |= at_ns > a->first_ns + a->span_ns / 2;
        if (repeats && at_ns >= a->from_ns)
            set_blocking(a, row, CAUSE_SLOW_CALL, false);
    }
}

static int64_t end_if_running(const Analysis *a, int32_t row) {
    return a->states[row].runs && a->states[row].call == row ? a->ops[row].end_ns : UNKNOWN;
}

bool find_blocking(Analysis *a) {
    Rows by_end = {0};
    bool ok = sort_rows(a, end_if_running, a->rows, &by_end);
    for (size_t i = 0, issued = 0, ended = 0; ok && i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        while (ended < by_end.count &&
               a->ops[by_end.rows[ended]].end_ns <= a->ops[row].call_start_ns)
            ended++;
        bool has_stalled = a->by_profiler && a->states[row].blocking_cause == CAUSE_UNKNOWN;
        bool is_full = issued >= ended + (has_stalled ? LEAST_FULL_QUEUE : a->full_queue);
        judge_call(a, row, (Rows){by_end.rows + ended, is_full ? by_end.count - ended : 0},
                   issued >= ended + a->full_queue);
        judge_sync_after_copy(a, row);
        issued += a->states[row].runs;
    }
    judge_repeated_loads(a);
    free(by_end.rows);
    return ok;
}
