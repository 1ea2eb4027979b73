#include "sweep_set.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

ComparedExperiment *sweep_set_experiment(const SweepSet *set, const char *name) {
    for (size_t e = 0; e < set->experiment_count; e++)
        if (strcmp(set->experiments[e].name.s, name) == 0)
            return &set->experiments[e];
    return NULL;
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

/* This and place_finding find their item or add it, and return NULL when memory runs out. */
static ComparedExperiment *place_experiment(SweepSet *set, const char *name) {
    ComparedExperiment *found = sweep_set_experiment(set, name);
    if (found)
        return found;
    ComparedExperiment *grown = array_grow(set->experiments, &set->experiment_capacity,
                                           set->experiment_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    set->experiments = grown;
    ComparedExperiment *added = &grown[set->experiment_count++];
    *added = (ComparedExperiment){.name = text("%s", name),
                                  .position = INT64_MAX,
                                  .by_sweep = calloc(set->count, sizeof(ResultStatus))};
    return added->by_sweep ? added : NULL;
}

static ComparedFinding *place_finding(ComparedExperiment *experiment, size_t sweeps,
                                      const StoredResults *stored, size_t row) {
    Text id = text("%s", table_cell(&stored->findings, row, "id"));
    Text expected = text("%s", table_cell(&stored->findings, row, "expected"));
    id = id.s[0] ? id : expected;
    for (size_t f = 0; f < experiment->finding_count; f++)
        if (strcmp(experiment->findings[f].id.s, id.s) == 0)
            return &experiment->findings[f];
    ComparedFinding *grown = array_grow(experiment->findings, &experiment->finding_capacity,
                                        experiment->finding_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    experiment->findings = grown;
    ComparedFinding *added = &grown[experiment->finding_count++];
    *added = (ComparedFinding){id, expected, stored_is_control(stored, row),
                               calloc(sweeps, sizeof(SweepVerdict))};
    return added->by_sweep ? added : NULL;
}

static bool keep(char **kept, const char *string, Error *error) {
    free(*kept);
    *kept = strdup(string);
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
    if (warning[0] && !keep(&status->remark, warning, error))
        return false;
    for (size_t row = 0; status->state == RESULT_MEASURED && row < stored->findings.rows; row++) {
        ComparedFinding *finding = place_finding(experiment, set->count, stored, row);
        if (!finding)
            return OUT_OF_MEMORY(error);
        SweepVerdict *own = &finding->by_sweep[sweep];
        own->verdict = stored_verdict(stored, row);
        if (!keep(&own->measured, table_cell(&stored->findings, row, "measured"), error))
            return false;
    }
    return samples_read(set, sweep, stored, experiment, error) &&
           key_metrics_read(set, sweep, stored, error);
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
    return keep(&status->remark, table_cell(failures, row, "reason"), error);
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

static int by_position(const void *left, const void *right) {
    const ComparedExperiment *a = left;
    const ComparedExperiment *b = right;
    return a->position != b->position ? ORDER_OF(a->position, b->position)
                                      : strcmp(a->name.s, b->name.s);
}

bool sweep_set_read(SweepSet *set, const SweepInput *inputs, size_t count, Error *error) {
    *set =
        (SweepSet){.sweeps = calloc(count, sizeof *inputs), .empty = calloc(count, sizeof *inputs)};
    if (!set->sweeps || !set->empty)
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
    array_sort(set->experiments, set->experiment_count, sizeof *set->experiments, by_position);
    return key_metrics_choose_cases(set, error);
}

static void free_experiment(ComparedExperiment *experiment, size_t sweeps) {
    for (size_t f = 0; f < experiment->finding_count; f++) {
        ComparedFinding *finding = &experiment->findings[f];
        for (size_t s = 0; finding->by_sweep && s < sweeps; s++)
            free(finding->by_sweep[s].measured);
        free(finding->by_sweep);
    }
    for (size_t c = 0; c < experiment->case_count; c++) {
        ComparedCase *compared = &experiment->cases[c];
        for (size_t m = 0; m < compared->metric_count; m++) {
            free(compared->metrics[m].name);
            free(compared->metrics[m].by_sweep);
        }
        free(compared->metrics);
        pairs_free(&compared->keys);
    }
    for (size_t s = 0; experiment->by_sweep && s < sweeps; s++)
        free(experiment->by_sweep[s].remark);
    free(experiment->by_sweep);
    free(experiment->findings);
    free(experiment->cases);
    table_free(&experiment->plots);
}

void sweep_set_free(SweepSet *set) {
    for (size_t e = 0; e < set->experiment_count; e++)
        free_experiment(&set->experiments[e], set->count);
    for (size_t k = 0; k < set->key_metric_count; k++) {
        for (size_t i = 0; i < set->key_metrics[k].source_count; i++) {
            free(set->key_metrics[k].sources[i].by_sweep);
            free(set->key_metrics[k].sources[i].cases);
        }
        free(set->key_metrics[k].sources);
    }
    for (size_t s = 0; s < set->count; s++)
        pairs_free(&set->sweeps[s].machine);
    free(set->experiments);
    free(set->key_metrics);
    free(set->sweeps);
    free(set->empty);
    *set = (SweepSet){0};
}
