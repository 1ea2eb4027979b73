/* Nsight Systems' SQLite export. It has only the tables that have rows, and columns come and go
 * with its version. Of its strings, which include the host's environment, only the names of kernels
 * and calls are ever fetched. */
#include "readers.h"

#ifdef HAVE_SQLITE
#include "database.h"

#include <sqlite3.h>
#include <stdlib.h>

/* Each process numbers the GPUs that it may see from 0. */
typedef struct {
    int64_t process, device, gpu;
} Alias;

typedef struct {
    Assembler *assembler;
    Database database;
    sqlite3_stmt *find_string;
    IdMap string_numbers;
    const char **strings;
    size_t string_capacity;
    Alias aliases[1024];
    int alias_count;
    bool aliases_clash; /* so that the GPUs' own numbers must be shown */
} Export;

static int64_t cell(Export *e, const char *column) {
    return database_integer(&e->database, column);
}

/* An unsigned -1 stands for none. */
static int64_t id_cell(Export *e, const char *column) {
    int64_t id = cell(e, column);
    return id < 0 || id == UINT32_MAX ? UNKNOWN : id;
}

/* A global id has 24 bits for the thread, and 24 above those for the process. */
static int64_t id_part(int64_t global, int shift) {
    return global == UNKNOWN ? UNKNOWN : (int64_t)((uint64_t)global >> shift & 0xFFFFFF);
}

static int64_t process_of(Export *e) {
    return id_part(cell(e, "globalPid"), 24);
}

static int64_t device_of(Export *e) {
    int64_t device = id_cell(e, "deviceId");
    int64_t process = process_of(e);
    for (int a = 0; e->aliases_clash && a < e->alias_count; a++)
        if (e->aliases[a].process == process && e->aliases[a].device == device)
            return e->aliases[a].gpu;
    return device;
}

static bool fetch_string(Export *e, int64_t id, const char **string, Error *error) {
    sqlite3_bind_int64(e->find_string, 1, id);
    int step = sqlite3_step(e->find_string);
    if (step != SQLITE_ROW && step != SQLITE_DONE)
        return database_failed(&e->database, error);
    const char *value = (const char *)sqlite3_column_text(e->find_string, 0);
    *string = trace_name(e->assembler->trace, value ? value : "");
    sqlite3_reset(e->find_string);
    return *string || OUT_OF_MEMORY(error);
}

/* Leaves *string alone if there is no such column or no table of strings. */
static bool string_cell(Export *e, const char *column, const char **string, Error *error) {
    int64_t id = cell(e, column);
    if (id == UNKNOWN || !e->find_string)
        return true;
    size_t known = e->string_numbers.count;
    const char **strings = (const char **)array_grow((void *)e->strings, &e->string_capacity,
                                                     known + 1, sizeof *strings);
    e->strings = strings ? strings : e->strings;
    int32_t number = id_map_add(&e->string_numbers, (IdKey){{id}});
    if (!strings || number < 0)
        return OUT_OF_MEMORY(error);
    if ((size_t)number == known && !fetch_string(e, id, &strings[number], error))
        return false;
    *string = strings[number];
    return true;
}

static Op work_of(Export *e, OpKind kind) {
    Op op = op_of_kind(kind);
    op.process = process_of(e);
    op.device = device_of(e);
    op.context = id_cell(e, "contextId");
    op.stream = id_cell(e, "streamId");
    op.correlation = id_cell(e, "correlationId");
    op.start_ns = cell(e, "start");
    op.end_ns = cell(e, "end");
    op.bytes = cell(e, "bytes") < 0 ? UNKNOWN : cell(e, "bytes");
    return op;
}

static bool read_kernel(void *context, Error *error) {
    Export *e = context;
    Op op = work_of(e, OP_KERNEL);
    op.blocks = shape_product((int64_t[]){cell(e, "gridX"), cell(e, "gridY"), cell(e, "gridZ")});
    op.threads =
        shape_product((int64_t[]){cell(e, "blockX"), cell(e, "blockY"), cell(e, "blockZ")});
    op.registers = id_cell(e, "registersPerThread");
    if (cell(e, "staticSharedMemory") != UNKNOWN)
        op.shared_bytes =
            gpu_limit(cell(e, "staticSharedMemory")) + gpu_limit(cell(e, "dynamicSharedMemory"));
    return string_cell(e, "demangledName", &op.name, error) &&
           (op.name[0] || string_cell(e, "shortName", &op.name, error)) &&
           assemble_work(e->assembler, &op, error);
}

