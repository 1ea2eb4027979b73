#include "trace_view.h"

#include "explain/kernel_name.h"
#include "json.h"
#include "terminal.h"
#include "words.h"

#include <ctype.h>
#include <string.h>

enum { INDENT = 3, NAME_LETTERS = 40 };

typedef bool WaitOrder(const Wait *a, const Wait *b);

static bool is_earlier(const Wait *a, const Wait *b) {
    return a->from_ns < b->from_ns;
}

static bool is_longer(const Wait *a, const Wait *b) {
    return a->to_ns - a->from_ns > b->to_ns - b->from_ns;
}

/* Keeps the first `max_count` in that order. */
static void offer(WaitList *list, const Wait *wait, int max_count, WaitOrder *before) {
    list->total++;
    int place = list->count;
    for (; place > 0 && before(wait, list->waits[place - 1]); place--)
        if (place < max_count)
            list->waits[place] = list->waits[place - 1];
    if (place < max_count)
        list->waits[place] = wait;
    list->count = MIN(list->count + 1, max_count);
}

WaitList first_waits(const Overview *overview, const Device *device, Window window) {
    WaitList list = {0};
    for (size_t i = 0; i < device->explanation.wait_count; i++) {
        const Wait *wait = &device->explanation.waits[i];
        if (wait->on_chain && in_window(overview, window, wait->from_ns, wait->from_ns))
            offer(&list, wait, MAX_CHAIN_WAITS, is_earlier);
    }
    return list;
}

WaitList longest_waits(const Device *device) {
    WaitList list = {0};
    for (size_t i = 0; i < device->explanation.wait_count; i++) {
        const Wait *wait = &device->explanation.waits[i];
        if (wait->on_chain && is_marked(wait))
            offer(&list, wait, LONGEST_WAITS, is_longer);
    }
    return list;
}

static int64_t span_of(const TraceView *view, int n) {
    return view->overviews[n].devices[0].figures.span_ns;
}

/* Of the prediction, as a share of the measured span. */
static double span_error(const TraceView *view) {
    return (double)(span_of(view, 0) - span_of(view, 1)) / (double)MAX(span_of(view, 1), 1);
}

