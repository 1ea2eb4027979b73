#include "reader.h"

#include "files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Assembler assembler;
    IdMap threads, events;
    IdMap launch_modes; /* by process and correlation */
    IdMap context_sms;  /* by process and context */
    int32_t event_count;
    CallSites sites;
    OpenRanges open_ranges;
    uint32_t process;   /* of the present log. An entry from before CUDA started has none */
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

static int64_t thread_of(LogReader *reader, const LogEntry *entry) {
    int32_t number = id_map_add(&reader->threads, (IdKey){{reader->process, entry->thread}});
    allocated(&reader->assembler, number >= 0);
    return number + 1;
}

/* After a record within a capture the handle is a new event, so no wait is linked to an old one. */
static int64_t event_of(LogReader *reader, const LogEntry *entry) {
    IdKey handle = {{entry->process, entry->count}};
    if (entry->detail == CAPTURED_RECORD || id_map_get(&reader->events, handle) < 0)
        allocated(&reader->assembler, id_map_put(&reader->events, handle, ++reader->event_count));
    return id_map_get(&reader->events, handle);
}

static void add_record(LogReader *reader, const LogEntry *entry, OpKind kind) {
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
    op.queue = known(entry->queue);
    if (kind == OP_KERNEL) {
        op.blocks = entry->count;
        op.threads = entry->threads;
        op.registers = entry->registers;
        op.shared_bytes = entry->shared_bytes;
        op.launch = entry->detail <= LAUNCH_DEPENDENT ? entry->detail : 0;
    } else if (op_kinds[kind].is_work) {
        op.bytes = entry->count;
        op.direction = entry->detail;
        op.host_memory = entry->host_memory;
    } else if (kind == OP_SYNC && entry->count != 0) {
        op.event = event_of(reader, entry);
        if (entry->detail == CAPTURED_RECORD)
            return;
    } else if (kind == OP_STREAM_CREATE) {
        op.priority = entry->priority;
        op.stream_type = entry->detail;
    } else if (kind == OP_CALL && op.start_ns != UNKNOWN) {
        op.thread = thread_of(reader, entry);
        if (entry->detail > 0 && entry->detail <= LAUNCH_DEPENDENT)
            allocated(&reader->assembler,
                      id_map_put(&reader->launch_modes, (IdKey){{op.process, op.correlation}},
                                 entry->detail));
        if (entry->count != 0)
            add_site_visit(&reader->sites, &reader->assembler, entry, op.thread);
    }
    assemble_record(&reader->assembler, &op);
}

