#include "lineup.h"

#include "entrants.h"
#include "samples.h"

#include <stdlib.h>
#include <string.h>

const Subject *lineup_subject(const Lineup *lineup, const char *name) {
    for (size_t i = 0; i < lineup->subject_count; i++)
        if (strcmp(lineup->subjects[i].name.s, name) == 0)
            return &lineup->subjects[i];
    return NULL;
}

size_t subject_count_of(const Lineup *lineup, const Subject *subject, Presence least) {
    size_t count = 0;
    for (size_t s = 0; s < lineup->count; s++)
        count += subject->by_sweep[s].presence >= least;
    return count;
}

/* This and place_claim return NULL when memory runs out. */
static Subject *place_subject(Lineup *lineup, const char *name) {
    const Subject *found = lineup_subject(lineup, name);
    if (found)
        return &lineup->subjects[found - lineup->subjects];
    Subject *grown = array_grow(lineup->subjects, &lineup->subject_capacity,
                                lineup->subject_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    lineup->subjects = grown;
    Subject *added = &grown[lineup->subject_count++];
    *added = (Subject){.name = text("%s", name),
                       .position = INT64_MAX,
                       .by_sweep = calloc(lineup->count, sizeof(Attempt)),
                       .settings.sweeps = lineup->count};
    return added->by_sweep ? added : NULL;
}

static Claim *place_claim(Subject *subject, const StoredResults *stored, size_t row) {
    const char *id = table_cell(&stored->findings, row, "id");
    const char *expected = table_cell(&stored->findings, row, "expected");
    id = id[0] ? id : expected;
    for (size_t i = 0; i < subject->claim_count; i++)
        if (strcmp(subject->claims[i].id, id) == 0)
            return &subject->claims[i];
    Claim *grown = array_grow(subject->claims, &subject->claim_capacity, subject->claim_count + 1,
                              sizeof *grown);
    if (!grown)
        return NULL;
    subject->claims = grown;
    Claim *added = &grown[subject->claim_count++];
    *added = (Claim){strdup(id), strdup(expected), stored_is_control(stored, row),
                     calloc(subject->settings.sweeps, sizeof(Answer))};
    return added->id && added->expected && added->by_sweep ? added : NULL;
}

static bool keep(char **kept, const char *string, Error *error) {
    free(*kept);
    *kept = strdup(string);
    return *kept || OUT_OF_MEMORY(error);
}

/* The first sweep to have an experiment names it, and hands over its list of plots. */
static void introduce(Subject *subject, StoredResults *stored) {
    const char *title = pairs_get(&stored->about, "title");
    subject->title = text("%s", title[0] ? title : stored->name.s);
    subject->question = text("%s", pairs_get(&stored->about, "question"));
    subject->catalogue = stored_is_catalogue(stored);
    parse_integer(pairs_get(&stored->about, "position"), &subject->position);
    subject->plots = stored->plots;
    stored->plots = (Table){0};
}

static bool add_chapter(Lineup *lineup, size_t sweep, StoredResults *stored, Error *error) {
    if (!stored_is_readable(stored))
        return FAIL(error, "%s", stored->problem.message);
    Subject *subject = place_subject(lineup, stored->name.s);
    if (!subject)
        return OUT_OF_MEMORY(error);
    if (!subject->title.s[0])
        introduce(subject, stored);
    Attempt *attempt = &subject->by_sweep[sweep];
    attempt->presence = stored_says(stored, "disturbed") ? DISTURBED : MEASURED;
    attempt->quick = stored_says(stored, "quick");
    const char *warning = pairs_get(&stored->about, "warning");
    if (warning[0] && !keep(&attempt->remark, warning, error))
        return false;
    for (size_t row = 0; attempt->presence == MEASURED && row < stored->findings.rows; row++) {
        Claim *claim = place_claim(subject, stored, row);
        if (!claim)
            return OUT_OF_MEMORY(error);
        Answer *answer = &claim->by_sweep[sweep];
        answer->verdict = stored_verdict(stored, row);
        if (!keep(&answer->measured, table_cell(&stored->findings, row, "measured"), error))
            return false;
    }
    return samples_read(&subject->settings, sweep, stored, error);
}

static bool add_failure(Lineup *lineup, size_t sweep, const Table *failures, size_t row,
                        Error *error) {
    Subject *subject = place_subject(lineup, table_cell(failures, row, "experiment"));
    if (!subject)
        return OUT_OF_MEMORY(error);
    Attempt *attempt = &subject->by_sweep[sweep];
    if (attempt->presence != ABSENT)
        return true;
    attempt->presence = FAILED;
    return keep(&attempt->remark, table_cell(failures, row, "reason"), error);
}

static bool add_sweep(Lineup *lineup, size_t index, Error *error) {
    Entrant *entrant = &lineup->sweeps[index];
    StoredSweep sweep;
    bool ok = stored_sweep_read(&sweep, entrant->folder, error) &&
              (!sweep.predicted ||
               FAIL(error, "%s is predicted, and only measured sweeps can be compared",
                    entrant->folder)) &&
              pairs_set_all(&entrant->machine, &sweep.machine, error);
    entrant->recorded = sweep.recorded;
    for (size_t c = 0; ok && c < sweep.count; c++)
        ok = add_chapter(lineup, index, &sweep.experiments[c], error);
    for (size_t row = 0; ok && row < sweep.failures.rows; row++)
        ok = add_failure(lineup, index, &sweep.failures, row, error);
    stored_sweep_free(&sweep);
    return ok;
}

static int by_position(const void *left, const void *right) {
    const Subject *a = left;
    const Subject *b = right;
    return a->position != b->position ? ORDER_OF(a->position, b->position)
                                      : strcmp(a->name.s, b->name.s);
}

bool lineup_read(Lineup *lineup, const char *const *folders, size_t count, Error *error) {
    Entrant *all = calloc(count, sizeof *all);
    *lineup = (Lineup){.sweeps = all, .silent = calloc(count, sizeof *all)};
    if (!all || !lineup->silent)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        all[i].folder = folders[i];
        if (!entrant_look(&all[i], error))
            return false;
    }
    if (!entrants_label(all, count, error))
        return false;
    lineup->baseline_moved = all[0].no_result.s[0] != '\0';
    for (size_t i = 0; i < count; i++) {
        if (all[i].no_result.s[0])
            lineup->silent[lineup->silent_count++] = all[i];
        else
            all[lineup->count++] = all[i];
    }
    for (size_t s = 0; s < lineup->count; s++)
        if (!add_sweep(lineup, s, error))
            return false;
    array_sort(lineup->subjects, lineup->subject_count, sizeof(Subject), by_position);
    return true;
}

static void free_subject(Subject *subject, size_t sweeps) {
    for (size_t c = 0; c < subject->claim_count; c++) {
        Claim *claim = &subject->claims[c];
        for (size_t s = 0; claim->by_sweep && s < sweeps; s++)
            free(claim->by_sweep[s].measured);
        free(claim->by_sweep);
        free(claim->id);
        free(claim->expected);
    }
    for (size_t s = 0; subject->by_sweep && s < sweeps; s++)
        free(subject->by_sweep[s].remark);
    free(subject->by_sweep);
    free(subject->claims);
    settings_free(&subject->settings);
    table_free(&subject->plots);
}

void lineup_free(Lineup *lineup) {
    for (size_t i = 0; i < lineup->subject_count; i++)
        free_subject(&lineup->subjects[i], lineup->count);
    for (size_t s = 0; s < lineup->count; s++)
        pairs_free(&lineup->sweeps[s].machine);
    free(lineup->subjects);
    free(lineup->sweeps);
    free(lineup->silent);
    *lineup = (Lineup){0};
}
