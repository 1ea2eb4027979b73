#include "commands.h"

#include "model/predict.h"
#include "present.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_measurement(const Scenario *scenario, const char *file, Trace *trace,
                             Error *error) {
    if (!trace_read(trace, file, error))
        return false;
    if (strcasecmp(pairs_get(&trace->meta, "source"), "measured") != 0)
        return FAIL(error,
                    "%s is not a measurement: --against needs a trace from 'streamscope run -o'",
                    file);
    for (size_t i = 0; i < scenario->env.count; i++) {
        const Pair *set = &scenario->env.items[i];
        if (strcmp(set->key, "CUDA_VISIBLE_DEVICES") != 0 &&
            strcmp(pairs_get(&trace->meta, set->key), set->value) != 0)
            return FAIL(error, "%s was not measured with %s=%s", file, set->key, set->value);
    }
    Times *times = unknown_times(scenario);
    bool ok = times ? outcome_from_trace(scenario, trace, times, error) ||
                          FAIL(error, "%s is not a run of this scenario: %s", file, error->message)
                    : OUT_OF_MEMORY(error);
    free(times);
    return ok;
}

int predict_main(int argc, char **argv) {
    Presentation show = {.command = "streamscope predict", .gpu = default_gpu};
    const Option options[] = {
        {"gpu", OPTION_NAME, (void *)&show.gpu, 0, 0,
         "a recorded GPU (h100, or h200 by default) or the folder of your own sweep"},
        {"against", OPTION_FILE, (void *)&show.against, 0, 0,
         "compare with this trace from 'streamscope run -o'"},
        PRESENTATION_OPTIONS(show),
    };
    const Command command = {
        show.command, "Predicts a scenario's timeline from a GPU's profile. It needs no GPU.",
        "FILE.scn", options, COUNT_OF(options)};
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &show.file, &status))
        return presentation_end(&show, status);
    status = presentation_start(&show)
                 ? predict_trace(&show.scenario, show.gpu, &show.predicted, &show.error)
                 : STATUS_USAGE;
    if (status == STATUS_DONE && show.against &&
        !read_measurement(&show.scenario, show.against, &show.measured, &show.error))
        status = STATUS_USAGE;
    show.note_count = model_caveats(&show.scenario, show.notes);
    return presentation_end(&show,
                            status == STATUS_DONE ? present(&show, &show.predicted) : status);
}
