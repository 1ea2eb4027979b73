#include "database.h"

#ifdef HAVE_SQLITE
#include "files.h"
#include "text.h"

#include <sqlite3.h>
#include <sys/stat.h>

enum { STEPS_AT_ONCE = 10000, STEPS_PER_BYTE = 50 };

bool database_failed(const Database *database, Error *error) {
    int code = sqlite3_errcode(database->handle);
    if (code == SQLITE_INTERRUPT)
        return FAIL(error, "%s takes far more work to read than an export of its size",
                    database->name);
    bool is_broken = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return FAIL(error, "%s %s: %s", database->name,
                is_broken ? "is cut off or damaged" : "cannot be read",
                sqlite3_errmsg(database->handle));
}

static int is_out_of_steps(void *context) {
    Database *database = context;
    database->steps_left -= STEPS_AT_ONCE;
    return database->steps_left < 0;
}

static void distrust(Database *database) {
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(handle, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, MIB);
    sqlite3_progress_handler(handle, STEPS_AT_ONCE, is_out_of_steps, database);
}

static int page_size(const Database *database) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->handle, "PRAGMA page_size", -1, &statement, NULL);
    int size = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int(statement, 0) : 1;
    sqlite3_finalize(statement);
    return MAX(size, 1);
}

bool database_open(Database *database, const char *file_name, Error *error) {
    struct stat status;
    *database = (Database){.name = file_name};
    if (stat(file_name, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, "%s is a database, which cannot be read from a pipe", file_name);
    database->steps_left = STEPS_PER_BYTE * (status.st_size + MIB);
    /* A name that starts with "file:" would be taken for a URI. */
    Path plain = path("%s%s", file_name[0] == '/' ? "" : "./", file_name);
    if (sqlite3_open_v2(plain.s, &database->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return database_failed(database, error);
    distrust(database);
    /* SQLite would read what is missing of the last page as zeros. */
    if (status.st_size % page_size(database) != 0)
        return FAIL(error, "%s is cut off: it ends within a page of the database", file_name);
    /* One transaction, or each look-up would lock the file anew. */
    return sqlite3_exec(database->handle,
                        "PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_master",
                        NULL, NULL, NULL) == SQLITE_OK ||
           database_failed(database, error);
}

void database_close(Database *database) {
    sqlite3_close(database->handle);
    database->handle = NULL;
}

bool database_has(Database *database, const char *table) {
    Text query = text("SELECT 1 FROM sqlite_master WHERE name = '%s' COLLATE NOCASE", table);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->handle, query.s, -1, &statement, NULL);
    /* After an error, reading the table will say what is wrong. */
    bool found = sqlite3_step(statement) != SQLITE_DONE;
    sqlite3_finalize(statement);
    return found;
}

bool database_read(Database *database, const char *table, DatabaseRowReader *read, void *context,
                   Error *error) {
    if (!database_has(database, table))
        return true;
    if (sqlite3_prepare_v2(database->handle, text("SELECT * FROM %s", table).s, -1, &database->row,
                           NULL) != SQLITE_OK)
        return database_failed(database, error);
    database->column_count = 0;
    bool ok = true;
    int step = SQLITE_ROW;
    while (ok && (step = sqlite3_step(database->row)) == SQLITE_ROW)
        ok = read(context, error);
    ok = ok && (step == SQLITE_DONE || database_failed(database, error));
    sqlite3_finalize(database->row);
    database->row = NULL;
    return ok;
}

static int index_of(Database *database, const char *column) {
    for (int c = 0; c < database->column_count; c++)
        if (database->columns[c].name == column)
            return database->columns[c].index;
    int index = sqlite3_column_count(database->row) - 1;
    while (index >= 0 && sqlite3_stricmp(sqlite3_column_name(database->row, index), column) != 0)
        index--;
    if (database->column_count < COUNT_OF(database->columns)) {
        database->columns[database->column_count].name = column;
        database->columns[database->column_count++].index = index;
    }
    return index;
}

int64_t database_integer(Database *database, const char *column) {
    int index = index_of(database, column);
    if (index < 0 || sqlite3_column_type(database->row, index) != SQLITE_INTEGER)
        return UNKNOWN;
    return sqlite3_column_int64(database->row, index);
}

const char *database_text(Database *database, const char *column) {
    int index = index_of(database, column);
    const unsigned char *value = index < 0 ? NULL : sqlite3_column_text(database->row, index);
    return value ? (const char *)value : "";
}
#endif
