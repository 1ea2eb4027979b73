/* Compares the timelines that an experiment stored with CUPTI's record of the same run.
 *
 * A stored trace says that it is timeline N of process K. The timing helper launches tell_time
 * twice as it opens the GPU, and then at the start and at the end of each timeline (clock.cu), so
 * the timeline is found in the record by counting those launches. No time has a say in the match.
 */
#include "files.h"
#include "options.h"
#include "stats.h"
#include "text.h"
#include "trace.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPENING_MARKERS = 2, /* of clock_open */
    ANCHOR_KERNELS = 2,  /* spin and read_timer, which end a timeline that has copies */
    MAX_PROCESSES = 64,
};

static const char marker[] = "tell_time";

/* Consecutive rows of a trace. */
typedef struct {
    const Op *first;
    size_t count;
} KernelRange;

/* A build without a demangler records "_Z4spin5Probel" for "spin(Probe, long)". */
static bool is_named(const Op *op, const char *name) {
    return starts_with(op->name, text("%s(", name).s) ||
           (starts_with(op->name, "_Z") && strstr(op->name, text("%zu%s", strlen(name), name).s));
}

static bool has_kernel_named(KernelRange range, const char *name) {
    for (const Op *op = range.first; op < range.first + range.count; op++)
        if (is_named(op, name))
            return true;
    return false;
}

static int by_process_and_row(const void *left, const void *right) {
    const Op *a = left;
    const Op *b = right;
    return a->process != b->process ? ORDER_OF(a->process, b->process) : ORDER_OF(a->id, b->id);
}

