/* The explainer's state. Only the files of this folder use it.
 *
 * Once per trace, threads.c links the host's calls and blocking_calls.c classes them. Then, per
 * device, rows.c picks the rows that matter to it, dependencies.c finds what each operation was
 * told to wait for, and forks.c which of that is healthy. loading.c, occupancy.c, engines.c,
 * queues.c and slices.c say why work started later than that explains. replay.c plays the trace
 * again without a cause, which gives its cost, and waits.c and evidence.c put it into words. */
#pragma once

#include "explain.h"
#include "machine.h"
#include "thresholds.h"

typedef uint32_t CauseSet;
#define CAUSE_BIT(cause) (UINT32_C(1) << (cause))
_Static_assert(CAUSE_COUNT <= 32, "a CauseSet has a bit for each cause");

/* Work that an operation or a call has to wait for. */
typedef struct {
    int32_t row;
    uint8_t cause; /* `none` for its own stream, and for a fork or a join */
    bool own;      /* it is in its own stream or graph */
} Dependency;

/* What is known of one row of the trace. A field that names a row or a stream may be NO_ROW. */
typedef struct {
    int64_t slowdown_ns;   /* of its running time */
    int32_t place;         /* in Analysis.rows */
    int32_t stream;        /* in Analysis.streams */
    int32_t call;          /* the call that issued it */
    int32_t previous;      /* its thread's previous call */
    int32_t previous_seen; /* the same among Analysis.calls */
    int32_t blocker;       /* the work that delayed or slowed it; or a graph's last */
    int32_t awaited;       /* the work whose end let its call return */
    int32_t origin;        /* the row at which its branch was forked */
    int32_t first_dep;
    uint8_t dep_count;
    uint8_t last_dep; /* the one that it waited for last, or dep_count if that was its call */
    uint8_t delay_cause, slowdown_cause, blocking_cause; /* of its start, its run and its call */
    bool delay_proved : 1, blocking_proved : 1;
    bool runs : 1;             /* it is work or a host function of this device */
    bool starts_late : 1;      /* later than its dependencies and its call explain */
    bool tentative : 1;        /* delay_cause stands only until a better one is found */
    bool contended : 1;        /* another thread was in a call during its own */
    bool follows_callback : 1; /* of which the trace has only the call */
    bool polls : 1;            /* it asks again whether work has ended: a sync by other means */
    bool on_chain : 1;
    bool for_all_devices : 1; /* each device needs its call, whatever it is */
} RowState;

typedef struct {
    int32_t previous;           /* operation */
    int64_t stall_ns, ended_ns; /* its latest stall */
} StreamStalls;

typedef struct {
    const char *name;
    uint8_t type;
    StreamStalls stalls;            /* for slices.c */
    int64_t idle_since_ns, busy_ns; /* from list_waits */
} StreamState;

typedef struct {
    int32_t *rows;
    size_t count;
} Rows;

typedef struct {
    int64_t call_start_ns, end_ns;
} ReplayedTimes;

typedef struct Branch Branch;

typedef struct {
    int32_t row, audience; /* rows.c says which devices that is */
} SharedRow;

/* What spares each of several devices a walk through all the rows of the others. */
typedef struct {
    IdMap devices, processes;
    Rows by_device[MAX_DEVICES];
    SharedRow *shared; /* the rows that other devices may need too */
    size_t shared_count, shared_capacity;
    /* For each call, of its thread up to its return: the time that went to each cause that occurs,
     * and the latest call that was blocked or came late. */
    int64_t *spent_ns[CAUSE_COUNT];
    int32_t *last_delayed;
} DeviceIndex;

