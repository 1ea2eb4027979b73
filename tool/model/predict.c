#include "predict.h"

#include "scenario/limits_of_use.h"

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
