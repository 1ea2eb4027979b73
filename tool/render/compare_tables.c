/* The sections of a comparison. Each row gets its values for JSON (docs/comparing.md), and its
 * cells and lines for people. */
#include "compare.h"

#include "words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double clock_wander = 0.05;
static const char not_recorded[] = "not recorded";

static void begin_section(ComparisonText *out, const char *heading, const char *key) {
    table_add(out->model, TABLE_SECTION, STYLE_PLAIN, heading, NULL);
    json_begin_array(out->json, key);
}

void end_section(ComparisonText *out, const char *footnote) {
    TableModel *model = out->model;
    model->rank = FOOTNOTE_RANK;
    if (out->view->page && !model->out_of_memory &&
        model->items[model->newest].kind != TABLE_SECTION)
        table_add(model, TABLE_LINE, STYLE_QUIET, footnote, NULL);
    json_end(out->json);
}

/* Each verdict comes with what the first sweep that has it measured. */
static void add_mismatch(ComparisonText *out, const char *experiment,
                         const ComparedFinding *finding) {
    const char *first[VERDICT_COUNT] = {0};
    bool reversed = finding->counts[CONFIRMED] > 0 && finding->counts[NOT_SEEN] > 0;
    json_begin_object(out->json, NULL);
    json_put_string(out->json, "experiment", experiment);
    json_put_string(out->json, "id", finding->id.s);
    json_put_string(out->json, "expected", finding->expected.s);
    json_begin_array(out->json, "verdicts");
    for (size_t s = 0; s < out->set->count; s++) {
        const char *measured = finding->by_sweep[s].measured;
        Verdict verdict = finding->by_sweep[s].verdict;
        json_put_string(out->json, NULL, measured ? verdict_name(verdict) : NULL);
        if (!measured)
            continue;
        first[verdict] = first[verdict] ? first[verdict] : measured;
        Text evidence = text(". %s%s", finding->counts[verdict] > 1 ? "In the first of them: " : "",
                             first[verdict]);
        out->by_sweep[s] = text("%s%s", verdict_name(verdict), reversed ? evidence.s : "");
    }
    json_end(out->json);
    json_put_bool(out->json, "regression", finding->regression);
    json_end(out->json);
    out->model->rank = reversed ? 0 : 1;
    say(out, finding->regression ? STYLE_ALARM : STYLE_PLAIN, "%s%s%s (%s)",
        finding->regression ? "Regression: " : "", finding->control ? "Control: " : "",
        finding->expected.s, experiment);
    say_by_sweep(out, STYLE_DETAIL);
}

static void add_verdicts(ComparisonText *out) {
    begin_section(out, "Changed verdicts", "changed_verdicts");
    for (const ComparedExperiment *e = out->set->experiments; e; e = e->next)
        for (const ComparedFinding *finding = e->findings; finding; finding = finding->next)
            if (finding->mismatched)
                add_mismatch(out, e->name, finding);
    end_section(out,
                "A metric near its limit can tip a verdict by chance. A change is a regression "
                "only if it is from confirmed to not seen, and the experiment's curves moved too.");
}

static Text machine_value(const SweepSet *set, size_t sweep, const char *key) {
    const char *value = sweep_set_machine(set, sweep, key);
    if (starts_with(key, "CUDA_"))
        return text("%s", value[0] ? value : "not set");
    return value[0] && strcmp(value, "unknown") != 0 ? shown_value(key, value)
                                                     : text("%s", not_recorded);
}

/* Likewise, but a clock that only wandered has the value of the first sweep near it. */
static Text machine_class(const SweepSet *set, size_t sweep, const char *key) {
    double own = 0;
    double other = 0;
    if (strcmp(key, "sm_clock_mhz") == 0 && parse_number(sweep_set_machine(set, sweep, key), &own))
        for (size_t s = 0; s < sweep; s++)
            if (parse_number(sweep_set_machine(set, s, key), &other) &&
                fabs(own - other) <= clock_wander * other)
                return machine_value(set, s, key);
    return machine_value(set, sweep, key);
}

static bool machines_differ(const SweepSet *set, const char *key) {
    Text first = {""};
    for (size_t s = 0; s < set->count && strcmp(key, "date") != 0; s++) {
        Text value = machine_class(set, s, key);
        if (strcmp(value.s, not_recorded) == 0)
            continue;
        if (first.s[0] && strcmp(first.s, value.s) != 0)
            return true;
        first = value;
    }
    return false;
}

