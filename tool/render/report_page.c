#include "report.h"

#include "html.h"
#include "words.h"

#include <string.h>

static void put_pair(FILE *file, const char *label, const char *key, const char *value) {
    html(file, "<div title=\"%s\"><dt>%s</dt><dd>%s</dd></div>\n", key, label,
         shown_value(key, value).s);
}

static void put_heading(FILE *file, const Report *report) {
    const StoredSweep *sweep = report->sweep;
    html(file, "<h1>Stream concurrency on %s</h1>\n", pairs_get(&sweep->machine, "gpu"));
    if (sweep->predicted)
        html(file, "<p class=\"notice\"><b>All of this is predicted.</b> It comes from "
                   "streamscope's model of the GPU. Nothing here was measured.</p>\n");
    else
        html(file, "<p class=\"quiet\">Measured by streamscope, %s</p>\n",
             pairs_get(&sweep->machine, "date"));
    if (sweep->recorded)
        html(file,
             "<p class=\"notice\"><b>These are recordings of an %s.</b> They ship with "
             "streamscope. Nothing here was measured on this machine.</p>\n",
             pairs_get(&sweep->machine, "gpu"));
    if (first_warning(sweep)[0])
        html(file, "<p class=\"notice\">%s</p>\n", first_warning(sweep));
    if (disturbed_experiments(sweep).s[0])
        html(file, "<p class=\"notice\">%s</p>\n", disturbed_experiments(sweep).s);
    for (size_t i = 0; i < sweep->failures.count; i++)
        html(file, "<p class=\"notice\"><b>%s gave no result:</b> %s.</p>\n",
             sweep->failures.items[i].key, sweep->failures.items[i].value);
    for (const StoredResults *e = sweep->damaged; e; e = e->next)
        html(file, "<p class=\"notice\"><b>%s cannot be shown:</b> %s</p>\n", e->name.s,
             e->problem.message);
    if (report->never_drawn)
        html(file,
             "<p class=\"notice\">This page has no plots. To draw them, run <code>streamscope "
             "report</code> on this folder on a machine that has gnuplot.</p>\n");
}

static void put_data_sheet(FILE *file, const StoredSweep *sweep) {
    size_t shown = 0;
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        for (size_t row = 0; !e->disturbed && row < e->facts.rows; row++) {
            if (shown++ == 0)
                html(file, "<h2 id=\"data-sheet\">Data sheet</h2>\n<dl class=\"pairs\">\n");
            put_pair(file, table_cell(&e->facts, row, "label"), table_cell(&e->facts, row, "key"),
                     table_cell(&e->facts, row, "value"));
        }
    }
    if (shown > 0)
        html(file, "</dl>\n<p class=\"quiet\">All measured. "
                   "<a href=\"profile.csv\">profile.csv</a></p>\n");
}

static void put_machine(FILE *file, const Pairs *machine) {
    html(file, "<h2 id=\"machine\">The machine</h2>\n<dl class=\"pairs\">\n");
    for (const MachineRow *row = machine_rows; row->key; row++)
        if (pairs_get(machine, row->key)[0])
            put_pair(file, row->label, row->key, pairs_get(machine, row->key));
    for (const Pair *pair = machine->items; pair < machine->items + machine->count; pair++)
        if (starts_with(pair->key, "CUDA_"))
            put_pair(file, pair->key, pair->key, pair->value);
    html(file, "</dl>\n<p class=\"quiet\"><a href=\"machine.csv\">machine.csv</a></p>\n");
}

static void put_finding(FILE *file, const StoredResults *stored, size_t row,
                        bool with_measurement) {
    Verdict verdict = stored_verdict(stored, row);
    html(file, "<tr><td><span class=\"verdict %s\">%s</span></td><td>%s%s", text("v%d", verdict).s,
         verdict_name(verdict), stored_is_control(stored, row) ? "Control: " : "",
         table_cell(&stored->findings, row, "expected"));
    if (with_measurement)
        html(file, "<br><span class=\"quiet\">%s</span>",
             table_cell(&stored->findings, row, "measured"));
    html(file, "</td></tr>\n");
}

