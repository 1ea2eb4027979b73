/* Keeps blocks that run in batches, so that the agenda has one entry for many of them. */
#include "simulation.h"

#include <stdlib.h>
#include <string.h>

static Batch *new_batch(Simulation *sim) {
    Dispatcher *d = &sim->dispatcher;
    if (d->free_batch != NONE) {
        Batch *batch = d->batches[d->free_batch];
        d->free_batch = batch->next_free;
        return batch;
    }
    const Gpu *gpu = &sim->profile->gpu;
    Batch **batches = (Batch **)array_grow((void *)d->batches, &d->batch_capacity,
                                           (size_t)d->batch_count + 1, sizeof(Batch *));
    Batch *batch = batches ? malloc(sizeof *batch + sizeof(Run) * (size_t)gpu->sm_count) : NULL;
    d->batches = batches ? batches : d->batches;
    sim->out_of_memory |= !batch;
    if (batch) {
        batch->index = d->batch_count++;
        batches[batch->index] = batch;
    }
    return batch;
}

static void open_batch(Simulation *sim, const Run *runs, int count, int blocks) {
    Dispatcher *d = &sim->dispatcher;
    Batch *batch = d->batch = new_batch(sim);
    if (!batch)
        return;
    batch->grid = d->grid;
    batch->shape = d->shape;
    batch->blocks = blocks;
    batch->run_count = count;
    memcpy(batch->runs, runs, (size_t)count * sizeof *runs);
    d->runs_noted = 0;
    d->batch_until_ns = sim->now_ns + sim->profile->block_gap_ns;
    d->running[d->grid]++;
    schedule(sim, sim->now_ns + d->shape.ns, BLOCKS_END, batch->index);
    if (sim->times[d->grid].start_ns == UNKNOWN)
        sim->times[d->grid].start_ns = sim->now_ns;
}

/* Blocks that follow within the gap between two waves join the batch, or a long scenario would
 * crumble into batches of one block. They still run for their whole time. */
static void join_batch(Dispatcher *d, const Run *runs, int count, int blocks) {
    Batch *batch = d->batch;
    int *run_of = d->run_of;
    int run_count = batch->run_count;
    for (int r = d->runs_noted; r < run_count; r++)
        run_of[batch->runs[r].sm] = r;
    d->runs_noted = run_count;
    for (const Run *run = runs; run < runs + count; run++) {
        int r = run_of[run->sm];
        if (r < run_count && batch->runs[r].sm == run->sm)
            batch->runs[r].blocks += run->blocks;
        else
            batch->runs[run_count++] = *run;
    }
    batch->run_count = run_count;
    batch->blocks += blocks;
}

void blocks_start(Simulation *sim, const Run *runs, int count, int blocks) {
    Dispatcher *d = &sim->dispatcher;
    d->unplaced[d->grid] -= blocks;
    if (d->batch)
        join_batch(d, runs, count, blocks);
    else if (count > 0)
        open_batch(sim, runs, count, blocks);
}
