/* Trace and block files. One table of columns drives both reading and writing. */
#include "trace.h"

#include "csv.h"
#include "files.h"
#include "number_locale.h"
#include "text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum { CELL_INTEGER, CELL_WORD, CELL_TEXT } CellType;

typedef struct {
    const char *name;
    size_t offset;
    const char *const *words; /* for CELL_WORD: by enum value, ending in NULL */
    CellType type;
    bool required;
} Column;

static const char *const kinds[] = {
    "",           "kernel", "copy",   "memset", "callback",     "stream_create", "event_record",
    "event_wait", "sync",   "malloc", "free",   "graph_launch", "call",          "host_work",
    NULL};
static const char *const directions[] = {"", "h2d", "d2h", "d2d", "h2h", "peer", NULL};
static const char *const memories[] = {"", "pinned", "pageable", "managed", NULL};
static const char *const stream_types[] = {"",           "legacy", "blocking", "nonblocking",
                                           "per_thread", NULL};
static const char *const timings[] = {"", "in_kernel", "events", "host", "profiler", "model", NULL};

#define INTEGER(field) {#field, offsetof(Op, field), NULL, CELL_INTEGER, false}
#define WORD(field, words) {#field, offsetof(Op, field), words, CELL_WORD, false}
static const Column op_columns[] = {
    INTEGER(id),
    {"kind", offsetof(Op, kind), kinds, CELL_WORD, true},
    {"name", offsetof(Op, name), NULL, CELL_TEXT, false},
    INTEGER(stream),
    INTEGER(call_start_ns),
    INTEGER(call_end_ns),
    INTEGER(start_ns),
    INTEGER(end_ns),
    INTEGER(blocks),
    INTEGER(threads),
    INTEGER(registers),
    INTEGER(shared_bytes),
    INTEGER(bytes),
    WORD(direction, directions),
    WORD(host_memory, memories),
    INTEGER(event),
    WORD(stream_type, stream_types),
    INTEGER(priority),
    INTEGER(queue),
    INTEGER(process),
    INTEGER(device),
    INTEGER(context),
    INTEGER(thread),
    INTEGER(correlation),
    WORD(timing, timings),
};

static const Column block_columns[] = {
    {"op", offsetof(Block, op), NULL, CELL_INTEGER, true},
    {"stream", offsetof(Block, stream), NULL, CELL_INTEGER, true},
    {"block", offsetof(Block, index), NULL, CELL_INTEGER, true},
    {"sm", offsetof(Block, sm), NULL, CELL_INTEGER, true},
    {"slot", offsetof(Block, slot), NULL, CELL_INTEGER, true},
    {"start_ns", offsetof(Block, start_ns), NULL, CELL_INTEGER, true},
    {"end_ns", offsetof(Block, end_ns), NULL, CELL_INTEGER, true},
};

typedef struct {
    const char *name;
    const Column *columns;
    int column_count;
    size_t row_size;
    bool (*add)(Trace *trace, const void *row, Error *error);
} Format;

static bool check_interval(int64_t start, int64_t end, const char *prefix, Error *error) {
    if ((start == UNKNOWN) != (end == UNKNOWN))
        return FAIL(error, "only one of %sstart_ns and %send_ns is given", prefix, prefix);
    /* Within these bounds, no difference between two times overflows. */
    if (start != UNKNOWN && (start < INT64_MIN / 4 || end > INT64_MAX / 2))
        return FAIL(error, "%sstart_ns or %send_ns is out of range", prefix, prefix);
    return start <= end || FAIL(error, "%send_ns is before %sstart_ns", prefix, prefix);
}

static bool add_op(Trace *trace, const void *row, Error *error) {
    const Op *op = row;
    return check_interval(op->call_start_ns, op->call_end_ns, "call_", error) &&
           check_interval(op->start_ns, op->end_ns, "", error) && trace_add(trace, op, error);
}

static bool add_block(Trace *trace, const void *row, Error *error) {
    const Block *block = row;
    return check_interval(block->start_ns, block->end_ns, "", error) &&
           trace_add_block(trace, block, error);
}

