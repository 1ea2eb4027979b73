/* Judges the curves and the verdicts, and sums up each sweep.
 *
 * Curves cover every case and metric, so that an experiment without key metrics is compared too.
 * They have no better direction, and of thousands of values some always stray: so much is asked
 * of a change, and only whole curves are spoken of. */
#include "comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double usual_size = 25;      /* percent */
static const double drift_in_spreads = 3; /* what varies within a process varies more between two */
static const double host_drift = 300;     /* percent, for what the repeats show to be unsteady */
static const double unsteady = 0.02;      /* as noise */
static const double min_ns = 10 * US;     /* a few host calls */
static const double min_share = 0.1;

static const char *group_of(const ComparedCase *compared) {
    return compared->keys.count > 0 ? compared->keys.items[0].value : "";
}

/* What is too little to speak of. A count may be off by one, unless it is a yes or no. */
static double floor_of(const char *metric, const MetricReading *from, const MetricReading *to) {
    if (ends_with(metric, "_ns"))
        return min_ns;
    if (ends_with(metric, "_share"))
        return min_share;
    double smaller = fmin(from->spread.median, to->spread.median);
    return smaller >= 2 && smaller == floor(smaller) ? 1 : 0;
}

static ChangeKind judge_case(const Comparison *comparison, Change change, const MetricReading *from,
                             const MetricReading *to) {
    if (!from->trusted || !to->trusted)
        return CHANGE_NOISY;
    double size = step_of_percent(comparison->threshold > 0 ? comparison->threshold : usual_size);
    if (fabs(change.step) <= size)
        return CHANGE_SAME;
    change.noise *= drift_in_spreads;
    if (change_between(from->spread, to->spread, 0).noise > unsteady)
        change.noise = fmax(change.noise, step_of_percent(host_drift));
    return change_kind_of(change, size, NO_DIRECTION);
}

/* The reading with the median value, or NULL for fewer than three. */
static const MetricReading *middle_reading(const MetricReading *readings, size_t sweeps,
                                           double *scratch) {
    size_t count = 0;
    for (size_t s = 0; s < sweeps; s++)
        if (readings[s].trusted)
            scratch[count++] = readings[s].spread.median;
    double median = quantile(scratch, count, 0.5);
    for (size_t s = 0; count >= 3 && s < sweeps; s++)
        if (readings[s].trusted && readings[s].spread.median == median)
            return &readings[s];
    return NULL;
}

