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
} DeviceAlias;

typedef struct {
    Assembler *assembler;
    Database database;
    sqlite3_stmt *find_string;
    IdMap string_numbers;
    const char **strings;
    size_t string_capacity;
    DeviceAlias aliases[1024];
    int alias_count;
    bool aliases_clash; /* so that the GPUs' own numbers must be shown */
} NsysExport;

static int64_t cell(NsysExport *nsys, const char *column) {
    return database_integer(&nsys->database, column);
}

/* An unsigned -1 stands for none. */
static int64_t id_cell(NsysExport *nsys, const char *column) {
    int64_t id = cell(nsys, column);
    return id < 0 || id == UINT32_MAX ? UNKNOWN : id;
}

/* A global id has 24 bits for the thread, and 24 above those for the process. */
static int64_t id_part(int64_t global, int shift) {
    return global == UNKNOWN ? UNKNOWN : (int64_t)((uint64_t)global >> shift & 0xFFFFFF);
}

static int64_t process_of(NsysExport *nsys) {
    return id_part(cell(nsys, "globalPid"), 24);
}

static int64_t device_of(NsysExport *nsys) {
    int64_t device = id_cell(nsys, "deviceId");
    int64_t process = process_of(nsys);
    for (int a = 0; nsys->aliases_clash && a < nsys->alias_count; a++)
        if (nsys->aliases[a].process == process && nsys->aliases[a].device == device)
            return nsys->aliases[a].gpu;
    return device;
}

static bool fetch_string(NsysExport *nsys, int64_t id, const char **string, Error *error) {
    sqlite3_bind_int64(nsys->find_string, 1, id);
    int step = sqlite3_step(nsys->find_string);
    if (step != SQLITE_ROW && step != SQLITE_DONE)
        return database_failed(&nsys->database, error);
    const char *value = (const char *)sqlite3_column_text(nsys->find_string, 0);
    *string = trace_name(nsys->assembler->trace, value ? value : "");
    sqlite3_reset(nsys->find_string);
    return *string || OUT_OF_MEMORY(error);
}

/* Leaves *string alone if there is no such column or no table of strings. */
static bool string_cell(NsysExport *nsys, const char *column, const char **string, Error *error) {
    int64_t id = cell(nsys, column);
    if (id == UNKNOWN || !nsys->find_string)
        return true;
    size_t known = nsys->string_numbers.count;
    const char **strings = (const char **)array_grow((void *)nsys->strings, &nsys->string_capacity,
                                                     known + 1, sizeof *strings);
    nsys->strings = strings ? strings : nsys->strings;
    int32_t number = id_map_add(&nsys->string_numbers, (IdKey){{id}});
    if (!strings || number < 0)
        return OUT_OF_MEMORY(error);
    if ((size_t)number == known && !fetch_string(nsys, id, &strings[number], error))
        return false;
    *string = strings[number];
    return true;
}

static Op work_of(NsysExport *nsys, OpKind kind) {
    Op op = op_of_kind(kind);
    op.process = process_of(nsys);
    op.device = device_of(nsys);
    op.context = id_cell(nsys, "contextId");
    op.stream = id_cell(nsys, "streamId");
    op.correlation = id_cell(nsys, "correlationId");
    op.start_ns = cell(nsys, "start");
    op.end_ns = cell(nsys, "end");
    op.bytes = cell(nsys, "bytes") < 0 ? UNKNOWN : cell(nsys, "bytes");
    return op;
}

static bool read_kernel(void *context, Error *error) {
    NsysExport *nsys = context;
    Op op = work_of(nsys, OP_KERNEL);
    op.blocks =
        shape_product((int64_t[]){cell(nsys, "gridX"), cell(nsys, "gridY"), cell(nsys, "gridZ")});
    op.threads = shape_product(
        (int64_t[]){cell(nsys, "blockX"), cell(nsys, "blockY"), cell(nsys, "blockZ")});
    op.registers = id_cell(nsys, "registersPerThread");
    if (cell(nsys, "staticSharedMemory") != UNKNOWN)
        op.shared_bytes = gpu_limit(cell(nsys, "staticSharedMemory")) +
                          gpu_limit(cell(nsys, "dynamicSharedMemory"));
    return string_cell(nsys, "demangledName", &op.name, error) &&
           (op.name[0] || string_cell(nsys, "shortName", &op.name, error)) &&
           assemble_work(nsys->assembler, &op, error);
}

