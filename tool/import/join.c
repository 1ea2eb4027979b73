/* Joins the assembler's records into rows: which calls count, which row each gets, the streams and
 * events that they were about, and the order of the rows. A call shares a row with its work. A
 * graph launch, and a call that has no work, get their own. */
#include "assemble.h"

#include <stdlib.h>

/* ---- The calls that count ---- */

/* Each process counts its correlations from 1, so they alone cannot tell whose work it is. What has
 * no process is of the one that starts work, if only one does. */
static void give_process(Assembler *assembler) {
    int64_t process = assembler->call_count > 0 ? assembler->calls[0].process : UNKNOWN;
    bool found = false;
    bool several = false;
    for (size_t i = 0; !several && i < assembler->call_count; i++) {
        const CallRecord *call = &assembler->calls[i];
        if (!op_kinds[assembler->names[call->name].call->kind].starts_work)
            continue;
        several = found && call->process != process;
        process = several ? process : call->process;
        found = true;
    }
    for (size_t i = 0; i < assembler->trace->op_count; i++) {
        Op *op = &assembler->trace->ops[i];
        if (op->process == UNKNOWN && several) {
            assembler->call_count = 0;
            assemble_warning(assembler, "processes",
                             "Several processes made calls, and the file does not say whose each "
                             "operation is. The calls were left out, and streams of the same "
                             "number count as one.");
            return;
        }
        op->process = known_or(op->process, process);
    }
    for (size_t i = 0; i < assembler->sync_count; i++)
        assembler->syncs[i].process = known_or(assembler->syncs[i].process, process);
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

/* Sorts the calls, drops those that are nested, and indexes the rest. */
static void index_calls(Assembler *assembler) {
    CallRecord *calls = assembler->calls;
    array_sort(calls, assembler->call_count, sizeof *calls, by_start);
    IdMap latest = {0}; /* the call that was kept last, by thread */
    size_t kept = 0;
    assembler->keys = calloc(assembler->call_count + 1, sizeof(CallKey));
    allocated(assembler, assembler->keys != NULL);
    for (size_t i = 0; !assembler->failed && i < assembler->call_count; i++) {
        CallRecord call = calls[i];
        IdKey thread = {{call.process, call.thread}};
        int32_t outer = id_map_get(&latest, thread);
        if (outer < 0 || !is_nested(assembler, &call, &calls[outer])) {
            outer = (int32_t)kept++;
            calls[outer] = call;
        }
        if (call.correlation != UNKNOWN)
            assembler->keys[assembler->key_count++] =
                (CallKey){call.process, call.correlation, (size_t)outer};
        allocated(assembler, id_map_put(&latest, thread, outer));
    }
    assembler->call_count = kept;
    array_sort(assembler->keys, assembler->key_count, sizeof(CallKey), by_correlation);
    id_map_free(&latest);
}

static CallRecord *find_call(const Assembler *assembler, int64_t process, int64_t correlation) {
    const CallKey wanted = {process, correlation, 0};
    const CallKey *key =
        bsearch(&wanted, assembler->keys, assembler->key_count, sizeof wanted, by_correlation);
    return key ? &assembler->calls[key->call] : NULL;
}

/* ---- Their rows ---- */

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

/* A launch has no work if it failed, was captured into a graph, or ran after the trace ended. */
static void give_row(Assembler *assembler, CallRecord *call) {
    Trace *trace = assembler->trace;
    const NameInfo *name = &assembler->names[call->name];
    OpKind kind = name->call->kind;
    assembler->nodeless_graphs += kind == OP_GRAPH_LAUNCH && call->row == NO_CALL_ROW;
    if (kind == OP_GRAPH_LAUNCH || call->row == NO_CALL_ROW) {
        Op own = op_of_kind(op_kinds[kind].is_work ? OP_CALL : kind);
        own.name = name->shown;
        own.timing = TIMED_BY_PROFILER;
        call->row = (int32_t)trace->op_count;
        if (!allocated(assembler, trace_add(trace, &own, assembler->error)))
            return;
    }
    Op *op = &trace->ops[call->row];
    op->process = call->process;
    op->thread = call->thread;
    op->correlation = call->correlation;
    op->call_start_ns = call->start_ns;
    op->call_end_ns = call->end_ns;
    if (op->kind == OP_COPY && name->call->is_blocking_copy)
        op->name = name->shown;
}

/* ---- Their streams and events ---- */

static Op *row_of(const Assembler *assembler, int64_t process, int64_t correlation) {
    const CallRecord *call = find_call(assembler, process, correlation);
    return call ? &assembler->trace->ops[call->row] : NULL;
}

static void apply_sync(const Assembler *assembler, const SyncRecord *sync) {
    Op *op = row_of(assembler, sync->process, sync->correlation);
    /* CUPTI also has a sync record for a query, which waits for nothing. */
    if (!op || !(op_kinds[op->kind].names_stream || cuda_call_info(op->name)->waits_in_stream))
        return;
    op->device = known_or(sync->device, op->device);
    op->context = known_or(sync->context, op->context);
    op->stream = known_or(sync->stream, op->stream);
    op->event = known_or(sync->event, op->event);
    const Op *neighbour = row_of(assembler, sync->process, sync->neighbour_correlation);
    if (neighbour && op->stream == UNKNOWN)
        op->stream = neighbour->stream;
    Op *record = row_of(assembler, sync->process, sync->record_correlation);
    if (record && record->kind == OP_EVENT_RECORD) {
        op->event = record->event = record->correlation;
        record->stream = known_or(sync->record_stream, record->stream);
    }
}

/* An event that has no record in the trace says nothing about what was waited for. */
static void forget_unrecorded(Assembler *assembler) {
    Trace *trace = assembler->trace;
    IdMap events = {0};
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        if (op->kind == OP_EVENT_RECORD && op->stream != UNKNOWN)
            allocated(assembler, id_map_add(&events, (IdKey){{op->process, op->event}}) >= 0);
    }
    for (size_t i = 0; i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        if (op->event != UNKNOWN && id_map_find(&events, (IdKey){{op->process, op->event}}) < 0)
            op->event = UNKNOWN;
    }
    id_map_free(&events);
}

