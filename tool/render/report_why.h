/* The main cause of the waits in one of a plot's traces. */
#pragma once

#include "results_read.h"

typedef struct {
    Text label;        /* the trace's heading in the timeline */
    const char *cause; /* its id */
    bool proved;
    Text sentence;
} Why;

/* False if the plot is no timeline, has no nth trace, or that trace cannot be explained. Drawing
 * it reports what is wrong with a trace. */
bool why_of(const StoredSweep *sweep, const StoredResults *stored, size_t plot, int n, Why *why);
void why_put(FILE *file, const Why *why);