/* A profiler also sees a program start and end, which can take far longer than its work. */
static Window shown_window(const TraceView *view, const Overview *overview) {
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
    Text gist = safe_text(trace_warning(trace, 0));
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

static void print_advice(FILE *file, Cause cause) {
    if (causes[cause].fix[0])
        write_wrapped(file, "   Fix: ", INDENT, causes[cause].fix);
    if (causes[cause].experiment[0])
        fprintf(file, "   Experiment: %s\n", causes[cause].experiment);
}

static void print_cost(FILE *file, const Cost *cost, int rank, int64_t span_ns) {
    Text amount = text("about %s, %.0f%% of the span", time_text((double)cost->cost_ns).s,
                       100 * (double)cost->cost_ns / (double)MAX(span_ns, 1));
    Text heading = text("%s %s %s%s. The trace %s.", causes[cost->cause].id,
                        cost->masked ? "would cost" : "costs", amount.s,
                        cost->masked ? ", if other causes did not hide it" : "",
                        cost->proved ? "proves it" : "only suggests it");
    if (cost->cause == CAUSE_UNKNOWN)
        heading = text("unknown: the trace does not show the cause of %s.", amount.s);
    write_wrapped(file, text("%d. ", rank).s, INDENT, heading.s);
    write_wrapped(file, "   ", INDENT, cost->evidence.s);
    print_advice(file, cost->cause);
}

static void print_causes(FILE *file, const Device *device) {
    const Explanation *explanation = &device->explanation;
    if (explanation->remark.s[0]) {
        write_wrapped(file, "   ", INDENT, explanation->remark.s);
        print_advice(file, explanation->main_cause);
        if (explanation->cost_count > 0)
            fputs("Other waits:\n", file);
    }
    for (int c = 0; c < explanation->cost_count; c++)
        print_cost(file, &explanation->costs[c], c + 1, device->figures.span_ns);
    for (int m = 0; m < explanation->missing_count; m++)
        write_wrapped(file, "Missing: ", INDENT, explanation->missing[m]);
    fputc('\n', file);
}

static Text row_text(const Op *op) {
    return text("%s #%lld", safe_cut(short_kernel_name(op_name(op)).s, NAME_LETTERS).s,
                (long long)op->id);
}

static void print_wait(FILE *file, const Overview *overview, const Wait *wait) {
    const Op *ops = overview->trace->ops;
    int64_t length_ns = wait->to_ns - wait->from_ns;
    Text from = moment_text(wait->from_ns - overview->origin_ns, length_ns / 100);
    Text length = time_text((double)length_ns);
    Text cause = text("%s%s", causes[wait->cause].id, wait->proved ? "" : "?");
    fprintf(file, "%*s%s %*s%s  %-20s %s", MAX(13 - letter_count(from.s), 0), "", from.s,
            MAX(8 - letter_count(length.s), 0), "", length.s, cause.s, row_text(&ops[wait->row]).s);
    if (wait->blocker != NO_ROW)
        fprintf(file, ", for %s", row_text(&ops[wait->blocker]).s);
    fputc('\n', file);
}

static void print_chain(FILE *file, const Overview *overview, const Device *device, Window window) {
    WaitList chain = first_waits(overview, device, window);
    if (chain.count < 1) {
        fputs("The chain that leads to the last operation has no waits here.\n\n", file);
        return;
    }
    fputs("The chain of waits that leads to the last operation (? is only suggested):\n", file);
    fprintf(file, "%13s %8s  %-20s %s\n", "from", "length", "cause", "what waited");
    for (int i = 0; i < chain.count; i++)
        print_wait(file, overview, chain.waits[i]);
    if (chain.total > (size_t)chain.count)
        fprintf(file, "%zu more follow: go on with --from %lldns.\n",
                chain.total - (size_t)chain.count,
                (long long)(chain.waits[chain.count - 1]->from_ns - overview->origin_ns));
    fputc('\n', file);
}

static bool print_overview(FILE *file, const TraceView *view, const Overview *overview,
                           Error *error) {
    TerminalTimeline timeline;
    bool ok = terminal_make(&timeline, overview, shown_window(view, overview), error);
    for (int d = 0; ok && d < overview->device_count; d++) {
        const Device *device = &overview->devices[d];
        ok = terminal_write(file, &timeline, d, error);
        fprintf(file, "Main cause: %s\n", causes[device->explanation.main_cause].id);
        if (overview != view->main) {
            fputc('\n', file);
            continue;
        }
        print_causes(file, device);
        if (view->chain)
            print_chain(file, overview, device, view->window);
    }
    terminal_free(&timeline);
    return ok;
}

bool trace_view_write_text(FILE *file, const TraceView *view, Error *error) {
    for (int n = 0; n < view->count; n++)
        if (!print_overview(file, view, &view->overviews[n], error))
            return false;
    if (view->count == 2) {
        fprintf(file, "The span's error is %+.1f%%: %s predicted, %s measured.\n",
                100 * span_error(view), time_text((double)span_of(view, 0)).s,
                time_text((double)span_of(view, 1)).s);
        if (strcmp(pairs_get(&view->overviews[0].trace->meta, "gpu"),
                   pairs_get(&view->overviews[1].trace->meta, "gpu")) != 0)
            fputs("The profile is of another GPU: choose one with --gpu.\n", file);
    }
    for (int e = 0; view->scenario && e < view->scenario->expectation_count; e++) {
        const Expectation *expectation = &view->scenario->expectations[e];
        fprintf(file, "%s line %d, expect %s: %s\n",
                view->judgements[e].met ? "met    " : "NOT MET", expectation->line,
                plain_text(expectation->words).s, view->judgements[e].found.s);
    }
    for (int n = 0; n < view->caveat_count; n++)
        fprintf(file, "%s  %s\n", n == 0 ? "The model is rough here:\n" : "", view->caveats[n]);
    return true;
}

void trace_view_write_warnings(FILE *file, const TraceView *view) {
    for (int n = 0; n < view->count; n++)
        for (int w = 0; trace_warning(view->overviews[n].trace, w); w++)
            fprintf(file, "Warning: %s\n", safe_text(trace_warning(view->overviews[n].trace, w)).s);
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
    json_put_integer(json, "span_ns", device->figures.span_ns);
    json_put_integer(json, "busy_ns", device->figures.busy_ns);
    json_put_integer(json, "overlap_ns", device->figures.overlap_ns);
    json_put_integer(json, "peak_concurrency", device->figures.peak);
    json_put_string(json, "main_cause", causes[explanation->main_cause].id);
    json_put_string(json, "remark", explanation->remark.s);
    put_costs(json, explanation);
    put_sentences(json, "missing", explanation->missing, explanation->missing_count);
    WaitList list = longest_waits(device);
    put_waits(json, "longest_waits", view->main, &list);
    if (view->chain) {
        list = first_waits(view->main, device, view->window);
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
