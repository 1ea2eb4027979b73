#include "report_catalogue.h"

#include "catalogue/ruling.h"
#include "html.h"
#include "report_figure.h"
#include "report_why.h"
#include "results.h"

#include <string.h>

static Outcome ruling_in(const StoredResults *stored, size_t row) {
    Outcome ruling = NOT_RUN;
    outcome_parse(table_cell(&stored->behaviours, row, "outcome"), &ruling);
    return ruling;
}

/* A symptom that stays is the one to catch the eye. One that is absent is good news. */
static void put_ruling(FILE *file, Outcome ruling) {
    static const char *const styles[OUTCOME_COUNT] = {"v0", "v1", "v0", "v4", "v2", "v3"};
    html(file, "<span class=\"verdict %s\">%s</span>", styles[ruling], outcome_name(ruling));
}

void reported_put_tally(FILE *file, const StoredResults *stored) {
    int counts[OUTCOME_COUNT] = {0};
    for (size_t row = 0; row < stored->behaviours.rows; row++)
        counts[ruling_in(stored, row)]++;
    for (int r = 0; r < OUTCOME_COUNT; r++) {
        if (counts[r] == 0)
            continue;
        html(file, "<tr><td>%s of %s</td><td>", text("%d", counts[r]).s,
             text("%zu", stored->behaviours.rows).s);
        put_ruling(file, (Outcome)r);
        html(file, "</td></tr>\n");
    }
}

static void put_overview(FILE *file, const StoredSweep *sweep, const StoredResults *stored) {
    const Table *table = &stored->behaviours;
    html(file,
         "<table class=\"overview\">\n<tr><th>Report</th><th>Outcome, %s</th>"
         "<th>Span as reported</th><th>With the fix or control</th></tr>\n",
         sweep_source(&sweep->machine));
    for (size_t row = 0; row < table->rows; row++) {
        html(file, "<tr><td><a href=\"#%s-%s\">%s</a></td><td>", stored->name.s,
             table_cell(table, row, "scenario"), table_cell(table, row, "title"));
        put_ruling(file, ruling_in(stored, row));
        html(file, "</td><td>%s</td><td>%s</td></tr>\n", behaviour_span(stored, row, "broken").s,
             behaviour_span(stored, row, "fixed").s);
    }
    html(file, "</table>\n");
}

static bool has_chapter(const StoredSweep *sweep, const char *name) {
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (stored_is_readable(c) && strcmp(c->name.s, name) == 0)
            return true;
    return false;
}

static void put_first_five(FILE *file, const StoredSweep *sweep) {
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
        if (has_chapter(sweep, five[i][1]))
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

static void put_cases(FILE *file, const StoredSweep *sweep, const StoredResults *stored, size_t row,
                      size_t plot) {
    const Table *table = &stored->behaviours;
    const char *second = table_cell(table, row, "control")[0] ? "Control" : "With the fix";
    html(file, "<div class=\"cases\">\n");
    for (int side = 0; side < SIDE_COUNT; side++) {
        const char *found = table_cell(table, row, text("%s_found", side_names[side]).s);
        Why why;
        html(file, "<div><b>%s: %s</b>\n", side == BROKEN ? "As reported" : second,
             behaviour_span(stored, row, side_names[side]).s);
        if (found[0])
            html(file, "<p>%s</p>\n", found);
        if (why_of(sweep, stored, plot, side, &why)) {
            html(file, "<p>Main cause: ");
            why_put(file, &why);
            html(file, "</p>\n");
        }
        html(file, "</div>\n");
    }
    html(file, "</div>\n");
}

static void put_behaviour(FILE *file, Page *page, const StoredResults *stored, size_t row) {
    const Table *table = &stored->behaviours;
    const char *name = table_cell(table, row, "scenario");
    html(file, "<h3 class=\"behaviour\" id=\"%s-%s\">%s</h3>\n<p>", stored->name.s, name,
         table_cell(table, row, "title"));
    put_ruling(file, ruling_in(stored, row));
    html(file, " <span class=\"quiet\">(%s)</span> %s</p>\n", sweep_source(&page->sweep->machine),
         table_cell(table, row, "remark"));
    put_description(file, table, row);
    for (size_t plot = 0; plot < stored->plots.rows; plot++) {
        if (strcmp(table_cell(&stored->plots, plot, "name"), name) == 0) {
            figure_put_bare(file, page, stored, plot);
            put_cases(file, page->sweep, stored, row, plot);
        }
    }
}

void reported_put(FILE *file, Page *page, const StoredResults *stored) {
    const char *name = stored->name.s;
    html(file, "<p>%s</p>\n", pairs_get(&stored->about, "meaning"));
    put_overview(file, page->sweep, stored);
    put_first_five(file, page->sweep);
    for (size_t row = 0; !*page->interrupted && row < stored->behaviours.rows; row++)
        put_behaviour(file, page, stored, row);
    html(file,
         "<p class=\"quiet\">From <code>catalogue</code>%s: "
         "<a href=\"%s/behaviours.csv\">behaviours.csv</a>, "
         "<a href=\"%s/summary.csv\">summary.csv</a>, "
         "<a href=\"%s/samples.csv\">samples.csv</a></p>\n",
         strcmp(pairs_get(&stored->about, "quick"), "yes") == 0 ? " with --quick" : "", name, name,
         name);
}
