#include "measure.h"

#include "child.h"
#include "overlap.h"
#include "results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Measurement *wanted;
    Path runner, folder;
} Run;

static bool find_runner(Path *runner, Error *error) {
    *runner = path("%s/scenario_runner", own_folder().s);
    return access(runner->s, X_OK) == 0 ||
           FAIL(error,
                "needs an NVIDIA GPU and a build with the CUDA toolkit, and %s is not there. "
                "'streamscope predict' needs neither",
                runner->s);
}

static void take_complaint(const char *log, Error *error) {
    static const char speaker[] = "streamscope run: ";
    char *said = NULL;
    size_t size = 0;
    if (!read_file(log, &said, &size, error))
        return;
    const char *start = strstr(said, speaker);
    start = start ? start + strlen(speaker) : said;
    error_set(error, "%.*s", (int)strcspn(start, "\n"),
              start[0] ? start : "the measuring process failed");
    free(said);
}

/* A runner that fails has said why, so unless it is quiet the error stays empty. */
static int start_runner(const Run *run, int first, Error *error) {
    const Measurement *wanted = run->wanted;
    const Pairs *settings = wanted->settings;
    Path *words = calloc(settings->count + 7, sizeof *words);
    if (!words) {
        error_set(error, "out of memory");
        return STATUS_FAILED;
    }
    size_t count = 0;
    words[count++] = run->runner;
    words[count++] = path("--out=%s", run->folder.s);
    words[count++] = path("--first=%d", first);
    words[count++] = path("--last=%d", wanted->repeats);
    words[count++] = path("--device=%d", wanted->device);
    words[count++] = path("--name=%s", wanted->name);
    words[count++] = path("%s/scenario", run->folder.s);
    for (size_t i = 0; i < settings->count; i++)
        words[count++] = path("--set=%s=%s", settings->items[i].key, settings->items[i].value);
    Path log = path("%s/log", run->folder.s);
    error->message[0] = '\0';
    int status = child_run(words, count, NULL, wanted->quiet ? log.s : NULL, error);
    if (status != STATUS_DONE && wanted->quiet && !error->message[0])
        take_complaint(log.s, error);
    free(words);
    return status;
}

static Path repeat_file(const Run *run, int repeat) {
    return path("%s/%d.csv", run->folder.s, repeat);
}

const char *trace_disturbance(const Trace *trace) {
    return pairs_get(&trace->meta, "warning_disturbed");
}

static bool keep_median(const Run *run, Trace *median, Error *error) {
    const Measurement *wanted = run->wanted;
    double spans[MAX_REPEATS] = {0};
    Text disturbance = text("%s", ""); /* of any repeat */
    for (int r = 0; r < wanted->repeats; r++) {
        Trace trace = {0};
        OverlapMetrics figures;
        bool ok = trace_read(&trace, repeat_file(run, r + 1).s, error) &&
                  overlap_exact(&trace, wanted->device, &figures, error) &&
                  (!wanted->inspect || wanted->inspect(&trace, r, wanted->context, error));
        if (!disturbance.s[0])
            disturbance = text("%s", trace_disturbance(&trace));
        trace_free(&trace);
        if (!ok)
            return false;
        spans[r] = (double)figures.span_ns;
    }
    int middle = (int)median_index(spans, (size_t)wanted->repeats);
    Spread spread = spread_of(spans, (size_t)wanted->repeats);
    return trace_read(median, repeat_file(run, middle + 1).s, error) &&
           (!disturbance.s[0] || trace_warn(median, "disturbed", disturbance.s, error)) &&
           pairs_set_number(&median->meta, "repeats", wanted->repeats, error) &&
           pairs_set_number(&median->meta, "q1_span_ns", spread.q1, error) &&
           pairs_set_number(&median->meta, "q3_span_ns", spread.q3, error);
}

/* A process has only so many cold kernels, so it may leave some repeats to the next. */
static int measure_in_folder(const Run *run, Trace *median, Error *error) {
    const char *source = run->wanted->source;
    if (!write_file(path("%s/scenario", run->folder.s).s, source, strlen(source), error))
        return STATUS_FAILED;
    for (int repeat = 1; repeat <= run->wanted->repeats && not_stopped(error); repeat++) {
        int status = path_exists(repeat_file(run, repeat).s) ? STATUS_DONE
                                                             : start_runner(run, repeat, error);
        if (status != STATUS_DONE)
            return status;
    }
    return not_stopped(error) && keep_median(run, median, error) ? STATUS_DONE : STATUS_FAILED;
}

int measure_scenario(const Measurement *measurement, Trace *median, Error *error) {
    Run run = {.wanted = measurement};
    if (!find_runner(&run.runner, error))
        return STATUS_NO_GPU;
    if (!make_scratch_folder(&run.folder, error))
        return STATUS_FAILED;
    int status = measure_in_folder(&run, median, error);
    remove_folder(run.folder.s);
    return status;
}
