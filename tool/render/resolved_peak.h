/* The peak that people are shown: the most operations that ran together for longer than the
 * trace's clock can be wrong. The exact peak also counts one kernel's last nanosecond under the
 * next one's first. */
#pragma once

#include "explain/explain.h"

int64_t unresolved_ns(const Trace *trace);  /* the longest overlap that proves nothing */
int64_t event_error_ns(const Trace *trace); /* of the start or end of work that events timed */

/* One for each of the overview's devices. `window` is what it was cropped to, if it was. */
bool resolved_peaks(const Overview *overview, Window window, int64_t *peaks, Error *error);
