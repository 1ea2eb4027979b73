/* A Comparison as people and scripts get it: its tables, and the data of its overlaid plots. */
#pragma once

#include "compare/comparison.h"
#include "table_model.h"

/* One of an experiment's plots, drawn for all sweeps at once. */
typedef struct {
    const ComparedExperiment *experiment;
    size_t row;   /* of its plots */
    Path picture; /* an SVG file */
    Error error;  /* why there is none, or "" */
} OverlayPlot;

typedef struct {
    bool all;              /* leave out no key metric and no group of sweeps */
    bool page;             /* otherwise the tables fit a terminal of 100 columns */
    const char *page_name; /* for JSON: the page that was written, or NULL */
    const OverlayPlot *plots;
    size_t plot_count;
    const char *why_no_plots; /* or NULL */
} CompareView;

/* Free the model even after a failure. */
bool compare_tables(TableModel *model, const Comparison *comparison, const CompareView *view,
                    Error *error);

/* Timelines and matrices cannot be overlaid. The data is for plots/overlay.gp. */
bool overlay_is_possible(const ComparedExperiment *experiment, size_t row);
bool overlay_write_data(FILE *file, const Comparison *comparison, const OverlayPlot *plot,
                        Error *error);

/* The rest is shared by the compare_*.c files. */

/* The sweeps that get a colour and a column of their own: all of a few, or else the baseline and
 * the odd ones. In a plot the others become one grey band. */
enum { MAX_FEATURED = 6 };
typedef struct {
    size_t sweeps[MAX_FEATURED];
    size_t count;
} FeaturedSweeps;

FeaturedSweeps featured_sweeps(const Comparison *comparison);

/* "a, b, c, d and 12 more". Start from a zeroed NameListing. */
typedef struct {
    Text head, last;
    size_t count, named;
} NameListing;

void listing_add(NameListing *listing, const char *item);
Text listing_text(const NameListing *listing);

Text counted(size_t count, const char *noun);              /* "1 sweep", "2 sweeps" */
Text joined(Text first, const char *between, Text second); /* either may be empty */
Text metric_value_text(const char *metric, double value);  /* "53.1 GB/s", or "-" for NaN */
Text metric_name_text(const char *metric);                 /* "launch call" */
Text case_key_text(const char *key, const char *value);    /* "streams: 4", or a value in words */
Text gpus_text(const SweepSet *set);
const char *reference_name(SweepReference reference);

/* Writes sentences. Sweeps of which the same is to be said share one, so hundreds stay readable. */
typedef struct {
    const Comparison *comparison;
    const SweepSet *set;
    const CompareView *view;
    TableNode *root;
    TableNode *parent;  /* of the next line */
    TableNode *summary; /* also gets each line, for JSON. Or NULL */
    Text *by_sweep;     /* what say_by_sweep is to say */
} ComparisonText;

void say(ComparisonText *out, TableStyle style, const char *format, ...) PRINTF_LIKE(3);
/* Says "SWEEPS: TEXT" for each different text in by_sweep, and empties that. */
void say_by_sweep(ComparisonText *out, TableStyle style);
void say_summary(ComparisonText *out); /* what was compared, the answer, and its notes */

/* Of a single sweep there is nothing to show, but JSON has all its keys. */
TableNode *start_table(ComparisonText *out, TableNode table);
enum { FOOTNOTE_RANK = 9 };
void add_footnote(const ComparisonText *out, TableNode *table, const char *words); /* on the page */
void add_key_metrics(ComparisonText *out);
extern const char *const reference_keys[REFERENCE_COUNT];
