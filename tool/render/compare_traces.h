/* A TraceComparison as text, as JSON and as the panels of a plot. People know the baseline as A and
 * the candidate as B. Write errors are left in the FILE. */
#pragma once

#include "compare/trace_comparison.h"
#include "timeline_layout.h"

bool trace_comparison_write_text(FILE *file, const TraceComparison *comparison, Error *error);
void trace_comparison_write_json(FILE *file, const TraceComparison *comparison,
                                 const Text names[SIDES]);

/* A plot has one axis, so each panel is of a copy of an overview whose 0 is where it is shown from.
 * The panels point into this. */
enum { MAX_STACKED_PANELS = 8 };
typedef struct {
    Overview overviews[MAX_STACKED_PANELS];
    Device devices[MAX_STACKED_PANELS];
    TimelinePanel panels[MAX_STACKED_PANELS];
    int count;
} StackedPanels;

void trace_comparison_panels(const TraceComparison *comparison, StackedPanels *stack);