static bool read_copy(void *context, Error *error) {
    /* From 3 to 7 they are from or to arrays, and from 11 of unified memory. */
    static const uint8_t directions[] = {0,         COPY_H2D, COPY_D2H, COPY_H2D, COPY_D2H,
                                         COPY_D2D,  COPY_D2D, COPY_D2D, COPY_D2D, COPY_H2H,
                                         COPY_PEER, COPY_H2D, COPY_D2H, COPY_D2D};
    enum { FIRST_UNIFIED = 11, PAGEABLE = 0, PINNED = 1, MANAGED = 4 };
    Export *e = context;
    Op op = work_of(e, OP_COPY);
    int64_t kind = cell(e, "copyKind");
    int64_t from = cell(e, "srcKind");
    int64_t to = cell(e, "dstKind");
    op.direction = kind >= 0 && kind < COUNT_OF(directions) ? directions[kind] : 0;
    if (kind >= FIRST_UNIFIED || from == MANAGED || to == MANAGED)
        op.host_memory = MEMORY_MANAGED;
    else if (from == PAGEABLE || to == PAGEABLE)
        op.host_memory = MEMORY_PAGEABLE;
    else if (from == PINNED || to == PINNED)
        op.host_memory = MEMORY_PINNED;
    return assemble_work(e->assembler, &op, error);
}

static bool read_memset(void *context, Error *error) {
    Export *e = context;
    Op op = work_of(e, OP_MEMSET);
    return assemble_work(e->assembler, &op, error);
}

static bool read_call(void *context, Error *error) {
    Export *e = context;
    int64_t global = cell(e, "globalTid");
    HostCall call = {"",
                     id_part(global, 24),
                     id_part(global, 0),
                     id_cell(e, "correlationId"),
                     cell(e, "start"),
                     cell(e, "end")};
    return string_cell(e, "nameId", &call.name, error) && assemble_call(e->assembler, &call, error);
}

/* For waits and for events' records, whose tables have these columns in common. */
static bool read_sync(void *context, Error *error) {
    Export *e = context;
    SyncRecord sync = sync_record(process_of(e), id_cell(e, "correlationId"));
    sync.device = device_of(e);
    sync.context = id_cell(e, "contextId");
    sync.stream = id_cell(e, "streamId");
    sync.event = id_cell(e, "eventId");
    return assemble_sync(e->assembler, &sync, error);
}

static bool add_stream(Export *e, uint8_t type, Error *error) {
    int64_t priority = cell(e, "priority"); /* stored without its sign */
    StreamRecord stream = {cell(e, "processId"), id_cell(e, "contextId"), id_cell(e, "streamId"),
                           priority == UNKNOWN ? UNKNOWN : (int32_t)priority, type};
    return assemble_stream(e->assembler, &stream, error);
}

static bool read_stream(void *context, Error *error) {
    static const uint8_t types[] = {0, STREAM_BLOCKING, STREAM_NONBLOCKING, STREAM_LEGACY};
    int64_t flag = cell(context, "flag");
    return add_stream(context, flag >= 0 && flag < COUNT_OF(types) ? types[flag] : 0, error);
}

static bool read_null_stream(void *context, Error *error) {
    return add_stream(context, STREAM_LEGACY, error);
}

static bool read_alias(void *context, Error *error) {
    Export *e = context;
    Alias alias = {cell(e, "pid"), cell(e, "cudaId"), cell(e, "gpuId")};
    if (alias.device == UNKNOWN || alias.gpu == UNKNOWN)
        return true;
    if (e->alias_count == COUNT_OF(e->aliases))
        return FAIL(error, "%s has more than %d pairs of a process and a GPU", e->database.name,
                    e->alias_count);
    for (int a = 0; a < e->alias_count; a++)
        e->aliases_clash |=
            (e->aliases[a].device == alias.device) != (e->aliases[a].gpu == alias.gpu);
    e->aliases[e->alias_count++] = alias;
    return true;
}

