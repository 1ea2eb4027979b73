#include "sweep_set.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *sweep_set_allocate(SweepSet *set, size_t size) {
    if (!RESERVE(set->allocations, set->allocation_capacity, set->allocation_count + 1))
        return NULL;
    set->allocations[set->allocation_count] = calloc(1, MAX(size, 1));
    return set->allocations[set->allocation_count++];
}

size_t sweeps_with(const SweepSet *set, const ComparedExperiment *experiment,
                   ResultState at_least) {
    size_t count = 0;
    for (size_t s = 0; s < set->count; s++)
        count += experiment->by_sweep[s].state >= at_least;
    return count;
}

const char *sweep_set_machine(const SweepSet *set, size_t sweep, const char *key) {
    return pairs_get(&set->sweeps[sweep].machine, key);
}

/* Each place_ function finds its item or adds it, and returns NULL when memory runs out. */
static ComparedExperiment *place_experiment(SweepSet *set, const char *name) {
    ComparedExperiment **link = &set->experiments;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->name.s, name) == 0)
            return *link;
    *link = NEW_BY_SWEEP(set, *link);
    if (*link)
        **link = (ComparedExperiment){.name = text("%s", name), .position = INT64_MAX};
    return *link;
}

static ComparedFinding *place_finding(SweepSet *set, ComparedFinding **link,
                                      const StoredResults *stored, size_t row) {
    Text id = text("%s", table_cell(&stored->findings, row, "id"));
    Text expected = text("%s", table_cell(&stored->findings, row, "expected"));
    id = id.s[0] ? id : expected;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->id.s, id.s) == 0)
            return *link;
    *link = NEW_BY_SWEEP(set, *link);
    if (*link)
        **link = (ComparedFinding){
            .id = id, .expected = expected, .control = stored_is_control(stored, row)};
    return *link;
}

static bool keep(SweepSet *set, const char **kept, const char *string, Error *error) {
    *kept = id_map_intern(&set->strings, string);
    return *kept || OUT_OF_MEMORY(error);
}

/* The first sweep to have an experiment names it, and hands over its list of plots. */
static void describe(ComparedExperiment *experiment, StoredResults *stored) {
    const char *title = pairs_get(&stored->about, "title");
    experiment->title = text("%s", title[0] ? title : stored->name.s);
    experiment->question = text("%s", pairs_get(&stored->about, "question"));
    experiment->catalogue = stored_is_catalogue(stored);
    parse_integer(pairs_get(&stored->about, "position"), &experiment->position);
    experiment->plots = stored->plots;
    stored->plots = (Table){0};
}

static bool add_results(SweepSet *set, size_t sweep, StoredResults *stored, Error *error) {
    if (!stored_is_readable(stored))
        return FAIL(error, "%s", stored->problem.message);
    ComparedExperiment *experiment = place_experiment(set, stored->name.s);
    if (!experiment)
        return OUT_OF_MEMORY(error);
    if (!experiment->title.s[0])
        describe(experiment, stored);
    ResultStatus *status = &experiment->by_sweep[sweep];
    status->state = stored_says(stored, "disturbed") ? RESULT_DISTURBED : RESULT_MEASURED;
    status->quick = stored_says(stored, "quick");
    const char *warning = pairs_get(&stored->about, "warning");
    if (warning[0] && !keep(set, &status->remark, warning, error))
        return false;
    for (size_t row = 0; status->state == RESULT_MEASURED && row < stored->findings.rows; row++) {
        ComparedFinding *finding = place_finding(set, &experiment->findings, stored, row);
        if (!finding)
            return OUT_OF_MEMORY(error);
        SweepVerdict *own = &finding->by_sweep[sweep];
        own->verdict = stored_verdict(stored, row);
        if (!keep(set, &own->measured, table_cell(&stored->findings, row, "measured"), error))
            return false;
    }
    return samples_read(set, sweep, stored, experiment, error) &&
           key_metrics_read(set, sweep, stored, experiment, error);
}

static bool add_failure(SweepSet *set, size_t sweep, const Table *failures, size_t row,
                        Error *error) {
    ComparedExperiment *experiment = place_experiment(set, table_cell(failures, row, "experiment"));
    if (!experiment)
        return OUT_OF_MEMORY(error);
    ResultStatus *status = &experiment->by_sweep[sweep];
    if (status->state != RESULT_ABSENT)
        return true;
    status->state = RESULT_FAILED;
    return keep(set, &status->remark, table_cell(failures, row, "reason"), error);
}

