#include "sweep.h"

#include "gnuplot.h"
#include "import/import.h"
#include "sweep/folder.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BUILD_VARIABLE "STREAMSCOPE_BUILD_DIR"
/* run_all.sh hands over its own name, and what it found to show a GPU. */
#define SCRIPT_VARIABLE "STREAMSCOPE_RUN_ALL"
#define EVIDENCE_VARIABLE "STREAMSCOPE_GPU_EVIDENCE"

Path sweep_resume_hint(const SweepJob *job) {
    return path("What finished is kept. To do the rest: %s --resume %s",
                job->installed ? "streamscope sweep" : shell_quoted(job->script.s).s,
                shell_quoted(job->out.s).s);
}

void print_plain_lines(FILE *file, const char *indent, const char *lines) {
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        print_line(file, "%s%.*s", indent, (int)length, lines);
        lines += length + (lines[length] != '\0');
    }
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

/* Through the links by which the user came here, if the shell says which. */
static Path absolute(const char *name) {
    Path here = path("%s", variable("PWD"));
    if (starts_with(name, "~/")) /* the shell leaves --out=~/x alone */
        return path("%s%s", variable("HOME"), name + 1);
    if (name[0] == '/' ||
        ((here.s[0] != '/' || !is_same_inode(here.s, ".")) && !getcwd(here.s, sizeof here.s)))
        return path("%s", name);
    return path("%s/%s", here.s, name);
}

/* Above bin/ lies a build folder or an installed home folder, and both have run_all.sh. */
static bool find_home(SweepJob *job) {
    Path home = own_folder();
    home = path("%s", dirname(home.s));
    job->handed_over = variable(SCRIPT_VARIABLE)[0];
    job->script =
        job->handed_over ? path("%s", variable(SCRIPT_VARIABLE)) : path("%s/run_all.sh", home.s);
    unsetenv(SCRIPT_VARIABLE);
    if (!realpath(job->script.s, job->root.s))
        return FAIL(&job->error,
                    "cannot find %s: %s. The sweep needs a whole build or installation, so link to "
                    "this program rather than copy it",
                    job->script.s, strerror(errno));
    job->root = path("%s", dirname(job->root.s));
    job->installed = !path_exists(path("%s/CMakeLists.txt", job->root.s).s);
    if (job->handed_over && !job->installed)
        command_name = text("%s", base_name(job->script.s));
    job->bin = job->installed ? path("%s/bin", job->root.s) : own_folder();
    return setenv(BUILD_VARIABLE, home.s, !variable(BUILD_VARIABLE)[0]) == 0 ||
           OUT_OF_MEMORY(&job->error);
}

/* The shared parser knows neither a value that may be left out, nor one that is given twice. */
static bool read_option(SweepJob *job, char **argv, int *at) {
    const struct {
        const char *name;
        bool *flag;
        Path *value;
    } rows[] = {{"--install", &job->install, NULL},
                {"--quick", &job->request.quick, NULL},
                {"--only", NULL, &job->request.only},
                {"--device", NULL, &job->request.device},
                {"--out", NULL, &job->out},
                {"--resume", &job->resume, &job->out},
                {"--measure", &job->measure, NULL},
                {"--recorded", &job->recorded, NULL},
                {"--time-limit", NULL, &job->request.time_limit},
                {"--verbose", &job->verbose, NULL},
                {"--fail-on-warning", &job->fail_on_warning, NULL},
                {"--help", &job->help, NULL},
                {"-h", &job->help, NULL},
                {"--version", &job->version, NULL}};
    const char *word = argv[*at];
    const char *equals = strchr(word, '=');
    Text name = text("%.*s", (int)strcspn(word, "="), word);
    int row = 0;
    while (row < COUNT_OF(rows) && strcmp(name.s, rows[row].name) != 0)
        row++;
    if (row == COUNT_OF(rows) || (equals && !rows[row].value))
        return FAIL(&job->error, "there is no option %s. See --help.", word);
    const char *value = equals ? equals + 1 : argv[*at + 1];
    bool given = value && value[0] && !starts_with(value, rows[row].flag ? "-" : "--");
    if (rows[row].flag)
        *rows[row].flag = true;
    if (!rows[row].value || !given)
        return (rows[row].flag && !equals) || FAIL(&job->error, "%s needs a value", name.s);
    *rows[row].value = rows[row].value == &job->request.only
                           ? path("%s,%s", job->request.only.s, value)
                           : path("%s", value);
    *at += !equals;
    return true;
}

