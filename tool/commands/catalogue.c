/* `catalogue`: runs each reported behaviour in scenarios/, broken and fixed. To run_all.sh it is
 * one more experiment. It links no CUDA library, and measures through scenario_runner. */
#include "catalogue/markdown.h"
#include "catalogue/save.h"
#include "child.h"
#include "model/profile.h"
#include "options.h"

#include <errno.h>
#include <string.h>

static Survey survey;
static const char *out, *scenarios, *table;

static bool parse(int argc, char **argv, int *status) {
    Bench *bench = &survey.bench;
    bool predict = false;
    const Option options[] = {
        {"quick", OPTION_FLAG, &survey.results.quick, 0, 0, "fewer repeats"},
        {"out", OPTION_PATH, (void *)&out, 0, 0, "also write the traces and tables into DIR"},
        {"device", OPTION_COUNT, &bench->device, 0, 1023, "the GPU's number"},
        {"repeats", OPTION_COUNT, &bench->repeats, 1, MAX_REPEATS,
         "of each case: 5, or 3 if quick"},
        {"scenarios", OPTION_FILE, (void *)&scenarios, 0, 0,
         "a file or a folder of your own, in place of scenarios/"},
        {"predict", OPTION_FLAG, &predict, 0, 0, "use the model and no GPU"},
        {"gpu", OPTION_NAME, (void *)&bench->gpu, 0, 0,
         "predict for this recorded GPU (h200) or folder of your own sweep"},
        {"table", OPTION_NAME, (void *)&table, 0, 0,
         "run nothing, and print the outcomes in the results folders A,B as Markdown"},
    };
    const Command command = {
        "catalogue",
        "Does this GPU show what people have reported, and do their fixes "
        "work?\nPrints a summary as CSV on stdout, and the findings on stderr.",
        NULL, options, COUNT_OF(options)};
    if (!options_parse(&command, argc, argv, NULL, status))
        return false;
    if (predict && !bench->gpu)
        bench->gpu = default_gpu;
    if (bench->repeats == 0)
        bench->repeats = survey.results.quick ? 3 : 5;
    return true;
}

static bool read_scenarios(Error *error) {
    Path shipped = path("%s/../scenarios", own_folder().s);
    if (!scenarios && !is_folder(shipped.s))
        return FAIL(error, "there is no folder %s: name one with --scenarios", shipped.s);
    return behaviours_read(&survey.behaviours, scenarios ? scenarios : shipped.s, error);
}

static int finish(const ResultsFolder *folder, Error *error) {
    const Results *results = &survey.results;
    fputs(results->predicted ? "catalogue, predicted for " : "catalogue, measured on ", stderr);
    print_plain(stderr, results->gpu.name);
    fprintf(stderr, " in %.1f s:\n", results->seconds);
    for (const Finding *f = results->findings; f < results->findings + results->finding_count; f++)
        finding_print(stderr, f->verdict, f->expected.s, f->measured.s);
    /* Files first: a reader that closes the pipe early must not cost the results. */
    bool saved = !out || survey_save(&survey, folder, error);
    results_print_summary(results, stdout);
    return saved ? STATUS_DONE : STATUS_FAILED;
}

static bool is_accepted(const ResultsFolder *folder, Error *error) {
    const Results *results = &survey.results;
    return (results->predicted ? results_folder_accepts_prediction
                               : results_folder_accepts)(folder, &results->gpu, error);
}

static int run_into(const ResultsFolder *folder, Error *error) {
    int64_t began_ns = host_now_ns();
    int status = survey_start(&survey, error);
    if (status == STATUS_DONE && out && !is_accepted(folder, error))
        status = STATUS_USAGE;
    if (status == STATUS_DONE)
        status = survey_all(&survey, error);
    survey.results.seconds = (double)(host_now_ns() - began_ns) / (double)SECOND;
    return status == STATUS_DONE ? finish(folder, error) : status;
}

static int run(Error *error) {
    static ResultsFolder folder;
    static Path traces;
    if (!read_scenarios(error))
        return STATUS_USAGE;
    if (table)
        return markdown_print(&survey.behaviours, table, error) ? STATUS_DONE : STATUS_USAGE;
    catch_stop_signals(true);
    if (out && !results_folder_open(&folder, out, "catalogue", error))
        return STATUS_USAGE;
    traces = path("%s/traces", folder.partial.s);
    survey.traces = out ? traces.s : NULL;
    int status = run_into(&folder, error);
    if (out && status != STATUS_DONE)
        remove_folder(folder.partial.s);
    return status;
}

int main(int argc, char **argv) {
    int status = STATUS_DONE;
    if (!parse(argc, argv, &status))
        return status;
    Error error;
    status = run(&error);
    if (status == STATUS_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&error, "cannot print: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    if (status != STATUS_DONE) {
        fputs("catalogue: ", stderr);
        print_plain(stderr, error.message);
        fputs(status == STATUS_NO_GPU ? "\nWithout a GPU, use --predict.\n" : "\n", stderr);
    }
    behaviours_free(&survey.behaviours);
    return status;
}
