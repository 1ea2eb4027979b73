#include "resource_limits.h"

#include "occupancy.h"

#include <math.h>
#include <string.h>

const int register_steps[REGISTER_STEPS] = {32, 64, 96, 128, 168, 255};

static const struct {
    int64_t max[2]; /* by LimitSet */
    Text (*show)(double value);
    const char *things;
} limits[TOTAL_COUNT] = {
    [STEPS] = {{100000, MAX_STEPS}, number_text, "operations"},
    [BLOCKS] = {{MAX_BLOCKS_IN_RUN, 2000000000}, number_text, "blocks"},
    [LOADED_BLOCKS] = {{2000000, 2000000}, number_text, "blocks with a load"},
    [TRANSFERS] = {{10000, MAX_STEPS}, number_text, "copies and memsets"},
    [BYTES] = {{65536 * MIB, 16 * MIB * MIB}, size_text, "of copies and memsets in all"},
    [EVENTS] = {{1000, MAX_STEPS}, number_text, "events"},
    [MALLOCS] = {{1000, MAX_STEPS}, number_text, "mallocs"},
    [GRAPHS] = {{1000, MAX_STEPS}, number_text, "graph launches"},
    [COLD] = {{MAX_COLD_KERNELS, MAX_COLD_KERNELS}, number_text, "cold kernels"},
    [TIME_NS] = {{10 * SECOND, MAX_TIME_NS}, time_text, "of work in all"},
};

int blocks_in_wave(const Step *kernel, const Gpu *gpu, int sms) {
    return sms * block_occupancy(gpu, kernel->threads, kernel->registers, kernel->shared_bytes)
                     .blocks_per_sm;
}

static bool fit_launch(Step *kernel, const Gpu *gpu, int wave, Error *error) {
    if (kernel->launch >= LAUNCH_CLUSTERED && gpu->major < 9)
        return FAIL(error, "%s= needs compute capability 9.0, and %s has %d.%d",
                    kernel->cluster ? "cluster" : "dependent", gpu->name, gpu->major, gpu->minor);
    if (kernel->cluster > 0)
        kernel->blocks = MAX(kernel->blocks / kernel->cluster, 1) * kernel->cluster;
    return kernel->launch != LAUNCH_COOPERATIVE || kernel->blocks <= wave ||
           FAIL(error,
                "a cooperative grid must fit at once, so the limit for this one is %d blocks",
                wave);
}

/* Also gives the kernel's time on an empty GPU. */
static bool fit_grid(Step *kernel, const Gpu *gpu, int sms, int64_t *ns, Error *error) {
    if (kernel->threads > gpu->threads_per_block)
        return FAIL(error, "%s allows at most %d threads per block", gpu->name,
                    gpu->threads_per_block);
    int per_sm = blocks_on_sm(gpu, kernel->threads, kernel->shared_bytes);
    if (kernel->shared_bytes > gpu->shared_bytes_per_block || per_sm < 1)
        return FAIL(error, "%s allows at most %s of shared memory per block", gpu->name,
                    size_text(gpu->shared_bytes_per_block).s);
    double wave = blocks_in_wave(kernel, gpu, sms);
    if (wave < 1)
        return FAIL(error, "an SM of %s has too few registers for %d threads with %d each",
                    gpu->name, kernel->threads, kernel->registers);
    if (kernel->waves * wave > (double)MAX_BLOCKS_IN_GRID)
        return FAIL(error, "these waves are past the limit of %d blocks in a grid",
                    MAX_BLOCKS_IN_GRID);
    if (kernel->waves > 0)
        kernel->blocks = (int)fmax(floor(kernel->waves * (wave / sms) * sms), 1);
    if (!fit_launch(kernel, gpu, (int)wave, error))
        return false;
    *ns = (int64_t)fmin((double)kernel->ns * ceil(kernel->blocks / wave), 2.0 * MAX_TIME_NS);
    return !gpu->watchdog || *ns <= LONGEST_KERNEL_NS ||
           FAIL(error, "this GPU drives a display, so the limit for a kernel is %s",
                time_text(LONGEST_KERNEL_NS).s);
}

