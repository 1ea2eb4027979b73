/* Nsight Systems' report cuda_gpu_trace, with cuda_api_trace if that is in the file or beside it.
 */
#include "readers.h"

#include "copy_words.h"
#include "import.h"
#include "nsys_table.h"

#include <stdlib.h>
#include <string.h>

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
} Report;

static const char *cell_of(const Report *report, int column) {
    return csv_cell(&report->table.csv, report->columns[column]);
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

static bool find_device(Report *report, int64_t *device, Error *error) {
    Assembler *assembler = report->assembler;
    const char *cell = trace_name(assembler->trace, cell_of(report, DEVICE));
    int32_t number = cell ? id_map_add(&report->devices, (IdKey){{(intptr_t)cell}}) : -1;
    if (number < 0)
        return OUT_OF_MEMORY(error);
    if ((size_t)number == assembler->gpu_count) {
        GpuRecord record = gpu_in(cell, number);
        if (!assemble_gpu(assembler, &record, error))
            return false;
    }
    *device = assembler->gpus[number].device;
    return true;
}

static Op kernel_of(Report *report, const int64_t *integers) {
    Op op = op_of_kind(OP_KERNEL);
    op.name = cell_of(report, NAME);
    op.blocks = shape_product(integers + GRID);
    op.threads = shape_product(integers + BLOCK);
    op.registers = integers[REGISTERS];
    int64_t fixed = nsys_bytes(&report->table, report->columns[STATIC_SHARED]);
    int64_t dynamic = nsys_bytes(&report->table, report->columns[DYNAMIC_SHARED]);
    op.shared_bytes = fixed == UNKNOWN || dynamic == UNKNOWN ? UNKNOWN : fixed + dynamic;
    return op;
}

static Op transfer_of(Report *report, const char *words) {
    Op op = op_of_kind(strstr(words, "memset") ? OP_MEMSET : OP_COPY);
    int64_t bytes = nsys_bytes(&report->table, report->columns[BYTES]);
    op.bytes = bytes == 0 ? UNKNOWN : bytes; /* it was rounded away */
    if (op.kind == OP_COPY) {
        op.direction = direction_in_words(words);
        op.host_memory = host_memory_in_words(
            text("%s %s %s", cell_of(report, SOURCE), cell_of(report, TARGET), words).s);
    }
    return op;
}

static bool read_work(Report *report, Error *error) {
    int64_t integers[INTEGERS];
    for (int c = 0; c < INTEGERS; c++)
        if (!nsys_integer(&report->table, report->columns[c], &integers[c], error))
            return false;
    const char *words = strstr(cell_of(report, NAME), "[CUDA ");
    Op op =
        words && strstr(words, "mem") ? transfer_of(report, words) : kernel_of(report, integers);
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
                       "off, the figures are only those of its first part.",
                       error));
}

static bool read_gpu_rows(Report *report, Error *error) {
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
    Report report = {.assembler = assembler};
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
