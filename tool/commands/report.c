/* Each input of a plot is read, checked and written again before gnuplot sees it, since gnuplot
 * would quietly misread a file that is cut off or that a spreadsheet has saved. */
#include "commands.h"

#include "gnuplot.h"
#include "import/import.h"
#include "process.h"
#include "render/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bool no_plots, verbose, json, fail_on_warning;
} ReportOptions;

/* A row of an experiment's plots.csv. */
typedef struct {
    const char *sweep_folder;
    const StoredResults *stored;
    size_t row;
    PlotKind kind;
} StoredPlot;

static const char *plot_cell(StoredPlot plot, const char *column) {
    return table_cell(&plot.stored->plots, plot.row, column);
}

static int by_id(const void *left, const void *right) {
    return ORDER_OF(((const Op *)left)->id, ((const Op *)right)->id);
}

static bool read_nth_trace(StoredPlot plot, int n, Trace *trace, Error *error) {
    Text file;
    if (n >= MAX_PLOT_TRACES || !stored_plot_input(plot.stored, plot.row, n, &file))
        return FAIL(error, "'%s' is not a list of up to %d traces' names", plot_cell(plot, "data"),
                    MAX_PLOT_TRACES);
    Path name = path("%s/%s", plot.sweep_folder, file.s);
    bool ok = (plot.kind == PLOT_OF_BLOCKS ? trace_read_blocks : trace_read)(trace, name.s, error);
    array_sort(trace->ops, trace->op_count, sizeof *trace->ops, by_id);
    return ok;
}

/* A control character in a picture's text would make its SVG invalid. */
static bool copy_plain_pairs(Pairs *to, const Pairs *from, Error *error) {
    for (const Pair *pair = from->items; pair < from->items + from->count; pair++)
        if (!pairs_set(to, plain_text(pair->key).s, plain_text(pair->value).s, error))
            return false;
    return true;
}

static bool add_blocks(const Trace *trace, const char *name, Error *error) {
    Trace plain = {.blocks = trace->blocks, .block_count = trace->block_count};
    bool ok = copy_plain_pairs(&plain.meta, &trace->meta, error) &&
              trace_write_blocks(&plain, gnuplot_file(name).s, error);
    pairs_free(&plain.meta);
    return ok;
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

/* The evidence must name work as the picture above it does: in the order of the launches. */
static bool number_as_drawn(Trace *trace, Error *error) {
    int32_t *numbers = launch_order(trace);
    if (!numbers)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < trace->op_count; i++)
        trace->ops[i].id = numbers[i] > 0 ? numbers[i] : UNKNOWN;
    free(numbers);
    return true;
}

/* The traces of one plot. */
typedef struct {
    Trace traces[MAX_PLOT_TRACES];
    Overview overviews[MAX_PLOT_TRACES];
    TimelinePanel panels[MAX_PLOT_TRACES];
    int count;
} PlotTraces;

/* Of several devices, it shows the first. */
static bool add_timeline(PlotTraces *all, int n, TimelineCause *cause, Error *error) {
    Trace *trace = &all->traces[n];
    Overview *overview = &all->overviews[n];
    bool ok = number_as_drawn(trace, error) && overview_open(overview, trace, error) &&
              overview_keep_device(overview, overview->devices[0].id, error) &&
              overview_run(overview, error);
    all->panels[n] = (TimelinePanel){.overview = overview,
                                     .window = {0, overview->length_ns},
                                     .remark = text("%s", pairs_get(&trace->meta, "remark"))};
    if (ok)
        *cause = main_cause_of(&overview->devices[0].explanation, trace);
    return ok;
}

/* What is wrong with one is a problem only for a picture. */
static void read_traces(StoredPlot plot, bool drawing, PlotTraces *all, ReportPlot *prepared) {
    for (int n = 0; n == 0 || word_of(plot_cell(plot, "data"), n).s[0]; n++) {
        Error error;
        bool ok =
            read_nth_trace(plot, n, &all->traces[MIN(n, MAX_PLOT_TRACES - 1)], &error) &&
            (plot.kind == PLOT_OF_BLOCKS || add_timeline(all, n, &prepared->causes[n], &error));
        if (!ok && drawing && !prepared->problem.message[0])
            prepared->problem = error;
        all->count = MIN(n + 1, MAX_PLOT_TRACES);
    }
}

/* It gets a last column that is never empty: gnuplot 5.4 reads an earlier line's text in such a
 * cell. */
