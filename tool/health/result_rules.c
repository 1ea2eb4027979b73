/* Experiments that were disturbed, gave no result, are gone, or cannot be read, and damaged
 * readings. */
#include "rules.h"

#include <string.h>

enum { MAX_APART = 2, MAX_NAMED = 5 };

/* Start from a zeroed one. */
typedef struct {
    Text names;
    int count;
} NameList;

static void add_name(NameList *list, const char *name) {
    if (list->count++ < MAX_NAMED)
        list->names = text("%s%s%.40s", list->names.s, list->count > 1 ? ", " : "", name);
}

static Text list_text(const NameList *list) {
    return list->count > MAX_NAMED ? text("%s and %d more", list->names.s, list->count - MAX_NAMED)
                                   : list->names;
}

/* monitor_disturbance has one sentence for the GPU and one for the host. */
static void check_disturbances(HealthCheck *check, bool of_host) {
    NameList disturbed = {0};
    const char *first = "";
    for (const StoredResults *e = check->sweep->experiments; e; e = e->next) {
        const char *warning = pairs_get(&e->about, "warning");
        if (!e->disturbed || (strstr(warning, "host's core") != NULL) != of_host)
            continue;
        first = first[0] ? first : warning;
        add_name(&disturbed, e->name.s);
    }
    if (disturbed.count > 0)
        health_add_fault(check, RULE_DISTURBED, false, of_host ? "Host" : "Other processes",
                         text("%.200s%sInconclusive, and left out of the data sheet: %s.", first,
                              first[0] ? " " : "", list_text(&disturbed).s),
                         "Use --resume when the machine is idle.");
}

/* If many have one reason, as when a sweep was cut short, they share an item. */
static void check_absent(HealthCheck *check, const Pairs *absent, const char *advice) {
    for (const Pair *own = absent->items; own < absent->items + absent->count; own++) {
        NameList alike = {0};
        bool is_first = true;
        for (const Pair *other = absent->items; other < absent->items + absent->count; other++) {
            if (strcmp(other->value, own->value) == 0) {
                is_first = is_first && other >= own;
                add_name(&alike, other->key);
            }
        }
        bool shared = alike.count > MAX_APART;
        if (is_first || !shared)
            health_add(check, RULE_NO_RESULT, HEALTH_INCOMPLETE,
                       text("%s gave no result", shared ? list_text(&alike).s : own->key).s,
                       text("%s.", own->value), advice);
    }
}

/* The other rules would take such a reading for one that is missing. */
static void check_readings(HealthCheck *check) {
    const Pairs *machine = check->machine;
    for (const Pair *pair = machine->items; pair < machine->items + machine->count; pair++) {
        bool is_count = ends_with(pair->key, "_mhz") || strstr(pair->key, "pcie_") ||
                        strcmp(pair->key, "other_gpu_processes") == 0;
        if (is_count && pair->value[0] && !machine_says(check, pair->key, "unknown") &&
            !parse_integer(pair->value, &(int64_t){0}))
            health_add(check, RULE_NO_RESULT, HEALTH_INCOMPLETE, "machine.csv is damaged",
                       text("%.60s is '%.60s', and must be a whole number or 'unknown'.", pair->key,
                            pair->value),
                       "");
    }
}

void judge_results(HealthCheck *check) {
    const StoredSweep *sweep = check->sweep;
    check_readings(check);
    check_disturbances(check, false);
    check_disturbances(check, true);
    check_absent(check, &sweep->failures, "");
    check_absent(check, &sweep->missing, "Use --resume to measure what is missing.");
    for (const StoredResults *e = sweep->damaged; e; e = e->next)
        health_add(check, RULE_NO_RESULT, HEALTH_INCOMPLETE,
                   text("%s cannot be shown", e->name.s).s, text("%s", e->problem.message), "");
    if (sweep->plan_problem.s[0])
        health_add(check, RULE_NO_RESULT, HEALTH_INCOMPLETE, "Experiments may be missing",
                   sweep->plan_problem, "");
    if (sweep->predicted)
        health_add(check, RULE_NO_RESULT, HEALTH_INCOMPLETE, "Nothing was measured",
                   text("A prediction cannot tell whether a machine is healthy."), "");
}
