#include "survey.h"

#include "commands/child.h"
#include "commands/measure.h"
#include "explain/explain.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const About about = {
    .name = "catalogue",
    .position = 1000,
    .title = "The catalogue",
    .question = "Does this GPU show what people have reported, and do their fixes work?",
    .meaning = "Each scenario reduces a public report to a few calls, and is run as reported and "
               "again with the fix. One that does not reproduce does not refute its report: the "
               "GPU, the driver or the system may differ, or the reduction may miss what mattered.",
    .keys = "scenario,case,source,main_cause",
    .metrics = TRIAL_METRICS,
};

static const char probe[] = "kernel default 4ms\nexpect returns default 2ms\n";

static bool take_gpu(const Trial *trial, Results *results, Error *error) {
    const char *lacking = read_gpu(&trial->trace.meta, &results->gpu);
    if (lacking)
        return FAIL(error, "the GPU's trace has no usable %s", lacking);
    results->gpu.launches_block = case_spread(&trial->runs, MET).median < 1;
    Finding blocking = {.id = "launches-return",
                        .verdict = NOT_SEEN,
                        .control = true,
                        .unit = "",
                        .expected = text("A launch returns before its kernel ends."),
                        .measured =
                            text("Here %s, so no behaviour can be judged.", why_launches_block())};
    return !results->gpu.launches_block || results_add_finding(results, &blocking, error);
}

int survey_start(Survey *survey, Error *error) {
    static Scenario scenario;
    const Pairs no_settings = {0};
    Trial trial = {.scenario = &scenario};
    survey->results.about = &about;
    survey->results.predicted = survey->bench.gpu != NULL;
    int status = scenario_parse(&scenario, "one kernel", probe, &no_settings, error)
                     ? trial_run(&trial, &survey->bench, probe, &no_settings, error)
                     : STATUS_FAILED;
    if (status == STATUS_DONE && !take_gpu(&trial, &survey->results, error))
        status = STATUS_FAILED;
    survey->disturbance = text("%s", trace_disturbance(&trial.trace));
    trace_free(&trial.trace);
    scenario_free(&scenario);
    return status;
}

static bool keep_trace(const Survey *survey, const Behaviour *behaviour, Side side, Trace *trace,
                       Error *error) {
    const char *second = behaviour->fields[CONTROL].s[0] ? "Control" : "With the fix";
    Path file = path("%s/%s-%s.csv", survey->traces, behaviour->name.s, side_names[side]);
    return pairs_set(&trace->meta, "label", side == BROKEN ? "As reported" : second, error) &&
           trace_write(trace, file.s, error);
}

static bool keep_case(Survey *survey, const Behaviour *behaviour, Side side, Trial *trial,
                      Error *error) {
    Explanation why = {0};
    bool ok = explain(&trial->trace, trace_work(&trial->trace, 0)->device, &why, error);
    Text key = text("%s,%s,%s,%s", behaviour->name.s, side_names[side],
                    pairs_get(&trial->trace.meta, "source"), causes[why.main_cause].id);
    explanation_free(&why);
    Case *added = ok ? results_add_case(&survey->results, key.s, trial->runs.repeats, error) : NULL;
    if (!added)
        return false;
    memcpy(added->samples, trial->runs.samples, sizeof added->samples);
    return !survey->traces || keep_trace(survey, behaviour, side, &trial->trace, error);
}

static Text remark_on(const Behaviour *behaviour, const Trial *trials, const Gpu *gpu) {
    Spread slower =
        ratio(case_spread(&trials[BROKEN].runs, SPAN), case_spread(&trials[FIXED].runs, SPAN));
    if (gpu->launches_block)
        return text("Kernels ran one at a time.");
    if (behaviour->slower == 0)
        return text("%s", "");
    Text range = slower.q3 - slower.q1 < 0.005 ? text("%s", "")
                                               : text(" (%.2f to %.2f)", slower.q1, slower.q3);
    return text("As reported it takes %.2f%s times as long; the symptom needs %g or more.",
                slower.median, range.s, behaviour->slower);
}

static bool keep_pair(Survey *survey, const Behaviour *behaviour, Trial *trials,
                      BehaviourResult *outcome, Error *error) {
    const Gpu *gpu = &survey->results.gpu;
    outcome->ruling = outcome_of(behaviour, &trials[BROKEN].runs, &trials[FIXED].runs, gpu);
    outcome->remark = remark_on(behaviour, trials, gpu);
    for (Side side = BROKEN; side < SIDE_COUNT; side++) {
        outcome->span_ns[side] = case_spread(&trials[side].runs, SPAN).median;
        outcome->found[side] = trials[side].found;
        if (!keep_case(survey, behaviour, side, &trials[side], error))
            return false;
    }
    const char *name = behaviour->name.s;
    Plot plot = {.name = name,
                 .script = "timeline",
                 .data = text("%s-%s %s-%s", name, side_names[BROKEN], name, side_names[FIXED]),
                 .x_label = "",
                 .y_label = "",
                 .title = behaviour->fields[TITLE].s,
                 .caption = "Both cases have one time scale."};
    return results_add_plot(&survey->results, &plot, error);
}

