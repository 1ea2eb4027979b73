#include "measure.h"

#include "overlap.h"
#include "process.h"
#include "results.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Measurement *wanted;
    Path runner, folder;
} RunnerJob;

static bool find_runner(Path *runner, Error *error) {
    *runner = path("%s/scenario_runner", own_folder().s);
    return access(runner->s, X_OK) == 0 ||
           FAIL(error,
                "needs an NVIDIA GPU and a build with the CUDA toolkit, and %s is not there. "
                "'streamscope predict' needs neither",
                runner->s);
}

/* A runner that fails has said why, so unless that was captured the error stays empty. */
static int runner_status(const ChildProcess *runner, Error *error) {
    static const char speaker[] = "streamscope run: ";
    error->message[0] = '\0';
    if (runner->signal == SIGALRM) {
        error_set(error, "the GPU or its driver stopped answering");
    } else if (runner->signal) {
        if (not_stopped(error))
            error_set(error, "the measuring process died: %s", strsignal(runner->signal));
    } else if (runner->status != STATUS_DONE && runner->captured) {
        const char *start = strstr(runner->captured, speaker);
        start = start ? start + strlen(speaker) : runner->captured;
        error_set(error, "%.*s", (int)strcspn(start, "\n"),
                  start[0] ? start : "the measuring process failed");
    }
    return runner->signal ? STATUS_FAILED : runner->status;
}

static int start_runner(const RunnerJob *run, int first, Error *error) {
    const Measurement *wanted = run->wanted;
    const Pairs *settings = wanted->settings;
    const Path fixed[] = {run->runner,
                          path("--out=%s", run->folder.s),
                          path("--first=%d", first),
                          path("--last=%d", wanted->repeats),
                          path("--device=%d", wanted->device),
                          path("--name=%s", wanted->name),
                          path("%s/scenario", run->folder.s)};
    Path *sets = calloc(settings->count + 1, sizeof *sets);
    const char **words =
        (const char **)calloc(COUNT_OF(fixed) + settings->count + 1, sizeof *words);
    for (int i = 0; words && i < COUNT_OF(fixed); i++)
        words[i] = fixed[i].s;
    for (size_t i = 0; words && sets && i < settings->count; i++) {
        sets[i] = path("--set=%s=%s", settings->items[i].key, settings->items[i].value);
        words[COUNT_OF(fixed) + i] = sets[i].s;
    }
    ChildProcess runner = {.words = words, .errors = wanted->quiet ? CHILD_CAPTURE : CHILD_INHERIT};
    bool ran = ((words && sets) || OUT_OF_MEMORY(error)) && process_run(&runner, error);
    int status = ran ? runner_status(&runner, error) : STATUS_FAILED;
    free(runner.captured);
    free((void *)words);
    free(sets);
    return status;
}

static Path repeat_file(const RunnerJob *run, int repeat) {
    return path("%s/%d.csv", run->folder.s, repeat);
}

const char *trace_disturbance(const Trace *trace) {
    return pairs_get(&trace->meta, "warning_disturbed");
}

static bool keep_median(const RunnerJob *run, Trace *median, Error *error) {
    const Measurement *wanted = run->wanted;
    double spans[MAX_REPEATS] = {0};
    Text disturbance = text("%s", ""); /* of any repeat */
    for (int r = 0; r < wanted->repeats; r++) {
        Trace trace = {0};
        OverlapMetrics metrics;
        bool ok = trace_read(&trace, repeat_file(run, r + 1).s, error) &&
                  overlap_exact(&trace, wanted->device, &metrics, error) &&
                  (!wanted->inspect || wanted->inspect(&trace, r, wanted->context, error));
        if (!disturbance.s[0])
            disturbance = text("%s", trace_disturbance(&trace));
        trace_free(&trace);
        if (!ok)
            return false;
        spans[r] = (double)metrics.span_ns;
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
static int measure_in_folder(const RunnerJob *run, Trace *median, Error *error) {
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
    RunnerJob run = {.wanted = measurement};
    if (!find_runner(&run.runner, error))
        return STATUS_NO_GPU;
    if (!make_scratch_folder(&run.folder, error))
        return STATUS_FAILED;
    int status = measure_in_folder(&run, median, error);
    remove_folder(run.folder.s);
    return status;
}
