#include "lanes.h"

#include "words.h"

#include <stdlib.h>

/* A thread or a stream, before it is known whether it gets a lane of its own. */
typedef struct {
    Id key;
    const char *given;
    double busy_ns;
    bool ends_last; /* the chain of waits leads to it, so it matters however little it does */
    int32_t number;
} Candidate;

typedef struct {
    bool host;
    int most;
    Ids ids;
    int32_t *of_row; /* at first the key's number, and in the end the lane */
    Candidate *candidates;
    size_t processes;
} Group;

Text stream_name(int64_t stream, const char *given) {
    if (given && given[0])
        return safe_cut(given, 40);
    if (stream == UNKNOWN || stream == 0)
        return text("%s", stream == 0 ? "default" : "no stream");
    return text("stream %lld", (long long)stream);
}

static bool part_of(const Lanes *lanes, int32_t lane, int64_t start_ns, int64_t end_ns,
                    Window *part) {
    if (lane == NO_LANE || !in_window(lanes->overview, lanes->window, start_ns, end_ns))
        return false;
    *part = clipped(lanes->overview, lanes->window, start_ns, end_ns);
    return true;
}

bool lanes_call(const Lanes *lanes, size_t row, Window *part) {
    const Op *op = &lanes->overview->trace->ops[row];
    return part_of(lanes, lanes->of_call[row], op->call_start_ns, op->call_end_ns, part);
}

bool lanes_work(const Lanes *lanes, size_t row, Window *part) {
    const Op *op = &lanes->overview->trace->ops[row];
    return part_of(lanes, lanes->of_work[row], op->start_ns, op->end_ns, part);
}

bool lanes_wait(const Lanes *lanes, const Wait *wait, Window *part) {
    return is_marked(wait) &&
           part_of(lanes, lanes->of_work[wait->row], wait->from_ns, wait->to_ns, part);
}

static bool is_on_device(const Lanes *lanes, const Op *op) {
    return op->device == lanes->device->id ||
           (op->device == UNKNOWN && !op_is_work(op) && !lanes->overview->names_devices);
}

static bool find_streams(const Lanes *lanes, Group *streams, Ids *processes) {
    const Trace *trace = lanes->overview->trace;
    const Explanation *explanation = &lanes->device->explanation;
    /* Only a window that ends early can hold a stream's wait and not its work. */
    bool ends_early = lanes->window.to_ns < lanes->overview->length_ns;
    for (size_t i = 0; ends_early && i < explanation->wait_count; i++) {
        const Wait *wait = &explanation->waits[i];
        const Op *op = &trace->ops[wait->row];
        if (is_marked(wait) &&
            in_window(lanes->overview, lanes->window, wait->from_ns, wait->to_ns) &&
            ids_add(&streams->ids, (Id){op->process, op->stream}) == NO_ID)
            return false;
    }
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++) {
        if (op->start_ns == UNKNOWN || !is_on_device(lanes, op))
            continue;
        if (ids_add(processes, (Id){op->process, 0}) == NO_ID ||
            (in_window(lanes->overview, lanes->window, op->start_ns, op->end_ns) &&
             ids_add(&streams->ids, (Id){op->process, op->stream}) == NO_ID))
            return false;
    }
    streams->processes = processes->count;
    return true;
}

/* A call for another device can hold this one's work back, so all calls of its processes show. */
static bool find_rows(const Lanes *lanes, Group *hosts, Group *streams, const Ids *processes) {
    const Trace *trace = lanes->overview->trace;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        streams->of_row[i] = op->start_ns != UNKNOWN && is_on_device(lanes, op)
                                 ? ids_find(&streams->ids, (Id){op->process, op->stream})
                                 : NO_ID;
        hosts->of_row[i] = NO_ID;
        if (!in_window(lanes->overview, lanes->window, op->call_start_ns, op->call_end_ns) ||
            (op->process != UNKNOWN && lanes->overview->names_devices &&
             ids_find(processes, (Id){op->process, 0}) == NO_ID))
            continue;
        hosts->of_row[i] = ids_add(&hosts->ids, (Id){op->process, op->thread});
        if (hosts->of_row[i] == NO_ID)
            return false;
    }
    hosts->processes = processes->count;
    return true;
}

