#include "report_page.h"

#include "html.h"
#include "machine_rows.h"
#include "report_catalogue.h"
#include "report_figure.h"

#include <string.h>

static void put_pair(FILE *file, const char *label, const char *key, const char *value) {
    html(file, "<div title=\"%s\"><dt>%s</dt><dd>%s</dd></div>\n", key, label,
         shown_value(key, value).s);
}

static void put_notices(FILE *file, const Page *page) {
    const StoredSweep *sweep = page->sweep;
    if (sweep->recorded)
        html(file,
             "<p class=\"notice\"><b>These are recordings of an %s.</b> They ship with "
             "streamscope. Nothing here was measured on this machine.</p>\n",
             pairs_get(&sweep->machine, "gpu"));
    if (sweep_warning(sweep)[0])
        html(file, "<p class=\"notice\">%s</p>\n", sweep_warning(sweep));
    if (sweep_disturbed(sweep).s[0])
        html(file, "<p class=\"notice\">%s</p>\n", sweep_disturbed(sweep).s);
    for (size_t row = 0; row < sweep->failures.rows; row++)
        html(file, "<p class=\"notice\"><b>%s gave no result:</b> %s.</p>\n",
             table_cell(&sweep->failures, row, "experiment"),
             table_cell(&sweep->failures, row, "reason"));
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (!stored_is_readable(c))
            html(file, "<p class=\"notice\"><b>%s cannot be shown:</b> %s</p>\n", c->name.s,
                 c->problem.message);
    if (!page->gnuplot && !is_folder(path("%s/plots", sweep->folder).s))
        html(file,
             "<p class=\"notice\">This page has no plots. To draw them, run <code>streamscope "
             "report</code> on this folder on a machine that has gnuplot.</p>\n");
}

static bool gives_facts(const StoredResults *stored) {
    return stored_is_readable(stored) && stored->facts.rows > 0 &&
           !stored_says(stored, "disturbed");
}

static bool has_facts(const StoredSweep *sweep) {
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (gives_facts(c))
            return true;
    return false;
}

static void put_data_sheet(FILE *file, const StoredSweep *sweep) {
    html(file, "<h2 id=\"data-sheet\">Data sheet</h2>\n<dl class=\"pairs\">\n");
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        for (size_t row = 0; gives_facts(c) && row < c->facts.rows; row++)
            put_pair(file, table_cell(&c->facts, row, "label"), table_cell(&c->facts, row, "key"),
                     table_cell(&c->facts, row, "value"));
    html(file,
         "</dl>\n<p class=\"quiet\">All measured. <a href=\"profile.csv\">profile.csv</a></p>\n");
}

static void put_machine(FILE *file, const Pairs *machine) {
    html(file, "<h2 id=\"machine\">The machine</h2>\n<dl class=\"pairs\">\n");
    for (int i = 0; machine_key(i); i++) {
        const char *value = pairs_get(machine, machine_key(i));
        if (value[0])
            put_pair(file, machine_label(machine_key(i)).s, machine_key(i), value);
    }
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

/* A control is worth a place here only if it did not hold. */
static void put_glance(FILE *file, const StoredSweep *sweep) {
    html(
        file,
        "<h2 id=\"findings\">Findings at a glance</h2>\n<p>%s, counting the controls. Each verdict "
        "is computed from this sweep's data. NVIDIA guarantees little of this behaviour, so "
        "&ldquo;not seen&rdquo; is a result, not a fault.</p>\n<div class=\"glance\">\n",
        sweep_tally(sweep).s);
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++) {
        if (!stored_is_readable(c))
            continue;
        html(file, "<section><h3><a href=\"#%s\">%s</a></h3>\n<table class=\"findings\">\n",
             c->name.s, pairs_get(&c->about, "title"));
        reported_put_tally(file, c);
        for (size_t row = 0; !stored_is_catalogue(c) && row < c->findings.rows; row++)
            if (!stored_is_control(c, row) || stored_verdict(c, row) != CONFIRMED)
                put_finding(file, c, row, stored_verdict(c, row) != CONFIRMED);
        html(file, "</table></section>\n");
    }
    html(file, "</div>\n");
}

static void put_experiment(FILE *file, Page *page, const StoredResults *stored) {
    const char *name = stored->name.s;
    for (size_t row = 0; !*page->interrupted && row < stored->plots.rows; row++)
        figure_put(file, page, stored, row);
    html(file, "<h3>What was found</h3>\n<table class=\"findings\">\n");
    for (int controls = 0; controls <= 1; controls++)
        for (size_t row = 0; row < stored->findings.rows; row++)
            if (stored_is_control(stored, row) == controls)
                put_finding(file, stored, row, true);
    html(file, "</table>\n<h3>What it means</h3>\n<p>%s</p>\n",
         pairs_get(&stored->about, "meaning"));
    html(file,
         "<p class=\"quiet\">From <code>experiments/%s.cu</code>%s: "
         "<a href=\"%s/summary.csv\">summary.csv</a>, <a href=\"%s/samples.csv\">samples.csv</a>, "
         "<a href=\"%s/findings.csv\">findings.csv</a></p>\n",
         name, stored_says(stored, "quick") ? " with --quick" : "", name, name, name);
}

static void put_chapter(FILE *file, Page *page, const StoredResults *stored) {
    html(file, "<h2 id=\"%s\">%s</h2>\n<p class=\"question\">%s</p>\n", stored->name.s,
         pairs_get(&stored->about, "title"), pairs_get(&stored->about, "question"));
    (stored_is_catalogue(stored) ? reported_put : put_experiment)(file, page, stored);
}

static void put_heading(FILE *file, const StoredSweep *sweep) {
    html(file, "<h1>Stream concurrency on %s</h1>\n", pairs_get(&sweep->machine, "gpu"));
    if (sweep->predicted)
        html(file, "<p class=\"notice\"><b>All of this is predicted.</b> It comes from "
                   "streamscope's model of the GPU. Nothing here was measured.</p>\n");
    else
        html(file, "<p class=\"quiet\">Measured by streamscope, %s</p>\n",
             pairs_get(&sweep->machine, "date"));
}

bool page_write(Page *page, const char *file_name, Error *error) {
    const StoredSweep *sweep = page->sweep;
    const char *gpu = pairs_get(&sweep->machine, "gpu");
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    FILE *file = output.file;
    html_begin(file, "streamscope report", gpu, "");
    put_heading(file, sweep);
    put_notices(file, page);
    html(file, "<nav><a href=\"#findings\">Findings at a glance</a>\n");
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (stored_is_readable(c))
            html(file, "<a href=\"#%s\">%s</a>\n", c->name.s, pairs_get(&c->about, "title"));
    html(file, "</nav>\n");
    if (has_facts(sweep))
        put_data_sheet(file, sweep);
    if (!sweep->predicted)
        put_machine(file, &sweep->machine);
    put_glance(file, sweep);
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (stored_is_readable(c))
            put_chapter(file, page, c);
    html(file, "</body>\n</html>\n");
    if (*page->interrupted) {
        output_discard(&output);
        return FAIL(error, "interrupted");
    }
    return output_close(&output, error);
}