/* A green context's stream is of that context in its work, and of the primary one elsewhere. */
static int32_t first_row_of(const Trace *trace, const IdMap *first_rows, const Op *op) {
    int32_t first = id_map_get(first_rows, (IdKey){{op->process, op->context, op->stream}});
    if (first >= 0 || op_is_work(op))
        return first;
    first = id_map_get(first_rows, (IdKey){{op->process, UNKNOWN, op->stream}});
    return first >= 0 && (op->device == UNKNOWN || op->device == trace->ops[first].device) ? first
                                                                                           : -1;
}

/* Finds the first row of each stream, by its context and also without one. Work comes first in the
 * rows, so a call gets the device and context of its stream's work. */
static bool settle_streams(Trace *trace, IdMap *first_rows) {
    for (int32_t row = 0; (size_t)row < trace->op_count; row++) {
        Op *op = &trace->ops[row];
        if (op->stream == UNKNOWN)
            continue;
        IdKey key = {{op->process, op->context, op->stream}};
        IdKey any_context = {{op->process, UNKNOWN, op->stream}};
        int32_t first = first_row_of(trace, first_rows, op);
        if (first >= 0 && !op_is_work(op)) {
            op->context = trace->ops[first].context;
            op->device = known_or(trace->ops[first].device, op->device);
        }
        if (first < 0 &&
            (!id_map_put(first_rows, key, row) || (id_map_get(first_rows, any_context) < 0 &&
                                                   !id_map_put(first_rows, any_context, row))))
            return false;
    }
    return true;
}

static void add_stream_row(Assembler *assembler, const Op *first, const char *name, uint8_t type,
                           int64_t priority) {
    Op op = op_of_kind(OP_STREAM_CREATE);
    op.name = name;
    op.process = first->process;
    op.device = first->device;
    op.context = first->context;
    op.stream = first->stream;
    op.priority = priority;
    op.stream_type = type;
    op.timing = TIMED_BY_PROFILER;
    assembler->failed |= !trace_add(assembler->trace, &op, assembler->error);
}

static void join_streams(Assembler *assembler) {
    Trace *trace = assembler->trace;
    for (size_t i = 0; i < assembler->sync_count; i++)
        apply_sync(assembler, &assembler->syncs[i]);
    forget_unrecorded(assembler);
    IdMap first_rows = {0};
    allocated(assembler, settle_streams(trace, &first_rows));
    /* The driver has streams of its own, which get no row. */
    for (size_t i = 0; !assembler->failed && i < assembler->stream_count; i++) {
        const Op *stream = &assembler->streams[i];
        int32_t first = first_row_of(trace, &first_rows, stream);
        const char *name = stream->stream_type == STREAM_LEGACY ? "default" : stream->name;
        if (first >= 0)
            add_stream_row(assembler, &trace->ops[first], name, stream->stream_type,
                           stream->priority);
    }
    /* Unified memory moves in no stream. Profilers write 0, which looks like the default one. */
    for (int32_t row = 0; !assembler->failed && (size_t)row < trace->op_count; row++) {
        const Op *op = &trace->ops[row];
        if (op->stream == 0 && op->host_memory == MEMORY_MANAGED && op->call_start_ns == UNKNOWN &&
            row == id_map_get(&first_rows, (IdKey){{op->process, op->context, 0}}))
            add_stream_row(assembler, op, "migrations", STREAM_NONBLOCKING, UNKNOWN);
    }
    id_map_free(&first_rows);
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
        // NOLINTNEXTLINE(clang-analyzer-*): with a count there are calls, and each has a row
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
        first_ns = MIN(first_ns, known_or(op->call_start_ns, first_ns));
        first_ns = MIN(first_ns, known_or(op->start_ns, first_ns));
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
    size_t kept = 0;
    for (size_t i = 0; trace->op_count > 0 && i < trace->range_count; i++) {
        Range *range = &trace->ranges[kept];
        *range = trace->ranges[i];
        range->start_ns -= first_ns;
        range->end_ns -= first_ns;
        kept += is_interval(range->start_ns, range->end_ns);
    }
    trace->range_count = kept;
    return true;
}

static void arrange_rows(Assembler *assembler) {
    Trace *trace = assembler->trace;
    RowPlace *places = calloc(trace->op_count + 1, sizeof *places);
    if (!allocated(assembler, places != NULL))
        return;
    find_places(assembler, places);
    array_sort(places, trace->op_count, sizeof *places, by_place);
    move_rows(trace->ops, places, (int32_t)trace->op_count);
    free(places);
    assembler->failed |= !count_from_zero(trace, assembler->error);
}

void join_records(Assembler *assembler) {
    give_process(assembler);
    index_calls(assembler);
    choose_work(assembler);
    for (size_t i = 0; !assembler->failed && i < assembler->call_count; i++)
        give_row(assembler, &assembler->calls[i]);
    if (!assembler->failed)
        join_streams(assembler);
    if (!assembler->failed)
        arrange_rows(assembler);
}
