#include "assemble.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

void assemble_fact(Assembler *assembler, const char *key, const char *value) {
    assembler->failed |= !pairs_set(&assembler->trace->meta, key, value, assembler->error);
}

void assemble_warning(Assembler *assembler, const char *topic, const char *format, ...) {
    Text sentence;
    TEXT_FROM_ARGUMENTS(sentence, format);
    assembler->failed |= !trace_warn(assembler->trace, topic, sentence.s, assembler->error);
}

/* ---- Names ---- */

typedef struct {
    char plain[65536];
    size_t length;
    jmp_buf too_long;
} DemangledName;

#ifdef HAVE_SUPCXX
/* The demangler of GCC's C++ runtime, which has no header. __cxa_demangle is the same but cannot be
 * stopped, and back-references let a short name stand for gigabytes. This form allocates nothing,
 * so it can be left by a jump. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __gcclibcxx_demangle_callback(const char *name, void (*add)(const char *, size_t, void *),
                                  void *context);

static void add_piece(const char *piece, size_t length, void *context) {
    DemangledName *name = context;
    if (name->length + length >= sizeof name->plain)
        longjmp(name->too_long, 1);
    memcpy(name->plain + name->length, piece, length);
    name->length += length;
}

static bool demangle(const char *mangled, DemangledName *name) {
    if (setjmp(name->too_long))
        return false;
    return __gcclibcxx_demangle_callback(mangled, add_piece, name) == 0;
}
#else
#define demangle(mangled, name) false
#endif

static NameInfo study_name(Trace *trace, const char *name) {
    Text base = cuda_call_base_name(name);
    const char *shown = base.s;
    DemangledName demangled = {.length = 0};
    if (starts_with(name, "_Z"))
        shown = demangle(name, &demangled) ? demangled.plain : name;
    return (NameInfo){trace_name(trace, shown), cuda_call_info(base.s)};
}

/* Its place in `names`, or -1 if memory runs out. */
static int32_t name_number(Assembler *assembler, const char *name) {
    int32_t number = id_map_add_string(&assembler->name_numbers, name);
    if (number < (int32_t)assembler->name_count)
        return number;
    NameInfo info = study_name(assembler->trace, name);
    bool ok = info.shown &&
              APPEND(assembler->names, assembler->name_count, assembler->name_capacity, info);
    return ok ? number : -1;
}

/* ---- Records ---- */

static void add_call(Assembler *assembler, const Op *call) {
    CallRecord kept = {call->process,  call->thread, call->correlation,
                       call->start_ns, call->end_ns, name_number(assembler, call->name),
                       NO_CALL_ROW};
    allocated(assembler, kept.name >= 0 && APPEND(assembler->calls, assembler->call_count,
                                                  assembler->call_capacity, kept));
}

static void add_work(Assembler *assembler, Op op) {
    op.timing = TIMED_BY_PROFILER;
    if (starts_with(op.name, "_Z")) {
        int32_t number = name_number(assembler, op.name);
        op.name = allocated(assembler, number >= 0) ? assembler->names[number].shown : "";
    }
    assembler->failed |= !trace_add(assembler->trace, &op, assembler->error);
}

void assemble_record(Assembler *assembler, const Op *record) {
    if (assembler->failed)
        return;
    if (record->kind == OP_SYNC)
        assemble_sync(assembler, sync_record(record));
    else if (record->kind == OP_STREAM_CREATE)
        allocated(assembler, APPEND(assembler->streams, assembler->stream_count,
                                    assembler->stream_capacity, *record));
    else if (!is_interval(record->start_ns, record->end_ns))
        assembler->incomplete++;
    else if (record->kind == OP_CALL)
        add_call(assembler, record);
    else
        add_work(assembler, *record);
}

SyncRecord sync_record(const Op *record) {
    return (SyncRecord){record->process, record->correlation, record->device, record->context,
                        record->stream,  record->event,       UNKNOWN,        UNKNOWN,
                        UNKNOWN};
}

void assemble_sync(Assembler *assembler, SyncRecord sync) {
    allocated(assembler,
              APPEND(assembler->syncs, assembler->sync_count, assembler->sync_capacity, sync));
}

void assemble_gpu(Assembler *assembler, GpuRecord gpu) {
    allocated(assembler,
              APPEND(assembler->gpus, assembler->gpu_count, assembler->gpu_capacity, gpu));
}

/* ---- The GPU. A trace describes one, and a profiler lists all that the host has ---- */

