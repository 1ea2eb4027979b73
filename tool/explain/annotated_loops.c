/* The loop that a program marks itself: the profiler's steps, or annotations of one name. */
#include "loops.h"

#include <stdlib.h>
#include <string.h>

#define STEP_STEM "ProfilerStep"

static int32_t first_issued_from(const Launches *launches, int64_t ns) {
    size_t low = 0;
    for (size_t high = launches->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (launches->items[middle].issued_ns < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}

/* From any thread, since a backward pass is launched by another than the one that is in the step.
 */
LaunchSpan launches_in(const Launches *launches, const Range *range) {
    return (LaunchSpan){first_issued_from(launches, range->start_ns),
                        first_issued_from(launches, range->end_ns)};
}

bool is_of(const Launches *launches, const Range *range) {
    int64_t process = range_process(launches->trace, range);
    return id_map_find(&launches->processes, (IdKey){{process}}) >= 0;
}

/* The annotations of one stem that hold work, but for those that lie within another of them. */
typedef struct {
    Loop loop;
    LaunchSpan extent;
    int32_t held; /* launches */
} AnnotationGroup;

static bool add_annotation(const Launches *launches, LaunchSpan part, const Range *range,
                           AnnotationGroup *group) {
    LaunchSpan span = launches_in(launches, range);
    if (span.first < MAX(part.first, group->extent.end) || span.end > part.end ||
        !has_work(launches, span))
        return true;
    if (group->held == 0) {
        group->extent.first = span.first;
        group->loop.range = range->name;
    }
    group->extent.end = span.end;
    group->held += size_of(span);
    return add_start(&group->loop, span.first);
}

/* 0 if they are no loop. Steps hold a model's layers, whose ranges hold nearly as much. */
static double score_of(const AnnotationGroup *group, const char *stem, LaunchSpan part) {
    if (strcmp(stem, STEP_STEM) == 0)
        return group->held > 0 ? INT32_MAX * NAMED_STEP_FACTOR : 0;
    if (group->loop.start_count < MIN_ITERATIONS ||
        group->held < HELD_SHARE * size_of(group->extent) ||
        size_of(group->extent) < ANNOTATED_SHARE * size_of(part))
        return 0;
    Text name = lower_case(stem);
    bool is_step = strstr(name.s, "step") || strstr(name.s, "iter") || strstr(name.s, "batch");
    return group->held * (is_step ? NAMED_STEP_FACTOR : 1);
}

bool find_annotated_loop(const Launches *launches, LaunchSpan part, Loop *loop) {
    IdMap stems = {0};
    AnnotationGroup *groups = calloc(launches->annotation_count + 1, sizeof *groups);
    bool ok = groups != NULL;
    for (size_t i = 0; ok && i < launches->annotation_count; i++) {
        int32_t g = id_map_add_string(&stems, range_stem(launches->annotations[i]->name).s);
        ok = g >= 0 && add_annotation(launches, part, launches->annotations[i], &groups[g]);
    }
    AnnotationGroup *best = NULL;
    double best_score = 0;
    for (size_t g = 0; ok && g < stems.count; g++) {
        double score = score_of(&groups[g], stems.strings[g], part);
        groups[g].loop.kind =
            strcmp(stems.strings[g], STEP_STEM) == 0 ? WINDOW_STEPS : WINDOW_RANGES;
        best = score > best_score ? &groups[g] : best;
        best_score = MAX(score, best_score);
    }
    if (best) {
        *loop = best->loop;
        best->loop.starts = NULL;
        ok = add_start(loop, best->extent.end);
    }
    for (size_t g = 0; groups && g < stems.count; g++)
        free(groups[g].loop.starts);
    free(groups);
    id_map_free(&stems);
    return ok;
}

/* The innermost. Few ranges can hold the launch at which half of the work is done. */
const Range *busiest_annotation(const Launches *launches) {
    int64_t all_ns = sum_of(launches, all_of(launches)).work_ns;
    const Launch *middle = launches->items;
    for (int64_t ns = middle->work_ns; ns < all_ns / 2; ns += middle->work_ns)
        middle++;
    int tries = 0;
    for (size_t i = launches->annotation_count; i-- > 0 && tries < ANNOTATIONS_TRIED;) {
        const Range *range = launches->annotations[i];
        if (range->start_ns > middle->issued_ns || range->end_ns <= middle->issued_ns)
            continue;
        tries++;
        if ((double)sum_of(launches, launches_in(launches, range)).work_ns >
            (1 - LEAD_WORK_SHARE) * (double)all_ns)
            return range;
    }
    return NULL;
}