static void add_machine_difference(ComparisonText *out, const char *key) {
    const SweepSet *set = out->set;
    json_begin_object(out->json, NULL);
    json_put_string(out->json, "key", key);
    json_begin_array(out->json, "values");
    for (size_t s = 0; s < set->count; s++) {
        const char *value = sweep_set_machine(set, s, key);
        json_put_string(out->json, NULL, value[0] ? value : NULL);
        if (set->count > 2)
            out->by_sweep[s] = machine_class(set, s, key);
    }
    json_end(out->json);
    json_end(out->json);
    if (set->count == 2)
        say(out, STYLE_PLAIN, "%s: %s → %s", machine_label(key), machine_value(set, 0, key).s,
            machine_value(set, 1, key).s);
    else
        say(out, STYLE_PLAIN, "%s", machine_label(key));
    say_by_sweep(out, STYLE_DETAIL);
}

static void add_whole_machines(TableModel *model, const SweepSet *set, const IdMap *keys) {
    FeaturedSweeps featured = featured_sweeps(set);
    const char *heading = featured.count < set->count
                              ? "All that is recorded of the baseline and the odd ones"
                              : "All that is recorded of the machines";
    table_add(model, TABLE_SECTION, STYLE_FOLDED, heading, NULL);
    table_add(model, TABLE_ROW, STYLE_HEADER, "", NULL);
    for (size_t i = 0; i < featured.count; i++)
        table_add_cell(model, set->sweeps[featured.sweeps[i]].label.s);
    for (size_t k = 0; k < keys->count; k++) {
        const char *key = keys->strings[k];
        TableStyle style = machines_differ(set, key) ? STYLE_STRONG : STYLE_PLAIN;
        table_add(model, TABLE_ROW, style, machine_label(key), NULL);
        for (size_t i = 0; i < featured.count; i++)
            table_add_cell(model, machine_value(set, featured.sweeps[i], key).s);
    }
}

static void add_machines(ComparisonText *out) {
    const SweepSet *set = out->set;
    IdMap keys = {0};
    for (const SweepInput *input = set->sweeps; input < set->sweeps + set->count; input++)
        for (size_t k = 0; k < input->stored.machine.count; k++)
            if (strcmp(input->stored.machine.items[k].key, "format_version") != 0)
                out->model->out_of_memory |=
                    !id_map_intern(&keys, input->stored.machine.items[k].key);
    begin_section(out, "Differences between the machines", "machine_differences");
    for (size_t k = 0; k < keys.count; k++)
        if (machines_differ(set, keys.strings[k]))
            add_machine_difference(out, keys.strings[k]);
    json_end(out->json);
    if (out->view->page)
        add_whole_machines(out->model, set, &keys);
    id_map_free(&keys);
}

static Text moved_curves_text(const ComparedExperiment *experiment, size_t sweep, int reference) {
    size_t moved = 0;
    size_t shared = 0;
    const char *metric = NULL;
    const CurveDelta *largest = NULL;
    for (const ComparedCurve *curve = experiment->curves; curve; curve = curve->next) {
        const CurveDelta *delta = &curve->by_sweep[sweep][reference];
        shared += delta->kind != CHANGE_UNSHARED;
        moved += delta->kind == CHANGE_MOVED;
        if (delta->kind == CHANGE_MOVED && (!largest || fabs(delta->step) > fabs(largest->step))) {
            largest = delta;
            metric = curve->metric;
        }
    }
    Text keys = {""};
    if (!largest)
        return keys;
    for (size_t k = 0; k < largest->example->keys.count; k++) {
        const Pair *key = &largest->example->keys.items[k];
        keys = joined(keys.s, ", ", case_key_text(key->key, key->value).s);
    }
    return text("%zu of %s. The largest change: %s is %s, and %s in %s (%s)", moved,
                counted(shared, "curve").s, metric_name_text(metric).s,
                metric_value_text(metric, largest->to).s,
                metric_value_text(metric, largest->from).s, reference_names[reference], keys.s);
}

