/* The table of key metrics. */
#include "compare.h"

#include "words.h"

#include <math.h>

enum { TERMINAL_VALUES_WIDTH = 64, MIN_VALUE_WIDTH = 12, MAX_PAIR_LABEL = 17 };
enum { RANK_DIFFERS, RANK_UNSURE, RANK_SAME };

/* "+12%", or "" */
static Text percent_text(const ComparedMetric *metric, const MetricDelta *delta) {
    if (!(delta->from > 0) || ends_with(metric->key->id.s, "_share"))
        return text("%s", "");
    double percent = round(100 * (delta->to / delta->from - 1));
    if (percent >= 900)
        return text("×%.0f", delta->to / delta->from);
    return percent == 0 ? text("0%%") : text("%+.0f%%", percent);
}

static int metric_rank(const SweepSet *set, const ComparedMetric *metric) {
    int rank = RANK_SAME;
    for (size_t s = 0; s < set->count; s++) {
        const MetricDelta *delta = &metric->by_sweep[s].against[AGAINST_BASELINE];
        if (change_kind_differs(delta->kind) ||
            change_kind_differs(metric->by_sweep[s].against[AGAINST_REST].kind))
            return RANK_DIFFERS;
        if (delta->kind == CHANGE_NOISY ||
            (delta->kind == CHANGE_DISTURBED && fabs(delta->change.step) > metric->threshold))
            rank = RANK_UNSURE;
    }
    return rank;
}

/* A key metric counts once, by the gravest that any sweep shows. */
static Text metrics_tally(const Comparison *comparison) {
    static const ChangeKind mildest_first[] = {CHANGE_DISTURBED, CHANGE_SAME, CHANGE_NOISY,
                                               CHANGE_BETTER, CHANGE_WORSE};
    int counts[CHANGE_KIND_COUNT] = {0};
    for (size_t m = 0; m < comparison->metric_count; m++) {
        const ComparedMetric *metric = &comparison->metrics[m];
        ChangeKind gravest = CHANGE_UNSHARED;
        for (int i = 0; i < COUNT_OF(mildest_first); i++) {
            ChangeKind kind = mildest_first[i];
            if (sweeps_judged(comparison, metric, AGAINST_BASELINE, kind) > 0 ||
                (kind != CHANGE_NOISY && sweeps_judged(comparison, metric, AGAINST_REST, kind) > 0))
                gravest = kind;
        }
        counts[gravest]++;
    }
    return text("%d the same, %d better, %d worse, %d too noisy to call%s%s", counts[CHANGE_SAME],
                counts[CHANGE_BETTER], counts[CHANGE_WORSE], counts[CHANGE_NOISY],
                counts[CHANGE_DISTURBED] ? text(", %d disturbed", counts[CHANGE_DISTURBED]).s : "",
                counts[CHANGE_UNSHARED] ? text(", %d not compared", counts[CHANGE_UNSHARED]).s
                                        : "");
}

static void add_metric_values(TableNode *row, const ComparedMetric *metric, size_t sweeps) {
    table_add_string(row, "id", metric->key->id.s);
    table_add_string(row, "label", metric->key->label.s);
    table_add_string(row, "better", metric->key->better == HIGHER_IS_BETTER ? "higher" : "lower");
    table_add_number(row, "threshold_percent", percent_of_step(metric->threshold));
    table_add_flag(row, "split", metric->split);
    TableNode *list = table_add_array(row, "sweeps");
    for (size_t s = 0; s < sweeps; s++) {
        TableNode *own = table_add_object(list, NULL);
        table_add_number(own, "value", metric->by_sweep[s].value);
        for (int r = 0; r < REFERENCE_COUNT; r++) {
            const MetricDelta *delta = &metric->by_sweep[s].against[r];
            if (delta->kind == CHANGE_UNSHARED) {
                table_add_string(own, reference_keys[r], NULL);
                continue;
            }
            TableNode *against = table_add_object(own, reference_keys[r]);
            table_add_string(against, "outcome", change_kind_name(delta->kind));
            table_add_number(against, "change_percent", 100 * (delta->to / delta->from - 1));
            table_add_number(against, "noise_percent", percent_of_step(delta->change.noise));
        }
    }
}

/* Of two sweeps, the values cover only the cases that both have. */
static void add_metric_cells(const ComparisonText *out, TableNode *row,
                             const ComparedMetric *metric, const FeaturedSweeps *columns) {
    static const TableStyle styles[CHANGE_KIND_COUNT] = {
        [CHANGE_UNSHARED] = STYLE_QUIET, [CHANGE_SAME] = STYLE_QUIET,
        [CHANGE_NOISY] = STYLE_UNSURE,   [CHANGE_BETTER] = STYLE_GOOD,
        [CHANGE_WORSE] = STYLE_ALARM,    [CHANGE_DISTURBED] = STYLE_UNSURE};
    const char *id = metric->key->id.s;
    const MetricDelta *pair =
        out->set->count == 2 ? &metric->by_sweep[1].against[AGAINST_BASELINE] : NULL;
    table_add_cell(row, metric->key->label.s);
    for (size_t i = 0; i < columns->count; i++) {
        const MetricValue *own = &metric->by_sweep[columns->sweeps[i]];
        const MetricDelta *delta = &own->against[AGAINST_BASELINE];
        bool shared = pair && pair->kind != CHANGE_UNSHARED;
        Text value = metric_value_text(id, !shared ? own->value : i == 0 ? pair->from : pair->to);
        Text percent = percent_text(metric, delta);
        Text change = text("%*s%s  %s", 9 - letter_count(percent.s), "", percent.s,
                           change_kind_name(delta->kind));
        bool noted = out->view->page && !pair && delta->kind != CHANGE_UNSHARED;
        table_add_noted_cell(row, value.s, styles[delta->kind], noted ? change.s : NULL);
        if (delta == pair)
            table_add_noted_cell(row, "", styles[delta->kind], change.s);
    }
    double range[] = {NAN, metric->by_sweep[metric->middle].value, NAN};
    for (size_t s = 0; s < out->set->count; s++) {
        range[0] = fmin(range[0], metric->by_sweep[s].value);
        range[2] = fmax(range[2], metric->by_sweep[s].value);
    }
    for (int i = 0; columns->count < out->set->count && i < COUNT_OF(range); i++)
        table_add_cell(row, metric_value_text(id, range[i]).s);
    if (out->view->page)
        table_add_cell(row, text("%.4g%%", percent_of_step(metric->threshold)).s);
}

