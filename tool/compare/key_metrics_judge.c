/* Judges the key metrics. The cases of one experiment share a process and drift with it, so they
 * are pooled first, and only further experiments make that drift smaller. */
#include "comparison.h"

#include "results.h"

#include <math.h>
#include <stdlib.h>

static const double min_share = 0.02; /* of time: less than this is as good as none */

typedef struct {
    double count, sum, logs;
} RunningMean;

static void mean_add(RunningMean *mean, double value) {
    mean->count++;
    mean->sum += value;
    mean->logs += value > 0 ? log(value) : (double)NAN;
}

/* Geometric where it can be, so that the ratio of two means is the mean step. */
static double mean_of(const RunningMean *mean) {
    return isnan(mean->logs) ? mean->sum / mean->count : exp(mean->logs / mean->count);
}

size_t sweeps_judged(const Comparison *comparison, const ComparedMetric *metric,
                     SweepReference reference, ChangeKind kind) {
    size_t count = 0;
    for (size_t s = 0; s < comparison->set->count; s++)
        count += metric->by_sweep[s].against[reference].kind == kind;
    return count;
}

/* Over the cases that both sweeps have, and if `trusted` only those that both can vouch for. */
static MetricDelta pool_cases(const KeyMetric *key, size_t a, size_t b, bool trusted) {
    const MetricDelta unshared = {CHANGE_UNSHARED, {NAN, NAN}, NAN, NAN};
    double floor = ends_with(key->id.s, "_share") ? min_share : 0;
    ChangePool sources = {0};
    RunningMean from = {0};
    RunningMean to = {0};
    bool disturbed = false;
    for (size_t i = 0; i < key->source_count; i++) {
        const KeyMetricSource *source = &key->sources[i];
        ChangePool cases = {0};
        RunningMean case_from = {0};
        RunningMean case_to = {0};
        if (source->by_sweep[a] == SOURCE_REDECLARED || source->by_sweep[b] == SOURCE_REDECLARED)
            return unshared;
        for (size_t c = 0; c < source->case_count; c++) {
            const MetricReading *x = &source->cases[c].by_sweep[a];
            const MetricReading *y = &source->cases[c].by_sweep[b];
            if (!readings_match(x, y) || (trusted && !(x->trusted && y->trusted)))
                continue;
            disturbed = disturbed || x->disturbed || y->disturbed;
            pool_add(&cases, change_between(x->spread, y->spread, floor));
            mean_add(&case_from, x->spread.median);
            mean_add(&case_to, y->spread.median);
        }
        if (cases.count > 0) {
            pool_add(&sources, pool_change(&cases));
            mean_add(&from, mean_of(&case_from));
            mean_add(&to, mean_of(&case_to));
        }
    }
    if (sources.count == 0)
        return unshared;
    Change change = pool_change(&sources);
    double drift = step_of_percent(key->tolerance->drift) / sqrt(sources.count);
    change.noise = trusted ? fmax(change.noise, drift) : HUGE_VAL;
    return (MetricDelta){disturbed ? CHANGE_DISTURBED : CHANGE_NOISY, change, mean_of(&from),
                         mean_of(&to)};
}

static MetricDelta measure(const KeyMetric *key, size_t a, size_t b) {
    MetricDelta delta = pool_cases(key, a, b, true);
    return delta.kind == CHANGE_UNSHARED ? pool_cases(key, a, b, false) : delta;
}

/* The step of the quickest tenth of each experiment's cases, by their first quartiles. */
static double quickest_step(const KeyMetric *key, size_t a, size_t b) {
    ChangePool sources = {0};
    for (size_t i = 0; i < key->source_count; i++) {
        double from[MAX_CASES];
        double to[MAX_CASES];
        size_t count = 0;
        for (size_t c = 0; c < key->sources[i].case_count && count < MAX_CASES; c++) {
            const MetricReading *readings = key->sources[i].cases[c].by_sweep;
            if (readings[a].trusted && readings[b].trusted) {
                from[count] = readings[a].spread.q1;
                to[count++] = readings[b].spread.q1;
            }
        }
        double step = step_between(quantile(from, count, 0.1), quantile(to, count, 0.1), 0);
        if (count > 0)
            pool_add(&sources, (Change){step, 0});
    }
    return pool_change(&sources).step;
}

/* The shortest time that the timers of both sweeps can vouch for. */
static double shared_resolution_ns(const SweepSet *set, size_t a, size_t b) {
    int64_t ticks[2] = {0};
    parse_integer(sweep_set_machine(set, a, "timer_tick_ns"), &ticks[0]);
    parse_integer(sweep_set_machine(set, b, "timer_tick_ns"), &ticks[1]);
    int64_t tick = MAX(ticks[0], ticks[1]);
    return tick > 0 && tick < SECOND ? (double)resolution_ns(tick) : 0;
}

