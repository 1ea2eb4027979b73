#include "trace_view.h"

#include "json.h"
#include "words.h"

#include <ctype.h>
#include <string.h>

/* Of a wait in a list, in which the lowest comes first. */
static int64_t key_of(const Wait *wait, bool by_length) {
    return by_length ? wait->from_ns - wait->to_ns : wait->from_ns;
}

WaitList chain_waits(const Overview *overview, const Device *device, const Window *window) {
    WaitList list = {0};
    int max_count = window ? MAX_CHAIN_WAITS : LONGEST_WAITS;
    for (size_t i = 0; i < device->explanation.wait_count; i++) {
        const Wait *wait = &device->explanation.waits[i];
        if (!wait->on_chain || !(window ? in_window(overview, *window, wait->from_ns, wait->from_ns)
                                        : is_marked(wait)))
            continue;
        int place = list.count;
        for (; place > 0 && key_of(wait, !window) < key_of(list.waits[place - 1], !window); place--)
            list.waits[place] = list.waits[place - 1];
        list.waits[place] = wait;
        list.count = MIN(list.count + 1, max_count);
        list.total++;
    }
    return list;
}

int64_t span_of(const TraceView *view, int n) {
    return view->overviews[n].devices[0].metrics.span_ns;
}

double span_error(const TraceView *view) {
    return (double)(span_of(view, 0) - span_of(view, 1)) / (double)MAX(span_of(view, 1), 1);
}

/* A profiler also sees a program start and end, which can take far longer than its work. */
Window shown_window(const TraceView *view, const Overview *overview) {
    Window window = view->window;
    if (view->window_given || trace_work(overview->trace, 0)->timing != TIMED_BY_PROFILER)
        return window;
    Window work = overview->devices[0].work;
    for (int d = 1; d < overview->device_count; d++)
        work = (Window){MIN(work.from_ns, overview->devices[d].work.from_ns),
                        MAX(work.to_ns, overview->devices[d].work.to_ns)};
    int64_t margin_ns = MAX(length_of(work) / 20, 20 * US);
    Window near = {MAX(work.from_ns - margin_ns, window.from_ns),
                   MIN(work.to_ns + margin_ns, window.to_ns)};
    return 4 * length_of(near) < 3 * length_of(window) ? near : window;
}

/* A foot has room for the source and a warning's gist. */
static Text warning_foot(const Trace *trace) {
    Text gist = plain_text(trace_warning(trace, 0));
    static const char *const ends[] = {". ", ", so ", ", which "};
    for (int e = 0; e < COUNT_OF(ends); e++) {
        char *end = strstr(gist.s, ends[e]);
        if (end)
            *end = '\0';
    }
    Text foot = text("%s · Warning: %s", source_text(&trace->meta).s, gist.s);
    foot.s[0] = (char)toupper((unsigned char)foot.s[0]);
    return foot;
}

static Text plot_foot(const TraceView *view, int max_panels) {
    const Overview *first = &view->overviews[0];
    if (first->device_count > max_panels)
        return text("The first %d of %d devices", max_panels, first->device_count);
    if (trace_warning(first->trace, 0))
        return warning_foot(first->trace);
    return view->count == 2
               ? text("The prediction's span is off by %+.1f%%", 100 * span_error(view))
               : text("%s", pairs_get(&first->trace->meta, "remark"));
}

int trace_view_panels(const TraceView *view, TimelinePanel *panels, int max_panels) {
    Window window = shown_window(view, &view->overviews[0]);
    int count = 0;
    for (int n = 0; n < view->count; n++)
        for (int d = 0; d < view->overviews[n].device_count && count < max_panels; d++)
            panels[count++] =
                (TimelinePanel){.overview = &view->overviews[n], .device = d, .window = window};
    panels[0].remark = plot_foot(view, max_panels);
    return count;
}

static void put_sentences(JsonWriter *json, const char *key, const char *const *items, int count) {
    json_begin_array(json, key);
    for (int i = 0; i < count; i++)
        json_put_string(json, NULL, items[i]);
    json_end(json);
}

