/* The explainer's state. Only the files of this folder use it.
 *
 * order.c finds what each operation was told to wait for, and forks.c which of that is healthy.
 * holds.c says why calls held the host. loading.c, room.c, engines.c, queues.c and slices.c say
 * why work started later than all this explains. replay.c then plays the trace again without one
 * cause, which gives its cost, and waits.c and evidence.c put it into words. */
#pragma once

#include "explain.h"
#include "machine.h"

/* Times that any GPU and host need, with room to spare. */
#define HANDOFF_NS (2 * US)         /* from one kernel's end until the next can start */
#define COPY_HANDOFF_NS (6 * US)    /* the same to or from a copy */
#define ARRIVAL_NS (3 * US)         /* from a launch call's return */
#define NEAR_NS (8 * US)            /* what follows this closely may be an effect */
#define ORDINARY_DELAY_NS (30 * US) /* a shorter delay that has no cause is not worth a word */

/* Work that an operation or a call has to wait for. */
typedef struct {
    int32_t row;
    uint8_t cause; /* `none` for its own stream, and for a fork or a join */
    bool own;      /* it is in its own stream or graph */
} Edge;

/* What is known of one row of the trace. */
typedef struct {
    int64_t lost_ns;  /* of its running time, in which it was held up */
    int32_t stream;   /* in Analysis.streams, or NO_ROW */
    int32_t call;     /* the row of the call that issued it, or NO_ROW */
    int32_t previous; /* its thread's previous call */
    int32_t first_edge;
    int32_t blocker; /* the work that made it late, or lose time; or a graph's last */
    int32_t awaited; /* the work whose end let its call return */
    int32_t origin;  /* the row at which its branch was forked, or NO_ROW */
    uint8_t edge_count;
    uint8_t last_edge; /* the one that it waited for last, or edge_count if that was its call */
    bool overdue;      /* it started later than its edges and its call explain */
    uint8_t late, lost, hold; /* Causes: of a late start, of lost_ns, and of a long call */
    bool late_proved, hold_proved;
    bool runs;             /* it is work or a host function of this device */
    bool doubtful;         /* its late start has a cause only until a better one is found */
    bool contended;        /* another thread was in a call during its own */
    bool follows_callback; /* of which the trace has only the call */
    bool polls; /* it asks again whether work has ended, which is a sync by other means */
    bool on_chain;
} Node;

typedef struct {
    const char *name;
    uint8_t type;
} StreamFacts;

typedef struct {
    int32_t *rows;
    size_t count;
} Rows;

typedef struct {
    const Trace *trace;
    const Op *ops;
    int64_t device;
    Gpu gpu;
    bool has_limits, imported, only_migrations;
    int64_t first_ns, span_ns; /* of the device's work */
    int64_t origin_ns;         /* the first call */
    int64_t host_work_ns;      /* a shorter gap between calls is part of launching */
    int64_t from_ns, to_ns;    /* only work that starts between these is judged */
    int64_t tolerance_ns;      /* by which two times may be out of order */
    int64_t usual_call_ns;     /* a launch call that nothing holds up */
    int connections;           /* 1 if that is not known, since any two streams may then share */

    Node *nodes;
    Rows calls;   /* by their start */
    Rows running; /* those that run, by their start */
    Edge *edges;
    size_t edge_count, edge_capacity;
    StreamFacts *streams;
    size_t stream_count, stream_capacity;

    /* No order of the work beats the time that it needs on the SMs, or on a copy engine. */
    int64_t sm_floor_ns, engine_floor_ns;
    bool lacks_calls, lacks_events;
} Analysis;

/* What an operation waited for last, of all that it was told to wait for. */
typedef struct {
    int64_t at_ns;    /* when that ended or was issued */
    int64_t due_ns;   /* when it could be expected to start */
    const Edge *edge; /* NULL if it was its call, or if it has neither */
} Release;

/* ---- analysis.c ---- */
typedef int64_t (*SortKey)(const Analysis *a, int32_t row); /* UNKNOWN leaves the row out */
bool sorted_rows(const Analysis *a, SortKey key, Rows *rows, Error *error);
void find_releases(Analysis *a); /* once the edges and the holds are known */
Release release_of(const Analysis *a, int32_t row);
bool may_share_queues(const Analysis *a);
void blame(Analysis *a, int32_t row, Cause cause, int32_t blocker, bool proved);

static inline int64_t call_length_of(const Op *op) {
    return op->call_end_ns - op->call_start_ns;
}

static inline int64_t length_of(const Op *op) {
    return op->end_ns - op->start_ns;
}

/* The nth to start. Those rows lie scattered, and fetching them ahead saves a good part of the
 * time. */
static inline int32_t nth_running(const Analysis *a, size_t n) {
    int32_t ahead = a->running.rows[MIN(n + 16, a->running.count - 1)];
    __builtin_prefetch(&a->ops[ahead].call_start_ns);
    __builtin_prefetch(&a->ops[ahead].end_ns);
    __builtin_prefetch(&a->ops[ahead].kind);
    __builtin_prefetch(&a->nodes[ahead]);
    return a->running.rows[n];
}

