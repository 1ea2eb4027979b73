/* Lists each device's launches in the order in which the host made them. */
#include "loops.h"

#include <stdlib.h>

/* Work whose call the trace lacks was launched after the call with the next lower correlation. */
static int64_t guessed_launch_time(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    if (a->states[row].before_trace)
        return op->start_ns - a->overview->length_ns - 3600 * SECOND; /* before any range, too */
    size_t low = 0;
    for (size_t high = a->all_calls.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (a->ops[a->all_calls.rows[middle]].correlation < op->correlation)
            low = middle + 1;
        else
            high = middle;
    }
    const Op *before = low > 0 ? &a->ops[a->all_calls.rows[low - 1]] : NULL;
    return before && before->process == op->process ? MIN(before->call_end_ns, op->start_ns)
                                                    : op->start_ns;
}

static int64_t launch_time(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    int32_t call = a->states[row].call;
    if (!op_is_work(op) && (op->kind != OP_SYNC || call == NO_ROW))
        return UNKNOWN;
    return call == NO_ROW ? guessed_launch_time(a, row) : a->ops[call].call_start_ns;
}

bool only_numbers_calls(const Analysis *a) {
    const Op *first = NULL;
    for (size_t i = 0; a->all_calls.count == 0 && i < a->rows.count; i++) {
        const Op *op = &a->ops[a->rows.rows[i]];
        if (!op_is_work(op))
            continue;
        first = first ? first : op;
        if (op->correlation == UNKNOWN || op->process != first->process)
            return false;
    }
    return first != NULL;
}

static int64_t call_number(const Analysis *a, int32_t row) {
    return op_is_work(&a->ops[row]) ? a->ops[row].correlation : UNKNOWN;
}

/* Work that was launched later and started earlier shows that a guess was too late. */
static void keep_times_in_order(Launches *launches) {
    for (size_t i = launches->count; i-- > 1;)
        launches->items[i - 1].issued_ns =
            MIN(launches->items[i - 1].issued_ns, launches->items[i].issued_ns);
}

/* `joins` if the launch before it has the same call, as a graph's nodes do. */
static bool add_launch(const Analysis *a, Launches *to, int32_t row, bool joins) {
    const Op *op = &a->ops[row];
    size_t known = to->symbols.count;
    IdKey key = {{(intptr_t)op->name, op->kind, is_from_graph(a, row) ? UNKNOWN : op->direction}};
    int32_t symbol = joins ? 0 : id_map_add(&to->symbols, key);
    int32_t stream = id_map_add(&to->streams, (IdKey){{op->process, op->stream}});
    if (!joins &&
        (symbol < 0 || stream < 0 || id_map_add(&to->processes, (IdKey){{op->process}}) < 0 ||
         !APPEND(to->items, to->count, to->capacity,
                 (Launch){launch_time(a, row), INT64_MAX, INT64_MIN, .symbol = symbol,
                          .stream = stream})))
        return false;
    Launch *launch = &to->items[to->count - 1];
    launch->op_count++;
    launch->has_first_use |= to->symbols.count > known && op->kind == OP_KERNEL;
    if (op_is_work(op)) {
        launch->start_ns = MIN(launch->start_ns, op->start_ns);
        launch->end_ns = MAX(launch->end_ns, op->end_ns);
        launch->work_ns = MIN(launch->work_ns + duration_of(op), launch->end_ns - launch->start_ns);
        launch->bytes_in += (double)known_or(op->bytes, 0) *
                            ((op->direction == COPY_H2D) - (op->direction == COPY_D2H));
        launch->has_kernel |= op->kind == OP_KERNEL;
        launch->kernel_ns = launch->has_kernel ? launch->work_ns : 0;
    }
    return true;
}

int ranges_by_start(const void *left, const void *right) {
    const Range *a = *(const Range *const *)left;
    const Range *b = *(const Range *const *)right;
    return a->start_ns != b->start_ns ? ORDER_OF(a->start_ns, b->start_ns)
                                      : ORDER_OF(b->end_ns, a->end_ns);
}

bool list_annotations(Launches *launches) {
    const Trace *trace = launches->trace;
    for (size_t r = 0; r < trace->range_count; r++)
        if (trace->ranges[r].kind == RANGE_ANNOTATION && is_of(launches, &trace->ranges[r]) &&
            !APPEND(launches->annotations, launches->annotation_count,
                    launches->annotation_capacity, &trace->ranges[r]))
            return false;
    array_sort((void *)launches->annotations, launches->annotation_count, sizeof(Range *),
               ranges_by_start);
    return true;
}

/* A sync is for the device that its process used last. */
bool list_launches(const Analysis *a, Launches *by_device) {
    IdMap devices = {0};
    IdMap used_last = {0};
    int32_t last_calls[MAX_DEVICES] = {0};
    Rows rows = {0};
    bool ok = sort_rows(a, only_numbers_calls(a) ? call_number : launch_time, a->rows, &rows);
    for (int d = 0; ok && d < a->overview->device_count; d++) {
        by_device[d].trace = a->trace;
        ok = id_map_add(&devices, (IdKey){{a->overview->devices[d].id}}) >= 0;
    }
    for (size_t i = 0; ok && i < rows.count; i++) {
        const Op *op = &a->ops[rows.rows[i]];
        int32_t call = a->states[rows.rows[i]].call;
        IdKey process = {{op->process}};
        int32_t d = op->kind == OP_SYNC ? id_map_get(&used_last, process)
                                        : id_map_find(&devices, (IdKey){{op->device}});
        ok = id_map_put(&used_last, process, d);
        if (!ok || d < 0 || is_migration(op))
            continue;
        ok = add_launch(a, &by_device[d], rows.rows[i],
                        by_device[d].count > 0 && call != NO_ROW && call == last_calls[d]);
        last_calls[d] = call;
    }
    for (int d = 0; d < a->overview->device_count; d++)
        keep_times_in_order(&by_device[d]);
    free(rows.rows);
    id_map_free(&devices);
    id_map_free(&used_last);
    return ok;
}

void launches_free(Launches *launches) {
    free(launches->items);
    free((void *)launches->annotations);
    id_map_free(&launches->symbols);
    id_map_free(&launches->streams);
    id_map_free(&launches->processes);
}
