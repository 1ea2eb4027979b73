/* Whether the kernels that were running kept the next off the SMs: by threads, registers, shared
 * memory, the shared-memory split or the number of resident kernels. */
#include "analysis.h"

#include "occupancy.h"

#include <math.h>
#include <string.h>

#define ROUNDING_ERROR 1e-9 /* of shares that add up to a whole SM */

typedef struct {
    double block[RESOURCES]; /* one block's share of an SM */
    double usable;           /* the share of an SM's registers that warps of this size can use */
    int64_t warp_registers;
    double blocks, wave; /* in its grid, and on the GPU at once */
    double sms;          /* that it may use */
    double split_bytes;  /* the shared memory of as many blocks as fit on an SM */
    int64_t end_ns;
    int32_t row;
} Grid;

/* What the running grids take, as seen by one that comes next. */
typedef struct {
    const Grid *next;
    double like_registers;  /* of the GPU's, in warps as large as those of `next` */
    double used[RESOURCES]; /* as shares of the GPU */
    double blocks;
    int count;
    int64_t until_ns; /* by which last_to_end has ended */
    const Grid *largest, *last_to_end;
} SmUsage;

/* A kernel whose shape is not known counts as taking nothing. A memset or a d2d copy counts as
 * one small block. */
static Grid grid_of(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    const Gpu *gpu = &a->gpu;
    Grid grid = {.row = row,
                 .end_ns = op->end_ns,
                 .wave = 1,
                 .sms = op->context_sms ? op->context_sms : gpu->sm_count};
    bool is_kernel = op->kind == OP_KERNEL;
    if (!a->has_limits || (is_kernel && (op->blocks <= 0 || op->threads <= 0)))
        return grid;
    BlockOccupancy block =
        block_occupancy(gpu, is_kernel ? op->threads : 1, op->registers, op->shared_bytes);
    double per_sm = MAX(block.blocks_per_sm, 1);
    double shared = (double)block.shared_bytes;
    grid.block[THREADS] = (double)block.threads / gpu->threads_per_sm;
    grid.block[REGISTERS] = (double)block.registers / gpu->registers_per_sm;
    grid.usable = (double)block.usable_registers / gpu->registers_per_sm;
    grid.warp_registers = block.registers / (block.threads / gpu->warp_size);
    grid.block[SHARED] = shared / gpu->shared_bytes_per_sm;
    grid.block[SLOTS] = 1.0 / gpu->blocks_per_sm;
    grid.blocks = is_kernel ? (double)op->blocks : 1;
    grid.wave = per_sm * grid.sms;
    grid.split_bytes = is_kernel ? per_sm * shared : 0;
    return grid;
}

static double waves_of(const Grid *grid) {
    return grid->blocks / grid->wave;
}

bool is_large_grid(const Analysis *a, int32_t row) {
    Grid grid = grid_of(a, row);
    return waves_of(&grid) > LARGE_GRID_WAVES;
}

bool has_known_waves(const Analysis *a, const Op *kernel) {
    return a->has_limits && kernel->blocks > 0 && kernel->threads > 0;
}

double full_gpu_share(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    if (!has_known_waves(a, op))
        return op->blocks > 0 ? op->blocks >= MANY_BLOCKS
                              : a->by_profiler && duration_of(op) >= LONG_KERNEL_NS;
    Grid grid = grid_of(a, row);
    double waves = waves_of(&grid);
    return waves > LARGE_GRID_WAVES ? ceil(waves - LARGE_GRID_WAVES) / ceil(waves) : 0;
}

void find_sm_demands(const Analysis *a, int32_t row, int64_t length_ns, Demand demands[2]) {
    Grid grid = grid_of(a, row);
    double waves = MAX(ceil(waves_of(&grid)), 1);
    double last_blocks = grid.blocks - (waves - 1) * grid.wave;
    demands[0] = (Demand){.ns = (int64_t)((double)length_ns * (waves - 1) / waves)};
    demands[1] = (Demand){.ns = length_ns - demands[0].ns};
    for (int r = 0; r < RESOURCES; r++) {
        demands[0].shares[r] = MIN(grid.block[r] * grid.wave / MAX(a->gpu.sm_count, 1), 1);
        demands[1].shares[r] = MIN(grid.block[r] * last_blocks / MAX(a->gpu.sm_count, 1), 1);
    }
    if (!has_known_waves(a, &a->ops[row]))
        demands[1].shares[THREADS] = full_gpu_share(a, row);
}

