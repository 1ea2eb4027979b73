#include "compare_files.h"

#include "gnuplot.h"
#include "import/import.h"
#include "import/trace_or_scenario.h"
#include "render/compare_traces.h"
#include "scenario/resource_limits.h"
#include "scenario_cases.h"
#include "setting_lists.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file;
    char *source; /* of a scenario, or NULL */
    Trace trace;
    Overview overview;
    Text settings; /* "n=4 order=depth" */
    const char *caveats[MAX_CAVEATS];
    int caveat_count;
} ComparedInput;

static bool check_options(FileComparison *wanted, Error *error) {
    Path companions[] = {import_companion_file(wanted->files[0]),
                         import_companion_file(wanted->files[1])};
    Path profile = path("%s/profile.csv", wanted->gpu ? wanted->gpu : "");
    const char *inputs[] = {wanted->files[0], wanted->files[1], companions[0].s,
                            companions[1].s,  wanted->gpu,      profile.s};
    return pipeline_check(&wanted->pipeline, inputs, COUNT_OF(inputs)) &&
           (!wanted->pipeline.plot_file || gnuplot_is_there_for_plot(error));
}

/* A pipe can be read only once, so one scenario on both sides is read only once. */
static bool read_inputs(const FileComparison *wanted, ComparedInput *inputs, Error *error) {
    ComparedInput *a = &inputs[BASELINE];
    ComparedInput *b = &inputs[CANDIDATE];
    if (!import_trace_or_scenario(a->file, MAX_FILE_BYTES, &a->trace, &a->source, error))
        return false;
    bool is_same = strcmp(a->file, b->file) == 0;
    if (is_same && a->source) {
        b->source = strdup(a->source);
        return b->source || OUT_OF_MEMORY(error);
    }
    if (is_same && is_stdin(a->file))
        return FAIL(error, "the two traces cannot both come from stdin");
    if (!import_trace_or_scenario(b->file, MAX_FILE_BYTES, &b->trace, &b->source, error))
        return false;
    const Pipeline *options = &wanted->pipeline;
    return a->source || b->source || (!wanted->gpu && options->settings.count == 0) ||
           FAIL(error, "%s is for scenarios, and both files are traces",
                wanted->gpu ? "--gpu" : "--set");
}

static bool check_lists(const ParameterSweep *sweep, const ComparedInput *inputs, Error *error) {
    for (int p = 0; p < sweep->swept_count; p++)
        if (sweep->swept[p].count != SIDES || !inputs[BASELINE].source || !inputs[CANDIDATE].source)
            return FAIL(error,
                        "--set %s has %d values. compare takes one, or for two scenarios one for "
                        "each. 'streamscope predict' sweeps a longer list",
                        sweep->swept[p].name.s, sweep->swept[p].count);
    return true;
}

/* The baseline has the first value of each list, and the candidate the second. */
static int predict_input(const FileComparison *wanted, ComparedInput *inputs, int side,
                         Error *error) {
    ComparedInput *input = &inputs[side];
    ParameterSweep sweep = {0};
    Scenario scenario = {0};
    int status = STATUS_USAGE;
    bool ok = split_settings(&sweep, &wanted->pipeline.settings, input->source, error) &&
              check_lists(&sweep, inputs, error);
    int own = side == BASELINE ? 0 : sweep.case_count - 1;
    if (ok &&
        parse_swept_case(&sweep, own, input_name(input->file), input->source, &scenario, error)) {
        status = predict_scenario(&scenario, wanted->gpu ? wanted->gpu : default_gpu, &input->trace,
                                  error);
        input->caveat_count = model_caveats(&scenario, input->caveats);
        input->settings = swept_case_text(&sweep, own, NONE);
        for (const Pair *fixed = sweep.fixed.items;
             fixed && fixed < sweep.fixed.items + sweep.fixed.count; fixed++)
            input->settings =
                joined(input->settings.s, " ", text("%s=%s", fixed->key, fixed->value).s);
    }
    scenario_free(&scenario);
    parameter_sweep_free(&sweep);
    return status;
}

/* A scenario has one device and no ranges, so those options are the traces'. */
static bool explain_input(const Pipeline *options, ComparedInput *input, Error *error) {
    Overview *overview = &input->overview;
    bool ok = overview_open(overview, &input->trace, error);
    overview->whole = options->whole;
    overview->range = input->source ? NULL : options->range;
    ok = ok &&
         (input->source || options->device == ALL_DEVICES ||
          overview_keep_device(overview, options->device, error)) &&
         overview_run(overview, error);
    return ok || FAIL(error, "%s: %s", input_name(input->file), error->message);
}

