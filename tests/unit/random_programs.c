/* Seeded loops with ranges, whose traces lack some fields. The figures must still fit together. */
#include "causes/program.h"

enum { PROGRAMS = 800, MAX_STEP = 8, MAX_DEPTH = 4 };

typedef struct {
    int64_t action, stream, ns;
} Statement;

static void run_statement(Statement s) {
    static const char *const names[] = {"ProfilerStep#3", "step 1", "aten::mm", "a.py(1): f"};
    int stream = (int)s.stream;
    if (s.action < 4)
        kernel(stream, s.action ? "gemm" : "ncclKernel_AllReduce", s.ns, s.ns % 3000);
    else if (s.action == 4)
        copy(stream, s.ns % 2 ? COPY_H2D : COPY_D2H, s.ns,
             stream ? MEMORY_PINNED : MEMORY_PAGEABLE);
    else if (s.action == 5)
        wait_in(stream ? OP_SYNC : OP_FREE, stream ? "cudaDeviceSynchronize" : "cudaFree");
    else if (s.action == 6)
        unlinked_wait(stream, (stream + 1) % STREAMS);
    else if (s.action == 7)
        call(OP_CALL, "cuModuleLoadData", s.ns);
    else if (s.action == 8)
        program.thread = stream % 2;
    else if (s.action == 9 && program.depth > 1)
        pop();
    else if (s.action == 10 && program.depth < MAX_DEPTH)
        push((RangeKind)MAX(stream, RANGE_ANNOTATION), names[stream]);
    else
        host(s.ns);
}

static void run_random_loop(void) {
    Statement step[MAX_STEP];
    int64_t length = 1 + random_below(MAX_STEP);
    for (int i = 0; i < length; i++)
        step[i] = (Statement){random_below(12), random_below(STREAMS),
                              1 + random_below(random_below(2) ? 30 * US : 30 * MS)};
    bool annotated = random_below(2);
    for (int64_t n = random_below(12); n > 0; n--) {
        push(annotated ? RANGE_ANNOTATION : RANGE_FRAME, "step");
        for (int i = 0; i < length; i++)
            run_statement(step[i]);
        while (program.depth > 0)
            pop();
    }
}

static void forget_a_field(Op *op) {
    int64_t *fields[] = {&op->stream, &op->thread,  &op->correlation, &op->process,
                         &op->blocks, &op->threads, &op->bytes};
    int64_t n = random_below(COUNT_OF(fields) + 2);
    if (n < COUNT_OF(fields))
        *fields[n] = UNKNOWN;
    else if (n == COUNT_OF(fields))
        op->call_start_ns = op->call_end_ns = UNKNOWN;
    else
        op->start_ns = op->end_ns = UNKNOWN;
}

static void expect_consistent(const Device *device) {
    const Phase *window = &device->window;
    const Breakdown *time = &device->window_breakdown;
    EXPECT(device->work.from_ns <= window->work.from_ns &&
           window->work.from_ns <= window->work.to_ns && window->work.to_ns <= device->work.to_ns);
    EXPECT(window->q1_ns <= window->median_ns && window->median_ns <= window->q3_ns);
    EXPECT(time->idle_ns >= 0 && time->exposed_communication_ns <= time->communication_ns);
    EXPECT_EQUAL(time->compute_ns + time->exposed_communication_ns + time->exposed_copy_ns +
                     time->idle_ns,
                 window->length_ns);
    for (int c = 0; c < device->explanation.cost_count; c++) {
        const Cost *cost = &device->explanation.costs[c];
        int64_t placed_ns = 0;
        for (int p = 0; p < cost->where_count; p++)
            placed_ns += cost->where[p].ns;
        EXPECT(placed_ns <= cost->cost_ns && cost->cost_ns <= window->length_ns);
    }
}

int main(void) {
    int loops = 0;
    for (int round = 0; round < PROGRAMS; round++) {
        begin_program();
        for (int64_t n = 1 + random_below(3); n > 0; n--)
            run_random_loop();
        for (size_t i = 0; i < program.trace.op_count; i++)
            if (random_below(20) < round % 4)
                forget_a_field(&program.trace.ops[i]);
        kernel(0, "last", US, SMALL_GRID);
        expect_consistent(explained());
        loops += overview.devices[0].window.iterations > 0;
        if (run_explainer(false, "step"))
            expect_consistent(&overview.devices[0]);
        else
            EXPECT_CONTAINS(error.message, "range");
    }
    EXPECT(loops > PROGRAMS / 2);
    return 0;
}
