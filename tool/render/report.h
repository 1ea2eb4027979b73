/* A sweep's answer as text and JSON, and report.html: one page with its pictures inside, which
 * needs no network and runs no script. The caller draws them first, and owns all that a Report
 * points to.
 */
#pragma once

#include "catalogue/catalogue_run.h"
#include "health/health.h"
#include "health/references.h"

enum { MAX_PLOT_TRACES = 8 }; /* gnuplot takes nine arguments, and the first is the picture */

/* The main cause of the waits in one of a timeline's traces. */
typedef struct {
    const char *cause; /* its id, or NULL if the trace is absent or cannot be explained */
    bool proved;
    Text label, evidence; /* the trace's heading in the timeline, and a sentence */
} TimelineCause;

/* A plot with neither a picture nor a problem is left out. */
typedef struct {
    char *svg;     /* as gnuplot_draw leaves it */
    bool linked;   /* the page has no room for it, and loads it from the folder */
    Error problem; /* why it could not be drawn, or "" */
    TimelineCause causes[MAX_PLOT_TRACES];
} ReportPlot;

typedef struct {
    const StoredSweep *sweep;
    const Health *health;
    const References *references;
    ReportPlot *plots; /* one per row of each experiment's plots.csv, in turn */
    bool never_drawn;  /* gnuplot has run on this folder neither now nor before */
} Report;

/* It sets `linked` in the plots that would take the page past 3 MB. */
bool write_report_page(FILE *file, const Report *report, Error *error);

/* Unless it is `verbose`, the text leaves room for a sweep's progress on a screen of 50 lines. */
void write_report_text(FILE *file, const Report *report, bool verbose);
void write_health_json(FILE *file, const Health *health);

/* The catalogue's behaviours.csv, and the table in docs/catalogue.md, with a column per sweep. */
void write_behaviours_csv(FILE *file, const CatalogueRun *run);
void write_outcomes_markdown(FILE *file, const Behaviours *behaviours, const StoredSweep *sweeps,
                             int count);
