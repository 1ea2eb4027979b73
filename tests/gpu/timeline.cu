/* The timing helper on a real GPU. With an argument, under a timer coarsened to that tick. */
#include "gpu/timeline.h"

#include "check.h"
#include "gpu/clock.h"
#include "gpu/device.h"
#include "gpu/kernels.cuh"

#define EXPECT_CUDA(call) EXPECT_EQUAL(call, cudaSuccess)

static Gpu gpu;
static Error error;
static cudaStream_t stream[2];

static OverlapMetrics end(Trace *trace) {
    OverlapMetrics metrics = {};
    trace_free(trace);
    EXPECT_OK(timeline_end(trace, &error));
    EXPECT_OK(overlap_resolved(trace, 0, gpu.tick_ns, &metrics, &error));
    return metrics;
}

static void launch(int s, int64_t ns) {
    spin<<<1, 32, 0, stream[s]>>>(PROBE(spin, 1, stream[s]), ns);
    launched();
}

static void kernels_lie_between_their_launch_and_the_sync(Trace *trace) {
    double uncertainties[51];
    double overshoots[51];
    for (int i = 0; i < COUNT_OF(uncertainties); i++) {
        EXPECT_OK(timeline_begin(&error));
        launch(0, 20 * US);
        end(trace);
        EXPECT(parse_number(pairs_get(&trace->meta, "clock_uncertainty_ns"), &uncertainties[i]));
        const Op *kernel = trace_work(trace, 0);
        const Op *sync = &trace->ops[trace->op_count - 1];
        int64_t slack = (int64_t)uncertainties[i] + gpu.tick_ns;
        EXPECT(kernel->call_start_ns == 0 && kernel->start_ns >= -slack);
        EXPECT(sync->kind == OP_SYNC && kernel->end_ns <= sync->call_end_ns + slack);
        overshoots[i] = (double)(kernel->end_ns - kernel->start_ns - 20 * US);
    }
    EXPECT_WITHIN(quantile(overshoots, COUNT_OF(overshoots), 0.5), -gpu.tick_ns,
                  2 * gpu.tick_ns + 100);
    if (gpu.major == 9 && gpu.tick_ns < 100)
        EXPECT_WITHIN(quantile(uncertainties, COUNT_OF(uncertainties), 0.5), 1, 1000);
}

static void one_stream_is_serial_and_two_overlap(Trace *trace) {
    EXPECT_OK(timeline_begin(&error));
    for (int k = 0; k < 500; k++)
        launch(0, 3 * US);
    OverlapMetrics metrics = end(trace);
    EXPECT(metrics.peak == 1 && metrics.overlap_ns == 0);

    EXPECT_OK(timeline_begin(&error));
    launch(0, 20 * MS);
    launch(1, 20 * MS);
    EXPECT_EQUAL(end(trace).peak, gpu.launches_block ? 1 : 2);
    EXPECT(trace->ops[0].kind == OP_STREAM_CREATE && trace->ops[0].stream_type == STREAM_BLOCKING);
    EXPECT(trace->ops[2].stream == 2 && trace->ops[2].stream_type == STREAM_NONBLOCKING);
}

static void every_block_reports_its_shape_and_sm(Trace *trace) {
    int blocks = 3 * gpu.sm_count;
    EXPECT_OK(timeline_begin(&error));
    spin_with_registers<<<blocks, 96, 2048>>>(PROBE(spin_with_registers, blocks, 0), 100 * US);
    launched();
    end(trace);
    const Op *kernel = trace_work(trace, 0);
    EXPECT(kernel->blocks == blocks && kernel->threads == 96 && kernel->shared_bytes == 2048);
    EXPECT(kernel->stream == 0 && trace->ops[0].stream_type == STREAM_LEGACY);
    EXPECT_WITHIN(kernel->registers, 96, 255);
    EXPECT_EQUAL(trace->block_count, blocks);
    EXPECT_OK(trace_assign_slots(trace, &error));
    int sms = 1;
    for (int b = 1; b < blocks; b++)
        sms += trace->blocks[b].sm != trace->blocks[b - 1].sm;
    EXPECT_EQUAL(sms, gpu.sm_count);
}

static void fixed_work_is_not_compiled_away(Trace *trace) {
    float4 *data = NULL;
    EXPECT_CUDA(cudaMalloc((void **)&data, 4096 * sizeof *data));
    EXPECT_CUDA(cudaMemset(data, 0, 4096 * sizeof *data));
    EXPECT_OK(timeline_begin(&error));
    arithmetic<<<1, 32>>>(PROBE(arithmetic, 1, 0), 1000000);
    launched();
    read_memory<<<1, 32>>>(PROBE(read_memory, 1, 0), data, 4096, 1000000);
    launched();
    end(trace);
    /* No GPU takes a million dependent steps in less than a million cycles. */
    for (int k = 0; k < 2; k++)
        EXPECT_WITHIN(trace_work(trace, k)->end_ns - trace_work(trace, k)->start_ns, 250 * US,
                      SECOND);
    EXPECT_CUDA(cudaFree(data));
}

