#include "lanes.h"

#include "words.h"

#include <stdlib.h>

static bool add_track(Tracks *tracks, int device, int64_t process, int64_t id, int32_t *number) {
    size_t count = tracks->ids.count;
    *number = id_map_add(&tracks->ids, (IdKey){{device, process, id}});
    if (tracks->ids.count == count)
        return *number >= 0;
    Track *items = array_grow(tracks->items, &tracks->capacity, count + 1, sizeof *items);
    if (!items)
        return false;
    items[count] = (Track){.device = device, .process = process, .id = id};
    tracks->items = items;
    return true;
}

static void show_track(Tracks *tracks, Track *track) {
    if (track->rank == 0)
        track->rank = ++tracks->last_rank;
}

static void add_busy_time(Tracks *tracks, Track *track, int64_t start_ns, int64_t end_ns) {
    Window part = clipped(tracks->overview, tracks->window, start_ns, end_ns);
    show_track(tracks, track);
    track->busy_ns += (double)length_of(part);
    track->ends_last |= track->device != ON_HOST &&
                        part.to_ns == tracks->overview->devices[track->device].work.to_ns;
}

static int by_device_id(const void *id, const void *device) {
    return ORDER_OF(*(const int64_t *)id, ((const Device *)device)->id);
}

static bool add_row(Tracks *tracks, int32_t row, bool adopt, int32_t **last_links) {
    const Overview *overview = tracks->overview;
    const Op *op = &overview->trace->ops[row];
    tracks->of_call[row] = tracks->of_work[row] = NO_TRACK;
    if (in_window(overview, tracks->window, op->call_start_ns, op->call_end_ns)) {
        if (!add_track(tracks, ON_HOST, op->process, op->thread, &tracks->of_call[row]))
            return false;
        add_busy_time(tracks, &tracks->items[tracks->of_call[row]], op->call_start_ns,
                      op->call_end_ns);
    }
    const Device *device = bsearch(&op->device, overview->devices, (size_t)overview->device_count,
                                   sizeof *device, by_device_id);
    if (adopt && op->device == UNKNOWN && !op_is_work(op))
        device = overview->devices;
    if (!device || op->start_ns == UNKNOWN)
        return true;
    int d = (int)(device - overview->devices);
    *last_links[d] = row;
    last_links[d] = &tracks->next_row[row];
    if (!add_track(tracks, d, op->process, op->stream, &tracks->of_work[row]))
        return false;
    if (in_window(overview, tracks->window, op->start_ns, op->end_ns))
        add_busy_time(tracks, &tracks->items[tracks->of_work[row]], op->start_ns, op->end_ns);
    return true;
}

/* A window can hold a stream's wait and not its work. */
static void show_waiting_streams(Tracks *tracks, const Explanation *explanation) {
    for (size_t i = 0; i < explanation->wait_count; i++) {
        const Wait *wait = &explanation->waits[i];
        if (is_marked(wait) && tracks->of_work[wait->row] != NO_TRACK &&
            in_window(tracks->overview, tracks->window, wait->from_ns, wait->to_ns))
            show_track(tracks, &tracks->items[tracks->of_work[wait->row]]);
    }
}

static void name_stream(Tracks *tracks, const Op *creation) {
    for (int d = 0; d < tracks->overview->device_count; d++) {
        if (creation->device != UNKNOWN && creation->device != tracks->overview->devices[d].id)
            continue;
        int32_t n = id_map_find(&tracks->ids, (IdKey){{d, creation->process, creation->stream}});
        if (n >= 0)
            tracks->items[n].name = creation->name;
    }
}

bool tracks_make(Tracks *tracks, const Overview *overview, Window window, bool adopt,
                 Error *error) {
    const Trace *trace = overview->trace;
    int32_t *by_row = calloc(3 * trace->op_count, sizeof *by_row);
    *tracks = (Tracks){.overview = overview, .window = window, .of_call = by_row};
    if (!by_row)
        return OUT_OF_MEMORY(error);
    tracks->of_work = by_row + trace->op_count;
    tracks->next_row = by_row + 2 * trace->op_count;
    int32_t *last_links[MAX_DEVICES];
    for (int d = 0; d < MAX_DEVICES; d++)
        last_links[d] = &tracks->first_row[d];
    for (size_t row = 0; row < trace->op_count; row++)
        if (!add_row(tracks, (int32_t)row, adopt, last_links))
            return OUT_OF_MEMORY(error);
    for (int d = 0; d < overview->device_count; d++) {
        *last_links[d] = NO_ROW;
        show_waiting_streams(tracks, &overview->devices[d].explanation);
    }
    for (size_t row = 0; row < trace->op_count; row++)
        if (trace->ops[row].kind == OP_STREAM_CREATE)
            name_stream(tracks, &trace->ops[row]);
    return true;
}

void tracks_free(Tracks *tracks) {
    id_map_free(&tracks->ids);
    free(tracks->items);
    free(tracks->of_call);
}

Text stream_name(const Track *stream) {
    if (stream->name && stream->name[0])
        return safe_cut(stream->name, 40);
    if (stream->id == UNKNOWN || stream->id == 0)
        return text("%s", stream->id == 0 ? "default" : "no stream");
    return text("stream %lld", (long long)stream->id);
}

/* CUPTI gives a part of the thread's address, which is too long for a lane's name. */
static Text thread_name(int64_t thread) {
    if (thread == UNKNOWN)
        return text("host");
    return thread < 10000000 ? text("host %lld", (long long)thread)
                             : text("host …%06lld", (long long)(thread % 1000000));
}