/* What a folder's name starts with when the user gives none. */
static Path default_prefix(const SweepJob *job) {
    Path results = path("%s/results/", job->root.s);
    return !job->installed && is_writable_folder(results.s) ? results : absolute("streamscope-");
}

static bool find_latest_run(SweepJob *job) {
    glob_t plans = find_paths(default_prefix(job).s, "run-*/plan.csv");
    if (plans.gl_pathc > 0)
        job->out = path("%s", dirname(plans.gl_pathv[plans.gl_pathc - 1]));
    globfree(&plans);
    return job->out.s[0] ||
           FAIL(&job->error, "there is no %srun-* to resume: name the folder, as in --resume DIR",
                default_prefix(job).s);
}

/* Every failure here is one of usage. */
static bool make_plan(SweepJob *job) {
    Error *error = &job->error;
    if (job->recorded && (job->measure || job->resume))
        return FAIL(error, "%s and --recorded exclude each other",
                    job->measure ? "--measure" : "--resume");
    if (job->out.s[0])
        job->out = absolute(job->out.s);
    if (job->resume && !((job->out.s[0] || find_latest_run(job)) &&
                         sweep_is_resumable(job->out.s, job->root.s, error)))
        return false;
    if (!job->resume && path_exists(job->out.s) && !is_empty_folder(job->out.s))
        return FAIL(error,
                    "%s exists and is not an empty folder. An earlier run is never overwritten: "
                    "choose another --out, or finish that one with --resume",
                    job->out.s);
    return sweep_plan_make(&job->plan, job->request, job->root.s, job->resume ? job->out.s : NULL,
                           error);
}

bool sweep_make_out_folder(SweepJob *job, const char *kind) {
    if (job->out.s[0])
        return make_folders(job->out.s, &job->error);
    char date[32];
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    Path stem = path("%s%s-%s", default_prefix(job).s, kind, date);
    for (int number = 1; number < 100; number++) {
        job->out = number == 1 ? stem : path("%s-%d", stem.s, number);
        if (mkdir(job->out.s, 0777) == 0)
            return true;
    }
    return FAIL(&job->error, "cannot create %s: %s. Give a writable folder with --out", stem.s,
                strerror(errno));
}

bool sweep_ask_system(SweepJob *job, const char *function, const char *argument, Path *answer) {
    Path script = path("%s/scripts/sweep_system.sh", job->root.s);
    ChildProcess child = {.words = (const char *[]){"bash", script.s, function, argument, NULL},
                          .role = CHILD_GROUP,
                          .output = answer ? CHILD_CAPTURE : CHILD_INHERIT};
    job->error.message[0] = '\0';
    if (!process_run(&child, &job->error))
        return false;
    if (answer)
        *answer = path("%.*s", (int)strcspn(child.captured, "\n"), child.captured);
    return child.status == STATUS_DONE && not_stopped(NULL);
}

bool sweep_show(SweepJob *job, const char *command, const Path *arguments, int count, bool plots) {
    Path self = path("%s/streamscope", own_folder().s);
    const char **words = (const char **)calloc((size_t)count + 4, sizeof *words);
    if (!words)
        return OUT_OF_MEMORY(&job->error);
    words[0] = self.s;
    words[1] = command;
    for (int i = 0; i < count; i++)
        words[2 + i] = arguments[i].s;
    words[2 + count] = plots ? NULL : "--no-plots";
    ChildProcess child = {.words = words};
    bool ran = process_run(&child, &job->error);
    free((void *)words);
    if (child.status != STATUS_DONE)
        job->status = STATUS_FAILED;
    return ran && not_stopped(NULL);
}

bool sweep_draw(SweepJob *job, const char *folder) {
    Path install_line;
    Path arguments[3] = {path("%s", folder)};
    int count = 1;
    if (job->verbose)
        arguments[count++] = path("--verbose");
    if (job->fail_on_warning)
        arguments[count++] = path("--fail-on-warning");
    bool has_gnuplot = gnuplot_is_installed();
    puts(has_gnuplot ? "Drawing\n" : "");
    if (!sweep_show(job, "report", arguments, count, has_gnuplot))
        return false;
    if (!has_gnuplot && sweep_ask_system(job, "install_line", "gnuplot", &install_line))
        printf("gnuplot is not installed, so the report has no plots. To draw them, either type\n"
               "    %s\n"
               "or copy the folder to any machine with gnuplot and streamscope (no GPU needed). "
               "Then:\n"
               "    %s/streamscope report %s\n",
               install_line.s, shell_quoted(job->bin.s).s, shell_quoted(folder).s);
    return not_stopped(NULL);
}

