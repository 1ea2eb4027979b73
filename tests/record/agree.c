/* Sets the timelines that experiments kept against CUPTI's record of the same run. */
#include "files.h"
#include "options.h"
#include "stats.h"
#include "text.h"
#include "trace.h"

#include <glob.h>
#include <stdlib.h>

enum { MAX_TIMELINES = 1000 };

/* Leaves only kernels that have a call, by process and then in the order of their calls. */
static int by_call(const void *left, const void *right) {
    const Op *a = left;
    const Op *b = right;
    int64_t difference =
        a->process != b->process ? a->process - b->process : a->call_start_ns - b->call_start_ns;
    return (difference > 0) - (difference < 0);
}

static void keep_kernels(Trace *trace) {
    size_t kept = 0;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        if (op->kind == OP_KERNEL && op->call_start_ns != UNKNOWN)
            trace->ops[kept++] = *op;
    trace->op_count = kept;
    qsort(trace->ops, kept, sizeof *trace->ops, by_call);
}

static int64_t span_of(const Op *ops, size_t count) {
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (const Op *op = ops; op < ops + count; op++) {
        first = MIN(first, op->start_ns);
        last = MAX(last, op->end_ns);
    }
    return last - first;
}

/* By how much their calls' times differ in all, or INT64_MAX if the kernels do or that is `limit`.
 */
static int64_t misfit_ns(const Op *theirs, const Trace *kept, int64_t limit) {
    const Op *ours = kept->ops;
    int64_t ns = 0;
    for (size_t k = 0; k < kept->op_count && ns < limit; k++) {
        if (theirs[k].blocks != ours[k].blocks || theirs[k].threads != ours[k].threads ||
            theirs[k].shared_bytes != ours[k].shared_bytes ||
            llabs(span_of(theirs + k, 1) - span_of(ours + k, 1)) >= 20 * US)
            return INT64_MAX;
        ns += llabs(theirs[k].call_end_ns - theirs[0].call_end_ns - ours[k].call_end_ns +
                    ours[0].call_end_ns);
    }
    return ns < limit ? ns : INT64_MAX;
}

/* The jitter of the launch calls tells one repeat from the others. */
static const Op *find_timeline(const Trace *recorded, const Trace *kept) {
    const Op *best = NULL;
    int64_t best_ns = INT64_MAX;
    for (size_t first = 0; first + kept->op_count <= recorded->op_count; first++) {
        int64_t ns = misfit_ns(recorded->ops + first, kept, best_ns);
        if (ns < best_ns) {
            best = recorded->ops + first;
            best_ns = ns;
        }
    }
    return best;
}

/* Two launches have too little jitter for that, and another case may have the same kernels with
 * another outcome. The kept timeline's own span must have no say in the choice. */
static bool is_ambiguous(const Trace *recorded, const Trace *kept, const Op *found) {
    size_t count = kept->op_count;
    int64_t limit = misfit_ns(found, kept, INT64_MAX) + US;
    for (const Op *op = recorded->ops; op + count <= recorded->ops + recorded->op_count; op++)
        if (misfit_ns(op, kept, limit) < limit &&
            llabs(span_of(op, count) - span_of(found, count)) > 20 * US)
            return true;
    return false;
}

/* Adds the difference of the spans to `differences`, unless the timeline is ambiguous. */
static bool compare(const Trace *recorded, const char *file, double *differences, size_t *count,
                    Error *error) {
    Trace kept = {0};
    bool ok = trace_read(&kept, file, error);
    keep_kernels(&kept);
    const Op *found = ok && kept.op_count > 0 ? find_timeline(recorded, &kept) : NULL;
    if (found && is_ambiguous(recorded, &kept, found)) {
        printf("left out, since its calls fit unlike parts of the record: %s\n", file);
    } else if (found) {
        double ns = (double)(span_of(found, kept.op_count) - span_of(kept.ops, kept.op_count));
        double longer = 0;
        for (size_t k = 0; k < kept.op_count; k++)
            longer += (double)(span_of(found + k, 1) - span_of(kept.ops + k, 1));
        printf("span %+6.0f ns, each kernel %+6.0f ns: %s\n", ns, longer / (double)kept.op_count,
               file);
        differences[(*count)++] = MAX(ns, -ns);
    }
    trace_free(&kept);
    return ok && (found || FAIL(error, "%s is not in the record", file));
}

int main(int argc, char **argv) {
    static double differences[MAX_TIMELINES];
    const char *file = "";
    const Option options[] = {
        {"recorded", OPTION_FILE, (void *)&file, 0, 0, "the trace from 'streamscope record -o'"}};
    const Command command = {"agree",
                             "Compares the traces of the sweep in DIR with a record of its run.",
                             "DIR", options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;
    Error error;
    Trace recorded = {0};
    glob_t files = {0};
    size_t count = 0;
    bool ok = trace_read(&recorded, file, &error) &&
              (glob(path("%s/*/traces/*.csv", folder).s, 0, NULL, &files) == 0 ||
               FAIL(&error, "%s has no trace", folder));
    keep_kernels(&recorded);
    for (size_t i = 0; ok && i < files.gl_pathc && count < MAX_TIMELINES; i++)
        ok = ends_with(files.gl_pathv[i], ".blocks.csv") ||
             compare(&recorded, files.gl_pathv[i], differences, &count, &error);
    ok = ok && (count > 0 || FAIL(&error, "no timeline of %s can be told from the others", folder));
    globfree(&files);
    trace_free(&recorded);
    if (!ok) {
        fprintf(stderr, "agree: %s\n", error.message);
        return STATUS_USAGE;
    }
    double worst = quantile(differences, count, 1);
    printf("%zu spans differ by a median of %s, and by %s at most\n", count,
           time_text(quantile(differences, count, 0.5)).s, time_text(worst).s);
    return worst <= 2 * US ? STATUS_DONE : STATUS_FAILED;
}