static int64_t device_of_gpu(const Export *e, int64_t gpu) {
    if (e->alias_count == 0 || e->aliases_clash)
        return gpu;
    for (int a = 0; a < e->alias_count; a++)
        if (e->aliases[a].gpu == gpu)
            return e->aliases[a].device;
    return -1;
}

static bool read_gpu_row(void *context, Error *error) {
    Export *e = context;
    int warp_size = gpu_limit(cell(e, "threadsPerWarp"));
    GpuRecord record = {
        device_of_gpu(e, cell(e, "id")),
        {.major = gpu_limit(cell(e, "computeMajor")),
         .minor = gpu_limit(cell(e, "computeMinor")),
         .sm_count = gpu_limit(cell(e, "smCount")),
         .warp_size = warp_size,
         .threads_per_block = gpu_limit(cell(e, "maxThreadsPerBlock")),
         .threads_per_sm = gpu_limit((int64_t)warp_size * gpu_limit(cell(e, "maxWarpsPerSm"))),
         .blocks_per_sm = gpu_limit(cell(e, "maxBlocksPerSm")),
         .registers_per_sm = gpu_limit(cell(e, "maxRegistersPerSm")),
         .shared_bytes_per_sm = gpu_limit(cell(e, "maxShmemPerSm")),
         .shared_bytes_per_block =
             gpu_limit(MAX(cell(e, "maxShmemPerBlockOptin"), cell(e, "maxShmemPerBlock"))),
         .copy_engines = gpu_limit(cell(e, "asyncEngines"))}};
    snprintf(record.gpu.name, sizeof record.gpu.name, "%s", database_text(&e->database, "name"));
    return assemble_gpu(e->assembler, &record, error);
}

static bool count_graph(void *context, Error *error) {
    (void)error;
    ((Export *)context)->assembler->whole_graphs++;
    return true;
}

static bool read_tables(Export *e, Error *error) {
    static const struct {
        const char *name;
        RowReader *read;
    } tables[] = {
        {"TARGET_INFO_CUDA_DEVICE", read_alias},
        {"TARGET_INFO_GPU", read_gpu_row},
        {"TARGET_INFO_CUDA_STREAM", read_stream},
        {"TARGET_INFO_CUDA_NULL_STREAM", read_null_stream},
        {"CUPTI_ACTIVITY_KIND_KERNEL", read_kernel},
        {"CUPTI_ACTIVITY_KIND_MEMCPY", read_copy},
        {"CUPTI_ACTIVITY_KIND_MEMSET", read_memset},
        {"CUPTI_ACTIVITY_KIND_RUNTIME", read_call},
        {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", read_sync},
        {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", read_sync},
        {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", count_graph},
    };
    Database *database = &e->database;
    if (database_has(database, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"))
        return FAIL(error, "%s is from nvprof, not Nsight Systems: profile again with nsys",
                    database->name);
    if (database_has(database, "StringIds") &&
        sqlite3_prepare_v2(database->handle, "SELECT value FROM StringIds WHERE id = ?", -1,
                           &e->find_string, NULL) != SQLITE_OK)
        return database_failed(database, error);
    for (int t = 0; t < COUNT_OF(tables); t++)
        if (!database_read(database, tables[t].name, tables[t].read, e, error))
            return false;
    return true;
}

bool read_nsys_sqlite(Assembler *assembler, const Input *input, Error *error) {
    if (input->is_gzip)
        return FAIL(error, "%s is a gzipped database: unpack it first", input->name);
    if (is_stdin(input->file_name))
        return FAIL(error, "stdin is a database, which cannot be read from a pipe: name its file");
    Export e = {.assembler = assembler};
    assembler->graph_advice = NSYS_GRAPH_ADVICE;
    bool ok = database_open(&e.database, input->name, error) && read_tables(&e, error);
    sqlite3_finalize(e.find_string);
    database_close(&e.database);
    id_map_free(&e.string_numbers);
    free((void *)e.strings);
    return ok && finish_import(assembler, input->name,
                               "Is it an export of nsys profile --trace=cuda?", error);
}

#else
bool read_nsys_sqlite(Assembler *assembler, const Input *input, Error *error) {
    (void)assembler;
    return lacks_library(input->name, "an SQLite database", "libsqlite3-dev", error);
}
#endif
