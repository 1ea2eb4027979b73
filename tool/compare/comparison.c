/* Judges the curves and the verdicts, and sums up each sweep.
 *
 * Curves cover every case and metric, so that an experiment without key metrics is compared too.
 * They have no better direction, and of thousands of values some always stray: so much is asked
 * of a change, and only whole curves are spoken of. */
#include "sweep_set.h"

#include <math.h>
#include <string.h>

static const double usual_size = 25;      /* percent */
static const double drift_in_spreads = 3; /* what varies within a process varies more between two */
static const double host_drift = 300;     /* percent, for what the repeats show to be unsteady */
static const double unsteady = 0.02;      /* as noise */
static const double min_ns = 10 * US;     /* a few host calls */
static const double min_share = 0.1;

/* What is too little to speak of. A count may be off by one, unless it is a yes or no. */
static double floor_of(const char *metric, const MetricReading *from, const MetricReading *to) {
    if (ends_with(metric, "_ns"))
        return min_ns;
    if (ends_with(metric, "_share"))
        return min_share;
    double smaller = fmin(from->spread.median, to->spread.median);
    return smaller >= 2 && smaller == floor(smaller) ? 1 : 0;
}

static ChangeKind judge_case(const SweepSet *set, Change change, const MetricReading *from,
                             const MetricReading *to) {
    if (!from->trusted || !to->trusted)
        return CHANGE_NOISY;
    double size = step_of_percent(set->threshold > 0 ? set->threshold : usual_size);
    if (fabs(change.step) <= size)
        return CHANGE_SAME;
    change.noise *= drift_in_spreads;
    if (change_between(from->spread, to->spread, 0).noise > unsteady)
        change.noise = fmax(change.noise, step_of_percent(host_drift));
    return change_kind_of(change, size, NO_DIRECTION);
}

bool find_middle_sweep(const SweepSet *set, size_t *middle) {
    const double *values = set->scratch;
    double *copy = memcpy(set->scratch + set->count, values, set->count * sizeof *values);
    double median = quantile(copy, set->count, 0.5);
    size_t count = 0;
    for (size_t s = set->count; s-- > 0;) {
        count += isnan(values[s]) ? 0 : 1;
        *middle = values[s] == median ? s : *middle;
    }
    return count >= 3;
}

/* A quarter of its cases decide what a curve did. */
static void add_case(const SweepSet *set, CurveDelta *delta, const ComparedCase *compared,
                     const CaseReadings *metric, size_t reference, size_t sweep) {
    const MetricReading *from = &metric->by_sweep[reference];
    const MetricReading *to = &metric->by_sweep[sweep];
    if (!readings_match(from, to))
        return;
    Change change = change_between(from->spread, to->spread, floor_of(metric->name, from, to));
    ChangeKind kind = judge_case(set, change, from, to);
    delta->shared++;
    delta->noisy += kind == CHANGE_NOISY;
    delta->moved += kind == CHANGE_MOVED;
    if (kind == CHANGE_MOVED && fabs(change.step) > fabs(delta->step)) {
        delta->example = compared;
        delta->step = change.step;
        delta->from = from->spread.median;
        delta->to = to->spread.median;
    }
    if (4 * delta->moved >= delta->shared)
        delta->kind = CHANGE_MOVED;
    else
        delta->kind =
            4 * (delta->moved + delta->noisy) >= delta->shared ? CHANGE_NOISY : CHANGE_SAME;
}

static bool add_to_curve(SweepSet *set, ComparedCurve **link, const ComparedCase *compared,
                         const CaseReadings *metric) {
    const char *group = compared->keys.count > 0 ? compared->keys.items[0].value : "";
    FIND_OR_ADD(set, link,
                strcmp((*link)->metric, metric->name) == 0 && strcmp((*link)->group, group) == 0);
    if (!*link)
        return false;
    (*link)->metric = metric->name;
    (*link)->group = group;
    const MetricReading *readings = metric->by_sweep;
    for (size_t s = 0; s < set->count; s++)
        set->scratch[s] = readings[s].trusted ? readings[s].spread.median : (double)NAN;
    size_t middle = 0;
    bool has_middle = find_middle_sweep(set, &middle);
    for (size_t s = 0; s < set->count; s++) {
        CurveDelta *against = (*link)->by_sweep[s];
        if (s > 0)
            add_case(set, &against[AGAINST_BASELINE], compared, metric, 0, s);
        if (has_middle)
            add_case(set, &against[AGAINST_REST], compared, metric, middle, s);
    }
    return true;
}

static bool says(const ComparedFinding *finding, size_t sweep, Verdict verdict) {
    return finding->by_sweep[sweep].measured && finding->by_sweep[sweep].verdict == verdict;
}

/* Whether the sweep has the GPU model of the baseline, or of most sweeps. */
static bool has_model_of(const SweepSet *set, size_t sweep, SweepReference reference) {
    size_t alike = 0;
    for (size_t s = 0; reference == AGAINST_REST && s < set->count; s++)
        alike += is_same_model(set, sweep, s);
    return reference == AGAINST_REST ? 2 * alike > set->count : is_same_model(set, sweep, 0);
}

