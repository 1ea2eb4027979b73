/* Causes, places and advice in traces as `record` has them: a frame for each call, and no
 * operators. */
#include "causes/program.h"

static void from(const char *line, const Op *made) {
    Op range = *made;
    range.name = line;
    range.start_ns = made->call_start_ns;
    range.end_ns = made->call_end_ns;
    EXPECT_OK(trace_add_range(&program.trace, RANGE_FRAME, &range, &error));
}

static void a_gap_before_an_upload_gets_workers(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        host(5 * MS);
        from("train.py(9): epoch", copy(0, COPY_H2D, MIB, MEMORY_PINNED));
        from("train.py(10): epoch", kernel(0, "at::native::gelu", MS, FULL_GRID));
    }
    const Cost *cost = main_cost("host-work");
    EXPECT_TEXT(cost->where[0].name.s, "before train.py(9): epoch");
    EXPECT_CONTAINS(cost->fix, "num_workers");
}

static void ranges_that_count_up_are_one_place(void) {
    for (int with_line = 0; with_line <= 1; with_line++) {
        begin_program();
        for (int i = 0; i < 100; i++) {
            push(RANGE_ANNOTATION, text("load %d", i).s);
            host(US);
            push(with_line ? RANGE_FRAME : RANGE_OPERATOR, "data.py(7): resize");
            host(with_line ? 3 * MS : 0);
            pop();
            host(with_line ? 0 : 3 * MS);
            pop();
            kernel(0, "forward", MS, FULL_GRID);
            kernel(0, "backward", MS, FULL_GRID);
        }
        EXPECT_TEXT(main_cost("host-work")->where[0].name.s,
                    with_line ? "data.py(7): resize, range 'load'" : "load");
    }
}

static void without_operators_dispatch_is_launching(void) {
    begin_program();
    for (int i = 0; i < 100; i++) {
        host(40 * US);
        from("rnn.py(5): step", kernel(0, "gemv", 3 * US, SMALL_GRID));
    }
    EXPECT_TEXT(main_cost("launch-rate")->where[0].name.s, "gemv in rnn.py(5): step");
    EXPECT(!cost_of(explained(), CAUSE_HOST_WORK));
}

static void the_dispatch_of_an_item_belongs_to_its_sync(void) {
    begin_program();
    for (int i = 0; i < 200; i++) {
        if (i % 20 == 0)
            kernel(0, "at::native::topk", 50 * US, FULL_GRID);
        host(30 * US);
        copy(0, COPY_D2H, 4, MEMORY_PINNED);
        sync_device();
    }
    EXPECT_CONTAINS(main_cost("host-sync")->fix, ".item()");
}

static void a_sync_comes_before_the_launches_that_it_keeps_from_a_graph(void) {
    begin_program();
    for (int i = 0; i < 400; i++) {
        host(20 * US);
        kernel(0, "at::native::index", 3 * US, SMALL_GRID);
        if (i % 2 == 0)
            continue;
        host(20 * US);
        copy(0, COPY_D2H, 4, MEMORY_PINNED);
        sync_device();
    }
    int64_t sync_ns = main_cost("host-sync")->cost_ns;
    const Cost *launches = cost_of(explained(), CAUSE_LAUNCH_RATE);
    EXPECT(launches && launches->cost_ns > sync_ns);
}

static void a_line_that_waits_while_others_launch_is_a_place(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        program.thread = 0;
        kernel(0, "first", MS, FULL_GRID);
        int64_t start_ns = program.now_ns;
        program.thread = 1;
        host(US);
        kernel(1, "second", 10 * US, SMALL_GRID);
        kernel(1, "third", 10 * US, SMALL_GRID);
        kernel(1, "fourth", 10 * US, SMALL_GRID);
        program.thread = 0;
        program.now_ns = start_ns;
        Op *free_call = wait_in(OP_FREE, "cudaFree");
        program.now_ns = free_call->call_end_ns += 2 * MS;
        from("scan.cu(9): worker", free_call);
        kernel(0, "last", 10 * US, SMALL_GRID);
    }
    const Cost *cost = cost_of(explained(), CAUSE_IMPLICIT_SYNC);
    EXPECT(cost && cost->where_count > 0);
    EXPECT_TEXT(cost->where[0].name.s, "cudaFree in scan.cu(9): worker");
}

static void a_graph_that_is_built_each_time_is_a_slow_call(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        call(OP_CALL, "cudaStreamBeginCapture", US);
        for (int k = 0; k < 20; k++)
            call(OP_CALL, "cudaLaunchKernel", US);
        call(OP_CALL, "cudaStreamEndCapture", US);
        call(OP_CALL, "cudaGraphInstantiate", 25 * US);
        call(OP_GRAPH_LAUNCH, "cudaGraphLaunch", 50 * US);
        kernel(0, "after", 5 * US, SMALL_GRID);
    }
    const Cost *cost = main_cost("slow-call");
    EXPECT_TEXT(cost->where[0].name.s, "cudaGraphInstantiate");
    EXPECT_CONTAINS(cost->fix, "Instantiate the graph once");
}

static void wait_for(int stream, int other, const char *line) {
    Op *record = call(OP_EVENT_RECORD, "cudaEventRecord", US);
    record->stream = other;
    record->event = other;
    record->device = 0;
    Op *wait = call(OP_EVENT_WAIT, "cudaStreamWaitEvent", US);
    wait->stream = stream;
    wait->event = other;
    wait->device = 0;
    from(line, wait);
    program.free_ns[stream] = MAX(program.free_ns[stream], program.free_ns[other]);
}

