/* What each operation and each synchronising call was told to wait for: its stream, events, the
 * default stream or the whole device. */
#include "analysis.h"
#include "id_map.h"

#include <stdlib.h>

/* The last work of some streams. If there are more streams, those that end last are kept. */
enum { MAX_EDGES = 8, NODES_SEARCHED = 64 };
typedef struct {
    Edge edges[MAX_EDGES];
    int count;
} Frontier;

typedef struct {
    Frontier next;        /* what its next operation waits for */
    int32_t empty_record; /* it has waited for this, which stood for no work; or 0 */
    bool unseen_callback;
} Stream;

typedef struct {
    Frontier legacy, blocking, all;
} Context;

typedef struct {
    Analysis *a;
    Stream *streams;
    Context *contexts; /* there are no more of them than streams */
    int32_t *records;  /* each event's latest */
    IdMap context_numbers, event_numbers;
} Order;

static void add(const Analysis *a, Frontier *to, Edge edge) {
    int first_to_end = 0;
    for (int i = 0; i < to->count; i++) {
        Edge *old = &to->edges[i];
        if (a->nodes[old->row].stream == a->nodes[edge.row].stream) {
            if (a->ops[edge.row].end_ns > a->ops[old->row].end_ns)
                *old = edge;
            return;
        }
        if (a->ops[old->row].end_ns < a->ops[to->edges[first_to_end].row].end_ns)
            first_to_end = i;
    }
    if (to->count < MAX_EDGES)
        to->edges[to->count++] = edge;
    else if (a->ops[edge.row].end_ns > a->ops[to->edges[first_to_end].row].end_ns)
        to->edges[first_to_end] = edge;
}

/* What the default stream passes on stays its fault, even behind an event. */
static void add_all(const Analysis *a, Frontier *to, const Edge *edges, int count, Cause cause) {
    for (const Edge *edge = edges; edge < edges + count; edge++) {
        bool keeps = edge->cause == CAUSE_DEFAULT_STREAM;
        add(a, to, (Edge){edge->row, keeps ? edge->cause : (uint8_t)cause, false});
    }
}

/* Leaves out what had not ended `by_ns`, since that was evidently not waited for. A kernel can
 * start before the one ahead of it in its own stream ends, if it is launched so. */
static bool keep_edges(Analysis *a, int32_t row, const Frontier *frontier, int64_t by_ns) {
    Edge *edges = array_grow(a->edges, &a->edge_capacity, a->edge_count + MAX_EDGES, sizeof *edges);
    if (!edges)
        return false;
    a->edges = edges;
    Node *node = &a->nodes[row];
    node->first_edge = (int32_t)a->edge_count;
    for (const Edge *edge = frontier->edges; edge < frontier->edges + frontier->count; edge++) {
        const Op *from = &a->ops[edge->row];
        int64_t slack_ns = from->timing == TIMED_BY_EVENTS ? 2 * NEAR_NS : a->tolerance_ns;
        if (edge->own && node->runs ? from->start_ns <= by_ns : from->end_ns - slack_ns <= by_ns)
            edges[a->edge_count++] = *edge;
    }
    node->edge_count = (uint8_t)(a->edge_count - (size_t)node->first_edge);
    return true;
}

static Frontier with_default_stream(const Order *o, const Context *context, int32_t stream) {
    Frontier next = o->streams[stream].next;
    uint8_t type = o->a->streams[stream].type;
    const Frontier *other = type == STREAM_LEGACY ? &context->blocking : &context->legacy;
    if (type == STREAM_LEGACY || type == STREAM_BLOCKING || type == STREAM_PER_THREAD)
        add_all(o->a, &next, other->edges, other->count, CAUSE_DEFAULT_STREAM);
    return next;
}

/* Lets the default stream, or the blocking streams, wait for what this stream now has. */
static void publish(Order *o, Context *context, int32_t stream) {
    const Frontier *next = &o->streams[stream].next;
    uint8_t type = o->a->streams[stream].type;
    if (type == STREAM_LEGACY) {
        context->legacy = *next;
        context->blocking.count = 0;
    } else if (type == STREAM_BLOCKING || type == STREAM_PER_THREAD) {
        add_all(o->a, &context->blocking, next->edges, next->count, CAUSE_DEFAULT_STREAM);
    }
}

static bool issue(Order *o, Context *context, int32_t row) {
    Node *node = &o->a->nodes[row];
    Stream *stream = &o->streams[node->stream];
    Frontier before = with_default_stream(o, context, node->stream);
    if (stream->empty_record > 0)
        node->origin = stream->empty_record;
    node->follows_callback = stream->unseen_callback;
    *stream = (Stream){.next = {{{row, CAUSE_NONE, true}}, 1}};
    publish(o, context, node->stream);
    add(o->a, &context->all, (Edge){row, CAUSE_NONE, false});
    return keep_edges(o->a, row, &before, o->a->ops[row].start_ns);
}

