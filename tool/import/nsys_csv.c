/* Nsight Systems' report cuda_gpu_trace, with cuda_api_trace if that is in the file or beside it.
 */
#include "import.h"

#include "readers.h"
#include "trace_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- A table: columns by name, with the units in their headings ---- */

/* The first three are in the report of calls, and those from CORRELATION in that of the GPU. */
enum { PID, TID, CORRELATION, CONTEXT, STREAM, REGISTERS, GRID, BLOCK = GRID + 3 };
enum { INTEGERS = BLOCK + 3, STATIC_SHARED = INTEGERS, DYNAMIC_SHARED, BYTES, SOURCE, TARGET };
enum { DEVICE = TARGET + 1, NAME, START, DURATION, COLUMNS };

static const char *const headings[COLUMNS] = {
    "Pid",   "Tid",      "CorrID",   "Ctx",    "Strm", "Reg/Trd", "GrdX",
    "GrdY",  "GrdZ",     "BlkX",     "BlkY",   "BlkZ", "StcSMem", "DymSMem",
    "Bytes", "SrcMemKd", "DstMemKd", "Device", "Name", "Start",   "Duration"};

typedef struct {
    Assembler *assembler;
    CsvReader csv;
    int columns[COLUMNS]; /* in the file, or -1 */
    int shifts[COLUMNS];  /* of a time, the power of ten that gives nanoseconds */
    int finest_place;     /* the power of ten of the finest digit in any start, in ns */
    IdMap devices;        /* by the text of their cells */
} NsysTable;

/* Without regard to a unit in brackets. -1 if there is none. */
static int find_column(const CsvReader *csv, const char *name) {
    size_t length = strlen(name);
    for (size_t c = 0; c < csv->header.count; c++) {
        const char *heading = csv->header.items[c];
        if (strncasecmp(heading, name, length) != 0)
            continue;
        const char *rest = heading + length + strspn(heading + length, " ");
        if (!*rest || *rest == '(')
            return (int)c;
    }
    return -1;
}

static bool require(const NsysTable *table, int column, Error *error) {
    return table->columns[column] >= 0 ||
           CSV_FAIL(&table->csv, error, "there is no column '%s'", headings[column]);
}

static Text unit_of(const NsysTable *table, int column) {
    const char *bracket = strchr(table->csv.header.items[table->columns[column]], '(');
    return bracket ? text("%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1) : text("%s", "");
}

static bool require_time(NsysTable *table, int column, Error *error) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"ns", 0}, {"nsec", 0}, {"us", 3},   {"usec", 3}, {"µs", 3},
                 {"μs", 3}, {"ms", 6},   {"msec", 6}, {"s", 9},    {"sec", 9}};
    if (!require(table, column, error))
        return false;
    for (int u = 0; u < COUNT_OF(units); u++) {
        table->shifts[column] = units[u].shift;
        if (strcasecmp(unit_of(table, column).s, units[u].name) == 0)
            return true;
    }
    return CSV_FAIL(&table->csv, error, "the heading '%.80s' needs a unit of time, as in '%s (ns)'",
                    table->csv.header.items[table->columns[column]], headings[column]);
}

/* Takes over `content`. Call csv_close even after a failure. */
static bool open_table(NsysTable *table, const char *file_name, char *content, size_t size,
                       const char *known_column, Error *error) {
    CsvReader *csv = &table->csv;
    bool ok = csv_open_content(csv, file_name, content, size, known_column, error);
    if (!ok && csv->next && !*csv->next && csv->header.count == 0)
        return FAIL(error, "%s. Did nsys stats have --format csv?", error->message);
    for (int c = 0; c < COLUMNS; c++)
        table->columns[c] = find_column(csv, headings[c]);
    return ok && require_time(table, START, error) && require_time(table, DURATION, error) &&
           require(table, NAME, error);
}

/* The table also ends where nsys starts to print another report. */
static bool read_rows(NsysTable *table, bool (*read_row)(NsysTable *, Error *), Error *error) {
    for (;;) {
        const char *next = table->csv.next + strspn(table->csv.next, " \t\r\n,;\"");
        if (starts_with(next, "Processing [") || starts_with(next, "** CUDA") ||
            starts_with(next, "NOTICE:"))
            return true;
        CsvStep step = csv_next(&table->csv, error);
        if (step != CSV_ROW || !read_row(table, error))
            return step == CSV_END;
    }
}

