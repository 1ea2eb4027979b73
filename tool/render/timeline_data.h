/* One panel's input for plots/timeline.gp: the rows that are large enough to see, as a trace, and
 * the lanes, waits and folded work, as the marks that plots/marks.gp reads. Both are of a bounded
 * size, have their times on the axis, and hold only text that gnuplot takes as it is. */
#pragma once

#include "explain/explain.h"

typedef struct {
    const Overview *overview;
    Window window;
    int device;           /* as an index into the overview's */
    bool counts_launches; /* work is numbered 1, 2, 3, and not by its id as in the evidence */
    Text remark;          /* for the picture's foot, or "" */
} TimelinePanel;

bool timeline_data_write(FILE *rows, FILE *marks, const TimelinePanel *panel, Error *error);

/* A scenario does, and its picture stands beside the evidence. An experiment does not, and its
 * caption speaks of the order of the launches. So a report counts launches unless this holds. */
bool trace_names_streams(const Trace *trace);
