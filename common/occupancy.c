#include "occupancy.h"

#include <math.h>

/* The bound is far past any GPU's limits, and keeps a damaged trace from overflowing a product. */
static int rounded_up(int64_t value, int step) {
    return ((int)MIN(MAX(value, 0), 256 * MIB) + step - 1) / step * step;
}

/* Each warp scheduler has its own partition of the registers, and no warp spans two. */
static int64_t usable_registers(const Gpu *gpu, int64_t per_warp, int partitions) {
    return gpu->registers_per_sm / partitions / per_warp * per_warp * partitions;
}

BlockOccupancy block_occupancy(const Gpu *gpu, int64_t threads, int64_t registers,
                               int64_t shared_bytes) {
    /* A block gets whole warps, 8 registers at a time, and shared memory in steps. */
    int shared_step = gpu->major >= 8 ? 128 : 256;
    BlockOccupancy block = {.usable_registers = gpu->registers_per_sm,
                            .threads = rounded_up(MAX(threads, 1), gpu->warp_size),
                            .shared_bytes = rounded_up((int64_t)rounded_up(shared_bytes, 1) +
                                                           gpu->shared_bytes_reserved,
                                                       shared_step)};
    block.registers = block.threads * rounded_up(registers, 8);

    int64_t blocks = MIN(gpu->blocks_per_sm, gpu->threads_per_sm / (int)block.threads);
    if (block.shared_bytes > 0)
        blocks = MIN(blocks, gpu->shared_bytes_per_sm / (int)block.shared_bytes);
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

int blocks_for_waves(const Gpu *gpu, int blocks_per_sm, double waves) {
    return (int)fmax(1, floor(waves * blocks_per_sm * gpu->sm_count));
}

int blocks_on_sm(const Gpu *gpu, int threads, int shared_bytes) {
    return block_occupancy(gpu, threads, 0, shared_bytes).blocks_per_sm;
}

int shared_bytes_for_blocks(const Gpu *gpu, int blocks) {
    /* Shared memory is handed out in steps that divide 1 KiB. */
    int share = (gpu->shared_bytes_per_sm / blocks - gpu->shared_bytes_reserved) / 1024 * 1024;
    return MIN(share, gpu->shared_bytes_per_block);
}

int scarce_shared_bytes(const Gpu *gpu, int threads) {
    return shared_bytes_for_blocks(gpu, MAX(blocks_on_sm(gpu, threads, 0) / 2, 1));
}

bool has_shared_split(const Gpu *gpu) {
    return gpu->major >= 7;
}

int documented_resident_kernels(const Gpu *gpu) {
    switch (10 * gpu->major + gpu->minor) {
    case 53:
    case 62:
    case 72:
        return 16;
    case 50:
    case 52:
    case 61:
        return 32;
    default:
        return 128;
    }
}

int partition_sms(const Gpu *gpu, int wanted) {
    return rounded_up(MAX(wanted, gpu->major == 8 ? 4 : 1), gpu->major >= 9 ? 8 : 2);
}

int blocks_in_timeline(const Gpu *gpu, int calls) {
    return calls + blocks_for_waves(gpu, gpu->blocks_per_sm, 16);
}

int64_t bytes_beyond_cache(const Gpu *gpu) {
    int64_t bytes = MIB;
    while (bytes < 4 * (int64_t)gpu->l2_bytes && 2 * bytes <= gpu->free_bytes / 8)
        bytes *= 2;
    return bytes;
}

int64_t bytes_that_fit(const Gpu *gpu, int64_t bytes, int on_device, int on_host) {
    int buffers = on_device + (gpu->integrated ? on_host : 0);
    while (bytes > MIB && buffers * bytes > gpu->free_bytes / 3)
        bytes /= 2;
    return MAX(bytes / MIB, 1) * MIB;
}

int64_t bytes_copied_within(int64_t bytes, double took_ns, int64_t max_ns) {
    double ns_per_byte = took_ns / (double)bytes;
    while (bytes >= 2 * MIB && (double)bytes * ns_per_byte > (double)max_ns)
        bytes /= 2;
    return bytes;
}

bool timer_is_coarse(const Gpu *gpu) {
    return resolution_ns(gpu->tick_ns) > US / 2;
}

int64_t outlasting(int64_t ns, double host_ns) {
    if (!(host_ns > (double)ns))
        return ns;
    int64_t needed = (int64_t)ceil(fmin(host_ns, 0.5 * LONGEST_KERNEL_NS) / US) * US;
    return MAX(ns, needed);
}

Verdict if_outlasts(Verdict verdict, double kernel_ns, double host_ns) {
    return verdict == NOT_SEEN && kernel_ns < host_ns ? INCONCLUSIVE : verdict;
}
