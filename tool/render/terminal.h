/* A device of a trace as text: where it comes from, its timeline and its metrics. A
 * TerminalTimeline has what all devices share, until terminal_free, which is safe after a failure.
 */
#pragma once

#include "lanes.h"

enum { TERMINAL_COLUMNS = 64 };

typedef struct {
    Tracks tracks;
    int32_t (*last_calls)[TERMINAL_COLUMNS]; /* by track and column: a row, from 1, or 0 */
} TerminalTimeline;

bool terminal_make(TerminalTimeline *timeline, const Overview *overview, Window window,
                   Error *error);
bool terminal_write(FILE *file, const TerminalTimeline *timeline, int device, Error *error);
void terminal_free(TerminalTimeline *timeline);