static bool read_copy(void *context, Error *error) {
    /* From 3 to 7 they are from or to arrays, and from 11 of unified memory. */
    static const uint8_t directions[] = {0,         COPY_H2D, COPY_D2H, COPY_H2D, COPY_D2H,
                                         COPY_D2D,  COPY_D2D, COPY_D2D, COPY_D2D, COPY_H2H,
                                         COPY_PEER, COPY_H2D, COPY_D2H, COPY_D2D};
    enum { FIRST_UNIFIED = 11, PAGEABLE = 0, PINNED = 1, MANAGED = 4 };
    NsysExport *nsys = context;
    Op op = work_of(nsys, OP_COPY);
    int64_t kind = cell(nsys, "copyKind");
    int64_t from = cell(nsys, "srcKind");
    int64_t to = cell(nsys, "dstKind");
    op.direction = kind >= 0 && kind < COUNT_OF(directions) ? directions[kind] : 0;
    if (kind >= FIRST_UNIFIED || from == MANAGED || to == MANAGED)
        op.host_memory = MEMORY_MANAGED;
    else if (from == PAGEABLE || to == PAGEABLE)
        op.host_memory = MEMORY_PAGEABLE;
    else if (from == PINNED || to == PINNED)
        op.host_memory = MEMORY_PINNED;
    return assemble_work(nsys->assembler, &op, error);
}

static bool read_memset(void *context, Error *error) {
    NsysExport *nsys = context;
    Op op = work_of(nsys, OP_MEMSET);
    return assemble_work(nsys->assembler, &op, error);
}

static bool read_call(void *context, Error *error) {
    NsysExport *nsys = context;
    int64_t global = cell(nsys, "globalTid");
    HostCall call = {"",
                     id_part(global, 24),
                     id_part(global, 0),
                     id_cell(nsys, "correlationId"),
                     cell(nsys, "start"),
                     cell(nsys, "end")};
    return string_cell(nsys, "nameId", &call.name, error) &&
           assemble_call(nsys->assembler, &call, error);
}

/* For waits and for events' records, whose tables have these columns in common. */
static bool read_sync(void *context, Error *error) {
    NsysExport *nsys = context;
    SyncRecord sync = sync_record(process_of(nsys), id_cell(nsys, "correlationId"));
    sync.device = device_of(nsys);
    sync.context = id_cell(nsys, "contextId");
    sync.stream = id_cell(nsys, "streamId");
    sync.event = id_cell(nsys, "eventId");
    return assemble_sync(nsys->assembler, &sync, error);
}

static bool add_stream(NsysExport *nsys, uint8_t type, Error *error) {
    int64_t priority = cell(nsys, "priority"); /* stored without its sign */
    StreamRecord stream = {cell(nsys, "processId"), id_cell(nsys, "contextId"),
                           id_cell(nsys, "streamId"),
                           priority == UNKNOWN ? UNKNOWN : (int32_t)priority, type};
    return assemble_stream(nsys->assembler, &stream, error);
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
    NsysExport *nsys = context;
    DeviceAlias alias = {cell(nsys, "pid"), cell(nsys, "cudaId"), cell(nsys, "gpuId")};
    if (alias.device == UNKNOWN || alias.gpu == UNKNOWN)
        return true;
    if (nsys->alias_count == COUNT_OF(nsys->aliases))
        return FAIL(error, "%s has more than %d pairs of a process and a GPU", nsys->database.name,
                    nsys->alias_count);
    for (int a = 0; a < nsys->alias_count; a++)
        nsys->aliases_clash |=
            (nsys->aliases[a].device == alias.device) != (nsys->aliases[a].gpu == alias.gpu);
    nsys->aliases[nsys->alias_count++] = alias;
    return true;
}