/* Two large grids in different streams of a graph are more likely branches that take turns. */
static bool are_rivals(const Analysis *a, int32_t first, int32_t second) {
    return a->nodes[first].stream != a->nodes[second].stream && is_large_grid(a, second) &&
           is_large_grid(a, first);
}

/* A trace lacks a graph's edges. Each node is taken to follow the one that ended last before it. */
static bool issue_graph(Order *o, Context *context, const int32_t *nodes, int count) {
    Analysis *a = o->a;
    int32_t stream = a->nodes[a->nodes[nodes[0]].call].stream;
    stream = stream == NO_ROW ? a->nodes[nodes[0]].stream : stream;
    Frontier entry = with_default_stream(o, context, stream);
    Frontier ends = {.count = 0};
    for (int n = 0; n < count; n++) {
        int64_t start_ns = a->ops[nodes[n]].start_ns;
        Frontier parent = {.count = 0};
        for (int p = MAX(n - NODES_SEARCHED, 0); p < n; p++) {
            int64_t end_ns = a->ops[nodes[p]].end_ns;
            if (end_ns <= start_ns && !are_rivals(a, nodes[p], nodes[n]) &&
                (parent.count == 0 || end_ns > a->ops[parent.edges[0].row].end_ns))
                parent = (Frontier){{{nodes[p], CAUSE_NONE, true}}, 1};
        }
        if (!keep_edges(a, nodes[n], parent.count > 0 ? &parent : &entry, start_ns))
            return false;
        add(a, &ends, (Edge){nodes[n], CAUSE_NONE, true});
    }
    Node *launch = &a->nodes[a->nodes[nodes[0]].call];
    for (int e = 0; !launch->runs && e < ends.count; e++)
        if (launch->blocker == NO_ROW ||
            a->ops[ends.edges[e].row].end_ns > a->ops[launch->blocker].end_ns)
            launch->blocker = ends.edges[e].row;
    o->streams[stream] = (Stream){.next = ends};
    publish(o, context, stream);
    add_all(a, &context->all, ends.edges, ends.count, CAUSE_NONE);
    return true;
}

static int32_t record_of(const Order *o, const Op *op) {
    int32_t event = id_map_find(&o->event_numbers, (IdKey){{op->process, op->event}});
    return event < 0 || op->event == UNKNOWN ? NO_ROW : o->records[event];
}

/* A record's edges are the work that its event stands for. */
static bool follow_event(Order *o, Context *context, int32_t row) {
    Analysis *a = o->a;
    const Op *op = &a->ops[row];
    Stream *stream = &o->streams[a->nodes[row].stream];
    stream->next = with_default_stream(o, context, a->nodes[row].stream);
    int32_t record = op->kind == OP_EVENT_WAIT ? record_of(o, op) : NO_ROW;
    if (record != NO_ROW) {
        add_all(a, &stream->next, edges_of(a, record), a->nodes[record].edge_count,
                CAUSE_EVENT_WAIT);
        if (a->nodes[record].edge_count == 0)
            stream->empty_record = record;
    }
    publish(o, context, a->nodes[row].stream);
    if (op->kind == OP_EVENT_WAIT)
        return true;
    int32_t event = id_map_add(&o->event_numbers, (IdKey){{op->process, op->event}});
    if (event >= 0)
        o->records[event] = row;
    return event >= 0 && keep_edges(a, row, &stream->next, INT64_MAX);
}

static bool follow_waiting_call(Order *o, const Context *context, int32_t row) {
    Analysis *a = o->a;
    const Op *op = &a->ops[row];
    int32_t stream = op->kind == OP_SYNC ? a->nodes[row].stream : NO_ROW;
    int32_t record = record_of(o, op);
    Frontier awaited = context->all;
    if (record != NO_ROW) {
        awaited.count = 0;
        add_all(a, &awaited, edges_of(a, record), a->nodes[record].edge_count, CAUSE_NONE);
    } else if (stream != NO_ROW) {
        awaited = a->streams[stream].type == STREAM_LEGACY ? with_default_stream(o, context, stream)
                                                           : o->streams[stream].next;
    }
    return keep_edges(a, row, &awaited, op->call_end_ns);
}

static Context *context_of(Order *o, const Op *op) {
    int32_t number = id_map_find(&o->context_numbers, (IdKey){{op->process}});
    return number < 0 ? NULL : &o->contexts[number];
}