static bool add_sweep(SweepSet *set, size_t sweep, Error *error) {
    SweepInput *input = &set->sweeps[sweep];
    StoredSweep stored;
    bool ok =
        stored_sweep_read(&stored, input->folder, error) &&
        (!stored.predicted ||
         FAIL(error, "%s is predicted, and only measured sweeps can be compared", input->folder)) &&
        pairs_set_all(&input->machine, &stored.machine, error);
    input->recorded = stored.recorded;
    for (size_t e = 0; ok && e < stored.count; e++)
        ok = add_results(set, sweep, &stored.experiments[e], error);
    for (size_t row = 0; ok && row < stored.failures.rows; row++)
        ok = add_failure(set, sweep, &stored.failures, row, error);
    stored_sweep_free(&stored);
    return ok;
}

/* A damaged failures.csv is itself a reason: a node that died may have left half of one. */
static Text first_reason(const char *folder, bool empty) {
    Table failures;
    Error error;
    Text reason = text("%s", empty ? "the folder is empty" : "the folder holds no experiment");
    if (!failures_read(&failures, folder, &error))
        reason = text("%s", error.message);
    else if (failures.rows > 0 && table_cell(&failures, 0, "reason")[0])
        reason = text("%s", table_cell(&failures, 0, "reason"));
    table_free(&failures);
    return reason;
}

/* Fails for what is no sweep's folder at all, and sets no_result for one without results. */
static bool check_folder(SweepInput *input, Error *error) {
    const char *folder = input->folder;
    DIR *listing = opendir(folder);
    if (!listing)
        return FAIL(error, "cannot open the folder %s: %s", folder, strerror(errno));
    bool empty = true;
    bool results = false;
    Text inner = {""};
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        empty = empty && name[0] == '.';
        results = results || is_stored_results(folder, name);
        if (name[0] != '.' && path_exists(path("%s/%s/machine.csv", folder, name).s))
            inner = text("%s", name);
    }
    closedir(listing);
    if (results)
        return true;
    if (path_exists(path("%s/about.csv", folder).s))
        return FAIL(error, "%s is one experiment's folder: name the sweep that holds it", folder);
    if (inner.s[0])
        return FAIL(error, "%s is not a sweep but holds some: name those, such as %s%s%s", folder,
                    folder, ends_with(folder, "/") ? "" : "/", inner.s);
    input->no_result = first_reason(folder, empty);
    return true;
}

static bool comes_before(const ComparedExperiment *a, const ComparedExperiment *b) {
    return a->position != b->position ? a->position < b->position
                                      : strcmp(a->name.s, b->name.s) < 0;
}

static void sort_experiments(SweepSet *set) {
    ComparedExperiment *rest = set->experiments;
    for (set->experiments = NULL; rest;) {
        ComparedExperiment *moved = rest;
        ComparedExperiment **link = &set->experiments;
        while (*link && comes_before(*link, moved))
            link = &(*link)->next;
        rest = moved->next;
        moved->next = *link;
        *link = moved;
    }
}

bool sweep_set_read(SweepSet *set, const SweepInput *inputs, size_t count, Error *error) {
    *set = (SweepSet){0};
    set->sweeps = sweep_set_allocate(set, count * sizeof *inputs);
    set->empty = sweep_set_allocate(set, count * sizeof *inputs);
    set->scratch = sweep_set_allocate(set, 2 * count * sizeof *set->scratch);
    if (!set->sweeps || !set->empty || !set->scratch)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        SweepInput input = inputs[i];
        if (!check_folder(&input, error))
            return false;
        if (input.no_result.s[0])
            set->empty[set->empty_count++] = input;
        else
            set->sweeps[set->count++] = input;
        set->baseline_moved |= set->count == 0;
    }
    for (size_t s = 0; s < set->count; s++)
        if (!add_sweep(set, s, error))
            return false;
    sort_experiments(set);
    return true;
}

void sweep_set_free(SweepSet *set) {
    for (ComparedExperiment *e = set->experiments; e; e = e->next) {
        for (ComparedCase *compared = e->cases; compared; compared = compared->next)
            pairs_free(&compared->keys);
        table_free(&e->plots);
    }
    for (size_t s = 0; s < set->count; s++)
        pairs_free(&set->sweeps[s].machine);
    for (size_t i = 0; i < set->allocation_count; i++)
        free(set->allocations[i]);
    free((void *)set->allocations);
    id_map_free(&set->strings);
}
