#include "commands.h"

#include "options.h"
#include "render/report_page.h"
#include "results.h"

static void say(FILE *file, const char *start, const char *from_a_file, const char *end) {
    fputs(start, file);
    print_plain(file, from_a_file);
    fputs(end, file);
}

static int complain(const Error *error, int status) {
    say(stderr, "streamscope report: ", error->message, "\n");
    return status;
}

static void print_findings(const StoredSweep *sweep) {
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++) {
        if (!stored_is_readable(c))
            continue;
        say(stdout, "\n", pairs_get(&c->about, "question"), "");
        printf(" (%s)\n", c->name.s);
        for (size_t row = 0; row < c->findings.rows; row++)
            finding_print(stdout, stored_verdict(c, row), table_cell(&c->findings, row, "expected"),
                          table_cell(&c->findings, row, "measured"));
    }
    printf("\n%s.\n", sweep_tally(sweep).s);
    if (sweep_warning(sweep)[0])
        say(stdout, "", sweep_warning(sweep), "\n");
    if (sweep_disturbed(sweep).s[0])
        say(stdout, "", sweep_disturbed(sweep).s, "\n");
    for (size_t row = 0; row < sweep->failures.rows; row++) {
        say(stdout, "", table_cell(&sweep->failures, row, "experiment"), " gave no result: ");
        say(stdout, "", table_cell(&sweep->failures, row, "reason"), ".\n");
    }
    const char *gpu = pairs_get(&sweep->machine, "gpu");
    if (sweep->recorded)
        say(stdout, "These are recordings of an ", gpu,
            ". Nothing was measured on this machine.\n");
    else
        say(stdout, sweep->predicted ? "Predicted, not measured, for " : "Measured on ", gpu,
            ".\n");
}

/* The page stops at its next plot, so that no scratch file is left behind. */
static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal_number) {
    interrupted = signal_number;
}

static int write_report(const StoredSweep *sweep, bool no_plots) {
    Error error;
    Gnuplot gnuplot;
    int status = STATUS_DONE;
    if (!no_plots && !gnuplot_is_installed()) {
        error_set(&error, "gnuplot is not installed or does not start (package gnuplot-nox or "
                          "gnuplot), so nothing is drawn");
        status = complain(&error, STATUS_FAILED);
        no_plots = true;
    }
    if (!no_plots && !gnuplot_open(&gnuplot, &error))
        return complain(&error, STATUS_FAILED);
    Page page = {sweep, no_plots ? NULL : &gnuplot, &interrupted, 0};
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_interrupt);
    Path file_name =
        path("%s%sreport.html", sweep->folder, ends_with(sweep->folder, "/") ? "" : "/");
    bool written = page_write(&page, file_name.s, &error);
    if (!no_plots)
        gnuplot_close(&gnuplot);
    if (!interrupted)
        print_findings(sweep);
    if (!written)
        return complain(&error, STATUS_FAILED);
    say(stdout, "Report: ", file_name.s, "\n");
    return page.failed_plots > 0 ? STATUS_FAILED : status;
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
        status = write_report(&sweep, no_plots);
        for (size_t i = 0; i < sweep.count; i++)
            if (!stored_is_readable(&sweep.experiments[i]))
                status = complain(&sweep.experiments[i].problem, STATUS_USAGE);
    } else {
        status = complain(&error, STATUS_USAGE);
    }
    stored_sweep_free(&sweep);
    if (fflush(stdout) != 0 && status == STATUS_DONE) {
        perror("streamscope report: cannot print the findings");
        return STATUS_FAILED;
    }
    return status;
}