static const Format op_format = {"streamscope-trace", op_columns, COUNT_OF(op_columns), sizeof(Op),
                                 add_op};
static const Format block_format = {"streamscope-blocks", block_columns, COUNT_OF(block_columns),
                                    sizeof(Block), add_block};

/* These describe one file, not the trace, so they are not kept in its meta. */
static bool is_file_key(const char *key) {
    return strcasecmp(key, "format") == 0 || strcasecmp(key, "format_version") == 0 ||
           strcasecmp(key, "rows") == 0;
}

/* A million rows have 25 million cells, and with fprintf they take seconds. */
static void write_integer(FILE *file, int64_t value) {
    char digits[20];
    int count = 0;
    if (value < 0)
        putc_unlocked('-', file);
    for (value = llabs(value); count == 0 || value > 0; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count > 0)
        putc_unlocked(digits[--count], file);
}

static void write_cell(CsvWriter *writer, const Column *column, const void *field) {
    if (column->type == CELL_TEXT) {
        csv_put(writer, *(const char *const *)field);
        return;
    }
    if (writer->in_row)
        putc_unlocked(',', writer->file);
    writer->in_row = true;
    if (column->type == CELL_WORD)
        fputs(column->words[*(const uint8_t *)field], writer->file);
    else if (*(const int64_t *)field != UNKNOWN)
        write_integer(writer->file, *(const int64_t *)field);
}

static bool write_rows(const Format *format, const Pairs *meta, const void *rows, size_t count,
                       const char *file_name, Error *error) {
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    CsvWriter writer = {.file = output.file};
    csv_put_meta(&writer, "format", format->name);
    csv_put_meta(&writer, "format_version", text("%d", TRACE_FORMAT_VERSION).s);
    csv_put_meta(&writer, "rows", text("%zu", count).s);
    for (size_t i = 0; i < meta->count; i++)
        csv_put_meta(&writer, meta->items[i].key, meta->items[i].value);
    for (int c = 0; c < format->column_count; c++)
        csv_put(&writer, format->columns[c].name);
    csv_end_row(&writer);
    for (size_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * format->row_size;
        for (int c = 0; c < format->column_count; c++)
            write_cell(&writer, &format->columns[c], row + format->columns[c].offset);
        csv_end_row(&writer);
    }
    return output_close(&output, error);
}

/* strcasecmp for a word in lower case, without its cost for each call. */
static bool is_word(const char *cell, const char *word) {
    while (*word && (*cell == *word || tolower((unsigned char)*cell) == *word)) {
        cell++;
        word++;
    }
    return !*cell && !*word;
}

static bool read_word(const Column *column, const char *cell, uint8_t *value, Error *error) {
    for (*value = 0; column->words[*value]; ++*value)
        if (is_word(cell, column->words[*value]))
            return true;
    Text choices = text("%s", column->words[1]);
    for (int w = 2; column->words[w]; w++)
        choices = text("%s, %s", choices.s, column->words[w]);
    return FAIL(error, "%s is '%.80s', and must be one of %s", column->name, cell, choices.s);
}

static bool read_respelled(NumberLocale *locale, const Column *column, const char *cell,
                           int64_t *value, Error *error) {
    Decimal number = {0};
    const char *problem = sheet_decimal(locale, cell, 0, &number);
    *value = number.value;
    return !problem || FAIL(error, "%s is '%.80s', which %s", column->name, cell, problem);
}

static bool read_cell(NumberLocale *locale, const Column *column, const char *cell, void *field,
                      Error *error) {
    if (column->required && !cell[0])
        return FAIL(error, "%s is empty or missing", column->name);
    if (column->type == CELL_TEXT) {
        *(const char **)field = cell;
        return true;
    }
    if (column->type == CELL_WORD)
        return read_word(column, cell, field, error);
    *(int64_t *)field = UNKNOWN;
    return !cell[0] || parse_integer(cell, field) ||
           read_respelled(locale, column, cell, field, error);
}

