/* Fills the table model from a Comparison. Each row gets its values for JSON (docs/comparing.md)
 * and its cells and lines for people. */
#include "compare.h"

#include "machine_rows.h"
#include "words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const reference_keys[REFERENCE_COUNT] = {"against_baseline", "against_rest"};
static const double clock_wander = 0.05;
static const char not_recorded[] = "not recorded";

TableNode *start_table(ComparisonText *out, TableNode table) {
    table.text = out->set->count < 2 ? NULL : table.text;
    out->parent = table_add(out->root, table);
    return out->parent;
}

void add_footnote(const ComparisonText *out, TableNode *table, const char *words) {
    TableNode line = {TABLE_LINE, STYLE_QUIET, FOOTNOTE_RANK, .text = words};
    if (out->view->page && table && table->shown)
        table_add(table, line);
}

/* Each verdict comes with what the first sweep that has it measured. */
static void add_mismatch(ComparisonText *out, TableNode *table, const VerdictMismatch *mismatch) {
    const ComparedFinding *finding = mismatch->finding;
    const char *first[VERDICT_COUNT] = {0};
    size_t counts[VERDICT_COUNT] = {0};
    TableNode *row = table_add_row(table, STYLE_PLAIN, mismatch->reversed ? 0 : 1);
    table_add_string(row, "experiment", mismatch->experiment->name.s);
    table_add_string(row, "id", finding->id.s);
    table_add_string(row, "expected", finding->expected.s);
    TableNode *verdicts = table_add_array(row, "verdicts");
    table_add_flag(row, "regression", mismatch->regression);
    for (size_t s = 0; s < out->set->count; s++) {
        const SweepVerdict *own = &finding->by_sweep[s];
        table_add_string(verdicts, NULL, own->measured ? verdict_name(own->verdict) : NULL);
        if (own->measured && counts[own->verdict]++ == 0)
            first[own->verdict] = own->measured;
    }
    for (size_t s = 0; s < out->set->count; s++) {
        Verdict verdict = finding->by_sweep[s].verdict;
        Text evidence = text(". %s%s", counts[verdict] > 1 ? "In the first of them: " : "",
                             first[verdict] ? first[verdict] : "");
        if (finding->by_sweep[s].measured)
            out->by_sweep[s] =
                text("%s%s", verdict_name(verdict), mismatch->reversed ? evidence.s : "");
    }
    out->parent = row;
    say(out, mismatch->regression ? STYLE_ALARM : STYLE_PLAIN, "%s%s%s (%s)",
        mismatch->regression ? "Regression: " : "", finding->control ? "Control: " : "",
        finding->expected.s, mismatch->experiment->name.s);
    say_by_sweep(out, STYLE_DETAIL);
}

