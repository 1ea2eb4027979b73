/* The arithmetic that puts the GPU's work on the host's clock: kernels by their timestamps, and
 * copies by their events.
 *
 * The host asks the GPU for its time. The reading was taken between question and answer, which
 * bounds the offset between the clocks from both sides. More round trips narrow the bounds. */
#pragma once

#include "trace.h"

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

/* An event behind a copy gives its end. One ahead of it would give only the moment that its stream
 * was ready, and it makes small H2D copies queue for the engine, which changes the order.
 *
 * So this sets start_ns of each copy or memset that is timed by events to the latest of: the start
 * of its call, the end of the work that stream order, events and the default stream put ahead of
 * it, and the end of the copy that had its engine before it. Each direction has an engine, unless
 * the GPU has only one. The rows are in the order of their calls, streams and events are numbered
 * from 0, and stream 0 is the legacy stream. */
bool infer_copy_starts(Trace *trace, int copy_engines, Error *error);
