/* Trace and block files. One table of columns drives both reading and writing. */
#include "trace.h"

#include "files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A count is an integer that cannot be negative. A short one has 16 bits, and 0 is its empty cell.
 */
typedef enum { CELL_INTEGER, CELL_COUNT, CELL_SHORT, CELL_WORD, CELL_TEXT } TraceCellType;

typedef struct {
    const char *name;
    size_t offset;
    const char *const *words; /* by enum value, ending in NULL. op_kinds has those of `kind` */
    TraceCellType type;
    bool required;
} TraceColumn;

static const char *const directions[] = {"", "h2d", "d2h", "d2d", "h2h", "peer", NULL};
static const char *const memories[] = {"", "pinned", "pageable", "managed", NULL};
static const char *const stream_types[] = {"",           "legacy", "blocking", "nonblocking",
                                           "per_thread", NULL};
static const char *const timings[] = {"", "in_kernel", "events", "host", "profiler", "model", NULL};
static const char *const launches[] = {"", "cooperative", "clustered", "dependent", NULL};
static const char *const range_kinds[] = {"", "annotation", "operator", "frame", NULL};

/* A range has columns of its own, so that no reader of calls or of work takes it for one. */
typedef struct {
    Op op;
    int64_t range_start_ns, range_end_ns;
    uint8_t range;
} OpRow;

/* The last of the table, in this order. They are written only if a row has them. */
enum { LAUNCH_COLUMNS = 2, RANGE_COLUMNS = 3 };

#define INTEGER(field) {#field, offsetof(Op, field), NULL, CELL_INTEGER, false}
#define COUNT(field) {#field, offsetof(Op, field), NULL, CELL_COUNT, false}
#define WORD(field, words) {#field, offsetof(Op, field), words, CELL_WORD, false}
static const TraceColumn op_columns[] = {
    INTEGER(id),
    {"kind", offsetof(Op, kind), NULL, CELL_WORD, true},
    {"name", offsetof(Op, name), NULL, CELL_TEXT, false},
    INTEGER(stream),
    INTEGER(call_start_ns),
    INTEGER(call_end_ns),
    INTEGER(start_ns),
    INTEGER(end_ns),
    COUNT(blocks),
    COUNT(threads),
    COUNT(registers),
    COUNT(shared_bytes),
    COUNT(bytes),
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
    WORD(launch, launches),
    {"context_sms", offsetof(Op, context_sms), NULL, CELL_SHORT, false},
    {"range", offsetof(OpRow, range), range_kinds, CELL_WORD, false},
    {"range_start_ns", offsetof(OpRow, range_start_ns), NULL, CELL_INTEGER, false},
    {"range_end_ns", offsetof(OpRow, range_end_ns), NULL, CELL_INTEGER, false},
};

static const TraceColumn block_columns[] = {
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
    const TraceColumn *columns;
    int column_count;
    bool (*add)(Trace *trace, const void *row, Error *error);
} TraceFileFormat;

static bool check_interval(int64_t start, int64_t end, const char *prefix, Error *error) {
    if ((start == UNKNOWN) != (end == UNKNOWN))
        return FAIL(error, "only one of %sstart_ns and %send_ns is given", prefix, prefix);
    /* Within these bounds, no difference between two times overflows. */
    if (start != UNKNOWN && (start < INT64_MIN / 4 || end > INT64_MAX / 2))
        return FAIL(error, "%sstart_ns or %send_ns is out of range", prefix, prefix);
    return start <= end || FAIL(error, "%send_ns is before %sstart_ns", prefix, prefix);
}

static bool add_range(Trace *trace, const OpRow *row, Error *error) {
    Op range = row->op;
    range.start_ns = row->range_start_ns;
    range.end_ns = row->range_end_ns;
    return (range.start_ns != UNKNOWN || FAIL(error, "a range needs its range_start_ns")) &&
           check_interval(range.start_ns, range.end_ns, "range_", error) &&
           trace_add_range(trace, (RangeKind)row->range, &range, error);
}

static bool add_op(Trace *trace, const void *row, Error *error) {
    const Op *op = row;
    if (((const OpRow *)row)->range)
        return add_range(trace, row, error);
    return check_interval(op->call_start_ns, op->call_end_ns, "call_", error) &&
           check_interval(op->start_ns, op->end_ns, "", error) && trace_add(trace, op, error);
}

static bool add_block(Trace *trace, const void *row, Error *error) {
    const Block *block = row;
    return check_interval(block->start_ns, block->end_ns, "", error) &&
           trace_add_block(trace, block, error);
}

static const TraceFileFormat op_format = {"streamscope-trace", op_columns, COUNT_OF(op_columns),
                                          add_op};
static const TraceFileFormat block_format = {"streamscope-blocks", block_columns,
                                             COUNT_OF(block_columns), add_block};

