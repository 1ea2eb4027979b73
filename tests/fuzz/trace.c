/* For libFuzzer: any bytes as a trace of any format, explained, made a scenario and written out
 * again. */
#include "fuzz.h"

#include "extract/extract.h"
#include "files.h"
#include "import/import.h"
#include "render/timeline_data.h"
#include "render/trace_view.h"

#include <stdlib.h>
#include <string.h>

static Error error;

static void show(const Trace *trace) {
    static TraceView view = {.count = 1, .main = view.overviews, .chain = true};
    Overview *overview = view.overviews;
    if (overview_open(overview, trace, &error) && overview_run(overview, &error)) {
        TimelinePanel panel;
        view.window = (Window){0, overview->length_ns};
        trace_view_prepare(&view, &error);
        trace_view_write_text(stdout, &view, &error);
        trace_view_write_json(stdout, &view);
        trace_view_panels(&view, &panel, 1);
        for (int view_of = VIEW_STREAM; view_of < VIEW_COUNT; view_of++) {
            TimelineRequest request = {&panel, 1, .views = VIEW_BIT(view_of)};
            TimelineLayout layout;
            if (timeline_layout_make(&layout, &request, &error))
                timeline_data_write(stdout, &layout);
            timeline_layout_free(&layout);
        }
        perfetto_write(stdout, overview, view.window, &error);
    }
    overview_free(overview);
    for (size_t i = 0; i < trace->op_count; i++)
        short_kernel_name(trace->ops[i].name);
}

/* Whatever scenario is written must be one that can be read. */
static void extract(const Trace *trace) {
    static Scenario scenario;
    Overview overview;
    Program program = {0};
    Profile profile;
    char *source = NULL;
    bool ok = overview_open(&overview, trace, &error) &&
              overview_keep_device(&overview, overview.devices[0].id, &error) &&
              profile_read(&profile, default_gpu, NULL, &error);
    overview.program = &program;
    if (ok)
        profile_take_limits(&profile, &trace->meta, &error);
    if (ok && overview_run(&overview, &error) &&
        extract_scenario(&overview, &profile, &source, &error) &&
        !scenario_parse(&scenario, "scenario", source, &(Pairs){0}, &error)) {
        write_file("scenario", source, strlen(source), &(Error){""});
        abort();
    }
    scenario_free(&scenario);
    free(source);
    program_free(&program);
    overview_free(&overview);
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
        extract(&trace);
        write_and_read(&trace);
    }
    trace_free(&trace);
    return 0;
}
