/* How long a loop's iterations took, and which of them are only its warm-up. An iteration is timed
 * on the GPU, since the host may run many ahead. */
#include "loops.h"

#include "stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Launch sum_of(const Launches *launches, LaunchSpan span) {
    Launch sum = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    for (const Launch *l = launches->items + span.first; l < launches->items + span.end; l++) {
        sum.start_ns = MIN(sum.start_ns, l->start_ns);
        sum.end_ns = MAX(sum.end_ns, l->end_ns);
        sum.work_ns += MIN(l->work_ns, INT64_MAX / 2 - sum.work_ns);
        sum.kernel_ns += MIN(l->kernel_ns, INT64_MAX / 2 - sum.kernel_ns);
        sum.bytes_in += l->bytes_in;
        sum.op_count += l->op_count;
        sum.has_kernel |= l->has_kernel;
        sum.has_first_use |= l->has_first_use;
    }
    return sum;
}

typedef struct {
    int64_t start_ns, end_ns; /* of its work. It ends no earlier than the one before */
    int64_t length_ns;        /* from the end of that */
    int64_t work_ns;
    bool has_first_use;
} Iteration;

typedef struct {
    Iteration *items;
    double *scratch;
    size_t count;
    double median_idle_ns;
    Spread length;
} Iterations;

static double idle_ns(const Iteration *iteration) {
    return (double)MAX(iteration->length_ns - iteration->work_ns, 0);
}

/* The loop has some work. Call free_iterations even after a failure. */
static bool time_iterations(const Launches *launches, const Loop *loop, Iterations *all) {
    size_t count = loop->start_count - 1;
    *all = (Iterations){calloc(count, sizeof(Iteration)), calloc(count, sizeof(double)),
                        .count = count};
    if (!all->items || !all->scratch)
        return false;
    int64_t end_ns = sum_of(launches, (LaunchSpan){loop->starts[0], loop->starts[count]}).start_ns;
    for (size_t i = 0; i < count; i++) {
        Launch sum = sum_of(launches, (LaunchSpan){loop->starts[i], loop->starts[i + 1]});
        int64_t next_ns = MAX(end_ns, sum.end_ns);
        all->items[i] = (Iteration){MIN(sum.start_ns, next_ns), next_ns, next_ns - end_ns,
                                    sum.work_ns, sum.has_first_use};
        end_ns = next_ns;
    }
    size_t first = count > 1; /* whose lead is not seen */
    for (size_t i = first; i < count; i++)
        all->scratch[i] = idle_ns(&all->items[i]);
    all->median_idle_ns = quantile(all->scratch + first, count - first, 0.5);
    for (size_t i = first; i < count; i++)
        all->scratch[i] = (double)all->items[i].length_ns;
    all->length = spread_of(all->scratch + first, count - first);
    return true;
}

static void free_iterations(Iterations *all) {
    free(all->items);
    free(all->scratch);
}

static void keep_iterations(Loop *loop, size_t first, size_t end) {
    loop->start_count = end - first + 1;
    memmove(loop->starts, loop->starts + first, loop->start_count * sizeof *loop->starts);
}

/* The first iteration after a stall. If the stall came before its work, that is the stalled one. */
static size_t after_stall(const Iterations *all, size_t i, double stall_ns) {
    const Iteration *own = &all->items[i];
    return i + ((double)(own->end_ns - own->start_ns - own->work_ns) > stall_ns);
}

/* CUDA loads a kernel at its first use, which a program's first pass through its data may reach
 * late. So the warm-up lasts until the last such stall, if a third of the loop follows it. */
static void drop_first_uses(const Iterations *all, Loop *loop) {
    double usual_ns = all->median_idle_ns + fmax(all->length.median, MIN_WARM_UP_NS);
    /* A first copy stalls too, while the host's pages are mapped, and that is no idle time. */
    size_t first =
        all->items[0].has_first_use && (double)all->items[0].length_ns > all->length.q3 + usual_ns;
    for (size_t i = 0; i + 1 < all->count; i++)
        if (all->items[i].has_first_use && idle_ns(&all->items[i]) > usual_ns)
            first = i + 1;
    if (first > 0 && all->count - first >= MAX(all->count / LATER_LOOP_PART, MIN_ITERATIONS))
        keep_iterations(loop, first, all->count);
}

/* Stalls that also come in the middle of a loop belong to it. Where the launches alone show the
 * loop, a stall near its end, or one that outweighs all the rest, ends it. */
