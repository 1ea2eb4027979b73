/* The block dispatcher. */
#include "simulation.h"

#include <string.h>

/* Each block goes to the SM that has room for the most of them. That evens out the room, so it is
 * enough to find the level at which the blocks run out. */
static void spread(Simulation *sim) {
    Dispatcher *d = &sim->dispatcher;
    const Gpu *gpu = &sim->profile->gpu;
    const Shape shape = d->shape;
    Run *restrict offers = d->offers;
    int count = 0;
    int most_threads = MAX(gpu->threads_per_sm - shape.threads, 0);
    for (int s = 0, sms = gpu->sm_count; s < sms; s++) {
        if (d->sms[s].threads > most_threads) /* as most are, on a busy GPU */
            continue;
        int room = room_on(gpu, &d->sms[s], &shape);
        offers[count] = (Run){s, room};
        count += room > 0;
    }
    memset(d->with_room, 0, ((size_t)shape.per_sm + 1) * sizeof *d->with_room);
    for (int i = 0; i < count; i++)
        d->with_room[offers[i].blocks]++;
    int left = d->unplaced[d->grid];
    int level = shape.per_sm;
    for (int above = d->with_room[level]; level > 0 && left >= above;
         above += d->with_room[--level])
        left -= above;
    int taken = 0;
    int placed = 0;
    for (int i = 0; i < count; i++) {
        int one_more = level > 0 && left > 0 && offers[i].blocks >= level;
        Run run = {offers[i].sm, offers[i].blocks - level + one_more};
        left -= one_more;
        if (run.blocks > 0) {
            occupy(&d->sms[run.sm], &shape, run.blocks);
            offers[taken++] = run;
            placed += run.blocks;
        }
    }
    blocks_start(sim, offers, taken, placed);
}

/* A grid is placed completely before the next gets a block, even one that would fit. */
static void take_next_grids(Simulation *sim) {
    Dispatcher *d = &sim->dispatcher;
    for (;;) {
        List *line = &d->admitted[d->admitted[0].first == NONE];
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
    Dispatcher *d = &sim->dispatcher;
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
    Dispatcher *d = &sim->dispatcher;
    d->draining |= d->resident == sim->profile->resident_kernels && d->resident_high == 0 &&
                   is_high(sim, grid);
    d->unplaced[grid] = MAX(sim->steps[grid].blocks, 1);
    list_append(sim, &d->unadmitted, grid);
    admit(sim);
}

/* Ends these runs' blocks and fills their places, until the first grid in line has no more.
 * Returns how many runs that took. */
static int refill_runs(Simulation *sim, const Shape ended, const Run *runs, int count) {
    Dispatcher *d = &sim->dispatcher;
    const Gpu *gpu = &sim->profile->gpu;
    const Shape next = d->shape;
    Sm *restrict sms = d->sms;
    Run *restrict filled = d->offers;
    int left = d->unplaced[d->grid];
    int r = 0;
    int taken = 0;
    for (; r < count && left > 0; r++) {
        int blocks = refill(gpu, &sms[runs[r].sm], &ended, runs[r].blocks, &next, left);
        filled[taken] = (Run){runs[r].sm, blocks};
        taken += blocks > 0;
        left -= blocks;
    }
    blocks_start(sim, filled, taken, d->unplaced[d->grid] - left);
    return r;
}

/* While a grid is in line, no SM has room for one more of its blocks. Where blocks of the same size
 * end, just as many therefore start, and the SM stays as it is. Returns how many whole runs the
 * grid could take over. */
static int take_over_runs(Simulation *sim, const Shape *ended, const Run *runs, int count) {
    Dispatcher *d = &sim->dispatcher;
    if (!takes_same_room(ended, &d->shape))
        return 0;
    int left = d->unplaced[d->grid];
    int r = 0;
    for (; r < count && runs[r].blocks < left; r++)
        left -= runs[r].blocks;
    blocks_start(sim, runs, r, d->unplaced[d->grid] - left);
    return r;
}

static void end_runs(Simulation *sim, const Shape *ended, const Run *runs, int count) {
    Dispatcher *d = &sim->dispatcher;
    int r = 0;
    while (r < count && d->grid != NONE) {
        r += take_over_runs(sim, ended, runs + r, count - r);
        if (r < count)
            r += refill_runs(sim, *ended, runs + r, count - r);
        if (d->unplaced[d->grid] == 0)
            take_next_grids(sim);
    }
    for (; r < count; r++)
        occupy(&d->sms[runs[r].sm], ended, -runs[r].blocks);
}

/* The order of the SMs matters only when the grid in line is about to run out of blocks. */
static bool order_matters(const Dispatcher *d, int runs) {
    return d->grid != NONE && d->unplaced[d->grid] <= runs * d->shape.per_sm;
}

/* Until it does run out, many turns can be taken at once. */
static int turns_at_once(const Dispatcher *d, const Shape *ended, int runs) {
    int for_each = (d->shape.per_sm + ended->per_sm - 1) / ended->per_sm;
    return MAX(d->unplaced[d->grid] / (runs * for_each), 1);
}

/* Blocks that started together end one by one, with the SMs taking turns. */
static void end_in_turns(Simulation *sim, Batch *batch) {
    Dispatcher *d = &sim->dispatcher;
    Run *restrict runs = batch->runs;
    Run *restrict ending = d->ending;
    int count = batch->run_count;
    if (sim->now_ns >= d->batch_until_ns)
        d->batch = NULL;
    for (int turn = 0; count > 0 && order_matters(d, count);) {
        int before = turn;
        int ends = 0;
        int kept = 0;
        turn += turns_at_once(d, &batch->shape, count);
        for (int r = 0; r < count; r++) {
            Run run = runs[r];
            int lag = lag_of(d->slowness[run.sm], &batch->shape);
            int blocks = MAX(MIN(turn - MAX(lag, before), run.blocks), 0);
            ending[ends] = (Run){run.sm, blocks};
            ends += blocks > 0;
            runs[kept] = (Run){run.sm, run.blocks - blocks};
            kept += run.blocks > blocks;
        }
        count = kept;
        end_runs(sim, &batch->shape, ending, ends);
    }
    end_runs(sim, &batch->shape, runs, count);
}

void blocks_end(Simulation *sim, int index) {
    Dispatcher *d = &sim->dispatcher;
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
