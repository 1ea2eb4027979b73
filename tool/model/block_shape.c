/* What one block of a grid takes of an SM, and for how long. */
#include "dispatcher.h"

#include "occupancy.h"
#include "scenario/resource_limits.h"

#include <math.h>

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
    int64_t around_ns = step->in_graph ? (set ? p->graph_memset_gap_ns : p->graph_d2d_gap_ns)
                                       : (set ? p->memset_gap_ns : p->d2d_gap_ns);
    return MAX(around_ns - 2 * (step->in_graph ? p->graph_gap_ns : p->stream_gap_ns), 0) +
           transfer_ns(step->bytes, set ? p->memset_bytes_per_s : p->d2d_bytes_per_s);
}

/* A kernel needs a split that holds as many of its blocks as fit on an SM. One that needs little
 * asks for more: the reserved part of four times as many blocks.
 * The driver runs a memset or a d2d copy as a kernel, which counts as one small block here. */
BlockShape shape_of(const Simulation *sim, const Step *step) {
    enum { PLAIN_REGISTERS = 16 }; /* of a kernel that only waits */
    const Profile *profile = sim->profile;
    const Gpu *gpu = &profile->gpu;
    bool kernel = step->kind == OP_KERNEL;
    int threads = kernel ? step->threads : gpu->warp_size;
    int registers = step->registers > register_steps[0] ? step->registers : PLAIN_REGISTERS;
    BlockOccupancy block = block_occupancy(
        gpu, threads, sim->dispatcher->counts_registers ? registers : 0, step->shared_bytes);
    BlockShape shape = {.threads = (int)block.threads,
                        .shared_bytes = (int)block.shared_bytes,
                        .registers = (int)block.registers,
                        .is_gang = step->launch == LAUNCH_COOPERATIVE || step->cluster > 1,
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
