/* The block dispatcher: which blocks fit on an SM, and which get the places. */
#include "simulation.h"

#include "occupancy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    uint64_t by_threads, by_bytes; /* reciprocals: dividing would add a third to `predict` */
} BlockShape;

enum { RECIPROCAL_BITS = 40 }; /* exact while the dividend times the divisor is below 2^40 */

/* A batch's blocks on one SM. */
typedef struct {
    int sm, blocks;
} SmBlocks;

/* Blocks of one grid that were placed at one moment, and so end together. The event queue then
 * has one entry for many blocks. */
typedef struct {
    int next_free; /* in Dispatcher.batches */
    int grid, blocks, sm_count;
    BlockShape shape;
    SmBlocks parts[];
} Batch;

struct Dispatcher {
    Sm sms[MAX_SMS];
    int slowness[MAX_SMS];
    SmBlocks offers[MAX_SMS], ending[MAX_SMS]; /* scratch space */
    int place_of[MAX_SMS], places_noted; /* where each SM may be among so many parts of `batch` */
    Batch **batches;
    size_t batch_capacity;
    int batch_count, free_batch;
    NodeList unadmitted;
    NodeList admitted[2]; /* with blocks to place, by priority, high first */
    int resident, resident_high;
    bool draining; /* no grid is admitted until none is resident */
    int grid; /* the first in line or NONE, with its shape and its batch of this moment or NULL */
    BlockShape shape;
    Batch *batch;
    int64_t batch_until_ns;
};

/* SMs differ a little in how soon the dispatcher hears from them. Each gets a fixed slowness that
 * is bell-shaped and has no pattern. */
Dispatcher *dispatcher_new(void) {
    Dispatcher *d = calloc(1, sizeof *d);
    if (!d)
        return NULL;
    d->grid = d->free_batch = d->unadmitted.first = NONE;
    d->admitted[0].first = d->admitted[1].first = NONE;
    for (unsigned s = 0; s < MAX_SMS; s++) {
        unsigned noise = (s + 1) * 2654435761U >> 12;
        d->slowness[s] = 16 * __builtin_popcount(noise & 15) + (int)(noise >> 4 & 15);
    }
    return d;
}

void dispatcher_free(Dispatcher *d) {
    if (!d)
        return;
    for (int b = 0; b < d->batch_count; b++)
        free(d->batches[b]);
    free((void *)d->batches);
    free(d);
}

static int split_for(const Profile *profile, int64_t bytes) {
    int s = 0;
    while (s + 1 < profile->split_count && profile->splits[s] < bytes)
        s++;
    return profile->splits[s];
}

int64_t block_ns(const Profile *p, const Step *step) {
    if (step->kind == OP_KERNEL)
        return step->ns + p->block_gap_ns;
    bool set = step->kind == OP_MEMSET;
    return MAX((set ? p->memset_gap_ns : p->d2d_gap_ns) - 2 * p->stream_gap_ns, 0) +
           transfer_ns(step->bytes, set ? p->memset_bytes_per_s : p->d2d_bytes_per_s);
}

/* A kernel needs a split that holds as many of its blocks as fit on an SM. One that needs little
 * asks for more: the reserved part of four times as many blocks.
 * The driver runs a memset or a d2d copy as a kernel, which counts as one small block here. */
static BlockShape shape_of(const Profile *profile, const Step *step) {
    const Gpu *gpu = &profile->gpu;
    bool kernel = step->kind == OP_KERNEL;
    int threads = kernel ? step->threads : gpu->warp_size;
    BlockOccupancy block = block_occupancy(gpu, threads, 0, step->shared_bytes);
    BlockShape shape = {.threads = (int)block.threads,
                        .shared_bytes = (int)block.shared_bytes,
                        .per_sm = MAX(block.blocks_per_sm, 1),
                        .ns = MAX(block_ns(profile, step), 1)};
    int64_t spare = (int64_t)MIN(4 * shape.per_sm, gpu->blocks_per_sm) * gpu->shared_bytes_reserved;
    shape.min_split = kernel ? split_for(profile, (int64_t)shape.per_sm * shape.shared_bytes) : 0;
    shape.own_split = MAX(shape.min_split, split_for(profile, spare));
    shape.lag_scale = (int)lround(256 * sqrt(shape.per_sm / 8.0));
    shape.by_threads = (UINT64_C(1) << RECIPROCAL_BITS) / (uint64_t)shape.threads + 1;
    shape.by_bytes = (UINT64_C(1) << RECIPROCAL_BITS) / (uint64_t)MAX(shape.shared_bytes, 1) + 1;
    return shape;
}

