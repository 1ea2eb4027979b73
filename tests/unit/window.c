/* Which part of a program's trace is explained. */
#include "causes/program.h"

/* Uploads a model's weights, with much host work between them. */
static void start_up(void) {
    begin_program();
    for (int i = 0; i < 40; i++) {
        host(20 * MS);
        copy(0, COPY_H2D, MIB, MEMORY_PAGEABLE);
    }
    host(SECOND);
}

/* 12 layers and a head, for 10 ms in all. */
static void step(const char *product) {
    for (int layer = 0; layer < 12; layer++) {
        kernel(0, product, 500 * US, FULL_GRID);
        kernel(0, "attention", 200 * US, FULL_GRID);
        kernel(0, "norm", 50 * US, FULL_GRID);
    }
    kernel(0, "loss", 500 * US, FULL_GRID);
    kernel(0, "update", 462 * US, FULL_GRID);
}

static void the_loop_is_explained_and_not_the_start_up(void) {
    start_up();
    step("product");
    host(300 * MS); /* the first step compiles */
    for (int i = 0; i < 20; i++)
        step("product");
    const Device *device = explained();
    EXPECT(device->window.kind == WINDOW_PATTERN && device->phase_count == 0);
    EXPECT_EQUAL(device->window.iterations, 20);
    EXPECT_WITHIN(device->window.median_ns, 9.99 * MS, 10.01 * MS);
    EXPECT_WITHIN(length_of(device->window.typical), 29.9 * MS, 30.1 * MS);
    EXPECT_WITHIN(device->start_up.length_ns, 2.0 * SECOND, 2.2 * SECOND);
    EXPECT_TEXT(main_cause_of(device), "gpu-bound");
    EXPECT_TEXT(device->window_breakdown.top_kernels[0].name, "product");
    EXPECT_EQUAL(device->window_breakdown.top_kernels[0].count, 240);
    EXPECT_EQUAL(device->breakdown.top_kernels[0].count, 252);
    EXPECT(device->metrics.span_ns > 2 * SECOND);
    EXPECT_OK(run_explainer(true, NULL));
    EXPECT_TEXT(main_cause_of(&overview.devices[0]), "host-work");
}

static void iterations_need_not_be_equal(void) {
    start_up();
    for (int i = 0; i < 30; i++) {
        for (int k = 0; k < 20; k++)
            kernel(0, text("operator %d", k).s, 100 * US, FULL_GRID);
        kernel(0, text("product for shape %d", (int)random_below(5)).s, MS, FULL_GRID);
        if (random_below(4) == 0)
            copy(0, COPY_D2H, 4, MEMORY_PINNED);
    }
    EXPECT_WITHIN(explained()->window.iterations, 28, 30);
}

static void stalls_that_recur_belong_to_the_loop(void) {
    start_up();
    for (int i = 0; i < 40; i++) {
        host(i % 8 == 0 ? 200 * MS : 0);
        step("product");
    }
    const Device *device = explained();
    EXPECT(device->window.length_ns > 800 * MS);
    EXPECT_TEXT(main_cause_of(device), "host-work");
}

static void each_phase_is_found(void) {
    start_up();
    for (int i = 0; i < 30; i++)
        step("product");
    sync_device();
    host(50 * MS);
    for (int i = 0; i < 25; i++) {
        kernel(0, "evaluate", 3 * MS, FULL_GRID);
        kernel(0, "score", MS, FULL_GRID);
    }
    const Device *device = explained();
    EXPECT(device->window.iterations == 30 && device->phase_count == 1);
    EXPECT_EQUAL(device->phases[0].iterations, 25);
    EXPECT_WITHIN(device->phases[0].median_ns, 4 * MS, 4.01 * MS);
}

