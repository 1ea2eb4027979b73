/* Goes over every case and metric, so that an experiment without a headline figure is compared
 * too. It does not know which way is better, and with thousands of cells some always stray: so it
 * asks for much, and speaks of whole curves. */
#include "comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double usual_size = 25;      /* percent */
static const double drift_in_spreads = 3; /* what varies within a process varies more between two */
static const double host_drift = 300;     /* percent, for what the repeats show to be unsteady */
static const double unsteady = 0.02;      /* as noise */
static const double least_ns = 10 * US;   /* a few host calls */
static const double least_share = 0.1;

static const char *group_of(const Setting *setting) {
    return setting->keys.count > 0 ? setting->keys.items[0].value : "";
}

/* What is too little to speak of. A count may be off by one, unless it is a yes or no. */
static double floor_of(const char *metric, const Reading *from, const Reading *to) {
    if (ends_with(metric, "_ns"))
        return least_ns;
    if (ends_with(metric, "_share"))
        return least_share;
    double least = fmin(from->spread.median, to->spread.median);
    return least >= 2 && least == floor(least) ? 1 : 0;
}

static ChangeKind judge_cell(const Comparison *comparison, const char *metric, const Reading *from,
                             const Reading *to, double *step) {
    Change change = change_between(from->spread, to->spread, floor_of(metric, from, to));
    *step = change.step;
    if (!from->trusted || !to->trusted)
        return NOISY;
    double size = step_of_percent(comparison->threshold > 0 ? comparison->threshold : usual_size);
    if (fabs(change.step) <= size)
        return SAME;
    change.noise *= drift_in_spreads;
    if (change_between(from->spread, to->spread, 0).noise > unsteady)
        change.noise = fmax(change.noise, step_of_percent(host_drift));
    return change_kind_of(change, size, NO_DIRECTION);
}

/* The reading with the median value, or NULL for fewer than three. */
static const Reading *middle_reading(const Cell *cell, size_t sweeps, double *scratch) {
    size_t count = 0;
    for (size_t s = 0; s < sweeps; s++)
        if (cell->by_sweep[s].trusted)
            scratch[count++] = cell->by_sweep[s].spread.median;
    double median = quantile(scratch, count, 0.5);
    for (size_t s = 0; count >= 3 && s < sweeps; s++)
        if (cell->by_sweep[s].trusted && cell->by_sweep[s].spread.median == median)
            return &cell->by_sweep[s];
    return NULL;
}

static void add_case(const Comparison *comparison, Bend *bend, const Setting *setting,
                     const char *metric, const Reading *from, const Reading *to) {
    if (!from || !readings_match(from, to))
        return;
    double step = 0;
    ChangeKind outcome = judge_cell(comparison, metric, from, to, &step);
    bend->shared++;
    bend->noisy += outcome == NOISY;
    bend->moved += outcome == CHANGED;
    if (outcome == CHANGED && fabs(step) > fabs(bend->step)) {
        bend->example = setting;
        bend->step = step;
        bend->from = from->spread.median;
        bend->to = to->spread.median;
    }
}

/* A quarter of its cases make a curve's outcome. */
static ChangeKind outcome_of_bend(const Bend *bend) {
    if (bend->shared == 0)
        return UNSHARED;
    if (4 * bend->moved >= bend->shared)
        return CHANGED;
    return 4 * (bend->moved + bend->noisy) >= bend->shared ? NOISY : SAME;
}

static void judge_curve(const Comparison *comparison, const Curve *curve, double *scratch) {
    size_t sweeps = comparison->lineup.count;
    const Settings *settings = &curve->subject->settings;
    for (const Setting *c = settings->items; c < settings->items + settings->count; c++) {
        const Cell *cell = setting_cell(c, curve->metric);
        if (!cell || strcmp(group_of(c), curve->group) != 0)
            continue;
        const Reading *middle = middle_reading(cell, sweeps, scratch);
        for (size_t s = 0; s < sweeps; s++) {
            add_case(comparison, &curve->by_sweep[s][BASELINE], c, curve->metric,
                     s > 0 ? &cell->by_sweep[0] : NULL, &cell->by_sweep[s]);
            add_case(comparison, &curve->by_sweep[s][REST], c, curve->metric, middle,
                     &cell->by_sweep[s]);
        }
    }
    for (size_t s = 0; s < sweeps; s++)
        for (int r = 0; r < REFERENCE_COUNT; r++)
            curve->by_sweep[s][r].outcome = outcome_of_bend(&curve->by_sweep[s][r]);
}

static bool add_curve(Comparison *comparison, Curve curve, size_t *capacity, Error *error) {
    for (size_t i = comparison->curve_count; i-- > 0;) {
        const Curve *known = &comparison->curves[i];
        if (known->subject == curve.subject && strcmp(known->metric, curve.metric) == 0 &&
            strcmp(known->group, curve.group) == 0)
            return true;
    }
    Curve *grown =
        array_grow(comparison->curves, capacity, comparison->curve_count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    comparison->curves = grown;
    curve.by_sweep = calloc(comparison->lineup.count, sizeof *curve.by_sweep);
    grown[comparison->curve_count++] = curve;
    return curve.by_sweep || OUT_OF_MEMORY(error);
}

bool curves_judge(Comparison *comparison, Error *error) {
    const Lineup *lineup = &comparison->lineup;
    size_t capacity = 0;
    for (size_t e = 0; e < lineup->subject_count; e++) {
        const Subject *subject = &lineup->subjects[e];
        for (size_t s = 0; s < subject->settings.count; s++) {
            const Setting *setting = &subject->settings.items[s];
            for (size_t c = 0; c < setting->count; c++) {
                Curve curve = {subject, setting->cells[c].metric, group_of(setting), NULL};
                if (!add_curve(comparison, curve, &capacity, error))
                    return false;
            }
        }
    }
    double *scratch = calloc(lineup->count + 1, sizeof *scratch);
    if (!scratch)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < comparison->curve_count; i++)
        judge_curve(comparison, &comparison->curves[i], scratch);
    free(scratch);
    return true;
}