static bool add_step(const Scenario *scenario, Step *step, const Gpu *gpu, LimitSet set,
                     int64_t *totals, Error *error) {
    int64_t ns = step->waves > 1 ? step->ns * (int64_t)ceil(step->waves) : step->ns;
    if (step->kind == OP_KERNEL && gpu &&
        !fit_grid(step, gpu, stream_sms(scenario, step->stream, gpu), &ns, error))
        return false;
    bool transfer = step->kind == OP_COPY || step->kind == OP_MEMSET;
    totals[STEPS]++;
    totals[BLOCKS] += step->blocks;
    totals[LOADED_BLOCKS] += step->load ? step->blocks : 0;
    totals[TRANSFERS] += transfer;
    totals[BYTES] += transfer ? step->bytes : 0;
    totals[EVENTS] = MAX(totals[EVENTS], step->event + 1);
    totals[MALLOCS] += step->kind == OP_MALLOC;
    totals[GRAPHS] += step->kind == OP_GRAPH_LAUNCH;
    totals[COLD] += step->cold;
    totals[TIME_NS] += ns;
    for (int t = 0; t < TOTAL_COUNT; t++)
        if (totals[t] > limits[t].max[set])
            return FAIL(error, "the scenario passes the limit for %s, which is %s %s",
                        set == FOR_RUN ? "run" : "predict",
                        limits[t].show((double)limits[t].max[set]).s, limits[t].things);
    return true;
}

TransferBytes transfer_bytes(const Scenario *scenario, bool d2h) {
    TransferBytes bytes = {0};
    for (size_t i = 0; i < scenario->steps.count; i++) {
        const Step *step = &scenario->steps.items[i];
        bool with_host = step->direction == (d2h ? COPY_D2H : COPY_H2D);
        int64_t *on_host = step->pageable ? &bytes.pageable : &bytes.pinned;
        if (with_host || step->direction == COPY_D2D || (step->kind == OP_MEMSET && !d2h))
            bytes.device = MAX(bytes.device, step->bytes);
        if (with_host)
            *on_host = MAX(*on_host, step->bytes);
    }
    return bytes;
}

/* A GPU with memory of its own refuses an allocation that is too large. Where the host shares it,
 * Linux may end this or another program instead. */
static bool fit_beside_host(const Scenario *scenario, const Gpu *gpu, Error *error) {
    int64_t needed = 0;
    for (int d2h = 0; d2h < 2; d2h++) {
        TransferBytes bytes = transfer_bytes(scenario, d2h);
        needed += bytes.device + bytes.pinned + bytes.pageable;
    }
    return needed <= gpu->memory_bytes / 2 ||
           FAIL(error,
                "%s: its copies and memsets need %s, and %s shares its memory with the host, so "
                "the limit is %s",
                scenario->name, size_text((double)needed).s, gpu->name,
                size_text((double)gpu->memory_bytes / 2).s);
}

static bool fit_partitions(Scenario *scenario, const Gpu *gpu, Error *error) {
    int left = gpu->sm_count;
    for (size_t p = 0; p < scenario->partition_names.count; p++) {
        SmPartition *partition = &scenario->partitions[p];
        partition->sms = partition->wanted_sms ? partition_sms(gpu, partition->wanted_sms) : left;
        if (partition->sms > left || left == 0)
            return FAIL(error, "%s:%d: this partition needs %d SMs, and %s has %d of its %d left",
                        scenario->name, partition->line, MAX(partition->sms, 1), gpu->name, left,
                        gpu->sm_count);
        left -= partition->sms;
    }
    return true;
}

bool scenario_fit(Scenario *scenario, const Gpu *gpu, LimitSet set, int64_t totals[TOTAL_COUNT],
                  Error *error) {
    memset(totals, 0, TOTAL_COUNT * sizeof *totals);
    if (gpu && !fit_partitions(scenario, gpu, error))
        return false;
    for (size_t i = 0; i < scenario->steps.count; i++) {
        Step *step = &scenario->steps.items[i];
        if (!add_step(scenario, step, gpu, set, totals, error))
            return FAIL(error, "%s:%d: %s", scenario->name, step->line, error->message);
    }
    return !gpu || !gpu->integrated || fit_beside_host(scenario, gpu, error);
}
