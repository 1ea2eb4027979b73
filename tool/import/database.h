/* Reads the tables of an SQLite file that is not trusted. None of its views or triggers run, and
 * the work that it can cause follows its size. Only for a build with HAVE_SQLITE. */
#pragma once

#include "trace.h"

typedef struct {
    const char *name; /* the caller's */
    struct sqlite3 *handle;
    struct sqlite3_stmt *row; /* the present one */
    int64_t steps_left;
    struct {
        const char *name;
        int index;
    } columns[32]; /* those that the table's reader has asked for */
    int column_count;
} Database;

/* Call database_close even after a failure. */
bool database_open(Database *database, const char *file_name, Error *error);
void database_close(Database *database);

bool database_has(Database *database, const char *table);
bool database_failed(const Database *database, Error *error); /* SQLite's reason, and false */

/* Calls `read` for each row. A table that is not there has none. */
typedef bool DatabaseRowReader(void *context, Error *error);
bool database_read(Database *database, const char *table, DatabaseRowReader *read, void *context,
                   Error *error);

/* Of the present row, by a string literal. UNKNOWN or "" for NULL and for a column that is not
 * there. */
int64_t database_integer(Database *database, const char *column);
const char *database_text(Database *database, const char *column);
