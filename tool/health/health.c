#include "rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A data-centre GPU runs a light load at its highest clock. A GeForce's reported maximum lies about
 * a quarter above its boost clock, and its slot may have half the lanes. A T4's base clock is 37%
 * of its maximum, and a laptop GPU's can be lower still. */
static const GpuClass data_centre = {"a data-centre GPU", 0.8, 1, 0.5, .mobile = false};
static const GpuClass low_power = {"a low-power GPU", 0.33, 1, 0.5, .power_capped = true};
static const GpuClass desktop = {"a desktop GPU", 0.5, 0.5, 0.4, true, true, .mobile = false};
static const GpuClass laptop = {"a laptop GPU", 0.2, 0.25, 0.3, true, true, .mobile = true};
static const GpuClass integrated = {"an integrated GPU", 0.2, 0, 0, true, true, .mobile = true};
static const double max_slot_power_w = 75; /* what a PCIe slot gives without a cable */

bool machine_says(const HealthCheck *check, const char *key, const char *value) {
    return strcasecmp(pairs_get(check->machine, key), value) == 0;
}

static bool name_has(const HealthCheck *check, const char *words) {
    Text name = lower_case(pairs_get(check->machine, "gpu"));
    for (int n = 0; word_of(words, n).s[0]; n++)
        if (strstr(name.s, word_of(words, n).s))
            return true;
    return false;
}

/* Older laptop GPUs have a desktop model's name, and show themselves only by their power limit. */
static const GpuClass *class_of(const HealthCheck *check) {
    bool slot_powered = pairs_number(check->machine, "power_limit_w") <= max_slot_power_w;
    if (machine_says(check, "integrated", "yes"))
        return &integrated;
    if (name_has(check, "laptop max-q mobile mx"))
        return &laptop;
    if (name_has(check, "geforce rtx quadro titan") ||
        machine_says(check, "display_watchdog", "yes"))
        return slot_powered ? &laptop : &desktop;
    return slot_powered ? &low_power : &data_centre;
}

double recorded_fact(const HealthCheck *check, const char *key) {
    const References *references = &check->references;
    return references->same_model ? pairs_number(&references->profiles[0], key) : (double)NAN;
}

void health_add(HealthCheck *check, HealthRule rule, HealthLevel level, const char *subject,
                Text evidence, const char *advice) {
    Health *health = check->health;
    if (!RESERVE(health->items, health->capacity, health->count + 1)) {
        health->out_of_memory = true;
        return;
    }
    size_t at = health->count++;
    for (; at > 0 && health->items[at - 1].level < level; at--)
        health->items[at] = health->items[at - 1];
    health->items[at] = (HealthItem){rule, level, text("%s", subject), evidence, advice};
    if (level != HEALTH_NOTE && level > health->level)
        health->level = level;
}

void health_add_fault(HealthCheck *check, HealthRule rule, bool ordinary, const char *subject,
                      Text evidence, const char *advice) {
    if (ordinary)
        health_add(check, rule, HEALTH_NOTE, subject,
                   text("%s That is no fault on %s.", evidence.s, check->gpu_class->name), "");
    else
        health_add(check, rule, HEALTH_WARNING, subject, evidence, advice);
}

bool health_check(Health *health, const StoredSweep *sweep, Error *error) {
    *health = (Health){0};
    HealthCheck check = {health, sweep, .machine = &sweep->machine};
    check.gpu_class = class_of(&check);
    bool ok = references_read(&check.references, check.machine, error);
    if (ok && !sweep->predicted) {
        judge_gpu(&check);
        judge_link(&check);
        judge_host(&check);
        judge_settings(&check);
        judge_other_processes(&check);
    }
    judge_results(&check);
    references_free(&check.references);
    return ok && (!health->out_of_memory || OUT_OF_MEMORY(error));
}

void health_free(Health *health) {
    free(health->items);
    *health = (Health){0};
}

const HealthItem *health_warning(const Health *health, HealthRule rule) {
    for (size_t i = 0; i < health->count; i++)
        if (health->items[i].rule == rule && health->items[i].level == HEALTH_WARNING)
            return &health->items[i];
    return NULL;
}

const char *health_level_name(HealthLevel level) {
    static const char *const names[] = {"ok", "note", "incomplete", "warning"};
    return names[level];
}

Text health_sentence(const HealthItem *item) {
    return text("%s: %s%s%s", item->subject.s, item->evidence.s, item->advice[0] ? " " : "",
                item->advice);
}
