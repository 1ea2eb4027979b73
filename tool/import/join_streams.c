/* The streams and events that calls were about. */
#include "assembly.h"

#include <stdlib.h>

static Op *row_of(const Assembler *assembler, const CallIndex *index, int64_t process,
                  int64_t correlation) {
    const Call *call = find_call(assembler, index, process, correlation);
    return call ? &assembler->trace->ops[call->row] : NULL;
}

/* CUPTI also has a sync record for a query, which waits for nothing. */
static bool takes_sync(const Op *op) {
    return op->kind == OP_SYNC || op->kind == OP_EVENT_RECORD || op->kind == OP_EVENT_WAIT ||
           op->kind == OP_CALLBACK || op->kind == OP_GRAPH_LAUNCH;
}

static void learn(int64_t *field, int64_t value) {
    *field = value == UNKNOWN ? *field : value;
}

static void apply_sync(const Assembler *assembler, const CallIndex *index, const SyncRecord *sync) {
    Op *op = row_of(assembler, index, sync->process, sync->correlation);
    if (!op || !takes_sync(op))
        return;
    learn(&op->device, sync->device);
    learn(&op->context, sync->context);
    learn(&op->stream, sync->stream);
    learn(&op->event, sync->event);
    const Op *neighbour = row_of(assembler, index, sync->process, sync->neighbour_correlation);
    if (neighbour && op->stream == UNKNOWN)
        op->stream = neighbour->stream;
    Op *record = row_of(assembler, index, sync->process, sync->record_correlation);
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
    IdMap numbers;
    size_t *rows, capacity;
} Homes;

static bool add_home(Homes *homes, IdKey key, size_t row) {
    size_t known = homes->numbers.count;
    size_t *rows = array_grow(homes->rows, &homes->capacity, known + 1, sizeof *rows);
    if (!rows)
        return false;
    homes->rows = rows;
    rows[known] = row;
    return id_map_add(&homes->numbers, key) >= 0;
}

static const Op *home_of(const Homes *homes, const Trace *trace, IdKey key) {
    int32_t number = id_map_find(&homes->numbers, key);
    return number < 0 || !homes->rows ? NULL : &trace->ops[homes->rows[number]];
}

/* Work comes first in the rows, so a call gets the device and context of its stream's work. */
static bool settle_streams(Homes *homes, Trace *trace) {
    for (size_t i = 0; i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        if (op->stream == UNKNOWN)
            continue;
        const Op *home = home_of(homes, trace, (IdKey){{op->process, op->context, op->stream}});
        if (home && !op_is_work(op)) {
            op->context = home->context;
            learn(&op->device, home->device);
        }
        if (!home && (!add_home(homes, (IdKey){{op->process, op->context, op->stream}}, i) ||
                      !add_home(homes, (IdKey){{op->process, UNKNOWN, op->stream}}, i)))
            return false;
    }
    return true;
}

/* The driver has streams of its own, which get no row. */
static bool add_stream_row(Trace *trace, const Homes *homes, const StreamRecord *stream,
                           const char *name, Error *error) {
    const Op *home =
        home_of(homes, trace, (IdKey){{stream->process, stream->context, stream->stream}});
    if (!home)
        return true;
    Op op = op_of_kind(OP_STREAM_CREATE);
    op.name = name;
    op.process = home->process;
    op.device = home->device;
    op.context = home->context;
    op.stream = home->stream;
    op.priority = stream->priority;
    op.stream_type = stream->type;
    op.timing = TIMED_BY_PROFILER;
    return trace_add(trace, &op, error);
}

/* Unified memory moves in no stream. Profilers write 0, which would pass for the default one. */
static bool name_migrations(Trace *trace, const Homes *homes, Error *error) {
    for (size_t row = 0, count = trace->op_count; row < count; row++) {
        const Op *op = &trace->ops[row];
        StreamRecord none = {op->process, op->context, 0, UNKNOWN, STREAM_NONBLOCKING};
        if (op->stream == 0 && op->host_memory == MEMORY_MANAGED && op->call_start_ns == UNKNOWN &&
            op == home_of(homes, trace, (IdKey){{op->process, op->context, 0}}) &&
            !add_stream_row(trace, homes, &none, "migrations", error))
            return false;
    }
    return true;
}

bool join_streams(Assembler *assembler, const CallIndex *index, Error *error) {
    for (size_t i = 0; i < assembler->sync_count; i++)
        apply_sync(assembler, index, &assembler->syncs[i]);
    Homes homes = {0};
    bool ok = (forget_unrecorded(assembler->trace) && settle_streams(&homes, assembler->trace)) ||
              OUT_OF_MEMORY(error);
    for (size_t i = 0; ok && i < assembler->stream_count; i++) {
        const StreamRecord *stream = &assembler->streams[i];
        ok = add_stream_row(assembler->trace, &homes, stream,
                            stream->type == STREAM_LEGACY ? "default" : "", error);
    }
    ok = ok && name_migrations(assembler->trace, &homes, error);
    id_map_free(&homes.numbers);
    free(homes.rows);
    return ok;
}
