#include "resolved_peak.h"

#include "stats.h"

#include <stdlib.h>

enum { FINEST_TICK_NS = 32 }; /* of any GPU. A profiler does not say which it had */

int64_t unresolved_ns(const Trace *trace) {
    int64_t tick_ns = FINEST_TICK_NS;
    parse_integer(pairs_get(&trace->meta, "timer_tick_ns"), &tick_ns);
    return resolution_ns(MIN(MAX(tick_ns, 0), SECOND));
}

int64_t event_error_ns(const Trace *trace) {
    int64_t error_ns = 0;
    parse_integer(pairs_get(&trace->meta, "event_uncertainty_ns"), &error_ns);
    return MIN(MAX(error_ns, 0), SECOND);
}

/* Each operation that events timed keeps only the part in which it surely ran. The caller frees the
 * rows. NULL if memory runs out. */
static Op *certain_rows(const Trace *trace) {
    Op *ops = malloc(trace->op_count * sizeof *ops);
    int64_t error_ns = event_error_ns(trace);
    for (size_t row = 0; ops && row < trace->op_count; row++) {
        Op *op = &ops[row];
        *op = trace->ops[row];
        if (op_is_work(op) && op->timing == TIMED_BY_EVENTS) {
            int64_t margin_ns = MIN(error_ns, (op->end_ns - op->start_ns) / 4);
            op->start_ns += margin_ns;
            op->end_ns -= margin_ns;
        }
    }
    return ops;
}

typedef struct {
    int32_t *rows;
    size_t count, capacity;
} DeviceRows;

static int by_device_id(const void *id, const void *device) {
    return ORDER_OF(*(const int64_t *)id, ((const Device *)device)->id);
}

static bool sort_by_device(const Overview *overview, Window window, DeviceRows *lists) {
    const Trace *trace = overview->trace;
    for (int32_t row = 0; (size_t)row < trace->op_count; row++) {
        const Op *op = &trace->ops[row];
        if (!op_is_work(op) ||
            (overview->cropped && (op->start_ns - overview->origin_ns < window.from_ns ||
                                   op->start_ns - overview->origin_ns >= window.to_ns)))
            continue;
        const Device *device =
            bsearch(&op->device, overview->devices, (size_t)overview->device_count, sizeof *device,
                    by_device_id);
        DeviceRows *list = device ? &lists[device - overview->devices] : NULL;
        if (list && device->metrics.peak > 1 &&
            !APPEND(list->rows, list->count, list->capacity, row))
            return false;
    }
    return true;
}

bool resolved_peaks(const Overview *overview, Window window, int64_t *peaks, Error *error) {
    DeviceRows lists[MAX_DEVICES] = {0};
    Trace trace = *overview->trace;
    bool by_events = event_error_ns(&trace) > 0;
    if (by_events)
        trace.ops = certain_rows(overview->trace);
    bool ok = (trace.ops && sort_by_device(overview, window, lists)) || OUT_OF_MEMORY(error);
    for (int d = 0; d < overview->device_count; d++) {
        OverlapMetrics metrics = overview->devices[d].metrics;
        ok = ok &&
             (lists[d].count == 0 ||
              overlap_longer_than(&trace, overview->devices[d].id, lists[d].rows, lists[d].count,
                                  unresolved_ns(overview->trace), &metrics, error));
        peaks[d] = metrics.peak;
        free(lists[d].rows);
    }
    if (by_events)
        free(trace.ops);
    return ok;
}
