/* The rows that one device's analysis looks at: its own, and those of the rest that may wait for
 * its work. All other calls only take their threads' time, which threads.c has added up. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t key;
    int32_t row;
} KeyedRow;

/* A merge sort, since rows come nearly in order and qsort makes no use of that. It is stable. */
static void merge(KeyedRow *keyed, size_t middle, size_t count, KeyedRow *scratch) {
    size_t first = middle;
    while (first > 0 && keyed[first - 1].key > keyed[middle].key)
        first--;
    size_t moved = middle - first;
    memcpy(scratch, keyed + first, moved * sizeof *keyed);
    for (size_t left = 0, right = middle; left < moved;)
        keyed[first++] = right < count && keyed[right].key < scratch[left].key ? keyed[right++]
                                                                               : scratch[left++];
}

bool sort_rows(const Analysis *a, SortKey key, Rows from, Rows *to) {
    to->rows = to->rows ? to->rows : calloc(from.count + 1, sizeof *to->rows);
    KeyedRow *keyed = to->rows ? calloc(2 * from.count + 1, sizeof *keyed) : NULL;
    if (!keyed)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < from.count; i++) {
        keyed[count] = (KeyedRow){key(a, from.rows[i]), from.rows[i]};
        count += keyed[count].key != UNKNOWN;
    }
    for (size_t width = 1; width < count; width *= 2)
        for (size_t i = 0; i + width < count; i += 2 * width)
            merge(keyed + i, width, MIN(2 * width, count - i), keyed + from.count);
    for (to->count = 0; to->count < count; to->count++)
        to->rows[to->count] = keyed[to->count].row;
    free(keyed);
    return true;
}

static bool has_device(const Op *op) {
    return op->device != UNKNOWN || op_is_work(op);
}

static bool is_timed_callback(const Op *op) {
    return op->kind == OP_CALLBACK && op->start_ns != UNKNOWN;
}

/* Which devices need a row besides its own. PROCESS + n is those that the nth process uses. */
enum { NO_OTHER, EVERY_DEVICE, WITH_FULL_QUEUE, PROCESS };

static int32_t process_audience(const Analysis *a, const Op *op) {
    int32_t process = id_map_find(&a->index.processes, (IdKey){{op->process}});
    return process < 0 ? NO_OTHER : PROCESS + process;
}

/* The number of the device whose own row it is, or -1. Among very many devices, a call that names
 * none is for the one that its thread used last, so that not all of them have to look at it. */
static int32_t owner_of(const Analysis *a, int32_t row) {
    int steps = a->index.devices.count > MAX_COUPLED_DEVICES ? CALLS_SEARCHED : 0;
    while (steps-- > 0 && !has_device(&a->ops[row]) && a->states[row].previous != NO_ROW)
        row = a->states[row].previous;
    return has_device(&a->ops[row]) ? id_map_find(&a->index.devices, (IdKey){{a->ops[row].device}})
                                    : -1;
}

static int32_t audience_of(const Analysis *a, int32_t row, bool has_owner) {
    const Op *op = &a->ops[row];
    if (a->states[row].for_all_devices ||
        (!has_device(op) && (op->stream != UNKNOWN || is_timed_callback(op))))
        return EVERY_DEVICE;
    if (a->states[row].call != row ||
        ((has_owner || has_device(op)) && a->index.devices.count > MAX_COUPLED_DEVICES))
        return NO_OTHER;
    if (may_wait_for_work(a, row) || op->host_memory == MEMORY_PAGEABLE ||
        a->states[row].unlinked_wait)
        return process_audience(a, op);
    return is_slow_launch(a, row) ? WITH_FULL_QUEUE : NO_OTHER;
}

/* On the trace's clock. Work that starts as the last of a loop ends is no part of it. */
static Window bounds_of(const Analysis *a, const Device *device) {
    Window work = device->window.work;
    int64_t origin_ns = a->overview->origin_ns;
    if (device->window.kind == WINDOW_WHOLE)
        return (Window){origin_ns + (a->by_profiler ? device->work.from_ns : 0), INT64_MAX};
    return (Window){origin_ns + work.from_ns, origin_ns + MAX(work.to_ns, work.from_ns + 1)};
}

/* Work needs its graph's launch, and a replay starts from each thread's last call before it.
 * `starts` covers the first nanosecond of each device's window. */