static bool read_meta(const Format *format, const CsvReader *reader, Pairs *meta, Error *error) {
    if (strcasecmp(pairs_get(&reader->meta, "format"), format->name) != 0)
        return FAIL(error, "%s lacks the line '# format: %s' above its header", reader->name,
                    format->name);
    bool ok = pairs_check_version(&reader->meta, TRACE_FORMAT_VERSION, reader->name, error);
    for (size_t i = 0; ok && i < reader->meta.count; i++)
        if (!is_file_key(reader->meta.items[i].key))
            ok = pairs_set(meta, reader->meta.items[i].key, reader->meta.items[i].value, error);
    return ok;
}

/* A trace copies all that it keeps of the text. Giving back the pages that have been read saves
 * holding both, which with long kernel names would be twice the memory. */
static void release_text(const CsvReader *reader) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *first = reader->content + (page - (uintptr_t)reader->content % page);
    if (reader->next > first)
        madvise(first, (size_t)(reader->next - first) / page * page, MADV_DONTNEED);
}

static bool read_rows(const Format *format, CsvReader *reader, Trace *trace, Error *error) {
    enum { ROWS_AT_ONCE = 1 << 14 };
    int places[COUNT_OF(op_columns)] = {0};
    for (int c = 0; c < format->column_count; c++)
        places[c] = csv_column(reader, format->columns[c].name);
    NumberLocale locale = {.separator = reader->separator};
    int64_t count = 0;
    CsvStep step = CSV_ROW;
    for (; (step = csv_next(reader, error)) == CSV_ROW; count++) {
        union {
            Op op;
            Block block;
        } row = {0};
        bool ok = true;
        for (int c = 0; ok && c < format->column_count; c++)
            ok = read_cell(&locale, &format->columns[c],
                           places[c] < 0 ? "" : reader->row.items[places[c]],
                           (char *)&row + format->columns[c].offset, error);
        if (!ok || !format->add(trace, &row, error))
            return FAIL(error, "%s:%ld: %s", reader->name, reader->line, error->message);
        if (count % ROWS_AT_ONCE == ROWS_AT_ONCE - 1)
            release_text(reader);
    }
    int64_t promised = 0;
    if (step == CSV_END && parse_integer(pairs_get(&reader->meta, "rows"), &promised) &&
        promised != count)
        return FAIL(error,
                    "%s has %lld rows but says '# rows: %lld': is it cut off? If you changed the "
                    "rows on purpose, remove that line",
                    reader->name, (long long)count, (long long)promised);
    return step == CSV_END;
}

static bool read_content(const Format *format, Trace *trace, const char *file_name, char *content,
                         size_t size, Error *error) {
    CsvReader reader;
    bool ok = csv_open_content(&reader, file_name, content, size, "start_ns", error) &&
              read_meta(format, &reader, &trace->meta, error) &&
              read_rows(format, &reader, trace, error);
    csv_close(&reader);
    return ok;
}

static bool read_format(const Format *format, Trace *trace, const char *file_name, Error *error) {
    char *content = NULL;
    size_t size = 0;
    return read_file(file_name, &content, &size, error) &&
           read_content(format, trace, file_name, content, size, error);
}

bool trace_read_content(Trace *trace, const char *file_name, char *content, size_t size,
                        Error *error) {
    return read_content(&op_format, trace, file_name, content, size, error);
}

bool trace_write(const Trace *trace, const char *file_name, Error *error) {
    return write_rows(&op_format, &trace->meta, trace->ops, trace->op_count, file_name, error);
}

bool trace_write_blocks(const Trace *trace, const char *file_name, Error *error) {
    return write_rows(&block_format, &trace->meta, trace->blocks, trace->block_count, file_name,
                      error);
}

bool trace_read(Trace *trace, const char *file_name, Error *error) {
    return read_format(&op_format, trace, file_name, error);
}

bool trace_read_blocks(Trace *trace, const char *file_name, Error *error) {
    return read_format(&block_format, trace, file_name, error);
}
