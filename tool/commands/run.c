#include "commands.h"

#include "child.h"
#include "measure.h"
#include "model/predict.h"
#include "present.h"
#include "results.h"
#include "scenario/limits_of_use.h"

static int measure(Measurement *run, Presentation *show) {
    run->name = show->file;
    run->source = show->source;
    run->settings = &show->settings;
    catch_stop_signals(true);
    int status = measure_scenario(run, &show->measured, &show->error);
    catch_stop_signals(false);
    return status;
}

int run_main(int argc, char **argv) {
    Presentation show = {.command = "streamscope run"};
    Measurement run = {.repeats = 7};
    bool predict = false;
    const Option options[] = {
        {"device", OPTION_COUNT, &run.device, 0, 1023, "the GPU's number"},
        {"repeats", OPTION_COUNT, &run.repeats, 1, MAX_REPEATS, "of which the median is shown"},
        {"predict", OPTION_FLAG, &predict, 0, 0, "also predict it, and give the error"},
        {"gpu", OPTION_NAME, (void *)&show.gpu, 0, 0,
         "the profile for that: a recorded GPU (h100, h200) or the folder of your own sweep"},
        PRESENTATION_OPTIONS(show),
    };
    const Command command = {
        show.command,
        "Runs a scenario on the GPU, in a fresh process, and shows its median repeat.", "FILE.scn",
        options, COUNT_OF(options)};
    int status = STATUS_DONE;
    int64_t totals[TOTAL_COUNT];
    if (!options_parse(&command, argc, argv, &show.file, &status))
        return presentation_end(&show, status);
    if (!presentation_start(&show) ||
        !scenario_fit(&show.scenario, NULL, &run_limits, totals, &show.error))
        return presentation_end(&show, STATUS_USAGE);
    if (predict || show.gpu) {
        status = predict_trace(&show.scenario, show.gpu ? show.gpu : default_gpu, &show.predicted,
                               &show.error);
        show.note_count = model_caveats(&show.scenario, show.notes);
    }
    if (status == STATUS_DONE)
        status = measure(&run, &show);
    return presentation_end(&show, status == STATUS_DONE ? present(&show, &show.measured) : status);
}
