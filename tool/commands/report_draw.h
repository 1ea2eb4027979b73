/* Draws and explains the plots that an experiment lists in its plots.csv. */
#pragma once

#include "gnuplot.h"
#include "render/report_page.h"

/* Fills a zeroed plot, whose `svg` the caller frees. With a NULL `gnuplot` it takes the picture
 * that was drawn earlier, if there is one. A failure leaves its reason in the plot. */
bool prepare_plot(const Gnuplot *gnuplot, const char *sweep_folder, const StoredResults *stored,
                  size_t row, ReportPlot *prepared);
