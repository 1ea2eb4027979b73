#include "catalogue_run.h"

#include "explain/explain.h"
#include "overlap.h"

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
    .metrics = "span_ns,busy_ns,overlap_ns,peak,met",
};

const char launch_check_scenario[] = "kernel default 4ms\nexpect returns default 2ms\n";

/* Met if all expectations are. Its sentence is of the first unmet one, or else of the first. */
static bool judge(const Scenario *scenario, const Trace *trace, Judgement *all, Error *error) {
    Judgement each[MAX_EXPECTATIONS];
    bool ok = outcome_judge(scenario, trace, each, error);
    *all = (Judgement){.met = true};
    for (int e = 0; ok && all->met && e < scenario->expectation_count; e++)
        if (e == 0 || !each[e].met)
            *all = (Judgement){each[e].met, text("\u201Cexpect %s\u201D is %s: %s.",
                                                 scenario->expectations[e].words,
                                                 each[e].met ? "met" : "not met", each[e].found.s)};
    return ok;
}

bool case_add_repeat(const Trace *trace, int repeat, void *case_run, Error *error) {
    CaseRun *run = case_run;
    OverlapMetrics metrics;
    Judgement judgement;
    if (!overlap_exact(trace, trace_work(trace, 0)->device, &metrics, error) ||
        !judge(run->scenario, trace, &judgement, error))
        return false;
    const int64_t values[] = {metrics.span_ns, metrics.busy_ns, metrics.overlap_ns, metrics.peak,
                              judgement.met};
    for (int m = 0; m < COUNT_OF(values); m++)
        run->metrics.samples[m][repeat] = (double)values[m];
    run->metrics.repeats = repeat + 1;
    return true;
}

static Verdict is_slower(const Case *broken, const Case *fixed, double min_ratio, int64_t tick_ns) {
    Spread base = case_spread(fixed, METRIC_SPAN);
    return if_resolved(at_least(ratio(case_spread(broken, METRIC_SPAN), base), min_ratio),
                       fabs(min_ratio - 1) * base.q1, tick_ns);
}

Outcome behaviour_outcome(const Behaviour *behaviour, const Case *broken, const Case *fixed,
                          const Gpu *gpu) {
    Verdict symptom = at_least(case_spread(broken, METRIC_MET), 1);
    Verdict cure = at_least(case_spread(fixed, METRIC_MET), 1);
    if (behaviour->slower > 0)
        symptom = both(symptom, is_slower(broken, fixed, behaviour->slower, gpu->tick_ns));
    if (gpu->launches_block || symptom == INCONCLUSIVE)
        return OUTCOME_INCONCLUSIVE;
    if (symptom == NOT_SEEN)
        return OUTCOME_NOT_REPRODUCED;
    /* A control that shows the symptom too leaves open what brought it about. */
    if (behaviour->fields[FIELD_CONTROL].s[0])
        return cure == CONFIRMED ? OUTCOME_NO_FIX : OUTCOME_INCONCLUSIVE;
    if (cure == INCONCLUSIVE)
        return OUTCOME_INCONCLUSIVE;
    bool faster = fix_is_faster(case_spread(broken, METRIC_SPAN).median,
                                case_spread(fixed, METRIC_SPAN).median);
    return cure == CONFIRMED && faster ? OUTCOME_CURED : OUTCOME_NOT_CURED;
}

bool catalogue_start(CatalogueRun *run, const CaseRun *launch_check, Error *error) {
    Results *results = &run->results;
    results->about = &about;
    const char *lacking = read_gpu(&launch_check->median.meta, &results->gpu);
    if (lacking)
        return FAIL(error, "the GPU's trace has no usable %s", lacking);
    results->gpu.launches_block = case_spread(&launch_check->metrics, METRIC_MET).median < 1;
    Finding blocking = {.id = "launches-return",
                        .verdict = NOT_SEEN,
                        .control = true,
                        .unit = "",
                        .expected = text("A launch returns before its kernel ends."),
                        .measured =
                            text("Here %s, so no behaviour can be judged.", why_launches_block())};
    return !results->gpu.launches_block || results_add_finding(results, &blocking, error);
}

static bool add_case(Results *results, const Behaviour *behaviour, CaseKind kind, CaseRun *run,
                     Error *error) {
    Trace *trace = &run->median;
    Explanation explanation = {0};
    bool ok = explain(trace, trace_work(trace, 0)->device, &explanation, error);
    Text key = text("%s,%s,%s,%s", behaviour->name.s, case_names[kind],
                    pairs_get(&trace->meta, "source"), causes[explanation.main_cause].id);
    explanation_free(&explanation);
    Case *added = ok ? results_add_case(results, key.s, run->metrics.repeats, error) : NULL;
    if (!added)
        return false;
    memcpy(added->samples, run->metrics.samples, sizeof added->samples);
    return pairs_set(&trace->meta, "label", case_label(kind, behaviour->fields[FIELD_CONTROL].s),
                     error);
}

