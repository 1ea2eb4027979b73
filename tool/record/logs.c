#include "logs.h"

#include "files.h"
#include "import/assemble.h"
#include "log.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Assembler assembler;
    IdMap threads;
    const char **names; /* of the present log */
    size_t name_count, name_capacity;
    union {
        char words[MAX_LOGGED_TEXT + 1];
        Gpu gpu;
    } extra;
    int64_t dropped;
    int unfinished; /* processes */
} LogReader;

static int64_t known(uint32_t value) {
    return value == NOT_LOGGED ? UNKNOWN : value;
}

static bool add_record(LogReader *reader, const LogEntry *entry, OpKind kind, Error *error) {
    Op op = op_of_kind(kind);
    /* One that keeps no start counts as incomplete. */
    if (entry->name < reader->name_count && entry->start_ns > 0) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): name_count is the bound
        op.name = reader->names[entry->name];
        op.start_ns = entry->start_ns;
    }
    op.end_ns = entry->end_ns;
    op.process = entry->process;
    op.correlation = entry->correlation;
    op.device = known(entry->device);
    op.context = known(entry->context);
    op.stream = known(entry->stream);
    op.event = known(entry->event);
    op.queue = known(entry->queue);
    if (kind == OP_KERNEL) {
        op.blocks = entry->count;
        op.threads = entry->threads;
        op.registers = entry->registers;
        op.shared_bytes = entry->shared_bytes;
    } else if (op_kinds[kind].is_work) {
        op.bytes = entry->count;
        op.direction = entry->detail;
        op.host_memory = entry->host_memory;
    } else if (kind == OP_STREAM_CREATE) {
        op.priority = entry->priority;
        op.stream_type = entry->detail;
    } else if (kind == OP_CALL && op.start_ns != UNKNOWN) {
        /* CUPTI's numbers for threads are long, and asking it for the system's would slow each
         * call. */
        op.thread = id_map_add(&reader->threads, (IdKey){{entry->process, entry->thread}}) + 1;
    }
    return op.thread == 0 ? OUT_OF_MEMORY(error) : assemble_record(&reader->assembler, &op, error);
}

static bool add_setting(Trace *trace, char *setting, Error *error) {
    char *equals = strchr(setting, '=');
    if (equals)
        *equals = '\0';
    return !equals || pairs_set(&trace->meta, setting, equals + 1, error);
}

static bool add_name(LogReader *reader, Error *error) {
    const char *name = trace_name(reader->assembler.trace, reader->extra.words);
    return (name && APPEND(reader->names, reader->name_count, reader->name_capacity, name)) ||
           OUT_OF_MEMORY(error);
}

static bool add_entry(LogReader *reader, const LogEntry *entry, Error *error) {
    Assembler *assembler = &reader->assembler;
    switch ((LogKind)entry->kind) {
    case LOG_NAME:
        return add_name(reader, error);
    case LOG_CALL:
        return add_record(reader, entry, OP_CALL, error);
    case LOG_WORK:
        return add_record(reader, entry, (OpKind)entry->work, error);
    case LOG_ABOUT:
        return add_record(reader, entry, OP_SYNC, error);
    case LOG_STREAM:
        return add_record(reader, entry, OP_STREAM_CREATE, error);
    case LOG_GPU:
        reader->extra.gpu.name[sizeof reader->extra.gpu.name - 1] = '\0';
        return assemble_gpu(assembler, &(GpuRecord){entry->device, reader->extra.gpu}, error);
    case LOG_SETTING:
        return add_setting(assembler->trace, reader->extra.words, error);
    case LOG_PROBLEM:
        return trace_warn(assembler->trace, "recorder",
                          text("In process %u, %s.", entry->process, reader->extra.words).s, error);
    default:
        reader->dropped += entry->kind == LOG_DROPPED ? (uint32_t)entry->count : 0;
        return true;
    }
}

/* The recorded program could have written over the library's memory. */
static bool is_valid(const LogEntry *entry) {
    if (entry->kind == LOG_WORK && (entry->work < OP_KERNEL || entry->work > OP_MEMSET))
        return false;
    return entry->kind >= LOG_NAME && entry->kind <= LOG_END &&
           entry->extra_bytes <= MAX_LOGGED_TEXT && entry->host_memory <= MEMORY_MANAGED &&
           (entry->kind == LOG_STREAM ? entry->detail <= STREAM_PER_THREAD
                                      : entry->detail <= COPY_PEER);
}

/* A log that is cut off gives all that is whole. */
static bool read_log(LogReader *reader, const char *file_name, Error *error) {
    FILE *file = fopen(file_name, "rb");
    bool ok = true;
    bool ended = false;
    reader->name_count = 0;
    for (LogEntry entry;
         ok && file && fread(&entry, sizeof entry, 1, file) == 1 && is_valid(&entry);) {
        if (fread(reader->extra.words, 1, entry.extra_bytes, file) != entry.extra_bytes)
            break;
        reader->extra.words[MIN(entry.extra_bytes, MAX_LOGGED_TEXT)] = '\0';
        ended |= entry.kind == LOG_END;
        ok = add_entry(reader, &entry, error);
    }
    if (file)
        fclose(file);
    reader->unfinished += !ended;
    return ok;
}

static bool warn_of_losses(const LogReader *reader, int processes, Error *error) {
    Trace *trace = reader->assembler.trace;
    Text dropped = text("CUPTI dropped %lld records, so the metrics may be too low.",
                        (long long)reader->dropped);
    Text unfinished = text(
        "%d of %d processes did not flush at their end, so their later records may be missing. "
        "A signal, _exit, a full disk or a process that is still running does that.",
        reader->unfinished, processes);
    return (reader->dropped == 0 || trace_warn(trace, "dropped", dropped.s, error)) &&
           (reader->unfinished == 0 || trace_warn(trace, "unfinished", unfinished.s, error));
}

bool read_logs(const char *folder, Trace *trace, int *processes, Error *error) {
    LogReader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return OUT_OF_MEMORY(error);
    reader->assembler.trace = trace;
    DIR *logs = opendir(folder);
    bool ok = (logs || FAIL(error, "the folder with the records, %s, is gone", folder)) &&
              pairs_set(&trace->meta, "source", "measured", error);
    *processes = 0;
    for (const struct dirent *log = NULL; ok && logs && (log = readdir(logs));) {
        if (log->d_name[0] == '.')
            continue;
        ++*processes;
        ok = read_log(reader, path("%s/%s", folder, log->d_name).s, error);
    }
    ok = ok && assemble_finish(&reader->assembler, error) &&
         warn_of_losses(reader, *processes, error);
    if (logs)
        closedir(logs);
    assembler_free(&reader->assembler);
    id_map_free(&reader->threads);
    free((void *)reader->names);
    free(reader);
    return ok;
}
