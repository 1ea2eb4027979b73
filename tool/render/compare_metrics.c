/* The table of key metrics. */
#include "compare.h"

#include "words.h"

#include <math.h>

enum { TERMINAL_VALUES_WIDTH = 64, MIN_VALUE_WIDTH = 12, MAX_PAIR_LABEL = 17 };
static const double max_same_percent = 5;
/* Within the GPU's metrics, and then again within the host's. */
enum { RANK_SIDE, RANK_DIFFERS, RANK_UNSURE, RANK_SAME, RANKS_PER_SIDE };

/* "+12%", or "" */
static Text percent_text(const KeyMetric *metric, const MetricDelta *delta) {
    if (!(delta->from > 0) || ends_with(metric->id.s, "_share"))
        return text("%s", "");
    double percent = round(100 * (delta->to / delta->from - 1));
    if (percent >= 900)
        return text("×%.0f", delta->to / delta->from);
    return percent == 0 ? text("0%%") : text("%+.0f%%", percent);
}

/* JSON says "same" for all that is within the threshold, which for a host's call can be twofold. */
static const char *outcome_text(const KeyMetric *metric, const MetricDelta *delta) {
    bool moved = percent_text(metric, delta).s[0] &&
                 round(fabs(100 * (delta->to / delta->from - 1))) > max_same_percent;
    return delta->kind == CHANGE_SAME && moved ? "in tolerance" : change_kind_name(delta->kind);
}

