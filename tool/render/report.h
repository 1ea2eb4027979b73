/* A sweep's findings as text, and as report.html: one page with its pictures inside, which needs no
 * network and runs no script. The caller draws them first, and owns all that a Report points to. */
#pragma once

#include "catalogue/catalogue_run.h"

enum { MAX_PLOT_TRACES = 8 }; /* gnuplot takes nine arguments, and the first is the picture */

/* The main cause of the waits in one of a timeline's traces. */
typedef struct {
    const char *cause; /* its id, or NULL if the trace is absent or cannot be explained */
    bool proved;
    Text label, evidence; /* the trace's heading in the timeline, and a sentence */
} TimelineCause;

/* A plot with neither a picture nor a problem is left out. */
typedef struct {
    char *svg;
    Error problem; /* why it could not be drawn, or "" */
    TimelineCause causes[MAX_PLOT_TRACES];
} ReportPlot;

typedef struct {
    const StoredSweep *sweep;
    const ReportPlot *plots; /* one per row of each experiment's plots.csv, in turn */
    bool never_drawn;        /* gnuplot has run on this folder neither now nor before */
} Report;

void write_report_page(FILE *file, const Report *report);
void write_findings(FILE *file, const StoredSweep *sweep);

/* The catalogue's behaviours.csv, and the table in docs/catalogue.md, with a column per sweep. */
void write_behaviours_csv(FILE *file, const CatalogueRun *run);
void write_outcomes_markdown(FILE *file, const Behaviours *behaviours, const StoredSweep *sweeps,
                             int count);

/* Sentences that the page and the text both have. */
Text verdict_tally(const StoredSweep *sweep);         /* "21 confirmed, 1 not seen" */
const char *first_warning(const StoredSweep *sweep);  /* by an experiment, of its results; or "" */
Text disturbed_experiments(const StoredSweep *sweep); /* or "" */
