/* Judges the headline figures. The cases of one experiment share a process and drift with it, so
 * they are pooled first, and only further experiments make that drift smaller. */
#include "comparison.h"

#include "results.h"

#include <math.h>
#include <stdlib.h>

static const double least_share = 0.02; /* of time: less than this is as good as none */

/* The cells behind a figure, by source. */
typedef struct {
    const Cell **cells;
    size_t capacity, ends[MAX_SOURCES];
} Basis;

typedef struct {
    double count, sum, logs;
} Mean;

static void mean_add(Mean *mean, double value) {
    mean->count++;
    mean->sum += value;
    mean->logs += value > 0 ? log(value) : (double)NAN;
}

/* Geometric where it can be, so that the ratio of two means is the mean step. */
static double mean_of(const Mean *mean) {
    if (mean->count == 0)
        return NAN;
    return isnan(mean->logs) ? mean->sum / mean->count : exp(mean->logs / mean->count);
}

static bool is_chosen(const Setting *setting, const char *source) {
    for (int n = 2; word_of(source, n).s[0]; n++)
        if (!setting_passes(setting, word_of(source, n).s))
            return false;
    return true;
}

static bool find_cells(const Lineup *lineup, const Headline *headline, Basis *basis, Error *error) {
    size_t count = 0;
    for (int i = 0; i < MAX_SOURCES; i++) {
        const char *source = headline->sources[i] ? headline->sources[i] : "";
        const Subject *subject = lineup_subject(lineup, word_of(source, 0).s);
        for (size_t s = 0; subject && s < subject->settings.count; s++) {
            const Setting *setting = &subject->settings.items[s];
            const Cell *cell = setting_cell(setting, word_of(source, 1).s);
            if (!cell || !is_chosen(setting, source))
                continue;
            const Cell **grown = (const Cell **)array_grow((void *)basis->cells, &basis->capacity,
                                                           count + 1, sizeof *grown);
            if (!grown)
                return OUT_OF_MEMORY(error);
            basis->cells = grown;
            grown[count++] = cell;
        }
        basis->ends[i] = count;
    }
    return true;
}

/* Over the cells that both sweeps have, and if `trusted` only those that both can vouch for. */
static Judgement pool_cells(const Figure *figure, const Basis *basis, size_t a, size_t b,
                            bool trusted) {
    double floor = ends_with(figure->headline->id, "_share") ? least_share : 0;
    Pool experiments = {0};
    Mean from = {0};
    Mean to = {0};
    size_t at = 0;
    bool disturbed = false;
    for (int i = 0; i < MAX_SOURCES; i++) {
        Pool cases = {0};
        Mean case_from = {0};
        Mean case_to = {0};
        for (; at < basis->ends[i]; at++) {
            const Reading *x = &basis->cells[at]->by_sweep[a];
            const Reading *y = &basis->cells[at]->by_sweep[b];
            if (!readings_match(x, y) || (trusted && !(x->trusted && y->trusted)))
                continue;
            disturbed = disturbed || x->disturbed || y->disturbed;
            pool_add(&cases, change_between(x->spread, y->spread, floor));
            mean_add(&case_from, x->spread.median);
            mean_add(&case_to, y->spread.median);
        }
        if (cases.count > 0) {
            pool_add(&experiments, pool_change(&cases));
            mean_add(&from, mean_of(&case_from));
            mean_add(&to, mean_of(&case_to));
        }
    }
    if (experiments.count == 0)
        return (Judgement){UNSHARED, {NAN, NAN}, NAN, NAN};
    Change change = pool_change(&experiments);
    double drift = step_of_percent(figure->headline->tolerance->drift) / sqrt(experiments.count);
    change.noise = trusted ? fmax(change.noise, drift) : HUGE_VAL;
    return (Judgement){disturbed ? SPOILT : NOISY, change, mean_of(&from), mean_of(&to)};
}

static Judgement measure(const Figure *figure, const Basis *basis, size_t a, size_t b) {
    Judgement judgement = pool_cells(figure, basis, a, b, true);
    return judgement.outcome == UNSHARED ? pool_cells(figure, basis, a, b, false) : judgement;
}

/* The step of the quickest tenth of each experiment's cases, by their first quartiles. */
static double quickest_step(const Basis *basis, size_t a, size_t b) {
    Pool experiments = {0};
    size_t at = 0;
    for (int i = 0; i < MAX_SOURCES; i++) {
        double from[MAX_CASES];
        double to[MAX_CASES];
        size_t count = 0;
        for (; at < basis->ends[i]; at++) {
            const Reading *readings = basis->cells[at]->by_sweep;
            if (count < MAX_CASES && readings[a].trusted && readings[b].trusted) {
                from[count] = readings[a].spread.q1;
                to[count++] = readings[b].spread.q1;
            }
        }
        double step = step_between(quantile(from, count, 0.1), quantile(to, count, 0.1), 0);
        if (count > 0)
            pool_add(&experiments, (Change){step, 0});
    }
    return pool_change(&experiments).step;
}