static int by_process_and_id(const void *left, const void *right) {
    const Track *a = *(const Track *const *)left;
    const Track *b = *(const Track *const *)right;
    return a->process != b->process ? ORDER_OF(a->process, b->process) : ORDER_OF(a->id, b->id);
}

static int busiest_first(const void *left, const void *right) {
    const Track *a = *(const Track *const *)left;
    const Track *b = *(const Track *const *)right;
    if (a->ends_last != b->ends_last)
        return a->ends_last ? -1 : 1;
    return a->busy_ns != b->busy_ns ? ORDER_OF(b->busy_ns, a->busy_ns)
                                    : by_process_and_id(left, right);
}

static void add_lane(Lanes *lanes, const char *name, bool shared) {
    Lane *lane = &lanes->items[lanes->count++];
    snprintf(lane->name, sizeof lane->name, "%.95s", safe_cut(name, 22).s);
    lane->shared = shared;
}

static void add_lanes(Lanes *lanes, const Track **shown, size_t count, size_t max_lanes,
                      bool name_processes) {
    size_t own = count <= max_lanes ? count : max_lanes - 1;
    if (own < count)
        qsort((void *)shown, count, sizeof *shown, busiest_first);
    qsort((void *)shown, own, sizeof *shown, by_process_and_id);
    for (size_t n = 0; n < count; n++) {
        const Track *track = shown[n];
        lanes->of_track[track - lanes->tracks->items] = lanes->count;
        if (n >= own)
            continue;
        Text name = track->device == ON_HOST ? thread_name(count > 1 ? track->id : UNKNOWN)
                                             : stream_name(track);
        if (name_processes && track->process != UNKNOWN)
            name = text("p%lld %s", (long long)track->process, name.s);
        add_lane(lanes, name.s, false);
    }
    if (own < count)
        add_lane(lanes, text("%zu more", count - own).s, true);
}

/* A call for another device can hold this one's work back, so all calls of its processes show. */
static size_t find_shown(const Tracks *tracks, int device, const IdMap *processes,
                         const Track **shown) {
    size_t count = 0;
    for (const Track *track = tracks->items; track < tracks->items + tracks->ids.count; track++)
        if (track->device == device && track->rank > 0 &&
            (track->process == UNKNOWN || !tracks->overview->names_devices ||
             id_map_find(processes, (IdKey){{track->process}}) >= 0))
            shown[count++] = track;
    return count;
}

bool lanes_make(Lanes *lanes, const Tracks *tracks, int device, int max_streams, Error *error) {
    *lanes = (Lanes){.tracks = tracks,
                     .device = &tracks->overview->devices[device],
                     .first_row = tracks->first_row[device],
                     .items = calloc((size_t)max_streams + MAX_HOST_LANES, sizeof(Lane)),
                     .of_track = malloc(tracks->ids.count * sizeof(int))};
    const Track **shown = (const Track **)malloc(tracks->ids.count * sizeof *shown);
    IdMap processes = {0};
    bool ok = lanes->items && lanes->of_track && shown;
    for (size_t n = 0; ok && n < tracks->ids.count; n++) {
        lanes->of_track[n] = NO_LANE;
        ok = tracks->items[n].device != device ||
             id_map_add(&processes, (IdKey){{tracks->items[n].process}}) >= 0;
    }
    if (ok) {
        size_t count = find_shown(tracks, ON_HOST, &processes, shown);
        add_lanes(lanes, shown, count, MAX_HOST_LANES, processes.count > 1);
        lanes->host_count = lanes->count;
        count = find_shown(tracks, device, &processes, shown);
        add_lanes(lanes, shown, count, (size_t)max_streams, processes.count > 1);
    }
    id_map_free(&processes);
    free((void *)shown);
    return ok || OUT_OF_MEMORY(error);
}

void lanes_free(Lanes *lanes) {
    free(lanes->items);
    free(lanes->of_track);
    *lanes = (Lanes){0};
}

int lane_of_work(const Lanes *lanes, int32_t row) {
    int32_t track = lanes->tracks->of_work[row];
    return track == NO_TRACK ? NO_LANE : lanes->of_track[track];
}

static int place(const Lanes *lanes, int32_t track, int64_t start_ns, int64_t end_ns,
                 Window *part) {
    const Tracks *tracks = lanes->tracks;
    if (track == NO_TRACK || !in_window(tracks->overview, tracks->window, start_ns, end_ns))
        return NO_LANE;
    *part = clipped(tracks->overview, tracks->window, start_ns, end_ns);
    return lanes->of_track[track];
}

int lanes_call(const Lanes *lanes, int32_t row, Window *part) {
    const Op *op = &lanes->tracks->overview->trace->ops[row];
    return place(lanes, lanes->tracks->of_call[row], op->call_start_ns, op->call_end_ns, part);
}

int lanes_work(const Lanes *lanes, int32_t row, Window *part) {
    const Op *op = &lanes->tracks->overview->trace->ops[row];
    return place(lanes, lanes->tracks->of_work[row], op->start_ns, op->end_ns, part);
}

int lanes_wait(const Lanes *lanes, const Wait *wait, Window *part) {
    int32_t track = is_marked(wait) ? lanes->tracks->of_work[wait->row] : NO_TRACK;
    return place(lanes, track, wait->from_ns, wait->to_ns, part);
}
