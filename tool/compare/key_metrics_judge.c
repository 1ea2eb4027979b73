/* Judges the key metrics. The cases of one experiment share a process and drift with it, so they
 * are pooled first, and only further experiments make that drift smaller. */
#include "sweep_set.h"

#include "results.h"

#include <math.h>

static const double min_share = 0.02; /* of time: less than this is as good as none */

size_t sweeps_judged(const SweepSet *set, const KeyMetric *metric, SweepReference reference,
                     ChangeKind kind) {
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++)
        count += metric->by_sweep[s].against[reference].kind == kind;
    return count;
}

/* Changes, and the values that they are from and to. */
typedef struct {
    ChangePool changes;
    double sums[2], logs[2];
} DeltaPool;

static void add_delta(DeltaPool *pool, Change change, double from, double to) {
    const double values[] = {from, to};
    pool_add(&pool->changes, change);
    for (int side = 0; side < COUNT_OF(values); side++) {
        pool->sums[side] += values[side];
        pool->logs[side] += values[side] > 0 ? log(values[side]) : (double)NAN;
    }
}

/* Geometric where it can be, so that the ratio of two means is the mean step. */
static double mean_of(const DeltaPool *pool, int side) {
    double count = pool->changes.count;
    return isnan(pool->logs[side]) ? pool->sums[side] / count : exp(pool->logs[side] / count);
}

/* Over the cases that both sweeps have, and if `trusted` only those that both can vouch for. */
static MetricDelta pool_cases(const KeyMetric *key, size_t a, size_t b, bool trusted) {
    const MetricDelta unshared = {CHANGE_UNSHARED, {NAN, NAN}, NAN, NAN};
    double floor = ends_with(key->id.s, "_share") ? min_share : 0;
    DeltaPool sources = {0};
    bool disturbed = false;
    for (const KeyMetricSource *source = key->sources; source; source = source->next) {
        DeltaPool cases = {0};
        if (source->by_sweep[a] == SOURCE_REDECLARED || source->by_sweep[b] == SOURCE_REDECLARED)
            return unshared;
        for (size_t c = 0; c < source->case_count; c++) {
            const MetricReading *x = &source->cases[c][a];
            const MetricReading *y = &source->cases[c][b];
            if (!readings_match(x, y) || (trusted && !(x->trusted && y->trusted)))
                continue;
            disturbed = disturbed || x->disturbed || y->disturbed;
            add_delta(&cases, change_between(x->spread, y->spread, floor), x->spread.median,
                      y->spread.median);
        }
        if (cases.changes.count > 0)
            add_delta(&sources, pool_change(&cases.changes), mean_of(&cases, 0),
                      mean_of(&cases, 1));
    }
    if (sources.changes.count == 0)
        return unshared;
    Change change = pool_change(&sources.changes);
    double drift = step_of_percent(key->tolerance->drift) / sqrt(sources.changes.count);
    change.noise = trusted ? fmax(change.noise, drift) : HUGE_VAL;
    return (MetricDelta){disturbed ? CHANGE_DISTURBED : CHANGE_NOISY, change, mean_of(&sources, 0),
                         mean_of(&sources, 1)};
}

static MetricDelta measure(const KeyMetric *key, size_t a, size_t b) {
    MetricDelta delta = pool_cases(key, a, b, true);
    return delta.kind == CHANGE_UNSHARED ? pool_cases(key, a, b, false) : delta;
}

