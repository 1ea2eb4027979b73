
#include "check.h"
#include "overlap.h"

#include <math.h>

static Error error;

static Op kernel(int64_t returned_ns, int64_t start_ns, int64_t end_ns) {
    Op op = op_of_kind(OP_KERNEL);
    op.device = 0;
    op.call_start_ns = op.call_end_ns = returned_ns;
    op.start_ns = start_ns;
    op.end_ns = end_ns;
    return op;
}

static void a_late_launch_is_the_hosts_and_a_queued_one_the_gpus(void) {
    const Op ops[] = {kernel(0, 2 * US, 100 * US), kernel(4 * US, 105 * US, 110 * US),
                      kernel(200 * US, 202 * US, 203 * US), kernel(202 * US, 204 * US, 205 * US)};
    Trace trace = {0};
    double gap = 0;
    EXPECT_OK(median_gap(&trace, &gap, &error));
    EXPECT(isnan(gap));
    for (int i = 0; i < COUNT_OF(ops); i++)
        EXPECT_OK(trace_add(&trace, &ops[i], &error));
    IdleSplit split = split_idle_time(&trace, 2 * US);
    EXPECT(split.busy_ns == 105 * US && split.gpu_gaps_ns == 8 * US &&
           split.host_wait_ns == 90 * US);
    EXPECT_OK(median_gap(&trace, &gap, &error));
    EXPECT_EQUAL(gap, 5 * US);
    trace_free(&trace);
}

static void the_parts_add_up_to_the_span(void) {
    for (int round = 0; round < 200; round++) {
        Trace trace = {0};
        for (int64_t now = 0, n = 1 + random_below(30); n > 0; n--) {
            int64_t start = now + random_below(9 * US);
            now = start + random_below(50 * US);
            Op op = kernel(start - random_below(60 * US), start, now);
            EXPECT_OK(trace_add(&trace, &op, &error));
        }
        OverlapMetrics metrics;
        EXPECT_OK(overlap_exact(&trace, 0, &metrics, &error));
        IdleSplit split = split_idle_time(&trace, 1500);
        EXPECT(split.busy_ns == metrics.busy_ns && split.gpu_gaps_ns >= 0 &&
               split.host_wait_ns >= 0);
        EXPECT_EQUAL(split.busy_ns + split.gpu_gaps_ns + split.host_wait_ns, metrics.span_ns);
        trace_free(&trace);
    }
}

static void turns_give_gap_period_and_share(void) {
    const uint64_t origin = 1700000000000000001U;
    RunIntervals turns = {.count = 1, .starts = {origin}, .ends = {origin + 200}};
    Gaps gaps = gaps_between(&turns);
    EXPECT(gaps.count == 0 && isnan(gaps.gap_ns) && isnan(gaps.period_ns) && gaps.lost_share == 0);
    for (; turns.count < 5; turns.count++) {
        turns.starts[turns.count] = turns.ends[turns.count - 1] + 250;
        turns.ends[turns.count] = turns.starts[turns.count] + 200;
    }
    gaps = gaps_between(&turns);
    EXPECT(gaps.count == 4 && gaps.gap_ns == 250 && gaps.period_ns == 450 &&
           gaps.lost_share == 0.5);

    Trace trace = {0};
    Op whole = kernel(0, 10, 2010);
    EXPECT_OK(trace_add_intervals(&trace, &whole, origin + 30, &turns, &error));
    EXPECT(trace.op_count == 5 && trace.ops[0].start_ns == -20 && trace.ops[4].end_ns == 1980);
    EXPECT(trace_call(&trace, 0) == trace.ops && !trace_call(&trace, 1));
    trace_free(&trace);
}

int main(void) {
    a_late_launch_is_the_hosts_and_a_queued_one_the_gpus();
    the_parts_add_up_to_the_span();
    turns_give_gap_period_and_share();
    return 0;
}