static int divided(int dividend, uint64_t reciprocal) {
    return (int)((uint64_t)dividend * reciprocal >> RECIPROCAL_BITS);
}

/* How many more such blocks the SM can take. Only an empty SM can change its split. */
static inline int blocks_that_fit(const Gpu *gpu, const Sm *sm, const BlockShape *shape) {
    int by_threads = divided(gpu->threads_per_sm - sm->threads, shape->by_threads);
    int by_bytes = shape->shared_bytes == 0
                       ? by_threads
                       : divided(MAX(sm->split - sm->shared_bytes, 0), shape->by_bytes);
    int fit = MIN(MIN(by_threads, by_bytes), gpu->blocks_per_sm - sm->blocks);
    fit = sm->split < shape->min_split ? 0 : fit;
    return sm->blocks == 0 ? shape->per_sm : fit;
}

/* Negative `blocks` leave. */
static void occupy(Sm *sm, const BlockShape *shape, int blocks) {
    if (sm->blocks == 0)
        sm->split = shape->own_split;
    sm->blocks += blocks;
    sm->threads += blocks * shape->threads;
    sm->shared_bytes += blocks * shape->shared_bytes;
}

/* So many blocks of one shape end, and up to `max_blocks` of the next take their places. Returns
 * how many did. Each place is filled as soon as it is free, so the SM keeps its split if it gets a
 * new block before its last one ends. */