static void annotated_steps(const char *format) {
    start_up();
    for (int i = 0; i < 3; i++)
        step("product");
    sync_device();
    for (int i = 0; i < 6; i++) {
        push(RANGE_ANNOTATION, text("%s%d", format, 5 + i).s);
        push(RANGE_ANNOTATION, "load");
        host(2 * MS);
        pop();
        push(RANGE_ANNOTATION, "model");
        step("product");
        sync_device();
        pop();
        push(RANGE_ANNOTATION, "metrics");
        for (int k = 0; k < 4; k++) {
            host(MS);
            kernel(0, "accuracy", 10 * US, SMALL_GRID);
        }
        pop();
        pop();
    }
}

static void ranges_come_before_the_pattern(void) {
    annotated_steps("ProfilerStep#");
    EXPECT(explained()->window.kind == WINDOW_STEPS && explained()->window.iterations == 6);
    annotated_steps("step ");
    const Phase *window = &explained()->window;
    EXPECT(window->kind == WINDOW_RANGES && window->iterations == 6);
    EXPECT_TEXT(window->range, "step 5");
    EXPECT_WITHIN(window->median_ns, 16 * MS, 16.1 * MS);
}

static void named_ranges_have_their_own_causes(void) {
    annotated_steps("step ");
    EXPECT_OK(run_explainer(false, "model"));
    EXPECT_TEXT(main_cause_of(&overview.devices[0]), "gpu-bound");
    EXPECT_WITHIN(overview.devices[0].window.length_ns, 60 * MS, 60.1 * MS);
    EXPECT_OK(run_explainer(false, "metrics"));
    const Device *device = &overview.devices[0];
    EXPECT_TEXT(main_cause_of(device), "host-work");
    EXPECT_WITHIN(device->explanation.costs[0].cost_ns, 22 * MS, 24 * MS);
    EXPECT_TEXT(device->window_breakdown.top_kernels[0].name, "accuracy");
    EXPECT_OK(run_explainer(false, "step"));
    EXPECT_EQUAL(overview.devices[0].window.iterations, 6);
    EXPECT_OK(run_explainer(false, "step 7"));
    EXPECT_EQUAL(overview.devices[0].window.iterations, 1);
    EXPECT_FAILS(run_explainer(false, "load"),
                 "no work is launched inside the ranges named 'load'");
    EXPECT_FAILS(run_explainer(false, "forward"),
                 "There are: 'load', 'model', 'metrics', 'step 5'");
    start_up();
    EXPECT_FAILS(run_explainer(false, "step"), "this has none");
}

static void two_kernels_with_a_sync(void) {
    kernel(0, "first", 2 * MS, SMALL_GRID);
    sync_device();
    kernel(1, "second", 2 * MS, SMALL_GRID);
    sync_device();
}

static void an_idle_lead_and_tail_hide_no_cause(void) {
    begin_program();
    copy(0, COPY_H2D, 4 * KIB, MEMORY_PINNED);
    host(100 * MS);
    two_kernels_with_a_sync();
    host(50 * MS);
    copy(0, COPY_D2H, 4 * KIB, MEMORY_PINNED);
    const Device *device = explained();
    EXPECT(device->window.kind == WINDOW_TRIMMED && device->window.length_ns < 5 * MS);
    EXPECT_TEXT(main_cause_of(device), "host-sync");
    /* A scenario or an experiment has no start-up. */
    for (size_t i = 0; i < program.trace.op_count; i++)
        program.trace.ops[i].timing = TIMED_BY_MODEL;
    EXPECT(explained()->window.kind == WINDOW_WHOLE);
    EXPECT_TEXT(main_cause_of(explained()), "host-work");
    /* Idle time between equal parts of the work is the program's. */
    begin_program();
    kernel(0, "first", MS, SMALL_GRID);
    host(10 * MS);
    kernel(1, "second", MS, SMALL_GRID);
    EXPECT(explained()->window.kind == WINDOW_WHOLE);
}