/* Two green contexts have no SM in common. */
static bool shares_sms(const Analysis *a, const Grid *grid, const Grid *other) {
    const Op *op = &a->ops[grid->row];
    const Op *other_op = &a->ops[other->row];
    return !op->context_sms || !other_op->context_sms || op->context == other_op->context;
}

/* Once a later grid has started, an earlier one has only its last wave left. */
static void add_usage(const Analysis *a, SmUsage *usage, const Grid *grid, bool last_wave) {
    if (!shares_sms(a, usage->next, grid))
        return;
    double sms = MAX(grid->sms, usage->next->sms);
    double blocks = MIN(grid->blocks, grid->wave);
    if (last_wave && grid->blocks > grid->wave)
        blocks = grid->blocks - (ceil(waves_of(grid)) - 1) * grid->wave;
    for (int r = 0; r < RESOURCES && blocks > 0; r++)
        usage->used[r] += blocks * grid->block[r] / sms;
    if (blocks > 0 && grid->warp_registers == usage->next->warp_registers)
        usage->like_registers += blocks * grid->block[REGISTERS] / sms;
    usage->blocks += blocks * usage->next->sms / MAX(sms, 1);
    usage->count++;
    if (!usage->largest ||
        MIN(waves_of(grid), 1) >= MIN(waves_of(usage->largest), 1) / COMPARABLE_PART)
        usage->largest = grid; /* the latest of the large ones, which is first in line */
    if (grid->end_ns <= usage->until_ns &&
        (!usage->last_to_end || grid->end_ns > usage->last_to_end->end_ns))
        usage->last_to_end = grid;
}

/* How many more of its blocks an average SM can take. Other warps may fill the registers that its
 * own leave over in each partition. */
static double blocks_that_fit(const SmUsage *usage) {
    const Grid *grid = usage->next;
    double fit = HUGE_VAL;
    for (int r = 0; r < RESOURCES; r++)
        if (grid->block[r] > 0)
            fit = MIN(fit, (1 - usage->used[r]) / grid->block[r]);
    if (grid->block[REGISTERS] > 0)
        fit = MIN(fit, (grid->usable - usage->like_registers) / grid->block[REGISTERS]);
    return fit + ROUNDING_ERROR;
}

/* It started as a grid ended that had blocks on every SM, and a smaller split than it needs. */
static bool needed_other_split(const SmUsage *usage, const Grid *grid) {
    return usage->last_to_end && usage->blocks >= grid->sms && grid->blocks > 0 &&
           grid->split_bytes > usage->last_to_end->split_bytes;
}

static bool may_be_fragmented(const SmUsage *usage) {
    for (int r = 0; r < RESOURCES; r++)
        if (usage->used[r] >= FRAGMENTED_SHARE)
            return true;
    return false;
}

/* Other kernels can only have been in its way if they ran for about all of its wait. */
static bool was_busy_throughout(const Analysis *a, int32_t row) {
    int64_t start_ns = a->ops[row].start_ns;
    int64_t wait_ns = start_ns - ready_time(a, row).due_ns;
    return wait_ns <= ORDINARY_DELAY_NS ||
           (double)covered_ns(&a->busy, start_ns - wait_ns, start_ns) >=
               BUSY_WAIT_SHARE * (double)wait_ns;
}

static bool is_gang(const Op *op) {
    return op->launch == LAUNCH_COOPERATIVE || op->launch == LAUNCH_CLUSTERED;
}

/* An ordinary grid starts as soon as one block fits. This one fits the GPU but not its free SMs,
 * which could have run all of it in the time that it waited for another to end. A good part will do
 * where the trace says how it was launched. */
