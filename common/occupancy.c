#include "occupancy.h"

/* The bound is far past any GPU's limits, and keeps a damaged trace from overflowing a product. */
static int64_t rounded_up(int64_t value, int step) {
    return (MIN(MAX(value, 0), 256 * MIB) + step - 1) / step * step;
}

/* Each warp scheduler has its own partition of the registers, and no warp spans two. */
static int64_t usable_registers(const Gpu *gpu, int64_t per_warp, int partitions) {
    return gpu->registers_per_sm / partitions / per_warp * per_warp * partitions;
}

BlockOccupancy block_occupancy(const Gpu *gpu, int64_t threads, int64_t registers,
                               int64_t shared_bytes) {
    /* A block gets whole warps, 8 registers at a time, and shared memory in steps. */
    int shared_step = gpu->major >= 8 ? 128 : 256;
    BlockOccupancy block = {
        .usable_registers = gpu->registers_per_sm,
        .threads = rounded_up(MAX(threads, 1), gpu->warp_size),
        .shared_bytes =
            rounded_up(rounded_up(shared_bytes, 1) + gpu->shared_bytes_reserved, shared_step)};
    block.registers = block.threads * rounded_up(registers, 8);

    int64_t blocks = MIN(gpu->blocks_per_sm, gpu->threads_per_sm / block.threads);
    if (block.shared_bytes > 0)
        blocks = MIN(blocks, gpu->shared_bytes_per_sm / block.shared_bytes);
    if (block.registers > 0) {
        /* Compute capability 6.0 has two partitions, and refuses what four could not hold. */
        int64_t per_warp = block.registers / (block.threads / gpu->warp_size);
        block.usable_registers = usable_registers(gpu, per_warp, 4);
        if (block.usable_registers >= block.registers && gpu->major == 6 && gpu->minor == 0)
            block.usable_registers = usable_registers(gpu, per_warp, 2);
        blocks = MIN(blocks, block.usable_registers / block.registers);
    }
    block.blocks_per_sm = (int)blocks;
    return block;
}
