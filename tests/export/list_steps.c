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

static void print_step(const Step *step, IdMap *events, IdMap *buffers) {
    static const char *const directions[] = {"", " h2d", " d2h", " d2d"};
    printf("%s%s", step->in_graph ? "node " : "", op_kinds[step->kind].file_word);
    if (step->stream != NONE)
        printf(" stream=%d", step->stream);
    if (step->event != NONE)
        printf(" event=%d", id_map_add(events, (IdKey){{step->event}}));
    if (step->buffer != NONE)
        printf(" buffer=%d", id_map_add(buffers, (IdKey){{step->buffer}}));
    if (step->kind == OP_KERNEL)
        printf(" blocks=%d threads=%d smem=%d", step->blocks, step->threads, step->shared_bytes);
    if (step->kind == OP_KERNEL || step->kind == OP_CALLBACK || step->kind == OP_HOST_WORK)
        printf(" ns=%lld", (long long)step->ns);
    if (step->bytes > 0 && step->kind != OP_FREE)
        printf(" bytes=%lld", (long long)step->bytes);
    printf("%s%s%s\n", directions[step->direction], step->pageable ? " pageable" : "",
           step->cold ? " cold" : "");
    if (step->kind == OP_COPY || step->kind == OP_MEMSET)
        printf("timing event stream=%d\n", step->stream);
}

static void print_scenario(const Scenario *scenario) {
    IdMap events = {0};
    IdMap buffers = {0};
    for (size_t i = 0; i < scenario->env.count; i++)
        printf("env %s=%s\n", scenario->env.items[i].key, scenario->env.items[i].value);
    for (size_t s = 1; s < scenario->streams.count; s++)
        printf("stream nonblocking=%d high=%d\n", scenario->flags[s].nonblocking,
               scenario->flags[s].priority < 0);
    for (int thread = 0; thread < (int)scenario->threads.count; thread++) {
        bool started = thread == 0;
        for (size_t i = 0; i < scenario->steps.count; i++) {
            if (scenario->steps.items[i].thread != thread)
                continue;
            if (!started)
                puts("thread");
            started = true;
            print_step(&scenario->steps.items[i], &events, &buffers);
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