static void add_curve_values(JsonWriter *json, const SweepSet *set, const char *experiment,
                             const ComparedCurve *curve) {
    json_begin_object(json, NULL);
    json_put_string(json, "experiment", experiment);
    json_put_string(json, "metric", curve->metric);
    json_put_string(json, "group", curve->group);
    for (int r = 0; r < REFERENCE_COUNT; r++) {
        json_begin_array(json, reference_keys[r]);
        for (size_t s = 0; s < set->count; s++)
            if (curve->by_sweep[s][r].kind == CHANGE_MOVED)
                json_put_string(json, NULL, set->sweeps[s].label.s);
        json_end(json);
    }
    json_end(json);
}

/* The rest comes first as the reference, or an odd baseline would set all others apart. */
static void add_curves(ComparisonText *out) {
    begin_section(out, "Changed curves", "changed_curves");
    for (const ComparedExperiment *e = out->set->experiments; e; e = e->next) {
        for (const ComparedCurve *curve = e->curves; curve; curve = curve->next)
            if (curve->moved)
                add_curve_values(out->json, out->set, e->name, curve);
        bool moved = false;
        for (int r = AGAINST_REST; !moved && r >= AGAINST_BASELINE; r--) {
            for (size_t s = 0; s < out->set->count; s++) {
                out->by_sweep[s] = moved_curves_text(e, s, r);
                moved = moved || out->by_sweep[s].s[0];
            }
        }
        if (moved)
            say(out, STYLE_PLAIN, "%s (%s)", e->title, e->name);
        say_by_sweep(out, STYLE_DETAIL);
    }
    end_section(out, "Every case and metric is compared here, whether it has a better direction or "
                     "not. A changed curve alone is no regression.");
}

static void add_plots(ComparisonText *out) {
    const CompareView *view = out->view;
    table_add(out->model, TABLE_SECTION, STYLE_PLAIN, "Overlaid curves", NULL);
    if (view->why_no_plots)
        say(out, STYLE_ALARM, "This page has no plots: %s.", view->why_no_plots);
    for (size_t p = 0; p < view->plot_count; p++) {
        const OverlayPlot *plot = &view->plots[p];
        const char *title = table_cell(&plot->experiment->first->plots, plot->row, "title");
        bool is_main = p == 0 || plot->experiment != plot[-1].experiment;
        if (is_main) {
            say(out, STYLE_SUBHEADING, "%s", plot->experiment->title);
            say(out, STYLE_QUIET, "%s", pairs_get(&plot->experiment->first->about, "question"));
        }
        if (plot->error.message[0])
            say(out, STYLE_ALARM, "“%s” could not be drawn: %s", title, plot->error.message);
        else
            table_add(out->model, TABLE_PICTURE, is_main ? STYLE_PLAIN : STYLE_FOLDED, title,
                      plot->svg);
    }
}

static void put_experiments_in(JsonWriter *json, const char *key, const SweepSet *set, size_t sweep,
                               ResultState state) {
    json_begin_array(json, key);
    for (const ComparedExperiment *e = set->experiments; e; e = e->next) {
        if (e->by_sweep[sweep].state == state) {
            json_begin_object(json, NULL);
            json_put_string(json, "experiment", e->name);
            json_put_string(json, "reason", e->by_sweep[sweep].remark);
            json_end(json);
        }
    }
    json_end(json);
}

static void begin_sweep(JsonWriter *json, const SweepInput *input) {
    json_begin_object(json, NULL);
    json_put_string(json, "label", input->label.s);
    json_put_string(json, "folder", input->folder);
}

static void put_sweeps(JsonWriter *json, const SweepSet *set) {
    json_begin_array(json, "odd_ones");
    for (size_t s = 0; s < set->count; s++)
        if (set->sweeps[s].summary.odd)
            json_put_string(json, NULL, set->sweeps[s].label.s);
    json_end(json);
    json_begin_array(json, "no_result");
    for (size_t s = 0; s < set->empty_count; s++) {
        begin_sweep(json, &set->empty[s]);
        json_put_string(json, "reason", set->empty[s].no_result.s);
        json_end(json);
    }
    json_end(json);
    json_begin_array(json, "sweeps");
    for (size_t s = 0; s < set->count; s++) {
        begin_sweep(json, &set->sweeps[s]);
        json_put_string(json, "gpu", sweep_set_machine(set, s, "gpu"));
        json_put_bool(json, "regression", set->sweeps[s].summary.regression);
        json_put_bool(json, "odd", set->sweeps[s].summary.odd);
        json_put_string(json, "health", health_level_name(set->sweeps[s].health.level));
        put_experiments_in(json, "disturbed", set, s, RESULT_DISTURBED);
        put_experiments_in(json, "failed", set, s, RESULT_FAILED);
        put_experiments_in(json, "not_run", set, s, RESULT_ABSENT);
        json_end(json);
    }
    json_end(json);
}

