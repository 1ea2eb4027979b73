/* Sets the model against measured scenarios, and fails if it misses its targets. */
#include "files.h"
#include "model/model.h"
#include "options.h"
#include "overlap.h"
#include "stats.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SCENARIOS = 10000, MAX_KERNELS = 100000 };

typedef struct {
    double errors[MAX_SCENARIOS]; /* of the span, as a share */
    size_t count;
    double in_both, predicted, measured; /* pairs of kernels that overlap */
    double kernel_errors[MAX_KERNELS];   /* of the times of those with a load */
    size_t kernel_count;
} Tally;

typedef enum { OTHER, LAUNCH_BOUND, LOADS, CONTROLS, GROUP_COUNT } ScenarioGroup;

/* The span's targets, as shares. NaN is none. */
static const struct {
    const char *name;
    double median, within_5, within_10, within_15, pairs;
} targets[GROUP_COUNT] = {
    {"other scenarios", 0.01, 0.9, NAN, 0.8, 0.9},
    {"launch-bound scenarios", NAN, NAN, NAN, 0.8, NAN},
    {"scenarios with loads", 0.03, NAN, 0.85, NAN, NAN},
    {"scenarios with newer controls", 0.01, 0.9, NAN, NAN, NAN},
};
#define KERNEL_TARGET 0.08

static const char *gpu;
static bool each;

/* Most of its kernels last no longer than about ten launch calls. */
static bool is_launch_bound(const Trace *measured) {
    int balance = 0;
    for (const Op *op = measured->ops; op < measured->ops + measured->op_count; op++)
        if (op->kind == OP_KERNEL)
            balance += op->end_ns - op->start_ns < 45 * US ? 1 : -1;
    return balance > 0;
}

static bool overlap(const Trace *trace, size_t i, size_t j, int64_t least_ns) {
    const Op *a = &trace->ops[i];
    const Op *b = &trace->ops[j];
    return a->kind == OP_KERNEL && b->kind == OP_KERNEL &&
           MIN(a->end_ns, b->end_ns) - MAX(a->start_ns, b->start_ns) >= least_ns;
}

/* The two traces have the same rows. */
static bool add(Tally *tally, const Trace *predicted, const Trace *measured, const char *name,
                Error *error) {
    OverlapMetrics model;
    OverlapMetrics truth;
    int64_t tick_ns = 0;
    if (predicted->op_count != measured->op_count || tally->count == MAX_SCENARIOS ||
        !parse_integer(pairs_get(&measured->meta, "timer_tick_ns"), &tick_ns))
        return FAIL(error, "%s does not fit its trace, or is one too many", name);
    if (!overlap_exact(predicted, predicted->ops[0].device, &model, error) ||
        !overlap_exact(measured, measured->ops[0].device, &truth, error))
        return false;
    double miss = (double)(model.span_ns - truth.span_ns) / (double)truth.span_ns;
    tally->errors[tally->count++] = fabs(miss);
    if (each)
        printf("%6.2f%% %s\n", 100 * fabs(miss), name);
    for (size_t i = 0; i < measured->op_count; i++) {
        for (size_t j = 0; j < i; j++) {
            bool in_model = overlap(predicted, i, j, resolution_ns(tick_ns));
            bool in_truth = overlap(measured, i, j, resolution_ns(tick_ns));
            tally->in_both += in_model && in_truth;
            tally->predicted += in_model;
            tally->measured += in_truth;
        }
    }
    return true;
}

static ScenarioGroup group_of(const char *name, const Trace *measured) {
    if (pairs_get(&measured->meta, "fixed_work")[0])
        return LOADS;
    if (starts_with(base_name(name), "controls"))
        return CONTROLS;
    return is_launch_bound(measured) ? LAUNCH_BOUND : OTHER;
}

