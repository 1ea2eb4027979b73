/* Kernels that slow each other. Each kernel's time beside other streams' work is set against that
 * of the same function and grid alone. Its arguments may differ, so this is never proved. Only a
 * profiler's names, and those in a scenario with loads, tell one kernel's work from another's. */
#include "analysis.h"

#include <math.h>
#include <stdlib.h>

/* The launches of one function with one shape. */
typedef struct {
    double count, sum_ns, sum_of_squares; /* of those that ran alone */
    double overlapped_count, overlapped_ns;
    bool is_large;
} KernelTimes;

typedef struct {
    Analysis *a;
    Coverage overlap;       /* work of two streams was on the SMs */
    Coverage large_overlap; /* two grids that cannot both fit were, which is `gpu-full` */
    IdMap numbers;
    KernelTimes *kernels;
    size_t kernel_count, kernel_capacity;
    int32_t *kernel_of; /* for each of `running`, or NO_ROW if its time says nothing */
} OverlapScan;

static bool runs_beside(const Analysis *a, int32_t row, int32_t other) {
    return a->states[row].stream != a->states[other].stream;
}

/* Kernels of several processes only seem to overlap, where they take turns in time slices. */
static bool has_one_process(const Analysis *a) {
    for (size_t i = 1; i < a->running.count; i++)
        if (a->ops[nth_running(a, i)].process != a->ops[nth_running(a, 0)].process)
            return false;
    return true;
}

/* `last` is the work that ends last of all that was added before. */
static bool add_overlap(const Analysis *a, Coverage *overlap, int32_t *last, int32_t row) {
    int32_t other = *last;
    *last = later_of(a, other, row);
    return other == NO_ROW || a->ops[other].end_ns <= a->ops[row].start_ns ||
           !runs_beside(a, row, other) ||
           coverage_add(overlap, a->ops[row].start_ns,
                        MIN(a->ops[row].end_ns, a->ops[other].end_ns));
}

static bool find_overlap(OverlapScan *scan) {
    int32_t last = NO_ROW;
    for (size_t i = 0; i < scan->a->running.count; i++) {
        int32_t row = nth_running(scan->a, i);
        if (runs_on_sms(&scan->a->ops[row]) && !add_overlap(scan->a, &scan->overlap, &last, row))
            return false;
    }
    return true;
}

/* A collective's time includes its wait for other ranks, and a dependent launch's its wait for the
 * kernel before it. */
static bool has_own_time(const Analysis *a, int32_t row) {
    return a->ops[row].kind == OP_KERNEL && a->ops[row].name[0] &&
           !is_collective(a->overview, row) && !starts_early(a, row);
}

static int32_t kernel_number(OverlapScan *scan, int32_t row) {
    const Op *op = &scan->a->ops[row];
    uint64_t block = (uint64_t)op->shared_bytes << 16 ^ (uint64_t)op->threads;
    int32_t n =
        id_map_add(&scan->numbers, (IdKey){{(intptr_t)op->name, op->blocks, (int64_t)block}});
    bool ok = n >= 0 && ((size_t)n < scan->kernel_count ||
                         APPEND(scan->kernels, scan->kernel_count, scan->kernel_capacity,
                                (KernelTimes){.is_large = full_gpu_share(scan->a, row) > 0}));
    return ok ? n : NO_ROW;
}

static bool ran_alone(const Op *op, int64_t overlap_ns) {
    return ALONE_PART * overlap_ns <= duration_of(op);
}

static bool find_solo_runs(OverlapScan *scan) {
    const Analysis *a = scan->a;
    int32_t last_large = NO_ROW;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        scan->kernel_of[i] = NO_ROW;
        if (!has_own_time(a, row))
            continue;
        int32_t n = kernel_number(scan, row);
        if (n == NO_ROW)
            return false;
        KernelTimes *times = &scan->kernels[n];
        if (times->is_large && !add_overlap(a, &scan->large_overlap, &last_large, row))
            return false;
        double ns = (double)duration_of(op);
        if (ran_alone(op, covered_ns(&scan->overlap, op->start_ns, op->end_ns))) {
            times->count++;
            times->sum_ns += ns;
            times->sum_of_squares += ns * ns;
        } else {
            times->overlapped_count++;
            times->overlapped_ns += ns;
            scan->kernel_of[i] = n;
        }
    }
    return true;
}

