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

/* Leaves out the rows that have no key. `to` may be `from`. */
static bool sort_into(const Analysis *a, SortKey key, Rows from, Rows *to) {
    KeyedRow *keyed = array_new(2 * from.count + 1, sizeof *keyed);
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

bool sort_rows(const Analysis *a, SortKey key, Rows rows) {
    return sort_into(a, key, rows, &rows);
}

bool sorted_rows(const Analysis *a, SortKey key, Rows *sorted, Error *error) {
    *sorted = (Rows){array_new(a->rows.count + 1, sizeof *sorted->rows), 0};
    return (sorted->rows && sort_into(a, key, a->rows, sorted)) || OUT_OF_MEMORY(error);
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

static int32_t audience_of(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    if (!has_device(op) && (op->stream != UNKNOWN || is_timed_callback(op)))
        return EVERY_DEVICE;
    if (a->states[row].call != row ||
        (has_device(op) && a->index.devices.count > MAX_COUPLED_DEVICES))
        return NO_OTHER;
    if (may_wait_for_work(a, row) || op->host_memory == MEMORY_PAGEABLE ||
        (op->kind == OP_EVENT_WAIT && (op->event == UNKNOWN || op->stream == UNKNOWN)))
        return process_audience(a, op);
    return is_slow_launch(a, row) ? WITH_FULL_QUEUE : NO_OTHER;
}

/* Work needs its graph's launch, and a replay starts from each thread's last call before it. */
static void find_shared_rows(Analysis *a) {
    DeviceIndex *index = &a->index;
    for (int32_t row = 0; (size_t)row < a->rows.count; row++)
        index->audiences[row] = audience_of(a, row);
    for (int32_t row = 0; (size_t)row < a->rows.count; row++) {
        int32_t call = a->states[row].call;
        int32_t previous = a->states[row].previous;
        if (call != NO_ROW && call != row &&
            (a->ops[call].device != a->ops[row].device || !has_device(&a->ops[call])))
            index->audiences[call] = EVERY_DEVICE;
        if (previous != NO_ROW && a->ops[previous].call_start_ns < a->from_ns &&
            a->ops[row].call_start_ns >= a->from_ns)
            index->audiences[previous] = EVERY_DEVICE;
    }
    for (int32_t row = 0; (size_t)row < a->rows.count; row++) {
        index->shared.rows[index->shared.count] = row;
        index->audiences[index->shared.count] = index->audiences[row];
        index->shared.count += index->audiences[row] != NO_OTHER;
    }
}

static int64_t device_number(const Analysis *a, int32_t row) {
    int32_t number = id_map_find(&a->index.devices, (IdKey){{a->ops[row].device}});
    return number >= 0 && has_device(&a->ops[row]) ? number : UNKNOWN;
}

bool index_devices(Analysis *a, Error *error) {
    DeviceIndex *index = &a->index;
    index->firsts = calloc(index->devices.count + 1, sizeof *index->firsts);
    index->shared.rows = array_new(a->rows.count, sizeof *index->shared.rows);
    index->audiences = array_new(a->rows.count, sizeof *index->audiences);
    if (!index->firsts || !index->shared.rows || !index->audiences)
        return OUT_OF_MEMORY(error);
    if (!sorted_rows(a, device_number, &index->by_device, error))
        return false;
    for (size_t i = 0; i < index->by_device.count; i++)
        index->firsts[device_number(a, index->by_device.rows[i]) + 1] = i + 1;
    find_shared_rows(a);
    return true;
}

Rows rows_of_device(const Analysis *a, int64_t device) {
    const DeviceIndex *index = &a->index;
    int32_t d = id_map_find(&index->devices, (IdKey){{device}});
    if (d < 0 || !index->firsts)
        return (Rows){a->rows.rows, d < 0 ? 0 : a->rows.count};
    return (Rows){index->by_device.rows + index->firsts[d],
                  index->firsts[d + 1] - index->firsts[d]};
}

/* Merges the device's own rows with the shared ones that it needs. */
static bool pick_rows(Analysis *a, Rows own) {
    const DeviceIndex *index = &a->index;
    int32_t *rows = malloc((own.count + index->shared.count) * sizeof *rows);
    bool *needed = calloc(PROCESS + index->processes.count, sizeof *needed);
    a->rows = (Rows){rows, 0};
    bool ok = rows && needed;
    for (size_t i = 0; ok && i < own.count; i++)
        needed[process_audience(a, &a->ops[own.rows[i]])] = true;
    if (ok) {
        needed[EVERY_DEVICE] = true;
        needed[WITH_FULL_QUEUE] = own.count >= a->full_queue;
    }
    for (size_t i = 0, s = 0; ok && i <= own.count; i++) {
        int32_t next = i < own.count ? own.rows[i] : INT32_MAX;
        for (; s < index->shared.count && index->shared.rows[s] <= next; s++)
            if (needed[index->audiences[s]] && index->shared.rows[s] < next)
                rows[a->rows.count++] = index->shared.rows[s];
        if (i < own.count)
            rows[a->rows.count++] = next;
    }
    free(needed);
    return ok;
}

/* Saves the states of the picked rows for the next device, and links their calls by thread. */
static bool narrow_to(Analysis *a, Rows own, Error *error) {
    if (pick_rows(a, own))
        a->saved = malloc((a->rows.count + 1) * sizeof *a->saved);
    if (!a->saved)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < a->rows.count; i++) {
        a->saved[i] = a->states[a->rows.rows[i]];
        a->states[a->rows.rows[i]].place = (int32_t)i;
    }
    if (!sorted_rows(a, call_start, &a->calls, error))
        return false;
    a->unseen_launching_ns -= launching_ns(a);
    return link_seen_calls(a, error);
}

static bool find_span(Analysis *a, Rows own, Error *error) {
    size_t some = 0;
    while (some < own.count && !counts_as_work(a, &a->ops[own.rows[some]]))
        some++;
    a->only_migrations = some == own.count;
    int64_t last_ns = INT64_MIN;
    a->first_ns = INT64_MAX;
    for (size_t i = 0; i < own.count; i++) {
        const Op *op = &a->ops[own.rows[i]];
        if (counts_as_work(a, op) && is_within(a, op)) {
            a->first_ns = MIN(a->first_ns, op->start_ns);
            last_ns = MAX(last_ns, op->end_ns);
        }
    }
    if (a->first_ns > last_ns)
        return FAIL(error, "the trace has no kernel, copy or memset on that device in that time");
    a->span_ns = last_ns - a->first_ns;
    return true;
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
    a->states[row].stream = number;
    return true;
}

static bool find_streams(Analysis *a, Error *error) {
    IdMap streams = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < a->rows.count; i++) {
        int32_t row = a->rows.rows[i];
        const Op *op = &a->ops[row];
        RowState *state = &a->states[row];
        if (has_device(op) && op->device != a->device)
            continue;
        state->runs = counts_as_work(a, op) || is_timed_callback(op);
        a->lacks_calls |= state->runs && state->call == NO_ROW;
        ok = (!state->runs && op->stream == UNKNOWN) || find_stream(a, &streams, row);
    }
    id_map_free(&streams);
    return ok || OUT_OF_MEMORY(error);
}

int64_t work_start(const Analysis *a, int32_t row) {
    return a->states[row].runs ? a->ops[row].start_ns : UNKNOWN;
}

bool open_device(Analysis *a, Error *error) {
    Rows own = rows_of_device(a, a->device);
    return find_span(a, own, error) && (!a->index.firsts || narrow_to(a, own, error)) &&
           find_streams(a, error) && sorted_rows(a, work_start, &a->running, error);
}

void close_device(Analysis *a, const Analysis *whole) {
    for (size_t i = 0; a->saved && i < a->rows.count; i++)
        a->states[a->rows.rows[i]] = a->saved[i];
    if (a->rows.rows != whole->rows.rows)
        free(a->rows.rows);
    if (a->calls.rows != whole->calls.rows)
        free(a->calls.rows);
    free(a->saved);
    free(a->running.rows);
    free(a->deps);
    free(a->streams);
}