/* "worse than the rest: gpu2 (-50%)", without the sweeps of which the baseline's line says so. */
static void add_metric_remark(const SweepSet *set, TableNode *row, const ComparedMetric *metric,
                              SweepReference reference, ChangeKind kind) {
    NameListing sweeps = {0};
    for (size_t s = 0; s < set->count; s++) {
        const MetricDelta *against = metric->by_sweep[s].against;
        if (against[reference].kind != kind ||
            (reference == AGAINST_REST && against[AGAINST_BASELINE].kind == kind))
            continue;
        Text percent = percent_text(metric, &against[reference]);
        const char *label = set->sweeps[s].label.s;
        listing_add(&sweeps, percent.s[0] ? text("%s (%s)", label, percent.s).s : label);
    }
    Text how = kind == CHANGE_NOISY
                   ? text("too noisy to call")
                   : text("%s than %s", change_kind_name(kind), reference_name(reference));
    if (sweeps.count > 0)
        table_add_line(row, STYLE_DETAIL, text("%s: %s", how.s, listing_text(&sweeps).s).s);
}

/* Returns the sweeps that have a column. Where a terminal is too narrow, only the baseline does. */
static FeaturedSweeps add_metrics_header(const ComparisonText *out, TableNode *table) {
    static const char *const range_names[] = {"lowest", "middle", "highest"};
    const SweepSet *set = out->set;
    FeaturedSweeps columns = featured_sweeps(out->comparison);
    size_t width = 0;
    for (size_t s = 0; s < set->count; s++)
        width += (size_t)MAX(MIN_VALUE_WIDTH, letter_count(set->sweeps[s].label.s) + 2);
    bool narrow = !out->view->page && set->count > 2 && width > TERMINAL_VALUES_WIDTH;
    columns.count = narrow ? 1 : columns.count;
    TableNode *header = table_add_row(table, STYLE_HEADER, 0);
    table_add_cell(header, "");
    for (size_t i = 0; i < columns.count; i++) {
        const char *label = set->sweeps[columns.sweeps[i]].label.s;
        bool too_long = !out->view->page && set->count == 2 && letter_count(label) > MAX_PAIR_LABEL;
        table_add_cell(header, !narrow && !too_long ? label : i == 0 ? "baseline" : "other");
    }
    for (int i = 0; columns.count < set->count && i < COUNT_OF(range_names); i++)
        table_add_cell(header, range_names[i]);
    if (out->view->page && set->count == 2)
        table_add_cell(header, "change");
    if (out->view->page)
        table_add_cell(header, "threshold");
    return columns;
}

void add_key_metrics(ComparisonText *out) {
    const Comparison *comparison = out->comparison;
    const SweepSet *set = out->set;
    Text tally = metrics_tally(comparison);
    TableNode *table = start_table(out, (TableNode){TABLE_SECTION, STYLE_NUMBERS, .key = "figures",
                                                    .text = "Key metrics", .note = tally.s});
    int last_rank = out->view->all ? RANK_SAME : set->count == 2 ? RANK_UNSURE : RANK_DIFFERS;
    FeaturedSweeps columns = {0};
    size_t shown = 0;
    for (size_t m = 0; m < comparison->metric_count; m++) {
        const ComparedMetric *metric = &comparison->metrics[m];
        int rank = metric_rank(set, metric);
        if (rank > last_rank)
            continue;
        if (shown++ == 0)
            columns = add_metrics_header(out, table);
        TableNode *row =
            table_add_row(table, rank == RANK_DIFFERS ? STYLE_STRONG : STYLE_PLAIN, rank);
        add_metric_values(row, metric, set->count);
        add_metric_cells(out, row, metric, &columns);
        if (set->count <= 2 || (out->view->page && rank != RANK_DIFFERS))
            continue;
        add_metric_remark(set, row, metric, AGAINST_BASELINE, CHANGE_WORSE);
        add_metric_remark(set, row, metric, AGAINST_REST, CHANGE_WORSE);
        add_metric_remark(set, row, metric, AGAINST_BASELINE, CHANGE_BETTER);
        add_metric_remark(set, row, metric, AGAINST_REST, CHANGE_BETTER);
        add_metric_remark(set, row, metric, AGAINST_BASELINE, CHANGE_NOISY);
    }
    if (shown < comparison->metric_count)
        table_add(table, (TableNode){TABLE_LINE, .rank = FOOTNOTE_RANK,
                                     .text = "--all shows every key metric."});
    add_footnote(out, table,
                 "Each key metric is pooled from the raw samples, and set against the baseline. It "
                 "is better or worse if it moved by more than its threshold, and by more than the "
                 "noise of its repeats and the drift between processes. If only the first holds, "
                 "it is too noisy to call. A threshold of 50% means 1.5 times as much, whichever "
                 "is the larger.");
}
