/* Which stream, thread and call each row belongs to. */
#include "analysis.h"
#include "id_map.h"

#include <stdlib.h>

/* A row for the host's own work is left out, since a profiler sees only a gap there. */
static int64_t call_start(const Analysis *a, int32_t row) {
    return a->ops[row].kind == OP_HOST_WORK ? UNKNOWN : a->ops[row].call_start_ns;
}

static int64_t start_if_running(const Analysis *a, int32_t row) {
    return a->nodes[row].runs ? a->ops[row].start_ns : UNKNOWN;
}

static bool find_stream(Analysis *a, IdMap *id_map, int32_t row) {
    const Op *op = &a->ops[row];
    int32_t number = id_map_add(id_map, (IdKey){{op->process, op->context, op->stream}});
    StreamFacts *streams =
        array_grow(a->streams, &a->stream_capacity, a->stream_count + 1, sizeof *streams);
    a->streams = streams ? streams : a->streams;
    if (number < 0 || !streams)
        return false;
    if ((size_t)number == a->stream_count)
        streams[a->stream_count++] = (StreamFacts){.name = ""};
    if (op->kind == OP_STREAM_CREATE)
        streams[number] = (StreamFacts){op->name, op->stream_type};
    a->nodes[row].stream = number;
    return true;
}

static bool start_nodes(Analysis *a) {
    IdMap streams = {0};
    bool ok = true;
    for (int32_t row = 0; ok && (size_t)row < a->trace->op_count; row++) {
        const Op *op = &a->ops[row];
        bool here = op->device == a->device || (op->device == UNKNOWN && !op_is_work(op));
        bool runs = counts_as_work(a, op) || (op->kind == OP_CALLBACK && op->start_ns != UNKNOWN);
        a->nodes[row] = (Node){.stream = NO_ROW,
                               .call = call_start(a, row) == UNKNOWN ? NO_ROW : row,
                               .previous = NO_ROW,
                               .blocker = NO_ROW,
                               .awaited = NO_ROW,
                               .origin = NO_ROW,
                               .runs = here && runs};
        if (here && (runs || op->stream != UNKNOWN))
            ok = find_stream(a, &streams, row);
    }
    id_map_free(&streams);
    return ok;
}

/* Each call learns its thread's previous one, and the work of a graph or of a copy in pieces
 * the call that it came from. */
static bool link_calls(Analysis *a, int32_t *last_of_thread, int32_t *launches) {
    IdMap threads = {0};
    IdMap graphs = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        const Op *op = &a->ops[row];
        size_t known = threads.count;
        int32_t thread = id_map_add(&threads, (IdKey){{op->process, op->thread}});
        bool is_graph = (op->kind == OP_GRAPH_LAUNCH ||
                         (op->kind == OP_COPY && op->timing == TIMED_BY_PROFILER)) &&
                        op->correlation != UNKNOWN;
        int32_t graph = is_graph ? id_map_add(&graphs, (IdKey){{op->process, op->correlation}}) : 0;
        ok = thread >= 0 && graph >= 0;
        if (ok && threads.count == known)
            a->nodes[row].previous = last_of_thread[thread];
        if (ok)
            last_of_thread[thread] = row;
        if (ok && is_graph)
            launches[graph] = row;
    }
    for (size_t i = 0; ok && i < a->running.count; i++) {
        const Op *op = &a->ops[nth_running(a, i)];
        Node *node = &a->nodes[a->running.rows[i]];
        int32_t graph = id_map_find(&graphs, (IdKey){{op->process, op->correlation}});
        if (node->call == NO_ROW && graph >= 0)
            node->call = launches[graph];
        a->lacks_calls |= node->call == NO_ROW;
    }
    id_map_free(&threads);
    id_map_free(&graphs);
    return ok;
}

/* Marks the calls that were made while another thread of their process was in one. */
static void find_contention(Analysis *a) {
    int32_t latest = NO_ROW;
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t row = a->calls.rows[i];
        const Op *op = &a->ops[row];
        if (op->kind == OP_SYNC)
            continue; /* it waits without the lock */
        const Op *other = latest == NO_ROW ? op : &a->ops[latest];
        if (other->thread != op->thread && other->process == op->process &&
            other->call_end_ns > op->call_start_ns)
            a->nodes[row].contended = a->nodes[latest].contended = true;
        if (op->call_end_ns >= other->call_end_ns)
            latest = row;
    }
}

bool find_rows(Analysis *a, Error *error) {
    a->nodes = array_new(a->trace->op_count, sizeof *a->nodes);
    if (!a->nodes || !start_nodes(a))
        return OUT_OF_MEMORY(error);
    if (!sorted_rows(a, call_start, &a->calls, error) ||
        !sorted_rows(a, start_if_running, &a->running, error))
        return false;
    a->origin_ns = a->calls.count > 0 ? a->ops[a->calls.rows[0]].call_start_ns : a->first_ns;
    find_contention(a);
    int32_t *scratch = calloc(2 * a->calls.count + 1, sizeof *scratch);
    bool ok = scratch && link_calls(a, scratch, scratch + a->calls.count);
    free(scratch);
    return ok || OUT_OF_MEMORY(error);
}