static int refill(const Gpu *gpu, Sm *sm, const BlockShape *ended, int blocks,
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

static void open_batch(Simulation *sim, const SmBlocks *parts, int count, int blocks) {
    Dispatcher *d = sim->dispatcher;
    int index = d->free_batch == NONE ? d->batch_count : d->free_batch;
    if (d->free_batch == NONE) {
        Batch *added =
            malloc(sizeof *added + sizeof(SmBlocks) * (size_t)sim->profile->gpu.sm_count);
        if (!added || !APPEND(d->batches, d->batch_count, d->batch_capacity, added)) {
            free(added);
            sim->out_of_memory = true;
            return;
        }
    } else {
        d->free_batch = d->batches[index]->next_free;
    }
    d->batch = d->batches[index];
    *d->batch = (Batch){NONE, d->grid, blocks, count, d->shape};
    memcpy(d->batch->parts, parts, (size_t)count * sizeof *parts);
    d->places_noted = 0;
    d->batch_until_ns = sim->now_ns + sim->profile->block_gap_ns;
    sim->nodes[d->grid].running++;
    schedule(sim, sim->now_ns + d->shape.ns, blocks_end, index);
    if (sim->times[d->grid].start_ns == UNKNOWN)
        sim->times[d->grid].start_ns = sim->now_ns;
}

/* So many blocks of the first grid in line start in these parts, of which no two share an SM.
 * Blocks that follow within the gap between two waves join the batch, or a long scenario would
 * crumble into batches of one block. They still run for their whole time. */
static void blocks_start(Simulation *sim, const SmBlocks *parts, int count, int blocks) {
    Dispatcher *d = sim->dispatcher;
    sim->nodes[d->grid].unplaced -= blocks;
    Batch *batch = d->batch;
    if (!batch) {
        open_batch(sim, parts, count, blocks);
        return;
    }
    int sm_count = batch->sm_count;
    for (int r = d->places_noted; r < sm_count; r++)
        d->place_of[batch->parts[r].sm] = r;
    d->places_noted = sm_count;
    for (const SmBlocks *part = parts; part < parts + count; part++) {
        int r = d->place_of[part->sm];
        if (r < sm_count && batch->parts[r].sm == part->sm)
            batch->parts[r].blocks += part->blocks;
        else
            batch->parts[sm_count++] = *part;
    }
    batch->sm_count = sm_count;
    batch->blocks += blocks;
}

/* Each block goes to the SM on which the most of them fit. That evens the SMs out, so it is
 * enough to find the level at which the blocks run out. */
static void spread(Simulation *sim) {
    Dispatcher *d = sim->dispatcher;
    const Gpu *gpu = &sim->profile->gpu;
    const BlockShape shape = d->shape;
    SmBlocks *restrict offers = d->offers;
    int count = 0;
    int max_threads = MAX(gpu->threads_per_sm - shape.threads, 0);
    int left = sim->nodes[d->grid].unplaced;
    /* Once more SMs are as good as empty than there are blocks, no later SM would get one. */
    for (int s = 0, sms = gpu->sm_count, empty = 0; s < sms && empty <= left; s++) {
        if (d->sms[s].threads > max_threads) /* as most are, on a busy GPU */
            continue;
        int fit = blocks_that_fit(gpu, &d->sms[s], &shape);
        offers[count] = (SmBlocks){s, fit};
        count += fit > 0;
        empty += fit == shape.per_sm;
    }
    int with_fit[MAX_BLOCKS_PER_SM + 1]; /* how many SMs fit 0, 1, ... blocks */
    memset(with_fit, 0, ((size_t)shape.per_sm + 1) * sizeof *with_fit);
    for (int i = 0; i < count; i++)
        with_fit[offers[i].blocks]++;
    int level = shape.per_sm;
    for (int above = with_fit[level]; level > 0 && left >= above; above += with_fit[--level])
        left -= above;
    int taken = 0;
    int placed = 0;
    for (int i = 0; i < count; i++) {
        int one_more = level > 0 && left > 0 && offers[i].blocks >= level;
        SmBlocks part = {offers[i].sm, offers[i].blocks - level + one_more};
        left -= one_more;
        if (part.blocks > 0) {
            occupy(&d->sms[part.sm], &shape, part.blocks);
            offers[taken++] = part;
            placed += part.blocks;
        }
    }
    if (taken > 0)
        blocks_start(sim, offers, taken, placed);
}

/* A grid is placed completely before the next gets a block, even one that would fit. */
static void take_next_grids(Simulation *sim) {
    Dispatcher *d = sim->dispatcher;
    for (;;) {
        NodeList *line = &d->admitted[d->admitted[0].first == NONE];
        if (line->first != NONE && sim->nodes[line->first].unplaced == 0) {
            list_take(sim, line);
            continue;
        }
        if (line->first == d->grid)
            return;
        d->grid = line->first;
        d->batch = NULL;
        if (d->grid != NONE) {
            d->shape = shape_of(sim->profile, &sim->steps[d->grid]);
            spread(sim);
        }
    }
}

static bool is_high(const Simulation *sim, int grid) {
    return sim->scenario->flags[sim->steps[grid].stream].priority < 0 &&
           sim->profile->priority_levels > 1;
}

/* Grids become resident in the order in which they arrive, whatever their priority. */
static void admit(Simulation *sim) {
    Dispatcher *d = sim->dispatcher;
    d->draining &= d->resident > 0;
    while (d->unadmitted.first != NONE && d->resident < sim->profile->resident_kernels &&
           !d->draining) {
        int grid = list_take(sim, &d->unadmitted);
        d->resident++;
        d->resident_high += is_high(sim, grid);
        list_append(sim, &d->admitted[!is_high(sim, grid)], grid);
        take_next_grids(sim);
    }
}

/* If low-priority grids have all the places when a high-priority one comes, all must end first. */
void grid_arrives(Simulation *sim, int grid) {
    Dispatcher *d = sim->dispatcher;
    d->draining |= d->resident == sim->profile->resident_kernels && d->resident_high == 0 &&
                   is_high(sim, grid);
    sim->nodes[grid].unplaced = MAX(sim->steps[grid].blocks, 1);
    list_append(sim, &d->unadmitted, grid);
    admit(sim);
}

/* Ends these blocks and fills their places, until the first grid in line has no more. Returns how
 * many SMs that took. While a grid is in line, no SM fits one more of its blocks. Where blocks of
 * the same size end, just as many therefore start, and the SM stays as it is. Not so for a block
 * that runs alone: its SM drains, and may change its split. */
static int refill_sms(Simulation *sim, const BlockShape ended, const SmBlocks *parts, int count) {
    Dispatcher *d = sim->dispatcher;
    const Gpu *gpu = &sim->profile->gpu;
    const BlockShape next = d->shape;
    bool same_size = ended.threads == next.threads && ended.shared_bytes == next.shared_bytes &&
                     ended.min_split == next.min_split && ended.per_sm > 1;
    Sm *restrict sms = d->sms;
    SmBlocks *restrict filled = d->offers;
    int left = sim->nodes[d->grid].unplaced;
    int r = 0;
    for (; same_size && r < count && parts[r].blocks < left; r++)
        left -= parts[r].blocks;
    if (r > 0)
        blocks_start(sim, parts, r, sim->nodes[d->grid].unplaced - left);
    int taken = 0;
    for (; r < count && left > 0; r++) {
        int blocks = refill(gpu, &sms[parts[r].sm], &ended, parts[r].blocks, &next, left);
        filled[taken] = (SmBlocks){parts[r].sm, blocks};
        taken += blocks > 0;
        left -= blocks;
    }
    if (taken > 0)
        blocks_start(sim, filled, taken, sim->nodes[d->grid].unplaced - left);
    return r;
}

static void end_on_sms(Simulation *sim, const BlockShape *ended, const SmBlocks *parts, int count) {
    Dispatcher *d = sim->dispatcher;
    int r = 0;
    while (r < count && d->grid != NONE) {
        r += refill_sms(sim, *ended, parts + r, count - r);
        if (sim->nodes[d->grid].unplaced == 0)
            take_next_grids(sim);
    }
    for (; r < count; r++)
        occupy(&d->sms[parts[r].sm], ended, -parts[r].blocks);
}

/* Blocks that started together end one by one, with the SMs taking turns. That matters only when
 * the grid in line is about to run out of blocks. Until it does, many turns are taken at once. */
static void end_in_turns(Simulation *sim, Batch *batch) {
    Dispatcher *d = sim->dispatcher;
    SmBlocks *restrict parts = batch->parts;
    SmBlocks *restrict ending = d->ending;
    int count = batch->sm_count;
    if (sim->now_ns >= d->batch_until_ns)
        d->batch = NULL;
    for (int turn = 0;
         count > 0 && d->grid != NONE && sim->nodes[d->grid].unplaced <= count * d->shape.per_sm;) {
        int before = turn;
        int ends = 0;
        int kept = 0;
        int for_each = (d->shape.per_sm + batch->shape.per_sm - 1) / batch->shape.per_sm;
        turn += MAX(sim->nodes[d->grid].unplaced / (count * for_each), 1);
        for (int r = 0; r < count; r++) {
            SmBlocks part = parts[r];
            int lag = d->slowness[part.sm] * batch->shape.lag_scale >> 12; /* in blocks */
            int blocks = MAX(MIN(turn - MAX(lag, before), part.blocks), 0);
            ending[ends] = (SmBlocks){part.sm, blocks};
            ends += blocks > 0;
            parts[kept] = (SmBlocks){part.sm, part.blocks - blocks};
            kept += part.blocks > blocks;
        }
        count = kept;
        end_on_sms(sim, &batch->shape, ending, ends);
    }
    end_on_sms(sim, &batch->shape, parts, count);
}

void blocks_end(Simulation *sim, int index) {
    Dispatcher *d = sim->dispatcher;
    Batch *batch = d->batches[index];
    int grid = batch->grid;
    if (grid == d->grid && sim->nodes[grid].unplaced > batch->blocks) {
        sim->nodes[grid].unplaced -= batch->blocks; /* its next blocks take the same places */
        schedule(sim, sim->now_ns + batch->shape.ns, blocks_end, index);
        return;
    }
    end_in_turns(sim, batch);
    batch->next_free = d->free_batch;
    d->free_batch = index;
    if (--sim->nodes[grid].running == 0 && sim->nodes[grid].unplaced == 0) {
        d->resident--;
        d->resident_high -= is_high(sim, grid);
        node_done(sim, grid);
        admit(sim);
    }
}
