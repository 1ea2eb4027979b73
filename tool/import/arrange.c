/* The order of the rows: streams, and then each call, followed by any further work of its own. */
#include "assembly.h"

#include <stdlib.h>

typedef struct {
    int64_t issued_ns;
    int64_t start_ns; /* UNKNOWN, which sorts first, for a row that has the call */
    int32_t call, row;
} Place;

static int by_place(const void *left, const void *right) {
    const Place *a = left;
    const Place *b = right;
    if (a->issued_ns != b->issued_ns)
        return ORDER_OF(a->issued_ns, b->issued_ns);
    if (a->call != b->call)
        return ORDER_OF(a->call, b->call);
    return a->start_ns != b->start_ns ? ORDER_OF(a->start_ns, b->start_ns)
                                      : ORDER_OF(a->row, b->row);
}

/* The calls are sorted already, so where all work has a call of its own, the places are too. */
static void find_places(const Assembler *assembler, const CallIndex *index, Place *places) {
    const Trace *trace = assembler->trace;
    for (int32_t row = 0; (size_t)row < trace->op_count; row++) {
        const Op *op = &trace->ops[row];
        if (op->call_start_ns != UNKNOWN)
            continue;
        const Call *call = find_call(assembler, index, op->process, op->correlation);
        *places++ = (Place){call ? call->start_ns : op->start_ns, op->start_ns,
                            call ? (int32_t)(call - assembler->calls) : INT32_MAX, row};
    }
    for (int32_t c = 0; (size_t)c < assembler->call_count; c++)
        *places++ = (Place){assembler->calls[c].start_ns, UNKNOWN, c, assembler->calls[c].row};
}

/* Cycle by cycle, since a second array of rows would double the memory. */
static void move_rows(Op *ops, Place *places, int32_t count) {
    for (int32_t first = 0; first < count; first++) {
        Op held = ops[first];
        int32_t to = first;
        while (places[to].row != first && places[to].row != to) {
            int32_t from = places[to].row;
            ops[to] = ops[from];
            places[to].row = to;
            to = from;
        }
        ops[to] = held;
        places[to].row = to;
    }
}

static bool count_from_zero(Trace *trace, Error *error) {
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < trace->op_count; i++) {
        const Op *op = &trace->ops[i];
        first_ns = op->call_start_ns == UNKNOWN ? first_ns : MIN(first_ns, op->call_start_ns);
        first_ns = op->start_ns == UNKNOWN ? first_ns : MIN(first_ns, op->start_ns);
    }
    for (size_t i = 0; i < trace->op_count; i++) {
        Op *op = &trace->ops[i];
        int64_t *times[] = {&op->call_start_ns, &op->call_end_ns, &op->start_ns, &op->end_ns};
        for (int t = 0; t < COUNT_OF(times); t++)
            *times[t] -= *times[t] == UNKNOWN ? 0 : first_ns;
        if (MAX(op->call_end_ns, op->end_ns) > INT64_MAX / 2)
            return FAIL(error, "its times lie over a century apart");
        op->id = (int64_t)i + 1;
    }
    return true;
}

bool arrange_rows(Assembler *assembler, const CallIndex *index, Error *error) {
    Trace *trace = assembler->trace;
    Place *places = array_new(trace->op_count + 1, sizeof *places);
    if (!places)
        return OUT_OF_MEMORY(error);
    find_places(assembler, index, places);
    array_sort(places, trace->op_count, sizeof *places, by_place);
    move_rows(trace->ops, places, (int32_t)trace->op_count);
    free(places);
    return count_from_zero(trace, error);
}
