/* Runs the compiled-in gnuplot scripts in a scratch folder, of which there is one at a time. No
 * shell is involved, and text reaches a script only as an argument, which gnuplot does not
 * evaluate. */
#pragma once

#include "files.h"
#include "render/timeline_layout.h"

enum { GNUPLOT_MAX_ARGUMENTS = 8 }; /* gnuplot takes nine, and the first is the picture */
#define NO_GNUPLOT "gnuplot is not installed or does not start (package gnuplot-nox or gnuplot)"

bool gnuplot_is_installed(void);
bool gnuplot_is_there_for_plot(Error *error); /* the same, with the error for --plot */

bool gnuplot_open(Error *error);
void gnuplot_close(void);            /* removes the scratch folder. Call it even after a failure */
Path gnuplot_file(const char *name); /* where the next plot's script finds the input of that name */

/* "svg" or "png", by the name's ending, or else NULL. */
const char *gnuplot_format(const char *picture);

/* `script` is a name in plots/ without ".gp". It is to draw `picture`, and `second`, which has the
 * other format or is NULL. `problem` must last until gnuplot_draw_queued, which sets it if the plot
 * cannot be drawn. */
bool gnuplot_queue(const char *script, const char *const *arguments, int count, const char *picture,
                   const char *second, Error *problem);
bool gnuplot_queue_timelines(const TimelineRequest *request, const char *picture,
                             const char *second, Error *problem);

/* Draws on all cores, and returns whether every plot was drawn. A stop signal ends it early. */
bool gnuplot_draw_queued(void);

/* Queues one plot and draws it. */
bool gnuplot_draw(const char *script, const char *const *arguments, int count, const char *picture,
                  const char *second, Error *error);

/* Likewise for timelines, in a scratch folder of their own. */
bool gnuplot_draw_timelines(const TimelineRequest *request, const char *picture, Error *error);