/* A kernel's time alone is the same in both, so the error of its time is that of its slowdown. */
static void add_kernels(Tally *tally, const Trace *predicted, const Trace *measured) {
    for (size_t i = 0; i < measured->op_count && tally->kernel_count < MAX_KERNELS; i++) {
        const Op *model = &predicted->ops[i];
        const Op *truth = &measured->ops[i];
        if (truth->kind == OP_KERNEL && !starts_with(truth->name, "kernel"))
            tally->kernel_errors[tally->kernel_count++] =
                fabs((double)(model->end_ns - model->start_ns) /
                         (double)MAX(truth->end_ns - truth->start_ns, 1) -
                     1);
    }
}

static bool score(const char *name, Tally *tallies, Error *error) {
    static Scenario scenario;
    Trace predicted = {0};
    Trace measured = {0};
    char *source = NULL;
    bool ok = scenario_load(name, &source, error) &&
              scenario_parse(&scenario, name, source, &(Pairs){0}, error) &&
              predict_trace(&scenario, gpu, &predicted, error) == STATUS_DONE &&
              trace_read(&measured, path("%.*s.csv", (int)(strlen(name) - strlen(".scn")), name).s,
                         error);
    ScenarioGroup group = ok ? group_of(name, &measured) : OTHER;
    ok = ok && add(&tallies[group], &predicted, &measured, name, error);
    if (ok && group == LOADS)
        add_kernels(&tallies[LOADS], &predicted, &measured);
    free(source);
    scenario_free(&scenario);
    trace_free(&predicted);
    trace_free(&measured);
    return ok;
}

static double share_within(const Tally *tally, double limit) {
    double count = 0;
    for (size_t i = 0; i < tally->count; i++)
        count += tally->errors[i] <= limit;
    return count / (double)tally->count;
}

/* A target of NaN is none. */
static bool metric(const char *name, double share, double min, double max) {
    bool missed = share < min || share > max;
    printf("  %-22s %6.2f%%%s\n", name, 100 * share, missed ? "  MISSED" : "");
    return !missed;
}

static bool print_tally(Tally *tally, ScenarioGroup group) {
    if (tally->count == 0)
        return true;
    printf("%zu %s\n", tally->count, targets[group].name);
    bool met = metric("median error of span", quantile(tally->errors, tally->count, 0.5), 0,
                      targets[group].median);
    met &= metric("within 5%", share_within(tally, 0.05), targets[group].within_5, 1);
    met &= metric("within 10%", share_within(tally, 0.1), targets[group].within_10, 1);
    met &= metric("within 15%", share_within(tally, 0.15), targets[group].within_15, 1);
    met &= metric("worst error", quantile(tally->errors, tally->count, 1), 0, NAN);
    met &= metric("precision of pairs", tally->in_both / tally->predicted, targets[group].pairs, 1);
    met &= metric("recall of pairs", tally->in_both / tally->measured, targets[group].pairs, 1);
    if (tally->kernel_count > 0)
        met &= metric("median of slowdowns",
                      quantile(tally->kernel_errors, tally->kernel_count, 0.5), 0, KERNEL_TARGET);
    return met;
}

int main(int argc, char **argv) {
    static Tally tallies[GROUP_COUNT];
    gpu = default_gpu;
    const Option options[] = {
        {"gpu", OPTION_NAME, (void *)&gpu, 0, 0, "a recorded GPU, or the folder of a sweep"},
        {"each", OPTION_FLAG, &each, 0, 0, "also print each scenario's error"},
    };
    const Command command = {
        "score", "Predicts each NAME.scn in DIR, and compares with the measured NAME.csv.", "DIR",
        options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;
    Error error;
    glob_t found = {0};
    bool ok = glob(path("%s/*.scn", folder).s, 0, NULL, &found) == 0 ||
              FAIL(&error, "%s has no scenario", folder);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = score(found.gl_pathv[i], tallies, &error);
    globfree(&found);
    if (!ok) {
        fprintf(stderr, "score: %s\n", error.message);
        return STATUS_USAGE;
    }
    bool met = true;
    for (int group = 0; group < GROUP_COUNT; group++)
        met &= print_tally(&tallies[group], (ScenarioGroup)group);
    return met ? STATUS_DONE : STATUS_FAILED;
}
