/* Whether the machine behind a sweep is healthy: what each rule of docs/health.md found. A Health
 * owns its items until health_free, which is also safe after a failure. */
#pragma once

#include "results_read.h"

/* A note is worth knowing and is no fault, such as a laptop at its power limit. */
typedef enum { HEALTH_OK, HEALTH_NOTE, HEALTH_INCOMPLETE, HEALTH_WARNING } HealthLevel;

typedef enum {
    RULE_THROTTLING,
    RULE_SM_CLOCK,
    RULE_MEMORY_CLOCK,
    RULE_GPU_PEAK,
    RULE_GPU_RECORDING,
    RULE_LINK,
    RULE_COPY_RATE,
    RULE_LAUNCH_CALL,
    RULE_OTHER_PROCESSES,
    RULE_BLOCKING_LAUNCHES,
    RULE_HARDWARE_QUEUES,
    RULE_SHARED_GPU,
    RULE_DISTURBED,
    RULE_NO_RESULT,
    RULE_COUNT
} HealthRule;

typedef struct {
    HealthRule rule;
    HealthLevel level;
    Text subject;       /* whose share it is, such as "GPU" or "Host" */
    Text evidence;      /* sentences, but only a phrase if it is HEALTH_OK */
    const char *advice; /* what to check, or "" */
} HealthItem;

typedef struct {
    HealthItem *items; /* the gravest first */
    size_t count, capacity;
    HealthLevel level; /* of the whole, and never HEALTH_NOTE */
    bool out_of_memory;
} Health;

/* It also takes a StoredSweep that has only its `machine`, as a sweep has when it starts. */
bool health_check(Health *health, const StoredSweep *sweep, Error *error);
void health_free(Health *health);

const HealthItem *health_warning(const Health *health, HealthRule rule); /* or NULL */
const char *health_level_name(HealthLevel level); /* "ok", "note", "incomplete" or "warning" */
Text health_sentence(const HealthItem *item);     /* "SUBJECT: EVIDENCE ADVICE" */
