/* An SM's resources, and what a block takes of them. The functions that run for every block are
 * inline. */
#pragma once

#include "profile.h"

typedef struct {
    int threads, blocks, shared_bytes; /* in use */
    int split;                         /* its shared memory, while it has blocks */
} Sm;

/* One block of a grid. It can join an SM whose split is at least `min_split`, and it sets an
 * empty one to `own_split`. */
typedef struct {
    int threads, shared_bytes, per_sm, min_split, own_split;
    int lag_scale; /* in 256ths: large blocks follow each other slowly, so SMs lag by fewer */
    int64_t ns;
} BlockShape;

/* Of a kernel, a memset or a d2d copy. */
BlockShape shape_of(const Profile *profile, const Step *step);

/* SMs differ a little in how soon the dispatcher hears from them. This gives each a fixed slowness
 * that is bell-shaped and has no pattern. */
int slowness_of(int sm);

/* In blocks. */
static inline int lag_of(int slowness, const BlockShape *shape) {
    return slowness * shape->lag_scale >> 12;
}

/* Not so for a block that runs alone: its SM drains, and may change its split. */
static inline bool takes_same_resources(const BlockShape *a, const BlockShape *b) {
    return a->threads == b->threads && a->shared_bytes == b->shared_bytes &&
           a->min_split == b->min_split && a->per_sm > 1;
}

/* How many more such blocks the SM can take. Only an empty SM can change its split. */
static inline int blocks_that_fit(const Gpu *gpu, const Sm *sm, const BlockShape *shape) {
    int by_threads = (gpu->threads_per_sm - sm->threads) / shape->threads;
    int by_bytes = shape->shared_bytes == 0
                       ? by_threads
                       : MAX(sm->split - sm->shared_bytes, 0) / shape->shared_bytes;
    int fit = MIN(MIN(by_threads, by_bytes), gpu->blocks_per_sm - sm->blocks);
    fit = sm->split < shape->min_split ? 0 : fit;
    return sm->blocks == 0 ? shape->per_sm : fit;
}

/* Negative `blocks` leave. */
static inline void occupy(Sm *sm, const BlockShape *shape, int blocks) {
    if (sm->blocks == 0)
        sm->split = shape->own_split;
    sm->blocks += blocks;
    sm->threads += blocks * shape->threads;
    sm->shared_bytes += blocks * shape->shared_bytes;
}

/* So many blocks of one shape end, and up to `max_blocks` of the next take their places. Returns
 * how many did. Each place is filled as soon as it is free, so the SM keeps its split if it gets a
 * new block before its last one ends. */
static inline int refill(const Gpu *gpu, Sm *sm, const BlockShape *ended, int blocks,
                         const BlockShape *next, int max_blocks) {
    Sm rest = {sm->threads - blocks * ended->threads, sm->blocks - blocks,
               sm->shared_bytes - blocks * ended->shared_bytes, sm->split};
    int fit = blocks_that_fit(gpu, &rest, next);
    int placed = MIN(fit, max_blocks);
    bool drains = rest.blocks == 0;
    if (drains && blocks > 1) {
        Sm last = {ended->threads, 1, ended->shared_bytes, rest.split};
        drains = blocks_that_fit(gpu, &last, next) == 0;
    }
    *sm = (Sm){rest.threads + placed * next->threads, rest.blocks + placed,
               rest.shared_bytes + placed * next->shared_bytes,
               drains ? next->own_split : rest.split};
    return placed;
}
