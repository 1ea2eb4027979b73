/* Finds the loops in one device's launches: by the ranges around them (annotated_loops.c) or by
 * their repeating pattern (repeated_launches.c). iterations.c times a loop and drops its warm-up,
 * and window.c chooses among them. A function that returns false has run out of memory. */
#pragma once

#include "analysis.h"

/* A call and all the work that it started, or a sync. Times are on the trace's clock. */
typedef struct {
    int64_t issued_ns;
    int64_t start_ns, end_ns; /* INT64_MAX and INT64_MIN for a sync */
    int64_t work_ns, kernel_ns;
    double bytes_in;  /* copied to the device, less those copied from it */
    int32_t symbol;   /* the same for launches of one kernel, or copies in one direction */
    int32_t op_count; /* one, but for a graph */
    int32_t stream;   /* in Launches.streams */
    bool has_kernel;
    bool has_first_use; /* of a kernel, in this trace */
} Launch;

typedef struct {
    const Trace *trace;
    Launch *items; /* as issued */
    size_t count, capacity;
    IdMap symbols, streams, processes;
    const Range **annotations; /* of its processes, by their start */
    size_t annotation_count, annotation_capacity;
} Launches;

typedef struct {
    int32_t first, end; /* as indexes into Launches.items */
} LaunchSpan;

/* Its owner frees `starts`. */
typedef struct {
    WindowKind kind;
    const char *range;
    int32_t *starts; /* the first launch of each iteration, and then the end of the last */
    size_t start_count, capacity;
} Loop;

static inline bool add_start(Loop *loop, int32_t launch) {
    return APPEND(loop->starts, loop->start_count, loop->capacity, launch);
}

static inline int32_t size_of(LaunchSpan span) {
    return span.end - span.first;
}

static inline LaunchSpan span_of_loop(const Loop *loop) {
    return loop->start_count > 1
               ? (LaunchSpan){loop->starts[0], loop->starts[loop->start_count - 1]}
               : (LaunchSpan){0, 0};
}

static inline LaunchSpan all_of(const Launches *launches) {
    return (LaunchSpan){0, (int32_t)launches->count};
}

static inline bool is_sync(const Launch *launch) {
    return launch->start_ns == INT64_MAX;
}

static inline bool has_work(const Launches *launches, LaunchSpan span) {
    while (span.first < span.end && is_sync(&launches->items[span.first]))
        span.first++;
    return span.first < span.end;
}

/* ---- launches.c. Start from zeroed Launches, one for each of the overview's devices ---- */
bool list_launches(const Analysis *a, Launches *by_device);
int ranges_by_start(const void *left, const void *right); /* of pointers, for qsort */
bool list_annotations(Launches *launches);
void launches_free(Launches *launches);

/* ---- annotated_loops.c. Each leaves the loop empty if it finds none ---- */
LaunchSpan launches_in(const Launches *launches, const Range *range);
bool is_of(const Launches *launches, const Range *range); /* one of its processes */
bool find_annotated_loop(const Launches *launches, LaunchSpan part, Loop *loop);
const Range *busiest_annotation(const Launches *launches); /* if it holds most work, or NULL */

/* ---- named_ranges.c ---- */

/* The window has no iterations if they hold no work. `host_time` stays empty unless other work is
 * launched between them. */
bool find_named_ranges(const Launches *launches, const char *name, Phase *window,
                       Coverage *host_time);

/* ---- repeated_launches.c ---- */
bool find_repeated_launches(const Launches *launches, LaunchSpan part, Loop *loop);

/* ---- one_pass.c ---- */
bool check_one_pass(const Launches *launches, LaunchSpan span, bool *is_one_pass);

/* ---- iterations.c ---- */
Launch sum_of(const Launches *launches, LaunchSpan span); /* as if they were one */
bool drop_warm_up(const Launches *launches, Loop *loop);
bool time_loop(const Launches *launches, const Loop *loop, Phase *phase); /* on the trace's clock */