static void mark_needed_calls(Analysis *a, int32_t row, const Coverage *starts) {
    int32_t call = a->states[row].call;
    int32_t previous = a->states[row].previous;
    if (call != NO_ROW && call != row &&
        (a->ops[call].device != a->ops[row].device || !has_device(&a->ops[call])))
        a->states[call].for_all_devices = true;
    if (previous != NO_ROW &&
        covered_ns(starts, a->ops[previous].call_start_ns + 1, a->ops[row].call_start_ns + 1) > 0)
        a->states[previous].for_all_devices = true;
}

static int by_time(const void *left, const void *right) {
    return ORDER_OF(*(const int64_t *)left, *(const int64_t *)right);
}

static bool find_window_starts(const Analysis *a, Coverage *starts) {
    int64_t times[MAX_DEVICES];
    int count = a->overview->device_count;
    for (int d = 0; d < count; d++)
        times[d] = bounds_of(a, &a->overview->devices[d]).from_ns;
    array_sort(times, (size_t)count, sizeof *times, by_time);
    for (int d = 0; d < count; d++)
        if (!coverage_add(starts, times[d], times[d] + 1))
            return false;
    return true;
}

bool index_devices(Analysis *a) {
    DeviceIndex *index = &a->index;
    size_t capacities[MAX_DEVICES] = {0};
    Coverage starts = {0};
    bool ok = find_window_starts(a, &starts);
    for (int32_t row = 0; ok && (size_t)row < a->rows.count; row++) {
        const Op *op = &a->ops[row];
        mark_needed_calls(a, row, &starts);
        ok = !op_is_work(op) || (id_map_add(&index->devices, (IdKey){{op->device}}) >= 0 &&
                                 id_map_add(&index->processes, (IdKey){{op->process}}) >= 0);
    }
    coverage_free(&starts);
    for (int32_t row = 0; ok && (size_t)row < a->rows.count; row++) {
        int32_t d = owner_of(a, row);
        SharedRow shared = {row, audience_of(a, row, d >= 0)};
        if (d >= 0)
            ok = APPEND(index->by_device[d].rows, index->by_device[d].count, capacities[d], row);
        if (ok && shared.audience != NO_OTHER)
            ok = APPEND(index->shared, index->shared_count, index->shared_capacity, shared);
    }
    return ok;
}

/* Merges the device's own rows with the shared ones that it needs. */
static void pick_rows(Analysis *a, Rows own, bool *needed) {
    for (size_t i = 0; i < own.count; i++)
        needed[process_audience(a, &a->ops[own.rows[i]])] = true;
    needed[EVERY_DEVICE] = true;
    needed[WITH_FULL_QUEUE] = own.count >= a->full_queue;
    const SharedRow *shared = a->index.shared;
    for (size_t i = 0, s = 0; i <= own.count; i++) {
        int32_t next = i < own.count ? own.rows[i] : INT32_MAX;
        for (; s < a->index.shared_count && shared[s].row <= next; s++)
            if (needed[shared[s].audience] && shared[s].row < next)
                a->rows.rows[a->rows.count++] = shared[s].row;
        if (i < own.count)
            a->rows.rows[a->rows.count++] = next;
    }
}

/* Saves the states of the picked rows for the next device, and links their calls by thread. */
static bool narrow_to(Analysis *a, Rows own) {
    size_t max_count = own.count + a->index.shared_count;
    a->saved = malloc(max_count * sizeof *a->saved);
    if (!a->saved)
        return false;
    a->rows = (Rows){malloc(max_count * sizeof *a->rows.rows), 0};
    a->calls = (Rows){0};
    bool *needed = calloc(PROCESS + a->index.processes.count, sizeof *needed);
    if (a->rows.rows && needed)
        pick_rows(a, own, needed);
    free(needed);
    for (size_t i = 0; i < a->rows.count; i++) {
        a->saved[i] = a->states[a->rows.rows[i]];
        a->states[a->rows.rows[i]].place = (int32_t)i;
    }
    if (a->rows.count == 0 || !sort_rows(a, call_start, a->rows, &a->calls))
        return false;
    a->unseen_launching_ns -= launching_ns(a);
    return link_seen_calls(a);
}