bool is_regression(const SweepSet *set, const KeyMetric *metric, size_t sweep,
                   SweepReference reference) {
    return metric->by_sweep[sweep].against[reference].kind == CHANGE_WORSE &&
           is_same_model(set, sweep, reference == AGAINST_REST ? metric->middle : 0);
}

/* A metric near its limit can tip a verdict by chance, so a mismatch is a regression only if it
 * falls from confirmed to not seen and its experiment's samples moved too. In the catalogue
 * "confirmed" means that a reported problem is there, so losing it is none. */
static void judge_findings(SweepSet *set, const ComparedExperiment *experiment, size_t sweep,
                           SweepReference reference) {
    bool moved = false;
    for (ComparedCurve *curve = experiment->curves; curve; curve = curve->next) {
        ChangeKind kind = curve->by_sweep[sweep][reference].kind;
        moved |= kind == CHANGE_MOVED;
        curve->moved |= kind == CHANGE_MOVED;
        set->compared |= kind != CHANGE_UNSHARED;
    }
    for (ComparedFinding *f = experiment->findings; f; f = f->next) {
        bool held = reference == AGAINST_BASELINE
                        ? says(f, 0, CONFIRMED)
                        : f->answers >= 3 && 2 * f->counts[CONFIRMED] > f->answers;
        bool lost = held && moved && says(f, sweep, NOT_SEEN) &&
                    !stored_is_catalogue(experiment->first) && has_model_of(set, sweep, reference);
        set->sweeps[sweep].summary.lost_findings[reference] += lost;
        f->regression |= lost;
    }
}

static void count_verdicts(const SweepSet *set, ComparedFinding *finding) {
    for (size_t s = 0; s < set->count; s++) {
        if (!finding->by_sweep[s].measured)
            continue;
        size_t agreeing = finding->counts[finding->by_sweep[s].verdict]++;
        finding->mismatched |= agreeing < finding->answers++;
    }
}

/* A sweep is odd for lacking an experiment only where most have it. */
static void count_missing_results(const SweepSet *set, size_t sweep, SweepSummary *summary) {
    for (const ComparedExperiment *e = set->experiments; e; e = e->next) {
        ResultState state = e->by_sweep[sweep].state;
        if (state != RESULT_DISTURBED && state != RESULT_FAILED)
            continue;
        size_t tried = sweeps_with(set, e, RESULT_FAILED);
        summary->disturbed += state == RESULT_DISTURBED;
        bool gone = pairs_get(&set->sweeps[sweep].stored.missing, e->name)[0];
        summary->failed +=
            state == RESULT_FAILED && (gone || sweeps_with(set, e, RESULT_DISTURBED));
        summary->odd |= tried >= 3 && 2 * sweeps_with(set, e, RESULT_MEASURED) > tried;
    }
}

static void count_new_warnings(const SweepSet *set, size_t sweep, SweepSummary *summary) {
    for (HealthRule rule = RULE_THROTTLING; rule < RULE_COUNT; rule++) {
        if (!machine_warning(&set->sweeps[sweep], rule))
            continue;
        size_t warned = 0;
        for (size_t s = 0; s < set->count; s++)
            warned += machine_warning(&set->sweeps[s], rule) != NULL;
        bool is_rare = 2 * warned < set->count;
        summary->new_warnings += is_rare || !machine_warning(&set->sweeps[0], rule);
        summary->odd |= is_rare;
    }
}

static void summarize(SweepSet *set, size_t sweep) {
    SweepSummary *summary = &set->sweeps[sweep].summary;
    count_missing_results(set, sweep, summary);
    count_new_warnings(set, sweep, summary);
    summary->regression = summary->disturbed + summary->failed + summary->new_warnings > 0;
    for (SweepReference r = AGAINST_BASELINE; r < REFERENCE_COUNT; r++) {
        for (const KeyMetric *metric = set->key_metrics; metric; metric = metric->next) {
            ChangeKind kind = metric->by_sweep[sweep].against[r].kind;
            summary->metrics[r][kind] += metric->judged;
            summary->odd |= r == AGAINST_REST && change_kind_differs(kind) && !metric->split;
            summary->regression |= is_regression(set, metric, sweep, r);
        }
        for (const ComparedExperiment *e = set->experiments; e; e = e->next)
            judge_findings(set, e, sweep, r);
        summary->regression |= summary->lost_findings[r] > 0;
    }
    summary->odd |= summary->lost_findings[AGAINST_REST] > 0;
    set->regression |= summary->regression;
}

bool sweep_set_judge(SweepSet *set, double threshold, Error *error) {
    set->threshold = threshold;
    for (KeyMetric *metric = set->key_metrics; metric; metric = metric->next)
        if (!key_metric_judge(set, metric, error))
            return false;
    for (ComparedExperiment *e = set->experiments; e; e = e->next) {
        for (const ComparedCase *compared = e->cases; compared; compared = compared->next)
            for (const CaseReadings *metric = compared->metrics; metric; metric = metric->next)
                if (!add_to_curve(set, &e->curves, compared, metric))
                    return OUT_OF_MEMORY(error);
        for (ComparedFinding *finding = e->findings; finding; finding = finding->next)
            count_verdicts(set, finding);
    }
    for (size_t s = 0; s < set->count; s++)
        summarize(set, s);
    return true;
}
