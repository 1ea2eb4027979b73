/* Whether something else takes the GPU or the host's core from a measurement. Both processors keep
 * reading their clocks for a moment, and a jump between two readings is time that was taken. */
#pragma once

#include "text.h"

/* A glance is cheap and only raises suspicion. The long look that follows it decides, so that a
 * stray interruption, which medians shrug off, does not void an experiment. */
#define LONG_LOOK_NS (100 * MS)
#define MIN_JUMP_NS (100 * US)

typedef struct {
    int64_t length_ns;
    int64_t gpu_lost_ns, host_lost_ns; /* in jumps */
    int64_t late_ns; /* by which the kernel outlasted its length, as the host saw it */
} Look;

/* Start from a zeroed one. It holds no pointer, so it can lie in shared memory. */
typedef struct {
    int looks;
    bool suspect; /* until a long look */
    int64_t began_ns, latest_ns, long_looks_ns;
    double gpu_lost_share, host_lost_share; /* the worst of the long looks */
} Watch;

int64_t watch_glance_ns(const Watch *watch); /* the length of the next */

/* Times are the host's. */
bool watch_is_due(const Watch *watch, int64_t now_ns);
bool watch_can_afford_long_look(const Watch *watch, int64_t now_ns);
void watch_add(Watch *watch, const Look *look, int64_t now_ns);

/* A sentence that names the cause, or "" if nothing disturbed. */
Text watch_disturbance(const Watch *watch);
