#include "trial.h"

#include "commands/measure.h"
#include "model/predict.h"
#include "overlap.h"

#include <stdlib.h>
#include <string.h>

/* Met if all expectations are. */
static bool judge(const Scenario *scenario, const Trace *trace, Judgement *all, Error *error) {
    int64_t tick_ns = 1;
    parse_integer(pairs_get(&trace->meta, "timer_tick_ns"), &tick_ns);
    Times *times = unknown_times(scenario);
    bool ok = times ? outcome_from_trace(scenario, trace, times, error) : OUT_OF_MEMORY(error);
    *all = (Judgement){.met = true};
    for (int e = 0; ok && all->met && e < scenario->expectation_count; e++) {
        Judgement one;
        ok = outcome_judge(scenario, times, &scenario->expectations[e], tick_ns, &one, error);
        if (ok && (e == 0 || !one.met))
            *all = (Judgement){one.met, text("\u201Cexpect %s\u201D is %s: %s.",
                                             scenario->expectations[e].words,
                                             one.met ? "met" : "not met", one.found.s)};
    }
    free(times);
    return ok;
}

static bool add_repeat(const Trace *trace, int repeat, void *context, Error *error) {
    Trial *trial = context;
    OverlapMetrics figures;
    Judgement judgement;
    if (!overlap_exact(trace, trace_work(trace, 0)->device, &figures, error) ||
        !judge(trial->scenario, trace, &judgement, error))
        return false;
    const int64_t values[METRIC_COUNT] = {figures.span_ns, figures.busy_ns, figures.overlap_ns,
                                          figures.peak, judgement.met};
    for (int m = 0; m < METRIC_COUNT; m++)
        trial->runs.samples[m][repeat] = (double)values[m];
    trial->runs.repeats = repeat + 1;
    return true;
}

static int predict(Trial *trial, const Bench *bench, Error *error) {
    int status = predict_trace(trial->scenario, bench->gpu, &trial->trace, error);
    if (status != STATUS_DONE)
        return status;
    return add_repeat(&trial->trace, 0, trial, error) ? STATUS_DONE : STATUS_FAILED;
}

static int measure(Trial *trial, const Bench *bench, const char *source, const Pairs *settings,
                   Error *error) {
    const Measurement measurement = {.name = trial->scenario->name,
                                     .source = source,
                                     .settings = settings,
                                     .device = bench->device,
                                     .repeats = bench->repeats,
                                     .quiet = true,
                                     .inspect = add_repeat,
                                     .context = trial};
    int status = measure_scenario(&measurement, &trial->trace, error);
    /* Only the runner's CUDA calls find out that the GPU's memory is too small. */
    if (status != STATUS_FAILED || !strstr(error->message, "cudaErrorMemoryAllocation"))
        return status;
    error_set(error, "There is too little free memory on the GPU or the host");
    return STATUS_USAGE;
}

int trial_run(Trial *trial, const Bench *bench, const char *source, const Pairs *settings,
              Error *error) {
    int status =
        bench->gpu ? predict(trial, bench, error) : measure(trial, bench, source, settings, error);
    Judgement median;
    if (status != STATUS_DONE)
        return status;
    if (!judge(trial->scenario, &trial->trace, &median, error))
        return STATUS_FAILED;
    trial->found = median.found;
    return STATUS_DONE;
}
