#include "case_run.h"

#include "overlap.h"
#include "scenario/outcome.h"

#include <stdlib.h>

/* Met if all expectations are. */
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

bool case_describe(const CaseRun *run, Text *sentence, Error *error) {
    Judgement judgement;
    bool ok = judge(run->scenario, &run->median, &judgement, error);
    *sentence = judgement.found;
    return ok;
}

static Verdict is_slower(const Case *broken, const Case *fixed, double min_ratio, int64_t tick_ns) {
    Spread base = case_spread(fixed, METRIC_SPAN);
    return if_resolved(at_least(ratio(case_spread(broken, METRIC_SPAN), base), min_ratio),
                       (min_ratio - 1) * base.q1, tick_ns);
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
    return cure == CONFIRMED ? OUTCOME_CURED : OUTCOME_NOT_CURED;
}