static void describe_candidates(const Lanes *lanes, Group *group) {
    const Trace *trace = lanes->overview->trace;
    for (size_t n = 0; n < group->ids.count; n++)
        group->candidates[n] = (Candidate){.key = group->ids.items[n], .number = (int32_t)n};
    if (group->host && group->ids.count <= (size_t)group->most)
        return;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        Window part;
        if ((group->host ? lanes_call : lanes_work)(lanes, i, &part)) {
            Candidate *candidate = &group->candidates[group->of_row[i]];
            candidate->busy_ns += (double)length_of(part);
            candidate->ends_last |= !group->host && part.to_ns == lanes->device->work.to_ns;
        }
        if (group->host || op->kind != OP_STREAM_CREATE ||
            (op->device != UNKNOWN && op->device != lanes->device->id))
            continue;
        int32_t n = ids_find(&group->ids, (Id){op->process, op->stream});
        if (n != NO_ID)
            group->candidates[n].given = op->name;
    }
}

static int by_key(const void *left, const void *right) {
    return id_compare(((const Candidate *)left)->key, ((const Candidate *)right)->key);
}

static int busiest_first(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->ends_last != b->ends_last)
        return a->ends_last ? -1 : 1;
    if (a->busy_ns != b->busy_ns)
        return a->busy_ns > b->busy_ns ? -1 : 1;
    return by_key(left, right);
}

/* CUPTI gives a part of the thread's address, which is too long for a lane's name. */
static Text thread_name(int64_t thread) {
    return thread < 10000000 ? text("host %lld", (long long)thread)
                             : text("host …%06lld", (long long)(thread % 1000000));
}

static Text name_of(const Group *group, const Candidate *candidate) {
    Id key = candidate->key;
    Text name = stream_name(key.id, candidate->given);
    if (group->host)
        name = group->ids.count > 1 && key.id != UNKNOWN ? thread_name(key.id) : text("host");
    if (group->processes < 2 || key.process == UNKNOWN)
        return name;
    return text("p%lld %s", (long long)key.process, name.s);
}

static void add_lane(Lanes *lanes, const char *name, bool shared) {
    Lane *lane = &lanes->items[lanes->count++];
    snprintf(lane->name, sizeof lane->name, "%.95s", safe_cut(name, 22).s);
    lane->shared = shared;
}

static void choose(Lanes *lanes, Group *group, int32_t *lane_of) {
    size_t count = group->ids.count;
    size_t own = count <= (size_t)group->most ? count : (size_t)group->most - 1;
    if (own < count)
        qsort(group->candidates, count, sizeof *group->candidates, busiest_first);
    qsort(group->candidates, own, sizeof *group->candidates, by_key);
    for (size_t n = 0; n < count; n++) {
        lane_of[group->candidates[n].number] = lanes->count;
        if (n < own)
            add_lane(lanes, name_of(group, &group->candidates[n]).s, false);
    }
    if (own < count)
        add_lane(lanes, text("%zu more", count - own).s, true);
    for (size_t i = 0; i < lanes->overview->trace->op_count; i++)
        if (group->of_row[i] != NO_ID)
            group->of_row[i] = lane_of[group->of_row[i]];
}

static bool add_group(Lanes *lanes, Group *group) {
    group->candidates = calloc(group->ids.count + 1, sizeof *group->candidates);
    int32_t *lane_of = calloc(group->ids.count + 1, sizeof *lane_of);
    bool ok = group->candidates && lane_of;
    if (ok) {
        describe_candidates(lanes, group);
        choose(lanes, group, lane_of);
    }
    free(lane_of);
    free(group->candidates);
    return ok;
}

bool lanes_make(Lanes *lanes, const Overview *overview, const Device *device, Window window,
                int most_streams, Error *error) {
    *lanes = (Lanes){.overview = overview, .device = device, .window = window};
    lanes->items = calloc((size_t)most_streams + MAX_HOST_LANES, sizeof *lanes->items);
    lanes->of_call = calloc(overview->trace->op_count, sizeof *lanes->of_call);
    lanes->of_work = calloc(overview->trace->op_count, sizeof *lanes->of_work);
    Group hosts = {.host = true, .most = MAX_HOST_LANES, .of_row = lanes->of_call};
    Group streams = {.most = most_streams, .of_row = lanes->of_work};
    Ids processes = {0};
    bool ok = lanes->items && lanes->of_call && lanes->of_work &&
              find_streams(lanes, &streams, &processes) &&
              find_rows(lanes, &hosts, &streams, &processes) && add_group(lanes, &hosts);
    lanes->host_count = lanes->count;
    ok = ok && add_group(lanes, &streams);
    ids_free(&processes);
    ids_free(&hosts.ids);
    ids_free(&streams.ids);
    return ok || OUT_OF_MEMORY(error);
}

void lanes_free(Lanes *lanes) {
    free(lanes->items);
    free(lanes->of_call);
    free(lanes->of_work);
    *lanes = (Lanes){0};
}