/* The rest of the program is launch-bound, and the ranges' kernels are queued long before. */
static void named_ranges_get_no_cause_of_the_rest(void) {
    begin_program();
    for (int i = 0; i < 6; i++) {
        host(50 * MS);
        kernel(0, "backward", 30 * MS, FULL_GRID);
        push(RANGE_ANNOTATION, "optimizer");
        for (int k = 0; k < 100; k++) {
            host(30 * US);
            kernel(0, "add", 3 * US, SMALL_GRID);
        }
        pop();
    }
    EXPECT_OK(run_explainer(false, "optimizer"));
    EXPECT_EQUAL(overview.devices[0].explanation.cost_count, 0);
}

static void what_follows_the_loop_is_summed_up(void) {
    begin_program();
    for (int i = 0; i < 40; i++)
        kernel(0, "step", MS, FULL_GRID);
    host(SECOND);
    kernel(0, "result", 2 * MS, FULL_GRID);
    const Device *device = explained();
    EXPECT_WITHIN(device->rest.length_ns, 0.95 * SECOND, SECOND);
    EXPECT_EQUAL(device->rest.busy_ns, 2 * MS);
}

static void a_first_run_is_a_warm_up(int64_t stall_ns, int64_t kernel_ns) {
    begin_program();
    for (int run = 0; run < 2; run++) {
        for (int k = 0; k < 6; k++) {
            host(run == 0 ? stall_ns : 0);
            kernel(0, text("stage %d", k).s, kernel_ns, FULL_GRID);
        }
    }
    EXPECT_TEXT(main_cause_of(explained()), "gpu-bound");
}

static void a_half_empty_last_wave_leaves_room(void) {
    const int64_t wave = 1056; /* 8 blocks on each of 132 SMs */
    const int64_t blocks[] = {wave + wave / 2, wave + wave * 3 / 4, 9 * wave + 1};
    const char *expected[] = {"single-stream", "gpu-bound", "gpu-bound"};
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        begin_program();
        kernel(0, "first", MS, blocks[i]);
        kernel(0, "second", MS, blocks[i]);
        EXPECT_TEXT(main_cause_of(explained()), expected[i]);
    }
}

static void a_burst_of_one_kernel_is_one_iteration(void) {
    begin_program();
    for (int i = 0; i < 40; i++) {
        host(i % 4 == 0 ? 5 * MS : 0);
        kernel(0, "same", 50 * US, SMALL_GRID);
    }
    EXPECT_EQUAL(explained()->window.iterations, 10);
}

static void a_few_slow_rounds_of_set_up_are_not_the_loop(void) {
    begin_program();
    for (int i = 0; i < 5; i++) {
        call(OP_MALLOC, "cudaHostAlloc", 10 * MS);
        kernel(0, "fill", 10 * US, FULL_GRID);
        copy(0, COPY_D2H, MIB, MEMORY_PINNED);
    }
    for (int i = 0; i < 40; i++) {
        kernel(0, "attend", 300 * US, FULL_GRID);
        kernel(0, "project", 200 * US, FULL_GRID);
    }
    EXPECT_WITHIN(explained()->window.iterations, 39, 40);
}

static void the_loop_that_makes_the_data_is_not_the_program(int64_t round_ns) {
    begin_program();
    for (int i = 0; i < 12; i++) {
        kernel(0, "random", 100 * US, FULL_GRID);
        copy(0, COPY_D2H, MIB, MEMORY_PAGEABLE);
        host(round_ns);
    }
    for (int i = 0; i < 15; i++)
        step("product");
    const Device *device = explained();
    EXPECT_TEXT(device->window_breakdown.top_kernels[0].name, "product");
    EXPECT_EQUAL(device->phase_count, 1);
}

static void what_a_later_loop_uploads_was_only_made_for_it(bool in_one_copy) {
    begin_program();
    for (int i = 0; i < 12; i++) {
        kernel(0, "random", MS, FULL_GRID);
        if (!in_one_copy)
            copy(0, COPY_D2H, MIB, MEMORY_PAGEABLE);
        host(10 * MS);
    }
    if (in_one_copy)
        copy(0, COPY_D2H, 12 * MIB, MEMORY_PAGEABLE);
    for (int i = 0; i < 12; i++) {
        copy(0, COPY_H2D, MIB, MEMORY_PINNED);
        kernel(0, "fit", MS, FULL_GRID);
    }
    EXPECT_TEXT(explained()->window_breakdown.top_kernels[0].name, "fit");
}

