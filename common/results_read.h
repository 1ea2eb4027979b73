/* A results folder, read and checked. A Sweep owns all of it until sweep_free, which is also safe
 * after a failed read. */
#pragma once

#include "files.h"
#include "table.h"
#include "text.h"
#include "verdict.h"

/* One experiment's folder. */
typedef struct {
    Text name;
    Path folder;
    Pairs about;
    Table summary, findings, plots, facts;
    Table behaviours; /* only the catalogue has any */
    Error problem;    /* why it could not be read, or "" */
} StoredResults;

typedef struct {
    const char *folder;
    bool recorded;  /* it ships with streamscope, and was not measured on this machine */
    bool predicted; /* all of it, by `catalogue --predict` */
    Pairs machine;
    StoredResults *experiments; /* in the report's order */
    size_t count, capacity;
    Table failures; /* experiments that run_all.sh started and that gave no result */
} StoredSweep;

/* A damaged chapter does not fail the read: it keeps its problem, and the others are shown. */
bool stored_sweep_read(StoredSweep *sweep, const char *folder, Error *error);
void stored_sweep_free(StoredSweep *sweep);

/* Parts of sweep_read, for a folder that may hold no results. Free `failures` in any case. */
bool is_stored_results(const char *folder, const char *name);
bool failures_read(Table *failures, const char *folder, Error *error);

/* Accepts a cell of the column `name` if it is empty, or a number that no spreadsheet regrouped. */
bool check_number(const Table *table, size_t row, const char *name, const char *cell, Error *error);

bool stored_is_readable(const StoredResults *stored);
Verdict stored_verdict(const StoredResults *stored, size_t row);
bool stored_is_control(const StoredResults *stored, size_t row);
bool stored_says(const StoredResults *stored, const char *key); /* "yes", in its about.csv */
bool stored_is_catalogue(const StoredResults *stored);

/* The span of a behaviour's "broken" or "fixed" case in words, or "" if it was skipped. */
Text behaviour_span(const StoredResults *stored, size_t row, const char *side);

/* "21 confirmed, 1 not seen" */
Text sweep_tally(const StoredSweep *sweep);

/* The first warning that an experiment gave about its own results, or "". */
const char *sweep_warning(const StoredSweep *sweep);

/* A sentence that names the disturbed experiments, or "". */
Text sweep_disturbed(const StoredSweep *sweep);

/* What the catalogue found of a reported behaviour. */
typedef enum {
    CURED,
    NOT_CURED,
    NO_FIX, /* reproduced, where the second case is only a control */
    NOT_REPRODUCED,
    UNDECIDED,
    NOT_RUN,
    OUTCOME_COUNT
} Outcome;

const char *outcome_name(Outcome ruling);
bool outcome_parse(const char *name, Outcome *ruling);

/* As a finding, which says only whether the symptom was seen. */
Verdict outcome_verdict(Outcome ruling);
