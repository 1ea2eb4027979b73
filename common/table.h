/* A small CSV file held whole, with cells found by row and column name, and key,value files.
 * A Table owns its strings until table_free, which is also safe after a failed read. */
#pragma once

#include "csv.h"

typedef struct {
    CsvReader reader;
    const char **cells;
    long *lines; /* where each row starts in the file, for messages */
    size_t rows, cell_capacity, line_capacity;
} Table;

/* `columns` names, with commas between them, the ones that the file must have. */
bool table_read(Table *table, const char *file_name, const char *columns, Error *error);
bool table_read_text(Table *table, const char *name, const char *content, const char *known_column,
                     Error *error);
const char *table_cell(const Table *table, size_t row, const char *column); /* "" if absent */
void table_free(Table *table);

/* FAIL, with the file and the row's line in front. table_refuse says what a cell must be. */
#define TABLE_FAIL(table, row, error, format, ...)                                                 \
    FAIL(error, "%s:%ld: " format, (table)->reader.name, (table)->lines[row], __VA_ARGS__)
bool table_refuse(const Table *table, size_t row, const char *column, const char *wanted,
                  Error *error);

bool pairs_read(Pairs *pairs, const char *file_name, Error *error); /* adds to `pairs` */
bool pairs_read_text(Pairs *pairs, const char *name, const char *content, Error *error);
bool pairs_write(const Pairs *pairs, const char *file_name, Error *error);
void pairs_print(const Pairs *pairs, FILE *file);
