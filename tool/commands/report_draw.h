/* Draws the plots that an experiment lists in its plots.csv. */
#pragma once

#include "gnuplot.h"
#include "results_read.h"

/* Where a plot's pictures go, relative to the results folder and without an ending. */
Text plot_stem(const StoredResults *stored, size_t row);

/* The CSV file, relative to the results folder, behind the plot's nth input. False if none. */
bool plot_input(const StoredResults *stored, size_t row, int n, Text *file);

bool plot_draw(const Gnuplot *gnuplot, const StoredSweep *sweep, const StoredResults *stored,
               size_t row, Error *error);
