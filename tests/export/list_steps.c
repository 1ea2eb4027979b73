/* Prints the calls that the runner would make for a scenario, thread by thread, in the words of
 * list_calls.hpp. Events and buffers are numbered as they first appear. */
#include "options.h"
#include "scenario/resource_limits.h"

#include <stdio.h>
#include <stdlib.h>

static const Gpu gpu = {.name = "H100",
                        .major = 9,
                        .sm_count = 132,
                        .warp_size = 32,
                        .threads_per_block = 1024,
                        .threads_per_sm = 2048,
                        .blocks_per_sm = 32,
                        .registers_per_sm = 65536,
                        .shared_bytes_per_sm = 233472,
                        .shared_bytes_per_block = 232448,
                        .shared_bytes_reserved = 1024};

static bool has_dependent_launch(const Scenario *scenario) {
    for (size_t i = 0; i < scenario->steps.count; i++)
        if (scenario->steps.items[i].launch == LAUNCH_DEPENDENT)
            return true;
    return false;
}

/* The buffers are those for an L2 cache of 50 MiB, and the launch bounds are the runner's. */
static void print_kernel(const Scenario *scenario, const Step *step) {
    static const char *const loads[LOAD_KINDS][2] = {[LOAD_FP32] = {"fp32", ""},
                                                     [LOAD_FP64] = {"fp64", ""},
                                                     [LOAD_TENSOR] = {"tensor", ""},
                                                     [LOAD_SHARED] = {"shared", ""},
                                                     [LOAD_L2] = {"reads", " of=8MiB"},
                                                     [LOAD_DRAM] = {"reads", " of=1024MiB"},
                                                     [LOAD_HOST] = {"writes", " of=16MiB mapped"}};
    static const int max_threads[REGISTER_STEPS] = {0, 1024, 640, 512, 384, 256};
    printf(" blocks=%d threads=%d smem=%d ns=%lld", step->blocks, step->threads, step->shared_bytes,
           (long long)step->ns);
    int wave = blocks_in_wave(step, &gpu, stream_sms(scenario, step->stream, &gpu));
    if (step->load)
        printf(" load=%s sized_with=%d%s", loads[step->load][0], MIN(step->blocks, wave),
               loads[step->load][1]);
    for (int r = 1; r < REGISTER_STEPS; r++)
        if (step->registers == register_steps[r])
            printf(" max_threads=%d", max_threads[r]);
    if (step->launch == LAUNCH_COOPERATIVE)
        printf(" cooperative");
    if (step->launch == LAUNCH_CLUSTERED)
        printf(" cluster=%d", step->cluster);
    if (step->launch == LAUNCH_DEPENDENT)
        printf(" dependent=%d", step->preamble_ns);
    if (!step->cold && has_dependent_launch(scenario))
        printf(" signals");
}

static void print_stream(const Scenario *scenario, StreamFlags flags) {
    int first_sm = flags.partition > 0;
    for (int p = 0; p < flags.partition - 1; p++)
        first_sm += scenario->partitions[p].sms;
    if (flags.partition)
        printf("sms=%d ", scenario->partitions[flags.partition - 1].sms);
    if (flags.per_thread)
        puts("stream per-thread");
    else
        printf("stream nonblocking=%d priority=%d partition=%d\n", flags.nonblocking,
               MAX(flags.priority, -5), first_sm);
}

static void print_step(const Scenario *scenario, const Step *step, IdMap *events, IdMap *buffers) {
    static const char *const directions[] = {"", " h2d", " d2h", " d2d"};
    printf("%s%s", step->in_graph ? "node " : "", op_kinds[step->kind].file_word);
    if (step->stream != NONE)
        printf(" stream=%d", step->stream);
    if (step->event != NONE)
        printf(" event=%d", id_map_add(events, (IdKey){{step->event}}));
    if (step->buffer != NONE)
        printf(" buffer=%d", id_map_add(buffers, (IdKey){{step->buffer}}));
    if (step->kind == OP_KERNEL)
        print_kernel(scenario, step);
    if (step->kind == OP_CALLBACK || step->kind == OP_HOST_WORK)
        printf(" ns=%lld", (long long)step->ns);
    if (step->bytes > 0 && step->kind != OP_FREE)
        printf(" bytes=%lld", (long long)step->bytes);
    if (step->kind == OP_MALLOC && step_uses_pool(step))
        printf(" keep=%lld", (long long)scenario->pool_keep_bytes);
    printf("%s%s%s%s\n", directions[step->direction], step->pageable ? " pageable" : "",
           step->blocking ? " blocking" : "", step->cold ? " cold" : "");
    if (step->kind == OP_COPY || step->kind == OP_MEMSET)
        printf("%stiming event stream=%d\n", step->in_graph ? "node " : "", step->stream);
}

static void print_scenario(const Scenario *scenario) {
    IdMap events = {0};
    IdMap buffers = {0};
    for (size_t i = 0; i < scenario->env.count; i++)
        printf("env %s=%s\n", scenario->env.items[i].key, scenario->env.items[i].value);
    for (size_t s = 1; s < scenario->streams.count; s++)
        print_stream(scenario, scenario->flags[s]);
    for (int thread = 0; thread < (int)scenario->threads.count; thread++) {
        bool started = thread == 0;
        for (size_t i = 0; i < scenario->steps.count; i++) {
            if (scenario->steps.items[i].thread != thread)
                continue;
            if (!started)
                puts("thread");
            started = true;
            print_step(scenario, &scenario->steps.items[i], &events, &buffers);
        }
    }
    puts("sync");
    id_map_free(&events);
    id_map_free(&buffers);
}

int main(int argc, char **argv) {
    static Scenario scenario;
    Pairs settings = {0};
    const Option options[] = {{"set", OPTION_PAIRS, &settings, 0, 0, "override a parameter"}};
    const Command command = {"list_steps", "Prints a scenario's calls.", "FILE.scn", options, 1};
    const char *file = NULL;
    char *source = NULL;
    int status = STATUS_DONE;
    int64_t totals[TOTAL_COUNT];
    Error error;
    if (options_parse(&command, argc, argv, &file, &status)) {
        if (scenario_load(file, &source, &error) &&
            scenario_parse(&scenario, file, source, &settings, &error) &&
            scenario_fit(&scenario, &gpu, FOR_PREDICT, totals, &error)) {
            print_scenario(&scenario);
        } else {
            print_line(stderr, "list_steps: %s", error.message);
            status = STATUS_USAGE;
        }
    }
    scenario_free(&scenario);
    pairs_free(&settings);
    free(source);
    return status;
}