static MetricDelta judge(const SweepSet *set, const ComparedMetric *metric, size_t a, size_t b,
                         double scatter) {
    MetricDelta delta = measure(metric->key, a, b);
    Change *change = &delta.change;
    if (delta.kind == CHANGE_UNSHARED || delta.kind == CHANGE_DISTURBED)
        return delta;
    if (metric->key->tolerance->ticks) {
        double shorter = fmax(fmin(delta.from, delta.to), 1);
        change->noise = fmax(change->noise, log1p(shared_resolution_ns(set, a, b) / shorter));
    }
    if (metric->key->tolerance->contended && fabs(change->step) > metric->threshold &&
        quickest_step(metric->key, a, b) * copysign(1, change->step) <= metric->threshold)
        change->noise = fmax(change->noise, fabs(change->step));
    change->noise = fmax(change->noise, scatter);
    delta.kind = change_kind_of(*change, metric->threshold, metric->key->better);
    return delta;
}

/* The sweep with the median value. Of two in the middle it is the better one, so that a tie
 * shows the worse half as worse. Returns false for fewer than three. */
static bool find_middle(ComparedMetric *metric, size_t sweeps, double *scratch) {
    size_t count = 0;
    double sign = -metric->key->better;
    for (size_t s = 0; s < sweeps; s++)
        if (metric->by_sweep[s].trusted)
            scratch[count++] = sign * metric->by_sweep[s].value;
    double median = quantile(scratch, count, 0.5);
    for (size_t s = sweeps; s-- > 0;)
        if (metric->by_sweep[s].trusted && sign * metric->by_sweep[s].value == median)
            metric->middle = s;
    return count >= 3;
}

/* Sweeps of several kinds scatter widely, which must not hide their differences. */
static double find_scatter(const ComparedMetric *metric, size_t sweeps, double *scratch) {
    size_t count = 0;
    for (size_t s = 0; s < sweeps; s++) {
        MetricDelta delta = pool_cases(metric->key, metric->middle, s, true);
        if (delta.kind != CHANGE_UNSHARED)
            scratch[count++] = delta.change.step;
    }
    return fmin(scatter_of(scratch, count), 2 * step_of_percent(metric->key->tolerance->size));
}

static void judge_metric(const Comparison *comparison, ComparedMetric *metric, double *scratch) {
    const SweepSet *set = comparison->set;
    for (size_t s = 0; s < set->count; s++) {
        MetricDelta own = measure(metric->key, s, s);
        metric->by_sweep[s] = (MetricValue){.value = own.to, .trusted = isfinite(own.change.noise)};
    }
    bool has_middle = find_middle(metric, set->count, scratch);
    double scatter = find_scatter(metric, set->count, scratch);
    size_t along = 0;
    for (size_t s = 0; s < set->count; s++) {
        MetricDelta *against = metric->by_sweep[s].against;
        if (s > 0)
            against[AGAINST_BASELINE] = judge(set, metric, 0, s, scatter);
        if (has_middle)
            against[AGAINST_REST] = judge(set, metric, metric->middle, s, scatter);
        along += metric->by_sweep[s].trusted && !change_kind_differs(against[AGAINST_REST].kind);
    }
    size_t apart = MAX(sweeps_judged(comparison, metric, AGAINST_REST, CHANGE_BETTER),
                       sweeps_judged(comparison, metric, AGAINST_REST, CHANGE_WORSE));
    metric->split = apart > 0 && apart >= along;
}

bool key_metrics_judge(Comparison *comparison, double *scratch, Error *error) {
    const SweepSet *set = comparison->set;
    comparison->metrics = calloc(set->key_metric_count + 1, sizeof(ComparedMetric));
    for (size_t k = 0; comparison->metrics && k < set->key_metric_count; k++) {
        const KeyMetric *key = &set->key_metrics[k];
        if (key->case_count == 0)
            continue;
        double percent = comparison->threshold > 0 ? comparison->threshold : key->tolerance->size;
        ComparedMetric *metric = &comparison->metrics[comparison->metric_count++];
        *metric = (ComparedMetric){key, step_of_percent(percent),
                                   .by_sweep = calloc(set->count + 1, sizeof(MetricValue))};
        if (!metric->by_sweep)
            return OUT_OF_MEMORY(error);
        judge_metric(comparison, metric, scratch);
    }
    return comparison->metrics || OUT_OF_MEMORY(error);
}
