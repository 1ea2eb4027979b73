/* report.html as a whole: the answer on its first screen, the order of its parts, and its size. */
#include "report_page.h"

#include "health/readings.h"
#include "report_answer.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PAGE_BYTES = 3000000, PICTURE_TAG_BYTES = 64 };

static const char page_style[] =
    "header p{margin:0 0 8px;max-width:none}.question{font-size:1.2em;margin:0}"
    ".answer h2{font-size:1.1em;border:0;margin:12px 0 2px;padding:0}"
    ".answer ul{margin:0;padding-left:20px}.answer li{margin:2px 0}"
    ".health{padding:8px 14px;border-left:6px solid #0072b2;background:#eaf4fa}"
    ".health.warning{border-color:#b34700;background:#fdeee3}"
    ".health.incomplete{border-color:#e69f00;background:#fff3cd}"
    ".health h2{font-size:1.25em;margin:0}.health p{margin:2px 0;max-width:none}"
    ".health .quiet{font-size:.9em}.source{font-size:.85em;white-space:nowrap}"
    ".contents{columns:220px;margin:0;padding:0;list-style:none}.contents a{margin:0 0 "
    "4px}.answer+figure{margin-top:4px}"
    ".findings{margin:0 0 8px;padding-left:20px}.findings li{margin:6px 0}"
    ".cause{font-weight:600;background:#f0f0f0;padding:1px 5px;border-radius:4px;"
    "white-space:nowrap}"
    ".why,.overview,.described,.cases,.sheet,.glossary{font-size:.9em}.why{margin-top:8px}"
    ".why td:first-child{width:30%}.described th{width:6em}.described td{overflow-wrap:anywhere}"
    ".reported{border-top:1px solid #ddd}.reported[open]{padding-bottom:24px}"
    ".behaviour{display:inline;font-size:1em;font-weight:400}"
    ".reported summary .quiet{font-size:.85em;white-space:nowrap}"
    ".v5{background:none;color:#555;font-weight:400}"
    ".cases{display:grid;grid-template-columns:1fr 1fr;gap:8px 32px}"
    ".cases div{border-top:2px solid #999;padding-top:6px;min-width:0}.cases p{margin:4px 0}"
    ".pairs,.sheet,.glossary{columns:440px;column-gap:40px;margin:0}"
    ".pairs div,.sheet details[open],.glossary div{break-inside:avoid}"
    ".sheet details{padding-bottom:16px}.sheet summary{font-weight:600}"
    ".sheet td{width:6.5em}"
    ".sheet td,.sheet th+th{text-align:right;padding:5px 0 5px 6px}"
    ".pairs div{display:flex;justify-content:space-between;gap:16px;padding:4px 0;"
    "border-top:1px solid #ddd;overflow-wrap:anywhere}.pairs dt{color:#555;min-width:4em}"
    ".pairs dd{margin:0;text-align:right;font-weight:600}"
    ".glossary dt{font-weight:600}.glossary dd{margin:0;padding-bottom:8px}"
    "@media(max-width:740px){.cases{grid-template-columns:1fr}.contents{columns:130px}"
    ".sheet td{width:5.2em}}";

static void put_heading(FILE *file, const Report *report) {
    const StoredSweep *sweep = report->sweep;
    html(file, "<header>\n<h1>Stream concurrency on %s</h1>\n", pairs_get(&sweep->machine, "gpu"));
    if (sweep->predicted)
        html(file, "<p class=\"notice\"><b>All of this is predicted.</b> It comes from "
                   "streamscope's model of the GPU. Nothing here was measured.</p>\n");
    else
        html(file,
             "<p class=\"quiet\">Measured by streamscope, %s. <a href=\"#contents\">Contents</a>, "
             "<a href=\"#glossary\">glossary</a></p>\n",
             pairs_get(&sweep->machine, "date"));
    if (sweep->recorded)
        html(file,
             "<p class=\"notice\"><b>These are recordings of an %s.</b> They ship with "
             "streamscope. Nothing here was measured on this machine.</p>\n",
             pairs_get(&sweep->machine, "gpu"));
    html(file, "</header>\n");
}

static void put_health(FILE *file, const Health *health) {
    html(file, "<div class=\"health %s\">\n<h2 id=\"health\">%s</h2>\n",
         health_level_name(health->level), health_headline(health).s);
    for (const HealthItem *item = health->items; item < health->items + health->count; item++) {
        if (item->level > HEALTH_NOTE)
            html(file, "<p><b>%s:</b> %s <i>%s</i></p>\n", item->subject.s, item->evidence.s,
                 item->advice);
        else if (item->level == HEALTH_NOTE)
            html(file, "<p class=\"quiet\">%s</p>\n", health_sentence(item).s);
    }
    html(file, "<p class=\"quiet\">");
    HealthItem passed;
    const char *lead = health->level == HEALTH_OK ? "" : "These checks passed. ";
    for (size_t at = 0; next_passed(health, &at, &passed); lead = " ")
        html(file, "%s<b>%s:</b> %s.", lead, passed.subject.s, passed.evidence.s);
    html(file, "</p>\n</div>\n");
}