static void put_costs(JsonWriter *json, const Explanation *explanation) {
    json_begin_array(json, "causes");
    for (int c = 0; c < explanation->cost_count; c++) {
        const Cost *cost = &explanation->costs[c];
        json_begin_object(json, NULL);
        json_put_string(json, "cause", causes[cost->cause].id);
        json_put_integer(json, "cost_ns", cost->cost_ns);
        json_put_integer(json, "waits", (int64_t)cost->wait_count);
        json_put_bool(json, "proved", cost->proved);
        json_put_bool(json, "masked", cost->masked);
        json_put_string(json, "evidence", cost->evidence.s);
        json_put_string(json, "fix", causes[cost->cause].fix);
        json_put_string(json, "experiment", causes[cost->cause].experiment);
        json_end(json);
    }
    json_end(json);
}

static void put_waits(JsonWriter *json, const char *key, const Overview *overview,
                      const WaitList *list) {
    json_begin_array(json, key);
    for (int i = 0; i < list->count; i++) {
        const Wait *wait = list->waits[i];
        const Op *op = &overview->trace->ops[wait->row];
        const Op *blocker = wait->blocker == NO_ROW ? NULL : &overview->trace->ops[wait->blocker];
        json_begin_object(json, NULL);
        json_put_string(json, "cause", causes[wait->cause].id);
        json_put_bool(json, "proved", wait->proved);
        json_put_integer(json, "from_ns", wait->from_ns - overview->origin_ns);
        json_put_integer(json, "to_ns", wait->to_ns - overview->origin_ns);
        json_put_integer(json, "id", op->id);
        json_put_string(json, "name", op_name(op));
        json_put_integer(json, "stream", op->stream);
        json_put_integer(json, "blocker_id", blocker ? blocker->id : UNKNOWN);
        json_put_string(json, "blocker_name", blocker ? op_name(blocker) : "");
        json_end(json);
    }
    json_end(json);
}

static void put_device(JsonWriter *json, const TraceView *view, const Device *device) {
    const Explanation *explanation = &device->explanation;
    json_begin_object(json, NULL);
    json_put_integer(json, "device", device->id);
    json_put_integer(json, "span_ns", device->metrics.span_ns);
    json_put_integer(json, "busy_ns", device->metrics.busy_ns);
    json_put_integer(json, "overlap_ns", device->metrics.overlap_ns);
    json_put_integer(json, "peak_concurrency", device->metrics.peak);
    json_put_string(json, "main_cause", causes[explanation->main_cause].id);
    json_put_string(json, "remark", explanation->remark.s);
    put_costs(json, explanation);
    put_sentences(json, "missing", explanation->missing, explanation->missing_count);
    WaitList list = chain_waits(view->main, device, NULL);
    put_waits(json, "longest_waits", view->main, &list);
    if (view->chain) {
        list = chain_waits(view->main, device, &view->window);
        put_waits(json, "chain", view->main, &list);
        json_put_integer(json, "chain_length", (int64_t)list.total);
    }
    json_end(json);
}

static void put_scenario(JsonWriter *json, const TraceView *view) {
    if (view->count == 2) {
        json_begin_object(json, "comparison");
        json_put_integer(json, "predicted_span_ns", span_of(view, 0));
        json_put_integer(json, "measured_span_ns", span_of(view, 1));
        json_put_fixed(json, "span_error", span_error(view));
        json_end(json);
    }
    json_begin_array(json, "expectations");
    for (int e = 0; e < view->scenario->expectation_count; e++) {
        json_begin_object(json, NULL);
        json_put_string(json, "expect", view->scenario->expectations[e].words);
        json_put_string(json, "found", view->judgements[e].found.s);
        json_put_integer(json, "line", view->scenario->expectations[e].line);
        json_put_bool(json, "met", view->judgements[e].met);
        json_end(json);
    }
    json_end(json);
    put_sentences(json, "not_modelled", view->caveats, view->caveat_count);
}

void trace_view_write_json(FILE *file, const TraceView *view) {
    const Overview *overview = view->main;
    JsonWriter json = json_open(file, JSON_INDENTED);
    json_put_string(&json, "source", source_word(&overview->trace->meta));
    json_put_string(&json, "gpu", pairs_get(&overview->trace->meta, "gpu"));
    json_put_integer(&json, "origin_ns", overview->origin_ns);
    json_put_bool(&json, "cropped", overview->cropped);
    json_begin_array(&json, "warnings");
    for (int w = 0; trace_warning(overview->trace, w); w++)
        json_put_string(&json, NULL, trace_warning(overview->trace, w));
    json_end(&json);
    json_begin_array(&json, "devices");
    for (int d = 0; d < overview->device_count; d++)
        put_device(&json, view, &overview->devices[d]);
    json_end(&json);
    if (view->scenario)
        put_scenario(&json, view);
    json_end(&json);
}
