#include "sm.h"

#include "occupancy.h"

#include <math.h>

static int split_for(const Profile *profile, int64_t bytes) {
    int s = 0;
    while (s + 1 < profile->split_count && profile->splits[s] < bytes)
        s++;
    return profile->splits[s];
}

static int64_t block_ns(const Profile *p, const Step *step) {
    if (step->kind == OP_KERNEL)
        return step->ns + p->block_gap_ns;
    bool set = step->kind == OP_MEMSET;
    return MAX((set ? p->memset_gap_ns : p->d2d_gap_ns) - 2 * p->stream_gap_ns, 0) +
           transfer_ns(step->bytes, set ? p->memset_bytes_per_s : p->d2d_bytes_per_s);
}

/* A kernel needs a split that holds as many of its blocks as fit on an SM. One that needs little
 * asks for more: the reserved part of four times as many blocks.
 * The driver runs a memset or a d2d copy as a kernel, which counts as one small block here. */
BlockShape shape_of(const Profile *profile, const Step *step) {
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
    return shape;
}

int slowness_of(int sm) {
    static const uint8_t bits[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    unsigned noise = (unsigned)(sm + 1) * 2654435761U >> 12;
    return 16 * bits[noise & 15] + (int)(noise >> 4 & 15);
}