static void put_cause(FILE *file, const TimelineCause *cause) {
    html(file, "<code class=\"cause\">%s</code>%s %s", cause->cause,
         cause->proved ? "" : " (suggested, not proved)", cause->evidence.s);
}

static void put_cause_table(FILE *file, const TimelineCause *found) {
    html(file, "<table class=\"why\">\n<tr><th>Timeline</th><th>Main cause</th></tr>\n");
    for (int n = 0; n < MAX_PLOT_TRACES && found[n].cause; n++) {
        html(file, "<tr><td>%s</td><td>", found[n].label.s);
        put_cause(file, &found[n]);
        html(file, "</td></tr>\n");
    }
    html(file, "</table>\n");
}

/* A behaviour's plot has no caption, since the text around it describes it. */
static void put_plot(FILE *file, const StoredResults *stored, size_t row, const ReportPlot *plot) {
    const char *title = table_cell(&stored->plots, row, "title");
    bool has_caption = !stored_is_catalogue(stored);
    if (!plot->svg && !plot->problem.message[0])
        return;
    html(file, "<figure>\n");
    if (plot->svg) {
        html_picture(file, title, plot->svg);
        html(file, "\n");
    } else {
        html(file, "<p class=\"notice\">This plot could not be drawn: %s</p>\n",
             plot->problem.message);
    }
    html(file, "<figcaption>");
    if (has_caption)
        html(file, "<b>%s.</b> %s ", title, table_cell(&stored->plots, row, "caption"));
    html(file, "<span class=\"quiet\">");
    Text stem = stored_plot_stem(stored, row);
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

/* `tables` has the names of CSV files, with spaces between. */
static void put_sources(FILE *file, const StoredResults *stored, const char *program,
                        const char *tables) {
    html(file, "<p class=\"quiet\">From <code>%s</code>%s: ", program,
         stored->quick ? " with --quick" : "");
    for (int n = 0; word_of(tables, n).s[0]; n++)
        html(file, "%s<a href=\"%s/%s.csv\">%s.csv</a>", n > 0 ? ", " : "", stored->name.s,
             word_of(tables, n).s, word_of(tables, n).s);
    html(file, "</p>\n");
}

/* A symptom that stays is the one to catch the eye. One that is absent is good news. */
static void put_outcome(FILE *file, Outcome outcome) {
    static const char *const styles[OUTCOME_COUNT] = {"v0", "v1", "v0", "v4", "v2", "v3"};
    html(file, "<span class=\"verdict %s\">%s</span>", styles[outcome], outcomes[outcome].label);
}

/* Nothing for an experiment, which has no behaviours. */
static void put_outcome_tally(FILE *file, const StoredResults *stored) {
    int counts[OUTCOME_COUNT] = {0};
    for (size_t row = 0; row < stored->behaviours.rows; row++)
        counts[stored_outcome(stored, row)]++;
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (counts[outcome] == 0)
            continue;
        html(file, "<tr><td>%s of %s</td><td>", text("%d", counts[outcome]).s,
             text("%zu", stored->behaviours.rows).s);
        put_outcome(file, (Outcome)outcome);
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
        put_outcome(file, stored_outcome(stored, row));
        html(file, "</td><td>%s</td><td>%s</td></tr>\n", behaviour_span(stored, row, "broken").s,
             behaviour_span(stored, row, "fixed").s);
    }
    html(file, "</table>\n");
}

static bool has_experiment(const StoredSweep *sweep, const char *name) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        if (strcmp(e->name.s, name) == 0)
            return true;
    return false;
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
        if (has_experiment(sweep, five[i][1]))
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

