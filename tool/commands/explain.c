#include "commands.h"

#include "files.h"
#include "import/import.h"
#include "render/words.h"
#include "show.h"

static bool add_label(Trace *trace, const char *file_name, Error *error) {
    return pairs_get(&trace->meta, "label")[0] ||
           pairs_set(&trace->meta, "label", safe_text(base_name(file_name)).s, error);
}

int explain_main(int argc, char **argv) {
    Showing showing = {.device = ALL_DEVICES};
    const Option options[] = {SHOWING_OPTIONS(showing)};
    const Command command = {
        "streamscope explain",
        "Shows a trace's timeline, and says why its work waited. It needs no GPU.\n"
        "TRACE is streamscope's own CSV, PyTorch's JSON (plain or gzipped), or Nsight Systems'\n"
        "SQLite export or cuda_gpu_trace CSV.",
        "TRACE", options, COUNT_OF(options)};
    const char *file = NULL;
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &file, &status))
        return status;
    Error error = {""};
    Trace trace = {0};
    bool ok = outputs_check(&showing.outputs, &file, 1, &error) &&
              import_trace(&trace, file, &error) && add_label(&trace, file, &error);
    status = ok ? show_trace(&trace, file, &showing, &error) : STATUS_USAGE;
    outputs_complain(command.name, &error);
    trace_free(&trace);
    return status;
}
