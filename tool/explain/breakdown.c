/* Splits a device's time into compute, communication, copies and idle time. */
#include "analysis.h"

#include <stdlib.h>

static void add_active(ActiveTime *time, const Op *op) {
    time->ns += MAX(op->end_ns - MAX(op->start_ns, time->end_ns), 0);
    time->end_ns = MAX(time->end_ns, op->end_ns);
}

typedef struct {
    ActiveTime compute, collectives, kernels, copies, all;
    IdMap names;
    KernelTotal *totals;
    size_t total_count, total_capacity;
    int32_t last; /* total, since a kernel often follows itself */
} TimeSplit;

static bool add_kernel(TimeSplit *split, const Op *op) {
    if (split->total_count == 0 || split->totals[split->last].name != op->name)
        split->last = id_map_add(&split->names, (IdKey){{(intptr_t)op->name}});
    if (split->last < 0 || (split->names.count > split->total_count &&
                            !APPEND(split->totals, split->total_count, split->total_capacity,
                                    (KernelTotal){op->name, 0, 0})))
        return false;
    KernelTotal *total = &split->totals[split->last];
    total->ns += MIN(duration_of(op), INT64_MAX - total->ns);
    total->count++;
    return true;
}

static int longest_first(const void *left, const void *right) {
    return ORDER_OF(((const KernelTotal *)right)->ns, ((const KernelTotal *)left)->ns);
}

static bool add_work(const Analysis *a, TimeSplit *split, int32_t row, Breakdown *out) {
    const Op *op = &a->ops[row];
    add_active(&split->all, op);
    if (op->kind == OP_KERNEL) {
        add_active(&split->kernels, op);
        add_active(is_collective(a->overview, row) ? &split->collectives : &split->compute, op);
        out->kernel_ns += (double)duration_of(op);
        return add_kernel(split, op);
    }
    add_active(&split->copies, op);
    if (op->kind == OP_COPY) {
        CopyTotal *total = &out->copies[op->direction];
        *total = (CopyTotal){total->count + 1, total->bytes + (double)MAX(op->bytes, 0),
                             total->ns + (double)duration_of(op)};
    }
    return true;
}

static bool split_work(const Analysis *a, bool only_judged, int64_t length_ns, Breakdown *out) {
    const ActiveTime none = {0, INT64_MIN};
    TimeSplit split = {none, none, none, none, none, .last = 0};
    Rows rows = only_judged ? a->running : a->all_running;
    bool ok = true;
    for (size_t s = 0; only_judged && s < a->stream_count; s++)
        a->streams[s].busy = none;
    for (size_t i = 0; ok && i < rows.count; i++) {
        int32_t row = nth_row(a, rows, i);
        if (a->ops[row].kind == OP_CALLBACK || (only_judged && a->states[row].outside))
            continue;
        ok = add_work(a, &split, row, out);
        if (only_judged)
            add_active(&a->streams[a->states[row].stream].busy, &a->ops[row]);
    }
    out->compute_ns = split.compute.ns;
    out->exposed_communication_ns = split.kernels.ns - split.compute.ns;
    out->exposed_copy_ns = split.all.ns - split.kernels.ns;
    out->idle_ns = MAX(length_ns - split.all.ns, 0);
    out->communication_ns = split.collectives.ns;
    out->copy_ns = split.copies.ns;
    array_sort(split.totals, split.total_count, sizeof(KernelTotal), longest_first);
    for (size_t k = 0; k < MIN(split.total_count, MAX_TOP_KERNELS); k++)
        out->top_kernels[out->top_kernel_count++] = split.totals[k];
    id_map_free(&split.names);
    free(split.totals);
    return ok;
}

bool split_time(const Analysis *a) {
    Device *device = a->result;
    if (!split_work(a, true, a->judged_ns, &device->window_breakdown))
        return false;
    measure_phases(a, device);
    if (device->window.kind > WINDOW_CROPPED)
        return split_work(a, false, device->metrics.span_ns, &device->breakdown);
    device->breakdown = device->window_breakdown;
    return true;
}