static int metric_rank(const SweepSet *set, const KeyMetric *metric) {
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
static Text metrics_tally(const SweepSet *set) {
    static const ChangeKind mildest_first[] = {CHANGE_DISTURBED, CHANGE_SAME, CHANGE_NOISY,
                                               CHANGE_BETTER, CHANGE_WORSE};
    int counts[CHANGE_KIND_COUNT] = {0};
    for (const KeyMetric *metric = set->key_metrics; metric; metric = metric->next) {
        ChangeKind gravest = CHANGE_UNSHARED;
        for (int i = 0; i < COUNT_OF(mildest_first); i++) {
            ChangeKind kind = mildest_first[i];
            if (sweeps_judged(set, metric, AGAINST_BASELINE, kind) > 0 ||
                (kind != CHANGE_NOISY && sweeps_judged(set, metric, AGAINST_REST, kind) > 0))
                gravest = kind;
        }
        counts[gravest] += metric->judged;
    }
    return text(
        "%d in tolerance, %d better, %d worse, %d too noisy to call%s%s", counts[CHANGE_SAME],
        counts[CHANGE_BETTER], counts[CHANGE_WORSE], counts[CHANGE_NOISY],
        counts[CHANGE_DISTURBED] ? text(", %d disturbed", counts[CHANGE_DISTURBED]).s : "",
        counts[CHANGE_UNSHARED] ? text(", %d not compared", counts[CHANGE_UNSHARED]).s : "");
}

static void add_metric_values(JsonWriter *json, const KeyMetric *metric, size_t sweeps) {
    json_begin_object(json, NULL);
    json_put_string(json, "id", metric->id.s);
    json_put_string(json, "label", metric->label.s);
    json_put_string(json, "better", metric->better == HIGHER_IS_BETTER ? "higher" : "lower");
    json_put_string(json, "side", metric->tolerance->of_host ? "host" : "gpu");
    json_put_number(json, "threshold_percent", percent_of_step(metric->threshold));
    json_put_bool(json, "split", metric->split);
    json_begin_array(json, "sweeps");
    for (size_t s = 0; s < sweeps; s++) {
        json_begin_object(json, NULL);
        json_put_number(json, "value", metric->by_sweep[s].value);
        for (int r = 0; r < REFERENCE_COUNT; r++) {
            const MetricDelta *delta = &metric->by_sweep[s].against[r];
            if (delta->kind == CHANGE_UNSHARED) {
                json_put_string(json, reference_keys[r], NULL);
                continue;
            }
            json_begin_object(json, reference_keys[r]);
            json_put_string(json, "outcome", change_kind_name(delta->kind));
            json_put_number(json, "change_percent", 100 * (delta->to / delta->from - 1));
            json_put_number(json, "noise_percent", percent_of_step(delta->change.noise));
            json_end(json);
        }
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

/* Of two sweeps, the values cover only the cases that both have. */
static void add_metric_cells(const ComparisonText *out, const KeyMetric *metric,
                             const FeaturedSweeps *columns) {
    static const TableStyle styles[CHANGE_KIND_COUNT] = {
        [CHANGE_UNSHARED] = STYLE_QUIET, [CHANGE_SAME] = STYLE_QUIET,
        [CHANGE_NOISY] = STYLE_UNSURE,   [CHANGE_BETTER] = STYLE_GOOD,
        [CHANGE_WORSE] = STYLE_ALARM,    [CHANGE_DISTURBED] = STYLE_UNSURE};
    const char *id = metric->id.s;
    const MetricDelta *pair =
        out->set->count == 2 ? &metric->by_sweep[1].against[AGAINST_BASELINE] : NULL;
    for (size_t i = 0; i < columns->count; i++) {
        const MetricValue *own = &metric->by_sweep[columns->sweeps[i]];
        const MetricDelta *delta = &own->against[AGAINST_BASELINE];
        bool shared = pair && pair->kind != CHANGE_UNSHARED;
        Text value = metric_value_text(id, !shared ? own->value : i == 0 ? pair->from : pair->to);
        Text percent = percent_text(metric, delta);
        Text change = text("%*s%s  %s", 9 - letter_count(percent.s), "", percent.s,
                           outcome_text(metric, delta));
        bool noted = out->view->page && !pair && delta->kind != CHANGE_UNSHARED;
        bool only_differs =
            change_kind_differs(delta->kind) && !is_same_model(out->set, 0, columns->sweeps[i]);
        TableStyle style = only_differs ? STYLE_PLAIN : styles[delta->kind];
        table_add_noted_cell(out->model, value.s, style, noted ? change.s : NULL);
        if (delta == pair)
            table_add_noted_cell(out->model, "", style, change.s);
    }
    double range[] = {NAN, metric->by_sweep[metric->middle].value, NAN};
    for (size_t s = 0; s < out->set->count; s++) {
        range[0] = fmin(range[0], metric->by_sweep[s].value);
        range[2] = fmax(range[2], metric->by_sweep[s].value);
    }
    for (int i = 0; columns->count < out->set->count && i < COUNT_OF(range); i++)
        table_add_cell(out->model, metric_value_text(id, range[i]).s);
    if (out->view->page)
        table_add_cell(out->model, text("%.4g%%", percent_of_step(metric->threshold)).s);
}

/* "worse than the rest: gpu2 (-50%)", without the sweeps of which the baseline's line says so. */
static void add_metric_remark(ComparisonText *out, const KeyMetric *metric,
                              SweepReference reference, ChangeKind kind) {
    NameListing sweeps = {0};
    for (size_t s = 0; s < out->set->count; s++) {
        const MetricDelta *against = metric->by_sweep[s].against;
        if (against[reference].kind != kind ||
            (reference == AGAINST_REST && against[AGAINST_BASELINE].kind == kind))
            continue;
        Text percent = percent_text(metric, &against[reference]);
        const char *label = out->set->sweeps[s].label.s;
        listing_add(&sweeps, percent.s[0] ? text("%s (%s)", label, percent.s).s : label);
    }
    Text how = kind == CHANGE_NOISY
                   ? text("too noisy to call")
                   : text("%s than %s", change_kind_name(kind), reference_names[reference]);
    if (sweeps.count > 0)
        say(out, STYLE_DETAIL, "%s: %s", how.s, sweeps.text.s);
}

/* Returns the sweeps that have a column. Where a terminal is too narrow, only the baseline does. */
static FeaturedSweeps add_metrics_header(const ComparisonText *out) {
    static const char *const range_names[] = {"lowest", "middle", "highest"};
    const SweepSet *set = out->set;
    FeaturedSweeps columns = featured_sweeps(set);
    size_t width = 0;
    for (size_t s = 0; s < set->count; s++)
        width += (size_t)MAX(MIN_VALUE_WIDTH, letter_count(set->sweeps[s].label.s) + 2);
    bool narrow = !out->view->page && set->count > 2 && width > TERMINAL_VALUES_WIDTH;
    columns.count = narrow ? 1 : columns.count;
    table_add(out->model, TABLE_ROW, STYLE_HEADER, "", NULL);
    for (size_t i = 0; i < columns.count; i++) {
        const char *label = set->sweeps[columns.sweeps[i]].label.s;
        bool too_long = !out->view->page && set->count == 2 && letter_count(label) > MAX_PAIR_LABEL;
        table_add_cell(out->model, !narrow && !too_long ? label : i == 0 ? "baseline" : "other");
    }
    for (int i = 0; columns.count < set->count && i < COUNT_OF(range_names); i++)
        table_add_cell(out->model, range_names[i]);
    if (out->view->page && set->count == 2)
        table_add_cell(out->model, "change");
    if (out->view->page)
        table_add_cell(out->model, "threshold");
    return columns;
}

void add_key_metrics(ComparisonText *out) {
    const SweepSet *set = out->set;
    table_add(out->model, TABLE_SECTION, STYLE_NUMBERS, "Key metrics", metrics_tally(set).s);
    json_begin_array(out->json, "figures");
    int last_rank = out->view->all ? RANK_SAME : set->count == 2 ? RANK_UNSURE : RANK_DIFFERS;
    FeaturedSweeps columns = {0};
    bool left_out = false;
    bool has_side[2] = {false, false};
    for (const KeyMetric *metric = set->key_metrics; metric; metric = metric->next) {
        int rank = metric_rank(set, metric);
        left_out |= metric->judged && rank > last_rank;
        if (!metric->judged || rank > last_rank)
            continue;
        if (columns.count == 0)
            columns = add_metrics_header(out);
        add_metric_values(out->json, metric, set->count);
        bool of_host = metric->tolerance->of_host;
        out->model->rank = of_host * RANKS_PER_SIDE + RANK_SIDE;
        if (!has_side[of_host])
            table_add(out->model, TABLE_ROW, STYLE_SUBHEADING, of_host ? "Host and bus" : "GPU",
                      NULL);
        has_side[of_host] = true;
        out->model->rank += rank;
        table_add(out->model, TABLE_ROW, rank == RANK_DIFFERS ? STYLE_STRONG : STYLE_PLAIN,
                  metric->label.s, NULL);
        add_metric_cells(out, metric, &columns);
        if (set->count <= 2 || (out->view->page && rank != RANK_DIFFERS))
            continue;
        add_metric_remark(out, metric, AGAINST_BASELINE, CHANGE_WORSE);
        add_metric_remark(out, metric, AGAINST_REST, CHANGE_WORSE);
        add_metric_remark(out, metric, AGAINST_BASELINE, CHANGE_BETTER);
        add_metric_remark(out, metric, AGAINST_REST, CHANGE_BETTER);
        add_metric_remark(out, metric, AGAINST_BASELINE, CHANGE_NOISY);
    }
    out->model->rank = FOOTNOTE_RANK;
    if (left_out)
        say(out, STYLE_PLAIN, "--all shows every key metric.");
    end_section(out,
                "Each key metric is pooled from the raw samples, and set against the baseline. It "
                "is better or worse if it moved by more than its threshold, and by more than the "
                "noise of its repeats and the drift between processes. If only the first holds, "
                "it is too noisy to call, and if neither, in tolerance. A threshold of 50% means "
                "1.5 times as much, whichever "
                "is the larger.");
}
