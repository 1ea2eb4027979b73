/* The `streamscope` command. It links no CUDA library, so it runs anywhere. */
#include "commands.h"
#include "process.h"

#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *job;
} commands[] = {
    {"sweep", sweep_main, "run every experiment on the GPU, and draw the report"},
    {"report", report_main, "say whether a sweep's GPU is healthy, and write its report.html"},
    {"compare", compare_main, "set sweeps or traces side by side, and say what is better or worse"},
    {"run", run_main, "run a scenario on the GPU"},
    {"predict", predict_main, "predict a scenario's timeline without a GPU"},
    {"export", export_main, "write a scenario as one CUDA file"},
    {"explain", explain_main, "say why the work in a trace waited"},
    {"scenario", scenario_main, "write a trace as a scenario"},
    {"record", record_main, "trace any CUDA program, and explain it"},
};

static void print_usage(FILE *file) {
    fputs("usage: streamscope COMMAND [options]\n\n"
          "Shows when CUDA work really runs concurrently.\n\n",
          file);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-10s %s\n", commands[i].name, commands[i].job);
    fputs("\nEach command has --help. --version shows the version.\n", file);
}

int main(int argc, char **argv) {
    catch_stop_signals(false);
    const char *first = argc > 1 ? argv[1] : "";
    command_name = text("streamscope %s", first);
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    if (strcmp(first, "--version") == 0) {
        printf("streamscope %s\n", STREAMSCOPE_VERSION);
        return STATUS_DONE;
    }
    if (argc > 1)
        fprintf(stderr, "streamscope: there is no command '%s'\n", first);
    print_usage(stderr);
    return STATUS_USAGE;
}