static void put_sentences(FILE *file, const char *id, const char *heading,
                          const Sentences *sentences) {
    if (sentences->count == 0)
        return;
    html(file, "<h2 id=\"%s\">%s</h2>\n<ul>\n", id, heading);
    for (int i = 0; i < sentences->count; i++) {
        const char *experiment = sentences->experiments[i];
        html(file, "<li>%s", sentences->items[i].s);
        if (experiment)
            html(file, " <a class=\"source\" href=\"#%s\" title=\"%s\">details</a>", experiment,
                 experiment);
        html(file, "</li>\n");
    }
    if (sentences->left_out > 0)
        html(file, "<li>And %s more, in the sections below.</li>\n",
             text("%d", sentences->left_out).s);
    html(file, "</ul>\n");
}

static void put_answer(FILE *file, const Report *report) {
    Sentences streams = {0};
    Sentences differences = {0};
    describe_streams(report->sweep, &streams);
    describe_differences(report, &differences);
    html(file, "<div class=\"answer\">\n");
    if (!report->sweep->predicted || report->sweep->damaged)
        put_health(file, report->health);
    put_sentences(file, "streams", STREAMS_HEADING, &streams);
    put_sentences(file, "findings", DIFFERENCES_HEADING, &differences);
    html(file, "</div>\n");
}

static void put_contents(FILE *file, const StoredSweep *sweep) {
    html(file,
         "<h2 id=\"contents\">Contents</h2>\n<p>Each experiment states what it expects, and judges "
         "that by this sweep's data: %s.</p>\n<nav><ul class=\"contents\">\n",
         verdict_tally(sweep).s);
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        html(file, "<li><a href=\"#%s\">%s</a></li>\n", e->name.s, pairs_get(&e->about, "title"));
    html(file, "</ul>\n<p>");
    if (has_data_sheet(sweep))
        html(file, "<a href=\"#data-sheet\">Data sheet</a> ");
    if (!sweep->predicted)
        html(file, "<a href=\"#machine\">The machine</a> ");
    html(file, "<a href=\"#glossary\">Glossary</a></p></nav>\n");
}

static const ReportPlot *plots_of(const Report *report, const StoredResults *stored) {
    const ReportPlot *plots = report->plots;
    for (const StoredResults *e = report->sweep->experiments; e != stored; e = e->next)
        plots += e->plots.rows;
    return plots;
}

static void put_page(FILE *file, const Report *report) {
    const StoredSweep *sweep = report->sweep;
    const StoredResults *lead = find_experiment(sweep, "launch_order");
    html_begin(file, "streamscope report", pairs_get(&sweep->machine, "gpu"), page_style);
    put_heading(file, report);
    put_answer(file, report);
    if (report->never_drawn)
        html(file,
             "<p class=\"notice\">This page has no plots. To draw them, run <code>streamscope "
             "report</code> on this folder on a machine that has gnuplot.</p>\n");
    if (lead && lead->plots.rows > 0 && is_shown(plots_of(report, lead))) {
        html(file, "<div class=\"answer\"><h2>Launch order, as a timeline</h2></div>\n");
        put_plot(file, lead, 0, plots_of(report, lead));
    }
    put_contents(file, sweep);
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        html(file, "<h2 id=\"%s\">%s</h2>\n<p class=\"question\">%s</p>\n<p>%s</p>\n", e->name.s,
             pairs_get(&e->about, "title"), pairs_get(&e->about, "question"),
             pairs_get(&e->about, "meaning"));
        if (!is_trusted(e))
            html(file, "<p class=\"notice\">%s Its findings are inconclusive.</p>\n",
                 pairs_get(&e->about, "warning"));
        if (stored_is_catalogue(e))
            put_catalogue(file, sweep, e, plots_of(report, e));
        else
            put_experiment(file, e, plots_of(report, e), e == lead ? 1 : 0);
    }
    if (has_data_sheet(sweep))
        put_data_sheet(file, sweep, report->references);
    if (!sweep->predicted)
        put_machine(file, &sweep->machine);
    put_glossary(file);
    html(file, "</body>\n</html>\n");
}

/* The largest that the page still holds, and of the folded ones if there is any. NULL for none. */
static ReportPlot *plot_to_link(const Report *report) {
    ReportPlot *plot = report->plots;
    ReportPlot *chosen = NULL;
    size_t most = 0;
    for (const StoredResults *e = report->sweep->experiments; e; e = e->next) {
        for (size_t row = 0; row < e->plots.rows; row++, plot++) {
            size_t weight = plot->svg && !plot->linked ? strlen(plot->svg) : 0;
            weight += weight > 0 && row > 0 ? MAX_PAGE_BYTES : 0;
            chosen = weight > most ? plot : chosen;
            most = MAX(most, weight);
        }
    }
    return chosen;
}

bool write_report_page(FILE *file, const Report *report, Error *error) {
    char *draft = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&draft, &size);
    if (memory)
        put_page(memory, report);
    bool ok = memory && fclose(memory) == 0;
    free(draft);
    while (ok && size > MAX_PAGE_BYTES) {
        ReportPlot *plot = plot_to_link(report);
        if (!plot)
            break;
        plot->linked = true;
        size = size + PICTURE_TAG_BYTES - strlen(plot->svg) / 3 * 4;
    }
    if (ok)
        put_page(file, report);
    return ok || OUT_OF_MEMORY(error);
}
