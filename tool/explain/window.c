/* Chooses the part of each device's work that is explained. A profiler also sees a program import,
 * allocate and warm up, which often takes longer than the loop that its user asks about. */
#include "loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LOOPS = 2 * MAX_PHASES };

typedef struct {
    Phase phase;
    LaunchSpan span, with_warm_up;
    bool has_kernel;
    int64_t kernel_ns;
    double bytes_in; /* with the download of its result */
} FoundLoop;

typedef struct {
    const Launches *launches;
    FoundLoop loops[MAX_LOOPS];
    int count;
} LoopSearch;

/* As Launch.bytes_in of the span's first copy, unless that goes to the device. */
static double next_download(const Launches *launches, LaunchSpan span) {
    while (span.first < span.end && launches->items[span.first].bytes_in == 0)
        span.first++;
    return span.first < span.end ? fmin(launches->items[span.first].bytes_in, 0) : 0;
}

/* Adds the part's longest loop, if it has one. Around annotated iterations there may be a warm-up
 * with the same launches, which is found next as a loop of its own. */
static bool add_loop(LoopSearch *search, LaunchSpan part) {
    const Launches *launches = search->launches;
    Loop loop = {0};
    FoundLoop *found = &search->loops[search->count];
    bool ok = find_annotated_loop(launches, part, &loop) &&
              (loop.start_count > 0 || find_repeated_launches(launches, part, &loop));
    found->with_warm_up = span_of_loop(&loop);
    ok = ok && (!has_work(launches, found->with_warm_up) || drop_warm_up(launches, &loop));
    found->span = span_of_loop(&loop);
    if (ok && has_work(launches, found->span)) {
        Launch sum = sum_of(launches, found->span);
        found->has_kernel = sum.has_kernel;
        found->kernel_ns = sum.kernel_ns;
        found->bytes_in =
            sum.bytes_in + next_download(launches, (LaunchSpan){found->span.end, part.end});
        ok = time_loop(launches, &loop, &found->phase);
        search->count++;
    }
    free(loop.starts);
    return ok;
}

static bool find_loops(LoopSearch *search) {
    LaunchSpan parts[2 * MAX_LOOPS + 1] = {all_of(search->launches)};
    int part_count = 1;
    for (int p = 0; p < part_count && search->count < MAX_LOOPS; p++) {
        int n = search->count;
        if (size_of(parts[p]) > 0 && !add_loop(search, parts[p]))
            return false;
        if (search->count == n || search->loops[n].phase.kind == WINDOW_STEPS)
            continue;
        parts[part_count++] = (LaunchSpan){parts[p].first, search->loops[n].span.first};
        parts[part_count++] = (LaunchSpan){search->loops[n].span.end, parts[p].end};
    }
    return true;
}

/* A later loop has more kernel time, by a larger factor than it is shorter. One that is far shorter
 * needs ten times that. */
static bool prepares_for(const FoundLoop *loop, const FoundLoop *later) {
    double share = fmin((double)later->phase.length_ns / (double)MAX(loop->phase.length_ns, 1), 1);
    double weight = LATER_LOOP_PART * share >= 1 ? share : LEAD_WORK_SHARE * share;
    return share >= LEAD_WORK_SHARE && weight * (double)later->kernel_ns > (double)loop->kernel_ns;
}

/* What one loop brings to the host, a later one takes back to the device. */
static bool makes_data_for(const FoundLoop *loop, const FoundLoop *later) {
    return later->has_kernel && -loop->bytes_in >= MIN_RATE_BYTES &&
           2 * later->bytes_in >= -loop->bytes_in;
}

/* Copies alone are more often a model's weights on their way to the GPU than a program's purpose.
 * A few rounds with next to none of a later loop's work fill its buffers, and a loop that
 * makes or loads the data comes before the one that computes. */
static double weight_of(const FoundLoop *loop, const FoundLoop *end) {
    bool is_set_up = !loop->has_kernel;
    for (const FoundLoop *later = loop + 1; later < end; later++)
        is_set_up |= loop->phase.kind == WINDOW_PATTERN &&
                     (prepares_for(loop, later) || makes_data_for(loop, later) ||
                      (loop->phase.iterations < MANY_ITERATIONS &&
                       (double)loop->kernel_ns < LEAD_WORK_SHARE * (double)later->kernel_ns));
    double ns = (double)MIN(loop->phase.length_ns, loop->phase.median_ns * loop->phase.iterations);
    ns *= loop->phase.kind == WINDOW_PATTERN ? 1 : ANNOTATED_LOOP_FACTOR;
    return is_set_up ? ns / SET_UP_LOOP_PART : ns;
}

static int by_first_launch(const void *left, const void *right) {
    return ORDER_OF(((const FoundLoop *)left)->span.first, ((const FoundLoop *)right)->span.first);
}