static bool add_finding(Results *results, const Behaviour *behaviour,
                        const BehaviourResult *outcome, Error *error) {
    const double *spans = outcome->span_ns;
    Text figures = text("The span is %s as reported and %s %s.%s%s", time_text(spans[BROKEN]).s,
                        time_text(spans[FIXED]).s,
                        behaviour->fields[CONTROL].s[0] ? "in the control" : "with the fix",
                        outcome->remark.s[0] ? " " : "", outcome->remark.s);
    Finding finding = {.id = behaviour->name.s,
                       .verdict = outcome_verdict(outcome->ruling),
                       .value = spans[BROKEN] / spans[FIXED],
                       .unit = "times",
                       .expected = behaviour->fields[TITLE],
                       .measured =
                           text("%s%s. %s", results->predicted ? "predicted: " : "",
                                outcome_name(outcome->ruling),
                                outcome->ruling == NOT_RUN ? outcome->remark.s : figures.s)};
    finding.measured.s[0] = (char)toupper((unsigned char)finding.measured.s[0]);
    return results_add_finding(results, &finding, error);
}

/* A message names the file by its path, which is no business of results that are shared. */
static Text reason_to_skip(const Behaviour *behaviour, const Error *error) {
    const char *file = strstr(error->message, behaviour->file.s);
    return file ? text("%s.scn%s.", behaviour->name.s, file + strlen(behaviour->file.s))
                : text("%s.", error->message);
}

static int try_case(const Survey *survey, Behaviour *behaviour, Side side, Trial *trial,
                    Error *error) {
    trial->scenario = &behaviour->cases[side];
    int status =
        trial_run(trial, &survey->bench, behaviour->source, &behaviour->settings[side], error);
    const char *gpu = pairs_get(&trial->trace.meta, "gpu");
    if (status != STATUS_DONE || strcmp(gpu, survey->results.gpu.name) == 0)
        return status;
    error_set(error, "It chooses another GPU, %s", gpu);
    return STATUS_USAGE;
}

static bool try_behaviour(Survey *survey, Behaviour *behaviour, BehaviourResult *outcome,
                          Error *error) {
    Trial trials[SIDE_COUNT] = {0};
    int status = STATUS_DONE;
    for (Side side = BROKEN; status == STATUS_DONE && side < SIDE_COUNT; side++)
        status = try_case(survey, behaviour, side, &trials[side], error);
    if (status == STATUS_USAGE)
        *outcome = (BehaviourResult){
            .ruling = NOT_RUN, .span_ns = {NAN, NAN}, .remark = reason_to_skip(behaviour, error)};
    bool ok = status == STATUS_USAGE ||
              (status == STATUS_DONE && keep_pair(survey, behaviour, trials, outcome, error));
    for (Side side = BROKEN; side < SIDE_COUNT; side++) {
        if (trace_disturbance(&trials[side].trace)[0])
            survey->disturbance = text("%s", trace_disturbance(&trials[side].trace));
        trace_free(&trials[side].trace);
    }
    return ok;
}

/* A rival that was seen once may have come and gone unseen during the other behaviours. */
static bool add_findings(Survey *survey, Error *error) {
    Results *results = &survey->results;
    for (size_t i = 0; i < survey->behaviours.count; i++) {
        BehaviourResult *outcome = &survey->outcomes[i];
        if (survey->disturbance.s[0] && outcome->ruling != NOT_RUN) {
            outcome->ruling = UNDECIDED;
            outcome->remark = survey->disturbance;
        }
        if (!add_finding(results, &survey->behaviours.items[i], outcome, error))
            return false;
    }
    return results->predicted || results_add_disturbance(results, survey->disturbance.s, error);
}

int survey_all(Survey *survey, Error *error) {
    for (size_t i = 0; i < survey->behaviours.count; i++) {
        Behaviour *behaviour = &survey->behaviours.items[i];
        bool ok = try_behaviour(survey, behaviour, &survey->outcomes[i], error);
        if (!not_stopped(error))
            return STATUS_FAILED;
        if (!ok) {
            error_set(error, "%s: %s", behaviour->name.s, error->message);
            return STATUS_FAILED;
        }
    }
    return add_findings(survey, error) ? STATUS_DONE : STATUS_FAILED;
}