static void calls_and_copies_are_rows(Trace *trace) {
    const size_t bytes = 16 * MIB;
    char *host = NULL;
    char *device = NULL;
    char pageable[64] = "";
    cudaEvent_t event = NULL;
    EXPECT_CUDA(cudaMallocHost((void **)&host, bytes));
    EXPECT_CUDA(cudaMalloc((void **)&device, bytes));
    EXPECT_CUDA(cudaEventCreate(&event));
    EXPECT_OK(timeline_begin(&error));
    launch(0, 1 * MS);
    timed_copy(device, host, bytes, cudaMemcpyHostToDevice, stream[0]);
    launch(0, 1 * MS);
    timed_copy(pageable, device, sizeof pageable, cudaMemcpyDeviceToHost, stream[0]);
    EVENT_CALL(stream[0], event, cudaEventRecord(event, stream[0]));
    EVENT_CALL(stream[1], event, cudaStreamWaitEvent(stream[1], event));
    CALL(cudaFree(device));
    end(trace);
    const Op *up = trace_work(trace, 1);
    const Op *down = trace_work(trace, 3);
    EXPECT(up->direction == COPY_H2D && up->host_memory == MEMORY_PINNED && up->bytes == 16 * MIB);
    EXPECT(down->direction == COPY_D2H && down->host_memory == MEMORY_PAGEABLE);
    /* The copy's end comes from an event, and must fit between two kernels' own timestamps. */
    double slack = 0;
    EXPECT(parse_number(pairs_get(&trace->meta, "event_uncertainty_ns"), &slack));
    EXPECT(up->start_ns >= trace_work(trace, 0)->end_ns && up->end_ns > up->start_ns);
    EXPECT(up->end_ns <= trace_work(trace, 2)->start_ns + (int64_t)slack + gpu.tick_ns);
    const Op *record = trace_call(trace, 4);
    const Op *wait = trace_call(trace, 5);
    EXPECT(record->kind == OP_EVENT_RECORD && wait->kind == OP_EVENT_WAIT && wait->stream == 2);
    EXPECT(record->event != UNKNOWN && record->event == wait->event);
    EXPECT(trace_call(trace, 6)->kind == OP_FREE);
    EXPECT_TEXT(trace_call(trace, 6)->name, "cudaFree");
    EXPECT_CUDA(cudaFreeHost(host));
}

static void a_replay_shows_the_captured_kernels(Trace *trace) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    EXPECT_OK(timeline_begin_capture(&error));
    EXPECT_CUDA(cudaStreamBeginCapture(stream[0], cudaStreamCaptureModeGlobal));
    launch(0, 100 * US);
    launch(0, 300 * US);
    EXPECT_CUDA(cudaStreamEndCapture(stream[0], &graph));
    EXPECT_OK(timeline_end_capture(&error));
    EXPECT_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    for (int replay = 0; replay < 2; replay++) {
        EXPECT_OK(timeline_begin(&error));
        launch(0, 10 * US);
        STREAM_CALL(stream[0], cudaGraphLaunch(runnable, stream[0]));
        EXPECT_EQUAL(end(trace).peak, 1);
        const Op *last = trace_work(trace, 2);
        EXPECT(last && last->correlation == trace_call(trace, 1)->correlation);
        EXPECT(last->call_start_ns == UNKNOWN && last->end_ns - last->start_ns > 290 * US);
    }
    EXPECT_OK(timeline_begin(&error));
    for (int replay = 0; replay < 2; replay++)
        STREAM_CALL(stream[0], cudaGraphLaunch(runnable, stream[0]));
    EXPECT_FAILS(timeline_end(trace, &error), "one graph launch");
}

static void mistakes_are_reported(Trace *trace) {
    EXPECT_OK(timeline_begin(&error));
    CALL(cudaMemset(NULL, 0, 16));
    EXPECT_FAILS(timeline_end(trace, &error), "cudaMemset(NULL, 0, 16) failed: invalid argument");

    EXPECT_OK(timeline_begin(&error));
    spin<<<1, 2 * gpu.threads_per_block>>>(PROBE(spin, 1, 0), 0);
    launched();
    EXPECT_FAILS(timeline_end(trace, &error), "a launch or its kernel failed");

    EXPECT_OK(timeline_begin(&error));
    spin<<<4, 32>>>(PROBE(spin, 2, 0), 0);
    launched();
    EXPECT_FAILS(timeline_end(trace, &error),
                 "probed for 2 blocks, but block 0 reports a grid of 4");

    EXPECT_OK(timeline_begin(&error));
    spin<<<1, 32>>>(PROBE(spin, 1, 0), 0);
    EXPECT_FAILS(timeline_end(trace, &error), "launched() must follow");

    EXPECT_OK(timeline_begin(&error));
    spin<<<1, 32>>>(PROBE(spin, 100000000, 0), 0);
    launched();
    EXPECT_FAILS(timeline_end(trace, &error), "a timeline has room for");
}

int main(int argc, char **argv) {
    int64_t tick_ns = 0;
    EXPECT(argc == 1 || parse_time(argv[1], &tick_ns));
    int status = device_open(0, &gpu, &error);
    if (status != STATUS_DONE) {
        fprintf(stderr, "%s\n", error.message);
        return status;
    }
    EXPECT_OK(clock_open(&gpu, tick_ns, &error) && timeline_open(&gpu, 0, &error));
    EXPECT_WITHIN(gpu.tick_ns, MAX(tick_ns, 1), 2 * US);
    EXPECT_EQUAL(gpu.launches_block, getenv("CUDA_LAUNCH_BLOCKING") != NULL);
    EXPECT_CUDA(cudaStreamCreate(&stream[0]));
    EXPECT_CUDA(cudaStreamCreateWithFlags(&stream[1], cudaStreamNonBlocking));

    Trace trace = {};
    kernels_lie_between_their_launch_and_the_sync(&trace);
    one_stream_is_serial_and_two_overlap(&trace);
    every_block_reports_its_shape_and_sm(&trace);
    fixed_work_is_not_compiled_away(&trace);
    calls_and_copies_are_rows(&trace);
    a_replay_shows_the_captured_kernels(&trace);
    mistakes_are_reported(&trace);
    trace_free(&trace);
    return 0;
}
