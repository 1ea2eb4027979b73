/* An SM's resources, and what a block takes of them. The functions that run for every block are
 * inline. */
#pragma once

#include "profile.h"

typedef struct {
    int threads, blocks, shared_bytes; /* in use */
    int split;                         /* its shared memory, while it has blocks */
} Sm;

/* One block of a grid. It can join an SM whose split is at least `least_split`, and it sets an
 * empty one to `own_split`. */
typedef struct {
    int threads, shared_bytes, per_sm, least_split, own_split;
    int lag_scale; /* in 256ths: large blocks follow each other slowly, so SMs lag by fewer */
    int64_t ns;
    uint64_t by_threads, by_bytes; /* reciprocals, since dividing is the slowest part of placing */
} Shape;

/* Of a kernel, a memset or a d2d copy. */
Shape shape_of(const Profile *profile, const Step *step);

/* SMs differ a little in how soon the dispatcher hears from them. This gives each a fixed slowness
 * that is bell-shaped and has no pattern. */
int slowness_of(int sm);

/* In blocks. */
static inline int lag_of(int slowness, const Shape *shape) {
    return slowness * shape->lag_scale >> 12;
}

/* Not so for a block that runs alone: its SM drains, and may change its split. */
static inline bool takes_same_room(const Shape *a, const Shape *b) {
    return a->threads == b->threads && a->shared_bytes == b->shared_bytes &&
           a->least_split == b->least_split && a->per_sm > 1;
}

enum { RECIPROCAL_BITS = 40 };

/* Exact while the dividend times the divisor is below 2^40. */
static inline int divided(int dividend, uint64_t reciprocal) {
    return (int)((uint64_t)dividend * reciprocal >> RECIPROCAL_BITS);
}

/* How many more such blocks the SM can take. Only an empty SM can change its split. */
static inline int room_on(const Gpu *gpu, const Sm *sm, const Shape *shape) {
    int by_threads = divided(gpu->threads_per_sm - sm->threads, shape->by_threads);
    int by_bytes = shape->shared_bytes == 0
                       ? by_threads
                       : divided(MAX(sm->split - sm->shared_bytes, 0), shape->by_bytes);
    int room = MIN(MIN(by_threads, by_bytes), gpu->blocks_per_sm - sm->blocks);
    room = sm->split < shape->least_split ? 0 : room;
    return sm->blocks == 0 ? shape->per_sm : room;
}

/* Negative `blocks` leave. */
static inline void occupy(Sm *sm, const Shape *shape, int blocks) {
    if (sm->blocks == 0)
        sm->split = shape->own_split;
    sm->blocks += blocks;
    sm->threads += blocks * shape->threads;
    sm->shared_bytes += blocks * shape->shared_bytes;
}

/* So many blocks of one shape end, and up to `most` of the next take their places. Returns how
 * many did. Each place is filled as soon as it is free, so the SM keeps its split if it gets a new
 * block before its last one ends. */
static inline int refill(const Gpu *gpu, Sm *sm, const Shape *ended, int blocks, const Shape *next,
                         int most) {
    Sm rest = {sm->threads - blocks * ended->threads, sm->blocks - blocks,
               sm->shared_bytes - blocks * ended->shared_bytes, sm->split};
    int room = room_on(gpu, &rest, next);
    int placed = MIN(room, most);
    bool drains = rest.blocks == 0;
    if (drains && blocks > 1) {
        Sm last = {ended->threads, 1, ended->shared_bytes, rest.split};
        drains = room_on(gpu, &last, next) == 0;
    }
    *sm = (Sm){rest.threads + placed * next->threads, rest.blocks + placed,
               rest.shared_bytes + placed * next->shared_bytes,
               drains ? next->own_split : rest.split};
    return placed;
}
