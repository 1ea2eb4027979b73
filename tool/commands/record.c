#include "commands.h"

#include "child.h"
#include "program.h"
#include "record/log.h"
#include "record/logs.h"
#include "show.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

static bool prepare(Path *folder, Error *error) {
    Path library = path("%s/../lib/libstreamscope_record.so", own_folder().s);
    const char *other = getenv(INJECTION_VARIABLE);
    if (!path_exists(library.s))
        return FAIL(error,
                    "needs a build with the CUDA toolkit and its CUPTI (package "
                    "cuda-cupti-dev-VERSION), and %s is not there",
                    library.s);
    if (other && other[0])
        return FAIL(error,
                    "another profiler is at work, and CUDA takes one at a time: %s is %s. Run this "
                    "outside it",
                    INJECTION_VARIABLE, other);
    if (!make_scratch_folder(folder, error))
        return false;
    char *absolute = realpath(folder->s, NULL); /* the program may change its folder */
    bool ok = absolute && setenv(INJECTION_VARIABLE, library.s, 1) == 0 &&
              setenv(LOG_FOLDER_VARIABLE, absolute, 1) == 0;
    free(absolute);
    return ok || OUT_OF_MEMORY(error);
}

static bool say_why_nothing(const char *program, const Trace *trace, int processes, Error *error) {
    static const char *const profilers[] = {"nsys", "ncu", "nvprof", "compute-sanitizer",
                                            "cuda-gdb"};
    for (int n = 0; trace_warning(trace, n); n++) {
        error_set(error, "%s", trace_warning(trace, n));
        outputs_complain("streamscope record", error);
    }
    for (int p = 0; p < COUNT_OF(profilers); p++)
        if (strcmp(program, profilers[p]) == 0)
            return FAIL(error,
                        "nothing was recorded: %s is a profiler too, and CUDA takes one at a time",
                        program);
    if (processes > 0)
        return FAIL(error, "%s started CUDA, but no kernel, copy or memset was recorded", program);
    return FAIL(error,
                "nothing was recorded: %s never started CUDA. If it should have, it found no "
                "driver, or it changed %s, as another profiler does",
                program, INJECTION_VARIABLE);
}

/* The label is the program's name alone, since its arguments may be private. */
static bool show_records(const Path *folder, const char *program, const Showing *showing,
                         Error *error) {
    Trace trace = {0};
    int processes = 0;
    bool ok = read_logs(folder->s, &trace, &processes, error) &&
              (trace_work(&trace, 0) || say_why_nothing(program, &trace, processes, error)) &&
              pairs_set(&trace.meta, "label", plain_text(program).s, error) &&
              show_trace(&trace, program, showing, error) == STATUS_DONE;
    trace_free(&trace);
    return ok;
}

int record_main(int argc, char **argv) {
    Showing showing = {.device = ALL_DEVICES};
    const Option options[] = {SHOWING_OPTIONS(showing)};
    const Command command = {
        "streamscope record",
        "Runs any CUDA program, and explains its trace. Write -- before it.\n"
        "All that this command prints goes to stderr, and the exit status is the program's.",
        "COMMAND...", options, COUNT_OF(options)};
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    const char *program = NULL;
    int status = STATUS_DONE;
    if (!options_parse(&command, MIN(dashes + 2, argc), argv, &program, &status))
        return status;
    Error error = {""};
    Path folder = {""};
    bool interrupted = false;
    if (dashes + 1 >= argc) {
        error_set(&error, "write -- before the program: streamscope record -- %s", program);
        status = STATUS_USAGE;
    } else if (!outputs_check(&showing.outputs, &program, 1, &error)) {
        status = STATUS_USAGE;
    } else if (!prepare(&folder, &error)) {
        status = STATUS_FAILED;
    } else if (run_program(argv + dashes + 1, &status, &interrupted, &error)) {
        signal(SIGPIPE, SIG_IGN);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        show_records(&folder, base_name(program), &showing, &error);
    }
    if (folder.s[0])
        remove_folder(folder.s);
    outputs_complain(command.name, &error);
    if (interrupted) { /* a script stops at Ctrl-C only if its command dies of it */
        fflush(NULL);
        raise(SIGINT);
    }
    return status;
}