static void a_graph_that_is_launched_twice_is_the_program(void) {
    begin_program();
    for (int i = 0; i < 1000; i++) {
        kernel(0, i % 2 ? "add" : "multiply", US, SMALL_GRID);
        host(10 * US);
    }
    for (int run = 0; run < 2; run++) {
        int64_t launch = call(OP_GRAPH_LAUNCH, "cudaGraphLaunch", CALL_NS)->correlation;
        int64_t now_ns = program.now_ns;
        for (int i = 0; i < 100; i++) {
            Op *node = kernel(0, i % 2 ? "add" : "multiply", 100 * US, FULL_GRID);
            node->correlation = launch;
            node->call_start_ns = node->call_end_ns = UNKNOWN;
        }
        program.now_ns = now_ns;
        sync_device();
    }
    EXPECT_TEXT(main_cause_of(explained()), "gpu-bound");
}

static void a_first_iteration_that_is_long_but_never_idle_is_warm_up(void) {
    begin_program();
    for (int i = 0; i < 8; i++) {
        push(RANGE_ANNOTATION, "frame");
        kernel(0, "focus", i == 0 ? 50 * MS : 10 * MS, FULL_GRID);
        kernel(0, "store", MS, FULL_GRID);
        pop();
    }
    EXPECT_EQUAL(explained()->window.iterations, 7);
}

static void first_uses_late_in_a_first_pass_are_warm_up(void) {
    begin_program();
    for (int i = 0; i < 64; i++) {
        for (int k = 0; k < 6; k++)
            kernel(0, text("operator %d", k).s, 500 * US, FULL_GRID);
        if (i == 31)
            host(180 * MS);
        if (i % 32 == 31)
            kernel(0, "head", 50 * US, FULL_GRID);
    }
    const Device *device = explained();
    EXPECT_WITHIN(device->window.iterations, 30, 32);
    EXPECT_TEXT(main_cause_of(device), "gpu-bound");
}

static void bursts_of_launches_make_one_iteration(void) {
    begin_program();
    for (int i = 0; i < 12 * 20; i++)
        kernel(0, i / 6 % 2 ? "reduce" : "simulate", 100 * US, SMALL_GRID);
    EXPECT_WITHIN(explained()->window.iterations, 19, 20);
}

int main(void) {
    a_few_slow_rounds_of_set_up_are_not_the_loop();
    bursts_of_launches_make_one_iteration();
    the_loop_that_makes_the_data_is_not_the_program(20 * MS);
    the_loop_that_makes_the_data_is_not_the_program(60 * MS);
    what_a_later_loop_uploads_was_only_made_for_it(false);
    what_a_later_loop_uploads_was_only_made_for_it(true);
    a_graph_that_is_launched_twice_is_the_program();
    a_first_iteration_that_is_long_but_never_idle_is_warm_up();
    first_uses_late_in_a_first_pass_are_warm_up();
    the_loop_is_explained_and_not_the_start_up();
    iterations_need_not_be_equal();
    stalls_that_recur_belong_to_the_loop();
    each_phase_is_found();
    ranges_come_before_the_pattern();
    named_ranges_have_their_own_causes();
    an_idle_lead_and_tail_hide_no_cause();
    named_ranges_get_no_cause_of_the_rest();
    what_follows_the_loop_is_summed_up();
    a_first_run_is_a_warm_up(30 * MS, MS);
    a_first_run_is_a_warm_up(18 * MS, 10 * MS);
    a_half_empty_last_wave_leaves_room();
    a_burst_of_one_kernel_is_one_iteration();
    return 0;
}
