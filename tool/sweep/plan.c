#include "plan.h"

#include "folder.h"
#include "table.h"
#include "text.h"

#include <string.h>

enum { PLAN_FORMAT_VERSION = 1, DEFAULT_TIME_LIMIT_S = 120 };

bool sweep_list_experiments(const char *root, Pairs *names, Error *error) {
    glob_t sources = find_paths(root, "/experiments/*.cu");
    bool ok = true;
    for (size_t i = 0; ok && i < sources.gl_pathc; i++) {
        *strrchr(sources.gl_pathv[i], '.') = '\0';
        ok = pairs_set(names, base_name(sources.gl_pathv[i]), "", error);
    }
    globfree(&sources);
    return ok && pairs_set(names, "catalogue", "", error);
}

static bool add_names(Pairs *names, Path list, Error *error) {
    char *rest = NULL;
    for (char *name = strtok_r(list.s, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        if (!pairs_set(names, name, "", error))
            return false;
    return true;
}

static Path join_names(const Pairs *names) {
    Path list = {""};
    for (size_t i = 0; i < names->count; i++)
        list = path("%s%s%s", list.s, i ? " " : "", names->items[i].key);
    return list;
}

static bool has_name(const Pairs *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].key, name) == 0)
            return true;
    return false;
}

static bool choose_experiments(SweepPlan *plan, Path only, const Pairs *known, Error *error) {
    Pairs asked = {0};
    bool ok = add_names(&asked, only, error);
    for (size_t i = 0; ok && i < asked.count; i++)
        ok = has_name(known, asked.items[i].key) ||
             FAIL(error, "there is no experiment '%s'. There are: %s", asked.items[i].key,
                  join_names(known).s);
    for (size_t i = 0; ok && i < known->count; i++)
        if (!only.s[0] || has_name(&asked, known->items[i].key))
            ok = pairs_set(&plan->experiments, known->items[i].key, "", error);
    pairs_free(&asked);
    return ok && (plan->experiments.count > 0 || FAIL(error, "--only names no experiment"));
}

/* An empty string leaves the value as it is. */
static bool read_count(const char *string, int low, int high, int *value) {
    int64_t number = *value;
    if (string[0] && (string[strspn(string, "0123456789")] || !parse_integer(string, &number) ||
                      number < low || number > high))
        return false;
    *value = (int)number;
    return true;
}

static bool read_numbers(SweepPlan *plan, const char *device, const char *limit, Error *error) {
    if (strcmp(device, "all") == 0)
        plan->device = EVERY_GPU;
    else if (!read_count(device, 0, 9999, &plan->device))
        return FAIL(error, "--device needs a GPU's number, such as 0, or 'all', not '%s'", device);
    return (limit[0] != '0' && read_count(limit, 1, 999999999, &plan->time_limit_s)) ||
           FAIL(error, "--time-limit needs whole seconds, not '%s'", limit);
}

static bool read_plan(SweepPlan *plan, Pairs *stored, const char *file_name, Error *error) {
    if (!pairs_read(stored, file_name, error))
        return FAIL(error, "%s is damaged: %s", file_name, error->message);
    plan->quick = strcmp(pairs_get(stored, "quick"), "yes") == 0;
    const char *version = pairs_get(stored, "format_version");
    if (strcmp(version, number_text(PLAN_FORMAT_VERSION).s) != 0)
        return FAIL(error, "%s is damaged or from a newer streamscope: its format_version is '%s'",
                    file_name, version);
    if (!read_count(pairs_get(stored, "gpus"), 1, 9999, &plan->gpu_count))
        return FAIL(error, "%s is damaged: gpus is '%s'", file_name, pairs_get(stored, "gpus"));
    return read_numbers(plan, pairs_get(stored, "device"), pairs_get(stored, "time_limit_s"),
                        error) ||
           FAIL(error, "%s is damaged: %s", file_name, error->message);
}

/* --only and --time-limit may differ from those of the first start. */
bool sweep_plan_make(SweepPlan *plan, SweepRequest request, const Pairs *known, const char *resumed,
                     Error *error) {
    Path file_name = path("%s/plan.csv", resumed ? resumed : "");
    bool planned = resumed && path_exists(file_name.s);
    if (resumed && strcmp(request.device.s, "all") == 0 &&
        path_exists(path("%s/machine.csv", resumed).s))
        return FAIL(error, "%s is the sweep of one GPU, so it cannot go on with --device all",
                    resumed);
    Pairs stored = {0};
    plan->time_limit_s = DEFAULT_TIME_LIMIT_S;
    bool ok = !planned || read_plan(plan, &stored, file_name.s, error);
    SweepPlan first = *plan;
    ok = ok && read_numbers(plan, request.device.s, request.time_limit.s, error);
    if (ok && planned && plan->device != first.device)
        ok = FAIL(error, "%s was started with --device %s, so it cannot go on with %s", resumed,
                  pairs_get(&stored, "device"), request.device.s);
    if (ok && planned && request.quick && !first.quick)
        ok = FAIL(error, "%s was started without --quick, so it cannot go on with it", resumed);
    plan->quick |= request.quick;
    if (!request.only.s[0])
        request.only = path("%s", pairs_get(&stored, "experiments"));
    pairs_free(&stored);
    return ok && choose_experiments(plan, request.only, known, error);
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const Pair *)a)->key, ((const Pair *)b)->key);
}

bool sweep_plan_write(const SweepPlan *plan, int device, const char *folder, Error *error) {
    Path file_name = path("%s/plan.csv", folder);
    Pairs earlier = {0};
    Pairs names = {0};
    pairs_read(&earlier, file_name.s, error); /* there may be none */
    bool ok = add_names(&names, path("%s", pairs_get(&earlier, "experiments")), error) &&
              pairs_set_all(&names, &plan->experiments, error);
    array_sort(names.items, names.count, sizeof *names.items, by_key);
    Pairs rows = {0};
    ok = ok && pairs_set_number(&rows, "format_version", PLAN_FORMAT_VERSION, error) &&
         pairs_set(&rows, "device", device == EVERY_GPU ? "all" : number_text(device).s, error) &&
         pairs_set_number(&rows, "gpus", plan->gpu_count, error) &&
         pairs_set(&rows, "quick", plan->quick ? "yes" : "no", error) &&
         pairs_set_number(&rows, "time_limit_s", plan->time_limit_s, error) &&
         pairs_set(&rows, "experiments", join_names(&names).s, error) &&
         pairs_write(&rows, file_name.s, error);
    pairs_free(&rows);
    pairs_free(&names);
    pairs_free(&earlier);
    return ok;
}
