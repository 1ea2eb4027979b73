#include "perfetto.h"

#include "files.h"
#include "json.h"
#include "lanes.h"
#include "tracks.h"
#include "words.h"

#include <stdlib.h>

/* Perfetto's "processes" are the host, which is 1, and the devices. Its "threads" are tracks. */
enum { HOST_PID = 1, FIRST_TID = HOST_PID + MAX_DEVICES + 1 };

typedef struct {
    FILE *file;
    const Overview *overview;
    Window window;
    const Device *device; /* NULL while the host is written */
    int pid;
    int32_t last_tid;
    bool several_processes;
    Ids owners;
    const char **names; /* by owner */
    Slice *slices;
    size_t count, capacity;
    int32_t *call_tids; /* by row, and 0 for a call that is not written */
    Ids launches;       /* the correlations of work that has no call in its own row */
    int32_t *launch_rows;
} Export;

/* A large trace has tens of millions of numbers, and fprintf would take most of the time. */
static void put_digits(FILE *file, int64_t value, int decimals) {
    char digits[24];
    int count = 0;
    if (value < 0)
        putc_unlocked('-', file);
    for (value = llabs(value); count <= decimals || value > 0; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count > 0) {
        if (count == decimals)
            putc_unlocked('.', file);
        putc_unlocked(digits[--count], file);
    }
}

static void put_words(FILE *file, const char *words) {
    while (*words)
        putc_unlocked(*words++, file);
}

static void put_integer(const Export *out, const char *key, int64_t value) {
    if (value == UNKNOWN)
        return;
    put_words(out->file, key);
    put_digits(out->file, value, 0);
}

/* The format counts in microseconds. From the trace's own start, a double holds them exactly. */
static void begin_event(const Export *out, const char *phase, int pid, int32_t tid, int64_t ns) {
    put_words(out->file, ",\n{\"ph\":");
    put_words(out->file, phase);
    put_integer(out, ",\"pid\":", pid);
    put_integer(out, ",\"tid\":", tid);
    put_words(out->file, ",\"ts\":");
    put_digits(out->file, ns - out->overview->origin_ns, 3);
}

static void put_name(const Export *out, const char *what, int32_t tid, const char *name,
                     int64_t place) {
    begin_event(out, "\"M\"", out->pid, tid, out->overview->origin_ns);
    fprintf(out->file, ",\"name\":\"%s_name\"", what);
    json_write(out->file, ",\"args\":{\"name\":", name);
    fputs("}}", out->file);
    begin_event(out, "\"M\"", out->pid, tid, out->overview->origin_ns);
    fprintf(out->file, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%lld}}", what,
            (long long)place);
}

static void put_track(const Export *out, const Slice *slice) {
    Id key = out->owners.items[slice->owner / 2];
    Text name = stream_name(key.id, out->names[slice->owner / 2]);
    if (!out->device)
        name = key.id == UNKNOWN ? text("host") : text("host %lld", (long long)key.id);
    if (out->several_processes && key.process != UNKNOWN)
        name = text("p%lld %s", (long long)key.process, name.s);
    if (slice->owner % 2)
        name = text("%s: waits", name.s);
    if (slice->level > 0)
        name = text("%s (%d)", name.s, slice->level + 1);
    int32_t tid = out->last_tid;
    put_name(out, "thread", tid, name.s, tid);
}

static void put_arrow(const Export *out, int32_t row, int32_t tid) {
    const Op *ops = out->overview->trace->ops;
    int32_t call = row;
    if (ops[row].call_start_ns == UNKNOWN) {
        int32_t launch = ids_find(&out->launches, (Id){ops[row].process, ops[row].correlation});
        call = launch == NO_ID ? NO_ROW : out->launch_rows[launch];
    }
    /* Where the two clocks disagree, an arrow would point back in time. */
    if (call == NO_ROW || !out->call_tids[call] || ops[call].call_start_ns > ops[row].start_ns)
        return;
    const char *const tail = ",\"cat\":\"launch\",\"name\":\"launch\",\"id\":";
    begin_event(out, "\"s\"", HOST_PID, out->call_tids[call], ops[call].call_start_ns);
    put_integer(out, tail, row + 1);
    put_words(out->file, "}");
    begin_event(out, "\"f\",\"bp\":\"e\"", out->pid, tid, ops[row].start_ns);
    put_integer(out, tail, row + 1);
    put_words(out->file, "}");
}

