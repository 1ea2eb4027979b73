/* Which calls count, which row each gets, and the order of the rows. A call shares a row with its
 * work. A graph launch, and a call that has no work, get their own. */
#include "join.h"

#include <stdlib.h>

/* ---- The index of calls ---- */

typedef struct CallKey {
    int64_t process, correlation;
    size_t call;
} CallKey;

/* False if several processes start work. */
static bool find_launching_process(const Assembler *assembler, int64_t *process) {
    bool found = false;
    *process = assembler->call_count > 0 ? assembler->calls[0].process : UNKNOWN;
    for (size_t i = 0; i < assembler->call_count; i++) {
        const CallRecord *call = &assembler->calls[i];
        if (!op_kinds[assembler->names[call->name].call->kind].starts_work)
            continue;
        if (found && call->process != *process)
            return false;
        *process = call->process;
        found = true;
    }
    return true;
}

/* Each process counts its correlations from 1, so they alone cannot tell whose work it is. */
static bool give_process(Assembler *assembler, Error *error) {
    Trace *trace = assembler->trace;
    int64_t process = UNKNOWN;
    bool is_clear = find_launching_process(assembler, &process);
    for (size_t i = 0; i < trace->op_count; i++) {
        if (trace->ops[i].process != UNKNOWN)
            continue;
        if (!is_clear) {
            assembler->call_count = 0;
            return trace_warn(trace, "processes",
                              "Several processes made calls, and the file does not say whose each "
                              "operation is. The calls were left out, and streams of the same "
                              "number count as one.",
                              error);
        }
        trace->ops[i].process = process;
    }
    for (size_t i = 0; i < assembler->sync_count; i++)
        if (assembler->syncs[i].process == UNKNOWN)
            assembler->syncs[i].process = process;
    return true;
}

/* Of two calls that start together, the outer one comes first. */
static int by_start(const void *left, const void *right) {
    const CallRecord *a = left;
    const CallRecord *b = right;
    if (a->start_ns != b->start_ns)
        return ORDER_OF(a->start_ns, b->start_ns);
    if (a->correlation != b->correlation)
        return ORDER_OF(a->correlation, b->correlation);
    return ORDER_OF(b->end_ns, a->end_ns);
}

static int by_correlation(const void *left, const void *right) {
    const CallKey *a = left;
    const CallKey *b = right;
    return a->process != b->process ? ORDER_OF(a->process, b->process)
                                    : ORDER_OF(a->correlation, b->correlation);
}

static bool is_nested(const Assembler *assembler, const CallRecord *inner,
                      const CallRecord *outer) {
    if (inner->end_ns > outer->end_ns)
        return false;
    if (inner->correlation != UNKNOWN && inner->correlation == outer->correlation)
        return true;
    return inner->start_ns < outer->end_ns &&
           cuda_call_is_driver(assembler->names[inner->name].shown);
}

static bool drop_nested(Assembler *assembler, size_t *last_of_thread) {
    IdMap threads = {0};
    size_t kept = 0;
    int32_t thread = 0;
    for (size_t i = 0; i < assembler->call_count; i++) {
        CallRecord call = assembler->calls[i];
        size_t known = threads.count;
        thread = id_map_add(&threads, (IdKey){{call.process, call.thread}});
        if (thread < 0)
            break;
        size_t *last = &last_of_thread[thread];
        if (threads.count > known || !is_nested(assembler, &call, &assembler->calls[*last])) {
            *last = kept++;
            assembler->calls[*last] = call;
        }
        if (call.correlation != UNKNOWN)
            assembler->keys[assembler->key_count++] =
                (CallKey){call.process, call.correlation, *last};
    }
    assembler->call_count = kept;
    id_map_free(&threads);
    return thread >= 0;
}

static bool index_calls(Assembler *assembler, Error *error) {
    if (!give_process(assembler, error))
        return false;
    array_sort(assembler->calls, assembler->call_count, sizeof(CallRecord), by_start);
    assembler->keys = calloc(assembler->call_count + 1, sizeof(CallKey));
    size_t *last_of_thread = calloc(assembler->call_count + 1, sizeof *last_of_thread);
    bool ok = assembler->keys && last_of_thread && drop_nested(assembler, last_of_thread);
    free(last_of_thread);
    array_sort(assembler->keys, assembler->key_count, sizeof(CallKey), by_correlation);
    return ok || OUT_OF_MEMORY(error);
}

CallRecord *find_call(const Assembler *assembler, int64_t process, int64_t correlation) {
    const CallKey wanted = {process, correlation, 0};
    const CallKey *key =
        bsearch(&wanted, assembler->keys, assembler->key_count, sizeof wanted, by_correlation);
    return key ? &assembler->calls[key->call] : NULL;
}

/* ---- Their rows ---- */

static void put_call(Op *op, const CallRecord *call) {
    op->process = call->process;
    op->thread = call->thread;
    op->correlation = call->correlation;
    op->call_start_ns = call->start_ns;
    op->call_end_ns = call->end_ns;
}

