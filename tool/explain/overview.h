/* All that the views show of a trace: its time axis, and each device's metrics and causes.
 * Start from a zeroed Overview. It borrows the trace, and owns the rest until overview_free. */
#pragma once

#include "explain.h"
#include "overlap.h"

enum { MAX_DEVICES = 256 };

/* A part of the time axis, whose 0 is the trace's first call or work. */
typedef struct {
    int64_t from_ns, to_ns;
} Window;

typedef struct {
    int64_t id; /* UNKNOWN for the work that names none */
    Window work;
    OverlapMetrics metrics;
    Explanation explanation;
} Device;

typedef struct {
    const Trace *trace;
    int64_t origin_ns; /* on the trace's clock */
    int64_t length_ns;
    Device *devices; /* those with work, by id */
    int device_count;
    bool cropped;
    bool names_devices; /* the trace has several, so a heading must say which one it is about */
} Overview;

/* Finds the axis and the devices. It fails for a trace that has nothing to show. */
bool overview_open(Overview *overview, const Trace *trace, Error *error);
bool overview_keep_device(Overview *overview, int64_t id, Error *error);

/* Fills in the metrics and the explanations. */
bool overview_run(Overview *overview, Error *error);

/* The same for only the work that starts in the window. A device that has none is left out. */
bool overview_run_within(Overview *overview, Window window, Error *error);
void overview_free(Overview *overview);

/* Whether some of a stretch on the trace's clock lies in the window. False if it is UNKNOWN. */
static inline bool in_window(const Overview *overview, Window window, int64_t start_ns,
                             int64_t end_ns) {
    if (start_ns == UNKNOWN)
        return false;
    int64_t start = start_ns - overview->origin_ns;
    int64_t end = end_ns - overview->origin_ns;
    return start == end ? start >= window.from_ns && end <= window.to_ns
                        : end > window.from_ns && start < window.to_ns;
}

/* That part of it, on the axis. */
static inline Window clipped(const Overview *overview, Window window, int64_t start_ns,
                             int64_t end_ns) {
    return (Window){MAX(start_ns - overview->origin_ns, window.from_ns),
                    MIN(end_ns - overview->origin_ns, window.to_ns)};
}

static inline int64_t length_of(Window window) {
    return window.to_ns - window.from_ns;
}

/* A fork or a join is healthy, so no timeline marks it. */
static inline bool is_marked(const Wait *wait) {
    return wait->cause != CAUSE_NONE;
}
