#include "save.h"

#include "commands/child.h"
#include "table.h"

#include <unistd.h>

static void put_behaviour(CsvWriter *writer, const Behaviour *behaviour,
                          const BehaviourResult *outcome) {
    csv_put(writer, behaviour->name.s);
    csv_put(writer, outcome_name(outcome->ruling));
    csv_put(writer, outcome->remark.s);
    for (int side = 0; side < SIDE_COUNT; side++) {
        csv_put_number(writer, outcome->span_ns[side]);
        csv_put(writer, outcome->found[side].s);
    }
    for (int field = 0; field < FIELD_COUNT; field++)
        csv_put(writer, behaviour->fields[field].s);
    csv_end_row(writer);
}

static bool write_behaviours(const Survey *survey, const char *folder, Error *error) {
    Output output;
    if (!output_open(&output, path("%s/behaviours.csv", folder).s, error))
        return false;
    CsvWriter writer = {.file = output.file};
    fputs("scenario,outcome,remark,broken_span_ns,broken_found,fixed_span_ns,fixed_found,",
          output.file);
    csv_put_row(&writer, field_names, FIELD_COUNT);
    for (size_t i = 0; i < survey->behaviours.count; i++)
        put_behaviour(&writer, &survey->behaviours.items[i], &survey->outcomes[i]);
    return output_close(&output, error);
}

/* A trace has the GPU's limits, but not its memory, driver or toolkit. */
static bool ask_gpu_info(const Survey *survey, const ResultsFolder *folder, Error *error) {
    const Path words[] = {path("%s/gpu_info", own_folder().s),
                          path("--device=%d", survey->bench.device)};
    Path answer = path("%s/machine.csv", folder->partial.s);
    Pairs machine = {0};
    error_set(error, "gpu_info could not describe the machine");
    bool ok = child_run(words, COUNT_OF(words), answer.s, NULL, error) == STATUS_DONE &&
              pairs_read(&machine, answer.s, error) &&
              results_folder_describe(folder, &machine, error);
    pairs_free(&machine);
    unlink(answer.s);
    return ok;
}

bool survey_save(const Survey *survey, const ResultsFolder *folder, Error *error) {
    bool described =
        survey->results.predicted || path_exists(path("%s/machine.csv", folder->sweep.s).s);
    return write_behaviours(survey, folder->partial.s, error) &&
           (described || ask_gpu_info(survey, folder, error)) &&
           results_folder_finish(folder, &survey->results, error);
}
