/* A judged SweepSet as people and scripts get it, and the data of its overlaid plots. */
#pragma once

#include "compare/sweep_set.h"
#include "json.h"
#include "table_model.h"

/* One of an experiment's plots, drawn for all sweeps at once. */
typedef struct {
    const ComparedExperiment *experiment;
    size_t row;  /* of its plots */
    char *svg;   /* the picture */
    Error error; /* why there is none, or "" */
} OverlayPlot;

/* If it is neither a page nor JSON, the tables fit a terminal of 100 columns. */
typedef struct {
    bool page, json;
    bool all;              /* leave out no key metric and no group of sweeps */
    const char *page_name; /* for JSON: the page that was written, or NULL */
    OverlayPlot *plots;
    size_t plot_count;
    const char *why_no_plots; /* or NULL */
} CompareView;

/* A page names "streamscope compare" as its generator. Write errors are left in the FILE. */
bool compare_write(FILE *file, const SweepSet *set, const CompareView *view, Error *error);

/* Timelines and matrices cannot be overlaid. The data is for plots/overlay.gp. */
bool overlay_is_possible(const ComparedExperiment *experiment, size_t row);
bool overlay_write_data(FILE *file, const SweepSet *set, const OverlayPlot *plot, Error *error);

/* The rest is shared by the compare_*.c files. */

/* The sweeps that get a colour and a column of their own: all of a few, or else the baseline and
 * the odd ones. In a plot the others become one grey band. */
enum { MAX_FEATURED = 6 };
typedef struct {
    size_t sweeps[MAX_FEATURED];
    size_t count;
} FeaturedSweeps;

FeaturedSweeps featured_sweeps(const SweepSet *set);

/* Start from a zeroed NameListing. */
typedef struct {
    Text text;  /* "a, b and c", or "a, b, c, d, e, f and 12 more" */
    Text names; /* "a, b, c" */
    size_t count, named;
} NameListing;

void listing_add(NameListing *listing, const char *item);
NameListing gpus_of(const SweepSet *set);

Text metric_value_text(const char *metric, double value); /* "53.1 GB/s", or "-" for NaN */
Text metric_name_text(const char *metric);                /* "launch call" */
Text case_key_text(const char *key, const char *value);   /* "streams: 4", or a value in words */
extern const char *const reference_names[REFERENCE_COUNT], *const reference_keys[REFERENCE_COUNT];

/* Writes sentences. Sweeps of which the same is to be said share one, so hundreds stay readable. */
typedef struct {
    const SweepSet *set;
    const CompareView *view;
    TableModel *model;
    JsonWriter *json;    /* or NULL */
    JsonWriter *summary; /* the same while it gets each sentence, and otherwise NULL */
    Text *by_sweep;      /* what say_by_sweep is to say */
} ComparisonText;

void say(ComparisonText *out, TableStyle style, const char *format, ...) PRINTF_LIKE(3);
/* Says "SWEEPS: TEXT" for each different text in by_sweep, and empties that. */
void say_by_sweep(ComparisonText *out, TableStyle style);
void say_summary(ComparisonText *out); /* what was compared, the answer, and its notes */

/* Ends a section and its array. The footnote is for the page, if the section is not empty. */
void end_section(ComparisonText *out, const char *footnote);
enum { FOOTNOTE_RANK = 9 };
void add_key_metrics(ComparisonText *out);