/* ---- The cells of the present row ---- */

static const char *cell_of(const NsysTable *table, int column) {
    return csv_cell(&table->csv, table->columns[column]);
}

static bool is_empty(const char *cell) {
    return !cell[0] || strcmp(cell, "None") == 0 || strcmp(cell, "-") == 0;
}

static bool warn_of_cell(NsysTable *table, int column, const char *problem, Error *error) {
    return trace_warn_of_cell(table->assembler->trace, &table->csv, table->columns[column], problem,
                              error);
}

/* A cell that is empty or not there gives UNKNOWN. */
static bool read_integer(NsysTable *table, int column, int64_t *value, Error *error) {
    Decimal number = {UNKNOWN, 0};
    bool ok = is_empty(cell_of(table, column)) ||
              csv_decimal(&table->csv, table->columns[column], 0, &number, error);
    *value = number.value;
    return ok;
}

static bool read_times(NsysTable *table, Op *op, Error *error) {
    CsvReader *csv = &table->csv;
    Decimal start;
    Decimal duration;
    if (!csv_decimal(csv, table->columns[START], table->shifts[START], &start, error) ||
        !csv_decimal(csv, table->columns[DURATION], table->shifts[DURATION], &duration, error))
        return false;
    table->finest_place = MIN(table->finest_place, start.place);
    op->start_ns = start.value;
    op->end_ns = start.value + duration.value;
    return duration.value >= 0 ||
           CSV_FAIL(csv, error, "%s",
                    csv_cell_problem(csv, table->columns[DURATION], "is negative").s);
}

/* In the unit that the cell has after its number, or else in the heading's. Returns NULL, or what
 * is wrong with the cell. */
static const char *read_size(NsysTable *table, int column, int64_t *bytes) {
    Text number = text("%s", cell_of(table, column));
    size_t length = strlen(number.s);
    while (length > 0 &&
           (isalpha((unsigned char)number.s[length - 1]) || number.s[length - 1] == ' '))
        length--;
    const char *suffix = number.s + length + strspn(number.s + length, " ");
    Text unit = suffix[0] ? text("%s", suffix) : unit_of(table, column);
    number.s[length] = '\0';
    bool in_bytes =
        !unit.s[0] || strcasecmp(unit.s, "B") == 0 || strncasecmp(unit.s, "byte", 4) == 0;
    char plain[64];
    if (!sheet_number(&table->csv.locale, number.s, in_bytes, plain))
        return "has a mark that may group digits or start decimals, and was left out";
    if (!parse_size(text("%s%s", plain, in_bytes ? "B" : unit.s).s, bytes) || *bytes < 0)
        return "is not a size in B, kB, MB, GB, KiB, MiB or GiB, and was left out";
    return NULL;
}

/* No time rests on a size, so a wrong one is only UNKNOWN, with a warning. */
static bool size_cell(NsysTable *table, int column, int64_t *bytes, Error *error) {
    bool is_given = !is_empty(cell_of(table, column));
    const char *problem = is_given ? read_size(table, column, bytes) : NULL;
    if (!is_given || problem)
        *bytes = UNKNOWN;
    return !problem || warn_of_cell(table, column, problem, error);
}

static bool check_memory_kind(NsysTable *table, int column, Error *error) {
    const char *cell = cell_of(table, column);
    return is_empty(cell) || host_memory_in_words(cell) || starts_with(cell, "Device") ||
           starts_with(cell, "Array") || starts_with(cell, "Unknown") ||
           warn_of_cell(table, column, "is no kind of memory, and was left out", error);
}