static bool started_all_at_once(const Analysis *a, const SmUsage *usage, const Grid *grid) {
    const Op *op = &a->ops[grid->row];
    double fit = (1 - usage->blocks / grid->sms) * grid->wave;
    if (is_gang(op))
        fit = fmax(fit, blocks_that_fit(usage) * grid->sms);
    double wait_ns = (double)(op->start_ns - ready_time(a, grid->row).due_ns);
    if (!(fit >= 1))
        return false;
    double first_ns = (double)duration_of(op) / ceil(waves_of(grid)); /* one block's time */
    if (is_gang(op))
        return first_ns <= wait_ns &&
               fit >= grid->blocks / MAX(wait_ns / first_ns, 1) / COMPARABLE_PART;
    return !a->is_partitioned && grid->blocks > round(fit) && grid->blocks <= grid->wave &&
           ceil(grid->blocks / round(fit)) * first_ns <= wait_ns;
}

/* The most kernels were last resident until `at_limit_ns`. */
static void judge_start(Analysis *a, const Grid *grid, const Grid *running, int count,
                        int64_t at_limit_ns) {
    int64_t start_ns = a->ops[grid->row].start_ns;
    SmUsage usage = {.next = grid, .until_ns = start_ns + a->tolerance_ns};
    bool unplaced = false;
    bool shares_partition = false;
    for (const Grid *other = running; other < running + count; other++) {
        if (a->ops[other->row].start_ns > start_ns - HANDOFF_NS ||
            a->states[other->row].stream == a->states[grid->row].stream ||
            !shares_sms(a, grid, other))
            continue;
        add_usage(a, &usage, other, false);
        unplaced |= other->blocks > other->wave && other->sms >= grid->sms;
        shares_partition |= a->is_partitioned && other->end_ns <= start_ns + NEAR_NS;
    }
    if (usage.count == 0 || !was_busy_throughout(a, grid->row))
        return;
    RowState *state = &a->states[grid->row];
    bool was_at_limit = at_limit_ns > ready_time(a, grid->row).due_ns;
    if (!was_at_limit && usage.last_to_end && started_all_at_once(a, &usage, grid)) {
        blame(a, grid->row, CAUSE_COOPERATIVE_LAUNCH, usage.last_to_end->row, false);
        state->tentative = !is_gang(&a->ops[grid->row]);
    } else if (blocks_that_fit(&usage) < 1 || unplaced) {
        blame(a, grid->row, CAUSE_GPU_FULL, usage.largest->row, true);
    } else if (was_at_limit && usage.last_to_end) {
        /* A change of priority makes the others end first, so the limit may lie some way back. */
        blame(a, grid->row, CAUSE_KERNEL_LIMIT, usage.last_to_end->row,
              at_limit_ns > start_ns - NEAR_NS);
    } else if (needed_other_split(&usage, grid)) {
        blame(a, grid->row, CAUSE_SHARED_MEMORY_SPLIT, usage.last_to_end->row, false);
        /* Small blocks need a larger split than large ones even with no shared memory of their
         * own, but that is rarer than a shared queue. */
        state->tentative = a->ops[grid->row].shared_bytes <= a->ops[state->blocker].shared_bytes;
    } else if (may_be_fragmented(&usage) || shares_partition) {
        blame(a, grid->row, CAUSE_GPU_FULL, usage.largest->row, false);
        state->tentative = true;
    }
}

/* Grids of fewer blocks than SMs get SMs of their own, where a block of the next may not fit
 * although an average SM has space. HUGE_VAL if the running grids are larger than that. */
static double blocks_that_fit_apart(const Analysis *a, const Grid *next, const Grid *running,
                                    int count, int64_t at_ns) {
    double free_sms = next->sms;
    double fit = 0;
    for (const Grid *other = running; other < running + count && free_sms >= 0; other++) {
        if (other->end_ns <= at_ns || !shares_sms(a, next, other))
            continue;
        SmUsage one = {.next = next};
        memcpy(one.used, other->block, sizeof one.used);
        one.like_registers =
            other->warp_registers == next->warp_registers ? other->block[REGISTERS] : 0;
        fit += other->blocks * floor(blocks_that_fit(&one));
        free_sms -= other->blocks;
    }
    return free_sms < 0 ? HUGE_VAL : fit + free_sms * next->wave / next->sms;
}

