/* A trace in Chrome's trace-event JSON, for ui.perfetto.dev. docs/formats.md describes it. */
#include "trace_view.h"

#include "explain/range_index.h"
#include "json.h"
#include "lanes.h"
#include "words.h"

#include <stdlib.h>

/* Perfetto's "processes" are the host, which is 1, and the devices. Its "threads" are our tracks.
 */
enum { HOST_PID = 1, FIRST_TID = HOST_PID + MAX_DEVICES + 1 };
enum { REUSED_LEVELS = 256 }; /* only so many are used again, which keeps the search short */

typedef struct {
    int64_t start_ns, end_ns;
    int32_t owner; /* twice its track's rank, and one more for a wait */
    int32_t item;  /* its row, or its index among the device's waits */
} PerfettoSlice;

typedef struct {
    JsonWriter json;
    const Overview *overview;
    Lanes lanes;
    RangeIndex ranges;
    const Device *device; /* NULL while the host is written */
    int pid;
    int32_t last_tid;
    bool several_processes;
    PerfettoSlice *slices; /* of the host or the device */
    size_t count;
    int32_t *call_tids; /* by row, and 0 for a call that is not written */
    IdMap launches;     /* for work that has no call in its own row: that row, by correlation */
} PerfettoWriter;

static void put_known(JsonWriter *json, const char *key, int64_t value) {
    if (value != UNKNOWN)
        json_put_integer(json, key, value);
}

/* The format counts in microseconds. From the trace's own start, a double holds them exactly. */
static void begin_event(PerfettoWriter *out, const char *phase, int pid, int32_t tid, int64_t ns) {
    json_begin_object(&out->json, NULL);
    json_put_string(&out->json, "ph", phase);
    json_put_integer(&out->json, "pid", pid);
    json_put_integer(&out->json, "tid", tid);
    json_put_scaled(&out->json, "ts", ns - out->overview->origin_ns, 3);
}

/* `category` may be NULL. */
static void begin_arguments(JsonWriter *json, const char *category, const char *name) {
    if (category)
        json_put_string(json, "cat", category);
    json_put_string(json, "name", name);
    json_begin_object(json, "args");
}

static void end_arguments_and_event(JsonWriter *json) {
    json_end(json);
    json_end(json);
}

static void begin_metadata(PerfettoWriter *out, int32_t tid, const char *name) {
    begin_event(out, "M", out->pid, tid, out->overview->origin_ns);
    begin_arguments(&out->json, NULL, name);
}

/* Of a track, or for a `tid` of 0 of its group. */
static void put_name(PerfettoWriter *out, int32_t tid, const char *name) {
    begin_metadata(out, tid, tid ? "thread_name" : "process_name");
    json_put_string(&out->json, "name", name);
    end_arguments_and_event(&out->json);
    begin_metadata(out, tid, tid ? "thread_sort_index" : "process_sort_index");
    json_put_integer(&out->json, "sort_index", tid ? tid : out->pid);
    end_arguments_and_event(&out->json);
}

static const Track *track_of(const PerfettoWriter *out, int32_t item, bool is_wait) {
    int32_t row = is_wait ? out->device->explanation.waits[item].row : item;
    int32_t track = (out->device ? out->lanes.of_work : out->lanes.of_call)[row];
    return track == NO_TRACK ? NULL : &out->lanes.tracks[track];
}

static void put_track(PerfettoWriter *out, const PerfettoSlice *slice, int level) {
    const Track *track = track_of(out, slice->item, slice->owner % 2);
    Text name = stream_name(track);
    if (!out->device)
        name = track->id == UNKNOWN ? text("host") : text("host %lld", (long long)track->id);
    if (out->several_processes && track->process != UNKNOWN)
        name = text("p%lld %s", (long long)track->process, name.s);
    if (slice->owner % 2)
        name = text("%s: waits", name.s);
    if (level > 0)
        name = text("%s (%d)", name.s, level + 1);
    put_name(out, ++out->last_tid, name.s);
}

/* An arrow starts on the host, and finishes at the slice that encloses its end. */
static void put_arrow_end(PerfettoWriter *out, int32_t row, int pid, int32_t tid, int64_t ns) {
    begin_event(out, pid == HOST_PID ? "s" : "f", pid, tid, ns);
    if (pid != HOST_PID)
        json_put_string(&out->json, "bp", "e");
    json_put_string(&out->json, "cat", "launch");
    json_put_string(&out->json, "name", "launch");
    json_put_integer(&out->json, "id", row + 1);
    json_end(&out->json);
}

static IdKey launch_key(const Op *op) {
    return (IdKey){{op->process, op->correlation}};
}

static void put_arrow(PerfettoWriter *out, int32_t row, int32_t tid) {
    const Op *ops = out->lanes.ops;
    int32_t call = row;
    if (ops[row].call_start_ns == UNKNOWN)
        call = id_map_get(&out->launches, launch_key(&ops[row]));
    /* Where the two clocks disagree, an arrow would point back in time. */
    if (call == NO_ROW || !out->call_tids[call] || ops[call].call_start_ns > ops[row].start_ns)
        return;
    put_arrow_end(out, row, HOST_PID, out->call_tids[call], ops[call].call_start_ns);
    put_arrow_end(out, row, out->pid, tid, ops[row].start_ns);
}