/* The loops must last as long as the GPU worked outside them, and be more than a few launches that
 * happen to repeat. The copies of a start-up that is mostly idle do not count against them. */
static bool are_the_program(const Launches *launches, const FoundLoop *main, Launch in_loops,
                            int64_t loops_ns) {
    Launch all = sum_of(launches, all_of(launches));
    int64_t other_work_ns = all.work_ns - in_loops.work_ns;
    if (main->phase.iterations >= MANY_ITERATIONS ||
        all.end_ns - all.start_ns - loops_ns > 2 * other_work_ns)
        other_work_ns = main->has_kernel ? all.kernel_ns - in_loops.kernel_ns : other_work_ns;
    return loops_ns >= other_work_ns &&
           (LOOP_LAUNCHES_PART * (size_t)size_of(main->with_warm_up) >= launches->count ||
            2 * in_loops.kernel_ns >= all.kernel_ns);
}

/* PyTorch's user starts the profiler around what matters. If that is one annotated pass, its
 * layers are no loop of their own. */
static bool is_one_annotated_pass(const Launches *launches, const Phase *loop) {
    const Range *range = busiest_annotation(launches);
    if (!range || !has_pytorch_operators(launches->trace))
        return false;
    Launch pass = sum_of(launches, launches_in(launches, range));
    double share = (double)loop->length_ns / (double)MAX(pass.end_ns - pass.start_ns, 1);
    return share >= HELD_SHARE && share < 1 - LEAD_WORK_SHARE && loop->median_ns < MIN_PHASE_NS;
}

/* NULL if the loops are only a small part of the program. */
static const FoundLoop *choose_loop(LoopSearch *search, Device *device) {
    const Launches *launches = search->launches;
    if (search->count == 0)
        return NULL;
    array_sort(search->loops, (size_t)search->count, sizeof(FoundLoop), by_first_launch);
    const FoundLoop *end = search->loops + search->count;
    const FoundLoop *main = search->loops;
    for (const FoundLoop *loop = search->loops; loop < end; loop++)
        main = weight_of(loop, end) > weight_of(main, end) ? loop : main;
    Launch in_loops = sum_of(launches, main->with_warm_up);
    int64_t loops_ns = main->phase.length_ns;
    for (const FoundLoop *loop = search->loops; loop < end && device->phase_count < MAX_PHASES;
         loop++) {
        bool is_warm_up =
            loop->span.end > main->with_warm_up.first && loop->span.end <= main->span.first;
        if (loop == main || is_warm_up || !loop->has_kernel ||
            loop->phase.iterations < MIN_ITERATIONS || main->phase.length_ns < MIN_PHASE_NS ||
            PHASE_PART * loop->phase.length_ns < main->phase.length_ns)
            continue;
        Launch sum = sum_of(launches, loop->span);
        in_loops.work_ns += sum.work_ns;
        in_loops.kernel_ns += sum.kernel_ns;
        loops_ns += loop->phase.length_ns;
        device->phases[device->phase_count++] = loop->phase;
    }
    if (main->phase.kind != WINDOW_PATTERN ||
        (are_the_program(launches, main, in_loops, loops_ns) &&
         !is_one_annotated_pass(launches, &main->phase)))
        return main;
    device->phase_count = 0;
    return NULL;
}

/* Drops a little work at either end that a long idle time parts from the rest. */
static LaunchSpan without_lead_and_tail(const Launches *launches, LaunchSpan span) {
    const Launch *items = launches->items;
    Launch all = sum_of(launches, span);
    double max_work_ns = LEAD_WORK_SHARE * (double)all.work_ns;
    LaunchSpan kept = span;
    double work_ns = 0;
    int64_t edge_ns = all.start_ns;
    for (int32_t i = span.first; i < span.end && work_ns <= max_work_ns; i++) {
        if (is_sync(&items[i]))
            continue;
        if (items[i].start_ns - edge_ns >
            MAX((all.end_ns - items[i].start_ns) / LEAD_GAP_PART, MIN_WARM_UP_NS))
            kept.first = i;
        work_ns += (double)items[i].work_ns;
        edge_ns = MAX(edge_ns, items[i].end_ns);
    }
    all = sum_of(launches, kept);
    work_ns = 0;
    edge_ns = all.start_ns;
    for (int32_t i = kept.first; i < span.end; i++) {
        if (is_sync(&items[i]))
            continue;
        if (work_ns > 0 && (double)all.work_ns - work_ns <= max_work_ns &&
            items[i].start_ns - edge_ns >
                MAX((edge_ns - all.start_ns) / LEAD_GAP_PART, MIN_WARM_UP_NS))
            return (LaunchSpan){kept.first, i};
        work_ns += (double)items[i].work_ns;
        edge_ns = MAX(edge_ns, items[i].end_ns);
    }
    return kept;
}

