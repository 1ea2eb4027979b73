#include "align.h"

#include <math.h>
#include <stdlib.h>

Bracket bracket_of_trip(int64_t asked_ns, int64_t gpu_ns, int64_t answered_ns, int64_t tick_ns) {
    return (Bracket){gpu_ns - answered_ns, gpu_ns + tick_ns - asked_ns, gpu_ns};
}

Bracket bracket_narrow(Bracket earlier, Bracket later) {
    Bracket shared = {MAX(earlier.low, later.low), MIN(earlier.high, later.high), later.gpu_ns};
    return shared.low <= shared.high ? shared : later;
}

static int64_t half_width(Bracket bracket) {
    return (bracket.high - bracket.low + 1) / 2;
}

static int64_t middle(Bracket bracket) {
    return bracket.low + half_width(bracket);
}

/* GPU times are near 2^60, beyond a double's 53 bits, so only differences become doubles. */
int64_t align_to_host(const Alignment *alignment, int64_t gpu_ns) {
    int64_t length = alignment->after.gpu_ns - alignment->before.gpu_ns;
    int64_t drift = middle(alignment->after) - middle(alignment->before);
    double share = length > 0 ? (double)(gpu_ns - alignment->before.gpu_ns) / (double)length : 0;
    return gpu_ns - middle(alignment->before) - llround(share * (double)drift);
}

int64_t align_uncertainty_ns(const Alignment *alignment) {
    return MAX(half_width(alignment->before), half_width(alignment->after));
}

/* Up to this size an H2D copy may bypass the engine, and end in the middle of a larger one. */
#define SMALL_COPY_BYTES (64 * KIB)

static bool is_inferred(const Op *op) {
    return op->timing == TIMED_BY_EVENTS;
}

/* When the work that was issued so far is done. */
typedef struct {
    int64_t *streams, *events;
    bool *blocking;
    int64_t legacy, any_blocking;
} IssuedEnds;

static void follow(IssuedEnds *ends, Op *op, int64_t stream) {
    bool legacy = stream == 0;
    int64_t done = MAX(ends->streams[stream], op->call_start_ns);
    if (legacy || ends->blocking[stream])
        done = MAX(done, legacy ? ends->any_blocking : ends->legacy);
    if (is_inferred(op))
        op->start_ns = MIN(done, op->end_ns);
    done = MAX(done, op->end_ns);
    if (op->kind == OP_EVENT_WAIT && op->event >= 0)
        done = MAX(done, ends->events[op->event]);
    if (op->kind == OP_EVENT_RECORD && op->event >= 0)
        ends->events[op->event] = done;
    ends->streams[stream] = done;
    if (legacy)
        ends->legacy = done;
    if (ends->blocking[stream])
        ends->any_blocking = MAX(ends->any_blocking, done);
}

/* A graph's copy follows the node before it in its branch, or else the launch. */
static int64_t node_ready_ns(const Op *node, int64_t launched_ns) {
    for (const Op *op = node - 1; op->call_start_ns == UNKNOWN; op--)
        if (op->stream == node->stream && op->kind != OP_STREAM_CREATE)
            return op->end_ns;
    return launched_ns;
}

static bool start_when_ready(Trace *trace, Error *error) {
    int64_t last = 0;
    for (size_t i = 0; i < trace->op_count; i++)
        last = MAX(last, MAX(trace->ops[i].stream, trace->ops[i].event));
    size_t count = (size_t)last + 1;
    IssuedEnds ends = {.streams = calloc(count, sizeof(int64_t)),
                       .events = calloc(count, sizeof(int64_t)),
                       .blocking = calloc(count, sizeof(bool))};
    bool ok = ends.streams && ends.events && ends.blocking;
    int64_t called = UNKNOWN; /* a graph's kernels count for the stream that it was launched in */
    int64_t launched_ns = 0;
    for (Op *op = trace->ops; ok && op < trace->ops + trace->op_count; op++) {
        if (op->call_start_ns != UNKNOWN)
            called = op->stream;
        if (op->kind == OP_STREAM_CREATE && op->stream >= 0 && op->stream <= last)
            ends.blocking[op->stream] = op->stream_type == STREAM_BLOCKING;
        else if (called >= 0 && called <= last && op->kind != OP_SYNC)
            follow(&ends, op, called);
        if (op->kind == OP_GRAPH_LAUNCH && called >= 0 && called <= last)
            launched_ns = ends.streams[called];
        else if (is_inferred(op) && op->call_start_ns == UNKNOWN && called >= 0)
            op->start_ns = MIN(node_ready_ns(op, launched_ns), op->end_ns);
    }
    free(ends.streams);
    free(ends.events);
    free(ends.blocking);
    return ok || OUT_OF_MEMORY(error);
}

static int by_end(const void *left, const void *right) {
    return ORDER_OF((*(Op *const *)left)->end_ns, (*(Op *const *)right)->end_ns);
}

bool infer_copy_starts(Trace *trace, int copy_engines, Error *error) {
    if (!start_when_ready(trace, error))
        return false;
    Op **copies = (Op **)malloc((trace->op_count + 1) * sizeof *copies);
    if (!copies)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        if (is_inferred(op) && (op->direction == COPY_H2D || op->direction == COPY_D2H))
            copies[count++] = op;
    qsort((void *)copies, count, sizeof *copies, by_end);

    int64_t last_end[2] = {0, 0};
    int64_t last_large_end[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        Op *copy = copies[i];
        int engine = copy_engines > 1 && copy->direction == COPY_D2H;
        bool large = copy->bytes > SMALL_COPY_BYTES;
        int64_t free_at = large ? last_large_end[engine] : last_end[engine];
        copy->start_ns = MAX(copy->start_ns, free_at);
        last_end[engine] = copy->end_ns;
        if (large)
            last_large_end[engine] = copy->end_ns;
    }
    free((void *)copies);
    return true;
}
