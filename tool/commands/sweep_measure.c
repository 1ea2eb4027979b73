/* Runs the experiments on one GPU or on each, and survives what goes wrong with them. */
#include "sweep.h"

#include "machine.h"
#include "sweep/folder.h"
#include "table.h"
#include "text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GPU_INFO_TIME_LIMIT_S = 60 };

/* What CUDA sees, by the GPUs' numbers. */
typedef struct {
    Pairs uuids, names;
} VisibleGpus;

/* A folder's trouble, such as a full disk, ends the sweep. */
static bool written(SweepJob *job, bool ok) {
    return ok || FAIL(&job->error, "%s. %s", job->error.message, sweep_resume_hint(job).s);
}

/* The caller frees what was captured. */
static bool supervise(ChildProcess *child, Error *error) {
    child->role = CHILD_GROUP;
    child->errors = CHILD_CAPTURE;
    if (!process_run(child, error))
        child->captured = strdup(error->message);
    if (!child->captured)
        return OUT_OF_MEMORY(error);
    for (char *end = strchr(child->captured, '\0'); end > child->captured && end[-1] == '\n';)
        *--end = '\0';
    return not_stopped(error);
}

static bool read_columns(const char *csv, const char *key, const char *value, Pairs *pairs,
                         Error *error) {
    CsvReader reader;
    bool ok = csv_open_text(&reader, "the answer of gpu_info", csv, key, error);
    while (ok && csv_next(&reader, error) == CSV_ROW)
        ok = pairs_set(pairs, csv_cell(&reader, csv_column(&reader, key)),
                       csv_cell(&reader, csv_column(&reader, value)), error);
    csv_close(&reader);
    return ok;
}

/* Describes the GPU with this number as a machine, or without one lists all. */
static bool ask_gpu_info(SweepJob *job, const char *number, Pairs *machine, VisibleGpus *gpus) {
    static const char speaker[] = "gpu_info: ";
    Error *error = &job->error;
    Path program = path("%s/gpu_info", job->bin.s);
    ChildProcess child = {
        .words = (const char *[]){program.s, number ? "--device" : "--list", number, NULL},
        .output = CHILD_CAPTURE,
        .time_limit_s = GPU_INFO_TIME_LIMIT_S};
    bool ok = supervise(&child, error);
    const char *said = child.captured;
    if (ok && child.timed_out)
        ok = FAIL(error, "the driver did not answer within %d s", GPU_INFO_TIME_LIMIT_S);
    else if (ok && child.status != STATUS_DONE)
        ok = said[0] ? FAIL(error, "%s", said + (starts_with(said, speaker) ? strlen(speaker) : 0))
                     : FAIL(error, "gpu_info ended with status %d", child.status);
    ok = ok && (number ? read_columns(said, "key", "value", machine, error)
                       : read_columns(said, "device", "uuid", &gpus->uuids, error) &&
                             read_columns(said, "device", "gpu", &gpus->names, error));
    free(child.captured);
    return ok;
}

static bool build(SweepJob *job, const char *targets) {
    return job->installed || sweep_ask_system(job, "build_with_cuda", targets, NULL);
}

/* The experiments are built only once the GPU is known to be there. */
static bool find_gpus(SweepJob *job, const char *evidence, VisibleGpus *gpus) {
    static const char hint[] = "To see the recorded sweep instead, use --recorded.";
    SweepPlan *plan = &job->plan;
    Text start = text("this machine has an NVIDIA GPU (%s), but", evidence);
    if (!build(job, "gpu_info"))
        return false;
    if (access(path("%s/gpu_info", job->bin.s).s, X_OK) != 0)
        return FAIL(&job->error, "%s this streamscope was built without CUDA. %s", start.s, hint);
    if (!ask_gpu_info(job, NULL, NULL, gpus))
        return FAIL(&job->error, "%s it cannot be used: %s. %s", start.s, job->error.message, hint);
    Path list = {""};
    for (size_t i = 0; i < gpus->names.count; i++)
        list = path("%s\n  %s  %s", list.s, gpus->names.items[i].key, gpus->names.items[i].value);
    if (plan->device != EVERY_GPU && !pairs_get(&gpus->names, number_text(plan->device).s)[0])
        return sweep_fail(job, STATUS_USAGE, "there is no GPU %d. CUDA sees:%s", plan->device,
                          list.s);
    /* CUDA numbers the GPUs that it sees, so with one more or less a number may be another's. */
    int count = (int)gpus->names.count;
    if (plan->gpu_count > 0 && plan->gpu_count != count)
        return sweep_fail(job, STATUS_USAGE,
                          "%s was started with %d GPUs, and CUDA now sees %d: start a new sweep",
                          job->out.s, plan->gpu_count, count);
    plan->gpu_count = count;
    Path targets = path("streamscope scenario_runner");
    for (size_t i = 0; i < plan->experiments.count; i++)
        targets = path("%s %s", targets.s, plan->experiments.items[i].key);
    return build(job, targets.s);
}