static Text remark_on(const Behaviour *behaviour, const Spread spans[CASE_COUNT], const Gpu *gpu) {
    Spread slower = ratio(spans[CASE_BROKEN], spans[CASE_FIXED]);
    if (gpu->launches_block)
        return text("Kernels ran one at a time.");
    if (behaviour->slower == 0)
        return text("%s", "");
    Text range = slower.q3 - slower.q1 < 0.005 ? text("%s", "")
                                               : text(" (%.2f to %.2f)", slower.q1, slower.q3);
    return text("As reported it takes %.2f%s times as long; the symptom needs %g or more.",
                slower.median, range.s, behaviour->slower);
}

bool catalogue_add(CatalogueRun *run, size_t behaviour, CaseRun cases[CASE_COUNT], Error *error) {
    const Behaviour *added = &run->behaviours.items[behaviour];
    BehaviourResult *result = &run->by_behaviour[behaviour];
    const Gpu *gpu = &run->results.gpu;
    Spread spans[CASE_COUNT];
    for (CaseKind kind = CASE_BROKEN; kind < CASE_COUNT; kind++) {
        spans[kind] = case_spread(&cases[kind].metrics, METRIC_SPAN);
        result->span_ns[kind] = spans[kind].median;
        if (!judge(cases[kind].scenario, &cases[kind].median, &result->judgements[kind], error) ||
            !add_case(&run->results, added, kind, &cases[kind], error))
            return false;
    }
    result->outcome =
        behaviour_outcome(added, &cases[CASE_BROKEN].metrics, &cases[CASE_FIXED].metrics, gpu);
    result->remark = result->outcome == OUTCOME_NOT_CURED && result->judgements[CASE_FIXED].met
                         ? text("The symptom is gone, but the fix is no faster.")
                         : remark_on(added, spans, gpu);
    const char *name = added->name.s;
    Plot plot = {
        .name = name,
        .script = "timeline",
        .data = text("%s-%s %s-%s", name, case_names[CASE_BROKEN], name, case_names[CASE_FIXED]),
        .x_label = "",
        .y_label = "",
        .title = added->fields[FIELD_TITLE].s,
        .caption = "Both cases have one time scale."};
    return results_add_plot(&run->results, &plot, error);
}

/* A message names the file by its path, which is no business of results that are shared. */
void catalogue_skip(CatalogueRun *run, size_t behaviour, const char *reason) {
    const Behaviour *skipped = &run->behaviours.items[behaviour];
    const char *file = strstr(reason, skipped->file.s);
    Text remark = file ? text("%s.scn%s.", skipped->name.s, file + strlen(skipped->file.s))
                       : text("%s.", reason);
    run->by_behaviour[behaviour] =
        (BehaviourResult){.outcome = OUTCOME_SKIPPED, .span_ns = {NAN, NAN}, .remark = remark};
}

static bool add_finding(Results *results, const Behaviour *behaviour, const BehaviourResult *result,
                        Error *error) {
    const double *spans = result->span_ns;
    Text details = text("The span is %s as reported and %s %s.%s%s",
                        time_text(spans[CASE_BROKEN]).s, time_text(spans[CASE_FIXED]).s,
                        behaviour->fields[FIELD_CONTROL].s[0] ? "in the control" : "with the fix",
                        result->remark.s[0] ? " " : "", result->remark.s);
    Finding finding = {.id = behaviour->name.s,
                       .verdict = outcomes[result->outcome].verdict,
                       .value = spans[CASE_BROKEN] / spans[CASE_FIXED],
                       .unit = "times",
                       .expected = behaviour->fields[FIELD_TITLE],
                       .measured =
                           text("%s%s. %s", results->predicted ? "predicted: " : "",
                                outcomes[result->outcome].label,
                                result->outcome == OUTCOME_SKIPPED ? result->remark.s : details.s)};
    finding.measured.s[0] = (char)toupper((unsigned char)finding.measured.s[0]);
    return results_add_finding(results, &finding, error);
}

/* Another process that was seen once may have come and gone unseen during other behaviours. */
bool catalogue_finish(CatalogueRun *run, Error *error) {
    Results *results = &run->results;
    for (size_t i = 0; i < run->behaviours.count; i++) {
        BehaviourResult *result = &run->by_behaviour[i];
        if (run->disturbance.s[0] && result->outcome != OUTCOME_SKIPPED) {
            result->outcome = OUTCOME_INCONCLUSIVE;
            result->remark = run->disturbance;
        }
        if (!add_finding(results, &run->behaviours.items[i], result, error))
            return false;
    }
    return results->predicted || results_add_disturbance(results, run->disturbance.s, error);
}
