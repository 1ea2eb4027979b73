/* Runs the compiled-in gnuplot scripts in a scratch folder. No shell is involved, and text
 * reaches a script only as an argument, which gnuplot does not evaluate. */
#pragma once

#include "files.h"
#include "render/timeline_data.h"

enum { GNUPLOT_MAX_ARGUMENTS = 8 }; /* gnuplot takes nine, and the first is the picture */

typedef struct {
    Path folder; /* put a script's input files here */
} Gnuplot;

bool gnuplot_is_installed(void);

bool gnuplot_open(Gnuplot *gnuplot, Error *error);
void gnuplot_close(Gnuplot *gnuplot); /* removes the scratch folder */

/* Each writes an input file into the folder, with only text that a picture can hold.
 * A trace is explained on the way, so that its timeline marks the waits. Of several devices, the
 * first is shown. */
bool gnuplot_add_pairs(const Gnuplot *gnuplot, const Pairs *pairs, const char *name, Error *error);
bool gnuplot_add_trace(const Gnuplot *gnuplot, const Trace *trace, const char *name, bool blocks,
                       Error *error);
bool gnuplot_add_panel(const Gnuplot *gnuplot, const TimelinePanel *panel, const char *name,
                       Error *error);

/* Removes what an earlier gnuplot_draw wrote. */
void gnuplot_erase(const char *stem);

/* Writes `stem`.svg and `stem`.png. `script` is a name in plots/ without ".gp". */
bool gnuplot_draw(const Gnuplot *gnuplot, const char *script, const char *const *arguments,
                  int count, const char *stem, Error *error);

/* Writes only `file_name`, whose ending gnuplot_can_write has accepted. */
bool gnuplot_draw_file(const Gnuplot *gnuplot, const char *script, const char *const *arguments,
                       int count, const char *file_name, Error *error);
bool gnuplot_can_write(const char *file_name);
