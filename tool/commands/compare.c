#include "commands.h"

#include "compare/compare_page.h"
#include "compare/print.h"
#include "options.h"

#include <stdlib.h>

typedef struct {
    bool fail_on_regression, no_plots, json, all;
    double threshold;
    const char *page; /* or NULL for the usual one */
} Wishes;

static const char usual_page[] = "compare.html";

static int complain(const char *message, int status) {
    fflush(stdout);
    fputs("streamscope compare: ", stderr);
    print_plain(stderr, message);
    fputc('\n', stderr);
    return status;
}

/* The page stops at its next plot, so that no scratch file is left behind. */
static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal_number) {
    interrupted = signal_number;
}

static bool write_page(const Comparison *comparison, const Wishes *wishes, const char *file_name,
                       Error *error) {
    Account account = {0};
    Gnuplot gnuplot;
    Error no_scratch;
    ComparePage page = {&account, NULL, "it was written with --no-plots", &interrupted};
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_interrupt);
    if (!wishes->no_plots && comparison->lineup.count > 1) {
        if (!gnuplot_is_installed())
            page.why_no_plots =
                "gnuplot is not installed or does not start (package gnuplot-nox or gnuplot)";
        else if (!gnuplot_open(&gnuplot, &no_scratch))
            page.why_no_plots = no_scratch.message;
        else
            page.gnuplot = &gnuplot;
        if (!page.gnuplot)
            complain(path("%s, so the page has no plots", page.why_no_plots).s, STATUS_DONE);
    }
    bool ok = account_make(&account, comparison, true, error) &&
              compare_page_write(&page, file_name, error);
    if (page.gnuplot)
        gnuplot_close(&gnuplot);
    account_free(&account);
    return ok;
}

/* A page that nobody asked for by name does not decide the status. */
static int show(const Account *account, const Wishes *wishes) {
    const Comparison *comparison = account->comparison;
    const char *page = wishes->page ? wishes->page : usual_page;
    bool failed = !comparison->compared || comparison->lineup.silent_count > 0 ||
                  (wishes->fail_on_regression && comparison->regression_count > 0);
    Error error;
    if (!wishes->json) {
        print_comparison(account);
        fflush(stdout);
    }
    if (!write_page(comparison, wishes, page, &error)) {
        complain(path("no page was written: %s", error.message).s, STATUS_FAILED);
        failed = failed || wishes->page || interrupted;
        page = NULL;
    }
    if (wishes->json && !print_comparison_json(account, page, &error))
        return complain(error.message, STATUS_FAILED);
    if (!wishes->json && page) {
        fputs("\nPage: ", stdout);
        print_plain(stdout, page);
        putchar('\n');
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot print the comparison", STATUS_FAILED);
    return failed ? STATUS_FAILED : STATUS_DONE;
}

static int compare(const char *const *folders, size_t count, const Wishes *wishes) {
    Error error;
    if (count < 2)
        return complain("it takes two folders or more. See 'streamscope compare --help'.",
                        STATUS_USAGE);
    if (wishes->page && !compare_page_may_write(wishes->page, &error))
        return complain(error.message, STATUS_USAGE);
    Comparison comparison;
    Account account = {0};
    int status = STATUS_DONE;
    if (!comparison_make(&comparison, folders, count, wishes->threshold, &error))
        status = complain(error.message, STATUS_USAGE);
    else if (!account_make(&account, &comparison, wishes->all || wishes->json, &error))
        status = complain(error.message, STATUS_FAILED);
    else
        status = show(&account, wishes);
    account_free(&account);
    comparison_free(&comparison);
    return status;
}

int compare_main(int argc, char **argv) {
    Wishes wishes = {0};
    const Option options[] = {
        {"fail-on-regression", OPTION_FLAG, &wishes.fail_on_regression, 0, 0,
         "exit with 1 if a sweep is worse, disturbed or incomplete"},
        {"threshold", OPTION_PERCENT, &wishes.threshold, 1, 1000,
         "the smallest change that counts, in place of each figure's own"},
        {"all", OPTION_FLAG, &wishes.all, 0, 0, "also print the figures that are the same"},
        {"json", OPTION_FLAG, &wishes.json, 0, 0, "print one JSON object instead of text"},
        {"o", OPTION_FILE, (void *)&wishes.page, 0, 0, "the page to write (default compare.html)"},
        {"no-plots", OPTION_FLAG, &wishes.no_plots, 0, 0, "write the page without running gnuplot"},
    };
    const Command command = {
        "streamscope compare",
        "Sets sweeps side by side, here and on a page with overlaid curves. Each figure is the\n"
        "same, better, worse or too noisy to call. The first folder is the baseline. Of three or\n"
        "more it also names the odd one out. A folder without results makes the status 1.",
        "DIR DIR...", options, COUNT_OF(options)};
    const char **folders = (const char **)calloc((size_t)argc, sizeof *folders);
    int count = 0;
    int status = STATUS_DONE;
    if (!folders)
        return complain("out of memory", STATUS_FAILED);
    if (options_parse_many(&command, argc, argv, folders, &count, &status))
        status = compare(folders, (size_t)count, &wishes);
    free((void *)folders);
    return status;
}