/* Returns its launches. */
static LaunchSpan choose_without_loop(const Launches *launches, Phase *window) {
    LaunchSpan all = all_of(launches);
    const Range *range = busiest_annotation(launches);
    LaunchSpan marked = range ? launches_in(launches, range) : all;
    LaunchSpan span = without_lead_and_tail(launches, marked);
    Launch sum = sum_of(launches, span);
    Launch whole = sum_of(launches, all);
    if (sum.start_ns == whole.start_ns && sum.end_ns == whole.end_ns)
        return all;
    bool is_marked_part = range && size_of(span) == size_of(marked);
    Window work = {sum.start_ns, sum.end_ns};
    *window =
        (Phase){is_marked_part ? WINDOW_RANGES : WINDOW_TRIMMED,
                is_marked_part ? range->name : NULL, work, work, .length_ns = length_of(work)};
    return span;
}

/* A range that holds about as many launches as an iteration is the step, or a function around it.
 * But an innermost frame is a line that waited while other threads launched. */
static void mark_broad_ranges(const Analysis *a, const Launches *launches, double per_iteration,
                              const Phase *window) {
    int32_t min_count = (int32_t)MAX(BROAD_RANGE_SHARE * per_iteration, 2);
    int64_t min_ns = INT64_MAX;
    for (size_t i = (size_t)min_count - 1; i < launches->count; i++)
        min_ns = MIN(min_ns, launches->items[i].issued_ns -
                                 launches->items[i + 1 - (size_t)min_count].issued_ns);
    for (size_t r = 0; r < a->trace->range_count; r++) {
        const Range *range = &a->trace->ranges[r];
        a->ranges.is_broad[r] |= (range->kind != RANGE_FRAME || a->ranges.is_parent[r]) &&
                                 range->end_ns - range->start_ns >= min_ns &&
                                 is_of(launches, range) &&
                                 size_of(launches_in(launches, range)) >= min_count;
    }
    Text stem = range_stem(window->range ? window->range : "");
    for (size_t i = 0; window->iterations > 0 && i < launches->annotation_count; i++)
        a->ranges.is_broad[launches->annotations[i] - a->trace->ranges] |=
            window->range && strcmp(range_stem(launches->annotations[i]->name).s, stem.s) == 0;
}

static bool choose_window(Analysis *a, const Launches *launches, Device *device) {
    LoopSearch search = {.launches = launches};
    if (!find_loops(&search))
        return false;
    const FoundLoop *loop = choose_loop(&search, device);
    bool is_one_pass = false;
    if (loop && loop->phase.kind == WINDOW_PATTERN && device->phase_count == 0 &&
        !check_one_pass(launches, loop->with_warm_up, &is_one_pass))
        return false;
    loop = is_one_pass ? NULL : loop;
    Phase window = loop ? loop->phase : device->window;
    LaunchSpan span = loop ? loop->span : choose_without_loop(launches, &window);
    mark_broad_ranges(a, launches, size_of(span) / (double)MAX(window.iterations, 1), &window);
    a->begins_mid_run |= window.kind == WINDOW_STEPS && !ends_with(window.range, "#0");
    if (device->window.kind == WINDOW_WHOLE && !a->overview->whole)
        device->window = window;
    else
        device->phase_count = 0;
    return true;
}

static void move_to_axis(Phase *phase, int64_t origin_ns) {
    phase->work = (Window){phase->work.from_ns - origin_ns, phase->work.to_ns - origin_ns};
    phase->typical = (Window){phase->typical.from_ns - origin_ns, phase->typical.to_ns - origin_ns};
}

bool choose_windows(Analysis *a, Overview *overview, Error *error) {
    if (!a->by_profiler && !overview->range)
        return true;
    Launches *launches = calloc((size_t)overview->device_count, sizeof *launches);
    bool ok = launches && list_launches(a, launches);
    for (int d = 0; launches && d < overview->device_count; d++) {
        Device *device = &overview->devices[d];
        ok = ok && list_annotations(&launches[d]) &&
             (!overview->range || find_named_ranges(&launches[d], overview->range, &device->window,
                                                    &a->named_ranges[d])) &&
             (!has_work(&launches[d], all_of(&launches[d])) ||
              choose_window(a, &launches[d], device));
        if (device->window.kind >= WINDOW_NAMED)
            move_to_axis(&device->window, overview->origin_ns);
        for (int p = 0; p < device->phase_count; p++)
            move_to_axis(&device->phases[p], overview->origin_ns);
        launches_free(&launches[d]);
    }
    free(launches);
    return ok || OUT_OF_MEMORY(error);
}
