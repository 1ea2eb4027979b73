#include "page_tables.h"

#include "machines.h"
#include "overlay.h"
#include "phrases.h"
#include "render/html.h"
#include "render/machine_rows.h"
#include "render/words.h"

/* In the colours of the report's verdicts. */
static void put_badge(FILE *file, ChangeKind outcome, const char *words) {
    const char *look = outcome == WORSE                        ? "v1"
                       : outcome == BETTER                     ? "v0"
                       : outcome == NOISY || outcome == SPOILT ? "v2"
                                                               : "v4";
    html(file, "<span class=\"verdict %s\">%s</span> ", look, words);
}

static void put_header(FILE *file, const Lineup *lineup, const Featured *featured,
                       const char *look) {
    html(file, "<div class=\"wide\"><table class=\"%s\">\n<thead><tr><th></th>", look);
    for (size_t i = 0; i < featured->count; i++)
        html(file, "<th>%s</th>", lineup->sweeps[featured->sweeps[i]].label.s);
}

static void put_score(FILE *file, const Comparison *comparison, const Figure *figure,
                      size_t sweep) {
    const Judgement *judgement = &figure->by_sweep[sweep].against[BASELINE];
    ChangeKind outcome = judgement->outcome;
    Text percent = percent_text(figure, judgement);
    html(file, "<td>%s",
         value_text(figure->headline->id, figure_value(comparison, figure, sweep)).s);
    if (sweep > 0)
        html(file, comparison->lineup.count == 2 ? "</td><td>" : "<br>");
    if (outcome == SAME)
        html(file, "<span class=\"quiet\">%s same</span>", percent.s);
    else if (outcome != UNSHARED)
        put_badge(file, outcome, text("%s %s", percent.s, change_kind_name(outcome)).s);
    html(file, "</td>");
}

static void put_figure(FILE *file, const Comparison *comparison, const Figure *figure,
                       const Featured *featured) {
    const Headline *headline = figure->headline;
    bool ranges = featured->count < comparison->lineup.count;
    html(file, "<tr class=\"%s\"><th>%s</th>", figure_differs(comparison, figure) ? "differs" : "",
         headline->label);
    for (size_t i = 0; i < featured->count; i++)
        put_score(file, comparison, figure, featured->sweeps[i]);
    for (int n = 0; ranges && n < RANGE_COLUMNS; n++)
        html(file, n == 0 ? "<td class=\"range\">%s" : "<br>%s",
             value_text(headline->id, figure_range(comparison, figure, n)).s);
    if (ranges)
        html(file, "</td>");
    html(file, "<td class=\"quiet\">%s</td></tr>\n",
         text("%.4g%%", percent_of_step(figure->size)).s);
    for (int n = 0; comparison->lineup.count > 2 && n < FIGURE_REMARKS; n++) {
        Text remark = figure_remark(comparison, figure, n);
        if (remark.s[0] && figure_differs(comparison, figure))
            html(file, "<tr class=\"remark\"><td colspan=\"%s\">%s</td></tr>\n",
                 text("%zu", featured->count + 2 + ranges).s, remark.s);
    }
}

void put_figure_table(FILE *file, const Comparison *comparison) {
    Featured featured = featured_of(comparison);
    put_header(file, &comparison->lineup, &featured, "numbers");
    if (featured.count < comparison->lineup.count)
        html(file, "<th class=\"range\">%s<br>%s<br>%s</th>", range_names[0], range_names[1],
             range_names[2]);
    if (comparison->lineup.count == 2)
        html(file, "<th>change</th>");
    html(file, "<th>threshold</th></tr></thead>\n");
    for (int rank = 0; rank < FIGURE_RANKS; rank++)
        for (size_t f = 0; f < comparison->figure_count; f++)
            if (figure_rank(comparison, &comparison->figures[f]) == rank)
                put_figure(file, comparison, &comparison->figures[f], &featured);
    html(file,
         "</table></div>\n<p class=\"quiet\">Each figure is pooled from the raw samples, and "
         "set against the baseline. It is better or worse if it moved by more than its "
         "threshold, and by more than the noise of its repeats and the drift between "
         "processes. If only the first holds, it is too noisy to call. A threshold of 50%s means "
         "1.5 times as much, whichever is the larger.</p>\n",
         "%");
}

bool put_machine_table(FILE *file, const Comparison *comparison, Error *error) {
    const Lineup *lineup = &comparison->lineup;
    Featured featured = featured_of(comparison);
    Pairs keys = {0};
    bool ok = machine_keys(lineup, &keys, error);
    html(file, "<details><summary>All that is recorded of %s</summary>\n",
         featured.count < lineup->count ? "the baseline and the odd ones" : "the machines");
    put_header(file, lineup, &featured, "");
    html(file, "</tr></thead>\n");
    for (size_t k = 0; ok && k < keys.count; k++) {
        const Pair *key = &keys.items[k];
        html(file, "<tr class=\"%s\"><th>%s</th>", key->value,
             safe_text(machine_label(key->key).s).s);
        for (size_t i = 0; i < featured.count; i++)
            html(file, "<td>%s</td>",
                 safe_text(machine_value(lineup, key->key, featured.sweeps[i]).s).s);
        html(file, "</tr>\n");
    }
    html(file, "</table></div></details>\n");
    pairs_free(&keys);
    return ok;
}

static void put_entrant(FILE *file, const Entrant *entrant) {
    html(file, "<tr><td>%s</td><td>%s</td><td>%s</td><td>", entrant->label.s,
         safe_text(pairs_get(&entrant->machine, "gpu")).s,
         safe_text(pairs_get(&entrant->machine, "date")).s);
}

static void put_standing(FILE *file, const Standing *standing, bool baseline) {
    if (standing->regression)
        put_badge(file, WORSE, "regression");
    if (standing->odd)
        put_badge(file, NOISY, "odd one out");
    if (baseline)
        put_badge(file, SAME, "baseline");
    const int *counts = standing->figures[BASELINE];
    for (int outcome = SAME, said = 0; outcome < CHANGE_KIND_COUNT; outcome++)
        if (counts[outcome] > 0)
            html(file, "%s%s %s", said++ ? ", " : "", text("%d", counts[outcome]).s,
                 change_kind_name((ChangeKind)outcome));
}

void put_sweep_table(FILE *file, const Comparison *comparison) {
    const Lineup *lineup = &comparison->lineup;
    html(file, "<div class=\"wide\"><table>\n<thead><tr><th>Sweep</th><th>GPU</th><th>Measured</th>"
               "<th>Figures against the baseline</th></tr></thead>\n");
    for (size_t s = 0; s < lineup->silent_count; s++) {
        put_entrant(file, &lineup->silent[s]);
        put_badge(file, WORSE, "no result");
        html(file, "</td></tr>\n");
    }
    for (int notable = 1; notable >= 0; notable--) {
        for (size_t s = 0; s < lineup->count; s++) {
            const Standing *standing = &comparison->standings[s];
            if ((s == 0 || standing->odd || standing->regression) != notable)
                continue;
            put_entrant(file, &lineup->sweeps[s]);
            put_standing(file, standing, s == 0);
            html(file, "</td></tr>\n");
        }
    }
    html(file, "</table></div>\n");
}