/* These describe one file, not the trace, so they are not kept in its meta. */
static bool is_file_key(const char *key) {
    return strcasecmp(key, "format") == 0 || strcasecmp(key, "format_version") == 0 ||
           strcasecmp(key, "rows") == 0;
}

static const char *word_for(const TraceColumn *column, int value) {
    if (column->words)
        return column->words[value];
    return value < OP_KIND_COUNT ? op_kinds[value].file_word : NULL;
}

static void write_cell(CsvWriter *writer, const TraceColumn *column, const void *field) {
    if (column->type == CELL_TEXT) {
        csv_put(writer, *(const char *const *)field);
    } else if (column->type == CELL_SHORT && *(const uint16_t *)field > 0) {
        csv_put_integer(writer, *(const uint16_t *)field);
    } else if (column->type <= CELL_COUNT && *(const int64_t *)field != UNKNOWN) {
        csv_put_integer(writer, *(const int64_t *)field);
    } else {
        csv_put(writer, "");
        if (column->type == CELL_WORD) /* it needs no quotes */
            fputs(word_for(column, *(const uint8_t *)field), writer->file);
    }
}

static void print_header(const TraceFileFormat *format, const Pairs *meta, size_t count,
                         CsvWriter *writer) {
    csv_put_meta(writer, "format", format->name);
    csv_put_meta(writer, "format_version", text("%d", TRACE_FORMAT_VERSION).s);
    csv_put_meta(writer, "rows", text("%zu", count).s);
    for (size_t i = 0; i < meta->count; i++)
        csv_put_meta(writer, meta->items[i].key, meta->items[i].value);
    for (int c = 0; c < format->column_count; c++)
        csv_put(writer, format->columns[c].name);
    csv_end_row(writer);
}

static void print_row(const TraceFileFormat *format, const void *row, CsvWriter *writer) {
    for (int c = 0; c < format->column_count; c++)
        write_cell(writer, &format->columns[c], (const char *)row + format->columns[c].offset);
    csv_end_row(writer);
}

bool trace_warn_of_cell(Trace *trace, CsvReader *reader, int column, const char *problem,
                        Error *error) {
    enum { MAX_NAMED = 5 };
    const char *name = base_name(reader->name);
    size_t count = ++reader->doubtful_cells;
    Text sentence = count > MAX_NAMED
                        ? text("%.200s has more such cells (%zu).", name, count - MAX_NAMED)
                        : text("%.200s:%ld: %s.", name, reader->line,
                               csv_cell_problem(reader, column, problem).s);
    return trace_warn(trace, count > MAX_NAMED ? "more_cells" : text("cell_%zu", count).s,
                      sentence.s, error);
}

static bool read_word(const CsvReader *csv, const TraceColumn *column, const char *cell,
                      uint8_t *value, Error *error) {
    for (*value = 0; word_for(column, *value); ++*value)
        if (tolower((unsigned char)*cell) == *word_for(column, *value) &&
            strcasecmp(cell, word_for(column, *value)) == 0)
            return true;
    Text choices = text("%s", word_for(column, 1));
    for (int w = 2; word_for(column, w); w++)
        choices = text("%s, %s", choices.s, word_for(column, w));
    return CSV_FAIL(csv, error, "%s is '%.80s', and must be one of %s", column->name, cell,
                    choices.s);
}

/* `place` is the column's in the file, or -1. */
static bool read_cell(Trace *trace, CsvReader *csv, const TraceColumn *column, int place,
                      void *field, Error *error) {
    const char *cell = place < 0 ? "" : csv->row.items[place];
    if (column->required && !cell[0])
        return CSV_FAIL(csv, error, "%s is empty or missing", column->name);
    if (column->type == CELL_TEXT) {
        *(const char **)field = cell;
        return true;
    }
    if (column->type == CELL_WORD)
        return !cell[0] || read_word(csv, column, cell, field, error);
    Decimal number = {UNKNOWN, 0};
    if (cell[0] && !parse_integer(cell, &number.value) &&
        !csv_decimal(csv, place, 0, &number, error))
        return false;
    if (column->type == CELL_SHORT) {
        bool fits = number.value >= 0 && number.value <= UINT16_MAX;
        *(uint16_t *)field = fits ? (uint16_t)number.value : 0;
        return fits || !cell[0] || trace_warn_of_cell(trace, csv, place, "is out of range", error);
    }
    *(int64_t *)field = number.value;
    return !cell[0] || number.value >= 0 || column->type != CELL_COUNT ||
           trace_warn_of_cell(trace, csv, place, "is negative", error);
}

static bool read_meta(const TraceFileFormat *format, const CsvReader *reader, Pairs *meta,
                      Error *error) {
    if (strcasecmp(pairs_get(&reader->meta, "format"), format->name) != 0)
        return FAIL(error, "%s lacks the line '# format: %s' above its header", reader->name,
                    format->name);
    bool ok = pairs_check_version(&reader->meta, TRACE_FORMAT_VERSION, reader->name, error);
    for (size_t i = 0; ok && i < reader->meta.count; i++)
        if (!is_file_key(reader->meta.items[i].key))
            ok = pairs_set(meta, reader->meta.items[i].key, reader->meta.items[i].value, error);
    return ok;
}