/* The step of the quickest tenth of each experiment's cases, by their first quartiles. */
static double quickest_step(const KeyMetric *key, size_t a, size_t b) {
    ChangePool sources = {0};
    for (const KeyMetricSource *source = key->sources; source; source = source->next) {
        double from[MAX_CASES];
        double to[MAX_CASES];
        size_t count = 0;
        for (size_t c = 0; c < source->case_count && count < MAX_CASES; c++) {
            const MetricReading *readings = source->cases[c];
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

static MetricDelta judge(const SweepSet *set, const KeyMetric *metric, size_t a, size_t b,
                         double scatter) {
    MetricDelta delta = measure(metric, a, b);
    Change *change = &delta.change;
    if (delta.kind == CHANGE_UNSHARED || delta.kind == CHANGE_DISTURBED)
        return delta;
    if (metric->tolerance->ticks) {
        double shorter = fmax(fmin(delta.from, delta.to), 1);
        change->noise = fmax(change->noise, log1p(shared_resolution_ns(set, a, b) / shorter));
    }
    if (metric->tolerance->contended && fabs(change->step) > metric->threshold &&
        quickest_step(metric, a, b) * copysign(1, change->step) <= metric->threshold)
        change->noise = fmax(change->noise, fabs(change->step));
    change->noise = fmax(change->noise, scatter);
    delta.kind = change_kind_of(*change, metric->threshold, metric->better);
    return delta;
}

/* Sweeps of several kinds scatter widely, which must not hide their differences. */
static double find_scatter(const SweepSet *set, const KeyMetric *metric) {
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++) {
        MetricDelta delta = pool_cases(metric, metric->middle, s, true);
        if (delta.kind != CHANGE_UNSHARED)
            set->scratch[count++] = delta.change.step;
    }
    return fmin(scatter_of(set->scratch, count), 2 * step_of_percent(metric->tolerance->size));
}

static void judge_sweeps(const SweepSet *set, KeyMetric *metric) {
    for (size_t s = 0; s < set->count; s++) {
        MetricDelta own = measure(metric, s, s);
        metric->by_sweep[s] = (MetricValue){.value = own.to, .trusted = isfinite(own.change.noise)};
        /* Of two in the middle the better one counts, so a tie shows the worse half as worse. */
        set->scratch[s] = metric->by_sweep[s].trusted ? -metric->better * own.to : (double)NAN;
    }
    bool has_middle = find_middle_sweep(set, &metric->middle);
    double scatter = find_scatter(set, metric);
    size_t along = 0;
    for (size_t s = 0; s < set->count; s++) {
        MetricDelta *against = metric->by_sweep[s].against;
        if (s > 0)
            against[AGAINST_BASELINE] = judge(set, metric, 0, s, scatter);
        if (has_middle)
            against[AGAINST_REST] = judge(set, metric, metric->middle, s, scatter);
        along += metric->by_sweep[s].trusted && !change_kind_differs(against[AGAINST_REST].kind);
    }
    size_t apart = MAX(sweeps_judged(set, metric, AGAINST_REST, CHANGE_BETTER),
                       sweeps_judged(set, metric, AGAINST_REST, CHANGE_WORSE));
    metric->split = apart > 0 && apart >= along;
}

static void mark_unshared(KeyMetricSource *source, size_t sweeps) {
    const ResultStatus *results = source->experiment->by_sweep;
    size_t first = 0;
    while (first < sweeps && results[first].state < RESULT_DISTURBED)
        first++;
    for (size_t s = first + 1; s < sweeps; s++) {
        bool shared = false;
        for (size_t c = 0; c < source->case_count; c++)
            shared |= readings_match(&source->cases[c][first], &source->cases[c][s]);
        if (!shared && results[s].state >= RESULT_DISTURBED &&
            source->by_sweep[s] == SOURCE_COMPARABLE)
            source->by_sweep[s] = SOURCE_UNSHARED;
    }
}

bool key_metric_judge(SweepSet *set, KeyMetric *metric, Error *error) {
    for (KeyMetricSource *source = metric->sources; source; source = source->next) {
        size_t size = source->experiment->case_count * sizeof *source->cases;
        source->cases = (const MetricReading **)sweep_set_allocate(set, size);
        if (!source->cases)
            return OUT_OF_MEMORY(error);
        for (const ComparedCase *c = source->experiment->cases; c; c = c->next) {
            const CaseReadings *readings = case_readings(c, source->metric.s);
            if (readings && case_passes(c, source->filter.s, ""))
                source->cases[source->case_count++] = readings->by_sweep;
        }
        mark_unshared(source, set->count);
        metric->judged |= source->case_count > 0;
    }
    if (metric->judged) {
        metric->threshold =
            step_of_percent(set->threshold > 0 ? set->threshold : metric->tolerance->size);
        judge_sweeps(set, metric);
    }
    return true;
}
