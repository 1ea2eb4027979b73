#include "overview.h"

#include "render/ids.h"
#include "render/words.h"

#include <stdlib.h>

static const Window nothing = {INT64_MAX, INT64_MIN};

static void widen(Window *window, int64_t start_ns, int64_t end_ns) {
    if (start_ns != UNKNOWN)
        *window = (Window){MIN(window->from_ns, start_ns), MAX(window->to_ns, end_ns)};
}

static bool add_work(Overview *overview, Ids *ids, const Op *op, Error *error) {
    int32_t d = ids_add(ids, (Id){0, op->device});
    if (d == NO_ID)
        return OUT_OF_MEMORY(error);
    if (d == MAX_DEVICES)
        return FAIL(error, "the trace has work on more than %d devices", MAX_DEVICES);
    if (d == overview->device_count)
        overview->devices[overview->device_count++] = (Device){.id = op->device, .work = nothing};
    widen(&overview->devices[d].work, op->start_ns, op->end_ns);
    return true;
}

static int by_id(const void *left, const void *right) {
    return id_compare((Id){0, ((const Device *)left)->id}, (Id){0, ((const Device *)right)->id});
}

bool overview_open(Overview *overview, const Trace *trace, Error *error) {
    *overview = (Overview){.trace = trace, .devices = calloc(MAX_DEVICES, sizeof(Device))};
    Ids ids = {0};
    Window all = nothing;
    bool ok = overview->devices || OUT_OF_MEMORY(error);
    for (size_t i = 0; ok && i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        widen(&all, op->call_start_ns, op->call_end_ns);
        widen(&all, op->start_ns, op->end_ns);
        ok = !op_is_work(op) || add_work(overview, &ids, op, error);
    }
    ids_free(&ids);
    if (!ok)
        return false;
    if (overview->device_count == 0)
        return FAIL(error, "the trace has no work on a GPU: no kernel, copy or memset with "
                           "start_ns and end_ns");
    qsort(overview->devices, (size_t)overview->device_count, sizeof(Device), by_id);
    overview->origin_ns = all.from_ns;
    overview->length_ns = length_of(all);
    overview->names_devices = overview->device_count > 1;
    for (int d = 0; d < overview->device_count; d++) {
        overview->devices[d].work.from_ns -= all.from_ns;
        overview->devices[d].work.to_ns -= all.from_ns;
    }
    return true;
}

bool overview_keep_device(Overview *overview, int64_t id, Error *error) {
    for (int d = 0; d < overview->device_count; d++) {
        if (overview->devices[d].id == id) {
            overview->devices[0] = overview->devices[d];
            overview->device_count = 1;
            return true;
        }
    }
    return FAIL(error, "the trace has no work on %s", device_text(id).s);
}

bool overview_run(Overview *overview, Error *error) {
    for (int d = 0; d < overview->device_count; d++) {
        Device *device = &overview->devices[d];
        if (!overlap_exact(overview->trace, device->id, &device->figures, error) ||
            !explain(overview->trace, device->id, &device->explanation, error))
            return false;
    }
    return true;
}

static bool figures_within(const Trace *trace, Device *device, int64_t from_ns, int64_t to_ns,
                           bool *any, Error *error) {
    Trace part = {0};
    bool ok = true;
    for (const Op *op = trace->ops; ok && op < trace->ops + trace->op_count; op++)
        if (op_is_work(op) && op->device == device->id && op->start_ns >= from_ns &&
            op->start_ns < to_ns)
            ok = trace_add(&part, op, error);
    *any = part.op_count > 0;
    ok = ok && overlap_exact(&part, device->id, &device->figures, error);
    trace_free(&part);
    return ok;
}

bool overview_run_within(Overview *overview, Window window, Error *error) {
    int64_t from_ns = overview->origin_ns + window.from_ns;
    int64_t to_ns = overview->origin_ns + window.to_ns;
    int count = overview->device_count;
    overview->cropped = true;
    overview->device_count = 0;
    for (int d = 0; d < count; d++) {
        Device *device = &overview->devices[overview->device_count];
        bool any = false;
        *device = overview->devices[d];
        if (!figures_within(overview->trace, device, from_ns, to_ns, &any, error))
            return false;
        overview->device_count += any;
        if (any && !explain_within(overview->trace, device->id, from_ns, to_ns,
                                   &device->explanation, error))
            return false;
    }
    return overview->device_count > 0 || FAIL(error, "no work starts between --from and --to");
}

void overview_free(Overview *overview) {
    for (int d = 0; d < overview->device_count; d++)
        explanation_free(&overview->devices[d].explanation);
    free(overview->devices);
    *overview = (Overview){0};
}

Text overview_title(const Overview *overview, const Device *device) {
    Text label = safe_cut(pairs_get(&overview->trace->meta, "label"), 100);
    if (overview->cropped)
        label = text("%s (cropped)", label.s);
    if (!overview->names_devices)
        return label;
    return text("%s%s%s", label.s, label.s[0] ? ", " : "", device_text(device->id).s);
}