static void drop_stalls(const Iterations *all, Loop *loop) {
    size_t count = all->count;
    size_t lead = loop->kind == WINDOW_STEPS ? 1 : MIN(MAX(count / 4, 2), count / 2);
    size_t tail = loop->kind == WINDOW_PATTERN ? count - MAX(count / 4, 1) : count;
    size_t worst = lead;
    double second_ns = 0;
    for (size_t i = lead + 1; i < tail; i++) {
        second_ns = fmax(second_ns, fmin(idle_ns(&all->items[i]), idle_ns(&all->items[worst])));
        worst = idle_ns(&all->items[i]) > idle_ns(&all->items[worst]) ? i : worst;
    }
    double worst_ns = idle_ns(&all->items[worst]);
    double usual_ns = all->median_idle_ns + fmax(all->length.median, MIN_WARM_UP_NS);
    bool splits =
        loop->kind == WINDOW_PATTERN && worst_ns > fmax(fmax(usual_ns, STALL_FACTOR * second_ns),
                                                        all->length.median * (double)count);
    double stall_ns = fmax(usual_ns, STALL_FACTOR * (splits ? second_ns : worst_ns));
    size_t first = 0;
    size_t end = count;
    for (size_t i = 0; i < count; i++) {
        if (idle_ns(&all->items[i]) <= stall_ns)
            continue;
        if (i < lead || (splits && i == worst && 2 * i <= count))
            first = after_stall(all, i, stall_ns);
        else if (i >= tail || (splits && i == worst))
            end = MIN(end, i);
    }
    if (first < end)
        keep_iterations(loop, first, end);
}

/* The same launch several times in a row, and then a wait, is one iteration and not several. */
static void join_bursts(const Iterations *all, Loop *loop) {
    size_t count = all->count;
    double mean_ns =
        (double)(all->items[count - 1].end_ns - all->items[0].start_ns) / (double)count;
    for (size_t size = 1; size <= MAX_BURST && size * MIN_ITERATIONS <= count; size++) {
        size_t bursts = MIN((count - 1) / size, BURSTS_SAMPLED);
        for (size_t b = 0; b < bursts; b++)
            all->scratch[b] = (double)(all->items[count - 1 - b * size].end_ns -
                                       all->items[count - 1 - (b + 1) * size].end_ns);
        Spread length = spread_of(all->scratch, bursts);
        if ((size == 1 ? length.median : length.q1) < EVEN_SHARE * mean_ns * (double)size)
            continue;
        for (size_t b = 1; b <= count / size; b++)
            loop->starts[b] = loop->starts[b * size + count % size];
        loop->start_count = count / size + 1;
        return;
    }
}

/* Of two runs, the first is a warm-up if it idles much more, or takes longer and loads the kernels.
 */
static void drop_first_run(const Iterations *all, Loop *loop) {
    Iteration second = all->items[1];
    second.length_ns = second.end_ns - second.start_ns;
    bool loads = all->items[0].has_first_use && !second.has_first_use;
    double more_ns = idle_ns(&all->items[0]) - idle_ns(&second);
    if (loads)
        more_ns = fmax(more_ns, (double)(all->items[0].length_ns - second.length_ns));
    if (more_ns > fmax((loads ? LEAD_WORK_SHARE : 1) * (double)second.length_ns, MIN_WARM_UP_NS))
        keep_iterations(loop, 1, 2);
}

static bool revise(const Launches *launches, Loop *loop,
                   void (*change)(const Iterations *, Loop *)) {
    if (!has_work(launches, span_of_loop(loop)))
        return true;
    Iterations all;
    bool ok = time_iterations(launches, loop, &all);
    if (ok)
        change(&all, loop);
    free_iterations(&all);
    return ok;
}

bool drop_warm_up(const Launches *launches, Loop *loop) {
    if (loop->start_count <= 2)
        return true;
    return revise(launches, loop, loop->start_count == 3 ? drop_first_run : drop_stalls) &&
           (loop->kind == WINDOW_STEPS || revise(launches, loop, drop_first_uses)) &&
           (loop->kind != WINDOW_PATTERN || revise(launches, loop, join_bursts));
}

/* The few in a row that are nearest to the median. */
static Window typical_part(const Iterations *all, int32_t op_count, Window work) {
    size_t per_iteration = MAX((size_t)op_count / all->count, 1);
    size_t shown = per_iteration > CROWDED_ITERATION
                       ? TYPICAL_ITERATIONS - 1
                       : MAX(TYPICAL_ITERATIONS, TYPICAL_OPERATIONS / per_iteration);
    if (all->count <= shown + 1 || op_count <= FEW_OPERATIONS)
        return work;
    size_t best = 1;
    double best_ns = HUGE_VAL;
    for (size_t first = 1; first + shown <= all->count; first++) {
        double off_ns = 0;
        for (size_t i = first; i < first + shown; i++)
            off_ns += fabs((double)all->items[i].length_ns - all->length.median);
        best = off_ns < best_ns ? first : best;
        best_ns = fmin(best_ns, off_ns);
    }
    Window part = {all->items[best - 1].end_ns, all->items[best + shown - 1].end_ns};
    return length_of(part) > 0 ? part : work;
}

bool time_loop(const Launches *launches, const Loop *loop, Phase *phase) {
    LaunchSpan span = span_of_loop(loop);
    Launch sum = sum_of(launches, span);
    Iterations all;
    bool ok = time_iterations(launches, loop, &all);
    Window work = {sum.start_ns, sum.end_ns};
    if (ok)
        *phase = (Phase){loop->kind,
                         loop->range,
                         work,
                         typical_part(&all, sum.op_count, work),
                         (int64_t)all.count,
                         (int64_t)all.length.q1,
                         (int64_t)all.length.median,
                         (int64_t)all.length.q3,
                         .length_ns = length_of(work)};
    free_iterations(&all);
    return ok;
}
