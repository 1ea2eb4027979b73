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
    return pairs_get(&set->sweeps[sweep].stored.machine, key);
}

bool is_same_model(const SweepSet *set, size_t sweep, size_t other) {
    return strcmp(sweep_set_machine(set, sweep, "gpu"), sweep_set_machine(set, other, "gpu")) == 0;
}

const HealthItem *machine_warning(const SweepInput *input, HealthRule rule) {
    return rule == RULE_DISTURBED ? NULL : health_warning(&input->health, rule);
}

/* Each place_ function finds its item or adds it, and returns NULL when memory runs out. */
static ComparedExperiment *place_experiment(SweepSet *set, const StoredResults *stored) {
    ComparedExperiment **link = &set->experiments;
    for (ComparedExperiment *e = *link; e; e = e->next) {
        if (strcmp(e->name, stored->name.s) == 0)
            return e;
        if (is_listed_before(e->first, stored))
            link = &e->next;
    }
    const char *title = pairs_get(&stored->about, "title");
    ComparedExperiment *added = NEW_BY_SWEEP(set, added);
    if (added) {
        *added = (ComparedExperiment){*link, stored->name.s, title[0] ? title : stored->name.s,
                                      .first = stored};
        *link = added;
    }
    return added;
}

static ComparedFinding *place_finding(SweepSet *set, ComparedFinding **link,
                                      const StoredResults *stored, size_t row) {
    Text id = text("%s", table_cell(&stored->findings, row, "id"));
    Text expected = text("%s", table_cell(&stored->findings, row, "expected"));
    id = id.s[0] ? id : expected;
    FIND_OR_ADD(set, link, strcmp((*link)->id.s, id.s) == 0);
    if (*link && !(*link)->id.s[0])
        **link = (ComparedFinding){(*link)->next, .id = id, .expected = expected,
                                   .control = stored_is_control(stored, row)};
    return *link;
}

static bool add_results(SweepSet *set, size_t sweep, StoredResults *stored, Error *error) {
    ComparedExperiment *experiment = place_experiment(set, stored);
    if (!experiment)
        return OUT_OF_MEMORY(error);
    const char *warning = pairs_get(&stored->about, "warning");
    experiment->by_sweep[sweep] =
        (ResultStatus){stored->disturbed ? RESULT_DISTURBED : RESULT_MEASURED, stored->quick,
                       warning[0] ? warning : NULL};
    for (size_t row = 0; !stored->disturbed && row < stored->findings.rows; row++) {
        ComparedFinding *finding = place_finding(set, &experiment->findings, stored, row);
        const char *measured =
            id_map_intern(&set->strings, table_cell(&stored->findings, row, "measured"));
        if (!finding || !measured)
            return OUT_OF_MEMORY(error);
        finding->by_sweep[sweep] = (SweepVerdict){stored_verdict(stored, row), measured};
    }
    bool ok = samples_read(set, sweep, stored, experiment, error) &&
              key_metrics_read(set, sweep, stored, experiment, error);
    if (experiment->first != stored)
        stored_free_tables(stored);
    return ok;
}

static bool add_sweep(SweepSet *set, size_t sweep, Error *error) {
    StoredSweep *stored = &set->sweeps[sweep].stored;
    bool ok = stored_sweep_read(stored, set->sweeps[sweep].folder, error) &&
              (!stored->predicted ||
               FAIL(error, "%s is predicted, and only measured sweeps can be compared",
                    stored->folder)) &&
              (!stored->damaged || FAIL(error, "%s", stored->damaged->problem.message)) &&
              health_check(&set->sweeps[sweep].health, stored, error);
    for (StoredResults *e = stored->experiments; ok && e; e = e->next)
        ok = add_results(set, sweep, e, error);
    return ok;
}

static bool add_failures(SweepSet *set, size_t sweep, const Pairs *failures) {
    for (size_t i = 0; i < failures->count; i++) {
        StoredResults *named = sweep_set_allocate(set, sizeof *named);
        if (named)
            *named =
                (StoredResults){.name = text("%s", failures->items[i].key), .position = INT64_MAX};
        ComparedExperiment *experiment = named ? place_experiment(set, named) : NULL;
        if (!experiment)
            return false;
        experiment->by_sweep[sweep] =
            (ResultStatus){RESULT_FAILED, .remark = failures->items[i].value};
    }
    return true;
}

/* A damaged failures.csv is itself a reason: a node that died may have left half of one. */
static Text first_reason(const char *folder, bool empty) {
    Pairs failures = {0};
    Error error;
    Text reason = text("%s", empty ? "the folder is empty" : "the folder holds no experiment");
    if (!failures_read(&failures, folder, &error))
        reason = text("%s", error.message);
    else if (failures.count > 0 && failures.items[0].value[0])
        reason = text("%s", failures.items[0].value);
    pairs_free(&failures);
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
    for (size_t s = 0; s < set->count;
         s++) /* last, since only results give an experiment its place */
        if (!add_failures(set, s, &set->sweeps[s].stored.failures) ||
            !add_failures(set, s, &set->sweeps[s].stored.missing))
            return OUT_OF_MEMORY(error);
    return true;
}

void sweep_set_free(SweepSet *set) {
    for (ComparedExperiment *e = set->experiments; e; e = e->next)
        for (ComparedCase *compared = e->cases; compared; compared = compared->next)
            pairs_free(&compared->keys);
    for (size_t s = 0; s < set->count; s++) {
        stored_sweep_free(&set->sweeps[s].stored);
        health_free(&set->sweeps[s].health);
    }
    for (size_t i = 0; i < set->allocation_count; i++)
        free(set->allocations[i]);
    free((void *)set->allocations);
    table_free(&set->format1);
    id_map_free(&set->strings);
}
