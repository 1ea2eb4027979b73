/* Nsight Systems' report cuda_gpu_trace, and cuda_api_trace from the same file or one beside it. */
#include "readers.h"

#include <ctype.h>
#include <math.h>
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

static bool require(const NsysTable *table, int column) {
    return table->columns[column] >= 0 || CSV_FAIL(&table->csv, table->assembler->error,
                                                   "there is no column '%s'", headings[column]);
}

static Text unit_of(const NsysTable *table, int column) {
    const char *bracket = strchr(table->csv.header.items[table->columns[column]], '(');
    return bracket ? text("%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1) : text("%s", "");
}

/* nsys also writes nsec, usec, msec and sec. */
static bool require_time(NsysTable *table, int column) {
    if (!require(table, column))
        return false;
    Text unit = lower_case(unit_of(table, column).s);
    int length = (int)strlen(unit.s) - (ends_with(unit.s, "sec") ? 2 : 0);
    int64_t ns = 1;
    bool ok = parse_time(text("1 %.*s", length, unit.s).s, &ns);
    table->shifts[column] = (int)lround(log10((double)ns));
    return ok || CSV_FAIL(&table->csv, table->assembler->error,
                          "the heading '%.80s' needs a unit of time, as in '%s (ns)'",
                          table->csv.header.items[table->columns[column]], headings[column]);
}

/* Takes over `content`. Call csv_close even after a failure. */
static bool open_table(NsysTable *table, const char *file_name, char *content, size_t size,
                       const char *known_column) {
    CsvReader *csv = &table->csv;
    Error *error = table->assembler->error;
    bool ok = csv_open_content(csv, file_name, content, size, known_column, error);
    if (!ok && csv->next && !*csv->next && csv->header.count == 0)
        return FAIL(error, "%s. Did nsys stats have --format csv?", error->message);
    for (int c = 0; c < COLUMNS; c++)
        table->columns[c] = find_column(csv, headings[c]);
    return ok && require_time(table, START) && require_time(table, DURATION) &&
           require(table, NAME);
}

/* The table also ends where nsys starts to print another report. */
static bool read_rows(NsysTable *table, void (*read_row)(NsysTable *)) {
    while (!table->assembler->failed) {
        const char *next = table->csv.next + strspn(table->csv.next, " \t\r\n,;\"");
        if (starts_with(next, "Processing [") || starts_with(next, "** CUDA") ||
            starts_with(next, "NOTICE:"))
            return true;
        CsvStep step = csv_next(&table->csv, table->assembler->error);
        if (step != CSV_ROW)
            return step == CSV_END;
        read_row(table);
    }
    return false;
}

/* ---- The cells of the present row ---- */

static const char *cell_of(const NsysTable *table, int column) {
    return csv_cell(&table->csv, table->columns[column]);
}

static bool is_empty(const char *cell) {
    return !cell[0] || strcmp(cell, "None") == 0 || strcmp(cell, "-") == 0;
}

static void warn_of_cell(NsysTable *table, int column, const char *problem) {
    Assembler *assembler = table->assembler;
    assembler->failed |= !trace_warn_of_cell(assembler->trace, &table->csv, table->columns[column],
                                             problem, assembler->error);
}

/* The first cell that is wrong fails the assembler. */
static Decimal number_cell(NsysTable *table, int column) {
    Assembler *assembler = table->assembler;
    Decimal number = {0};
    assembler->failed =
        assembler->failed || !csv_decimal(&table->csv, table->columns[column],
                                          table->shifts[column], &number, assembler->error);
    return number;
}

/* A cell that is empty or not there gives UNKNOWN. */
static int64_t integer_cell(NsysTable *table, int column) {
    return is_empty(cell_of(table, column)) ? UNKNOWN : number_cell(table, column).value;
}

static void read_times(NsysTable *table, Op *op) {
    Decimal start = number_cell(table, START);
    int64_t duration = number_cell(table, DURATION).value;
    table->finest_place = MIN(table->finest_place, start.place);
    op->start_ns = start.value;
    op->end_ns = start.value + duration;
    bool ok = !table->assembler->failed &&
              (duration >= 0 ||
               CSV_FAIL(&table->csv, table->assembler->error, "%s",
                        csv_cell_problem(&table->csv, table->columns[DURATION], "is negative").s));
    table->assembler->failed = !ok;
}

/* In the unit that the cell has after its number, or else in the heading's. No time rests on a
 * size, so a wrong one is only UNKNOWN, with a warning. */
static int64_t size_cell(NsysTable *table, int column) {
    if (is_empty(cell_of(table, column)))
        return UNKNOWN;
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
    int64_t bytes = 0;
    if (!sheet_number(&table->csv.locale, number.s, in_bytes, plain))
        warn_of_cell(table, column,
                     "has a mark that may group digits or start decimals, and was left out");
    else if (!parse_size(text("%s%s", plain, in_bytes ? "B" : unit.s).s, &bytes) || bytes < 0)
        warn_of_cell(table, column,
                     "is not a size in B, kB, MB, GB, KiB, MiB or GiB, and was left out");
    else
        return bytes;
    return UNKNOWN;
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

static int64_t device_cell(NsysTable *table) {
    Assembler *assembler = table->assembler;
    const char *cell = cell_of(table, DEVICE);
    int32_t number = id_map_add_string(&table->devices, cell);
    if (allocated(assembler, number >= 0) && (size_t)number == assembler->gpu_count)
        assemble_gpu(assembler, gpu_in(cell, number));
    /* A spreadsheet's errors start so. */
    if (table->columns[DEVICE] >= 0 && (cell[0] == '#' || is_empty(cell)))
        warn_of_cell(table, DEVICE, "names no GPU, so its row may be under the wrong device");
    return assembler->failed ? UNKNOWN : assembler->gpus[number].device;
}

static void read_kernel(NsysTable *table, const int64_t *integers, Op *op) {
    int64_t fixed = size_cell(table, STATIC_SHARED);
    int64_t dynamic = size_cell(table, DYNAMIC_SHARED);
    for (int c = REGISTERS; c < INTEGERS; c++)
        if (integers[c] != UNKNOWN && integers[c] < (c == REGISTERS ? 0 : 1))
            warn_of_cell(table, c, "is too small for a kernel");
    op->name = cell_of(table, NAME);
    op->blocks = shape_product(integers + GRID);
    op->threads = shape_product(integers + BLOCK);
    op->registers = integers[REGISTERS];
    op->shared_bytes = fixed == UNKNOWN || dynamic == UNKNOWN ? UNKNOWN : fixed + dynamic;
}

static void read_transfer(NsysTable *table, const char *words, Op *op) {
    op->kind = strstr(words, "memset") ? OP_MEMSET : OP_COPY;
    op->bytes = size_cell(table, BYTES);
    op->bytes = op->bytes == 0 ? UNKNOWN : op->bytes; /* it was rounded away */
    if (op->kind == OP_MEMSET)
        return;
    op->direction = direction_in_words(words);
    op->host_memory = host_memory_in_words(
        text("%s %s %s", cell_of(table, SOURCE), cell_of(table, TARGET), words).s);
    for (int c = SOURCE; c <= TARGET; c++) {
        const char *cell = cell_of(table, c);
        if (!is_empty(cell) && !host_memory_in_words(cell) && !starts_with(cell, "Device") &&
            !starts_with(cell, "Array") && !starts_with(cell, "Unknown"))
            warn_of_cell(table, c, "is no kind of memory, and was left out");
    }
}

/* ---- The two reports ---- */

static void read_work(NsysTable *table) {
    int64_t integers[INTEGERS] = {0};
    for (int c = CORRELATION; c < INTEGERS; c++)
        integers[c] = integer_cell(table, c);
    const char *words = strstr(cell_of(table, NAME), "[CUDA ");
    Op op = op_of_kind(OP_KERNEL);
    op.correlation = integers[CORRELATION];
    op.context = integers[CONTEXT];
    op.stream = integers[STREAM];
    if (words && strstr(words, "mem"))
        read_transfer(table, words, &op);
    else
        read_kernel(table, integers, &op);
    read_times(table, &op);
    op.device = device_cell(table);
    assemble_record(table->assembler, &op);
}

static bool read_gpu_report(Assembler *assembler, const char *file_name, char *content,
                            size_t size) {
    NsysTable table = {assembler, .finest_place = 9};
    bool ends_in_line = size > 0 && !strchr("\r\n", content[size - 1]);
    bool ok = open_table(&table, file_name, content, size, "Strm") && read_rows(&table, read_work);
    if (ok && strstr(table.csv.next, "Strm"))
        ok = FAIL(assembler->error, "%s has more than one cuda_gpu_trace table: keep one",
                  file_name);
    csv_close(&table.csv);
    id_map_free(&table.devices);
    if (table.finest_place >= 2 && assembler->trace->op_count > 0)
        assemble_warning(assembler, "rounded",
                         "The times are rounded to 1e%d ns, which blurs short gaps and overlaps. "
                         "Use nsys stats without --timeunit.",
                         table.finest_place);
    if (ends_in_line)
        assemble_warning(assembler, "cut_off",
                         "The file ends within a line, which nsys never does. If it is cut "
                         "off, the metrics are only those of its first part.");
    return ok;
}

static void read_call(NsysTable *table) {
    Op call = op_of_kind(OP_CALL);
    call.name = cell_of(table, NAME);
    read_times(table, &call);
    call.process = integer_cell(table, PID);
    call.thread = integer_cell(table, TID);
    call.correlation = integer_cell(table, CORRELATION);
    assemble_record(table->assembler, &call);
}

static bool read_calls(Assembler *assembler, const char *file_name, char *content, size_t size) {
    NsysTable table = {.assembler = assembler};
    bool ok = open_table(&table, file_name, content, size, "Result") &&
              require(&table, CORRELATION) && read_rows(&table, read_call);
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
static bool read_calls_beside(Assembler *assembler, const char *file_name) {
    Input input;
    char *content = NULL;
    size_t size = 0;
    bool ok = input_open(&input, file_name, assembler->error) &&
              input_rest(&input, SIZE_MAX, &content, &size, assembler->error);
    input_close(&input);
    if (ok && size > 0)
        return read_calls(assembler, file_name, content, size);
    free(content);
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

bool read_nsys_csv(Assembler *assembler, const char *file_name, char *content, size_t size) {
    assembler->is_of_nsys = true;
    bool has_calls = strstr(content, "T-Pri") != NULL;
    char *copy = has_calls ? strdup(content) : NULL; /* a reader cuts its text up */
    Path beside = has_calls ? path("%s", "") : import_companion_file(file_name);
    if (!read_gpu_report(assembler, file_name, content, size)) {
        free(copy);
        return false;
    }
    return (!has_calls || read_calls(assembler, file_name, copy, size)) &&
           (!beside.s[0] || read_calls_beside(assembler, beside.s)) &&
           finish_import(assembler, file_name, "Its table has no rows") &&
           (!beside.s[0] || check_same_run(assembler->trace, beside.s, assembler->error));
}