typedef struct {
    /* ---- Of the whole trace. Each device's analysis starts as a copy of these. ---- */
    const Trace *trace;
    const Op *ops;
    Gpu gpu;
    bool has_limits, imported, launches_block;
    int64_t origin_ns;      /* the first call */
    int64_t host_work_ns;   /* a shorter gap between calls is part of launching */
    int64_t from_ns, to_ns; /* only work that starts between these is judged */
    int64_t tolerance_ns;   /* by which two times may be out of order */
    int64_t usual_call_ns;  /* a launch call that nothing blocks */
    int connections;        /* 1 if that is not known, since any two streams may then share */
    size_t full_queue;      /* so many pending launches may block the next */
    RowState *states;
    ReplayedTimes *replayed; /* scratch space, for each row */
    Rows all_calls;          /* by their start */
    int64_t *call_lengths;   /* in the same order, to search quickly */
    int32_t after_longest_gap;
    DeviceIndex index; /* empty if one device has all the work */

    /* ---- Of one device. Before one is chosen, `rows` and `calls` are those of the trace. ---- */
    int64_t device;
    int64_t first_ns, span_ns;
    double unseen_launching_ns; /* in the calls that are not among `calls` */
    Rows rows;                  /* its own, and those of others that may wait for it */
    Rows calls;                 /* those of `rows` that have a call, by its start */
    Rows running;               /* those that run, by their start */
    RowState *saved;            /* of `rows`, as they were before this device */
    Branch *branches;           /* of `rows`, during find_forks */
    Dependency *deps;
    size_t dep_count, dep_capacity;
    StreamState *streams;
    size_t stream_count, stream_capacity;
    /* No order of the work beats the time that it needs on the SMs, or on a copy engine. */
    int64_t floor_ns[CAUSE_COUNT];
    CauseSet listed; /* in the explanation */
    bool only_migrations, lacks_calls, lacks_events;
} Analysis;

/* What an operation waited for last, of all that it was told to wait for. */
typedef struct {
    int64_t at_ns;         /* when that ended or was issued */
    int64_t due_ns;        /* when it could be expected to start */
    const Dependency *dep; /* NULL if it was its call, or if it has neither */
} ReadyTime;

static inline int64_t call_length_of(const Op *op) {
    return op->call_end_ns - op->call_start_ns;
}

static inline int64_t duration_of(const Op *op) {
    return op->end_ns - op->start_ns;
}

/* The nth to start. Those rows lie scattered, and without fetching them ahead `explain` takes a
 * fifth longer on a million rows. */
static inline int32_t nth_running(const Analysis *a, size_t n) {
    int32_t ahead = a->running.rows[MIN(n + PREFETCH_DISTANCE, a->running.count - 1)];
    __builtin_prefetch(&a->ops[ahead].call_start_ns);
    __builtin_prefetch(&a->ops[ahead].end_ns);
    __builtin_prefetch(&a->ops[ahead].kind);
    __builtin_prefetch(&a->states[ahead]);
    return a->running.rows[n];
}

static inline const Dependency *deps_of(const Analysis *a, int32_t row) {
    return a->deps + a->states[row].first_dep;
}

static inline const Dependency *deps_end(const Analysis *a, int32_t row) {
    return deps_of(a, row) + a->states[row].dep_count;
}

/* The work that ends later, or else the first. Either may be NO_ROW. */
static inline int32_t later_of(const Analysis *a, int32_t first, int32_t second) {
    if (first == NO_ROW || second == NO_ROW)
        return MAX(first, second);
    return a->ops[second].end_ns > a->ops[first].end_ns ? second : first;
}

/* Unified memory moves when a kernel touches it, so that is no work that was issued. */
static inline bool is_migration(const Op *op) {
    return op->kind == OP_COPY && op->host_memory == MEMORY_MANAGED && op->call_start_ns == UNKNOWN;
}

static inline bool always_waits(const Op *call) {
    return call->kind == OP_SYNC || call->kind == OP_FREE;
}

static inline bool is_within(const Analysis *a, const Op *op) {
    return op->start_ns >= a->from_ns && op->start_ns < a->to_ns;
}

static inline bool counts_as_work(const Analysis *a, const Op *op) {
    return op_is_work(op) && op->device == a->device && (a->only_migrations || !is_migration(op));
}

/* Of a call, without the time for which it was blocked. */
static inline int64_t own_part_ns(const Analysis *a, int32_t call) {
    int64_t ns = call_length_of(&a->ops[call]);
    if (a->states[call].blocking_cause == CAUSE_NONE)
        return ns;
    return a->states[call].polls ? 0 : MIN(ns, a->usual_call_ns);
}

/* A call that waits for its own work has issued it near its start. UNKNOWN with no call. */
static inline int64_t issued_ns(const Analysis *a, int32_t row) {
    int32_t call = a->states[row].call;
    if (call == NO_ROW)
        return UNKNOWN;
    int32_t awaited = a->states[call].awaited;
    if (awaited != NO_ROW && a->states[awaited].call == call)
        return a->ops[call].call_start_ns + own_part_ns(a, call);
    return a->ops[call].call_end_ns;
}

