/* Writes one panel's input for plots/timeline.gp: the rows that are large enough to see as a trace
 * in `file_name`, and the lanes, waits and folded work in `file_name`.marks. Both are of a bounded
 * size, have their times on the axis, and hold only text that gnuplot takes as it is. */
#pragma once

#include "explain/overview.h"

typedef struct {
    Window window;
    const char *remark;   /* for the picture's foot, or "" */
    bool counts_launches; /* work is numbered 1, 2, 3, and not by its id as in the evidence */
} Panel;

bool stage_timeline(const Overview *overview, const Device *device, Panel panel,
                    const char *file_name, Error *error);
