/* Sets the explainer against traces whose cause is known, and fails if it misses its targets. */
#include "explain/explain.h"
#include "files.h"
#include "options.h"

#include <glob.h>
#include <string.h>

static int found[CAUSE_COUNT][CAUSE_COUNT]; /* by the planted cause, and the named one */
static bool each;

/* Takes away all that only a scenario's runner could have put there. A profiler too has the names
 * of calls, and tells kernels of different work apart. */
static void remove_labels(Trace *trace) {
    size_t kept = 0;
    bool has_loads = pairs_get(&trace->meta, "fixed_work")[0];
    for (Op *op = trace->ops; op < trace->ops + trace->op_count; op++) {
        if (op->kind != OP_CALL && !(op->kind == OP_KERNEL && has_loads))
            op->name = "";
        if (op->kind != OP_HOST_WORK)
            trace->ops[kept++] = *op;
    }
    trace->op_count = kept;
}

static Cause cause_in_name(const char *file) {
    const char *name = base_name(file);
    Cause cause = CAUSE_NONE;
    while (cause < CAUSE_COUNT && strncmp(name, causes[cause].id, strlen(causes[cause].id)) != 0)
        cause++;
    return cause;
}

static bool add(const char *file, Error *error) {
    static Explanation explanation;
    Trace trace = {0};
    Cause planted = cause_in_name(file);
    bool ok = (planted < CAUSE_COUNT || FAIL(error, "%s is not named after a cause", file)) &&
              trace_read(&trace, file, error) &&
              (trace_work(&trace, 0) || FAIL(error, "%s has no work", file));
    remove_labels(&trace);
    ok = ok && explain(&trace, trace_work(&trace, 0)->device, &explanation, error);
    if (ok)
        found[planted][explanation.main_cause]++;
    if (ok && each && explanation.main_cause != planted)
        fprintf(stderr, "%s: %s\n", file, causes[explanation.main_cause].id);
    explanation_free(&explanation);
    trace_free(&trace);
    return ok;
}

static int print_row(Cause planted) {
    int count = 0;
    Text others = text("%s", "");
    for (Cause named = CAUSE_NONE; named < CAUSE_COUNT; named++) {
        count += found[planted][named];
        if (named != planted && found[planted][named] > 0)
            others = text("%s%s%d `%s`", others.s, others.s[0] ? ", " : "", found[planted][named],
                          causes[named].id);
    }
    if (count > 0)
        printf("| `%s` | %d | %d | %s |\n", causes[planted].id, count, found[planted][planted],
               others.s[0] ? others.s : "–");
    return count;
}

static bool print_table(void) {
    int planted = 0;
    int right = 0;
    puts("| planted | scenarios | named right | named otherwise |\n| --- | --- | --- | --- |");
    for (Cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        planted += print_row(cause);
        right += found[cause][cause];
    }
    int healthy = print_row(CAUSE_NONE);
    int accused = healthy - found[CAUSE_NONE][CAUSE_NONE];
    printf(
        "\nThe main cause is right in %d of %d (%.1f%%), and %d of %d healthy ones are accused.\n",
        right, planted, 100.0 * right / MAX(planted, 1), accused, healthy);
    return right >= 0.95 * planted && 50 * accused <= healthy;
}

int main(int argc, char **argv) {
    const Option options[] = {{"each", OPTION_FLAG, &each, 0, 0, "also name each that is wrong"}};
    const Command command = {"confusion",
                             "Explains each CAUSE-SEED.csv in DIR, and counts the causes named.",
                             "DIR", options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;
    Error error;
    glob_t files = {0};
    bool ok = glob(path("%s/*.csv", folder).s, 0, NULL, &files) == 0 ||
              FAIL(&error, "%s has no trace", folder);
    for (size_t i = 0; ok && i < files.gl_pathc; i++)
        ok = add(files.gl_pathv[i], &error);
    globfree(&files);
    if (!ok) {
        fprintf(stderr, "confusion: %s\n", error.message);
        return STATUS_USAGE;
    }
    return print_table() ? STATUS_DONE : STATUS_FAILED;
}
