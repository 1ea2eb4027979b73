/* For libFuzzer: any bytes as a trace of any format, explained and written out again. */
#include "fuzz.h"

#include "commands/outputs.h"
#include "files.h"
#include "import/import.h"
#include "kernel_name.h"
#include "render/causes_json.h"

#include <stdlib.h>

static Error error;

static void show(const Trace *trace) {
    Overview overview;
    if (overview_open(&overview, trace, &error) && overview_run(&overview, &error)) {
        Window window = {0, overview.length_ns};
        outputs_print(&(Outputs){.chain = true}, &overview, window, false, &error);
        print_overview_json(&overview, &window);
    }
    overview_free(&overview);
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