static void put_call(JsonWriter *json, const Op *op) {
    begin_arguments(json, "call",
                    op->kind == OP_KERNEL ? text("launch %s", op_name(op)).s : op_name(op));
    put_known(json, "row", op->id);
    put_known(json, "stream", op->stream);
    put_known(json, "event", op->event);
}

static void put_work(JsonWriter *json, const Op *op) {
    begin_arguments(json, "work", op_name(op));
    put_known(json, "row", op->id);
    put_known(json, "blocks", op->blocks);
    put_known(json, "threads", op->threads);
    put_known(json, "registers", op->registers);
    put_known(json, "shared_bytes", op->shared_bytes);
    put_known(json, "bytes", op->bytes);
    put_known(json, "queue", op->queue);
    if (op->direction)
        json_put_string(json, "direction", direction_word(op));
}

static void put_wait(JsonWriter *json, const Op *ops, const Wait *wait) {
    const char *id = causes[wait->cause].id;
    begin_arguments(json, "wait", wait->proved ? id : text("%s?", id).s);
    put_known(json, "row", ops[wait->row].id);
    json_put_bool(json, "proved", wait->proved);
    json_put_bool(json, "on_chain", wait->on_chain);
    if (wait->blocker != NO_ROW) {
        put_known(json, "blocker_row", ops[wait->blocker].id);
        json_put_string(json, "blocker", op_name(&ops[wait->blocker]));
    }
}

static void put_slice(PerfettoWriter *out, const PerfettoSlice *slice, int32_t tid) {
    const Op *ops = out->lanes.ops;
    begin_event(out, "X", out->pid, tid, slice->start_ns);
    json_put_scaled(&out->json, "dur", slice->end_ns - slice->start_ns, 3);
    if (!out->device) {
        put_call(&out->json, &ops[slice->item]);
        out->call_tids[slice->item] = tid;
    } else if (slice->owner % 2) {
        put_wait(&out->json, ops, &out->device->explanation.waits[slice->item]);
    } else {
        put_work(&out->json, &ops[slice->item]);
    }
    end_arguments_and_event(&out->json);
    if (out->device && slice->owner % 2 == 0)
        put_arrow(out, slice->item, tid);
}

/* Perfetto wants the slices of a track to nest, so those that overlap go on to further levels. */
static void put_slices(PerfettoWriter *out) {
    int64_t free_at[REUSED_LEVELS] = {0};
    int levels = 0;
    for (const PerfettoSlice *slice = out->slices; slice < out->slices + out->count; slice++) {
        if (slice > out->slices && slice->owner != slice[-1].owner)
            levels = 0;
        int level = 0;
        while (level < MIN(levels, REUSED_LEVELS) && free_at[level] > slice->start_ns)
            level++;
        if (level < REUSED_LEVELS) /* one of no length still holds its moment, for the arrows */
            free_at[level] = MAX(slice->end_ns, slice->start_ns + 1);
        else
            level = levels;
        if (level == levels)
            put_track(out, slice, levels++);
        put_slice(out, slice, out->last_tid + 1 - levels + level);
    }
}

static void add_slice(PerfettoWriter *out, int32_t item, bool is_wait, int64_t start_ns,
                      int64_t end_ns) {
    const Track *track = track_of(out, item, is_wait);
    if (!track || !in_window(out->overview, out->lanes.window, start_ns, end_ns))
        return;
    out->slices[out->count++] = (PerfettoSlice){start_ns, end_ns, 2 * track->rank + is_wait, item};
    out->several_processes |=
        track->process != track_of(out, out->slices->item, out->slices->owner % 2)->process;
}

static int by_owner_then_start(const void *left, const void *right) {
    const PerfettoSlice *a = left;
    const PerfettoSlice *b = right;
    if (a->owner != b->owner)
        return ORDER_OF(a->owner, b->owner);
    return a->start_ns != b->start_ns ? ORDER_OF(a->start_ns, b->start_ns)
                                      : ORDER_OF(a->item, b->item);
}

/* Perfetto shows no title for the file, so each group's name says where the data is from. */
static void put_group(PerfettoWriter *out, const char *name) {
    if (out->count > 0)
        put_name(out, 0, text("%s (%s)", name, source_text(&out->overview->trace->meta).s).s);
    array_sort(out->slices, out->count, sizeof *out->slices, by_owner_then_start);
    put_slices(out);
    out->pid++;
    out->count = 0;
}

static void put_range(PerfettoWriter *out, const Range *range, int32_t tid) {
    static const char *const categories[] = {"", "annotation", "operator", "frame"};
    begin_event(out, "X", HOST_PID, tid, range->start_ns);
    json_put_scaled(&out->json, "dur", range->end_ns - range->start_ns, 3);
    json_put_string(&out->json, "cat", categories[range->kind]);
    json_put_string(&out->json, "name", range->name);
    json_end(&out->json);
}