static Judgement judge(const Lineup *lineup, const Figure *figure, const Basis *basis, size_t a,
                       size_t b, double scatter) {
    Judgement judgement = measure(figure, basis, a, b);
    Change *change = &judgement.change;
    if (judgement.outcome == UNSHARED || judgement.outcome == SPOILT)
        return judgement;
    if (figure->headline->tolerance->ticks) {
        double shorter = fmax(fmin(judgement.from, judgement.to), 1);
        change->noise = fmax(change->noise, log1p(shared_resolution_ns(lineup, a, b) / shorter));
    }
    if (figure->headline->tolerance->contended && fabs(change->step) > figure->size &&
        quickest_step(basis, a, b) * copysign(1, change->step) <= figure->size)
        change->noise = fmax(change->noise, fabs(change->step));
    change->noise = fmax(change->noise, scatter);
    judgement.outcome = change_kind_of(*change, figure->size, figure->headline->direction);
    return judgement;
}

/* The sweep with the median value. Of two in the middle it is the better one, so that a tie
 * shows the worse half as worse. Returns false for fewer than three. */
static bool find_middle(Figure *figure, size_t sweeps, double *scratch) {
    size_t count = 0;
    double sign = -figure->headline->direction;
    for (size_t s = 0; s < sweeps; s++)
        if (figure->by_sweep[s].trusted)
            scratch[count++] = sign * figure->by_sweep[s].value;
    double median = quantile(scratch, count, 0.5);
    for (size_t s = sweeps; s-- > 0;)
        if (figure->by_sweep[s].trusted && sign * figure->by_sweep[s].value == median)
            figure->middle = s;
    return count >= 3;
}

/* Sweeps of several kinds scatter widely, which must not hide their differences. */
static double find_scatter(const Figure *figure, const Basis *basis, size_t sweeps,
                           double *scratch) {
    size_t count = 0;
    for (size_t s = 0; s < sweeps; s++) {
        Judgement judgement = pool_cells(figure, basis, figure->middle, s, true);
        if (judgement.outcome != UNSHARED)
            scratch[count++] = judgement.change.step;
    }
    return fmin(scatter_of(scratch, count), 2 * step_of_percent(figure->headline->tolerance->size));
}

static void judge_figure(const Comparison *comparison, Figure *figure, const Basis *basis,
                         double *scratch) {
    const Lineup *lineup = &comparison->lineup;
    for (size_t s = 0; s < lineup->count; s++) {
        Judgement own = measure(figure, basis, s, s);
        figure->by_sweep[s] = (Score){.value = own.to, .trusted = isfinite(own.change.noise)};
    }
    bool has_middle = find_middle(figure, lineup->count, scratch);
    double scatter = find_scatter(figure, basis, lineup->count, scratch);
    for (size_t s = 0; s < lineup->count; s++) {
        Judgement *against = figure->by_sweep[s].against;
        if (s > 0)
            against[BASELINE] = judge(lineup, figure, basis, 0, s, scatter);
        if (has_middle)
            against[REST] = judge(lineup, figure, basis, figure->middle, s, scatter);
    }
    size_t apart = MAX(figure_count_of(comparison, figure, REST, BETTER),
                       figure_count_of(comparison, figure, REST, WORSE));
    size_t along = 0;
    for (size_t s = 0; s < lineup->count; s++)
        along += figure->by_sweep[s].trusted &&
                 !change_kind_differs(figure->by_sweep[s].against[REST].outcome);
    figure->split = apart > 0 && apart >= along;
}

bool figures_judge(Comparison *comparison, Error *error) {
    size_t sweeps = comparison->lineup.count;
    Basis basis = {0};
    double *scratch = calloc(sweeps + 1, sizeof *scratch);
    comparison->figures = calloc((size_t)headline_count, sizeof(Figure));
    bool ok = (scratch && comparison->figures) || OUT_OF_MEMORY(error);
    for (const Headline *headline = headlines; ok && headline < headlines + headline_count;
         headline++) {
        ok = find_cells(&comparison->lineup, headline, &basis, error);
        if (!ok || basis.ends[MAX_SOURCES - 1] == 0)
            continue;
        double size = comparison->threshold > 0 ? comparison->threshold : headline->tolerance->size;
        Figure *figure = &comparison->figures[comparison->figure_count++];
        *figure =
            (Figure){headline, step_of_percent(size), 0, false, calloc(sweeps + 1, sizeof(Score))};
        ok = figure->by_sweep || OUT_OF_MEMORY(error);
        if (ok)
            judge_figure(comparison, figure, &basis, scratch);
    }
    free((void *)basis.cells);
    free(scratch);
    return ok;
}
