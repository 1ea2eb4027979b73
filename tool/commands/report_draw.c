/* Each input is read, checked and written again before gnuplot sees it, since gnuplot would
 * quietly misread a file that is cut off or that a spreadsheet has saved. */
#include "report_draw.h"

#include "explain/explain.h"
#include "render/words.h"

#include <string.h>

/* A row of an experiment's plots.csv. */
typedef struct {
    const char *sweep_folder;
    const StoredResults *stored;
    size_t row;
} StoredPlot;

static const char *plot_cell(StoredPlot plot, const char *column) {
    return table_cell(&plot.stored->plots, plot.row, column);
}

static int by_id(const void *left, const void *right) {
    return ORDER_OF(((const Op *)left)->id, ((const Op *)right)->id);
}

static bool read_nth_trace(StoredPlot plot, int n, Trace *trace, Error *error) {
    Text file;
    if (n == MAX_PLOT_TRACES || !stored_plot_input(plot.stored, plot.row, n, &file))
        return FAIL(error, "'%s' is not a list of up to %d traces' names", plot_cell(plot, "data"),
                    MAX_PLOT_TRACES);
    bool of_blocks = stored_plot_kind(plot.stored, plot.row) == PLOT_OF_BLOCKS;
    bool ok = (of_blocks ? trace_read_blocks
                         : trace_read)(trace, path("%s/%s", plot.sweep_folder, file.s).s, error);
    array_sort(trace->ops, trace->op_count, sizeof *trace->ops, by_id);
    return ok;
}

static bool draw_traces(const Gnuplot *gnuplot, StoredPlot plot, const char *stem, Error *error) {
    Text names[MAX_PLOT_TRACES + 1];
    const char *arguments[MAX_PLOT_TRACES + 1] = {0};
    bool of_blocks = stored_plot_kind(plot.stored, plot.row) == PLOT_OF_BLOCKS;
    bool ok = true;
    int count = 0;
    for (; ok && word_of(plot_cell(plot, "data"), count).s[0]; count++) {
        Trace trace = {0};
        names[count] = text("trace-%d.csv", count + 1);
        arguments[count] = names[count].s;
        ok = read_nth_trace(plot, count, &trace, error) &&
             gnuplot_add_trace(gnuplot, &trace, names[count].s, of_blocks, error);
        trace_free(&trace);
    }
    return ok && gnuplot_draw(gnuplot, plot_cell(plot, "script"), arguments, count, stem, error);
}

/* It gets a last column that is never empty: gnuplot 5.4 reads an earlier line's text in such a
 * cell. */
static bool copy_summary(const Table *summary, const char *to, Error *error) {
    const CsvCells *header = &summary->reader.header;
    Output output;
    if (!output_open(&output, to, error))
        return false;
    CsvWriter writer = {.file = output.file};
    for (size_t c = 0; c < header->count; c++)
        csv_put(&writer, lower_case(header->items[c]).s);
    csv_put(&writer, "end of row");
    csv_end_row(&writer);
    for (size_t row = 0; row < summary->rows; row++) {
        for (size_t c = 0; c < header->count; c++)
            csv_put(&writer, plain_text(summary->cells[row * header->count + c]).s);
        csv_put(&writer, "0");
        csv_end_row(&writer);
    }
    return output_close(&output, error);
}

static bool draw_summary(const Gnuplot *gnuplot, StoredPlot plot, const char *stem, Error *error) {
    const char *arguments[] = {"summary.csv", plot_cell(plot, "data"), plot_cell(plot, "x_label"),
                               plot_cell(plot, "y_label"), plot_cell(plot, "title")};
    return copy_summary(&plot.stored->summary, path("%s/summary.csv", gnuplot->folder.s).s,
                        error) &&
           gnuplot_add_pairs(gnuplot, &plot.stored->about, "about.csv", error) &&
           gnuplot_draw(gnuplot, plot_cell(plot, "script"), arguments, COUNT_OF(arguments), stem,
                        error);
}

static bool draw(const Gnuplot *gnuplot, StoredPlot plot, const char *stem, Error *error) {
    const char *name = plot_cell(plot, "name");
    if (!is_plain_name(name))
        return FAIL(error, "a plot's name may have only letters, digits, _ and -");
    for (size_t earlier = 0; earlier < plot.row; earlier++)
        if (strcmp(name, table_cell(&plot.stored->plots, earlier, "name")) == 0)
            return FAIL(error, "two plots are named '%s'", name);
    gnuplot_erase(stem);
    bool of_summary = stored_plot_kind(plot.stored, plot.row) == PLOT_OF_SUMMARY;
    return make_folders(path("%s/plots", plot.sweep_folder).s, error) &&
           (of_summary ? draw_summary : draw_traces)(gnuplot, plot, stem, error);
}

static TimelineCause main_cause_of(const Explanation *explanation, const Trace *trace) {
    TimelineCause found = {causes[explanation->main_cause].id, true,
                           plain_text(pairs_get(&trace->meta, "label")), explanation->remark};
    for (int i = 0; !found.evidence.s[0] && i < explanation->cost_count; i++) {
        if (explanation->costs[i].cause == explanation->main_cause) {
            found.evidence = explanation->costs[i].evidence;
            found.proved = explanation->costs[i].proved || explanation->main_cause == CAUSE_UNKNOWN;
        }
    }
    return found;
}

/* The evidence must name work as the picture above it does. */
static void number_as_drawn(Trace *trace) {
    int64_t count = 0;
    bool keeps_ids = trace_names_streams(trace);
    for (size_t i = 0; !keeps_ids && i < trace->op_count; i++)
        trace->ops[i].id = op_is_work(&trace->ops[i]) ? ++count : UNKNOWN;
}

/* What is wrong with a trace is reported when it is drawn. */
static void explain_nth_trace(StoredPlot plot, int n, TimelineCause *cause) {
    Trace trace = {0};
    Explanation explanation = {0};
    Error ignored;
    if (read_nth_trace(plot, n, &trace, &ignored) && trace_work(&trace, 0)) {
        number_as_drawn(&trace);
        if (explain(&trace, trace_work(&trace, 0)->device, &explanation, &ignored))
            *cause = main_cause_of(&explanation, &trace);
    }
    explanation_free(&explanation);
    trace_free(&trace);
}

bool prepare_plot(const Gnuplot *gnuplot, const char *sweep_folder, const StoredResults *stored,
                  size_t row, ReportPlot *prepared) {
    StoredPlot plot = {sweep_folder, stored, row};
    Path stem = path("%s/%s", sweep_folder, stored_plot_stem(stored, row).s);
    Path svg = path("%s.svg", stem.s);
    for (int n = 0; stored_plot_kind(stored, row) == PLOT_OF_TRACES && n < MAX_PLOT_TRACES; n++)
        explain_nth_trace(plot, n, &prepared->causes[n]);
    if (!gnuplot && !(is_plain_name(plot_cell(plot, "name")) && path_exists(svg.s)))
        return true;
    return (!gnuplot || draw(gnuplot, plot, stem.s, &prepared->problem)) &&
           read_file(svg.s, &prepared->svg, &prepared->svg_size, &prepared->problem);
}