/* `role` is "baseline", "no result" or "". */
static void add_sweep_row(TableModel *model, const SweepInput *input, const char *role) {
    const SweepSummary *summary = &input->summary;
    Text tags = joined(role, ", ", summary->regression ? "regression" : "");
    tags = joined(tags.s, ", ", summary->odd ? "odd one out" : "");
    Text tally = {""};
    for (ChangeKind kind = CHANGE_SAME; kind < CHANGE_KIND_COUNT; kind++) {
        int count = summary->metrics[AGAINST_BASELINE][kind];
        if (count > 0)
            tally = joined(
                tally.s, ", ",
                text("%d %s", count, kind == CHANGE_SAME ? "in tolerance" : change_kind_name(kind))
                    .s);
    }
    TableStyle style = summary->odd ? STYLE_UNSURE : STYLE_PLAIN;
    model->rank = tags.s[0] ? 0 : 1;
    table_add(model, TABLE_ROW, STYLE_PLAIN, input->label.s, NULL);
    table_add_cell(model, pairs_get(&input->stored.machine, "gpu"));
    table_add_cell(model, pairs_get(&input->stored.machine, "date"));
    table_add_noted_cell(model, "",
                         summary->regression || input->no_result.s[0] ? STYLE_ALARM : style,
                         tags.s[0] ? tags.s : NULL);
    table_add_cell(model, tally.s);
}

static void add_sweeps(TableModel *model, const SweepSet *set) {
    static const char *const headers[] = {"GPU", "Measured", "",
                                          "Key metrics against the baseline"};
    table_add(model, TABLE_SECTION, STYLE_PLAIN, "The sweeps", NULL);
    table_add(model, TABLE_ROW, STYLE_HEADER, "Sweep", NULL);
    for (int i = 0; i < COUNT_OF(headers); i++)
        table_add_cell(model, headers[i]);
    for (size_t s = 0; s < set->empty_count; s++)
        add_sweep_row(model, &set->empty[s], "no result");
    for (size_t s = 0; s < set->count; s++)
        add_sweep_row(model, &set->sweeps[s], s == 0 ? "baseline" : "");
}

static void add_all(ComparisonText *out) {
    const SweepSet *set = out->set;
    json_put_string(out->json, "source", "measured");
    json_put_bool(out->json, "compared", set->compared);
    json_put_bool(out->json, "regression", set->regression);
    json_put_string(out->json, "baseline", set->count ? set->sweeps[0].label.s : NULL);
    json_put_string(out->json, "page", out->view->page_name);
    say_summary(out);
    put_sweeps(out->json, set);
    size_t summary_items = out->model->count;
    add_verdicts(out);
    add_machines(out);
    add_key_metrics(out);
    add_curves(out);
    json_end(out->json);
    if (out->view->page)
        add_plots(out);
    if (set->count < 2) /* there is nothing to show, but JSON has all its keys */
        out->model->count = summary_items;
    if (out->view->page)
        add_sweeps(out->model, set);
}

bool compare_write(FILE *file, const SweepSet *set, const CompareView *view, Error *error) {
    TableModel model = {0};
    ComparisonText out = {set, view, &model, .by_sweep = calloc(set->count + 1, sizeof(Text))};
    if (!out.by_sweep)
        return OUT_OF_MEMORY(error);
    JsonWriter json = view->json ? json_open(file, JSON_INDENTED) : (JsonWriter){0};
    out.json = view->json ? &json : NULL;
    add_all(&out);
    bool ok = !model.out_of_memory || OUT_OF_MEMORY(error);
    if (ok && view->page)
        table_write_html(file, &model, "streamscope compare", "Sweeps compared");
    else if (ok && !view->json)
        table_write_text(file, &model);
    table_model_free(&model);
    free(out.by_sweep);
    return ok;
}
