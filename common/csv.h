/* CSV as RFC 4180 has it, with "# key: value" lines above the header.
 *
 * The writer keeps text from becoming a spreadsheet formula, and the reader undoes that. The
 * reader also takes what spreadsheets save: UTF-16 or Windows-1252, a BOM, CRLF, semicolons or
 * tabs, titles above the header, empty rows, and columns in any order or letter case. */
#pragma once

#include "decimal.h"
#include "pairs.h"
#include "text.h"

/* Write errors are left in the FILE, for output_close to find. */
typedef struct {
    FILE *file;
    bool in_row;
} CsvWriter;

void csv_put(CsvWriter *writer, const char *cell);
void csv_put_number(CsvWriter *writer, double value);
void csv_put_integer(CsvWriter *writer, int64_t value);
void csv_end_row(CsvWriter *writer);
void csv_put_row(CsvWriter *writer, const char *const *cells, int count);
void csv_put_meta(CsvWriter *writer, const char *key, const char *value);

typedef struct {
    char **items;
    size_t count, capacity;
} CsvCells;

/* Owns every string that it hands out, until csv_close. */
typedef struct {
    char *name;
    char *content, *next;
    char *header_line;
    char separator;
    long line, next_line; /* `line` is where the current row starts */
    Pairs meta;
    CsvCells header, row;
    NumberLocale locale;
    bool is_blank;         /* it has only line ends and separators, as an emptied sheet does */
    size_t doubtful_cells; /* counted by trace_warn_of_cell */
} CsvReader;

typedef enum { CSV_ROW, CSV_END, CSV_BAD } CsvStep;

/* The header is the first line that has `known_column`. Call csv_close even after a failure. */
bool csv_open(CsvReader *reader, const char *file_name, const char *known_column, Error *error);
bool csv_open_text(CsvReader *reader, const char *name, const char *content,
                   const char *known_column, Error *error);
/* Takes over `content`, which is from malloc and has a NUL after its `size` bytes. */
bool csv_open_content(CsvReader *reader, const char *name, char *content, size_t size,
                      const char *known_column, Error *error);
CsvStep csv_next(CsvReader *reader, Error *error);
void csv_close(CsvReader *reader);

int csv_column(const CsvReader *reader, const char *name); /* -1 if there is none */
const char *csv_cell(const CsvReader *reader, int column); /* "" for column -1 */

/* FAIL, with the file and the present row's line in front. */
#define CSV_FAIL(reader, error, format, ...)                                                       \
    FAIL(error, "%s:%ld: " format, (reader)->name, (reader)->line, __VA_ARGS__)

/* For a message about a cell of the present row: "COLUMN is 'CELL', which PROBLEM". */
Text csv_cell_problem(const CsvReader *reader, int column, const char *problem);

/* A cell of the present row, as sheet_decimal reads it. */
bool csv_decimal(CsvReader *reader, int column, int shift, Decimal *number, Error *error);

/* True if the cell starts, after any apostrophes, as a formula does. Shared by both directions. */
bool csv_needs_guard(const char *cell);