/* A quarter of its cases decide what a curve did. */
static void add_case(const Comparison *comparison, CurveDelta *delta, const ComparedCase *compared,
                     const char *metric, const MetricReading *from, const MetricReading *to) {
    if (!from || !readings_match(from, to))
        return;
    Change change = change_between(from->spread, to->spread, floor_of(metric, from, to));
    ChangeKind kind = judge_case(comparison, change, from, to);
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

/* Finds or adds it, and returns NULL when memory runs out. */
static const ComparedCurve *place_curve(Comparison *comparison, ComparedCurve curve) {
    for (size_t i = comparison->curve_count; i-- > 0;) {
        const ComparedCurve *known = &comparison->curves[i];
        if (known->experiment == curve.experiment && strcmp(known->metric, curve.metric) == 0 &&
            strcmp(known->group, curve.group) == 0)
            return known;
    }
    ComparedCurve *grown = array_grow(comparison->curves, &comparison->curve_capacity,
                                      comparison->curve_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    comparison->curves = grown;
    curve.by_sweep = calloc(comparison->set->count, sizeof *curve.by_sweep);
    grown[comparison->curve_count++] = curve;
    return curve.by_sweep ? &grown[comparison->curve_count - 1] : NULL;
}

static bool add_to_curves(Comparison *comparison, const ComparedExperiment *experiment,
                          const ComparedCase *compared, double *scratch, Error *error) {
    size_t sweeps = comparison->set->count;
    for (size_t m = 0; m < compared->metric_count; m++) {
        const char *name = compared->metrics[m].name;
        const MetricReading *readings = compared->metrics[m].by_sweep;
        const MetricReading *middle = middle_reading(readings, sweeps, scratch);
        const ComparedCurve *curve = place_curve(
            comparison, (ComparedCurve){experiment, name, group_of(compared), NULL, false});
        if (!curve)
            return OUT_OF_MEMORY(error);
        for (size_t s = 0; s < sweeps; s++) {
            const MetricReading *from[REFERENCE_COUNT] = {s > 0 ? &readings[0] : NULL, middle};
            for (int r = 0; r < REFERENCE_COUNT; r++)
                add_case(comparison, &curve->by_sweep[s][r], compared, name, from[r], &readings[s]);
        }
    }
    return true;
}

static bool samples_moved(const Comparison *comparison, const ComparedExperiment *experiment,
                          size_t sweep, int reference) {
    for (size_t c = 0; c < comparison->curve_count; c++)
        if (comparison->curves[c].experiment == experiment &&
            comparison->curves[c].by_sweep[sweep][reference].kind == CHANGE_MOVED)
            return true;
    return false;
}

static bool says(const ComparedFinding *finding, size_t sweep, Verdict verdict) {
    return finding->by_sweep[sweep].measured && finding->by_sweep[sweep].verdict == verdict;
}

/* A metric near its limit can tip a verdict by chance, so a mismatch is a regression only if it
 * falls from confirmed to not seen and its experiment's samples moved too. In the catalogue
 * "confirmed" means that a reported problem is there, so losing it is none. */
static bool judge_finding(Comparison *comparison, const ComparedExperiment *experiment,
                          const ComparedFinding *finding, Error *error) {
    size_t counts[VERDICT_COUNT] = {0};
    size_t answers = 0;
    int kinds = 0;
    for (size_t s = 0; s < comparison->set->count; s++) {
        if (finding->by_sweep[s].measured) {
            answers++;
            kinds += counts[finding->by_sweep[s].verdict]++ == 0;
        }
    }
    if (kinds < 2)
        return true;
    VerdictMismatch mismatch = {experiment, finding, counts[CONFIRMED] && counts[NOT_SEEN], false};
    const bool held[REFERENCE_COUNT] = {says(finding, 0, CONFIRMED),
                                        answers >= 3 && 2 * counts[CONFIRMED] > answers};
    for (size_t s = 0; s < comparison->set->count && !experiment->catalogue; s++) {
        for (int r = 0; r < REFERENCE_COUNT; r++) {
            bool lost = held[r] && says(finding, s, NOT_SEEN) &&
                        samples_moved(comparison, experiment, s, r);
            comparison->by_sweep[s].lost_findings[r] += lost;
            mismatch.regression |= lost;
        }
    }
    VerdictMismatch *grown = array_grow(comparison->mismatches, &comparison->mismatch_capacity,
                                        comparison->mismatch_count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    comparison->mismatches = grown;
    grown[comparison->mismatch_count++] = mismatch;
    return true;
}

/* A sweep is odd for lacking an experiment only where most have it. */
static void count_missing_results(const SweepSet *set, size_t sweep, SweepSummary *summary) {
    for (size_t e = 0; e < set->experiment_count; e++) {
        const ComparedExperiment *experiment = &set->experiments[e];
        ResultState state = experiment->by_sweep[sweep].state;
        if (state != RESULT_DISTURBED && state != RESULT_FAILED)
            continue;
        size_t tried = sweeps_with(set, experiment, RESULT_FAILED);
        summary->disturbed += state == RESULT_DISTURBED;
        summary->failed += state == RESULT_FAILED && sweeps_with(set, experiment, RESULT_DISTURBED);
        summary->odd |= tried >= 3 && 2 * sweeps_with(set, experiment, RESULT_MEASURED) > tried;
    }
}

static void summarize(Comparison *comparison, size_t sweep) {
    SweepSummary *summary = &comparison->by_sweep[sweep];
    count_missing_results(comparison->set, sweep, summary);
    summary->regression = summary->disturbed > 0 || summary->failed > 0;
    summary->odd |= summary->lost_findings[AGAINST_REST] > 0;
    for (int r = 0; r < REFERENCE_COUNT; r++) {
        for (size_t m = 0; m < comparison->metric_count; m++) {
            const ComparedMetric *metric = &comparison->metrics[m];
            ChangeKind kind = metric->by_sweep[sweep].against[r].kind;
            summary->metrics[r][kind]++;
            summary->odd |= r == AGAINST_REST && change_kind_differs(kind) && !metric->split;
        }
        for (size_t c = 0; c < comparison->curve_count; c++) {
            ComparedCurve *curve = &comparison->curves[c];
            curve->moved |= curve->by_sweep[sweep][r].kind == CHANGE_MOVED;
            comparison->compared |= curve->by_sweep[sweep][r].kind != CHANGE_UNSHARED;
        }
        summary->regression |= summary->metrics[r][CHANGE_WORSE] || summary->lost_findings[r];
    }
    comparison->regression |= summary->regression;
}

bool comparison_make(Comparison *comparison, const SweepSet *set, double threshold, Error *error) {
    *comparison = (Comparison){.set = set,
                               .threshold = threshold,
                               .by_sweep = calloc(set->count + 1, sizeof(SweepSummary))};
    double *scratch = calloc(set->count + 1, sizeof *scratch);
    bool ok = ((scratch && comparison->by_sweep) || OUT_OF_MEMORY(error)) &&
              key_metrics_judge(comparison, scratch, error);
    for (size_t e = 0; ok && e < set->experiment_count; e++) {
        const ComparedExperiment *experiment = &set->experiments[e];
        for (size_t c = 0; ok && c < experiment->case_count; c++)
            ok = add_to_curves(comparison, experiment, &experiment->cases[c], scratch, error);
        for (size_t f = 0; ok && f < experiment->finding_count; f++)
            ok = judge_finding(comparison, experiment, &experiment->findings[f], error);
    }
    for (size_t s = 0; ok && s < set->count; s++)
        summarize(comparison, s);
    free(scratch);
    return ok;
}

void comparison_free(Comparison *comparison) {
    for (size_t m = 0; m < comparison->metric_count; m++)
        free(comparison->metrics[m].by_sweep);
    for (size_t c = 0; c < comparison->curve_count; c++)
        free(comparison->curves[c].by_sweep);
    free(comparison->metrics);
    free(comparison->curves);
    free(comparison->mismatches);
    free(comparison->by_sweep);
    *comparison = (Comparison){0};
}