static Text failure_reason(const SweepJob *job, const ChildProcess *child) {
#define NAMED(name) [SIG##name] = #name
    static const char *const signals[] = {
        NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),  NAMED(TRAP), NAMED(ABRT),
        NAMED(BUS),  NAMED(FPE),  NAMED(KILL), NAMED(USR1), NAMED(SEGV), NAMED(USR2),
        NAMED(PIPE), NAMED(ALRM), NAMED(TERM), NAMED(XCPU), NAMED(XFSZ), NAMED(SYS)};
    int number = child->status - 128; /* also where a script has started the program */
    if (child->timed_out)
        return text("it ran past its time limit of %d s%s", child->time_limit_s,
                    job->disturbed ? " on a busy machine" : "");
    if (number > 0 && number < COUNT_OF(signals) && signals[number])
        return text("it was killed by signal %s", signals[number]);
    return child->signal ? text("it was killed by signal %d", child->signal)
                         : text("it exited with status %d", child->status);
}

/* With no room for one experiment's results there is none for the next. */
static bool note_failure(SweepJob *job, const char *folder, const char *name, ChildProcess *child) {
    static const char *const troubles[] = {"No space left on device", "Disk quota exceeded",
                                           "Read-only file system"};
    Text reason = failure_reason(job, child);
    printf("FAILED: %s\n", reason.s);
    print_plain_lines(stdout, "    ", child->captured);
    job->status = STATUS_FAILED;
    for (int i = 0; i < COUNT_OF(troubles); i++)
        if (strstr(child->captured, troubles[i]))
            return FAIL(&job->error, "cannot write the results: %s", troubles[i]);
    Output log;
    if (!output_open(&log, path("%s/%s.log", folder, name).s, &job->error))
        return false;
    fprintf(log.file, "%s\n", child->captured);
    return output_close(&log, &job->error) &&
           sweep_note_failure(folder, name, text("%s (see %s.log)", reason.s, name).s, &job->error);
}

static bool note_success(SweepJob *job, const char *folder, const char *name, int64_t ns) {
    Error warning;
    printf("done in %.0f s\n", (double)ns / (double)SECOND);
    if (sweep_was_disturbed(folder, name, &warning)) {
        print_plain_lines(stdout, "    Inconclusive. ", warning.message);
        job->disturbed = true;
    }
    unlink(path("%s/%s.log", folder, name).s);
    return sweep_note_failure(folder, name, "", &job->error);
}

static bool run_experiment(SweepJob *job, const char *folder, const char *name, int device) {
    Path program = path("%s/%s", job->bin.s, name);
    Text number = number_text(device);
    const char *words[] = {program.s, "--quick", "--device", number.s, "--out", folder, NULL};
    if (!job->plan.quick)
        words[1] = program.s;
    ChildProcess child = {.words = words + !job->plan.quick,
                          .output = CHILD_DISCARD, /* the summary is in the folder too */
                          .time_limit_s = job->plan.time_limit_s};
    int64_t began_ns = host_now_ns();
    bool ok = supervise(&child, &job->error);
    sweep_remove_partial(folder);
    ok = ok && (child.status == STATUS_DONE && !child.timed_out
                    ? note_success(job, folder, name, host_now_ns() - began_ns)
                    : note_failure(job, folder, name, &child));
    free(child.captured);
    return ok;
}

static bool sweep_gpu(SweepJob *job, const char *folder, int device, const Pairs *machine) {
    const Pairs *names = &job->plan.experiments;
    Path aside;
    if (!sweep_accepts_machine(folder, machine, &job->error))
        return sweep_fail(job, STATUS_USAGE, "%s", job->error.message);
    sweep_remove_partial(folder);
    if (!written(job, sweep_plan_write(&job->plan, device, folder, &job->error) &&
                          sweep_prepare(folder, names, machine, &aside, &job->error)))
        return false;
    if (aside.s[0])
        printf("The disturbed results are kept in %s\n", aside.s);
    printf("Measuring on GPU %d, %s, into %s\n", device, pairs_get(machine, "gpu"), folder);
    int64_t others = 0;
    if (parse_integer(pairs_get(machine, "other_gpu_processes"), &others) && others > 0)
        printf("Other processes on this GPU: %d. What they disturb will be inconclusive.\n",
               (int)others);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i].key;
        bool kept = sweep_has_result(folder, name);
        printf("[%2zu/%zu] %-17s %s", i + 1, names->count, name, kept ? "kept\n" : "");
        if (!written(job, kept ? sweep_note_failure(folder, name, "", &job->error)
                               : run_experiment(job, folder, name, device)))
            return false;
    }
    return true;
}