/* The driver may split a copy. The call then goes with the piece that starts first. */
static void choose_work(Assembler *assembler) {
    Op *ops = assembler->trace->ops;
    for (int32_t row = 0; (size_t)row < assembler->trace->op_count; row++) {
        CallRecord *call = find_call(assembler, ops[row].process, ops[row].correlation);
        if (!call)
            continue;
        ops[row].correlation = call->correlation;
        if (call->row == NO_CALL_ROW || ops[row].start_ns < ops[call->row].start_ns)
            call->row = row;
    }
}

static void share_row(const CallRecord *call, const NameInfo *name, Op *work) {
    put_call(work, call);
    if (work->kind == OP_COPY && name->call->is_blocking_copy)
        work->name = name->shown;
}

/* A launch has no work if it failed, was captured into a graph, or ran after the trace ended. */
static bool add_row(Trace *trace, CallRecord *call, const NameInfo *name, Error *error) {
    Op op = op_of_kind(op_kinds[name->call->kind].is_work ? OP_CALL : name->call->kind);
    op.name = name->shown;
    op.timing = TIMED_BY_PROFILER;
    put_call(&op, call);
    call->row = (int32_t)trace->op_count;
    return trace_add(trace, &op, error);
}

bool join_calls(Assembler *assembler, Error *error) {
    if (!index_calls(assembler, error))
        return false;
    choose_work(assembler);
    for (size_t i = 0; i < assembler->call_count; i++) {
        CallRecord *call = &assembler->calls[i];
        const NameInfo *name = &assembler->names[call->name];
        assembler->nodeless_graphs +=
            name->call->kind == OP_GRAPH_LAUNCH && call->row == NO_CALL_ROW;
        if (name->call->kind != OP_GRAPH_LAUNCH && call->row != NO_CALL_ROW)
            share_row(call, name, &assembler->trace->ops[call->row]);
        else if (!add_row(assembler->trace, call, name, error))
            return false;
    }
    return true;
}

/* ---- The order: streams, and then each call, followed by any further work of its own ---- */

typedef struct {
    int64_t issued_ns;
    int64_t start_ns; /* UNKNOWN, which sorts first, for a row that has the call */
    int32_t call, row;
} RowPlace;

static int by_place(const void *left, const void *right) {
    const RowPlace *a = left;
    const RowPlace *b = right;
    if (a->issued_ns != b->issued_ns)
        return ORDER_OF(a->issued_ns, b->issued_ns);
    if (a->call != b->call)
        return ORDER_OF(a->call, b->call);
    return a->start_ns != b->start_ns ? ORDER_OF(a->start_ns, b->start_ns)
                                      : ORDER_OF(a->row, b->row);
}

/* The calls are sorted already, so where all work has a call of its own, the places are too. */
static void find_places(const Assembler *assembler, RowPlace *places) {
    const Trace *trace = assembler->trace;
    for (int32_t row = 0; (size_t)row < trace->op_count; row++) {
        const Op *op = &trace->ops[row];
        if (op->call_start_ns != UNKNOWN)
            continue;
        const CallRecord *call = find_call(assembler, op->process, op->correlation);
        *places++ = (RowPlace){call ? call->start_ns : op->start_ns, op->start_ns,
                               call ? (int32_t)(call - assembler->calls) : INT32_MAX, row};
    }
    for (int32_t c = 0; (size_t)c < assembler->call_count; c++)
        *places++ = (RowPlace){assembler->calls[c].start_ns, UNKNOWN, c, assembler->calls[c].row};
}

/* Cycle by cycle, since a second array of rows would double the memory. */
static void move_rows(Op *ops, RowPlace *places, int32_t count) {
    for (int32_t first = 0; first < count; first++) {
        Op held = ops[first];
        int32_t to = first;
        while (places[to].row != first && places[to].row != to) {
            int32_t from = places[to].row;
            ops[to] = ops[from];
            places[to].row = to;
            to = from;
        }
        ops[to] = held;
        places[to].row = to;
    }
}

static bool count_from_zero(Trace *trace, Error *error) {
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        first_ns = op->call_start_ns == UNKNOWN ? first_ns : MIN(first_ns, op->call_start_ns);
        first_ns = op->start_ns == UNKNOWN ? first_ns : MIN(first_ns, op->start_ns);
    }
    for (size_t i = 0; i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        int64_t *times[] = {&op->call_start_ns, &op->call_end_ns, &op->start_ns, &op->end_ns};
        for (int t = 0; t < COUNT_OF(times); t++)
            *times[t] -= *times[t] == UNKNOWN ? 0 : first_ns;
        if (MAX(op->call_end_ns, op->end_ns) > INT64_MAX / 2)
            return FAIL(error, "its times lie over a century apart");
        op->id = (int64_t)i + 1;
    }
    return true;
}

bool arrange_rows(Assembler *assembler, Error *error) {
    Trace *trace = assembler->trace;
    RowPlace *places = array_new(trace->op_count + 1, sizeof *places);
    if (!places)
        return OUT_OF_MEMORY(error);
    find_places(assembler, places);
    array_sort(places, trace->op_count, sizeof *places, by_place);
    move_rows(trace->ops, places, (int32_t)trace->op_count);
    free(places);
    return count_from_zero(trace, error);
}
