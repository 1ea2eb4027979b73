/* What the files of rules share. A rule passes over a reading that is missing, which is NaN. */
#pragma once

#include "health.h"
#include "readings.h"
#include "references.h"

/* What is ordinary for a kind of GPU. Shares are of the GPU's own maximum. */
typedef struct {
    const char *name;
    double min_sm_clock, min_link_width, min_copy_rate;
    bool power_capped; /* it meets its power limit in ordinary use */
    bool personal;     /* a desktop may share it, and its host is tuned for no launch rate */
    bool mobile;       /* it also slows its memory and its link, and runs at its heat limit */
} GpuClass;

typedef struct {
    Health *health;
    const StoredSweep *sweep;
    const Pairs *machine;
    const GpuClass *gpu_class;
    References references;
} HealthCheck;

void health_add(HealthCheck *check, HealthRule rule, HealthLevel level, const char *subject,
                Text evidence, const char *advice);

/* A warning, unless it is `ordinary` for this kind of GPU, which makes it a note. */
void health_add_fault(HealthCheck *check, HealthRule rule, bool ordinary, const char *subject,
                      Text evidence, const char *advice);

bool machine_says(const HealthCheck *check, const char *key, const char *value);
double recorded_fact(const HealthCheck *check, const char *key); /* of the same model, or NaN */

void judge_gpu(HealthCheck *check);
void judge_link(HealthCheck *check);
void judge_host(HealthCheck *check);
void judge_settings(HealthCheck *check);
void judge_other_processes(HealthCheck *check);
void judge_results(HealthCheck *check);
