/* A scenario and a profile, as a predicted trace. */
#include "model.h"

#include "scenario/resource_limits.h"

#include <stdlib.h>

int predict_trace(Scenario *scenario, const char *gpu, Trace *trace, Error *error) {
    Profile profile;
    int64_t totals[TOTAL_COUNT];
    if (!profile_read(&profile, gpu, scenario, error) ||
        !scenario_fit(scenario, &profile.gpu, &predict_limits, totals, error))
        return STATUS_USAGE;
    Origin origin = {
        .predicted = true, .registers = UNKNOWN, .high_priority = 1 - profile.priority_levels};
    Times *times = unknown_times(scenario);
    bool ok = (times || OUT_OF_MEMORY(error)) && model_predict(scenario, &profile, times, error) &&
              pairs_set(&trace->meta, "source", "predicted", error) &&
              describe_gpu(&profile.gpu, &trace->meta, error) &&
              pairs_set_all(&trace->meta, &scenario->env, error) &&
              outcome_to_trace(scenario, times, origin, trace, error);
    free(times);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

int model_caveats(const Scenario *scenario, const char *notes[MAX_CAVEATS]) {
    static const char *const all[] = {
        "Host threads: their calls interleave differently in each run.",
        "Pageable copies: their rate varies with size, and the profile has one.",
        "Graphs: all branches that are ready run at once, however many there are.",
        "Memsets and d2d copies: each takes one block's place and has all the memory's bandwidth.",
        "malloc and free: there is one cost for small buffers and one for large, and both vary.",
        "Host functions: the time that their thread takes to wake varies widely.",
        "Grids of very short blocks: how fast an SM can start blocks is left out.",
    };
    bool applies[COUNT_OF(all)] = {false};
    for (size_t i = 0; i < scenario->steps.count; i++) {
        const Step *step = &scenario->steps.items[i];
        applies[0] |= step->thread > 0;
        applies[1] |= step->pageable;
        applies[2] |= step->in_graph;
        applies[3] |= step->kind == OP_MEMSET || step->direction == COPY_D2D;
        applies[4] |= step->kind == OP_MALLOC;
        applies[5] |= step->kind == OP_CALLBACK;
        applies[6] |= step->blocks > 1 && step->ns < 3 * US;
    }
    int count = 0;
    for (int i = 0; i < COUNT_OF(all); i++)
        if (applies[i])
            notes[count++] = all[i];
    return count;
}
