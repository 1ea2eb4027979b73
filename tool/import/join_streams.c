/* The streams and events that calls were about. */
#include "join.h"

#include <stdlib.h>

static Op *row_of(const Assembler *assembler, int64_t process, int64_t correlation) {
    const CallRecord *call = find_call(assembler, process, correlation);
    return call ? &assembler->trace->ops[call->row] : NULL;
}

static void learn(int64_t *field, int64_t value) {
    *field = value == UNKNOWN ? *field : value;
}

static void apply_sync(const Assembler *assembler, const SyncRecord *sync) {
    Op *op = row_of(assembler, sync->process, sync->correlation);
    /* CUPTI also has a sync record for a query, which waits for nothing. */
    if (!op || !op_kinds[op->kind].names_stream)
        return;
    learn(&op->device, sync->device);
    learn(&op->context, sync->context);
    learn(&op->stream, sync->stream);
    learn(&op->event, sync->event);
    const Op *neighbour = row_of(assembler, sync->process, sync->neighbour_correlation);
    if (neighbour && op->stream == UNKNOWN)
        op->stream = neighbour->stream;
    Op *record = row_of(assembler, sync->process, sync->record_correlation);
    if (record && record->kind == OP_EVENT_RECORD) {
        op->event = record->event = record->correlation;
        learn(&record->stream, sync->record_stream);
    }
}

/* An event that has no record in the trace says nothing about what was waited for. */
static bool forget_unrecorded(Trace *trace) {
    IdMap events = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        if (op->kind == OP_EVENT_RECORD && op->stream != UNKNOWN)
            ok = id_map_add(&events, (IdKey){{op->process, op->event}}) >= 0;
    }
    for (size_t i = 0; ok && i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        if (op->event != UNKNOWN && id_map_find(&events, (IdKey){{op->process, op->event}}) < 0)
            op->event = UNKNOWN;
    }
    id_map_free(&events);
    return ok;
}

/* The first row of each stream, by its context and also without one. */
typedef struct {
    IdMap ids;
    size_t *rows, capacity;
} FirstRows;

static bool add_first_row(FirstRows *firsts, IdKey key, size_t row) {
    size_t known = firsts->ids.count;
    size_t *rows = array_grow(firsts->rows, &firsts->capacity, known + 1, sizeof *rows);
    if (!rows)
        return false;
    firsts->rows = rows;
    rows[known] = row;
    return id_map_add(&firsts->ids, key) >= 0;
}

static const Op *first_row_of(const FirstRows *firsts, const Trace *trace, IdKey key) {
    int32_t number = id_map_find(&firsts->ids, key);
    return number < 0 || !firsts->rows ? NULL : &trace->ops[firsts->rows[number]];
}

/* Work comes first in the rows, so a call gets the device and context of its stream's work. */
static bool settle_streams(FirstRows *firsts, Trace *trace) {
    for (size_t i = 0; i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        if (op->stream == UNKNOWN)
            continue;
        const Op *first =
            first_row_of(firsts, trace, (IdKey){{op->process, op->context, op->stream}});
        if (first && !op_is_work(op)) {
            op->context = first->context;
            learn(&op->device, first->device);
        }
        if (!first && (!add_first_row(firsts, (IdKey){{op->process, op->context, op->stream}}, i) ||
                       !add_first_row(firsts, (IdKey){{op->process, UNKNOWN, op->stream}}, i)))
            return false;
    }
    return true;
}

/* The driver has streams of its own, which get no row. */
static bool add_stream_row(Trace *trace, const FirstRows *firsts, const StreamRecord *stream,
                           const char *name, Error *error) {
    const Op *first =
        first_row_of(firsts, trace, (IdKey){{stream->process, stream->context, stream->stream}});
    if (!first)
        return true;
    Op op = op_of_kind(OP_STREAM_CREATE);
    op.name = name;
    op.process = first->process;
    op.device = first->device;
    op.context = first->context;
    op.stream = first->stream;
    op.priority = stream->priority;
    op.stream_type = stream->type;
    op.timing = TIMED_BY_PROFILER;
    return trace_add(trace, &op, error);
}

/* Unified memory moves in no stream. Profilers write 0, which would pass for the default one. */
static bool name_migrations(Trace *trace, const FirstRows *firsts, Error *error) {
    for (size_t row = 0, count = trace->op_count; row < count; row++) {
        const Op *op = &trace->ops[row];
        StreamRecord none = {op->process, op->context, 0, UNKNOWN, STREAM_NONBLOCKING};
        if (op->stream == 0 && op->host_memory == MEMORY_MANAGED && op->call_start_ns == UNKNOWN &&
            op == first_row_of(firsts, trace, (IdKey){{op->process, op->context, 0}}) &&
            !add_stream_row(trace, firsts, &none, "migrations", error))
            return false;
    }
    return true;
}

bool join_streams(Assembler *assembler, Error *error) {
    for (size_t i = 0; i < assembler->sync_count; i++)
        apply_sync(assembler, &assembler->syncs[i]);
    FirstRows firsts = {0};
    bool ok = (forget_unrecorded(assembler->trace) && settle_streams(&firsts, assembler->trace)) ||
              OUT_OF_MEMORY(error);
    for (size_t i = 0; ok && i < assembler->stream_count; i++) {
        const StreamRecord *stream = &assembler->streams[i];
        ok = add_stream_row(assembler->trace, &firsts, stream,
                            stream->type == STREAM_LEGACY ? "default" : "", error);
    }
    ok = ok && name_migrations(assembler->trace, &firsts, error);
    id_map_free(&firsts.ids);
    free(firsts.rows);
    return ok;
}
