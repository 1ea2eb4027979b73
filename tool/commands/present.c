#include "present.h"

#include "files.h"
#include "render/causes_json.h"
#include "render/json.h"
#include "scenario/outcome.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Overview overviews[2]; /* of the traces that there are, with the prediction first */
    int count;
    const Overview *main;
    Window window;
    Judgement judgements[MAX_EXPECTATIONS];
} Summary;

bool presentation_start(Presentation *show) {
    Error *error = &show->error;
    Path profile = path("%s/profile.csv", show->gpu ? show->gpu : "");
    const char *inputs[] = {show->file, show->against, show->gpu, profile.s};
    return outputs_check(&show->outputs, inputs, COUNT_OF(inputs), error) &&
           scenario_load(show->file, &show->source, error) &&
           scenario_parse(&show->scenario, show->file, show->source, &show->settings, error);
}

static bool add_label(const Presentation *show, Trace *trace, Error *error) {
    if (pairs_get(&trace->meta, "label")[0])
        return true; /* an earlier run keeps its own */
    Text label = text("%s", base_name(show->file));
    for (size_t i = 0; i < show->settings.count; i++)
        label =
            text("%s %s=%s", label.s, show->settings.items[i].key, show->settings.items[i].value);
    return pairs_set(&trace->meta, "label", plain_text(label.s).s, error);
}

static bool analyse(const Presentation *show, const Trace *main, Summary *summary, Error *error) {
    const Trace *traces[] = {&show->predicted, &show->measured};
    for (int t = 0; t < COUNT_OF(traces); t++) {
        if (traces[t] != main && traces[t]->op_count == 0)
            continue;
        Overview *overview = &summary->overviews[summary->count++];
        if (traces[t] == main)
            summary->main = overview;
        if (!overview_open(overview, traces[t], error) || !overview_run(overview, error))
            return false;
    }
    return summary->main != NULL;
}

static bool judge(const Scenario *scenario, const Trace *trace, Summary *summary, Error *error) {
    if (scenario->expectation_count == 0)
        return true;
    int64_t tick_ns = 1;
    parse_integer(pairs_get(&trace->meta, "timer_tick_ns"), &tick_ns);
    Times *times = unknown_times(scenario);
    bool ok = times ? outcome_from_trace(scenario, trace, times, error) : OUT_OF_MEMORY(error);
    for (int e = 0; ok && e < scenario->expectation_count; e++)
        ok = outcome_judge(scenario, times, &scenario->expectations[e], tick_ns,
                           &summary->judgements[e], error);
    free(times);
    return ok;
}

static int64_t span_of(const Summary *summary, int t) {
    return summary->overviews[t].devices[0].figures.span_ns;
}

/* Of the prediction, as a share of the measured span. */
static double span_error(const Summary *summary) {
    return (double)(span_of(summary, 0) - span_of(summary, 1)) /
           (double)MAX(span_of(summary, 1), 1);
}

static void print_json(const Presentation *show, const Summary *summary) {
    putchar('{');
    print_overview_json(summary->main, show->outputs.chain ? &summary->window : NULL);
    if (summary->count == 2)
        printf(",\n \"comparison\": {\"predicted_span_ns\": %lld, \"measured_span_ns\": %lld, "
               "\"span_error\": %.6f}",
               (long long)span_of(summary, 0), (long long)span_of(summary, 1), span_error(summary));
    fputs(",\n \"expectations\": [", stdout);
    for (int e = 0; e < show->scenario.expectation_count; e++) {
        json_member(e > 0 ? ",\n  {" : "{", "expect", show->scenario.expectations[e].words);
        json_member(", ", "found", summary->judgements[e].found.s);
        printf(", \"line\": %d, \"met\": %s}", show->scenario.expectations[e].line,
               summary->judgements[e].met ? "true" : "false");
    }
    fputs("],\n \"not_modelled\": [", stdout);
    for (int n = 0; n < show->note_count; n++)
        json_string(n > 0 ? ",\n  " : "", show->notes[n]);
    puts("]}");
}

static void print_comparison(const Presentation *show, const Summary *summary) {
    printf("The span's error is %+.1f%%: %s predicted, %s measured.\n", 100 * span_error(summary),
           time_text((double)span_of(summary, 0)).s, time_text((double)span_of(summary, 1)).s);
    if (strcmp(pairs_get(&show->predicted.meta, "gpu"), pairs_get(&show->measured.meta, "gpu")) !=
        0)
        puts("The profile is of another GPU: choose one with --gpu.");
}

static bool print_text(const Presentation *show, const Summary *summary, Error *error) {
    for (const Overview *a = summary->overviews; a < summary->overviews + summary->count; a++)
        if (!outputs_print(&show->outputs, a, summary->window, a != summary->main, error))
            return false;
    if (summary->count == 2)
        print_comparison(show, summary);
    for (int e = 0; e < show->scenario.expectation_count; e++) {
        const Expectation *expectation = &show->scenario.expectations[e];
        printf("%s line %d, expect %s: %s\n", summary->judgements[e].met ? "met    " : "NOT MET",
               expectation->line, plain_text(expectation->words).s, summary->judgements[e].found.s);
    }
    for (int n = 0; n < show->note_count; n++)
        printf("%s  %s\n", n == 0 ? "The model is rough here:\n" : "", show->notes[n]);
    return true;
}

static bool write_files(const Presentation *show, const Summary *summary, Error *error) {
    Text remark = {""};
    if (summary->count == 2)
        remark = text("The prediction's span is off by %+.1f%%", 100 * span_error(summary));
    return outputs_export(&show->outputs, summary->main, summary->window, error) &&
           outputs_draw(&show->outputs, summary->overviews, summary->count, summary->window,
                        remark.s, error);
}

static int show_summary(Presentation *show, Summary *summary) {
    Error *error = &show->error;
    int64_t length_ns = MAX(summary->overviews[0].length_ns, summary->overviews[1].length_ns);
    if (!outputs_window(&show->outputs, length_ns, &summary->window, error))
        return STATUS_USAGE;
    bool written = write_files(show, summary, error);
    if (show->outputs.json)
        print_json(show, summary);
    bool ok =
        (show->outputs.json || print_text(show, summary, error)) && written && outputs_flush(error);
    for (int e = 0; ok && e < show->scenario.expectation_count; e++)
        ok = summary->judgements[e].met || FAIL(error, "%s:%d: the expectation is not met",
                                                show->file, show->scenario.expectations[e].line);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

int present(Presentation *show, Trace *main) {
    static Summary summary;
    Error *error = &show->error;
    const char *trace_file = show->outputs.trace_file;
    summary.count = 0;
    /* The trace first: a reader that closes the pipe early must not cost the measurement. */
    bool ok = add_label(show, &show->predicted, error) && add_label(show, &show->measured, error) &&
              (!trace_file || trace_write(main, trace_file, error)) &&
              analyse(show, main, &summary, error) && judge(&show->scenario, main, &summary, error);
    int status = ok ? show_summary(show, &summary) : STATUS_FAILED;
    for (int t = 0; t < summary.count; t++)
        overview_free(&summary.overviews[t]);
    return status;
}

int presentation_end(Presentation *show, int status) {
    outputs_complain(show->command, &show->error);
    pairs_free(&show->settings);
    free(show->source);
    scenario_free(&show->scenario);
    trace_free(&show->predicted);
    trace_free(&show->measured);
    return status;
}
