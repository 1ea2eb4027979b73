/* The block dispatcher. */
#include "simulation.h"
#include "sm.h"

#include <stdlib.h>
#include <string.h>

/* A batch's blocks on one SM. */
typedef struct {
    int sm, blocks;
} SmBlocks;

/* Blocks of one grid that were placed at one moment, and so end together. The event queue then
 * has one entry for many blocks. */
typedef struct {
    int index, next_free; /* in Dispatcher.batches */
    int grid, blocks, sm_count;
    BlockShape shape;
    SmBlocks parts[];
} Batch;

struct Dispatcher {
    Sm *sms;
    int *slowness;               /* of each SM */
    SmBlocks *offers, *ending;   /* scratch space, one for each SM */
    int *place_of, places_noted; /* where each SM may be among so many first parts of `batch` */
    int *with_fit;               /* scratch space: how many SMs fit 0, 1, ... blocks */
    Batch **batches;
    size_t batch_capacity;
    int batch_count, free_batch;
    int *unplaced, *running; /* each grid's blocks that wait, and its batches that run */
    NodeList unadmitted;
    NodeList admitted[2]; /* with blocks to place, by priority, high first */
    int resident, resident_high;
    bool draining; /* no grid is admitted until none is resident */
    int grid; /* the first in line or NONE, with its shape and its batch of this moment or NULL */
    BlockShape shape;
    Batch *batch;
    int64_t batch_until_ns;
};

Dispatcher *dispatcher_new(const Gpu *gpu, size_t steps) {
    Dispatcher *d = malloc(sizeof *d);
    if (!d)
        return NULL;
    size_t sms = (size_t)gpu->sm_count;
    *d = (Dispatcher){.sms = calloc(sms, sizeof(Sm)),
                      .slowness = calloc(sms, sizeof(int)),
                      .offers = calloc(sms, sizeof(SmBlocks)),
                      .ending = calloc(sms, sizeof(SmBlocks)),
                      .place_of = calloc(sms, sizeof(int)),
                      .with_fit = calloc((size_t)gpu->blocks_per_sm + 1, sizeof(int)),
                      .unplaced = calloc(steps + 1, sizeof(int)),
                      .running = calloc(steps + 1, sizeof(int))};
    d->grid = d->free_batch = d->unadmitted.first = NONE;
    d->admitted[0].first = d->admitted[1].first = NONE;
    for (int s = 0; d->slowness && s < gpu->sm_count; s++)
        d->slowness[s] = slowness_of(s);
    if (d->sms && d->slowness && d->offers && d->ending && d->place_of && d->with_fit &&
        d->unplaced && d->running)
        return d;
    dispatcher_free(d);
    return NULL;
}

void dispatcher_free(Dispatcher *d) {
    if (!d)
        return;
    for (int b = 0; b < d->batch_count; b++)
        free(d->batches[b]);
    free((void *)d->batches);
    free(d->sms);
    free(d->slowness);
    free(d->offers);
    free(d->ending);
    free(d->place_of);
    free(d->with_fit);
    free(d->unplaced);
    free(d->running);
    free(d);
}

static Batch *new_batch(Simulation *sim) {
    Dispatcher *d = sim->dispatcher;
    if (d->free_batch != NONE) {
        Batch *batch = d->batches[d->free_batch];
        d->free_batch = batch->next_free;
        return batch;
    }
    const Gpu *gpu = &sim->profile->gpu;
    Batch **batches = (Batch **)array_grow((void *)d->batches, &d->batch_capacity,
                                           (size_t)d->batch_count + 1, sizeof(Batch *));
    Batch *batch =
        batches ? malloc(sizeof *batch + sizeof(SmBlocks) * (size_t)gpu->sm_count) : NULL;
    d->batches = batches ? batches : d->batches;
    sim->out_of_memory |= !batch;
    if (batch) {
        batch->index = d->batch_count++;
        batches[batch->index] = batch;
    }
    return batch;
}

static void open_batch(Simulation *sim, const SmBlocks *parts, int count, int blocks) {
    Dispatcher *d = sim->dispatcher;
    Batch *batch = d->batch = new_batch(sim);
    if (!batch)
        return;
    batch->grid = d->grid;
    batch->shape = d->shape;
    batch->blocks = blocks;
    batch->sm_count = count;
    memcpy(batch->parts, parts, (size_t)count * sizeof *parts);
    d->places_noted = 0;
    d->batch_until_ns = sim->now_ns + sim->profile->block_gap_ns;
    d->running[d->grid]++;
    schedule(sim, sim->now_ns + d->shape.ns, BLOCKS_END, batch->index);
    if (sim->times[d->grid].start_ns == UNKNOWN)
        sim->times[d->grid].start_ns = sim->now_ns;
}

/* Blocks that follow within the gap between two waves join the batch, or a long scenario would
 * crumble into batches of one block. They still run for their whole time. */
static void join_batch(Dispatcher *d, const SmBlocks *parts, int count, int blocks) {
    Batch *batch = d->batch;
    int *place_of = d->place_of;
    int sm_count = batch->sm_count;
    for (int r = d->places_noted; r < sm_count; r++)
        place_of[batch->parts[r].sm] = r;
    d->places_noted = sm_count;
    for (const SmBlocks *part = parts; part < parts + count; part++) {
        int r = place_of[part->sm];
        if (r < sm_count && batch->parts[r].sm == part->sm)
            batch->parts[r].blocks += part->blocks;
        else
            batch->parts[sm_count++] = *part;
    }
    batch->sm_count = sm_count;
    batch->blocks += blocks;
}