static int64_t device_of_gpu(const NsysExport *nsys, int64_t gpu) {
    if (nsys->alias_count == 0 || nsys->aliases_clash)
        return gpu;
    for (int a = 0; a < nsys->alias_count; a++)
        if (nsys->aliases[a].gpu == gpu)
            return nsys->aliases[a].device;
    return -1;
}

static bool read_gpu_row(void *context, Error *error) {
    NsysExport *nsys = context;
    int warp_size = gpu_limit(cell(nsys, "threadsPerWarp"));
    GpuRecord record = {
        device_of_gpu(nsys, cell(nsys, "id")),
        {.major = gpu_limit(cell(nsys, "computeMajor")),
         .minor = gpu_limit(cell(nsys, "computeMinor")),
         .sm_count = gpu_limit(cell(nsys, "smCount")),
         .warp_size = warp_size,
         .threads_per_block = gpu_limit(cell(nsys, "maxThreadsPerBlock")),
         .threads_per_sm = gpu_limit((int64_t)warp_size * gpu_limit(cell(nsys, "maxWarpsPerSm"))),
         .blocks_per_sm = gpu_limit(cell(nsys, "maxBlocksPerSm")),
         .registers_per_sm = gpu_limit(cell(nsys, "maxRegistersPerSm")),
         .shared_bytes_per_sm = gpu_limit(cell(nsys, "maxShmemPerSm")),
         .shared_bytes_per_block =
             gpu_limit(MAX(cell(nsys, "maxShmemPerBlockOptin"), cell(nsys, "maxShmemPerBlock"))),
         .copy_engines = gpu_limit(cell(nsys, "asyncEngines"))}};
    snprintf(record.gpu.name, sizeof record.gpu.name, "%s", database_text(&nsys->database, "name"));
    return assemble_gpu(nsys->assembler, &record, error);
}

static bool count_graph(void *context, Error *error) {
    (void)error;
    ((NsysExport *)context)->assembler->whole_graphs++;
    return true;
}

static bool read_tables(NsysExport *nsys, Error *error) {
    static const struct {
        const char *name;
        DatabaseRowReader *read;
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
    Database *database = &nsys->database;
    if (database_has(database, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"))
        return FAIL(error, "%s is from nvprof, not Nsight Systems: profile again with nsys",
                    database->name);
    if (database_has(database, "StringIds") &&
        sqlite3_prepare_v2(database->handle, "SELECT value FROM StringIds WHERE id = ?", -1,
                           &nsys->find_string, NULL) != SQLITE_OK)
        return database_failed(database, error);
    for (int t = 0; t < COUNT_OF(tables); t++)
        if (!database_read(database, tables[t].name, tables[t].read, nsys, error))
            return false;
    return true;
}

bool read_nsys_sqlite(Assembler *assembler, const Input *input, Error *error) {
    if (input->is_gzip)
        return FAIL(error, "%s is a gzipped database: unpack it first", input->name);
    if (is_stdin(input->file_name))
        return FAIL(error, "stdin is a database, which cannot be read from a pipe: name its file");
    NsysExport nsys = {.assembler = assembler};
    assembler->graph_advice = NSYS_GRAPH_ADVICE;
    bool ok = database_open(&nsys.database, input->name, error) && read_tables(&nsys, error);
    sqlite3_finalize(nsys.find_string);
    database_close(&nsys.database);
    id_map_free(&nsys.string_numbers);
    free((void *)nsys.strings);
    return ok && finish_import(assembler, input->name,
                               "Is it an export of nsys profile --trace=cuda?", error);
}

#else
bool read_nsys_sqlite(Assembler *assembler, const Input *input, Error *error) {
    (void)assembler;
    return lacks_library(input->name, "an SQLite database", "libsqlite3-dev", error);
}
#endif