/* The caller closes the lock and frees the machine, also after a failure. */
static bool open_gpu(SweepJob *job, const VisibleGpus *gpus, int device, int *lock,
                     Pairs *machine) {
    Text number = number_text(device);
    if (!sweep_lock_gpu(pairs_get(&gpus->uuids, number.s), lock))
        return FAIL(&job->error, "another sweep is measuring it, and two would disturb each other. "
                                 "Start again when that one has ended");
    return ask_gpu_info(job, number.s, machine, NULL);
}

/* The lock lasts as long as this program. */
static bool open_out_folder(SweepJob *job) {
    int lock = -1;
    if (!sweep_make_out_folder(job, "run"))
        return false;
    if (!sweep_lock_folder(job->out.s, &lock))
        return FAIL(&job->error, "another sweep is writing to %s", job->out.s);
    return job->resume || is_empty_folder(job->out.s) ||
           FAIL(&job->error, "another sweep has written to %s in the meantime", job->out.s);
}

static bool measure_one(SweepJob *job, const VisibleGpus *gpus) {
    int device = job->plan.device;
    int lock = -1;
    Pairs machine = {0};
    bool ok = (open_gpu(job, gpus, device, &lock, &machine) ||
               FAIL(&job->error, "GPU %d is there, but it cannot be used: %s", device,
                    job->error.message)) &&
              open_out_folder(job) && sweep_gpu(job, job->out.s, device, &machine);
    close(lock);
    pairs_free(&machine);
    if (ok && !sweep_has_result(job->out.s, "*"))
        return FAIL(&job->error, "no experiment gave a result. Their messages are in %s",
                    job->out.s);
    return ok && sweep_draw(job, job->out.s);
}

/* A GPU that cannot be measured keeps its folder, so that the comparison lists it. */
static bool measure_in_turn(SweepJob *job, const VisibleGpus *gpus, int device,
                            const char *folder) {
    int lock = -1;
    Pairs machine = {0};
    bool opened = open_gpu(job, gpus, device, &lock, &machine);
    bool ok = opened ? sweep_gpu(job, folder, device, &machine) : not_stopped(NULL);
    close(lock);
    pairs_free(&machine);
    if (!ok || opened)
        return ok && (!sweep_has_result(folder, "*") || sweep_draw(job, folder));
    Path reason = path("GPU %d cannot be used: %s", device, job->error.message);
    print_plain_lines(stdout, "", reason.s);
    for (char *end = strchr(reason.s, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    job->status = STATUS_FAILED;
    return written(job, sweep_note_failure(folder, "sweep", reason.s, &job->error));
}

static bool plan_every_gpu(SweepJob *job, Path *folders, int count) {
    Error *error = &job->error;
    bool ok = sweep_plan_write(&job->plan, EVERY_GPU, job->out.s, error) &&
              sweep_note_failure(job->out.s, "sweep", "", error);
    unlink(path("%s/compare.html", job->out.s).s);
    for (int device = 0; ok && device < count; device++) {
        folders[device] = path("%s/gpu%d", job->out.s, device);
        const char *folder = folders[device].s;
        ok = make_folders(folder, error) && sweep_plan_write(&job->plan, device, folder, error) &&
             (sweep_has_result(folder, "*") ||
              sweep_note_failure(folder, "sweep", "its turn has not come", error));
    }
    return written(job, ok);
}

static bool measure_all(SweepJob *job, const VisibleGpus *gpus) {
    int count = job->plan.gpu_count;
    Path *folders = calloc((size_t)count + 1, sizeof *folders);
    bool ok = (folders || OUT_OF_MEMORY(&job->error)) && open_out_folder(job) &&
              plan_every_gpu(job, folders, count);
    for (int device = 0; ok && device < count; device++)
        ok = measure_in_turn(job, gpus, device, folders[device].s);
    if (ok && count > 1) {
        folders[count] = path("-o=%s/compare.html", job->out.s);
        ok = sweep_show(job, "compare", folders, count + 1);
    } else if (ok) {
        puts("CUDA sees one GPU, so there is nothing to compare.");
    }
    free(folders);
    return ok;
}

bool sweep_measure(SweepJob *job, const char *evidence) {
    VisibleGpus gpus = {0};
    bool ok = find_gpus(job, evidence, &gpus) &&
              (job->plan.device == EVERY_GPU ? measure_all : measure_one)(job, &gpus);
    pairs_free(&gpus.uuids);
    pairs_free(&gpus.names);
    if (ok && job->disturbed)
        fputs("Some experiments were disturbed. Wait until the machine is idle. ", stdout);
    if (ok && (job->disturbed || job->status != STATUS_DONE))
        puts(sweep_resume_hint(job).s);
    return ok;
}