/* As in the toolkit's cuda_occupancy.h. 0 for a generation that is not there. */
static int blocks_per_sm(int major, int minor) {
    static const struct {
        int major, minor, blocks; /* a minor of -1 is any other */
    } known[] = {{3, -1, 16},  {5, -1, 32}, {6, -1, 32},  {7, 5, 16},  {7, -1, 32},
                 {8, 0, 32},   {8, 9, 24},  {8, -1, 16},  {9, -1, 32}, {10, 1, 24},
                 {10, -1, 32}, {11, 0, 24}, {11, -1, 32}, {12, -1, 24}};
    for (int k = 0; k < COUNT_OF(known); k++)
        if (known[k].major == major && (known[k].minor == minor || known[k].minor < 0))
            return known[k].blocks;
    return 0;
}

/* AMD's GPUs give themselves a compute capability too, but have warps of 64. */
static Gpu completed(Gpu gpu) {
    if (gpu.blocks_per_sm == 0 && gpu.warp_size == 32 && !strstr(gpu.name, "AMD"))
        gpu.blocks_per_sm = blocks_per_sm(gpu.major, gpu.minor);
    if (gpu.shared_bytes_reserved == 0 && gpu.major >= 8)
        gpu.shared_bytes_reserved = 1024;
    return gpu;
}

static void describe_known(Assembler *assembler, const Gpu *gpu) {
    Pairs all = {0};
    assembler->failed |= !describe_gpu(gpu, &all, assembler->error);
    for (size_t i = 0; i < all.count; i++) {
        const Pair *pair = &all.items[i];
        bool may_be_zero = gpu->major > 0 && strcmp(pair->key, "shared_bytes_reserved") == 0;
        if (may_be_zero || pair->value[strspn(pair->value, "0.")])
            assemble_fact(assembler, pair->key, pair->value);
    }
    pairs_free(&all);
}

/* Where the GPUs differ, no limit holds for them all. */
static Gpu merged(const Gpu *first, const Gpu *second) {
    if (strcmp(first->name, second->name) == 0 && first->sm_count == second->sm_count)
        return *first;
    Gpu both = {0};
    bool is_named = strstr(first->name, second->name) != NULL;
    snprintf(both.name, sizeof both.name, "%.160s%s%.80s", first->name, is_named ? "" : " and ",
             is_named ? "" : second->name);
    return both;
}

static void describe_used_gpu(Assembler *assembler) {
    IdMap devices = {0};
    for (size_t i = 0; i < assembler->trace->op_count; i++)
        allocated(assembler, id_map_add(&devices, (IdKey){{assembler->trace->ops[i].device}}) >= 0);
    Gpu gpu = {0};
    bool found = false;
    for (size_t c = 0; c < assembler->gpu_count; c++) {
        const GpuRecord *record = &assembler->gpus[c];
        if (id_map_find(&devices, (IdKey){{record->device}}) < 0)
            continue;
        gpu = found ? merged(&gpu, &record->gpu) : completed(record->gpu);
        found = true;
    }
    id_map_free(&devices);
    describe_known(assembler, &gpu);
}

/* ---- Finishing ---- */

bool assemble_finish(Assembler *assembler) {
    if (assembler->failed)
        return false;
    if (assembler->trace->op_count + assembler->call_count > INT32_MAX / 2)
        return FAIL(assembler->error, "there are over a billion records");
    describe_used_gpu(assembler);
    join_records(assembler);
    if (assembler->incomplete > 0)
        assemble_warning(assembler, "incomplete",
                         "Records without a proper start and end were left out (%zu), so the "
                         "metrics may be too low.",
                         assembler->incomplete);
    if (assembler->nodeless_graphs > 0)
        assemble_warning(assembler, "graphs",
                         "Graph launches have no nodes in this trace (%zu), so their work is not "
                         "in the metrics and looks like idle time.%s",
                         assembler->nodeless_graphs,
                         assembler->is_of_nsys
                             ? " Profile again with nsys profile --cuda-graph-trace=node."
                             : "");
    if (assembler->whole_graphs > 0)
        assemble_warning(assembler, "whole_graphs",
                         "Graphs were traced as a whole (%zu), so each counts as one kernel, and "
                         "the gaps and overlap within it are not seen. For those, profile again "
                         "with nsys profile --cuda-graph-trace=node.",
                         assembler->whole_graphs);
    return !assembler->failed;
}

void assembler_free(Assembler *assembler) {
    free(assembler->calls);
    free(assembler->keys);
    free(assembler->names);
    free(assembler->syncs);
    free(assembler->streams);
    free(assembler->gpus);
    id_map_free(&assembler->name_numbers);
    *assembler = (Assembler){0};
}
