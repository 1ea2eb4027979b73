/* An experiment's section of report.html, and the figures that other parts of the page have too. */
#include "report_page.h"

#include "health/readings.h"

bool is_shown(const ReportPlot *plot) {
    return plot->svg || plot->problem.message[0];
}

void put_cause(FILE *file, const TimelineCause *cause) {
    html(file, "<code class=\"cause\">%s</code>%s %s", cause->cause,
         cause->proved ? "" : " (suggested, not proved)", cause->evidence.s);
}

static void put_cause_table(FILE *file, const TimelineCause *found) {
    html(file,
         "<table class=\"why\">\n<tr><th>Timeline</th><th>Main cause of its waits</th></tr>\n");
    for (int n = 0; n < MAX_PLOT_TRACES && found[n].cause; n++) {
        html(file, "<tr><td>%s</td><td>", found[n].label.s);
        put_cause(file, &found[n]);
        html(file, "</td></tr>\n");
    }
    html(file, "</table>\n");
}

void put_plot(FILE *file, const StoredResults *stored, size_t row, const ReportPlot *plot) {
    const char *title = table_cell(&stored->plots, row, "title");
    bool has_caption = !stored_is_catalogue(stored);
    Text stem = stored_plot_stem(stored, row);
    if (!is_shown(plot))
        return;
    html(file, "<figure>\n");
    if (plot->linked) {
        html_linked_picture(file, title, text("%s.svg", stem.s).s);
    } else if (plot->svg) {
        html_picture(file, title, plot->svg);
    } else {
        html(file, "<p class=\"notice\">This plot could not be drawn: %s</p>\n",
             plot->problem.message);
    }
    html(file, "<figcaption>");
    if (has_caption)
        html(file, "<b>%s.</b> %s ", title, table_cell(&stored->plots, row, "caption"));
    html(file, "<span class=\"quiet\">");
    if (plot->svg)
        html(file, "<a href=\"%s.svg\">SVG</a> <a href=\"%s.png\">PNG</a>", stem.s, stem.s);
    Text input;
    bool several = stored_plot_input(stored, row, 1, &input);
    for (int n = 0; stored_plot_input(stored, row, n, &input); n++)
        html(file, " <a href=\"%s\">CSV%s</a>", input.s, several ? text("\u00A0%d", n + 1).s : "");
    html(file, "</span></figcaption>\n");
    if (has_caption && plot->causes[0].cause)
        put_cause_table(file, plot->causes);
    html(file, "</figure>\n");
}

void put_sources(FILE *file, const StoredResults *stored, const char *program, const char *tables) {
    html(file, "<p class=\"quiet\">From <code>%s</code>%s: ", program,
         stored->quick ? " with --quick" : "");
    for (int n = 0; word_of(tables, n).s[0]; n++)
        html(file, "%s<a href=\"%s/%s.csv\">%s.csv</a>", n > 0 ? ", " : "", stored->name.s,
             word_of(tables, n).s, word_of(tables, n).s);
    html(file, "</p>\n");
}

/* Writes those that are confirmed, or else all others, with the controls last. */
static void put_findings(FILE *file, const StoredResults *stored, bool confirmed) {
    const Table *table = &stored->findings;
    html(file, "<ul class=\"findings\">\n");
    for (int controls = 0; controls <= 1; controls++) {
        for (size_t row = 0; row < table->rows; row++) {
            Verdict verdict = stored_verdict(stored, row);
            if (stored_is_control(stored, row) != controls || (verdict == CONFIRMED) != confirmed)
                continue;
            html(file, "<li>");
            if (!confirmed)
                html(file, "<span class=\"verdict %s\">%s</span> ", text("v%d", verdict).s,
                     verdict_name(verdict));
            html(file, "%s%s<br><span class=\"quiet\">%s</span></li>\n",
                 controls ? "Control: " : "", table_cell(table, row, "expected"),
                 table_cell(table, row, "measured"));
        }
    }
    html(file, "</ul>\n");
}

/* What went against an expectation is open, unless all of the experiment is void. */
static void put_verdicts(FILE *file, const StoredResults *stored) {
    size_t confirmed = 0;
    bool differs = false;
    for (size_t row = 0; row < stored->findings.rows; row++) {
        confirmed += stored_verdict(stored, row) == CONFIRMED;
        differs |= stored_verdict(stored, row) == NOT_SEEN && is_trusted(stored);
    }
    if (confirmed < stored->findings.rows) {
        html(file, "<details%s><summary>%s not confirmed</summary>\n", differs ? " open" : "",
             counted(stored->findings.rows - confirmed, "finding").s);
        put_findings(file, stored, false);
        html(file, "</details>\n");
    }
    if (confirmed > 0) {
        html(file, "<details><summary>%s confirmed</summary>\n", counted(confirmed, "finding").s);
        put_findings(file, stored, true);
        html(file, "</details>\n");
    }
}

void put_experiment(FILE *file, const StoredResults *stored, const ReportPlot *plots,
                    size_t main_plot) {
    size_t folded = 0;
    if (main_plot < stored->plots.rows)
        put_plot(file, stored, main_plot, &plots[main_plot]);
    put_verdicts(file, stored);
    for (size_t row = main_plot + 1; row < stored->plots.rows; row++)
        folded += is_shown(&plots[row]);
    if (folded > 0) {
        html(file, "<details><summary>%s</summary>\n", counted(folded, "more plot").s);
        for (size_t row = main_plot + 1; row < stored->plots.rows; row++)
            put_plot(file, stored, row, &plots[row]);
        html(file, "</details>\n");
    }
    put_sources(file, stored, text("experiments/%s.cu", stored->name.s).s,
                "summary samples findings");
}