static void put_behaviour(FILE *file, const StoredSweep *sweep, const StoredResults *stored,
                          size_t row, const ReportPlot *plots) {
    const Table *table = &stored->behaviours;
    const char *name = table_cell(table, row, "scenario");
    html(file, "<h3 class=\"behaviour\" id=\"%s-%s\">%s</h3>\n<p>", stored->name.s, name,
         table_cell(table, row, "title"));
    put_outcome(file, stored_outcome(stored, row));
    html(file, " <span class=\"quiet\">(%s)</span> %s</p>\n", sweep_source(&sweep->machine),
         table_cell(table, row, "remark"));
    put_description(file, table, row);
    for (size_t plot = 0; plot < stored->plots.rows; plot++) {
        if (strcmp(table_cell(&stored->plots, plot, "name"), name) == 0) {
            put_plot(file, stored, plot, &plots[plot]);
            put_cases(file, stored, row, &plots[plot]);
        }
    }
}

static void put_catalogue(FILE *file, const StoredSweep *sweep, const StoredResults *stored,
                          const ReportPlot *plots) {
    html(file, "<p>%s</p>\n", pairs_get(&stored->about, "meaning"));
    put_overview(file, sweep, stored);
    put_behaviours_with_experiments(file, sweep);
    for (size_t row = 0; row < stored->behaviours.rows; row++)
        put_behaviour(file, sweep, stored, row, plots);
    put_sources(file, stored, "catalogue", "behaviours summary samples");
}

/* A control is worth a place here only if it did not hold. */
static void put_glance(FILE *file, const StoredSweep *sweep) {
    html(
        file,
        "<h2 id=\"findings\">Findings at a glance</h2>\n<p>%s, counting the controls. Each verdict "
        "is computed from this sweep's data. NVIDIA guarantees little of this behaviour, so "
        "&ldquo;not seen&rdquo; is a result, not a fault.</p>\n<div class=\"glance\">\n",
        verdict_tally(sweep).s);
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        html(file, "<section><h3><a href=\"#%s\">%s</a></h3>\n<table class=\"findings\">\n",
             e->name.s, pairs_get(&e->about, "title"));
        put_outcome_tally(file, e);
        for (size_t row = 0; !stored_is_catalogue(e) && row < e->findings.rows; row++)
            if (!stored_is_control(e, row) || stored_verdict(e, row) != CONFIRMED)
                put_finding(file, e, row, stored_verdict(e, row) != CONFIRMED);
        html(file, "</table></section>\n");
    }
    html(file, "</div>\n");
}

static void put_experiment(FILE *file, const StoredResults *stored, const ReportPlot *plots) {
    for (size_t row = 0; row < stored->plots.rows; row++)
        put_plot(file, stored, row, &plots[row]);
    html(file, "<h3>What was found</h3>\n<table class=\"findings\">\n");
    for (int controls = 0; controls <= 1; controls++)
        for (size_t row = 0; row < stored->findings.rows; row++)
            if (stored_is_control(stored, row) == controls)
                put_finding(file, stored, row, true);
    html(file, "</table>\n<h3>What it means</h3>\n<p>%s</p>\n",
         pairs_get(&stored->about, "meaning"));
    put_sources(file, stored, text("experiments/%s.cu", stored->name.s).s,
                "summary samples findings");
}

void write_report_page(FILE *file, const Report *report) {
    const StoredSweep *sweep = report->sweep;
    html_begin(file, "streamscope report", pairs_get(&sweep->machine, "gpu"), "");
    put_heading(file, report);
    html(file, "<nav><a href=\"#findings\">Findings at a glance</a>\n");
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        html(file, "<a href=\"#%s\">%s</a>\n", e->name.s, pairs_get(&e->about, "title"));
    html(file, "</nav>\n");
    put_data_sheet(file, sweep);
    if (!sweep->predicted)
        put_machine(file, &sweep->machine);
    put_glance(file, sweep);
    const ReportPlot *plots = report->plots;
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        html(file, "<h2 id=\"%s\">%s</h2>\n<p class=\"question\">%s</p>\n", e->name.s,
             pairs_get(&e->about, "title"), pairs_get(&e->about, "question"));
        if (stored_is_catalogue(e))
            put_catalogue(file, sweep, e, plots);
        else
            put_experiment(file, e, plots);
        plots += e->plots.rows;
    }
    html(file, "</body>\n</html>\n");
}
