#include "comparison.h"

#include <stdlib.h>

double shared_resolution_ns(const Lineup *lineup, size_t a, size_t b) {
    int64_t ticks[2] = {0};
    parse_integer(pairs_get(&lineup->sweeps[a].machine, "timer_tick_ns"), &ticks[0]);
    parse_integer(pairs_get(&lineup->sweeps[b].machine, "timer_tick_ns"), &ticks[1]);
    int64_t tick = MAX(ticks[0], ticks[1]);
    return tick > 0 && tick < SECOND ? (double)resolution_ns(tick) : 0;
}

size_t figure_count_of(const Comparison *comparison, const Figure *figure, Reference reference,
                       ChangeKind outcome) {
    size_t count = 0;
    for (size_t s = 0; s < comparison->lineup.count; s++)
        count += figure->by_sweep[s].against[reference].outcome == outcome;
    return count;
}

bool figure_differs(const Comparison *comparison, const Figure *figure) {
    for (size_t s = 0; s < comparison->lineup.count; s++)
        for (int r = 0; r < REFERENCE_COUNT; r++)
            if (change_kind_differs(figure->by_sweep[s].against[r].outcome))
                return true;
    return false;
}

bool dispute_is_regression(const Comparison *comparison, const Dispute *dispute) {
    for (size_t s = 0; s < comparison->lineup.count; s++)
        if (dispute->broken[s][BASELINE] || dispute->broken[s][REST])
            return true;
    return false;
}

bool curve_differs(const Comparison *comparison, const Curve *curve) {
    for (size_t s = 0; s < comparison->lineup.count; s++)
        for (int r = 0; r < REFERENCE_COUNT; r++)
            if (curve->by_sweep[s][r].outcome == CHANGED)
                return true;
    return false;
}

/* A sweep is odd for lacking an experiment only where most have it. */
static void count_attempts(const Lineup *lineup, size_t sweep, Standing *standing) {
    for (size_t e = 0; e < lineup->subject_count; e++) {
        const Subject *subject = &lineup->subjects[e];
        Presence presence = subject->by_sweep[sweep].presence;
        if (presence != DISTURBED && presence != FAILED)
            continue;
        size_t tried = subject_count_of(lineup, subject, FAILED);
        standing->disturbed += presence == DISTURBED;
        standing->failed += presence == FAILED && subject_count_of(lineup, subject, DISTURBED) > 0;
        if (tried >= 3 && 2 * subject_count_of(lineup, subject, MEASURED) > tried)
            standing->odd = true;
    }
}

static Standing standing_of(const Comparison *comparison, size_t sweep) {
    Standing standing = {0};
    count_attempts(&comparison->lineup, sweep, &standing);
    standing.regression = standing.disturbed > 0 || standing.failed > 0;
    for (int r = 0; r < REFERENCE_COUNT; r++) {
        for (size_t f = 0; f < comparison->figure_count; f++) {
            const Figure *figure = &comparison->figures[f];
            ChangeKind outcome = figure->by_sweep[sweep].against[r].outcome;
            standing.figures[r][outcome]++;
            standing.odd |= r == REST && change_kind_differs(outcome) && !figure->split;
        }
        for (size_t d = 0; d < comparison->dispute_count; d++)
            standing.broken[r] += comparison->disputes[d].broken[sweep][r];
        standing.regression |= standing.figures[r][WORSE] > 0 || standing.broken[r] > 0;
    }
    standing.odd |= standing.broken[REST] > 0;
    return standing;
}

bool comparison_make(Comparison *comparison, const char *const *folders, size_t count,
                     double threshold, Error *error) {
    *comparison =
        (Comparison){.threshold = threshold, .standings = calloc(count, sizeof(Standing))};
    if (!comparison->standings)
        return OUT_OF_MEMORY(error);
    if (!lineup_read(&comparison->lineup, folders, count, error) ||
        !figures_judge(comparison, error) || !curves_judge(comparison, error) ||
        !disputes_find(comparison, error))
        return false;
    for (size_t s = 0; s < comparison->lineup.count; s++) {
        comparison->standings[s] = standing_of(comparison, s);
        comparison->regression_count += comparison->standings[s].regression;
        for (size_t c = 0; c < comparison->curve_count; c++)
            for (int r = 0; r < REFERENCE_COUNT; r++)
                comparison->compared |= comparison->curves[c].by_sweep[s][r].outcome != UNSHARED;
    }
    return true;
}

void comparison_free(Comparison *comparison) {
    for (size_t i = 0; i < comparison->figure_count; i++)
        free(comparison->figures[i].by_sweep);
    for (size_t i = 0; i < comparison->curve_count; i++)
        free(comparison->curves[i].by_sweep);
    for (size_t i = 0; i < comparison->dispute_count; i++)
        free(comparison->disputes[i].broken);
    free(comparison->figures);
    free(comparison->curves);
    free(comparison->disputes);
    free(comparison->standings);
    lineup_free(&comparison->lineup);
    *comparison = (Comparison){0};
}