static bool add_summary(const Table *summary, Error *error) {
    const CsvCells *header = &summary->reader.header;
    Output output;
    if (!output_open(&output, gnuplot_file("summary.csv").s, error))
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

static bool queue_summary(StoredPlot plot, const char *svg, const char *png, Error *error) {
    const char *arguments[] = {"summary.csv",
                               plot_cell(plot, "data"),
                               plot_cell(plot, "x_label"),
                               plot_cell(plot, "y_label"),
                               plot_cell(plot, "title"),
                               plot_cell(plot, "caption")};
    Pairs about = {0};
    bool ok =
        add_summary(&plot.stored->summary, error) &&
        copy_plain_pairs(&about, &plot.stored->about, error) &&
        pairs_write(&about, gnuplot_file("about.csv").s, error) &&
        gnuplot_queue(plot_cell(plot, "script"), arguments, COUNT_OF(arguments), svg, png, error);
    pairs_free(&about);
    return ok;
}

/* That of a reported behaviour is only a claim, so its outcome goes with it. */
static Text title_of(StoredPlot plot) {
    const Table *behaviours = &plot.stored->behaviours;
    for (size_t row = 0; row < behaviours->rows; row++)
        if (strcmp(table_cell(behaviours, row, "scenario"), plot_cell(plot, "name")) == 0)
            return text("“%s”: %s", plain_cut(plot_cell(plot, "title"), 70).s,
                        outcomes[stored_outcome(plot.stored, row)].label);
    return text("%s", plot_cell(plot, "title"));
}

static Path picture_of(StoredPlot plot, const char *format) {
    return path("%s/%s.%s", plot.sweep_folder, stored_plot_stem(plot.stored, plot.row).s, format);
}

/* `error` has what was wrong with its traces, or "". */
static bool queue_plot(StoredPlot plot, const PlotTraces *all, Error *error) {
    Path svg = picture_of(plot, "svg");
    Path png = picture_of(plot, "png");
    const char *name = plot_cell(plot, "name");
    if (!is_plain_name(name))
        return FAIL(error, "a plot's name may have only letters, digits, _ and -");
    for (size_t earlier = 0; earlier < plot.row; earlier++)
        if (strcmp(name, table_cell(&plot.stored->plots, earlier, "name")) == 0)
            return FAIL(error, "two plots are named '%s'", name);
    unlink(svg.s);
    unlink(png.s);
    if (error->message[0] || !make_folders(path("%s/plots", plot.sweep_folder).s, error))
        return false;
    if (plot.kind == PLOT_OF_SUMMARY)
        return queue_summary(plot, svg.s, png.s, error);
    const char *blocks = "blocks.csv";
    if (plot.kind == PLOT_OF_BLOCKS)
        return (all->count == 1 || FAIL(error, "a plot of blocks takes one trace")) &&
               add_blocks(all->traces, blocks, error) &&
               gnuplot_queue("blocks", &blocks, 1, svg.s, png.s, error);
    Text title = title_of(plot);
    TimelineRequest request = {all->panels, all->count, .title = title.s};
    return gnuplot_queue_timelines(&request, svg.s, png.s, error);
}

static void prepare_plot(StoredPlot plot, bool drawing, ReportPlot *prepared) {
    PlotTraces all = {0};
    if (plot.kind != PLOT_OF_SUMMARY)
        read_traces(plot, drawing, &all, prepared);
    if (drawing)
        queue_plot(plot, &all, &prepared->problem);
    for (int n = 0; n < all.count; n++) {
        overview_free(&all.overviews[n]);
        trace_free(&all.traces[n]);
    }
}

/* Unless it was to draw, it takes the picture that was drawn earlier, if there is one. A plot that
 * cannot be drawn costs only itself, and sets *status. */
static void take_picture(StoredPlot plot, bool drawing, ReportPlot *prepared, int *status) {
    Path svg = picture_of(plot, "svg");
    if (!drawing && !(is_plain_name(plot_cell(plot, "name")) && path_exists(svg.s)))
        return;
    if (prepared->problem.message[0] ||
        !read_file(svg.s, &prepared->svg, &(size_t){0}, &prepared->problem))
        *status = complain(STATUS_FAILED, "cannot draw %s: %s",
                           stored_plot_stem(plot.stored, plot.row).s, prepared->problem.message);
}

static bool prepare_plots(const StoredSweep *sweep, bool drawing, ReportPlot *plots, int *status,
                          Error *error) {
    catch_stop_signals(true); /* so that gnuplot's scratch folder is removed */
    bool ok = !drawing || gnuplot_open(error);
    ReportPlot *next = plots;
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        for (size_t row = 0; ok && row < e->plots.rows && not_stopped(NULL); row++)
            prepare_plot((StoredPlot){sweep->folder, e, row, stored_plot_kind(e, row)}, drawing,
                         next++);
    gnuplot_draw_queued();
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        for (size_t row = 0; ok && row < e->plots.rows && not_stopped(NULL); row++)
            take_picture((StoredPlot){sweep->folder, e, .row = row}, drawing, plots++, status);
    gnuplot_close();
    catch_stop_signals(false);
    return ok && (not_stopped(NULL) || FAIL(error, "interrupted"));
}

static bool write_report(const Report *report, bool verbose, Error *error) {
    const char *folder = report->sweep->folder;
    Path page = path("%s%sreport.html", folder, ends_with(folder, "/") ? "" : "/");
    Output output;
    bool saved = output_open(&output, page.s, error) &&
                 output_finish(&output, write_report_page(output.file, report, error), error);
    write_report_text(stdout, report, verbose);
    if (saved)
        print_line(stdout, "Report: %s", page.s);
    return saved && flush_output(stdout, error);
}

static int draw_and_report(const StoredSweep *sweep, const Health *health,
                           const ReportOptions *options) {
    bool no_plots = options->no_plots;
    int status = STATUS_DONE;
    if (!no_plots && !gnuplot_is_installed()) {
        status = complain(STATUS_FAILED, NO_GNUPLOT ", so nothing is drawn");
        no_plots = true;
    }
    size_t count = 0;
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        count += e->plots.rows;
    ReportPlot *plots = calloc(count + 1, sizeof *plots);
    if (!plots)
        return complain(STATUS_FAILED, "out of memory");
    References references;
    Report report = {sweep, health, &references, plots,
                     no_plots && !is_folder(path("%s/plots", sweep->folder).s)};
    Error error;
    if (!references_read(&references, &sweep->machine, &error) ||
        !prepare_plots(sweep, !no_plots, plots, &status, &error) ||
        !write_report(&report, options->verbose, &error))
        status = complain(STATUS_FAILED, "%s", error.message);
    references_free(&references);
    for (size_t i = 0; i < count; i++)
        free(plots[i].svg);
    free(plots);
    return status;
}

static int print_json(const Health *health) {
    Error error;
    write_health_json(stdout, health);
    return flush_output(stdout, &error) ? STATUS_DONE
                                        : complain(STATUS_FAILED, "%s", error.message);
}

static int report_on(const StoredSweep *sweep, const ReportOptions *options) {
    Health health;
    Error error;
    int status = STATUS_DONE;
    if (!health_check(&health, sweep, &error))
        status = complain(STATUS_FAILED, "%s", error.message);
    else
        status = options->json ? print_json(&health) : draw_and_report(sweep, &health, options);
    if (options->fail_on_warning && health.level != HEALTH_OK)
        status = STATUS_FAILED;
    health_free(&health);
    for (const StoredResults *e = sweep->damaged; e; e = e->next)
        status = complain(STATUS_USAGE, "%s", e->problem.message);
    return status;
}

int report_main(int argc, char **argv) {
    ReportOptions chosen = {0};
    const Option options[] = {
        {"verbose", OPTION_FLAG, &chosen.verbose, 0, 0, "also print every finding"},
        {"json", OPTION_FLAG, &chosen.json, 0, 0,
         "only print the health as one JSON object, and write no file"},
        {"fail-on-warning", OPTION_FLAG, &chosen.fail_on_warning, 0, 0,
         "exit with 1 if there is a health warning, or the sweep is incomplete"},
        {"no-plots", OPTION_FLAG, &chosen.no_plots, 0, 0, "write the page without running gnuplot"},
    };
    const Command command = {
        command_name.s,
        "Says whether the GPU of a results folder is healthy, what it does with streams, and what\n"
        "differs from the expected. Draws the plots into DIR/plots, and writes DIR/report.html.",
        "DIR", options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;

    StoredSweep sweep;
    Error error;
    /* A sweep that stopped before its first result has a health, though nothing to draw. */
    bool ok = stored_sweep_read(&sweep, folder, &error) ||
              (chosen.json && sweep.is_empty && sweep.failures.count + sweep.missing.count > 0);
    if (!ok)
        describe_if_foreign(folder, &error);
    status = ok ? report_on(&sweep, &chosen) : complain(STATUS_USAGE, "%s", error.message);
    stored_sweep_free(&sweep);
    return status;
}
