#include "assembly.h"

#include "call_names.h"
#include "demangle.h"

#include <stdlib.h>

/* Appends to one of the assembler's arrays, or returns from the calling function. */
#define APPEND(assembler, what, item, error)                                                       \
    do {                                                                                           \
        void *grown = array_grow((assembler)->what##s, &(assembler)->what##_capacity,              \
                                 (assembler)->what##_count + 1, sizeof(item));                     \
        if (!grown)                                                                                \
            return OUT_OF_MEMORY(error);                                                           \
        (assembler)->what##s = grown;                                                              \
        (assembler)->what##s[(assembler)->what##_count++] = (item);                                \
    } while (0)

SyncRecord sync_record(int64_t process, int64_t correlation) {
    return (SyncRecord){process, correlation, UNKNOWN, UNKNOWN, UNKNOWN,
                        UNKNOWN, UNKNOWN,     UNKNOWN, UNKNOWN};
}

static Name study_name(Trace *trace, const char *name, bool of_call) {
    if (of_call) {
        Text base = call_base_name(name);
        return (Name){trace_name(trace, base.s), (uint8_t)call_kind(base.s)};
    }
    char *plain = demangle(name);
    Name studied = {trace_name(trace, plain ? plain : name), OP_NONE};
    free(plain);
    return studied;
}

/* Its place in `names`, or -1 if memory runs out. */
static int32_t name_number(Assembler *assembler, const char *name, bool of_call) {
    size_t known = assembler->name_numbers.count;
    const char *kept = trace_name(assembler->trace, name);
    Name *names = array_grow(assembler->names, &assembler->name_capacity, known + 1, sizeof *names);
    assembler->names = names ? names : assembler->names;
    if (!kept || !names)
        return -1;
    int32_t number = id_map_add(&assembler->name_numbers, (IdKey){{(intptr_t)kept, of_call}});
    if (assembler->name_numbers.count > known)
        names[number] = study_name(assembler->trace, kept, of_call);
    return number >= 0 && names[number].shown ? number : -1;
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
    Call kept = {call->process,  call->thread, call->correlation,
                 call->start_ns, call->end_ns, name_number(assembler, call->name, true),
                 NO_CALL_ROW};
    if (kept.name < 0)
        return OUT_OF_MEMORY(error);
    APPEND(assembler, call, kept, error);
    return true;
}

bool assemble_work(Assembler *assembler, const Op *work, Error *error) {
    if (!is_interval(work->start_ns, work->end_ns)) {
        assembler->incomplete++;
        return true;
    }
    Op op = *work;
    op.timing = TIMED_BY_PROFILER;
    if (is_mangled(op.name)) {
        int32_t number = name_number(assembler, op.name, false);
        if (number < 0)
            return OUT_OF_MEMORY(error);
        op.name = assembler->names[number].shown;
    }
    return trace_add(assembler->trace, &op, error);
}

bool assemble_sync(Assembler *assembler, const SyncRecord *sync, Error *error) {
    APPEND(assembler, sync, *sync, error);
    return true;
}

bool assemble_stream(Assembler *assembler, const StreamRecord *stream, Error *error) {
    APPEND(assembler, stream, *stream, error);
    return true;
}

bool assemble_gpu(Assembler *assembler, const GpuRecord *gpu, Error *error) {
    APPEND(assembler, gpu, *gpu, error);
    return true;
}

static bool warn_of_gaps(const Assembler *assembler, Error *error) {
    size_t hollow_graphs = MAX(assembler->hollow_graphs, assembler->whole_graphs);
    Text incomplete = text("Records without a proper start and end were left out (%zu), so the "
                           "figures may be too low.",
                           assembler->incomplete);
    Text graphs = text("Graph launches have no nodes in this trace (%zu), so their work is not in "
                       "the figures and looks like idle time.%s%s",
                       hollow_graphs, assembler->graph_advice ? " " : "",
                       assembler->graph_advice ? assembler->graph_advice : "");
    return (assembler->incomplete == 0 ||
            trace_warn(assembler->trace, "incomplete", incomplete.s, error)) &&
           (hollow_graphs == 0 || trace_warn(assembler->trace, "graphs", graphs.s, error));
}

bool assemble_finish(Assembler *assembler, Error *error) {
    if (assembler->trace->op_count + assembler->call_count > INT32_MAX / 2)
        return FAIL(error, "there are over a billion records");
    CallIndex index = {0};
    bool ok = describe_used_gpu(assembler, error) && index_calls(assembler, &index, error) &&
              join_calls(assembler, &index, error) && join_streams(assembler, &index, error) &&
              arrange_rows(assembler, &index, error) && warn_of_gaps(assembler, error);
    free(index.keys);
    return ok;
}

void assembler_free(Assembler *assembler) {
    free(assembler->calls);
    free(assembler->names);
    free(assembler->syncs);
    free(assembler->streams);
    free(assembler->gpus);
    id_map_free(&assembler->name_numbers);
    *assembler = (Assembler){0};
}