static void add_entry(LogReader *reader, const LogEntry *entry) {
    Assembler *assembler = &reader->assembler;
    char *words = reader->extra.words;
    char *equals = entry->kind == LOG_SETTING ? strchr(words, '=') : NULL;
    if (entry->kind == LOG_CALL || entry->kind == LOG_WORK) {
        add_record(reader, entry, entry->kind == LOG_CALL ? OP_CALL : (OpKind)entry->work);
    } else if (entry->kind == LOG_ABOUT || entry->kind == LOG_STREAM) {
        add_record(reader, entry, entry->kind == LOG_ABOUT ? OP_SYNC : OP_STREAM_CREATE);
    } else if (entry->kind == LOG_PYTHON_SITE || entry->kind == LOG_NATIVE_SITE) {
        add_site(&reader->sites, assembler, entry, words);
    } else if (entry->kind == LOG_SAMPLE) {
        add_site_visit(&reader->sites, assembler, entry, thread_of(reader, entry));
    } else if (entry->kind == LOG_RANGE_START || entry->kind == LOG_RANGE_END) {
        pair_range(
            &reader->open_ranges, assembler, entry,
            &(Op){.name = words, .process = reader->process, .thread = thread_of(reader, entry)});
    } else if (entry->kind == LOG_NAME) {
        const char *name = trace_name(assembler->trace, words);
        allocated(assembler,
                  name && APPEND(reader->names, reader->name_count, reader->name_capacity, name));
    } else if (entry->kind == LOG_GREEN_CONTEXT) {
        IdKey context = {{entry->process, entry->context}};
        allocated(assembler, id_map_put(&reader->context_sms, context, (uint16_t)entry->count));
    } else if (entry->kind == LOG_GPU) {
        reader->extra.gpu.name[sizeof reader->extra.gpu.name - 1] = '\0';
        assemble_gpu(assembler, (GpuRecord){entry->device, reader->extra.gpu});
    } else if (equals) {
        *equals = '\0';
        assemble_fact(assembler, words, equals + 1);
    } else if (entry->kind == LOG_PROBLEM) {
        assemble_warning(assembler, "recorder", "In process %u, %s.", entry->process, words);
    } else if (entry->kind == LOG_DROPPED) {
        reader->dropped += (uint32_t)entry->count;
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
static void read_log(LogReader *reader, const char *file_name) {
    FILE *file = fopen(file_name, "rb");
    bool ended = false;
    reader->name_count = 0;
    for (LogEntry entry; file && fread(&entry, sizeof entry, 1, file) == 1 && is_valid(&entry);) {
        if (fread(reader->extra.words, 1, entry.extra_bytes, file) != entry.extra_bytes)
            break;
        reader->extra.words[MIN(entry.extra_bytes, MAX_LOGGED_TEXT)] = '\0';
        ended |= entry.kind == LOG_END;
        reader->process = entry.process ? entry.process : reader->process;
        add_entry(reader, &entry);
    }
    if (file)
        fclose(file);
    open_ranges_free(&reader->open_ranges);
    reader->unfinished += !ended;
}

/* The records of a kernel's context and of its call may come after its own. A cluster's blocks wait
 * for each other whatever else is true of them, so that counts over a dependent launch. */
static void complete_kernels(const LogReader *reader, Trace *trace) {
    bool any = reader->context_sms.count + reader->launch_modes.count > 0;
    for (Op *op = trace->ops; any && op < trace->ops + trace->op_count; op++) {
        if (op->kind != OP_KERNEL)
            continue;
        int32_t sms = id_map_get(&reader->context_sms, (IdKey){{op->process, op->context}});
        int32_t mode = id_map_get(&reader->launch_modes, (IdKey){{op->process, op->correlation}});
        op->context_sms = (uint16_t)MAX(sms, 0);
        if (mode == LAUNCH_COOPERATIVE || (mode > 0 && !op->launch))
            op->launch = (uint8_t)mode;
    }
}

bool read_logs(const char *folder, ProgramOutput *run, Trace *trace, int *processes, Error *error) {
    *processes = 0;
    DIR *logs = opendir(folder);
    if (!logs)
        return FAIL(error, "the folder with the records, %s, is gone", folder);
    LogReader reader = {.assembler = {.trace = trace, .error = error}};
    Assembler *assembler = &reader.assembler;
    assemble_fact(assembler, "source", "measured");
    for (const struct dirent *log = readdir(logs); log; log = readdir(logs)) {
        if (log->d_name[0] == '.')
            continue;
        ++*processes;
        read_log(&reader, path("%s/%s", folder, log->d_name).s);
    }
    closedir(logs);
    add_site_ranges(&reader.sites, assembler, run);
    call_sites_free(&reader.sites);
    complete_kernels(&reader, trace);
    bool ok = assemble_finish(assembler);
    if (reader.dropped > 0)
        assemble_warning(assembler, "dropped",
                         "CUPTI dropped %lld records, so the metrics may be too low.",
                         (long long)reader.dropped);
    if (reader.unfinished > 0)
        assemble_warning(
            assembler, "unfinished",
            "%d of %d processes did not flush at their end, so their later records may be missing. "
            "A signal, _exit, a full disk or a process that is still running does that.",
            reader.unfinished, *processes);
    ok = ok && !assembler->failed;
    assembler_free(assembler);
    id_map_free(&reader.threads);
    id_map_free(&reader.events);
    id_map_free(&reader.context_sms);
    id_map_free(&reader.launch_modes);
    free((void *)reader.names);
    return ok;
}