static void add_verdicts(ComparisonText *out) {
    TableNode *table = start_table(
        out, (TableNode){TABLE_SECTION, .key = "changed_verdicts", .text = "Changed verdicts"});
    for (size_t m = 0; m < out->comparison->mismatch_count; m++)
        add_mismatch(out, table, &out->comparison->mismatches[m]);
    add_footnote(
        out, table,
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

static void add_machine_difference(ComparisonText *out, TableNode *table, const char *key) {
    const SweepSet *set = out->set;
    out->parent = table_add_row(table, STYLE_PLAIN, 0);
    table_add_string(out->parent, "key", key);
    TableNode *values = table_add_array(out->parent, "values");
    for (size_t s = 0; s < set->count; s++) {
        const char *value = sweep_set_machine(set, s, key);
        table_add_string(values, NULL, value[0] ? value : NULL);
        if (set->count > 2)
            out->by_sweep[s] = machine_class(set, s, key);
    }
    if (set->count == 2)
        say(out, STYLE_PLAIN, "%s: %s → %s", machine_label(key).s, machine_value(set, 0, key).s,
            machine_value(set, 1, key).s);
    else
        say(out, STYLE_PLAIN, "%s", machine_label(key).s);
    say_by_sweep(out, STYLE_DETAIL);
}

static bool add_machines(ComparisonText *out, Error *error) {
    const SweepSet *set = out->set;
    FeaturedSweeps featured = featured_sweeps(out->comparison);
    TableNode *table = start_table(out, (TableNode){TABLE_SECTION, .key = "machine_differences",
                                                    .text = "Differences between the machines"});
    const char *heading = featured.count < set->count
                              ? "All that is recorded of the baseline and the odd ones"
                              : "All that is recorded of the machines";
    TableNode *whole =
        out->view->page
            ? start_table(out, (TableNode){TABLE_SECTION, .style = STYLE_FOLDED, .text = heading})
            : NULL;
    TableNode *header = table_add_row(whole, STYLE_HEADER, 0);
    table_add_cell(header, "");
    for (size_t i = 0; i < featured.count; i++)
        table_add_cell(header, set->sweeps[featured.sweeps[i]].label.s);
    Pairs keys = {0};
    bool ok = true;
    for (size_t s = 0; ok && s < set->count; s++)
        ok = pairs_set_all(&keys, &set->sweeps[s].machine, error);
    for (size_t k = 0; ok && k < keys.count; k++) {
        const char *key = keys.items[k].key;
        if (strcmp(key, "format_version") == 0)
            continue;
        bool differs = machines_differ(set, key);
        if (differs)
            add_machine_difference(out, table, key);
        TableNode *row = table_add_row(whole, differs ? STYLE_STRONG : STYLE_PLAIN, 0);
        table_add_cell(row, machine_label(key).s);
        for (size_t i = 0; i < featured.count; i++)
            table_add_cell(row, machine_value(set, featured.sweeps[i], key).s);
    }
    pairs_free(&keys);
    return ok;
}

static Text moved_curves_text(const Comparison *comparison, const ComparedExperiment *experiment,
                              size_t sweep, SweepReference reference) {
    size_t moved = 0;
    size_t shared = 0;
    const char *metric = NULL;
    const CurveDelta *largest = NULL;
    for (size_t c = 0; c < comparison->curve_count; c++) {
        const ComparedCurve *curve = &comparison->curves[c];
        const CurveDelta *delta = &curve->by_sweep[sweep][reference];
        if (curve->experiment != experiment)
            continue;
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
        keys = joined(keys, ", ", case_key_text(key->key, key->value));
    }
    return text("%zu of %s. The largest change: %s is %s, and %s in %s (%s)", moved,
                counted(shared, "curve").s, metric_name_text(metric).s,
                metric_value_text(metric, largest->to).s,
                metric_value_text(metric, largest->from).s, reference_name(reference), keys.s);
}

static void add_curve_values(const SweepSet *set, TableNode *row, const ComparedCurve *curve) {
    table_add_string(row, "experiment", curve->experiment->name.s);
    table_add_string(row, "metric", curve->metric);
    table_add_string(row, "group", curve->group);
    for (int r = 0; r < REFERENCE_COUNT; r++) {
        TableNode *labels = table_add_array(row, reference_keys[r]);
        for (size_t s = 0; s < set->count; s++)
            if (curve->by_sweep[s][r].kind == CHANGE_MOVED)
                table_add_string(labels, NULL, set->sweeps[s].label.s);
    }
}

/* The rest comes first as the reference, or an odd baseline would set all others apart. */
static void add_curves(ComparisonText *out) {
    const Comparison *comparison = out->comparison;
    const SweepSet *set = out->set;
    TableNode *table = start_table(
        out, (TableNode){TABLE_SECTION, .key = "changed_curves", .text = "Changed curves"});
    for (size_t c = 0; c < comparison->curve_count; c++)
        if (comparison->curves[c].moved)
            add_curve_values(set, table_add_row(table, STYLE_PLAIN, 0), &comparison->curves[c]);
    for (size_t e = 0; e < set->experiment_count; e++) {
        const ComparedExperiment *experiment = &set->experiments[e];
        bool moved = false;
        for (int r = AGAINST_REST; !moved && r >= AGAINST_BASELINE; r--) {
            for (size_t s = 0; s < set->count; s++) {
                out->by_sweep[s] = moved_curves_text(comparison, experiment, s, (SweepReference)r);
                moved = moved || out->by_sweep[s].s[0];
            }
        }
        if (moved)
            say(out, STYLE_PLAIN, "%s (%s)", experiment->title.s, experiment->name.s);
        say_by_sweep(out, STYLE_DETAIL);
    }
    add_footnote(out, table,
                 "Every case and metric is compared here, whether it has a better direction or "
                 "not. A changed curve alone is no regression.");
}

static void add_plots(ComparisonText *out) {
    const CompareView *view = out->view;
    TableNode *table = start_table(out, (TableNode){TABLE_SECTION, .text = "Overlaid curves"});
    if (view->why_no_plots)
        say(out, STYLE_ALARM, "This page has no plots: %s.", view->why_no_plots);
    for (size_t p = 0; p < view->plot_count; p++) {
        const OverlayPlot *plot = &view->plots[p];
        const char *title = table_cell(&plot->experiment->plots, plot->row, "title");
        if (p == 0 || plot->experiment != plot[-1].experiment) {
            table_add_line(table, STYLE_SUBHEADING, plot->experiment->title.s);
            table_add_line(table, STYLE_QUIET, plot->experiment->question.s);
        }
        if (plot->error.message[0])
            say(out, STYLE_ALARM, "“%s” could not be drawn: %s", title, plot->error.message);
        else
            table_add(table, (TableNode){TABLE_PICTURE, .text = title, .note = plot->picture.s});
    }
}

static void add_experiments_in(TableNode *row, const char *key, const SweepSet *set, size_t sweep,
                               ResultState state) {
    TableNode *list = table_add_array(row, key);
    for (size_t e = 0; e < set->experiment_count; e++) {
        const ResultStatus *status = &set->experiments[e].by_sweep[sweep];
        TableNode *item = status->state == state ? table_add_object(list, NULL) : NULL;
        table_add_string(item, "experiment", set->experiments[e].name.s);
        table_add_string(item, "reason", status->remark);
    }
}

static void add_sweep_cells(TableNode *row, const SweepInput *input) {
    table_add_cell(row, input->label.s);
    table_add_cell(row, pairs_get(&input->machine, "gpu"));
    table_add_cell(row, pairs_get(&input->machine, "date"));
}

static void add_sweep(const ComparisonText *out, TableNode *table, size_t sweep) {
    const SweepInput *input = &out->set->sweeps[sweep];
    const SweepSummary *summary = &out->comparison->by_sweep[sweep];
    bool notable = sweep == 0 || summary->odd || summary->regression;
    TableNode *row = table_add_row(table, STYLE_PLAIN, notable ? 0 : 1);
    table_add_string(row, "label", input->label.s);
    table_add_string(row, "folder", input->folder);
    table_add_string(row, "gpu", pairs_get(&input->machine, "gpu"));
    table_add_flag(row, "regression", summary->regression);
    table_add_flag(row, "odd", summary->odd);
    add_experiments_in(row, "disturbed", out->set, sweep, RESULT_DISTURBED);
    add_experiments_in(row, "failed", out->set, sweep, RESULT_FAILED);
    add_experiments_in(row, "not_run", out->set, sweep, RESULT_ABSENT);
    Text tags = text("%s", sweep == 0 ? "baseline" : "");
    tags = joined(tags, ", ", text("%s", summary->regression ? "regression" : ""));
    tags = joined(tags, ", ", text("%s", summary->odd ? "odd one out" : ""));
    Text tally = {""};
    for (int kind = CHANGE_SAME; kind < CHANGE_KIND_COUNT; kind++) {
        int count = summary->metrics[AGAINST_BASELINE][kind];
        if (count > 0)
            tally = joined(tally, ", ", text("%d %s", count, change_kind_name((ChangeKind)kind)));
    }
    TableStyle style = summary->regression ? STYLE_ALARM
                       : summary->odd      ? STYLE_UNSURE
                                           : STYLE_PLAIN;
    add_sweep_cells(row, input);
    table_add_noted_cell(row, "", style, notable ? tags.s : NULL);
    table_add_cell(row, tally.s);
}

static void add_sweeps(const ComparisonText *out) {
    static const char *const headers[] = {"Sweep", "GPU", "Measured", "",
                                          "Key metrics against the baseline"};
    const SweepSet *set = out->set;
    TableNode *odd_ones = table_add_array(out->root, "odd_ones");
    TableNode *no_result = table_add_array(out->root, "no_result");
    TableNode *table =
        table_add(out->root, (TableNode){TABLE_SECTION, .rank = 1, .key = "sweeps",
                                         .text = out->view->page ? "The sweeps" : NULL});
    TableNode *header = table_add_row(table, STYLE_HEADER, 0);
    for (int i = 0; i < COUNT_OF(headers); i++)
        table_add_cell(header, headers[i]);
    for (const SweepInput *input = set->empty; input < set->empty + set->empty_count; input++) {
        TableNode *item = table_add_object(no_result, NULL);
        table_add_string(item, "label", input->label.s);
        table_add_string(item, "folder", input->folder);
        table_add_string(item, "reason", input->no_result.s);
        TableNode *row = table_add_row(table, STYLE_PLAIN, 0);
        add_sweep_cells(row, input);
        table_add_noted_cell(row, "", STYLE_ALARM, "no result");
        table_add_cell(row, "");
    }
    for (size_t s = 0; s < set->count; s++) {
        if (out->comparison->by_sweep[s].odd)
            table_add_string(odd_ones, NULL, set->sweeps[s].label.s);
        add_sweep(out, table, s);
    }
}

bool compare_tables(TableModel *model, const Comparison *comparison, const CompareView *view,
                    Error *error) {
    const SweepSet *set = comparison->set;
    ComparisonText out = {comparison, set, view, table_model_start(model),
                          .by_sweep = calloc(set->count + 1, sizeof(Text))};
    if (!out.by_sweep)
        return OUT_OF_MEMORY(error);
    table_add_string(out.root, "source", "measured");
    table_add_flag(out.root, "compared", comparison->compared);
    table_add_flag(out.root, "regression", comparison->regression);
    table_add_string(out.root, "baseline", set->count ? set->sweeps[0].label.s : NULL);
    table_add_string(out.root, "page", view->page_name);
    say_summary(&out);
    add_sweeps(&out);
    add_verdicts(&out);
    bool ok = add_machines(&out, error);
    add_key_metrics(&out);
    add_curves(&out);
    if (view->page)
        add_plots(&out);
    free(out.by_sweep);
    return ok && (!model->out_of_memory || OUT_OF_MEMORY(error));
}
