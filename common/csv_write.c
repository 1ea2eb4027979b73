#include "csv.h"

#include "text.h"

#include <inttypes.h>
#include <string.h>

bool csv_needs_guard(const char *cell) {
    double number = 0;
    const char *start = cell + strspn(cell, "' ");
    return *start && strchr("=+-@\t\r", *start) && !parse_number(start, &number);
}

static void separate(CsvWriter *writer) {
    if (writer->in_row)
        fputc(',', writer->file);
    writer->in_row = true;
}

/* Returns how many bytes it used. A byte that is not UTF-8 would make the file unreadable. */
static size_t put_character(FILE *file, const char *at) {
    size_t length = utf8_length(at);
    if (length == 0)
        fputc('?', file);
    fwrite(at, 1, length, file);
    return MAX(length, 1);
}

void csv_put(CsvWriter *writer, const char *cell) {
    bool quoted =
        strpbrk(cell, ",;\t\"\r\n") || cell[0] == '#' || cell[0] == ' ' || ends_with(cell, " ");
    separate(writer);
    if (quoted)
        fputc('"', writer->file);
    if (csv_needs_guard(cell))
        fputc('\'', writer->file);
    for (const char *at = cell; *at; at += put_character(writer->file, at))
        if (*at == '"')
            fputc('"', writer->file);
    if (quoted)
        fputc('"', writer->file);
}

void csv_put_number(CsvWriter *writer, double value) {
    separate(writer);
    fputs(number_text(value).s, writer->file);
}

void csv_put_integer(CsvWriter *writer, int64_t value) {
    separate(writer);
    fprintf(writer->file, "%" PRId64, value);
}

void csv_end_row(CsvWriter *writer) {
    fputc('\n', writer->file);
    writer->in_row = false;
}

void csv_put_row(CsvWriter *writer, const char *const *cells, int count) {
    for (int i = 0; i < count; i++)
        csv_put(writer, cells[i]);
    csv_end_row(writer);
}

/* The line must stay one cell in a spreadsheet and still start with '#', so what would need
 * quotes is written as %XX. */
static void put_escaped(FILE *file, const char *string, const char *special) {
    for (const char *at = string; *at;) {
        if (strchr(special, *at) || (*at == ' ' && (at == string || !at[1])))
            fprintf(file, "%%%02X", (unsigned)*at++);
        else
            at += put_character(file, at);
    }
}

void csv_put_meta(CsvWriter *writer, const char *key, const char *value) {
    fputs("# ", writer->file);
    put_escaped(writer->file, key, "%,;\t\"\r\n:");
    fputs(": ", writer->file);
    put_escaped(writer->file, value, "%,;\t\"\r\n");
    fputc('\n', writer->file);
}
