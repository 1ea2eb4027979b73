#include "commands.h"

#include "options.h"
#include "process.h"
#include "render/report_text.h"
#include "report_draw.h"

#include <stdlib.h>

static int complain(const char *message, int status) {
    fputs("streamscope report: ", stderr);
    print_plain(stderr, message);
    fputc('\n', stderr);
    return status;
}

/* A plot that cannot be drawn costs only itself, and sets *status. */
static bool prepare_plots(const StoredSweep *sweep, bool draw, ReportPlot *plot, int *status,
                          Error *error) {
    Gnuplot gnuplot;
    catch_stop_signals(true); /* so that gnuplot's scratch folder is removed */
    if (draw && !gnuplot_open(&gnuplot, error))
        return false;
    for (const StoredResults *e = sweep->experiments; e < sweep->experiments + sweep->count; e++)
        for (size_t row = 0; stored_is_readable(e) && row < e->plots.rows && not_stopped(NULL);
             row++, plot++)
            if (!prepare_plot(draw ? &gnuplot : NULL, sweep->folder, e, row, plot) &&
                not_stopped(NULL))
                *status = complain(
                    path("cannot draw %s: %s", stored_plot_stem(e, row).s, plot->problem.message).s,
                    STATUS_FAILED);
    if (draw)
        gnuplot_close(&gnuplot);
    catch_stop_signals(false);
    return not_stopped(NULL) || FAIL(error, "interrupted");
}

static int write_report(const Report *report, int status) {
    const char *folder = report->sweep->folder;
    Path page = path("%s%sreport.html", folder, ends_with(folder, "/") ? "" : "/");
    Output output;
    Error error;
    bool opened = output_open(&output, page.s, &error);
    if (opened)
        write_report_page(output.file, report);
    bool saved = opened && output_close(&output, &error);
    write_findings(stdout, report->sweep);
    if (!saved)
        return complain(error.message, STATUS_FAILED);
    fputs("Report: ", stdout);
    print_plain(stdout, page.s);
    putchar('\n');
    return status;
}

static int report_on(const StoredSweep *sweep, bool no_plots) {
    int status = STATUS_DONE;
    if (!no_plots && !gnuplot_is_installed()) {
        status = complain("gnuplot is not installed or does not start (package gnuplot-nox or "
                          "gnuplot), so nothing is drawn",
                          STATUS_FAILED);
        no_plots = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < sweep->count; i++)
        count += sweep->experiments[i].plots.rows;
    ReportPlot *plots = calloc(count + 1, sizeof *plots);
    if (!plots)
        return complain("out of memory", STATUS_FAILED);
    Report report = {sweep, plots, no_plots && !is_folder(path("%s/plots", sweep->folder).s)};
    Error error;
    bool ok = prepare_plots(sweep, !no_plots, plots, &status, &error);
    status = ok ? write_report(&report, status) : complain(error.message, STATUS_FAILED);
    for (size_t i = 0; i < count; i++)
        free(plots[i].svg);
    free(plots);
    return status;
}

int report_main(int argc, char **argv) {
    bool no_plots = false;
    const Option options[] = {
        {"no-plots", OPTION_FLAG, &no_plots, 0, 0, "write the page without running gnuplot"},
    };
    const Command command = {"streamscope report",
                             "Draws the plots of a results folder into DIR/plots, writes "
                             "DIR/report.html\nand prints the findings.",
                             "DIR", options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;

    StoredSweep sweep;
    Error error;
    if (stored_sweep_read(&sweep, folder, &error)) {
        status = report_on(&sweep, no_plots);
        for (size_t i = 0; i < sweep.count; i++)
            if (!stored_is_readable(&sweep.experiments[i]))
                status = complain(sweep.experiments[i].problem.message, STATUS_USAGE);
    } else {
        status = complain(error.message, STATUS_USAGE);
    }
    stored_sweep_free(&sweep);
    if (fflush(stdout) != 0 && status == STATUS_DONE) {
        perror("streamscope report: cannot print the findings");
        return STATUS_FAILED;
    }
    return status;
}