/* A grid that starts when only some of its blocks fit runs that much slower, until the grid
 * that is in its way ends. */
static void judge_crowding(Analysis *a, const Grid *grid, const Grid *running, int count) {
    const Op *op = &a->ops[grid->row];
    SmUsage usage = {.next = grid, .until_ns = UNKNOWN};
    for (const Grid *other = running; other < running + count; other++)
        if (other->end_ns > op->start_ns + NEAR_NS)
            add_usage(a, &usage, other, true);
    double fit = blocks_that_fit(&usage) * grid->sms;
    if (usage.count > 0 && usage.blocks <= grid->sms)
        fit = fmin(fit, blocks_that_fit_apart(a, grid, running, count, op->start_ns + NEAR_NS));
    double share = fit / MIN(grid->blocks, grid->wave);
    if (usage.count == 0 || fit < 1 || round(fit) >= MIN(grid->blocks, grid->wave))
        return;
    RowState *state = &a->states[grid->row];
    state->slowdown_cause = CAUSE_GPU_FULL;
    double length_ns = (double)duration_of(op);
    double beside_ns = (double)(MIN(usage.largest->end_ns, op->end_ns) - op->start_ns);
    /* Blocks that are left over take a whole round more, however few they are. */
    double rounds = ceil(waves_of(grid)) / ceil(grid->blocks / round(fit));
    state->slowdown_ns = (int64_t)fmax(beside_ns * (1 - share) * (beside_ns < length_ns),
                                       fmin(length_ns * (1 - rounds), beside_ns));
    state->blocker = state->delay_cause == CAUSE_NONE ? usage.largest->row : state->blocker;
}

/* If the most kernels are resident at `now_ns`, when the first of them ends. */
static int64_t limit_ends_ns(const Analysis *a, const Grid *running, int count, int64_t now_ns) {
    int resident = 0;
    int64_t first_ns = INT64_MAX;
    for (const Grid *grid = running; grid < running + count; grid++) {
        resident += grid->end_ns > now_ns - HANDOFF_NS;
        first_ns = grid->end_ns > now_ns ? MIN(first_ns, grid->end_ns) : first_ns;
    }
    return resident >= documented_resident_kernels(&a->gpu) - 1 && first_ns < INT64_MAX ? first_ns
                                                                                        : UNKNOWN;
}

void find_occupancy(Analysis *a) {
    for (size_t i = 0; a->is_partitioned && i < a->running.count; i++)
        a->is_partitioned = a->ops[nth_running(a, i)].context_sms == 0;
    Grid running[MAX_RUNNING_GRIDS];
    int count = 0;
    int64_t at_limit_ns = UNKNOWN;
    double needed_ns[RESOURCES] = {0};
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        if (!runs_on_sms(op))
            continue;
        int kept = 0;
        for (int r = 0; r < count; r++) {
            if (running[r].end_ns > op->start_ns - NEAR_NS && kept++ != r)
                running[kept - 1] = running[r];
        }
        count = kept;
        Grid grid = grid_of(a, row);
        if (count > 0 && is_unexplained(a, row))
            judge_start(a, &grid, running, count, at_limit_ns);
        if (grid.blocks > 1)
            judge_crowding(a, &grid, running, count);
        for (int r = 0; r < RESOURCES && grid.blocks > 0 && is_within(a, op); r++)
            needed_ns[r] += (double)(duration_of(op) - a->states[row].slowdown_ns) * grid.block[r] *
                            grid.blocks / ceil(waves_of(&grid)) / a->gpu.sm_count;
        if (count < MAX_RUNNING_GRIDS && op->kind == OP_KERNEL)
            running[count++] = grid;
        if (count >= documented_resident_kernels(&a->gpu) - 1)
            at_limit_ns = MAX(at_limit_ns, limit_ends_ns(a, running, count, op->start_ns));
    }
    for (int r = 0; r < RESOURCES; r++)
        a->floor_ns[CAUSE_GPU_FULL] =
            MAX(a->floor_ns[CAUSE_GPU_FULL], (int64_t)fmin(needed_ns[r], (double)a->span_ns));
}
