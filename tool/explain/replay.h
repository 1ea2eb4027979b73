/* A replay's state, for replay.c, which has the rules by which a row follows others, and for
 * schedule.c, which applies them to work that has to share the GPU. Causes are ranked by the plain
 * replay, which is quick. A schedule gives a timeline that a GPU could run. */
#pragma once

#include "analysis.h"

#define PENDING (UNKNOWN + 1) /* a time that a schedule has yet to reach */

/* What a schedule keeps of a row. Zeros leave the row as it was traced. */
typedef struct {
    int64_t start_ns, end_ns;            /* the result */
    int64_t saved_wait_ns;               /* by which its call is blocked less, */
    int32_t saved_gap_ns, saved_call_ns; /* and the gap before it and its own part are shorter */
    int32_t follows;                     /* the call before its own, if the order is new */
    /* These two are rows plus 1, or 0. */
    int32_t ahead;       /* the work that has to start before it, in its hardware queue */
    int32_t makes_space; /* the work that has to end before its call, in a queue or a buffer */
    int32_t first_waiter[2], next_waiter[2];
    bool dropped;   /* with its cause: its call and its work take no time */
    bool spreads;   /* it need not wait for the end of the work before it in its stream */
    uint8_t stream; /* which of the SPREAD_STREAMS it then gets */
} Slot;

/* A row's call is twice the row's number, and its work is the number after that. */
typedef int32_t Node;

typedef struct {
    const Analysis *a;
    CauseSet without;
    ReplayedTimes *times;

    /* Only of a schedule. */
    Slot *slots;     /* by place */
    CauseSet redone; /* delays that it works out anew, and does not take from the trace */
    bool reordered;  /* the slots say in which order the calls come */
    bool untraced;   /* without the time that a profiler adds */
    Node pending;    /* that the last rule needed and did not have */
} Replay;

static inline Slot *slot_of(const Replay *r, int32_t row) {
    return &r->slots[r->a->states[row].place];
}

static inline bool stays(const Replay *r, int32_t row, unsigned cause) {
    return cause == CAUSE_NONE || !(r->without & CAUSE_BIT(cause)) || r->a->states[row].outside;
}

static inline bool is_small_copy(const Op *op, CopyDirection direction) {
    return op->kind == OP_COPY && op->direction == direction &&
           known_or(op->bytes, INT64_MAX) <= SMALL_COPY_BYTES;
}

static inline bool fetches_value(const Analysis *a, int32_t row) {
    return a->states[row].reads_value || (a->states[row].blocking_cause == CAUSE_HOST_SYNC &&
                                          is_small_copy(&a->ops[row], COPY_D2H));
}

static inline int32_t call_before(const Replay *r, int32_t call) {
    return r->reordered ? slot_of(r, call)->follows : r->a->states[call].previous_seen;
}

/* ---- replay.c ---- */
void forget_times(const Replay *r); /* but for the work that ran before the window */
int64_t new_call_start_ns(Replay *r, int32_t call);
int64_t new_return_ns(Replay *r, int32_t call);
int64_t new_start_ns(Replay *r, int32_t row); /* if the GPU has space for it */
int64_t new_length_ns(const Replay *r, int32_t row);

/* ---- schedule.c ---- */
Rows played_calls(const Analysis *a); /* those during `running`, which a schedule can move */

/* Fills in the times and slots of `running` and of those calls. `work` is on the trace's clock.
 * Call forget_times before the first. */
bool play_schedule(Replay *r, Window *work);
