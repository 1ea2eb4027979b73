/* The arithmetic that puts GPU timestamps on the host's clock.
 *
 * The host asks the GPU for its time. The reading was taken between question and answer, which
 * bounds the offset between the clocks from both sides. More round trips narrow the bounds. */
#pragma once

#include "base.h"

typedef struct {
    int64_t low, high; /* GPU time minus host time lies between these */
    int64_t gpu_ns;    /* when that held */
} Bracket;

/* A GPU reading is up to one tick behind the true time. */
Bracket bracket_of_trip(int64_t asked_ns, int64_t gpu_ns, int64_t answered_ns, int64_t tick_ns);

/* What both allow. If the clocks have drifted so far that nothing does, the later one holds. */
Bracket bracket_narrow(Bracket earlier, Bracket later);

/* The clocks drift apart by microseconds a second, so a timeline has a bracket at each end. */
typedef struct {
    Bracket before, after;
} Alignment;

int64_t align_to_host(const Alignment *alignment, int64_t gpu_ns);
int64_t align_uncertainty_ns(const Alignment *alignment); /* plus or minus */
