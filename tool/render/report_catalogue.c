/* The catalogue's section of report.html: a line per reported behaviour, which unfolds. */
#include "report_page.h"

#include "health/readings.h"

#include <string.h>

/* The expected outcomes are plain, so that a symptom that stays catches the eye. */
static void put_outcome(FILE *file, Outcome outcome) {
    static const char *const styles[OUTCOME_COUNT] = {"v5", "v1", "v5", "v4", "v2", "v3"};
    html(file, "<span class=\"verdict %s\">%s</span>", styles[outcome], outcomes[outcome].label);
}

static void put_behaviours_with_experiments(FILE *file, const StoredSweep *sweep) {
    static const char *const five[][2] = {
        {"The textbook loop shows no overlap", "launch_order"},
        {"Reading an event's time fails with \u201Cnot ready\u201D", "event_timing"},
        {"A loop of kernels takes far longer than its kernels", "launch_overhead"},
        {"Asynchronous calls block the host", "api_latency"},
        {"The GPU's work has periodic gaps", "context_gaps"},
    };
    html(file, "<p>Five more behaviours have an experiment of their own.</p>\n"
               "<table class=\"overview\">\n");
    for (int i = 0; i < COUNT_OF(five); i++) {
        html(file, "<tr><td>%s</td><td>", five[i][0]);
        if (find_experiment(sweep, five[i][1]))
            html(file, "<a href=\"#%s\">%s</a></td></tr>\n", five[i][1], five[i][1]);
        else
            html(file, "%s, which is not in this sweep</td></tr>\n", five[i][1]);
    }
    html(file, "</table>\n");
}

static void put_description(FILE *file, const Table *table, size_t row) {
    static const char *const parts[][2] = {
        {"symptom", "Symptom"}, {"fix", "Fix"}, {"control", "Control"}, {"note", "Reduction"}};
    const char *link = table_cell(table, row, "link");
    html(file, "<table class=\"described\">\n");
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (table_cell(table, row, parts[i][0])[0])
            html(file, "<tr><th>%s</th><td>%s</td></tr>\n", parts[i][1],
                 table_cell(table, row, parts[i][0]));
    if (is_web_link(link))
        html(file, "<tr><th>Source</th><td><a href=\"%s\">%s</a></td></tr>\n", link, link);
    else if (link[0])
        html(file, "<tr><th>Source</th><td>%s</td></tr>\n", link);
    html(file, "<tr><th>File</th><td><code>%s.scn</code></td></tr>\n</table>\n",
         table_cell(table, row, "scenario"));
}

static void put_cases(FILE *file, const StoredResults *stored, size_t row, const ReportPlot *plot) {
    const Table *table = &stored->behaviours;
    html(file, "<div class=\"cases\">\n");
    for (CaseKind kind = CASE_BROKEN; kind < CASE_COUNT; kind++) {
        const char *found = table_cell(table, row, text("%s_found", case_names[kind]).s);
        html(file, "<div><b>%s: %s</b>\n", case_label(kind, table_cell(table, row, "control")),
             behaviour_span(stored, row, case_names[kind]).s);
        if (found[0])
            html(file, "<p>%s</p>\n", found);
        if (plot->causes[kind].cause) {
            html(file, "<p>Main cause: ");
            put_cause(file, &plot->causes[kind]);
            html(file, "</p>\n");
        }
        html(file, "</div>\n");
    }
    html(file, "</div>\n");
}

static void put_behaviour(FILE *file, const StoredResults *stored, size_t row,
                          const ReportPlot *plots) {
    const Table *table = &stored->behaviours;
    const char *name = table_cell(table, row, "scenario");
    html(file,
         "<details class=\"reported\"%s><summary><h3 class=\"behaviour\" id=\"%s-%s\">%s</h3> ",
         row == 0 ? " open" : "", stored->name.s, name, table_cell(table, row, "title"));
    put_outcome(file, stored_outcome(stored, row));
    Text spans = joined(behaviour_span(stored, row, "broken").s, " \u2192 ",
                        behaviour_span(stored, row, "fixed").s);
    html(file, " <span class=\"quiet\">%s</span></summary>\n", spans.s);
    if (table_cell(table, row, "remark")[0])
        html(file, "<p>%s</p>\n", table_cell(table, row, "remark"));
    put_description(file, table, row);
    for (size_t plot = 0; plot < stored->plots.rows; plot++) {
        if (strcmp(table_cell(&stored->plots, plot, "name"), name) == 0) {
            put_plot(file, stored, plot, &plots[plot]);
            put_cases(file, stored, row, &plots[plot]);
        }
    }
    html(file, "</details>\n");
}

void put_catalogue(FILE *file, const StoredSweep *sweep, const StoredResults *stored,
                   const ReportPlot *plots) {
    html(file,
         "<p class=\"quiet\">Outcome, %s, and the span before \u2192 after the fix or "
         "control. Each line unfolds.</p>\n",
         sweep_source(&sweep->machine));
    for (size_t row = 0; row < stored->behaviours.rows; row++)
        put_behaviour(file, stored, row, plots);
    put_behaviours_with_experiments(file, sweep);
    put_sources(file, stored, "catalogue", "behaviours summary samples");
}