static void put_call(const Export *out, const Op *op) {
    bool launches = op->kind == OP_KERNEL;
    json_write(out->file, ",\"cat\":\"call\",\"name\":",
               launches ? text("launch %s", op_name(op)).s : op_name(op));
    put_integer(out, ",\"args\":{\"row\":", op->id);
    put_integer(out, ",\"stream\":", op->stream);
    put_integer(out, ",\"event\":", op->event);
}

static void put_work(const Export *out, const Op *op) {
    static const char *const directions[] = {"", "h2d", "d2h", "d2d", "h2h", "peer"};
    json_write(out->file, ",\"cat\":\"work\",\"name\":", op_name(op));
    put_integer(out, ",\"args\":{\"row\":", op->id);
    put_integer(out, ",\"blocks\":", op->blocks);
    put_integer(out, ",\"threads\":", op->threads);
    put_integer(out, ",\"registers\":", op->registers);
    put_integer(out, ",\"shared_bytes\":", op->shared_bytes);
    put_integer(out, ",\"bytes\":", op->bytes);
    put_integer(out, ",\"queue\":", op->queue);
    if (op->direction)
        json_write(out->file, ",\"direction\":", directions[op->direction]);
}

static void put_wait(const Export *out, const Wait *wait) {
    const Op *ops = out->overview->trace->ops;
    put_words(out->file, ",\"cat\":\"wait\",\"name\":\"");
    put_words(out->file, causes[wait->cause].id);
    put_words(out->file, wait->proved ? "\"" : "?\"");
    put_integer(out, ",\"args\":{\"row\":", ops[wait->row].id);
    put_words(out->file, wait->proved ? ",\"proved\":true" : ",\"proved\":false");
    put_words(out->file, wait->on_chain ? ",\"on_chain\":true" : ",\"on_chain\":false");
    if (wait->blocker != NO_ROW) {
        put_integer(out, ",\"blocker_row\":", ops[wait->blocker].id);
        json_write(out->file, ",\"blocker\":", op_name(&ops[wait->blocker]));
    }
}

static void put_slice(const Export *out, const Slice *slice, int32_t tid) {
    const Op *ops = out->overview->trace->ops;
    begin_event(out, "\"X\"", out->pid, tid, slice->start_ns);
    put_words(out->file, ",\"dur\":");
    put_digits(out->file, slice->end_ns - slice->start_ns, 3);
    if (!out->device) {
        put_call(out, &ops[slice->item]);
        out->call_tids[slice->item] = tid;
    } else if (slice->owner % 2) {
        put_wait(out, &out->device->explanation.waits[slice->item]);
    } else {
        put_work(out, &ops[slice->item]);
    }
    put_words(out->file, "}}");
    if (out->device && slice->owner % 2 == 0)
        put_arrow(out, slice->item, tid);
}

static void put_slices(Export *out) {
    int32_t first_tid = 0;
    tracks_deal(out->slices, out->count);
    for (const Slice *slice = out->slices; slice < out->slices + out->count; slice++) {
        if (slice == out->slices || slice->owner != slice[-1].owner)
            first_tid = out->last_tid + 1;
        if (first_tid + slice->level > out->last_tid) {
            out->last_tid++;
            put_track(out, slice);
        }
        put_slice(out, slice, first_tid + slice->level);
    }
}

/* A stream is two owners: an even one for its work, and the next for its waits. */
static bool add_slice(Export *out, Id key, bool is_wait, size_t item, int64_t start_ns,
                      int64_t end_ns) {
    if (!in_window(out->overview, out->window, start_ns, end_ns))
        return true;
    int32_t owner = ids_add(&out->owners, key);
    Slice *slices = array_grow(out->slices, &out->capacity, out->count + 1, sizeof *slices);
    if (!slices)
        return false;
    out->slices = slices;
    slices[out->count++] = (Slice){start_ns, end_ns, 2 * owner + is_wait, (int32_t)item, 0};
    return owner != NO_ID;
}

/* A host function may name no device, and then goes with the first. */
static bool is_of_device(const Export *out, const Op *op) {
    return op->device == out->device->id ||
           (op->device == UNKNOWN && !op_is_work(op) && out->device == out->overview->devices);
}

