/* A results folder, read and checked. A StoredSweep owns all of it until stored_sweep_free, which
 * is also safe after a failed read. */
#pragma once

#include "files.h"
#include "stats.h"
#include "table.h"
#include "text.h"

/* One experiment's folder. */
typedef struct StoredResults {
    struct StoredResults *next;
    Text name;
    Path folder;
    Pairs about;
    int64_t position; /* in the report */
    bool quick, disturbed;
    Table summary, findings, plots, facts;
    Table behaviours; /* only the catalogue has any */
    Error problem;    /* why it could not be read, or "" */
} StoredResults;

typedef struct {
    const char *folder;
    Pairs machine;
    StoredResults *experiments, *damaged; /* each in the report's order */
    Pairs failures;    /* experiments that the sweep started and that gave no result, and why */
    Pairs missing;     /* likewise, those in plan.csv that have neither a folder nor a failure */
    bool recorded;     /* it ships with streamscope, and was not measured on this machine */
    bool predicted;    /* all of it, by `catalogue --predict` */
    bool is_empty;     /* the read failed only because no experiment has a result */
    Text plan_problem; /* why plan.csv cannot be read, or "" */
} StoredSweep;

/* A damaged experiment does not fail the read: it keeps its problem, and the others are shown. */
bool stored_sweep_read(StoredSweep *sweep, const char *folder, Error *error);
void stored_sweep_free(StoredSweep *sweep);
void stored_free_tables(StoredResults *stored); /* early, to save memory */

/* Parts of stored_sweep_read, for a folder that may hold no results. */
bool is_stored_results(const char *folder, const char *name);
bool failures_read(Pairs *failures, const char *folder, Error *error);

/* Refuses a table of another length than about.csv promises for NAME.csv. */
bool check_row_count(const StoredResults *stored, const Table *table, const char *name,
                     Error *error);

/* Accepts a cell of the column `name` if it is empty, or a number that no spreadsheet regrouped. */
bool check_number(const Table *table, size_t row, const char *name, const char *cell, Error *error);

bool is_listed_before(const StoredResults *stored, const StoredResults *other); /* in the report */
Verdict stored_verdict(const StoredResults *stored, size_t row);
bool stored_is_control(const StoredResults *stored, size_t row);
bool stored_is_catalogue(const StoredResults *stored);

/* The span of a behaviour's "broken" or "fixed" case in words, or "" if it was skipped. */
Text behaviour_span(const StoredResults *stored, size_t row, const char *case_name);

/* What a row of plots.csv is drawn from. */
typedef enum { PLOT_OF_SUMMARY, PLOT_OF_TRACES, PLOT_OF_BLOCKS } PlotKind;
PlotKind stored_plot_kind(const StoredResults *stored, size_t row);

/* Relative to the results folder: the plot's pictures without their endings, and the CSV file
 * that is its nth input, if it has one. */
Text stored_plot_stem(const StoredResults *stored, size_t row);
bool stored_plot_input(const StoredResults *stored, size_t row, int n, Text *file);

/* What the catalogue found of a reported behaviour. */
typedef enum {
    OUTCOME_CURED,
    OUTCOME_NOT_CURED,
    OUTCOME_NO_FIX, /* reproduced, where the second case is only a control */
    OUTCOME_NOT_REPRODUCED,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_SKIPPED,
    OUTCOME_COUNT
} Outcome;

typedef struct {
    const char *name, *label; /* as behaviours.csv has it, and as a reader is shown it */
    Verdict verdict;          /* as a finding, which says only whether the symptom was seen */
} OutcomeRow;

extern const OutcomeRow outcomes[OUTCOME_COUNT];

/* A fix that removes the symptom is a cure only if it also shortens the median span. */
bool fix_is_faster(double broken_ns, double fixed_ns);

/* Of a row of behaviours.csv. OUTCOME_COUNT occurs only in results that are damaged. */
Outcome stored_outcome(const StoredResults *stored, size_t row);