/* A thread's ranges nest in one track. One that outlasts the range around it gets its own. */
static void put_ranges(PerfettoWriter *out, size_t thread) {
    const Trace *trace = out->overview->trace;
    const int64_t *ids = trace->range_threads.keys[thread].parts;
    Text name = ids[1] == UNKNOWN
                    ? text("ranges")
                    : text("p%lld host %lld: ranges", (long long)ids[0], (long long)ids[1]);
    int64_t open_until[REUSED_LEVELS] = {INT64_MAX};
    int depth = 0;
    int32_t tid = 0;
    for (int32_t i = out->ranges.first[thread]; i < out->ranges.first[thread + 1]; i++) {
        const Range *range = &trace->ranges[out->ranges.order[i]];
        if (!in_window(out->overview, out->lanes.window, range->start_ns, range->end_ns))
            continue;
        while (depth > 0 && open_until[depth] <= range->start_ns)
            depth--;
        bool nests = range->end_ns <= open_until[depth];
        if (!nests || tid == 0)
            put_name(out, ++out->last_tid, name.s);
        tid = tid ? tid : out->last_tid;
        put_range(out, range, nests ? tid : out->last_tid);
        if (nests && depth + 1 < REUSED_LEVELS)
            open_until[++depth] = range->end_ns;
    }
}

static void put_events(PerfettoWriter *out) {
    const Trace *trace = out->overview->trace;
    const Op *ops = trace->ops;
    begin_metadata(out, 0, "process_labels");
    json_put_string(&out->json, "labels", pairs_get(&trace->meta, "label"));
    end_arguments_and_event(&out->json);
    for (size_t thread = 0; thread < trace->range_threads.count; thread++)
        put_ranges(out, thread);
    for (int32_t row = 0; (size_t)row < trace->op_count; row++)
        add_slice(out, row, false, ops[row].call_start_ns, ops[row].call_end_ns);
    put_group(out, "host");
    for (int d = 0; d < out->overview->device_count; d++) {
        out->device = &out->overview->devices[d];
        const Wait *waits = out->device->explanation.waits;
        for (int32_t row = out->lanes.first_row[d]; row != NO_ROW; row = out->lanes.next_row[row])
            add_slice(out, row, false, ops[row].start_ns, ops[row].end_ns);
        for (int32_t i = 0; (size_t)i < out->device->explanation.wait_count; i++)
            if (is_marked(&waits[i]))
                add_slice(out, i, true, waits[i].from_ns, waits[i].to_ns);
        put_group(out, device_text(out->device->id).s);
    }
}

/* A graph's kernels have no call of their own, but share its launch's correlation. */
static bool find_launches(PerfettoWriter *out) {
    const Trace *trace = out->overview->trace;
    bool ok = true;
    for (const Op *op = trace->ops; ok && op < trace->ops + trace->op_count; op++)
        if (op->start_ns != UNKNOWN && op->call_start_ns == UNKNOWN && op->correlation != UNKNOWN)
            ok = id_map_put(&out->launches, launch_key(op), NO_ROW);
    for (const Op *op = trace->ops; ok && op < trace->ops + trace->op_count; op++)
        if (op->call_start_ns != UNKNOWN && id_map_find(&out->launches, launch_key(op)) >= 0)
            ok = id_map_put(&out->launches, launch_key(op), (int32_t)(op - trace->ops));
    return ok;
}

static void put_file(FILE *file, PerfettoWriter *out) {
    const Pairs *meta = &out->overview->trace->meta;
    JsonWriter *json = &out->json;
    *json = json_open(file, JSON_COMPACT);
    json_put_string(json, "displayTimeUnit", "ns");
    json_begin_object(json, "otherData");
    json_put_string(json, "source", source_word(meta));
    json_put_string(json, "gpu", pairs_get(meta, "gpu"));
    json_put_string(json, "label", pairs_get(meta, "label"));
    json_put_string(json, "origin_ns", text("%lld", (long long)out->overview->origin_ns).s);
    json_end(json);
    json_begin_array(json, "traceEvents");
    put_events(out);
    json_end(json);
    json_end(json);
}

bool perfetto_write(FILE *file, const Overview *overview, Window window, Error *error) {
    size_t rows = overview->trace->op_count;
    size_t max_waits = 0;
    for (int d = 0; d < overview->device_count; d++)
        max_waits = MAX(max_waits, overview->devices[d].explanation.wait_count);
    PerfettoWriter out = {.overview = overview,
                          .pid = HOST_PID,
                          .last_tid = FIRST_TID - 1,
                          .slices = calloc(rows + max_waits, sizeof(PerfettoSlice)),
                          .call_tids = calloc(rows, sizeof(int32_t))};
    bool ok = ((out.slices && out.call_tids && find_launches(&out) &&
                range_index_open(&out.ranges, overview->trace)) ||
               OUT_OF_MEMORY(error)) &&
              lanes_open(&out.lanes, overview, window, true, error);
    if (ok)
        put_file(file, &out);
    free(out.slices);
    free(out.call_tids);
    id_map_free(&out.launches);
    range_index_free(&out.ranges);
    lanes_free(&out.lanes);
    return ok;
}