/* "NVIDIA H200 (1)". Where there is no number, the names are counted. */
static GpuRecord gpu_in(const char *cell, int32_t ordinal) {
    GpuRecord record = {.device = ordinal};
    const char *bracket = strrchr(cell, '(');
    int length = (int)MIN(strlen(cell), sizeof record.gpu.name - 1);
    if (parse_integer(cell, &record.device))
        length = 0;
    else if (bracket && ends_with(cell, ")") &&
             parse_integer(text("%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1).s,
                           &record.device))
        length = (int)MIN(length, bracket - cell - (bracket > cell && bracket[-1] == ' '));
    memcpy(record.gpu.name, cell, (size_t)length);
    return record;
}

static bool find_device(NsysTable *table, int64_t *device, Error *error) {
    Assembler *assembler = table->assembler;
    const char *cell = cell_of(table, DEVICE);
    int32_t number = id_map_add_string(&table->devices, cell);
    if (number < 0)
        return OUT_OF_MEMORY(error);
    if ((size_t)number == assembler->gpu_count) {
        GpuRecord record = gpu_in(cell, number);
        if (!assemble_gpu(assembler, &record, error))
            return false;
    }
    *device = assembler->gpus[number].device;
    /* A spreadsheet's errors start so. */
    return table->columns[DEVICE] < 0 || (cell[0] != '#' && !is_empty(cell)) ||
           warn_of_cell(table, DEVICE, "names no GPU, so its row may be under the wrong device",
                        error);
}

static bool read_kernel(NsysTable *table, const int64_t *integers, Op *op, Error *error) {
    int64_t fixed = UNKNOWN;
    int64_t dynamic = UNKNOWN;
    bool ok = size_cell(table, STATIC_SHARED, &fixed, error) &&
              size_cell(table, DYNAMIC_SHARED, &dynamic, error);
    for (int c = REGISTERS; ok && c < INTEGERS; c++)
        if (integers[c] != UNKNOWN && integers[c] < (c == REGISTERS ? 0 : 1))
            ok = warn_of_cell(table, c, "is too small for a kernel", error);
    op->kind = OP_KERNEL;
    op->name = cell_of(table, NAME);
    op->blocks = shape_product(integers + GRID);
    op->threads = shape_product(integers + BLOCK);
    op->registers = integers[REGISTERS];
    op->shared_bytes = fixed == UNKNOWN || dynamic == UNKNOWN ? UNKNOWN : fixed + dynamic;
    return ok;
}

static bool read_transfer(NsysTable *table, const char *words, Op *op, Error *error) {
    op->kind = strstr(words, "memset") ? OP_MEMSET : OP_COPY;
    if (!size_cell(table, BYTES, &op->bytes, error))
        return false;
    op->bytes = op->bytes == 0 ? UNKNOWN : op->bytes; /* it was rounded away */
    if (op->kind == OP_MEMSET)
        return true;
    op->direction = direction_in_words(words);
    op->host_memory = host_memory_in_words(
        text("%s %s %s", cell_of(table, SOURCE), cell_of(table, TARGET), words).s);
    return check_memory_kind(table, SOURCE, error) && check_memory_kind(table, TARGET, error);
}

/* ---- The two reports ---- */

static bool read_work(NsysTable *table, Error *error) {
    int64_t integers[INTEGERS] = {0};
    for (int c = CORRELATION; c < INTEGERS; c++)
        if (!read_integer(table, c, &integers[c], error))
            return false;
    const char *words = strstr(cell_of(table, NAME), "[CUDA ");
    Op op = op_of_kind(OP_NONE);
    op.correlation = integers[CORRELATION];
    op.context = integers[CONTEXT];
    op.stream = integers[STREAM];
    bool ok = words && strstr(words, "mem") ? read_transfer(table, words, &op, error)
                                            : read_kernel(table, integers, &op, error);
    return ok && read_times(table, &op, error) && find_device(table, &op.device, error) &&
           assemble_record(table->assembler, &op, error);
}

static bool read_gpu_report(Assembler *assembler, const char *file_name, char *content, size_t size,
                            Error *error) {
    NsysTable table = {assembler, .finest_place = 9};
    Trace *trace = assembler->trace;
    bool ends_in_line = size > 0 && !strchr("\r\n", content[size - 1]);
    bool ok = open_table(&table, file_name, content, size, "Strm", error) &&
              read_rows(&table, read_work, error);
    if (ok && strstr(table.csv.next, "Strm"))
        ok = FAIL(error, "%s has more than one cuda_gpu_trace table: keep one", file_name);
    csv_close(&table.csv);
    id_map_free(&table.devices);
    Text rounded = text("The times are rounded to 1e%d ns, which blurs short gaps and overlaps. "
                        "Use nsys stats without --timeunit.",
                        table.finest_place);
    return ok &&
           (table.finest_place < 2 || trace->op_count == 0 ||
            trace_warn(trace, "rounded", rounded.s, error)) &&
           (!ends_in_line ||
            trace_warn(trace, "cut_off",
                       "The file ends within a line, which nsys never does. If it is cut "
                       "off, the metrics are only those of its first part.",
                       error));
}

static bool read_call(NsysTable *table, Error *error) {
    Op call = op_of_kind(OP_CALL);
    call.name = cell_of(table, NAME);
    return read_times(table, &call, error) && read_integer(table, PID, &call.process, error) &&
           read_integer(table, TID, &call.thread, error) &&
           read_integer(table, CORRELATION, &call.correlation, error) &&
           assemble_record(table->assembler, &call, error);
}

static bool read_calls(Assembler *assembler, const char *file_name, char *content, size_t size,
                       Error *error) {
    NsysTable table = {.assembler = assembler};
    bool ok = open_table(&table, file_name, content, size, "Result", error) &&
              require(&table, CORRELATION, error) && read_rows(&table, read_call, error);
    csv_close(&table.csv);
    return ok;
}

/* nsys names each file after its report, and adds the report's options. */
Path import_companion_file(const char *file_name) {
    static const char *const reports[][2] = {{"cuda_gpu_trace", "cuda_api_trace"},
                                             {"gputrace", "cudaapitrace"}};
    const char *slash = strrchr(file_name, '/');
    for (int r = 0; r < COUNT_OF(reports); r++) {
        const char *at = strstr(slash ? slash : file_name, reports[r][0]);
        const char *endings[] = {at ? at + strlen(reports[r][0]) : "", ".csv"};
        for (int e = 0; at && e < COUNT_OF(endings); e++) {
            Path name =
                path("%.*s%s%s", (int)(at - file_name), file_name, reports[r][1], endings[e]);
            if (path_exists(name.s))
                return name;
        }
    }
    return path("%s", "");
}

/* nsys leaves the file of a report without rows empty. */
static bool read_calls_beside(Assembler *assembler, const char *file_name, Error *error) {
    Input input;
    char *content = NULL;
    size_t size = 0;
    bool ok = input_open(&input, file_name, error) &&
              (input.size == 0 || (input_rest(&input, &content, &size, error) &&
                                   read_calls(assembler, file_name, content, size, error)));
    input_close(&input);
    return ok;
}

/* The clocks of host and GPU differ by microseconds at most. */
static bool check_same_run(const Trace *trace, const char *calls_name, Error *error) {
    size_t early = 0;
    size_t launched = 0;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        bool has_both = op_is_work(op) && op->call_start_ns != UNKNOWN;
        launched += has_both;
        early += has_both && op->start_ns < op->call_start_ns - MS;
    }
    return 10 * early <= launched ||
           FAIL(error,
                "%s seems to be of another run, since work starts before its call: write "
                "both reports again, or move that file away",
                calls_name);
}

bool read_nsys_csv(Assembler *assembler, const char *file_name, char *content, size_t size,
                   Error *error) {
    assembler->graph_advice = NSYS_GRAPH_ADVICE;
    bool has_calls = strstr(content, "T-Pri") != NULL;
    char *copy = has_calls ? strdup(content) : NULL; /* a reader cuts its text up */
    Path beside = has_calls ? path("%s", "") : import_companion_file(file_name);
    if (!read_gpu_report(assembler, file_name, content, size, error)) {
        free(copy);
        return false;
    }
    return (!has_calls || read_calls(assembler, file_name, copy, size, error)) &&
           (!beside.s[0] || read_calls_beside(assembler, beside.s, error)) &&
           finish_import(assembler, file_name, "Its table has no rows", error) &&
           (!beside.s[0] || check_same_run(assembler->trace, beside.s, error));
}
