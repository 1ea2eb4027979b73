#include "overlap.h"

#include "check.h"

enum { HORIZON = 120 };
static Error error;

static void add(Trace *trace, OpKind kind, int64_t device, int64_t start, int64_t end) {
    Op op = op_of_kind(kind);
    op.device = device;
    op.start_ns = start;
    op.end_ns = end;
    EXPECT_OK(trace_add(trace, &op, &error));
}

static int64_t active_throughout(const Trace *trace, int64_t from, int64_t to) {
    int64_t active = 0;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        active +=
            op->kind != OP_CALLBACK && op->device == 0 && op->start_ns <= from && op->end_ns >= to;
    return active;
}

/* Looks at every window of `min_ns` nanoseconds. */
static OverlapMetrics brute_force(const Trace *trace, int64_t min_ns) {
    OverlapMetrics metrics = {0};
    bool overlapped[2 * HORIZON] = {false};
    int64_t first = HORIZON;
    int64_t last = -1;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++) {
        if (op->kind != OP_CALLBACK && op->device == 0) {
            first = MIN(first, op->start_ns);
            last = MAX(last, op->end_ns);
            metrics = (OverlapMetrics){.span_ns = last - first, .peak = 1};
        }
    }
    for (int64_t t = 0; t < HORIZON; t++) {
        int64_t active = active_throughout(trace, t, t + min_ns);
        metrics.peak = MAX(metrics.peak, active);
        metrics.busy_ns += active_throughout(trace, t, t + 1) > 0;
        for (int64_t i = 0; active >= 2 && i < min_ns; i++)
            overlapped[t + i] = true;
        metrics.overlap_ns += overlapped[t];
    }
    return metrics;
}

static void expect_same(OverlapMetrics got, OverlapMetrics wanted) {
    EXPECT_EQUAL(got.span_ns, wanted.span_ns);
    EXPECT_EQUAL(got.busy_ns, wanted.busy_ns);
    EXPECT_EQUAL(got.overlap_ns, wanted.overlap_ns);
    EXPECT_EQUAL(got.peak, wanted.peak);
}

static void agrees_with_brute_force(void) {
    const OpKind kinds[] = {OP_KERNEL, OP_KERNEL, OP_COPY, OP_MEMSET, OP_CALLBACK};
    for (int round = 0; round < 5000; round++) {
        Trace trace = {0};
        for (int64_t n = random_below(12); n > 0; n--) {
            int64_t start = random_below(HORIZON - 30);
            int64_t end = start + random_below(30);
            OpKind kind = kinds[random_below(COUNT_OF(kinds))];
            add(&trace, kind, random_below(5) == 0, start, end);
        }
        OverlapMetrics metrics;
        EXPECT_OK(overlap_exact(&trace, 0, &metrics, &error));
        expect_same(metrics, brute_force(&trace, 1));
        int64_t tick = 1 + random_below(6);
        EXPECT_OK(overlap_resolved(&trace, 0, tick, &metrics, &error));
        expect_same(metrics, brute_force(&trace, 2 * tick));
        trace_free(&trace);
    }
}

/* Kernels that really ran one after another, with each timestamp up to a tick early. */
static void a_coarse_clock_invents_no_overlap(void) {
    const int64_t tick = 1024;
    Trace trace = {0};
    int64_t now = 10 * tick;
    for (int i = 0; i < 2000; i++) {
        int64_t start = now - random_below(tick);
        now += tick + random_below(3000);
        add(&trace, OP_KERNEL, 0, start, now - random_below(tick));
    }
    OverlapMetrics metrics;
    EXPECT_OK(overlap_exact(&trace, 0, &metrics, &error));
    EXPECT_EQUAL(metrics.peak, 2);
    EXPECT_OK(overlap_resolved(&trace, 0, tick, &metrics, &error));
    EXPECT(metrics.peak == 1 && metrics.overlap_ns == 0);
    trace_free(&trace);
}

static void two_ticks_are_enough(void) {
    for (int64_t shared = 2047; shared <= 2048; shared++) {
        Trace trace = {0};
        add(&trace, OP_KERNEL, 0, 0, 10000);
        add(&trace, OP_KERNEL, 0, 10000 - shared, 20000);
        OverlapMetrics metrics;
        EXPECT_OK(overlap_resolved(&trace, 0, 1024, &metrics, &error));
        expect_same(metrics, shared == 2048 ? (OverlapMetrics){20000, 20000, 2048, 2}
                                            : (OverlapMetrics){20000, 20000, 0, 1});
        trace_free(&trace);
    }
}

int main(void) {
    agrees_with_brute_force();
    a_coarse_clock_invents_no_overlap();
    two_ticks_are_enough();
    return 0;
}