static bool draw_recordings(SweepJob *job) {
    Path recording = path("%s/results/h200", job->root.s);
    const char *names = job->plan.experiments.s;
    bool any = false;
    for (int n = 0; n < job->plan.experiment_count; n++) {
        if (sweep_has_result(recording.s, word_of(names, n).s))
            any = true;
        else
            printf("%s has no recording: it needs a GPU.\n", word_of(names, n).s);
    }
    if (!any)
        return SWEEP_FAIL(job, STATUS_NO_GPU, "there is no recording to draw");
    return (job->installed || !job->handed_over ||
            sweep_ask_system(job, job->recorded ? "build_without_cuda" : "build_all", NULL,
                             NULL)) &&
           sweep_make_out_folder(job, "recorded") &&
           sweep_copy_recording(job->out.s, recording.s, names, &job->error) &&
           sweep_draw(job, job->out.s);
}

static bool measure_or_draw(SweepJob *job) {
    Path evidence = path("%s", variable(EVIDENCE_VARIABLE));
    if (job->recorded)
        return draw_recordings(job);
    if (!job->handed_over && !sweep_ask_system(job, "describe_gpu", NULL, &evidence))
        return false;
    if (evidence.s[0])
        return sweep_measure(job, evidence.s);
    if (job->measure || job->resume)
        return SWEEP_FAIL(job, STATUS_NO_GPU, "%s needs an NVIDIA GPU, and this machine has none",
                          job->measure ? "--measure" : "--resume");
    if (job->plan.device > 0)
        return SWEEP_FAIL(job, STATUS_NO_GPU, "there is no GPU %d: this machine has no NVIDIA GPU",
                          job->plan.device);
    puts("This machine has no NVIDIA GPU, so this draws the recorded sweep that ships with "
         "streamscope.");
    return draw_recordings(job);
}

static bool start(SweepJob *job, char **argv) {
    if (!find_home(job))
        return false;
    for (int at = 1; argv[at] && !job->help && !job->version; at++)
        if (!read_option(job, argv, &at))
            return SWEEP_FAIL(job, STATUS_USAGE, "%s", job->error.message);
    if (job->help) /* the shell has the text, so that it can show it before anything is built */
        return sweep_ask_system(job, "sweep_usage", "streamscope sweep", NULL);
    if (job->version)
        return puts("streamscope " STREAMSCOPE_VERSION) != EOF;
    if (!make_plan(job))
        return SWEEP_FAIL(job, STATUS_USAGE, "%s", job->error.message);
    if (!is_writable_folder(job->out.s[0] ? job->out.s : path("%srun", default_prefix(job).s).s))
        return FAIL(&job->error,
                    "cannot write to %s, which is read-only or no folder: give a writable one with "
                    "--out",
                    job->out.s[0] ? job->out.s : absolute("").s);
    /* What may have to be installed or built first is left to run_all.sh, which comes back. */
    if (!job->handed_over && (job->install || !(job->installed || job->recorded))) {
        argv[0] = job->script.s;
        execv(argv[0], argv);
        return FAIL(&job->error, "cannot start %s: %s", argv[0], strerror(errno));
    }
    bool in_background = signal(SIGINT, SIG_IGN) == SIG_IGN; /* of a script, which it outlives */
    catch_stop_signals(true);
    if (in_background)
        signal(SIGINT, SIG_IGN);
    return measure_or_draw(job);
}

int sweep_main(int argc, char **argv) {
    (void)argc;
    SweepJob job = {0};
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a log has stdout and stderr in order */
    if (start(&job, argv))
        return job.status;
    if (!not_stopped(NULL)) {
        bool begun = job.out.s[0] && path_exists(path("%s/plan.csv", job.out.s).s);
        putchar('\n');
        return complain(STATUS_FAILED, "interrupted%s%s", begun ? ". " : "",
                        begun ? sweep_resume_hint(&job).s : "");
    }
    if (job.error.message[0])
        print_plain_lines(stderr, "", path("%s: %s", command_name.s, job.error.message).s);
    return MAX(job.status, STATUS_FAILED);
}
