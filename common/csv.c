#include "csv.h"

#include "files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Writing ---- */

bool csv_needs_guard(const char *cell) {
    double number = 0;
    const char *start = cell + strspn(cell, "' ");
    return *start && strchr("=+-@\t\r", *start) && !parse_number(start, &number);
}

static void separate(CsvWriter *writer) {
    if (writer->in_row)
        putc_unlocked(',', writer->file);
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
    separate(writer);
    if (!cell[0])
        return;
    bool quoted =
        strpbrk(cell, ",;\t\"\r\n") || cell[0] == '#' || cell[0] == ' ' || ends_with(cell, " ");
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

/* A large trace has millions, and fprintf would make `-o` a third slower. */
void csv_put_integer(CsvWriter *writer, int64_t value) {
    char digits[20];
    int count = 0;
    separate(writer);
    if (value < 0)
        putc_unlocked('-', writer->file);
    for (; count == 0 || value != 0; value /= 10)
        digits[count++] = (char)('0' + llabs(value % 10));
    while (count > 0)
        putc_unlocked(digits[--count], writer->file);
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

/* ---- Reading ---- */

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static char *skip_line_end(char *at) {
    at += *at == '\r';
    return at + (*at == '\n');
}

/* Takes the quotes off a cell in place. Returns what follows it, or NULL if they never close. */
static char *unquote(char *cell, long *lines) {
    char *out = cell;
    char *at = cell + 1;
    size_t plain = strcspn(at, "\"\r\n"); /* mostly all of it, and kernels have long names */
    memmove(out, at, plain);
    out += plain;
    for (at += plain; *at; at++) {
        if (at[0] == '"' && at[1] != '"') {
            *out = '\0';
            return at + 1;
        }
        at += *at == '"';
        *lines += ends_line(at);
        *out++ = *at;
    }
    return NULL;
}

static void trim_end(const char *start, char *end, const char *padding) {
    while (end > start && strchr(padding, end[-1]))
        end--;
    *end = '\0';
}

/* Cells are a few bytes long, and strspn and strcspn would add a sixth to the time of `explain`. */
static char *skip_spaces(char *at) {
    while (*at == ' ')
        at++;
    return at;
}

static bool ends_cell(char letter, char separator) {
    return letter == separator || letter == '\n' || letter == '\r' || letter == '\0';
}

static char *end_of_cell(char *at, char separator) {
    while (!ends_cell(*at, separator))
        at++;
    return at;
}

/* Cuts the record at *cursor into cells, in place. Returns what is wrong with it, or NULL. */
static const char *split(char **cursor, char separator, CsvCells *cells, long *lines) {
    cells->count = 0;
    for (char stop = separator; stop == separator;) {
        char *cell = skip_spaces(*cursor);
        bool quoted = *cell == '"';
        char *end = quoted ? unquote(cell, lines) : end_of_cell(cell, separator);
        if (!end)
            return "a quote is never closed: is the file cut off?";
        end = skip_spaces(end);
        stop = *end;
        if (!ends_cell(stop, separator))
            return "text follows a closing quote";
        *cursor = stop == separator ? end + 1 : skip_line_end(end);
        *end = '\0';
        if (!quoted && end > cell && end[-1] == ' ')
            trim_end(cell, end, " ");
        cell += cell[0] == '\'' && csv_needs_guard(cell);
        if (!APPEND(cells->items, cells->count, cells->capacity, cell))
            return "out of memory";
    }
    ++*lines;
    return NULL;
}

static char *unescape(char *string) {
    string += strspn(string, " ");
    trim_end(string, string + strlen(string), " \t,;\"");
    char *out = string;
    for (const char *at = string; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            const char digits[] = {at[1], at[2], '\0'};
            *out++ = (char)strtol(digits, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return string;
}

/* A line above the header is "# key: value", perhaps quoted and padded, or else is passed over. */
static bool read_meta(CsvReader *reader, char *line, Error *error) {
    line += strspn(line, " \t,;\"");
    char *colon = strchr(line, ':');
    if (line[0] != '#' || !colon)
        return true;
    *colon = '\0';
    const char *key = unescape(line + 1);
    if (pairs_get(&reader->meta, key)[0])
        return CSV_FAIL(reader, error, "'# %s:' is given twice", key);
    return pairs_set(&reader->meta, key, unescape(colon + 1), error);
}

static bool is_header(CsvReader *reader, const char *line, const char *known_column) {
    for (const char *separator = ",;\t"; *separator; separator++) {
        long lines = 0;
        free(reader->header_line);
        char *cursor = reader->header_line = strdup(line);
        reader->separator = reader->locale.separator = *separator;
        if (cursor && !split(&cursor, *separator, &reader->header, &lines) &&
            csv_column(reader, known_column) >= 0)
            return true;
    }
    reader->header.count = 0;
    return false;
}

/* The number of cells up to the last one that has something in it. */
static size_t cells_in_use(const CsvCells *row) {
    size_t count = row->count;
    while (count > 0 && !row->items[count - 1][0])
        count--;
    return count;
}

static bool check_header(CsvReader *reader, Error *error) {
    CsvCells *header = &reader->header;
    header->count = cells_in_use(header);
    for (size_t i = 0; i < header->count; i++)
        if (header->items[i][0] && csv_column(reader, header->items[i]) != (int)i)
            return CSV_FAIL(reader, error, "two columns are named '%s'", header->items[i]);
    return true;
}

static bool decode(CsvReader *reader, size_t size, Error *error) {
    if (!decode_to_utf8(&reader->content, &size, error))
        return FAIL(error, "%s: %s", reader->name, error->message);
    const char *bad = memchr(reader->content, NOT_TEXT, size);
    for (const char *at = reader->content; bad && at < bad; at++)
        reader->line += ends_line(at);
    return !bad ||
           CSV_FAIL(reader, error, "%s",
                    "this is not text: is the file damaged? If not, save it as \"CSV UTF-8\"");
}

static bool find_header(CsvReader *reader, const char *known_column, Error *error) {
    reader->next = reader->content + bom_length(reader->content);
    reader->is_blank = !reader->next[strspn(reader->next, " \t\r\n,;")];
    while (*reader->next) {
        char *line = reader->next;
        char *end = line + strcspn(line, "\r\n");
        reader->next = skip_line_end(end);
        reader->line = reader->next_line++;
        *end = '\0';
        if (is_header(reader, line, known_column))
            return check_header(reader, error);
        if (!read_meta(reader, line, error))
            return false;
    }
    return FAIL(error, "%s has no header line with a column '%s'", reader->name, known_column);
}

bool csv_open_content(CsvReader *reader, const char *name, char *content, size_t size,
                      const char *known_column, Error *error) {
    *reader = (CsvReader){.name = strdup(name), .content = content, .line = 1, .next_line = 1};
    if (!reader->name || !reader->content)
        return OUT_OF_MEMORY(error);
    return decode(reader, size, error) && find_header(reader, known_column, error);
}

bool csv_open(CsvReader *reader, const char *file_name, const char *known_column, Error *error) {
    char *content = NULL;
    size_t size = 0;
    *reader = (CsvReader){0};
    return read_file(file_name, &content, &size, error) &&
           csv_open_content(reader, file_name, content, size, known_column, error);
}

bool csv_open_text(CsvReader *reader, const char *name, const char *content,
                   const char *known_column, Error *error) {
    return csv_open_content(reader, name, strdup(content), strlen(content), known_column, error);
}

CsvStep csv_next(CsvReader *reader, Error *error) {
    while (*reader->next) {
        reader->line = reader->next_line;
        const char *problem =
            split(&reader->next, reader->separator, &reader->row, &reader->next_line);
        if (problem) {
            error_set(error, "%s:%ld: %s", reader->name, reader->line, problem);
            return CSV_BAD;
        }
        size_t used = cells_in_use(&reader->row);
        if (used == 0)
            continue;
        if (reader->row.count >= reader->header.count && used <= reader->header.count)
            return CSV_ROW;
        error_set(error, "%s:%ld: the row has %zu cells and the header has %zu%s", reader->name,
                  reader->line, reader->row.count, reader->header.count,
                  *reader->next || used > reader->header.count ? "" : ": is the file cut off?");
        return CSV_BAD;
    }
    return CSV_END;
}

void csv_close(CsvReader *reader) {
    free(reader->name);
    free(reader->content);
    free(reader->header_line);
    free((void *)reader->header.items);
    free((void *)reader->row.items);
    pairs_free(&reader->meta);
    *reader = (CsvReader){0};
}

int csv_column(const CsvReader *reader, const char *name) {
    for (size_t i = 0; i < reader->header.count; i++)
        if (strcasecmp(reader->header.items[i], name) == 0)
            return (int)i;
    return -1;
}

const char *csv_cell(const CsvReader *reader, int column) {
    return column < 0 ? "" : reader->row.items[column];
}

Text csv_cell_problem(const CsvReader *reader, int column, const char *problem) {
    return text("%.40s is '%.80s', which %s", reader->header.items[column],
                csv_cell(reader, column), problem);
}

bool csv_decimal(CsvReader *reader, int column, int shift, Decimal *number, Error *error) {
    const char *problem = sheet_decimal(&reader->locale, csv_cell(reader, column), shift, number);
    return !problem || CSV_FAIL(reader, error, "%s", csv_cell_problem(reader, column, problem).s);
}