static void the_wait_for_a_buffer_is_named_and_not_that_for_data(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        wait_for(0, 1, "video.cu(3): render");
        kernel(0, "render", 2 * MS, FULL_GRID);
        wait_for(1, 0, "video.cu(8): download");
        copy(1, COPY_D2H, 20 * MIB, MEMORY_PINNED);
    }
    const Cost *cost = main_cost("event-wait");
    EXPECT_TEXT(cost->where[0].name.s, "cudaStreamWaitEvent in video.cu(3): render");
    EXPECT_CONTAINS(cost->fix, "two buffers");
}

static void a_function_of_the_program_chooses_no_advice(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        from("io.cu(4): LoadImage", call(OP_CALL, "cudaMemGetInfo", MS));
        kernel(0, "transform", 100 * US, FULL_GRID);
    }
    const Cost *cost = main_cost("slow-call");
    EXPECT_TEXT(cost->where[0].name.s, "cudaMemGetInfo in io.cu(4): LoadImage");
    EXPECT_CONTAINS(cost->fix, "keep its result");
}

/* cuBLAS records an event between the copy of a result and its sync. */
static void a_scalar_that_is_waited_for_is_a_sync(void) {
    begin_program();
    for (int i = 0; i < 20; i++) {
        kernel(0, "dot", 20 * US, FULL_GRID);
        from("cg.cu(8): dot", copy(0, COPY_D2H, 8, MEMORY_PAGEABLE));
        call(OP_EVENT_RECORD, "cudaEventRecord", US);
        from("cg.cu(8): dot", wait_in(OP_SYNC, "cudaDeviceSynchronize"));
    }
    EXPECT_CONTAINS(main_cost("host-sync")->fix, "Keep that value on the GPU");
    EXPECT(!cost_of(explained(), CAUSE_PAGEABLE_COPY));
}

static void staging_belongs_to_a_pageable_copy(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        program.free_ns[0] = program.now_ns + 400 * US;
        copy(0, COPY_H2D, 4 * MIB, MEMORY_PAGEABLE);
        kernel(0, "transform", 20 * US, FULL_GRID);
    }
    main_cost("pageable-copy");
    EXPECT(!cost_of(explained(), CAUSE_UNKNOWN));
}

static void work_in_the_default_stream_is_named_and_not_what_waited(void) {
    begin_program();
    for (int s = 0; s < 3; s++) {
        Op *stream = call(OP_STREAM_CREATE, "", US);
        stream->device = 0;
        stream->stream = s;
        stream->stream_type = s == 0 ? STREAM_LEGACY : STREAM_BLOCKING;
    }
    for (int i = 0; i < 20; i++) {
        program.free_ns[1 + i % 2] = program.free_ns[0];
        program.free_ns[0] = kernel(1 + i % 2, "filter", MS, SMALL_GRID)->end_ns;
        from("sonar.cu(7): ping", kernel(0, "gemv", 10 * US, SMALL_GRID));
    }
    EXPECT_TEXT(main_cost("default-stream")->where[0].name.s, "gemv in sonar.cu(7): ping");
}

static void a_backward_pass_is_placed_where_the_main_thread_waits(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        for (int k = 0; k < 10; k++)
            from("train.py(5): forward", kernel(0, "at::native::add", US, SMALL_GRID));
        push(RANGE_FRAME, "train.py(6): step");
        program.thread = 1;
        for (int k = 0; k < 30; k++) {
            host(10 * US);
            kernel(0, "at::native::mul", US, SMALL_GRID);
        }
        program.thread = 0;
        pop();
    }
    EXPECT_CONTAINS(main_cost("launch-rate")->where[0].name.s, "train.py(6): step");
}

static void a_plan_in_the_loop_comes_before_the_launches(void) {
    begin_program();
    for (int i = 0; i < 30; i++) {
        from("fft.py(3): plan", call(OP_CALL, "cuModuleLoadData", 300 * US));
        for (int k = 0; k < 10; k++) {
            host(40 * US);
            from("fft.py(4): run", kernel(0, "cupy_add", US, SMALL_GRID));
        }
    }
    EXPECT(main_cost("slow-call")->cost_ns < cost_of(explained(), CAUSE_LAUNCH_RATE)->cost_ns);
}

static void the_time_to_trace_a_graph_is_not_the_programs(void) {
    begin_program();
    for (int i = 0; i < 10; i++) {
        int64_t launch = call(OP_GRAPH_LAUNCH, "cudaGraphLaunch", MS)->correlation;
        int64_t now_ns = program.now_ns;
        for (int k = 0; k < 100; k++) {
            Op *node = kernel(0, "step", 20 * US, SMALL_GRID);
            node->correlation = launch;
            node->call_start_ns = node->call_end_ns = UNKNOWN;
        }
        program.now_ns = now_ns;
        sync_device();
    }
    const Device *device = explained();
    EXPECT(!cost_of(device, CAUSE_LAUNCH_RATE));
    EXPECT(misses(device, "What launching the graphs takes untraced"));
}

int main(void) {
    a_backward_pass_is_placed_where_the_main_thread_waits();
    a_plan_in_the_loop_comes_before_the_launches();
    the_time_to_trace_a_graph_is_not_the_programs();
    a_gap_before_an_upload_gets_workers();
    ranges_that_count_up_are_one_place();
    without_operators_dispatch_is_launching();
    the_dispatch_of_an_item_belongs_to_its_sync();
    a_sync_comes_before_the_launches_that_it_keeps_from_a_graph();
    a_line_that_waits_while_others_launch_is_a_place();
    a_graph_that_is_built_each_time_is_a_slow_call();
    the_wait_for_a_buffer_is_named_and_not_that_for_data();
    a_function_of_the_program_chooses_no_advice();
    a_scalar_that_is_waited_for_is_a_sync();
    staging_belongs_to_a_pageable_copy();
    work_in_the_default_stream_is_named_and_not_what_waited();
    return 0;
}
