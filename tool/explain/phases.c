/* Measures the window, and what lies around it: the start-up, other loops and the rest. */
#include "analysis.h"

static void measure_phase(const Analysis *a, Phase *phase) {
    int64_t origin_ns = a->overview->origin_ns;
    phase->busy_ns =
        covered_ns(&a->busy, origin_ns + phase->work.from_ns, origin_ns + phase->work.to_ns);
}

/* What follows the start-up and is in no loop. */
static void measure_rest(const Analysis *a, Device *device, int64_t first_ns) {
    Phase rest = {.work = {first_ns, device->work.to_ns}};
    measure_phase(a, &rest);
    rest.length_ns = length_of(rest.work) - device->window.length_ns;
    rest.busy_ns -= device->window.busy_ns;
    for (int p = 0; p < device->phase_count; p++) {
        rest.length_ns -= device->phases[p].length_ns;
        rest.busy_ns -= device->phases[p].busy_ns;
    }
    if (is_large(a, rest.length_ns))
        device->rest = (Phase){.length_ns = rest.length_ns, .busy_ns = MAX(rest.busy_ns, 0)};
}

/* The outermost range of the window's name around a call, or NULL. */
static const Range *window_range_around(const Analysis *a, const Op *call) {
    const Range *found = NULL;
    for (const Range *range = a->trace->ranges; range < a->trace->ranges + a->trace->range_count;
         range++)
        if (range->start_ns <= call->call_start_ns && range->end_ns > call->call_start_ns &&
            range_process(a->trace, range) == call->process &&
            (!found || range->start_ns < found->start_ns) &&
            range_has_name(range, a->result->window.range))
            found = range;
    return found;
}

/* A window begins with its work. Where it is of only a step or two, that leaves out much of them.
 */
static void measure_lead(const Analysis *a, Device *device) {
    int32_t call = a->states[a->running.rows[0]].call;
    const Range *range = call == NO_ROW ? NULL : window_range_around(a, &a->ops[call]);
    if (!range)
        return;
    int64_t ns = a->first_ns - range->start_ns - covered_ns(&a->busy, range->start_ns, a->first_ns);
    if (ns < MIN_WARM_UP_NS || !is_large(a, ns))
        return;
    RangePlace place = long_range_place(&a->ranges, &a->ops[call], a->first_ns - ns / 2,
                                        (int64_t)(DETAIL_SHARE * (double)ns));
    const char *name = place.context ? place.context : place.detail;
    device->lead = (Place){place_name_text(name ? name : ""), ns, place.annotation};
}

/* Start-up is what comes before the first loop, from the trace's first call on. */
void measure_phases(const Analysis *a, Device *device) {
    Phase *window = &device->window;
    int64_t first_ns = a->first_ns - a->overview->origin_ns;
    window->work = (Window){first_ns, first_ns + a->span_ns};
    window->typical = length_of(window->typical) > 0 ? window->typical : window->work;
    window->length_ns = a->judged_ns;
    window->busy_ns = a->judged_ns - device->window_breakdown.idle_ns;
    for (int p = 0; p < device->phase_count; p++) {
        measure_phase(a, &device->phases[p]);
        first_ns = MIN(first_ns, device->phases[p].work.from_ns);
    }
    if (window->kind > WINDOW_NAMED && first_ns > device->work.from_ns && !a->begins_mid_run) {
        device->start_up = (Phase){.work = {0, first_ns}, .length_ns = first_ns};
        measure_phase(a, &device->start_up);
    }
    if (window->kind > WINDOW_NAMED)
        measure_rest(a, device, first_ns);
    if (window->range)
        measure_lead(a, device);
}