/* By its file, since two traces of one program carry the same label. The end of a long path is what
 * tells it apart. */
static Text name_of(const ComparedInput *inputs, int side) {
    enum { MAX_PATH_BYTES = 60 };
    const char *own = input_name(inputs[side].file);
    const char *other = input_name(inputs[!side].file);
    if (strcmp(own, other) == 0 || strcmp(base_name(own), base_name(other)) != 0)
        own = base_name(own);
    while (strlen(own) > MAX_PATH_BYTES && strchr(own, '/'))
        own = strchr(own, '/') + 1;
    return plain_text(joined(own, " ", inputs[side].settings.s).s);
}

static bool write_plot(const char *name, const TraceComparison *comparison, Error *error) {
    StackedPanels *stack = calloc(1, sizeof *stack);
    if (!stack)
        return OUT_OF_MEMORY(error);
    trace_comparison_panels(comparison, stack);
    bool ok = gnuplot_draw_timelines(&(TimelineRequest){stack->panels, .count = stack->count}, name,
                                     error);
    free(stack);
    return ok;
}

static void print_doubts(const ComparedInput *inputs, const Text *names) {
    for (int s = 0; s < SIDES; s++) {
        for (int w = 0; trace_warning(&inputs[s].trace, w); w++)
            print_line(stderr, "Warning, of %s: %s", names[s].s,
                       trace_warning(&inputs[s].trace, w));
        for (int c = 0; c < inputs[s].caveat_count; c++)
            print_line(stderr, "The model is rough for %s. %s", names[s].s, inputs[s].caveats[c]);
    }
}

static int show(const FileComparison *wanted, ComparedInput *inputs,
                const TraceComparison *comparison, Error *error) {
    const Pipeline *options = &wanted->pipeline;
    Text names[] = {name_of(inputs, BASELINE), name_of(inputs, CANDIDATE)};
    for (int s = 0; s < SIDES; s++)
        if (!pairs_set(&inputs[s].trace.meta, "label", text("%c = %s", 'A' + s, names[s].s).s,
                       error))
            return STATUS_FAILED;
    bool ok = !options->plot_file || write_plot(options->plot_file, comparison, error);
    print_doubts(inputs, names);
    if (options->json)
        trace_comparison_write_json(stdout, comparison, names);
    ok = (options->json || trace_comparison_write_text(stdout, comparison, error)) &&
         flush_output(stdout, error) && ok;
    if (ok && wanted->fail_on_regression && trace_comparison_has_regression(comparison))
        ok = FAIL(error, "regression: %s is slower than %s", names[CANDIDATE].s, names[BASELINE].s);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

static int judge_and_show(FileComparison *wanted, ComparedInput *inputs, Error *error) {
    if (!check_options(wanted, error) || !read_inputs(wanted, inputs, error))
        return STATUS_USAGE;
    for (int s = 0; s < SIDES; s++) {
        int status = inputs[s].source ? predict_input(wanted, inputs, s, error) : STATUS_DONE;
        if (status != STATUS_DONE)
            return status;
        if (!explain_input(&wanted->pipeline, &inputs[s], error))
            return STATUS_USAGE;
    }
    TraceComparison comparison;
    double threshold = wanted->threshold > 0 ? wanted->threshold : DEFAULT_TRACE_THRESHOLD;
    return trace_comparison_open(&comparison, &inputs[BASELINE].overview,
                                 &inputs[CANDIDATE].overview, threshold, error)
               ? show(wanted, inputs, &comparison, error)
               : STATUS_USAGE;
}

int compare_files(FileComparison *wanted) {
    ComparedInput inputs[SIDES] = {{.file = wanted->files[0]}, {.file = wanted->files[1]}};
    Error *error = &wanted->pipeline.error;
    int status = judge_and_show(wanted, inputs, error);
    if (status != STATUS_DONE)
        complain(status, "%s", error->message);
    for (int s = 0; s < SIDES; s++) {
        overview_free(&inputs[s].overview);
        trace_free(&inputs[s].trace);
        free(inputs[s].source);
    }
    return status;
}