/* So many blocks of the first grid in line start in these parts, of which no two share an SM. */
static void blocks_start(Simulation *sim, const SmBlocks *parts, int count, int blocks) {
    Dispatcher *d = sim->dispatcher;
    d->unplaced[d->grid] -= blocks;
    if (d->batch)
        join_batch(d, parts, count, blocks);
    else if (count > 0)
        open_batch(sim, parts, count, blocks);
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
    for (int s = 0, sms = gpu->sm_count; s < sms; s++) {
        if (d->sms[s].threads > max_threads) /* as most are, on a busy GPU */
            continue;
        int fit = blocks_that_fit(gpu, &d->sms[s], &shape);
        offers[count] = (SmBlocks){s, fit};
        count += fit > 0;
    }
    memset(d->with_fit, 0, ((size_t)shape.per_sm + 1) * sizeof *d->with_fit);
    for (int i = 0; i < count; i++)
        d->with_fit[offers[i].blocks]++;
    int left = d->unplaced[d->grid];
    int level = shape.per_sm;
    for (int above = d->with_fit[level]; level > 0 && left >= above; above += d->with_fit[--level])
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
    blocks_start(sim, offers, taken, placed);
}

/* A grid is placed completely before the next gets a block, even one that would fit. */
static void take_next_grids(Simulation *sim) {
    Dispatcher *d = sim->dispatcher;
    for (;;) {
        NodeList *line = &d->admitted[d->admitted[0].first == NONE];
        if (line->first != NONE && d->unplaced[line->first] == 0) {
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
    return sim->scenario->flags[sim->steps[grid].stream].high_priority &&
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
    d->unplaced[grid] = MAX(sim->steps[grid].blocks, 1);
    list_append(sim, &d->unadmitted, grid);
    admit(sim);
}

/* Ends these blocks and fills their places, until the first grid in line has no more.
 * Returns how many SMs that took. */
static int refill_sms(Simulation *sim, const BlockShape ended, const SmBlocks *parts, int count) {
    Dispatcher *d = sim->dispatcher;
    const Gpu *gpu = &sim->profile->gpu;
    const BlockShape next = d->shape;
    Sm *restrict sms = d->sms;
    SmBlocks *restrict filled = d->offers;
    int left = d->unplaced[d->grid];
    int r = 0;
    int taken = 0;
    for (; r < count && left > 0; r++) {
        int blocks = refill(gpu, &sms[parts[r].sm], &ended, parts[r].blocks, &next, left);
        filled[taken] = (SmBlocks){parts[r].sm, blocks};
        taken += blocks > 0;
        left -= blocks;
    }
    blocks_start(sim, filled, taken, d->unplaced[d->grid] - left);
    return r;
}

/* While a grid is in line, no SM fits one more of its blocks. Where blocks of the same size
 * end, just as many therefore start, and the SM stays as it is. Returns on how many SMs the
 * grid could take over all. */
static int take_over_sms(Simulation *sim, const BlockShape *ended, const SmBlocks *parts,
                         int count) {
    Dispatcher *d = sim->dispatcher;
    if (!takes_same_resources(ended, &d->shape))
        return 0;
    int left = d->unplaced[d->grid];
    int r = 0;
    for (; r < count && parts[r].blocks < left; r++)
        left -= parts[r].blocks;
    blocks_start(sim, parts, r, d->unplaced[d->grid] - left);
    return r;
}

static void end_on_sms(Simulation *sim, const BlockShape *ended, const SmBlocks *parts, int count) {
    Dispatcher *d = sim->dispatcher;
    int r = 0;
    while (r < count && d->grid != NONE) {
        r += take_over_sms(sim, ended, parts + r, count - r);
        if (r < count)
            r += refill_sms(sim, *ended, parts + r, count - r);
        if (d->unplaced[d->grid] == 0)
            take_next_grids(sim);
    }
    for (; r < count; r++)
        occupy(&d->sms[parts[r].sm], ended, -parts[r].blocks);
}

/* The order of the SMs matters only when the grid in line is about to run out of blocks. */
static bool order_matters(const Dispatcher *d, int parts) {
    return d->grid != NONE && d->unplaced[d->grid] <= parts * d->shape.per_sm;
}

/* Until it does run out, many turns can be taken at once. */
static int turns_at_once(const Dispatcher *d, const BlockShape *ended, int parts) {
    int for_each = (d->shape.per_sm + ended->per_sm - 1) / ended->per_sm;
    return MAX(d->unplaced[d->grid] / (parts * for_each), 1);
}

/* Blocks that started together end one by one, with the SMs taking turns. */
static void end_in_turns(Simulation *sim, Batch *batch) {
    Dispatcher *d = sim->dispatcher;
    SmBlocks *restrict parts = batch->parts;
    SmBlocks *restrict ending = d->ending;
    int count = batch->sm_count;
    if (sim->now_ns >= d->batch_until_ns)
        d->batch = NULL;
    for (int turn = 0; count > 0 && order_matters(d, count);) {
        int before = turn;
        int ends = 0;
        int kept = 0;
        turn += turns_at_once(d, &batch->shape, count);
        for (int r = 0; r < count; r++) {
            SmBlocks part = parts[r];
            int lag = lag_of(d->slowness[part.sm], &batch->shape);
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
    if (grid == d->grid && d->unplaced[grid] > batch->blocks) {
        d->unplaced[grid] -= batch->blocks; /* its next blocks take the same places */
        schedule(sim, sim->now_ns + batch->shape.ns, BLOCKS_END, index);
        return;
    }
    end_in_turns(sim, batch);
    batch->next_free = d->free_batch;
    d->free_batch = index;
    if (--d->running[grid] == 0 && d->unplaced[grid] == 0) {
        d->resident--;
        d->resident_high -= is_high(sim, grid);
        node_done(sim, grid);
        admit(sim);
    }
}
