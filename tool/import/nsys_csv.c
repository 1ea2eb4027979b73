/* Nsight Systems' report cuda_gpu_trace, with cuda_api_trace if that is in the file or beside it.
 */
#include "import.h"

#include "decimal.h"
#include "readers.h"
#include "trace_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- A table: columns by name, with the units in their headings ---- */

typedef struct {
    CsvReader csv;
    NumberLocale locale;
    int start, duration;             /* columns */
    int start_shift, duration_shift; /* the power of ten that gives nanoseconds */
    int finest_place;                /* the power of ten of the finest digit in any start, in ns */
    bool ends_in_line;               /* and not after one */
} NsysTable;

/* Without regard to a unit in brackets. -1 if there is none. */
static int nsys_column(const NsysTable *table, const char *name) {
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

static bool nsys_require(const NsysTable *table, const char *name, int *column, Error *error) {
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

/* Takes over `content`. Call csv_close even after a failure. */
static bool nsys_table_open(NsysTable *table, const char *file_name, char *content, size_t size,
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

/* The table also ends where nsys starts to print another report. */
static CsvStep nsys_table_next(NsysTable *table, Error *error) {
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
    return FAIL(error, "%s:%ld: %s", csv->name, csv->line,
                csv_cell_problem(csv, column, problem).s);
}

static bool read_number(NsysTable *table, int column, int shift, Decimal *number, Error *error) {
    const char *problem =
        sheet_decimal(&table->locale, csv_cell(&table->csv, column), shift, number);
    return !problem || refuse_cell(table, column, problem, error);
}

/* A cell that is empty or not there gives UNKNOWN. */
static bool nsys_integer(NsysTable *table, int column, int64_t *value, Error *error) {
    Decimal number = {UNKNOWN, 0};
    bool ok =
        is_empty(csv_cell(&table->csv, column)) || read_number(table, column, 0, &number, error);
    *value = number.value;
    return ok;
}

static bool nsys_times(NsysTable *table, int64_t *start_ns, int64_t *end_ns, Error *error) {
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

/* In the unit that the cell has after its number, or else in the heading's. Returns NULL, or what
 * is wrong with the cell. */
static const char *read_size(NsysTable *table, int column, int64_t *bytes) {
    Text number = text("%s", csv_cell(&table->csv, column));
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
    if (!sheet_number(&table->locale, number.s, in_bytes, plain))
        return "has a mark that may group digits or start decimals, and was left out";
    if (!parse_size(text("%s%s", plain, in_bytes ? "B" : unit.s).s, bytes) || *bytes < 0)
        return "is not a size in B, kB, MB, GB, KiB, MiB or GiB, and was left out";
    return NULL;
}

/* ---- The two reports ---- */

enum { CORRELATION, CONTEXT, STREAM, REGISTERS, GRID, BLOCK = GRID + 3, INTEGERS = BLOCK + 3 };
enum { STATIC_SHARED = INTEGERS, DYNAMIC_SHARED, BYTES, SOURCE, TARGET, DEVICE, NAME, COLUMNS };

static const char *const headings[COLUMNS] = {
    "CorrId", "Ctx",     "Strm",    "Reg/Trd", "GrdX",     "GrdY",     "GrdZ",   "BlkX", "BlkY",
    "BlkZ",   "StcSMem", "DymSMem", "Bytes",   "SrcMemKd", "DstMemKd", "Device", "Name"};

typedef struct {
    Assembler *assembler;
    NsysTable table;
    int columns[COLUMNS];
    IdMap devices; /* by the text of their cells */
    size_t doubtful_cells;
} NsysGpuReport;

static const char *cell_of(const NsysGpuReport *report, int column) {
    return csv_cell(&report->table.csv, report->columns[column]);
}

static bool warn_of_cell(NsysGpuReport *report, int column, const char *problem, Error *error) {
    return trace_warn_of_cell(report->assembler->trace, &report->table.csv, report->columns[column],
                              problem, &report->doubtful_cells, error);
}

/* No time rests on a size, so a wrong one is only UNKNOWN, with a warning. */
static bool size_cell(NsysGpuReport *report, int column, int64_t *bytes, Error *error) {
    bool is_given = !is_empty(cell_of(report, column));
    const char *problem =
        is_given ? read_size(&report->table, report->columns[column], bytes) : NULL;
    if (!is_given || problem)
        *bytes = UNKNOWN;
    return !problem || warn_of_cell(report, column, problem, error);
}

static bool check_memory_kind(NsysGpuReport *report, int column, Error *error) {
    const char *cell = cell_of(report, column);
    return is_empty(cell) || host_memory_in_words(cell) || starts_with(cell, "Device") ||
           starts_with(cell, "Array") || starts_with(cell, "Unknown") ||
           warn_of_cell(report, column, "is no kind of memory, and was left out", error);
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

static bool find_device(NsysGpuReport *report, int64_t *device, Error *error) {
    Assembler *assembler = report->assembler;
    const char *cell = cell_of(report, DEVICE);
    int32_t number = id_map_add_string(&report->devices, cell);
    if (number < 0)
        return OUT_OF_MEMORY(error);
    if ((size_t)number == assembler->gpu_count) {
        GpuRecord record = gpu_in(cell, number);
        if (!assemble_gpu(assembler, &record, error))
            return false;
    }
    *device = assembler->gpus[number].device;
    /* A spreadsheet's errors start so. */
    return report->columns[DEVICE] < 0 || (cell[0] != '#' && !is_empty(cell)) ||
           warn_of_cell(report, DEVICE, "names no GPU, so its row may be under the wrong device",
                        error);
}

static bool read_kernel(NsysGpuReport *report, const int64_t *integers, Op *op, Error *error) {
    int64_t fixed = UNKNOWN;
    int64_t dynamic = UNKNOWN;
    bool ok = size_cell(report, STATIC_SHARED, &fixed, error) &&
              size_cell(report, DYNAMIC_SHARED, &dynamic, error);
    for (int c = REGISTERS; ok && c < INTEGERS; c++)
        if (integers[c] != UNKNOWN && integers[c] < (c == REGISTERS ? 0 : 1))
            ok = warn_of_cell(report, c, "is too small for a kernel", error);
    op->kind = OP_KERNEL;
    op->name = cell_of(report, NAME);
    op->blocks = shape_product(integers + GRID);
    op->threads = shape_product(integers + BLOCK);
    op->registers = integers[REGISTERS];
    op->shared_bytes = fixed == UNKNOWN || dynamic == UNKNOWN ? UNKNOWN : fixed + dynamic;
    return ok;
}

static bool read_transfer(NsysGpuReport *report, const char *words, Op *op, Error *error) {
    op->kind = strstr(words, "memset") ? OP_MEMSET : OP_COPY;
    if (!size_cell(report, BYTES, &op->bytes, error))
        return false;
    op->bytes = op->bytes == 0 ? UNKNOWN : op->bytes; /* it was rounded away */
    if (op->kind == OP_MEMSET)
        return true;
    op->direction = direction_in_words(words);
    op->host_memory = host_memory_in_words(
        text("%s %s %s", cell_of(report, SOURCE), cell_of(report, TARGET), words).s);
    return check_memory_kind(report, SOURCE, error) && check_memory_kind(report, TARGET, error);
}

static bool read_work(NsysGpuReport *report, Error *error) {
    int64_t integers[INTEGERS];
    for (int c = 0; c < INTEGERS; c++)
        if (!nsys_integer(&report->table, report->columns[c], &integers[c], error))
            return false;
    const char *words = strstr(cell_of(report, NAME), "[CUDA ");
    Op op = op_of_kind(OP_NONE);
    if (words && strstr(words, "mem") ? !read_transfer(report, words, &op, error)
                                      : !read_kernel(report, integers, &op, error))
        return false;
    op.correlation = integers[CORRELATION];
    op.context = integers[CONTEXT];
    op.stream = integers[STREAM];
    return nsys_times(&report->table, &op.start_ns, &op.end_ns, error) &&
           find_device(report, &op.device, error) && assemble_work(report->assembler, &op, error);
}

static bool warn_of_losses(const NsysTable *table, Trace *trace, Error *error) {
    Text rounded = text("The times are rounded to 1e%d ns, which blurs short gaps and overlaps. "
                        "Use nsys stats without --timeunit.",
                        table->finest_place);
    return (table->finest_place < 2 || trace->op_count == 0 ||
            trace_warn(trace, "rounded", rounded.s, error)) &&
           (!table->ends_in_line ||
            trace_warn(trace, "cut_off",
                       "The file ends within a line, which nsys never does. If it is cut "
                       "off, the metrics are only those of its first part.",
                       error));
}

static bool read_gpu_rows(NsysGpuReport *report, Error *error) {
    NsysTable *table = &report->table;
    for (int c = 0; c < COLUMNS; c++)
        report->columns[c] = nsys_column(table, headings[c]);
    if (!nsys_require(table, "Name", &report->columns[NAME], error))
        return false;
    CsvStep step = CSV_ROW;
    while ((step = nsys_table_next(table, error)) == CSV_ROW)
        if (!read_work(report, error))
            return false;
    if (step == CSV_END && strstr(table->csv.next, "Strm"))
        return FAIL(error, "%s has more than one cuda_gpu_trace table: keep one", table->csv.name);
    return step == CSV_END && warn_of_losses(table, report->assembler->trace, error);
}

static bool read_call_rows(Assembler *assembler, NsysTable *table, Error *error) {
    int process = nsys_column(table, "Pid");
    int thread = nsys_column(table, "Tid");
    int name = -1;
    int correlation = -1;
    if (!nsys_require(table, "Name", &name, error) ||
        !nsys_require(table, "CorrID", &correlation, error))
        return false;
    CsvStep step = CSV_ROW;
    while ((step = nsys_table_next(table, error)) == CSV_ROW) {
        HostCall call = {.name = csv_cell(&table->csv, name)};
        if (!nsys_times(table, &call.start_ns, &call.end_ns, error) ||
            !nsys_integer(table, process, &call.process, error) ||
            !nsys_integer(table, thread, &call.thread, error) ||
            !nsys_integer(table, correlation, &call.correlation, error) ||
            !assemble_call(assembler, &call, error))
            return false;
    }
    return step == CSV_END;
}

static bool read_calls(Assembler *assembler, const char *file_name, char *content, size_t size,
                       Error *error) {
    NsysTable table;
    bool ok = nsys_table_open(&table, file_name, content, size, "Result", error) &&
              read_call_rows(assembler, &table, error);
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
    NsysGpuReport report = {.assembler = assembler};
    assembler->graph_advice = NSYS_GRAPH_ADVICE;
    bool has_calls = strstr(content, "T-Pri") != NULL;
    char *copy = has_calls ? strdup(content) : NULL; /* a reader cuts its text up */
    Path beside = has_calls ? path("%s", "") : import_companion_file(file_name);
    bool ok = nsys_table_open(&report.table, file_name, content, size, "Strm", error) &&
              read_gpu_rows(&report, error) && (copy || !has_calls || OUT_OF_MEMORY(error));
    csv_close(&report.table.csv);
    id_map_free(&report.devices);
    if (ok && copy)
        ok = read_calls(assembler, file_name, copy, size, error);
    else
        free(copy);
    return ok && (!beside.s[0] || read_calls_beside(assembler, beside.s, error)) &&
           finish_import(assembler, file_name, "Its table has no rows", error) &&
           (!beside.s[0] || check_same_run(assembler->trace, beside.s, error));
}
