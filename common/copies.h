/* When a copy started, given only when it ended.
 *
 * An event behind a copy gives its end. One ahead of it would give only the moment that its stream
 * was ready, and it makes small H2D copies queue for the engine, which changes the order. */
#pragma once

#include "trace.h"

/* Sets start_ns of each copy or memset that is timed by events to the latest of: the start of its
 * call, the end of the work that stream order, events and the default stream put ahead of it, and
 * the end of the copy that had its engine before it. Each direction has an engine, unless the GPU
 * has only one. The rows are in the order of their calls, streams and events are numbered from 0,
 * and stream 0 is the legacy stream. */
bool infer_copy_starts(Trace *trace, int copy_engines, Error *error);