static bool check_row_count(const CsvReader *csv, int64_t count, Trace *trace, Error *error) {
    const char *stated = pairs_get(&csv->meta, "rows");
    int64_t promised = count;
    Text doubt =
        text("%.200s says '# rows: %.80s', which is not a whole number, so it may be cut off.",
             base_name(csv->name), stated);
    if (stated[0] && !parse_integer(stated, &promised))
        return trace_warn(trace, "rows", doubt.s, error);
    return promised == count ||
           FAIL(error,
                "%s has %lld rows but says '# rows: %lld': is it cut off? If you changed the "
                "rows on purpose, remove that line",
                csv->name, (long long)count, (long long)promised);
}

static bool read_rows(const TraceFileFormat *format, Trace *trace, CsvReader *csv, Error *error) {
    int places[COUNT_OF(op_columns)] = {0};
    for (int c = 0; c < format->column_count; c++)
        places[c] = csv_column(csv, format->columns[c].name);
    int columns = format->column_count;
    if (format == &op_format && csv_column(csv, "range") < 0)
        columns -= RANGE_COLUMNS;
    int64_t count = 0;
    CsvStep step = CSV_ROW;
    for (; (step = csv_next(csv, error)) == CSV_ROW; count++) {
        union {
            OpRow op;
            Block block;
        } row = {0};
        for (int c = 0; c < columns; c++)
            if (!read_cell(trace, csv, &format->columns[c], places[c],
                           (char *)&row + format->columns[c].offset, error))
                return false;
        if (!format->add(trace, &row, error))
            return CSV_FAIL(csv, error, "%s", error->message);
    }
    return step == CSV_END && check_row_count(csv, count, trace, error);
}

/* `content` is NULL for a file that is not in memory yet. */
static bool read_format(const TraceFileFormat *format, Trace *trace, const char *file_name,
                        char *content, size_t size, Error *error) {
    CsvReader csv = {0};
    bool ok = (content || read_file(file_name, &content, &size, error)) &&
              csv_open_content(&csv, file_name, content, size, "start_ns", error) &&
              read_meta(format, &csv, &trace->meta, error) && read_rows(format, trace, &csv, error);
    csv_close(&csv);
    return ok;
}

bool trace_read_content(Trace *trace, const char *file_name, char *content, size_t size,
                        Error *error) {
    return read_format(&op_format, trace, file_name, content, size, error);
}

static int columns_in_use(const Trace *trace, TraceColumn *columns) {
    enum { RANGES = COUNT_OF(op_columns) - RANGE_COLUMNS, LAUNCHES = RANGES - LAUNCH_COLUMNS };
    bool has_launches = false;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        has_launches |= op->launch || op->context_sms;
    int count = 0;
    for (int c = 0; c < COUNT_OF(op_columns); c++)
        if (c < LAUNCHES || (c < RANGES ? has_launches : trace->range_count > 0))
            columns[count++] = op_columns[c];
    return count;
}

void trace_print(const Trace *trace, FILE *file) {
    CsvWriter writer = {.file = file};
    TraceColumn columns[COUNT_OF(op_columns)];
    TraceFileFormat format = {op_format.name, columns, columns_in_use(trace, columns), NULL};
    print_header(&format, &trace->meta, trace->op_count + trace->range_count, &writer);
    for (size_t i = 0; i < trace->op_count; i++)
        print_row(&format, &(OpRow){trace->ops[i], UNKNOWN, UNKNOWN, 0}, &writer);
    for (size_t i = 0; i < trace->range_count; i++) {
        const Range *range = &trace->ranges[i];
        OpRow row = {op_of_kind(OP_HOST_WORK), range->start_ns, range->end_ns, range->kind};
        row.op.name = range->name;
        row.op.process = trace->range_threads.keys[range->thread].parts[0];
        row.op.thread = trace->range_threads.keys[range->thread].parts[1];
        print_row(&format, &row, &writer);
    }
}

bool trace_write(const Trace *trace, const char *file_name, Error *error) {
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    trace_print(trace, output.file);
    return output_close(&output, error);
}

bool trace_write_blocks(const Trace *trace, const char *file_name, Error *error) {
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    CsvWriter writer = {.file = output.file};
    print_header(&block_format, &trace->meta, trace->block_count, &writer);
    for (size_t i = 0; i < trace->block_count; i++)
        print_row(&block_format, &trace->blocks[i], &writer);
    return output_close(&output, error);
}

bool trace_read(Trace *trace, const char *file_name, Error *error) {
    return read_format(&op_format, trace, file_name, NULL, 0, error);
}

bool trace_read_blocks(Trace *trace, const char *file_name, Error *error) {
    return read_format(&block_format, trace, file_name, NULL, 0, error);
}
