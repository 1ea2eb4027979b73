#include "table.h"

#include "files.h"

#include <stdlib.h>
#include <string.h>

static bool read_rows(Table *table, Error *error) {
    size_t width = table->reader.header.count;
    CsvStep step = CSV_ROW;
    while ((step = csv_next(&table->reader, error)) == CSV_ROW) {
        size_t first = table->rows * width;
        if (!RESERVE(table->cells, table->cell_capacity, first + width) ||
            !APPEND(table->lines, table->rows, table->line_capacity, table->reader.line))
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < width; i++)
            table->cells[first + i] = table->reader.row.items[i];
    }
    return step == CSV_END;
}

bool table_read(Table *table, const char *file_name, const char *columns, Error *error) {
    *table = (Table){0};
    Text names = text("%s", columns);
    char *rest = NULL;
    const char *name = strtok_r(names.s, ",", &rest);
    if (!csv_open(&table->reader, file_name, name ? name : "", error))
        return false;
    for (; name; name = strtok_r(NULL, ",", &rest))
        if (csv_column(&table->reader, name) < 0)
            return FAIL(error, "%s has no column '%s'", file_name, name);
    return read_rows(table, error);
}

bool table_read_text(Table *table, const char *name, const char *content, const char *known_column,
                     Error *error) {
    *table = (Table){0};
    return csv_open_text(&table->reader, name, content, known_column, error) &&
           read_rows(table, error);
}

const char *table_cell(const Table *table, size_t row, const char *column) {
    int index = csv_column(&table->reader, column);
    return index < 0 ? "" : table->cells[row * table->reader.header.count + (size_t)index];
}

bool table_refuse(const Table *table, size_t row, const char *column, const char *wanted,
                  Error *error) {
    return TABLE_FAIL(table, row, error, "%s is '%.80s', and must be %s", column,
                      table_cell(table, row, column), wanted);
}

void table_free(Table *table) {
    csv_close(&table->reader);
    free((void *)table->cells);
    free(table->lines);
    *table = (Table){0};
}

bool pairs_read_text(Pairs *pairs, const char *name, const char *content, Error *error) {
    Table table;
    bool ok = content ? table_read_text(&table, name, content, "key", error)
                      : table_read(&table, name, "key,value", error);
    for (size_t row = 0; ok && row < table.rows; row++)
        ok = pairs_set(pairs, table_cell(&table, row, "key"), table_cell(&table, row, "value"),
                       error);
    table_free(&table);
    return ok;
}

bool pairs_read(Pairs *pairs, const char *file_name, Error *error) {
    return pairs_read_text(pairs, file_name, NULL, error);
}

void pairs_print(const Pairs *pairs, FILE *file) {
    CsvWriter writer = {.file = file};
    csv_put_row(&writer, (const char *[]){"key", "value"}, 2);
    for (size_t i = 0; i < pairs->count; i++)
        csv_put_row(&writer, (const char *[]){pairs->items[i].key, pairs->items[i].value}, 2);
}

bool pairs_write(const Pairs *pairs, const char *file_name, Error *error) {
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    pairs_print(pairs, output.file);
    return output_close(&output, error);
}