static inline int64_t gap_before_ns(const Analysis *a, int32_t call) {
    int32_t previous = a->states[call].previous;
    return a->ops[call].call_start_ns -
           (previous == NO_ROW ? a->origin_ns : a->ops[previous].call_end_ns);
}

static inline int64_t handoff_ns(const Op *from, const Op *to) {
    return from->kind == OP_KERNEL && to->kind == OP_KERNEL ? HANDOFF_NS : COPY_HANDOFF_NS;
}

/* What the thread did between a call and the one before. */
static inline Cause gap_cause(const Analysis *a, int32_t call) {
    if (a->states[call].polls)
        return CAUSE_HOST_SYNC;
    return gap_before_ns(a, call) > a->host_work_ns ? CAUSE_HOST_WORK : CAUSE_LAUNCH_RATE;
}

/* It started late, with no good cause so far. */
static inline bool is_unexplained(const Analysis *a, int32_t row) {
    const RowState *state = &a->states[row];
    return state->starts_late && (state->delay_cause == CAUSE_NONE || state->tentative);
}

static inline const Dependency *last_dep_of(const Analysis *a, int32_t row) {
    const RowState *state = &a->states[row];
    return state->last_dep < state->dep_count ? deps_of(a, row) + state->last_dep : NULL;
}

/* A wait for an event that the trace does not name would look the same. */
static inline bool may_share_queues(const Analysis *a) {
    return a->stream_count >= (size_t)a->connections && !a->lacks_events;
}

/* Enough to be the main cause. */
static inline bool is_large(const Analysis *a, int64_t cost_ns) {
    return cost_ns > 0 && MAIN_CAUSE_PART * cost_ns >= a->span_ns;
}

/* A function below that has no Error and returns false has run out of memory. */

/* ---- rows.c ---- */
typedef int64_t (*SortKey)(const Analysis *a, int32_t row); /* UNKNOWN leaves the row out */

/* If `to` has no array it gets one, which the caller frees. It may also be `from`. */
bool sort_rows(const Analysis *a, SortKey key, Rows from, Rows *to);
int64_t work_start(const Analysis *a, int32_t row); /* a SortKey */
bool index_devices(Analysis *a);
bool open_device(Analysis *a, OverlapMetrics *metrics, Error *error);
void close_device(Analysis *a); /* also after a failure */

/* ---- threads.c ---- */
int64_t call_start(const Analysis *a, int32_t row); /* a SortKey */
bool find_threads(Analysis *a);
bool link_seen_calls(Analysis *a);
bool sum_threads(Analysis *a);          /* once the calls are classed */
double launching_ns(const Analysis *a); /* in `calls` */
CauseSet host_causes(const Analysis *a);
int32_t *find_delayed_calls(const Analysis *a); /* by place. NULL if memory runs out */

/* What the thread spent on a cause in the calls that lie between `previous_seen` and this one. */
int64_t unseen_ns(const Analysis *a, int32_t call, Cause cause);

/* ---- blocking_calls.c ---- */
void class_calls(Analysis *a);
bool may_wait_for_work(const Analysis *a, int32_t call);
bool is_slow_launch(const Analysis *a, int32_t call);
bool find_blocking(Analysis *a);

/* ---- dependencies.c ---- */
bool find_dependencies(Analysis *a);
void find_ready_times(Analysis *a); /* once it is known what blocked the calls */
ReadyTime ready_time(const Analysis *a, int32_t row);
int64_t unexplained_ns(const Analysis *a, int32_t row); /* of a late start with no cause at all */
void blame(Analysis *a, int32_t row, Cause cause, int32_t blocker, bool proved);

/* ---- One file each ---- */
bool find_forks(Analysis *a);
bool find_loading(Analysis *a, bool only_if_plain);
void find_occupancy(Analysis *a);
bool is_large_grid(const Analysis *a, int32_t row); /* two of them do not fit side by side */
void find_engines(Analysis *a);
void find_queues(Analysis *a);
void find_slices(Analysis *a);
int64_t replay(const Analysis *a, CauseSet without); /* gives the span */
void rank_causes(Analysis *a, Explanation *e);
bool list_waits(Analysis *a, Explanation *explanation);

/* ---- evidence.c ---- */
void give_evidence(const Analysis *a, const Explanation *explanation, Cost *cost);
Text harmless_wait_text(const Analysis *a, const Explanation *explanation); /* or "" */
Text stream_text(const Analysis *a, int32_t row);
