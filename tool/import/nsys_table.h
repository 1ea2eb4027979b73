/* A table that `nsys stats` wrote as CSV: columns by name, with the units in their headings. */
#pragma once

#include "csv.h"
#include "number_locale.h"

typedef struct {
    CsvReader csv;
    NumberLocale locale;
    int start, duration;             /* columns */
    int start_shift, duration_shift; /* the power of ten that gives nanoseconds */
    int finest_place;                /* the power of ten of the finest digit in any start, in ns */
    bool ends_in_line;               /* and not after one */
} NsysTable;

/* Takes over `content`, as csv_open_content does. Call csv_close even after a failure. */
bool nsys_table_open(NsysTable *table, const char *file_name, char *content, size_t size,
                     const char *known_column, Error *error);

/* The table also ends where nsys starts to print another report. */
CsvStep nsys_table_next(NsysTable *table, Error *error);

/* Without regard to a unit in brackets. -1 if there is none. */
int nsys_column(const NsysTable *table, const char *name);
bool nsys_require(const NsysTable *table, const char *name, int *column, Error *error);

/* These read the present row. A cell that is empty or not there gives UNKNOWN. */
bool nsys_integer(NsysTable *table, int column, int64_t *value, Error *error);
bool nsys_times(NsysTable *table, int64_t *start_ns, int64_t *end_ns, Error *error);

/* No figure rests on a size, so one that is in doubt is UNKNOWN too. */
int64_t nsys_bytes(NsysTable *table, int column);
