/* Which calls count, and which one a correlation stands for. */
#include "assembly.h"

#include "call_names.h"

#include <stdlib.h>

typedef struct CallKey {
    int64_t process, correlation;
    size_t call;
} CallKey;

static bool starts_work(const Assembler *assembler, const Call *call) {
    uint8_t kind = assembler->names[call->name].kind;
    return kind == OP_KERNEL || kind == OP_COPY || kind == OP_MEMSET || kind == OP_GRAPH_LAUNCH;
}

/* False if several processes start work. */
static bool find_launching_process(const Assembler *assembler, int64_t *process) {
    bool found = false;
    *process = assembler->call_count > 0 ? assembler->calls[0].process : UNKNOWN;
    for (size_t i = 0; i < assembler->call_count; i++) {
        const Call *call = &assembler->calls[i];
        if (!starts_work(assembler, call))
            continue;
        if (found && call->process != *process)
            return false;
        *process = call->process;
        found = true;
    }
    return true;
}

/* Each process counts its correlations from 1, so they alone cannot tell whose work it is. */
static bool give_process(Assembler *assembler, Error *error) {
    Trace *trace = assembler->trace;
    int64_t process = UNKNOWN;
    bool is_clear = find_launching_process(assembler, &process);
    for (size_t i = 0; i < trace->op_count; i++) {
        if (trace->ops[i].process != UNKNOWN)
            continue;
        if (!is_clear) {
            assembler->call_count = 0;
            return trace_warn(trace, "processes",
                              "Several processes made calls, and the file does not say whose each "
                              "piece of work is. The calls were left out, and streams of the same "
                              "number count as one.",
                              error);
        }
        trace->ops[i].process = process;
    }
    for (size_t i = 0; i < assembler->sync_count; i++)
        if (assembler->syncs[i].process == UNKNOWN)
            assembler->syncs[i].process = process;
    return true;
}

/* Of two calls that start together, the outer one comes first. */
static int by_start(const void *left, const void *right) {
    const Call *a = left;
    const Call *b = right;
    if (a->start_ns != b->start_ns)
        return ORDER_OF(a->start_ns, b->start_ns);
    if (a->correlation != b->correlation)
        return ORDER_OF(a->correlation, b->correlation);
    return ORDER_OF(b->end_ns, a->end_ns);
}

static int by_correlation(const void *left, const void *right) {
    const CallKey *a = left;
    const CallKey *b = right;
    return a->process != b->process ? ORDER_OF(a->process, b->process)
                                    : ORDER_OF(a->correlation, b->correlation);
}

static bool is_nested(const Assembler *assembler, const Call *inner, const Call *outer) {
    if (inner->end_ns > outer->end_ns)
        return false;
    if (inner->correlation != UNKNOWN && inner->correlation == outer->correlation)
        return true;
    return inner->start_ns < outer->end_ns && is_driver_call(assembler->names[inner->name].shown);
}

static bool drop_nested(Assembler *assembler, CallIndex *index, size_t *last_of_thread) {
    IdMap threads = {0};
    size_t kept = 0;
    int32_t thread = 0;
    for (size_t i = 0; i < assembler->call_count; i++) {
        Call call = assembler->calls[i];
        size_t known = threads.count;
        thread = id_map_add(&threads, (IdKey){{call.process, call.thread}});
        if (thread < 0)
            break;
        size_t *last = &last_of_thread[thread];
        if (threads.count > known || !is_nested(assembler, &call, &assembler->calls[*last])) {
            *last = kept++;
            assembler->calls[*last] = call;
        }
        if (call.correlation != UNKNOWN)
            index->keys[index->count++] = (CallKey){call.process, call.correlation, *last};
    }
    assembler->call_count = kept;
    id_map_free(&threads);
    return thread >= 0;
}

bool index_calls(Assembler *assembler, CallIndex *index, Error *error) {
    if (!give_process(assembler, error))
        return false;
    array_sort(assembler->calls, assembler->call_count, sizeof(Call), by_start);
    index->keys = array_new(assembler->call_count + 1, sizeof(CallKey));
    size_t *last_of_thread = calloc(assembler->call_count + 1, sizeof *last_of_thread);
    bool ok = index->keys && last_of_thread && drop_nested(assembler, index, last_of_thread);
    free(last_of_thread);
    array_sort(index->keys, index->count, sizeof(CallKey), by_correlation);
    return ok || OUT_OF_MEMORY(error);
}

Call *find_call(const Assembler *assembler, const CallIndex *index, int64_t process,
                int64_t correlation) {
    const CallKey wanted = {process, correlation, 0};
    const CallKey *key = bsearch(&wanted, index->keys, index->count, sizeof wanted, by_correlation);
    return key ? &assembler->calls[key->call] : NULL;
}
