/* For libFuzzer: any bytes as a trace of any format, explained and written out again. */
#include "fuzz.h"

#include "explain/explain.h"
#include "files.h"
#include "import/import.h"
#include "render/trace_view.h"

#include <stdlib.h>

static Error error;

static void show(const Trace *trace) {
    static TraceView view = {.count = 1, .main = view.overviews, .chain = true};
    Overview *overview = view.overviews;
    if (overview_open(overview, trace, &error) && overview_run(overview, &error)) {
        TimelinePanel panel;
        view.window = (Window){0, overview->length_ns};
        trace_view_write_text(stdout, &view, &error);
        trace_view_write_json(stdout, &view);
        trace_view_panels(&view, &panel, 1);
        timeline_data_write(stdout, stdout, &panel, &error);
        perfetto_write(stdout, overview, view.window, &error);
    }
    overview_free(overview);
    for (size_t i = 0; i < trace->op_count; i++)
        short_kernel_name(trace->ops[i].name);
}

/* Whatever was imported must be a trace that can be read back. */
static void write_and_read(const Trace *trace) {
    Trace again = {0};
    if (!trace_write(trace, "output", &error) || !import_trace(&again, "output", &error) ||
        again.op_count != trace->op_count) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    trace_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trace trace = {0};
    if (!write_file("input", data, size, &error))
        abort();
    if (import_trace(&trace, "input", &error)) {
        show(&trace);
        write_and_read(&trace);
    }
    trace_free(&trace);
    return 0;
}