static bool collect(Export *out) {
    const Trace *trace = out->overview->trace;
    bool ok = true;
    for (size_t i = 0; ok && i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        if (!out->device)
            ok = add_slice(out, (Id){op->process, op->thread}, false, i, op->call_start_ns,
                           op->call_end_ns);
        else if (is_of_device(out, op))
            ok = add_slice(out, (Id){op->process, op->stream}, false, i, op->start_ns, op->end_ns);
    }
    for (size_t i = 0; ok && out->device && i < out->device->explanation.wait_count; i++) {
        const Wait *wait = &out->device->explanation.waits[i];
        const Op *op = &trace->ops[wait->row];
        ok = !is_marked(wait) ||
             add_slice(out, (Id){op->process, op->stream}, true, i, wait->from_ns, wait->to_ns);
    }
    return ok;
}

static bool find_names(Export *out) {
    const Trace *trace = out->overview->trace;
    out->names = (const char **)calloc(out->owners.count + 1, sizeof *out->names);
    if (!out->names)
        return false;
    for (size_t n = 1; n < out->owners.count; n++)
        out->several_processes |= out->owners.items[n].process != out->owners.items[0].process;
    for (const Op *op = trace->ops; out->device && op < trace->ops + trace->op_count; op++) {
        int32_t owner = op->kind == OP_STREAM_CREATE && is_of_device(out, op)
                            ? ids_find(&out->owners, (Id){op->process, op->stream})
                            : NO_ID;
        if (owner != NO_ID)
            out->names[owner] = op->name;
    }
    return true;
}

/* Perfetto shows no title for the file, so each group's name says where the data is from. */
static bool put_group(Export *out, const Device *device) {
    out->device = device;
    out->pid++;
    out->count = 0;
    bool ok = collect(out) && find_names(out);
    if (ok && out->count > 0) {
        Text group = device ? device_text(device->id) : text("host");
        put_name(out, "process", 0,
                 text("%s (%s)", group.s, source_text(&out->overview->trace->meta).s).s, out->pid);
        put_slices(out);
    }
    free((void *)out->names);
    out->names = NULL;
    ids_free(&out->owners);
    return ok;
}

/* A graph's kernels have no call of their own, but share its launch's correlation. */
static bool find_launches(Export *out) {
    const Trace *trace = out->overview->trace;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        if (op->start_ns != UNKNOWN && op->call_start_ns == UNKNOWN && op->correlation != UNKNOWN &&
            ids_add(&out->launches, (Id){op->process, op->correlation}) == NO_ID)
            return false;
    out->launch_rows = malloc((out->launches.count + 1) * sizeof *out->launch_rows);
    if (!out->launch_rows)
        return false;
    for (size_t n = 0; n < out->launches.count; n++)
        out->launch_rows[n] = NO_ROW;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        int32_t launch = ids_find(&out->launches, (Id){op->process, op->correlation});
        if (launch != NO_ID && op->call_start_ns != UNKNOWN)
            out->launch_rows[launch] = (int32_t)i;
    }
    return true;
}

/* The list opens with an event, so that every later one follows a comma. */
static void put_opening(const Export *out) {
    const Pairs *meta = &out->overview->trace->meta;
    json_write(out->file,
               "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"source\":", source_word(meta));
    json_write(out->file, ",\"gpu\":", pairs_get(meta, "gpu"));
    json_write(out->file, ",\"label\":", pairs_get(meta, "label"));
    json_write(out->file, ",\"origin_ns\":", text("%lld", (long long)out->overview->origin_ns).s);
    fprintf(out->file,
            "},\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":0,\"ts\":0,"
            "\"name\":\"process_labels\"",
            HOST_PID);
    json_write(out->file, ",\"args\":{\"labels\":", pairs_get(meta, "label"));
    fputs("}}", out->file);
}

bool perfetto_write(const Overview *overview, Window window, const char *file_name, Error *error) {
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    Export out = {.file = output.file,
                  .overview = overview,
                  .window = window,
                  .pid = HOST_PID - 1,
                  .last_tid = FIRST_TID - 1,
                  .call_tids = calloc(overview->trace->op_count, sizeof(int32_t))};
    put_opening(&out);
    bool ok = out.call_tids && find_launches(&out) && put_group(&out, NULL);
    for (int d = 0; ok && d < overview->device_count; d++)
        ok = put_group(&out, &overview->devices[d]);
    fputs("\n]}\n", output.file);
    free(out.slices);
    free(out.call_tids);
    free(out.launch_rows);
    ids_free(&out.launches);
    if (!ok)
        output_discard(&output);
    return ok ? output_close(&output, error) : OUT_OF_MEMORY(error);
}