/* Migrations count as work only on a device that has no other. */
static bool find_span(Analysis *a, Rows own, OverlapMetrics *metrics, Error *error) {
    Rows within = {malloc(own.count * sizeof *own.rows), 0};
    if (!within.rows)
        return OUT_OF_MEMORY(error);
    size_t some = 0;
    while (some < own.count && !counts_as_work(a, &a->ops[own.rows[some]]))
        some++;
    a->only_migrations = some == own.count;
    int64_t last_ns = INT64_MIN;
    a->first_ns = INT64_MAX;
    for (size_t i = 0; i < own.count; i++) {
        const Op *op = &a->ops[own.rows[i]];
        if (is_within(a, op) || !a->overview->cropped)
            within.rows[within.count++] = own.rows[i];
        if (is_within(a, op) && counts_as_work(a, op)) {
            a->first_ns = MIN(a->first_ns, op->start_ns);
            last_ns = MAX(last_ns, op->end_ns);
        }
    }
    a->span_ns = a->first_ns <= last_ns ? last_ns - a->first_ns : UNKNOWN;
    a->fixed_until_ns = a->by_profiler ? a->first_ns : a->from_ns;
    a->judged_ns = a->named ? a->result->window.length_ns : a->span_ns;
    bool ok = overlap_of_rows(a->trace, a->device, within.rows, within.count, metrics, error);
    free(within.rows);
    return ok &&
           (metrics->peak == 0 || a->span_ns != UNKNOWN ||
            FAIL(error, "the trace has no kernel, copy or memset on that device in that time"));
}

static bool find_streams(Analysis *a) {
    IdMap streams = {0};
    IdMap contexts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < a->rows.count; i++) {
        const Op *op = &a->ops[a->rows.rows[i]];
        RowState *state = &a->states[a->rows.rows[i]];
        int64_t issued = state->call == NO_ROW ? op->start_ns : a->ops[state->call].call_start_ns;
        state->outside =
            a->named && (issued == UNKNOWN || !covered_ns(a->named, issued, issued + 1));
        if (has_device(op) && op->device != a->device)
            continue;
        state->runs = counts_as_work(a, op) || is_timed_callback(op);
        a->without_calls +=
            state->runs && state->call == NO_ROW && !state->before_trace && is_within(a, op);
        if (!state->runs && op->stream == UNKNOWN)
            continue;
        state->stream = id_map_add(&streams, (IdKey){{op->process, op->context, op->stream}});
        ok = state->stream >= 0;
        if (streams.count > a->stream_count) {
            StreamState added = {
                "", .context = id_map_add(&contexts, (IdKey){{op->process, op->context}})};
            ok = added.context >= 0 &&
                 APPEND(a->streams, a->stream_count, a->stream_capacity, added);
        }
        if (ok && op->kind == OP_STREAM_CREATE) {
            a->streams[state->stream].name = op->name;
            a->streams[state->stream].type = op->stream_type;
        }
    }
    id_map_free(&contexts);
    id_map_free(&streams);
    return ok;
}

int64_t work_start(const Analysis *a, int32_t row) {
    return a->states[row].runs ? a->ops[row].start_ns : UNKNOWN;
}

static bool list_running(Analysis *a) {
    bool ok = sort_rows(a, work_start, a->rows, &a->all_running);
    a->running = a->all_running;
    for (size_t i = 0; ok && i < a->running.count; i++) {
        const Op *op = &a->ops[nth_running(a, i)];
        ok = op->kind == OP_CALLBACK || coverage_add(&a->busy, op->start_ns, op->end_ns);
    }
    return ok;
}

bool open_device(Analysis *a, Error *error) {
    int32_t d = id_map_find(&a->index.devices, (IdKey){{a->device}});
    Rows own = d < 0 ? a->rows : a->index.by_device[d];
    Window bounds = bounds_of(a, a->result);
    a->from_ns = bounds.from_ns;
    a->to_ns = bounds.to_ns;
    if (!find_span(a, own, &a->result->metrics, error))
        return false;
    return ((d < 0 || narrow_to(a, own)) && find_streams(a) && list_running(a)) ||
           OUT_OF_MEMORY(error);
}

void close_device(Analysis *a) {
    if (a->saved) {
        for (size_t i = 0; i < a->rows.count; i++)
            a->states[a->rows.rows[i]] = a->saved[i];
        free(a->rows.rows);
        free(a->calls.rows);
    }
    free(a->saved);
    free(a->all_running.rows);
    coverage_free(&a->busy);
    free(a->deps);
    free(a->streams);
}