static inline const Edge *edges_of(const Analysis *a, int32_t row) {
    return a->edges + a->nodes[row].first_edge;
}

/* Unified memory moves when a kernel touches it, so that is no work that was issued. */
static inline bool is_migration(const Op *op) {
    return op->kind == OP_COPY && op->host_memory == MEMORY_MANAGED && op->call_start_ns == UNKNOWN;
}

static inline bool is_within(const Analysis *a, const Op *op) {
    return op->start_ns >= a->from_ns && op->start_ns < a->to_ns;
}

static inline bool counts_as_work(const Analysis *a, const Op *op) {
    return op_is_work(op) && op->device == a->device && (a->only_migrations || !is_migration(op));
}

/* Of a call, without its hold. */
static inline int64_t own_part_ns(const Analysis *a, int32_t call) {
    int64_t ns = call_length_of(&a->ops[call]);
    if (a->nodes[call].hold == CAUSE_NONE)
        return ns;
    return a->nodes[call].polls ? 0 : MIN(ns, a->usual_call_ns);
}

/* A call that waits for its own work has issued it near its start. UNKNOWN with no call. */
static inline int64_t issued_ns(const Analysis *a, int32_t row) {
    int32_t call = a->nodes[row].call;
    if (call == NO_ROW)
        return UNKNOWN;
    int32_t awaited = a->nodes[call].awaited;
    if (awaited != NO_ROW && a->nodes[awaited].call == call)
        return a->ops[call].call_start_ns + own_part_ns(a, call);
    return a->ops[call].call_end_ns;
}

static inline int64_t gap_before_ns(const Analysis *a, int32_t call) {
    int32_t previous = a->nodes[call].previous;
    return a->ops[call].call_start_ns -
           (previous == NO_ROW ? a->origin_ns : a->ops[previous].call_end_ns);
}

static inline int64_t handoff_ns(const Op *from, const Op *to) {
    return from->kind == OP_KERNEL && to->kind == OP_KERNEL ? HANDOFF_NS : COPY_HANDOFF_NS;
}

/* What the thread did between a call and the one before. */
static inline Cause gap_cause(const Analysis *a, int32_t call) {
    if (a->nodes[call].polls)
        return CAUSE_HOST_SYNC;
    return gap_before_ns(a, call) > a->host_work_ns ? CAUSE_HOST_WORK : CAUSE_LAUNCH_RATE;
}

/* It started late, with no good cause so far. */
static inline bool is_unexplained(const Analysis *a, int32_t row) {
    const Node *node = &a->nodes[row];
    return node->overdue && (node->late == CAUSE_NONE || node->doubtful);
}

static inline const Edge *last_edge_of(const Analysis *a, int32_t row) {
    const Node *node = &a->nodes[row];
    return node->last_edge < node->edge_count ? edges_of(a, row) + node->last_edge : NULL;
}

/* ---- One file each, in the order in which they run ---- */
bool find_rows(Analysis *a, Error *error);
bool find_order(Analysis *a, Error *error);
bool find_forks(Analysis *a, Error *error);
bool find_holds(Analysis *a, Error *error);
bool find_loading(Analysis *a, bool only_if_plain, Error *error);
void find_room(Analysis *a);
bool is_large_grid(const Analysis *a, int32_t row); /* two of them do not fit side by side */
void find_engines(Analysis *a);
void find_queues(Analysis *a);
bool find_slices(Analysis *a, Error *error);

/* ---- replay.c, replays.c ---- */
typedef struct {
    int64_t call_start_ns, end_ns;
} Replayed;
#define WITHOUT(cause) (UINT32_C(1) << (cause))

/* The span without a set of causes. `scratch` has room for each row. */
int64_t replay(const Analysis *a, uint32_t without, Replayed *scratch);
bool replay_each(const Analysis *a, const uint32_t *withouts, int64_t *spans_ns, int count,
                 Error *error);

/* ---- chain.c ---- */

/* Marks the chain's work, and gives the causes that could shorten it by a hundredth of the span. */
uint32_t follow_chain(Analysis *a);

/* ---- ranking.c ---- */
bool rank_causes(Analysis *a, Explanation *e, Error *error);

/* Enough to be the main cause. */
static inline bool is_large(const Analysis *a, int64_t cost_ns) {
    return cost_ns > 0 && 10 * cost_ns >= a->span_ns;
}

/* ---- waits.c, evidence.c ---- */
bool list_waits(const Analysis *a, Explanation *explanation, Error *error);
void give_evidence(const Analysis *a, const Explanation *explanation, Cost *cost);
Text harmless_wait_text(const Analysis *a, const Explanation *explanation); /* or "" */
Text stream_text(const Analysis *a, int32_t row);
