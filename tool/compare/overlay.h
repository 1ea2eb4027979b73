/* Draws one of an experiment's curves or bars for all sweeps at once. Colour tells the sweeps
 * apart, so what the report draws as several curves becomes several panels. */
#pragma once

#include "commands/gnuplot.h"
#include "comparison.h"

enum { MAX_FEATURED = 6 };

/* The sweeps that get a colour and a column of their own: all of a few, or else the baseline and
 * the odd ones. The others become one grey band. */
typedef struct {
    size_t sweeps[MAX_FEATURED];
    size_t count;
} Featured;

Featured featured_of(const Comparison *comparison);

/* `row` is of the subject's plots. Timelines and matrices cannot be overlaid. */
bool overlay_is_possible(const Subject *subject, size_t row);
bool overlay_draw(const Gnuplot *gnuplot, const Comparison *comparison, const Subject *subject,
                  size_t row, const char *file_name, Error *error);