/* Leaves only the kernels, by process. The rows of either trace are in launch order. */
static bool read_kernels(Trace *trace, const char *file, Error *error) {
    if (!trace_read(trace, file, error))
        return false;
    size_t kept = 0;
    for (const Op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        if (op->kind == OP_KERNEL)
            trace->ops[kept++] = *op;
    trace->op_count = kept;
    array_sort(trace->ops, kept, sizeof *trace->ops, by_process_and_row);
    return kept > 0 || FAIL(error, "%s has no kernel", file);
}

static int by_first_row(const void *left, const void *right) {
    return ORDER_OF(((const KernelRange *)left)->first->id,
                    ((const KernelRange *)right)->first->id);
}

/* Fresh processes run one after another and count from 1. The experiment's own is number 0, and
 * comes last: once it has started CUDA it can fork no more. The one that loads the GPU for
 * machine.csv times nothing, and has no number. */
static bool find_process(const Trace *record, int64_t number, KernelRange *found, Error *error) {
    KernelRange processes[MAX_PROCESSES];
    size_t count = 0;
    for (size_t first = 0, end = 0; first < record->op_count; first = end) {
        while (end < record->op_count && record->ops[end].process == record->ops[first].process)
            end++;
        if (count == MAX_PROCESSES)
            return FAIL(error, "the record has over %d processes", MAX_PROCESSES);
        processes[count] = (KernelRange){record->ops + first, end - first};
        count += has_kernel_named(processes[count], marker);
    }
    if (count == 0 || number < 0 || (size_t)number > count)
        return FAIL(error, "only %zu processes in the record use the timing helper", count);
    qsort(processes, count, sizeof *processes, by_first_row);
    *found = processes[(number == 0 ? count : (size_t)number) - 1];
    return true;
}

static bool find_timeline(KernelRange process, int64_t number, KernelRange *found, Error *error) {
    int64_t markers = 0;
    for (const Op *op = process.first; op < process.first + process.count; op++) {
        if (!is_named(op, marker))
            continue;
        int64_t timeline = (markers - OPENING_MARKERS) / 2 + 1;
        if (markers >= OPENING_MARKERS && timeline == number && markers % 2 == 0)
            found->first = op + 1;
        else if (markers >= OPENING_MARKERS && timeline == number)
            found->count = (size_t)(op - found->first);
        markers++;
    }
    if (markers % 2 != 0 || markers < OPENING_MARKERS)
        return FAIL(error, "its process launched tell_time %lld times, and they come in pairs",
                    (long long)markers);
    if (number < 1 || number > (markers - OPENING_MARKERS) / 2)
        return FAIL(error, "its process has only %lld timelines in the record",
                    (long long)(markers - OPENING_MARKERS) / 2);
    if (found->count >= ANCHOR_KERNELS && is_named(found->first + found->count - 1, "read_timer"))
        found->count -= ANCHOR_KERNELS;
    return true;
}

static Text describe_kernel(const Op *op) {
    return text("%s<<<%lld, %lld, %lld>>>", op->name, (long long)op->blocks, (long long)op->threads,
                (long long)op->shared_bytes);
}

/* A stored name is either a kernel's own or a label, such as "grid", that no kernel has. */
static bool check_match(KernelRange stored, KernelRange recorded, KernelRange process,
                        Error *error) {
    if (stored.count != recorded.count)
        return FAIL(error, "it has %zu kernels, and the record has %zu there", stored.count,
                    recorded.count);
    for (size_t k = 0; k < stored.count; k++) {
        const Op *ours = stored.first + k;
        const Op *theirs = recorded.first + k;
        if (ours->blocks != theirs->blocks || ours->threads != theirs->threads ||
            ours->shared_bytes != theirs->shared_bytes ||
            (!is_named(theirs, ours->name) && has_kernel_named(process, ours->name)))
            return FAIL(error, "its kernel %zu is %s, and the record has %s there", k + 1,
                        describe_kernel(ours).s, describe_kernel(theirs).s);
    }
    return true;
}

static bool match(const Trace *record, const Trace *stored, const char *file, KernelRange *found,
                  Error *error) {
    int64_t timeline = 0;
    int64_t process_number = 0;
    if (!parse_integer(pairs_get(&stored->meta, "timeline"), &timeline) ||
        !parse_integer(pairs_get(&stored->meta, "process_number"), &process_number))
        return FAIL(error, "%s does not give its timeline and process_number", file);
    KernelRange process;
    Error cause;
    return (find_process(record, process_number, &process, &cause) &&
            find_timeline(process, timeline, found, &cause) &&
            check_match((KernelRange){stored->ops, stored->op_count}, *found, process, &cause)) ||
           FAIL(error, "%s, timeline %lld of process %lld, does not match: %s", file,
                (long long)timeline, (long long)process_number, cause.message);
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

static bool compare(const Trace *record, const char *file, double *difference_ns, Error *error) {
    Trace stored = {0};
    KernelRange found = {0};
    bool ok = read_kernels(&stored, file, error) && match(record, &stored, file, &found, error);
    if (ok) {
        double ns = (double)(span_of(found.first, found.count) - span_of(stored.ops, found.count));
        double longer_ns = 0;
        for (size_t k = 0; k < found.count; k++)
            longer_ns += (double)(span_of(found.first + k, 1) - span_of(stored.ops + k, 1));
        printf("span %+6.0f ns, each kernel %+6.0f ns: %s\n", ns, longer_ns / (double)found.count,
               file);
        *difference_ns = MAX(ns, -ns);
    }
    trace_free(&stored);
    return ok;
}

/* Returns an exit status. One timeline that does not match hides no other. */
static int compare_all(const Trace *record, const glob_t *files) {
    double *differences = calloc(files->gl_pathc, sizeof *differences);
    size_t count = 0;
    bool all_match = differences != NULL;
    for (size_t i = 0; differences && i < files->gl_pathc; i++) {
        Error error;
        if (ends_with(files->gl_pathv[i], ".blocks.csv") ||
            compare(record, files->gl_pathv[i], &differences[count++], &error))
            continue;
        fprintf(stderr, "agree: %s\n", error.message);
        all_match = false;
    }
    double worst = all_match ? quantile(differences, count, 1) : 0;
    if (all_match)
        printf("%zu spans differ by a median of %s, and by %s at most\n", count,
               time_text(quantile(differences, count, 0.5)).s, time_text(worst).s);
    free(differences);
    if (!all_match)
        return STATUS_USAGE;
    return worst <= 2 * US ? STATUS_DONE : STATUS_FAILED;
}

int main(int argc, char **argv) {
    const char *file = "";
    const Option options[] = {
        {"recorded", OPTION_FILE, (void *)&file, 0, 0, "the trace from 'streamscope record -o'"}};
    const Command command = {
        "agree",
        "Compares the traces of the experiment in DIR with a record of its "
        "run.\nStatus 1: a span differs by over 2 µs. 2: a trace has no match.",
        "DIR", options, COUNT_OF(options)};
    const char *folder = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &folder, &status))
        return status;
    Error error;
    Trace record = {0};
    glob_t files = {0};
    bool ok = read_kernels(&record, file, &error) &&
              (!pairs_get(&record.meta, "warning_dropped")[0] ||
               FAIL(&error, "CUPTI dropped records of %s, so launches cannot be counted", file)) &&
              (glob(path("%s/*/traces/*.csv", folder).s, 0, NULL, &files) == 0 ||
               FAIL(&error, "%s has no trace", folder));
    if (!ok)
        fprintf(stderr, "agree: %s\n", error.message);
    status = ok ? compare_all(&record, &files) : STATUS_USAGE;
    globfree(&files);
    trace_free(&record);
    return status;
}
