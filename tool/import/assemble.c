#include "join.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

typedef struct {
    char *plain;
    size_t length;
    jmp_buf too_long;
} DemangledName;

enum { MAX_DEMANGLED_BYTES = 65536 };

#ifdef HAVE_SUPCXX
/* The demangler of GCC's C++ runtime, which has no header. __cxa_demangle is the same but cannot be
 * stopped, and back-references let a short name stand for gigabytes. This form allocates nothing,
 * so it can be left by a jump. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __gcclibcxx_demangle_callback(const char *name, void (*add)(const char *, size_t, void *),
                                  void *context);

static void add_piece(const char *piece, size_t length, void *context) {
    DemangledName *name = context;
    if (name->length + length >= MAX_DEMANGLED_BYTES)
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

static NameInfo study_name(Trace *trace, const char *name, bool of_call) {
    if (of_call) {
        Text base = cuda_call_base_name(name);
        return (NameInfo){trace_name(trace, base.s), cuda_call_info(base.s)};
    }
    DemangledName demangled = {.plain = calloc(MAX_DEMANGLED_BYTES, 1)};
    NameInfo studied = {
        trace_name(trace, demangled.plain && demangle(name, &demangled) ? demangled.plain : name),
        NULL};
    free(demangled.plain);
    return studied;
}

/* Its place in `names`, or -1 if memory runs out. */
static int32_t name_number(Assembler *assembler, const char *name, bool of_call) {
    size_t known = assembler->name_numbers.count;
    const char *kept = trace_name(assembler->trace, name);
    NameInfo *names =
        array_grow(assembler->names, &assembler->name_capacity, known + 1, sizeof *names);
    assembler->names = names ? names : assembler->names;
    if (!kept || !names)
        return -1;
    int32_t number = id_map_add(&assembler->name_numbers, (IdKey){{(intptr_t)kept, of_call}});
    if (assembler->name_numbers.count > known)
        names[number] = study_name(assembler->trace, kept, of_call);
    return number >= 0 && names[number].shown ? number : -1;
}

/* ---- Records ---- */

SyncRecord sync_record(int64_t process, int64_t correlation) {
    return (SyncRecord){process, correlation, UNKNOWN, UNKNOWN, UNKNOWN,
                        UNKNOWN, UNKNOWN,     UNKNOWN, UNKNOWN};
}

/* Within these bounds, which a trace file has too, no difference between two times overflows. */
static bool is_interval(int64_t start_ns, int64_t end_ns) {
    return start_ns >= INT64_MIN / 4 && start_ns <= end_ns && end_ns <= INT64_MAX / 2;
}

bool assemble_call(Assembler *assembler, const HostCall *call, Error *error) {
    if (!is_interval(call->start_ns, call->end_ns)) {
        assembler->incomplete++;
        return true;
    }
    CallRecord kept = {call->process,  call->thread, call->correlation,
                       call->start_ns, call->end_ns, name_number(assembler, call->name, true),
                       NO_CALL_ROW};
    if (kept.name < 0)
        return OUT_OF_MEMORY(error);
    return APPEND(assembler->calls, assembler->call_count, assembler->call_capacity, kept) ||
           OUT_OF_MEMORY(error);
}

bool assemble_work(Assembler *assembler, const Op *work, Error *error) {
    if (!is_interval(work->start_ns, work->end_ns)) {
        assembler->incomplete++;
        return true;
    }
    Op op = *work;
    op.timing = TIMED_BY_PROFILER;
    if (starts_with(op.name, "_Z")) {
        int32_t number = name_number(assembler, op.name, false);
        if (number < 0)
            return OUT_OF_MEMORY(error);
        op.name = assembler->names[number].shown;
    }
    return trace_add(assembler->trace, &op, error);
}

bool assemble_sync(Assembler *assembler, const SyncRecord *sync, Error *error) {
    return APPEND(assembler->syncs, assembler->sync_count, assembler->sync_capacity, *sync) ||
           OUT_OF_MEMORY(error);
}

bool assemble_stream(Assembler *assembler, const StreamRecord *stream, Error *error) {
    return APPEND(assembler->streams, assembler->stream_count, assembler->stream_capacity,
                  *stream) ||
           OUT_OF_MEMORY(error);
}

bool assemble_gpu(Assembler *assembler, const GpuRecord *gpu, Error *error) {
    return APPEND(assembler->gpus, assembler->gpu_count, assembler->gpu_capacity, *gpu) ||
           OUT_OF_MEMORY(error);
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

static bool describe_known(const Gpu *gpu, Pairs *meta, Error *error) {
    Pairs all = {0};
    bool ok = describe_gpu(gpu, &all, error);
    for (size_t i = 0; ok && i < all.count; i++) {
        const Pair *pair = &all.items[i];
        bool may_be_zero = gpu->major > 0 && strcmp(pair->key, "shared_bytes_reserved") == 0;
        if (may_be_zero || pair->value[strspn(pair->value, "0.")])
            ok = pairs_set(meta, pair->key, pair->value, error);
    }
    pairs_free(&all);
    return ok;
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

static bool describe_used_gpu(const Assembler *assembler, Error *error) {
    Trace *trace = assembler->trace;
    IdMap devices = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->op_count; i++)
        ok = id_map_add(&devices, (IdKey){{trace->ops[i].device}}) >= 0;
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
    return ok ? describe_known(&gpu, &trace->meta, error) : OUT_OF_MEMORY(error);
}

/* ---- Finishing ---- */

static bool warn_of_gaps(const Assembler *assembler, Error *error) {
    size_t nodeless_graphs = MAX(assembler->nodeless_graphs, assembler->whole_graphs);
    Text incomplete = text("Records without a proper start and end were left out (%zu), so the "
                           "metrics may be too low.",
                           assembler->incomplete);
    Text graphs = text("Graph launches have no nodes in this trace (%zu), so their work is not in "
                       "the metrics and looks like idle time.%s%s",
                       nodeless_graphs, assembler->graph_advice ? " " : "",
                       assembler->graph_advice ? assembler->graph_advice : "");
    return (assembler->incomplete == 0 ||
            trace_warn(assembler->trace, "incomplete", incomplete.s, error)) &&
           (nodeless_graphs == 0 || trace_warn(assembler->trace, "graphs", graphs.s, error));
}

bool assemble_finish(Assembler *assembler, Error *error) {
    if (assembler->trace->op_count + assembler->call_count > INT32_MAX / 2)
        return FAIL(error, "there are over a billion records");
    return describe_used_gpu(assembler, error) && join_calls(assembler, error) &&
           join_streams(assembler, error) && arrange_rows(assembler, error) &&
           warn_of_gaps(assembler, error);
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