static bool follow_call(Order *o, int32_t row) {
    const Op *op = &o->a->ops[row];
    const Node *node = &o->a->nodes[row];
    Context *context = context_of(o, op);
    if (!context)
        return true;
    if (node->runs)
        return issue(o, context, row);
    bool is_event = op->kind == OP_EVENT_RECORD || op->kind == OP_EVENT_WAIT;
    o->a->lacks_events |=
        op->kind == OP_EVENT_WAIT && (op->event == UNKNOWN || op->stream == UNKNOWN);
    if (is_event && node->stream != NO_ROW)
        return follow_event(o, context, row);
    if (op->kind == OP_CALLBACK && node->stream != NO_ROW)
        o->streams[node->stream].unseen_callback = true;
    bool may_wait =
        op->kind == OP_SYNC || op->kind == OP_FREE || op->kind == OP_MALLOC || op->kind == OP_CALL;
    return !may_wait || follow_waiting_call(o, context, row);
}

/* Work with no call of its own comes with its graph's launch, or else when it starts. Of launches
 * that threads make together, the first to get the driver's lock returns first. */
static int64_t issue_time(const Analysis *a, int32_t row) {
    int32_t call = a->nodes[row].call;
    if (call == NO_ROW)
        return a->nodes[row].runs ? a->ops[row].start_ns : UNKNOWN;
    const Op *op = &a->ops[call];
    bool queued = a->nodes[call].contended && op->call_end_ns <= op->start_ns + ARRIVAL_NS &&
                  a->nodes[call].runs;
    return queued ? MAX(op->call_end_ns - 1, op->call_start_ns) : op->call_start_ns;
}

static const Op *sorted_ops; /* qsort passes no context */

static int by_start(const void *left, const void *right) {
    int64_t a = sorted_ops[*(const int32_t *)left].start_ns;
    int64_t b = sorted_ops[*(const int32_t *)right].start_ns;
    return (a > b) - (a < b);
}

static bool follow_all(Order *o, Rows rows) {
    const Node *nodes = o->a->nodes;
    for (size_t i = 0, count = 1; i < rows.count; i += count) {
        int32_t row = rows.rows[i];
        int32_t call = nodes[row].call;
        bool in_graph = call != row && call != NO_ROW;
        for (count = 1; in_graph && i + count < rows.count; count++)
            if (nodes[rows.rows[i + count]].call != call || rows.rows[i + count] == call)
                break;
        sorted_ops = o->a->ops;
        if (count > 1)
            qsort(rows.rows + i, count, sizeof *rows.rows, by_start);
        if (in_graph ? !issue_graph(o, context_of(o, &o->a->ops[row]), rows.rows + i, (int)count)
                     : !follow_call(o, row))
            return false;
    }
    return true;
}

/* Where threads share a stream, its order may still differ from that of the calls. The GPU's times
 * then say which operation came before. */
static bool mend_order(Order *o) {
    Analysis *a = o->a;
    for (size_t s = 0; s < a->stream_count; s++)
        o->streams[s].next.count = 0;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        Frontier *last = &o->streams[a->nodes[row].stream].next;
        int32_t before = last->count > 0 ? last->edges[0].row : row;
        *last = (Frontier){{{row, CAUSE_NONE, true}}, 1};
        if (a->nodes[row].call != row || a->nodes[before].call != before ||
            a->ops[before].thread == a->ops[row].thread)
            continue;
        Frontier edges = {{{before, CAUSE_NONE, true}}, 1};
        for (int e = 0; e < a->nodes[row].edge_count; e++)
            add(a, &edges, edges_of(a, row)[e]);
        if (!keep_edges(a, row, &edges, a->ops[row].start_ns))
            return false;
    }
    return true;
}

bool find_order(Analysis *a, Error *error) {
    Rows rows = {0};
    Order o = {.a = a,
               .streams = calloc(a->stream_count, sizeof(Stream)),
               .contexts = calloc(a->stream_count, sizeof(Context)),
               .records = calloc(a->calls.count + 1, sizeof(int32_t))};
    bool ok = o.streams && o.contexts && o.records && sorted_rows(a, issue_time, &rows, error);
    for (size_t i = 0; ok && i < a->running.count; i++)
        ok = id_map_add(&o.context_numbers, (IdKey){{a->ops[a->running.rows[i]].process}}) >= 0;
    ok = ok && follow_all(&o, rows) && mend_order(&o);
    free(rows.rows);
    free(o.streams);
    free(o.contexts);
    free(o.records);
    id_map_free(&o.context_numbers);
    id_map_free(&o.event_numbers);
    return ok || OUT_OF_MEMORY(error);
}
