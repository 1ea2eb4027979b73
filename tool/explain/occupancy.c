/* Whether the kernels that were running left room for the next: threads, registers, shared memory,
 * the shared-memory split and the number of resident kernels. */
#include "analysis.h"

#include <math.h>

enum { THREADS, REGISTERS, SHARED, SLOTS, RESOURCES, MAX_RUNNING = 256 };

typedef struct {
    double block[RESOURCES]; /* one block's share of an SM */
    double blocks, wave;     /* in its grid, and on the GPU at once */
    double split_bytes;      /* the shared memory of as many blocks as fit on an SM */
    int64_t end_ns;
    int32_t row;
} Grid;

typedef struct {
    double held[RESOURCES]; /* as shares of the GPU */
    double blocks;
    int count;
    int64_t until_ns; /* by which last_to_end has ended */
    const Grid *largest, *last_to_end;
} Load;

static double rounded_up(double value, double step) {
    return ceil(value / step) * step;
}

/* A kernel whose shape is not known counts as taking nothing. The driver runs a memset or a d2d
 * copy as a kernel, which counts as one small block. */
static Grid grid_of(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    const Gpu *gpu = &a->gpu;
    Grid grid = {.row = row, .end_ns = op->end_ns, .wave = 1};
    bool is_kernel = op->kind == OP_KERNEL;
    if (!a->has_limits || (is_kernel && (op->blocks <= 0 || op->threads <= 0)))
        return grid;
    double threads = rounded_up(is_kernel ? (double)op->threads : 1, gpu->warp_size);
    double shared = (double)MAX(op->shared_bytes, 0) + gpu->shared_bytes_reserved;
    grid.block[THREADS] = threads / gpu->threads_per_sm;
    grid.block[REGISTERS] =
        threads * rounded_up((double)MAX(op->registers, 0), 8) / gpu->registers_per_sm;
    grid.block[SHARED] = shared / gpu->shared_bytes_per_sm;
    grid.block[SLOTS] = 1.0 / gpu->blocks_per_sm;
    double most = 0;
    for (int r = 0; r < RESOURCES; r++)
        most = MAX(most, grid.block[r]);
    double per_sm = MAX(floor(1 / most + 1e-9), 1);
    grid.blocks = is_kernel ? (double)op->blocks : 1;
    grid.wave = per_sm * gpu->sm_count;
    grid.split_bytes = is_kernel ? per_sm * shared : 0;
    return grid;
}

static double waves_of(const Grid *grid) {
    return grid->blocks / grid->wave;
}

bool is_large_grid(const Analysis *a, int32_t row) {
    Grid grid = grid_of(a, row);
    return waves_of(&grid) > 0.5;
}

/* Once a later grid has started, an earlier one has only its last wave left. */
static void add_load(const Analysis *a, Load *load, const Grid *grid, bool last_wave) {
    double blocks = MIN(grid->blocks, grid->wave);
    if (last_wave && grid->blocks > grid->wave)
        blocks = grid->blocks - (ceil(waves_of(grid)) - 1) * grid->wave;
    for (int r = 0; r < RESOURCES && blocks > 0; r++)
        load->held[r] += blocks * grid->block[r] / a->gpu.sm_count;
    load->blocks += blocks;
    load->count++;
    if (!load->largest || MIN(waves_of(grid), 1) >= MIN(waves_of(load->largest), 1) / 2)
        load->largest = grid; /* the latest of the large ones, which is first in line */
    if (grid->end_ns <= load->until_ns &&
        (!load->last_to_end || grid->end_ns > load->last_to_end->end_ns))
        load->last_to_end = grid;
}

/* How many more of these blocks an average SM can take. */
static double room_for(const Load *load, const Grid *grid) {
    double room = HUGE_VAL;
    for (int r = 0; r < RESOURCES; r++)
        if (grid->block[r] > 0)
            room = MIN(room, (1 - load->held[r]) / grid->block[r] + 1e-9);
    return room;
}

/* It started as a grid ended that had blocks on every SM, and a smaller split than it needs. */
static bool needed_other_split(const Analysis *a, const Load *load, const Grid *grid) {
    return load->last_to_end && load->blocks >= a->gpu.sm_count && grid->blocks > 0 &&
           grid->split_bytes > load->last_to_end->split_bytes;
}

static bool is_half_full(const Load *load) {
    for (int r = 0; r < RESOURCES; r++)
        if (load->held[r] >= 0.5)
            return true;
    return false;
}

static int resident_limit(const Gpu *gpu) {
    int capability = 10 * gpu->major + gpu->minor;
    if (capability == 53 || capability == 62 || capability == 72)
        return 16;
    return capability == 50 || capability == 52 || capability == 61 ? 32 : 128;
}

