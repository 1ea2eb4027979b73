/* The window that the user asks for by a range's name. */
#include "loops.h"

#include "stats.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Range **items; /* by their start */
    size_t count, capacity;
    double *lengths; /* of those that hold work */
    Loop loop;
    Coverage gpu_time;
    Window work;
    bool has_others_between;
} NamedRanges;

/* A range's time on the GPU includes the wait for its first launch, as far as it lies in the range.
 */
static bool add_ranges(const Launches *launches, NamedRanges *named, Coverage *host_time) {
    int32_t end = 0;
    int64_t drained_ns = INT64_MIN;
    for (size_t i = 0; i < named->count; i++) {
        const Range *range = named->items[i];
        LaunchSpan span = launches_in(launches, range);
        span.first = MAX(span.first, end);
        Launch sum = sum_of(launches, span);
        if (!coverage_add(host_time, range->start_ns, range->end_ns))
            return false;
        if (sum.start_ns == INT64_MAX)
            continue;
        Launch between = sum_of(launches, (LaunchSpan){end, span.first});
        drained_ns = MAX(drained_ns, between.end_ns);
        bool is_first = named->loop.start_count == 0;
        int64_t from_ns =
            is_first ? sum.start_ns : MIN(sum.start_ns, MAX(range->start_ns, drained_ns));
        named->has_others_between |= !is_first && between.start_ns != INT64_MAX;
        named->lengths[named->loop.start_count] = (double)(sum.end_ns - from_ns);
        from_ns = is_first ? from_ns : MAX(from_ns, named->gpu_time.end_ns);
        if (!add_start(&named->loop, span.first) ||
            !coverage_add(&named->gpu_time, from_ns, sum.end_ns))
            return false;
        named->work =
            (Window){MIN(named->work.from_ns, sum.start_ns), MAX(named->work.to_ns, sum.end_ns)};
        drained_ns = MAX(drained_ns, sum.end_ns);
        end = span.end;
    }
    return named->loop.start_count == 0 || add_start(&named->loop, end);
}

bool find_named_ranges(const Launches *launches, const char *name, Phase *window,
                       Coverage *host_time) {
    const Trace *trace = launches->trace;
    NamedRanges named = {.loop = {WINDOW_NAMED, .range = name}, .work = {INT64_MAX, INT64_MIN}};
    bool ok = true;
    for (size_t r = 0; ok && r < trace->range_count; r++)
        if (range_has_name(&trace->ranges[r], name) && is_of(launches, &trace->ranges[r]))
            ok = APPEND(named.items, named.count, named.capacity, &trace->ranges[r]);
    array_sort((void *)named.items, named.count, sizeof(Range *), ranges_by_start);
    named.lengths = calloc(named.count + 1, sizeof(double));
    *window = (Phase){.kind = WINDOW_NAMED};
    ok = ok && named.lengths && add_ranges(launches, &named, host_time) &&
         (named.loop.start_count == 0 || time_loop(launches, &named.loop, window));
    if (ok && named.has_others_between) {
        Spread length = spread_of(named.lengths, (size_t)window->iterations);
        window->work = named.work;
        window->q1_ns = (int64_t)length.q1;
        window->median_ns = (int64_t)length.median;
        window->q3_ns = (int64_t)length.q3;
        window->length_ns = covered_ns(&named.gpu_time, named.work.from_ns, named.work.to_ns);
    } else {
        coverage_free(host_time);
    }
    free((void *)named.items);
    free(named.lengths);
    free(named.loop.starts);
    coverage_free(&named.gpu_time);
    return ok;
}

bool refuse_range_name(const Trace *trace, const char *name, Error *error) {
    enum { MAX_LISTED = 8, LETTERS = 50 };
    Text wanted = plain_cut(name, LETTERS);
    IdMap stems = {0};
    error_set(error, "no range is named '%s'", wanted.s);
    for (size_t r = 0; r < trace->range_count; r++) {
        const Range *range = &trace->ranges[r];
        size_t listed = stems.count;
        if (range_has_name(range, name)) {
            error_set(error, "no work is launched inside the ranges named '%s'", wanted.s);
            break;
        }
        if (range->kind != RANGE_ANNOTATION || listed > MAX_LISTED ||
            id_map_add_string(&stems, range_stem(range->name).s) < (int32_t)listed)
            continue;
        error_set(error, "%s%s %s", error->message, listed == 0 ? ". There are:" : ",",
                  listed < MAX_LISTED ? text("'%s'", plain_cut(range->name, LETTERS).s).s
                                      : "and more");
    }
    id_map_free(&stems);
    if (trace->range_count == 0)
        error_set(
            error,
            "--range needs a trace with NVTX ranges or PyTorch's annotations, and this has none");
    return false;
}
