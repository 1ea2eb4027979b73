#include "nsys_table.h"

#include "decimal.h"
#include "trace.h"

#include <string.h>
#include <strings.h>

int nsys_column(const NsysTable *table, const char *name) {
    size_t length = strlen(name);
    for (size_t c = 0; c < table->csv.header.count; c++) {
        const char *heading = table->csv.header.items[c];
        if (strncasecmp(heading, name, length) != 0)
            continue;
        const char *rest = heading + length + strspn(heading + length, " ");
        if (!*rest || *rest == '(')
            return (int)c;
    }
    return -1;
}

bool nsys_require(const NsysTable *table, const char *name, int *column, Error *error) {
    *column = nsys_column(table, name);
    return *column >= 0 ||
           FAIL(error, "%s:%ld: there is no column '%s'", table->csv.name, table->csv.line, name);
}

static Text unit_of(const NsysTable *table, int column) {
    const char *bracket = strchr(table->csv.header.items[column], '(');
    return bracket ? text("%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1) : text("%s", "");
}

static bool find_time(const NsysTable *table, const char *name, int *column, int *shift,
                      Error *error) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"ns", 0}, {"nsec", 0}, {"us", 3},   {"usec", 3}, {"µs", 3},
                 {"μs", 3}, {"ms", 6},   {"msec", 6}, {"s", 9},    {"sec", 9}};
    const CsvReader *csv = &table->csv;
    if (!nsys_require(table, name, column, error))
        return false;
    for (int u = 0; u < COUNT_OF(units); u++) {
        *shift = units[u].shift;
        if (strcasecmp(unit_of(table, *column).s, units[u].name) == 0)
            return true;
    }
    return FAIL(error, "%s:%ld: the heading '%.80s' needs a unit of time, as in '%s (ns)'",
                csv->name, csv->line, csv->header.items[*column], name);
}

bool nsys_table_open(NsysTable *table, const char *file_name, char *content, size_t size,
                     const char *known_column, Error *error) {
    *table = (NsysTable){.finest_place = 9,
                         .ends_in_line = size > 0 && !strchr("\r\n", content[size - 1])};
    bool ok = csv_open_content(&table->csv, file_name, content, size, known_column, error);
    if (!ok && table->csv.next && !*table->csv.next && table->csv.header.count == 0)
        return FAIL(error, "%s. Did nsys stats have --format csv?", error->message);
    table->locale.separator = table->csv.separator;
    return ok && find_time(table, "Start", &table->start, &table->start_shift, error) &&
           find_time(table, "Duration", &table->duration, &table->duration_shift, error);
}

CsvStep nsys_table_next(NsysTable *table, Error *error) {
    const char *next = table->csv.next + strspn(table->csv.next, " \t\r\n,;\"");
    if (starts_with(next, "Processing [") || starts_with(next, "** CUDA") ||
        starts_with(next, "NOTICE:"))
        return CSV_END;
    return csv_next(&table->csv, error);
}

static bool is_empty(const char *cell) {
    return !cell[0] || strcmp(cell, "None") == 0 || strcmp(cell, "-") == 0;
}

static bool refuse_cell(const NsysTable *table, int column, const char *problem, Error *error) {
    const CsvReader *csv = &table->csv;
    return FAIL(error, "%s:%ld: %.40s is '%.80s', which %s", csv->name, csv->line,
                csv->header.items[column], csv_cell(csv, column), problem);
}

static bool read_number(NsysTable *table, int column, int shift, Decimal *number, Error *error) {
    const char *problem =
        sheet_decimal(&table->locale, csv_cell(&table->csv, column), shift, number);
    return !problem || refuse_cell(table, column, problem, error);
}

bool nsys_integer(NsysTable *table, int column, int64_t *value, Error *error) {
    Decimal number = {UNKNOWN, 0};
    bool ok =
        is_empty(csv_cell(&table->csv, column)) || read_number(table, column, 0, &number, error);
    *value = number.value;
    return ok;
}

bool nsys_times(NsysTable *table, int64_t *start_ns, int64_t *end_ns, Error *error) {
    Decimal start;
    Decimal duration;
    if (!read_number(table, table->start, table->start_shift, &start, error) ||
        !read_number(table, table->duration, table->duration_shift, &duration, error))
        return false;
    table->finest_place = MIN(table->finest_place, start.place);
    *start_ns = start.value;
    *end_ns = start.value + duration.value;
    return duration.value >= 0 || refuse_cell(table, table->duration, "is negative", error);
}

int64_t nsys_bytes(NsysTable *table, int column) {
    const char *cell = csv_cell(&table->csv, column);
    if (is_empty(cell))
        return UNKNOWN;
    Text unit = unit_of(table, column);
    bool in_bytes =
        !unit.s[0] || strcasecmp(unit.s, "B") == 0 || strncasecmp(unit.s, "byte", 4) == 0;
    char plain[64];
    int64_t bytes = UNKNOWN;
    if (sheet_number(&table->locale, cell, in_bytes, plain))
        parse_size(text("%s%s", plain, in_bytes ? "B" : unit.s).s, &bytes);
    return bytes < 0 ? UNKNOWN : bytes;
}