/* A few runs alone that are far shorter were a warm-up with little data. */
static bool knows_time_alone(const KernelTimes *times) {
    return times->count >= MIN_SOLO_RUNS ||
           (times->count > 0 && times->overlapped_ns / times->overlapped_count <=
                                    WARM_UP_FACTOR * times->sum_ns / times->count);
}

/* A few runs alone do not show how much the work varies, so the typical launch must then be slower.
 * One that would be too long even if it had stood still during the overlap did more work. */
static int64_t slowdown_ns(const KernelTimes *times, const Op *op, int64_t overlap_ns) {
    double mean_ns = times->sum_ns / times->count;
    double deviation_ns = sqrt(fmax(times->sum_of_squares / times->count - mean_ns * mean_ns, 0));
    double longest_ns = SLOWED_FACTOR * mean_ns + SLOWED_DEVIATIONS * deviation_ns;
    if (times->count < MIN_SOLO_RUNS &&
        times->overlapped_ns / times->overlapped_count <= longest_ns)
        return 0;
    if ((double)duration_of(op) <= longest_ns ||
        (double)(duration_of(op) - overlap_ns) > longest_ns)
        return 0;
    return MIN(duration_of(op) - (int64_t)mean_ns, overlap_ns);
}

static void judge_kernels(const OverlapScan *scan) {
    Analysis *a = scan->a;
    ActiveTime untold = {0, INT64_MIN};
    int32_t longest_untold = NO_ROW;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        if (scan->kernel_of[i] == NO_ROW)
            continue;
        const KernelTimes *times = &scan->kernels[scan->kernel_of[i]];
        int64_t overlap_ns = covered_ns(&scan->overlap, op->start_ns, op->end_ns);
        if (times->is_large &&
            WHOLE_REASON_PART * covered_ns(&scan->large_overlap, op->start_ns, op->end_ns) >
                overlap_ns)
            continue;
        RowState *state = &a->states[row];
        if (knows_time_alone(times)) {
            state->slowdown_ns = slowdown_ns(times, op, overlap_ns);
            state->slowdown_cause = state->slowdown_ns > 0 ? CAUSE_INTERFERENCE : CAUSE_NONE;
        } else if (is_judged(a, row)) {
            untold.ns += covered_ns(&scan->overlap, MAX(op->start_ns, untold.end_ns), op->end_ns);
            untold.end_ns = MAX(untold.end_ns, op->end_ns);
            if (longest_untold == NO_ROW || duration_of(op) > duration_of(&a->ops[longest_untold]))
                longest_untold = row;
        }
    }
    a->never_alone = is_large(a, untold.ns) ? &a->ops[longest_untold] : NULL;
}

bool find_interference(Analysis *a) {
    if (!(a->by_profiler || a->has_loads) || a->stream_count < 2 || !has_one_process(a))
        return true;
    OverlapScan scan = {.a = a};
    bool ok = find_overlap(&scan);
    if (ok && LISTED_PART * covered_ns(&scan.overlap, a->first_ns, a->first_ns + a->span_ns) >
                  a->judged_ns) {
        scan.kernel_of = calloc(a->running.count + 1, sizeof *scan.kernel_of);
        ok = scan.kernel_of && find_solo_runs(&scan);
        if (ok)
            judge_kernels(&scan);
    }
    coverage_free(&scan.overlap);
    coverage_free(&scan.large_overlap);
    id_map_free(&scan.numbers);
    free(scan.kernels);
    free(scan.kernel_of);
    return ok;
}

int32_t longest_beside(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    int32_t found = NO_ROW;
    int64_t longest_ns = 0;
    for (size_t i = 0; i < a->all_running.count; i++) {
        int32_t other = nth_row(a, a->all_running, i);
        int64_t ns =
            MIN(op->end_ns, a->ops[other].end_ns) - MAX(op->start_ns, a->ops[other].start_ns);
        if (ns > longest_ns && runs_on_sms(&a->ops[other]) && runs_beside(a, row, other)) {
            found = other;
            longest_ns = ns;
        }
    }
    return found;
}
