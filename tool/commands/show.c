#include "show.h"

#include "render/causes_json.h"
#include "render/causes_text.h"

static bool prepare(const Trace *trace, const Showing *showing, Overview *overview, Window *window,
                    Error *error) {
    return overview_open(overview, trace, error) &&
           outputs_window(&showing->outputs, overview->length_ns, window, error) &&
           (showing->device == ALL_DEVICES ||
            overview_keep_device(overview, showing->device, error)) &&
           (showing->crop ? overview_run_within(overview, *window, error)
                          : overview_run(overview, error));
}

static bool print(const Outputs *outputs, const Overview *overview, Window window, Error *error) {
    if (!outputs->json)
        return outputs_print(outputs, overview, window, false, error);
    print_warnings(stderr, overview->trace);
    putchar('{');
    print_overview_json(overview, outputs->chain ? &window : NULL);
    puts("}");
    return true;
}

/* The whole trace is written first, so no other failure can cost it. The other files come before
 * the text, since a reader may close the pipe early, and one that fails costs no text. */
int show_trace(const Trace *trace, const char *name, const Showing *showing, Error *error) {
    const Outputs *outputs = &showing->outputs;
    Overview overview = {0};
    Window window;
    int status = STATUS_USAGE;
    bool written = !outputs->trace_file || !trace_work(trace, 0) ||
                   trace_write(trace, outputs->trace_file, error);
    if (prepare(trace, showing, &overview, &window, error)) {
        written =
            written && outputs_export(outputs, &overview, window, error) &&
            outputs_draw(outputs, &overview, 1, window, pairs_get(&trace->meta, "remark"), error);
        status = print(outputs, &overview, window, error) && written && outputs_flush(error)
                     ? STATUS_DONE
                     : STATUS_FAILED;
    } else {
        error_set(error, "%s: %s", name, error->message);
    }
    overview_free(&overview);
    return status;
}
