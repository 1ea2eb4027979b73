#include "align.h"

#include "check.h"

static Error error;
static Trace trace;

static void add(OpKind kind, int stream, CopyDirection direction, int64_t bytes, int64_t call_ns,
                int64_t end_ns) {
    Op op = op_of_kind(kind);
    op.stream = stream;
    op.direction = (uint8_t)direction;
    op.bytes = bytes;
    op.timing = kind == OP_COPY ? TIMED_BY_EVENTS : TIMED_IN_KERNEL;
    op.call_start_ns = op.call_end_ns = call_ns;
    op.start_ns = kind == OP_COPY ? end_ns : call_ns;
    op.end_ns = end_ns;
    EXPECT_OK(trace_add(&trace, &op, &error));
}

static void expect_starts(int engines, const int64_t *starts, size_t count) {
    EXPECT_OK(infer_copy_starts(&trace, engines, &error));
    EXPECT_EQUAL(trace.op_count, count);
    for (size_t i = 0; i < count; i++)
        EXPECT_EQUAL(trace.ops[i].start_ns, starts[i]);
    trace_free(&trace);
}

static void an_engine_serves_in_its_own_order(void) {
    add(OP_COPY, 1, COPY_H2D, MIB, 0, 100);
    add(OP_COPY, 2, COPY_H2D, MIB, 5, 300);
    add(OP_COPY, 1, COPY_H2D, MIB, 10, 200);
    expect_starts(2, (const int64_t[]){0, 200, 100}, 3);
}

static void directions_share_an_engine_only_if_there_is_one(void) {
    for (int engines = 1; engines <= 2; engines++) {
        add(OP_COPY, 1, COPY_H2D, MIB, 0, 100);
        add(OP_COPY, 2, COPY_D2H, MIB, 5, 200);
        expect_starts(engines, (const int64_t[]){0, engines == 1 ? 100 : 5}, 2);
    }
}

static void a_copy_waits_for_its_stream(void) {
    add(OP_KERNEL, 1, COPY_H2D, 0, 0, 500);
    add(OP_COPY, 1, COPY_D2H, MIB, 5, 600);
    add(OP_COPY, 2, COPY_H2D, MIB, 10, 110);
    expect_starts(2, (const int64_t[]){0, 500, 10}, 3);
}

static void a_tiny_copy_that_passes_does_not_shorten_a_large_one(void) {
    add(OP_COPY, 1, COPY_H2D, 64 * MIB, 0, 1200);
    add(OP_COPY, 2, COPY_H2D, 4 * KIB, 5, 20);
    add(OP_COPY, 3, COPY_H2D, 51 * KIB, 10, 1205);
    expect_starts(2, (const int64_t[]){0, 5, 1200}, 3);
}

static void add_call(OpKind kind, int stream, int64_t event, StreamType type) {
    Op op = op_of_kind(kind);
    op.stream = stream;
    op.event = event;
    op.stream_type = (uint8_t)type;
    if (kind != OP_STREAM_CREATE)
        op.call_start_ns = op.call_end_ns = 1;
    EXPECT_OK(trace_add(&trace, &op, &error));
}

static void a_copy_waits_for_an_event(void) {
    add(OP_KERNEL, 1, COPY_H2D, 0, 0, 500);
    add_call(OP_EVENT_RECORD, 1, 0, STREAM_BLOCKING);
    add(OP_KERNEL, 1, COPY_H2D, 0, 2, 900);
    add_call(OP_EVENT_WAIT, 2, 0, STREAM_BLOCKING);
    add(OP_COPY, 2, COPY_H2D, MIB, 10, 600);
    expect_starts(2, (const int64_t[]){0, UNKNOWN, 2, UNKNOWN, 500}, 5);
}

static void only_a_blocking_stream_waits_for_the_default_stream(void) {
    add_call(OP_STREAM_CREATE, 1, UNKNOWN, STREAM_BLOCKING);
    add_call(OP_STREAM_CREATE, 2, UNKNOWN, STREAM_NONBLOCKING);
    add(OP_KERNEL, 0, COPY_H2D, 0, 0, 500);
    add(OP_COPY, 1, COPY_D2H, MIB, 5, 600);
    add(OP_COPY, 2, COPY_H2D, MIB, 10, 110);
    add(OP_COPY, 0, COPY_H2D, MIB, 15, 700);
    expect_starts(2, (const int64_t[]){UNKNOWN, UNKNOWN, 0, 500, 10, 600}, 6);
}

int main(void) {
    a_copy_waits_for_an_event();
    only_a_blocking_stream_waits_for_the_default_stream();
    an_engine_serves_in_its_own_order();
    directions_share_an_engine_only_if_there_is_one();
    a_copy_waits_for_its_stream();
    a_tiny_copy_that_passes_does_not_shorten_a_large_one();
    return 0;
}