/* The most kernels were last resident until `at_limit_ns`. */
static void judge_start(Analysis *a, const Grid *grid, const Grid *running, int count,
                        int64_t at_limit_ns) {
    int64_t start_ns = a->ops[grid->row].start_ns;
    Load load = {.until_ns = start_ns + a->tolerance_ns};
    bool unplaced = false;
    for (const Grid *other = running; other < running + count; other++) {
        if (a->ops[other->row].start_ns > start_ns - HANDOFF_NS ||
            a->nodes[other->row].stream == a->nodes[grid->row].stream)
            continue;
        add_load(a, &load, other, false);
        unplaced |= other->blocks > other->wave;
    }
    if (load.count == 0)
        return;
    Node *node = &a->nodes[grid->row];
    if (room_for(&load, grid) < 1 || unplaced) {
        blame(a, grid->row, CAUSE_GPU_FULL, load.largest->row, true);
    } else if (at_limit_ns > release_of(a, grid->row).due_ns && load.last_to_end) {
        /* A change of priority makes the others end first, so the limit may lie some way back. */
        blame(a, grid->row, CAUSE_KERNEL_LIMIT, load.last_to_end->row,
              at_limit_ns > start_ns - NEAR_NS);
    } else if (needed_other_split(a, &load, grid)) {
        blame(a, grid->row, CAUSE_SHARED_MEMORY_SPLIT, load.last_to_end->row, false);
        /* Small blocks need a larger split than large ones even with no shared memory of their
         * own, but that is rarer than a shared queue. */
        node->doubtful = a->ops[grid->row].shared_bytes <= a->ops[node->blocker].shared_bytes;
    } else if (is_half_full(&load)) { /* its free room may lie in pieces that are too small */
        blame(a, grid->row, CAUSE_GPU_FULL, load.largest->row, false);
        node->doubtful = true;
    }
}

/* A grid that starts with room for only some of its blocks runs that much slower, until the grid
 * that is in its way ends. */
static void judge_crowding(Analysis *a, const Grid *grid, const Grid *running, int count) {
    const Op *op = &a->ops[grid->row];
    Load load = {.until_ns = UNKNOWN};
    for (const Grid *other = running; other < running + count; other++)
        if (other->end_ns > op->start_ns + NEAR_NS)
            add_load(a, &load, other, true);
    double room = room_for(&load, grid) * a->gpu.sm_count;
    double share = room / MIN(grid->blocks, grid->wave);
    if (load.count == 0 || room < 1 || room + 0.5 >= MIN(grid->blocks, grid->wave))
        return;
    Node *node = &a->nodes[grid->row];
    node->lost = CAUSE_GPU_FULL;
    double length_ns = (double)length_of(op);
    double beside_ns = (double)(MIN(load.largest->end_ns, op->end_ns) - op->start_ns);
    /* Blocks that are left over take a whole round more, however few they are. */
    double rounds = ceil(waves_of(grid)) / ceil(grid->blocks / floor(room + 0.5));
    node->lost_ns = (int64_t)fmax(beside_ns * (1 - share) * (beside_ns < length_ns),
                                  fmin(length_ns * (1 - rounds), beside_ns));
    node->blocker = node->late == CAUSE_NONE ? load.largest->row : node->blocker;
}

/* If the most kernels are resident at `now_ns`, when the first of them ends. */
static int64_t limit_ends_ns(const Analysis *a, const Grid *running, int count, int64_t now_ns) {
    int resident = 0;
    int64_t first_ns = INT64_MAX;
    for (const Grid *grid = running; grid < running + count; grid++) {
        resident += grid->end_ns > now_ns - HANDOFF_NS;
        first_ns = grid->end_ns > now_ns ? MIN(first_ns, grid->end_ns) : first_ns;
    }
    return resident >= resident_limit(&a->gpu) - 1 && first_ns < INT64_MAX ? first_ns : UNKNOWN;
}

void find_room(Analysis *a) {
    Grid running[MAX_RUNNING];
    int count = 0;
    int64_t at_limit_ns = UNKNOWN;
    double needed_ns[RESOURCES] = {0};
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        if (op->kind != OP_KERNEL && op->kind != OP_MEMSET && op->direction != COPY_D2D)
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
            needed_ns[r] += (double)(length_of(op) - a->nodes[row].lost_ns) * grid.block[r] *
                            grid.blocks / ceil(waves_of(&grid)) / a->gpu.sm_count;
        if (count < MAX_RUNNING && op->kind == OP_KERNEL)
            running[count++] = grid;
        if (count >= resident_limit(&a->gpu) - 1)
            at_limit_ns = MAX(at_limit_ns, limit_ends_ns(a, running, count, op->start_ns));
    }
    for (int r = 0; r < RESOURCES; r++)
        a->sm_floor_ns = MAX(a->sm_floor_ns, (int64_t)fmin(needed_ns[r], (double)a->span_ns));
}
