/* Sizes must follow from a GPU's limits, also for GPUs that the project has not run on. */
#include "occupancy.h"

#include "check.h"
#include "scenario/resource_limits.h"

#include <math.h>

/* Published limits. The free memory is what a desktop or another program may leave. */
static const struct {
    const char *name;
    int capability, sms, threads, blocks, shared_kib, l2_kib, free_mib, integrated, resident;
} table[] = {
    {"H200", 90, 132, 2048, 32, 228, 61440, 140000, 0, 128},
    {"T4", 75, 40, 1024, 16, 64, 4096, 14900, 0, 128},
    {"GTX 1650", 75, 14, 1024, 16, 64, 1024, 3000, 0, 128},
    {"RTX 3050 Laptop", 86, 16, 1536, 16, 100, 1536, 3000, 0, 128},
    {"RTX 4060 Laptop", 89, 24, 1536, 24, 100, 32768, 600, 0, 128},
    {"Orin Nano 8 GB", 87, 8, 1536, 16, 164, 2048, 5000, 1, 128},
    {"Orin Nano 4 GB", 87, 4, 1536, 16, 164, 2048, 400, 1, 128},
    {"GTX 1060", 61, 10, 2048, 32, 96, 1536, 2500, 0, 32},
    {"MX150", 61, 3, 2048, 32, 96, 512, 1500, 0, 32},
    {"P100", 60, 56, 2048, 32, 64, 4096, 16000, 0, 128},
    {"A100 MIG 1g.5gb", 80, 14, 2048, 32, 164, 5120, 4700, 0, 128},
};
enum { H200, T4, SMALL_ORIN = 6, GTX_1060 };

static Error error;

static Gpu gpu_of(int row) {
    int shared = table[row].shared_kib * 1024;
    int reserved = table[row].capability >= 80 ? 1024 : 0;
    Gpu gpu = {.major = table[row].capability / 10,
               .minor = table[row].capability % 10,
               .sm_count = table[row].sms,
               .warp_size = 32,
               .threads_per_block = 1024,
               .threads_per_sm = table[row].threads,
               .blocks_per_sm = table[row].blocks,
               .shared_bytes_per_sm = shared,
               .shared_bytes_per_block = table[row].capability < 70 ? 49152 : shared - reserved,
               .shared_bytes_reserved = reserved,
               .l2_bytes = table[row].l2_kib * 1024,
               .integrated = table[row].integrated,
               .free_bytes = table[row].free_mib * MIB,
               .tick_ns = table[row].capability >= 90 ? 32 : 1024};
    snprintf(gpu.name, sizeof gpu.name, "%s", table[row].name);
    return gpu;
}

static void grids_fill_their_share(const Gpu *gpu) {
    for (int threads = 1; threads <= gpu->threads_per_block; threads++) {
        int per_sm = blocks_on_sm(gpu, threads, 0);
        int taken = (int)block_occupancy(gpu, threads, 0, 0).threads;
        EXPECT_WITHIN(per_sm, 1, gpu->blocks_per_sm);
        EXPECT(per_sm * taken <= gpu->threads_per_sm);
        EXPECT(per_sm == gpu->blocks_per_sm || (per_sm + 1) * taken > gpu->threads_per_sm);
        int wave = blocks_for_waves(gpu, per_sm, 1);
        EXPECT_EQUAL(wave, per_sm * gpu->sm_count);
        EXPECT_EQUAL(blocks_for_waves(gpu, per_sm, 0), 1);
        EXPECT_WITHIN(2 * blocks_for_waves(gpu, per_sm, 0.5), wave - 1, wave);
    }
}

/* The largest are grid_saturation's two grids of 4.5 waves, and stream_priority's 32 waves. */
static void every_block_has_a_stamp(const Gpu *gpu) {
    int capacity = blocks_in_timeline(gpu, 2);
    EXPECT(2 * blocks_for_waves(gpu, gpu->blocks_per_sm, 4.5) <= capacity);
    EXPECT(blocks_for_waves(gpu, blocks_on_sm(gpu, 256, 0), 32) + 1 <= capacity);
}

static void just_so_many_blocks_fit(const Gpu *gpu) {
    for (int blocks = 1; blocks <= 8; blocks++) {
        int bytes = shared_bytes_for_blocks(gpu, blocks);
        EXPECT_WITHIN(bytes, KIB, gpu->shared_bytes_per_block);
        if (bytes < gpu->shared_bytes_per_block || has_shared_split(gpu))
            EXPECT_EQUAL(blocks_on_sm(gpu, 32, bytes), blocks);
    }
    int scarce = scarce_shared_bytes(gpu, 128);
    EXPECT_WITHIN(scarce, KIB, gpu->shared_bytes_per_block);
    EXPECT_EQUAL(2 * blocks_on_sm(gpu, 128, scarce), blocks_on_sm(gpu, 128, 0));
}

/* copy_overlap holds its own buffers and those of its controls at once. */
static void buffers_fit(const Gpu *gpu) {
    int64_t bytes = bytes_beyond_cache(gpu);
    EXPECT((bytes & (bytes - 1)) == 0 && 2 * bytes <= gpu->free_bytes / 4);
    EXPECT(bytes >= 2 * (int64_t)gpu->l2_bytes);
    for (int64_t wanted = 16 * MIB; wanted <= 512 * MIB; wanted += 31 * MIB / 2) {
        int64_t largest = bytes_that_fit(gpu, wanted, 2, 4);
        int64_t part = bytes_that_fit(gpu, 16 * MIB, 12, 12);
        int64_t on_host = gpu->integrated ? 4 * largest + 12 * part : 0;
        EXPECT(2 * largest + 12 * part + on_host <= gpu->free_bytes * 2 / 3);
        EXPECT(largest % MIB == 0 && largest <= wanted && largest >= 8 * MIB);
    }
}

static void a_large_gpu_gets_what_is_asked_for(void) {
    const Gpu gpu = gpu_of(H200);
    EXPECT_EQUAL(bytes_that_fit(&gpu, 512 * MIB, 2, 4), 512 * MIB);
    EXPECT_EQUAL(bytes_beyond_cache(&gpu), 256 * MIB);
    EXPECT_EQUAL(scarce_shared_bytes(&gpu, 128), shared_bytes_for_blocks(&gpu, 8));
    EXPECT_EQUAL(bytes_copied_within(16 * MIB, 400 * US, MS), 16 * MIB);
    EXPECT_EQUAL(outlasting(MS, 100 * 5.3 * US), MS);
    EXPECT(has_shared_split(&gpu) && !timer_is_coarse(&gpu));
}

static void small_gpus_get_less(void) {
    const Gpu t4 = gpu_of(T4);
    const Gpu pascal = gpu_of(GTX_1060);
    Gpu orin = gpu_of(SMALL_ORIN);
    EXPECT(timer_is_coarse(&t4) && has_shared_split(&t4) && !has_shared_split(&pascal));
    EXPECT_EQUAL(bytes_beyond_cache(&t4), 16 * MIB);
    EXPECT_EQUAL(bytes_that_fit(&orin, 64 * MIB, 2, 4), 16 * MIB);
    orin.integrated = 0;
    EXPECT_EQUAL(bytes_that_fit(&orin, 64 * MIB, 2, 4), 64 * MIB);
    orin.free_bytes = 0;
    EXPECT_EQUAL(bytes_that_fit(&orin, 48 * MIB, 2, 4), MIB);
    EXPECT_EQUAL(bytes_beyond_cache(&orin), MIB);
}

static void copies_shrink_with_the_bus(void) {
    for (int64_t bytes_per_us = 100; bytes_per_us < 100000; bytes_per_us += bytes_per_us / 4) {
        double ns_per_byte = 1e3 / (double)bytes_per_us;
        int64_t bytes = bytes_copied_within(16 * MIB, 16 * MIB * ns_per_byte, MS);
        EXPECT_WITHIN(bytes, MIB, 16 * MIB);
        EXPECT(bytes == MIB || (double)bytes * ns_per_byte <= MS);
        EXPECT(bytes == 16 * MIB || (double)bytes * ns_per_byte > 0.5 * MS);
    }
}

/* launch_overhead's kernel has to outlast the most: 3000 launches. */
static void kernels_outlast_the_host_but_not_the_watchdog(void) {
    for (int64_t launch_ns = 0; launch_ns < SECOND; launch_ns += launch_ns / 2 + 777) {
        int64_t ns = outlasting(50 * MS, 3000 * (double)launch_ns);
        EXPECT_WITHIN(ns, 50 * MS, 0.5 * LONGEST_KERNEL_NS);
        EXPECT(launch_ns > 80 * US || ns >= 3000 * launch_ns);
    }
    EXPECT_EQUAL(outlasting(400 * MS, SECOND), 400 * MS);
    EXPECT_EQUAL(outlasting(MS, NAN), MS);
}

static void a_slow_host_refutes_nothing(void) {
    EXPECT_EQUAL(if_outlasts(NOT_SEEN, 200 * US, 32 * 50 * US), INCONCLUSIVE);
    EXPECT_EQUAL(if_outlasts(NOT_SEEN, 200 * US, 32 * 5 * US), NOT_SEEN);
    EXPECT_EQUAL(if_outlasts(CONFIRMED, 200 * US, 32 * 50 * US), CONFIRMED);
    EXPECT_EQUAL(if_outlasts(SKIPPED, 200 * US, 32 * 50 * US), SKIPPED);
}

static bool fits(const Gpu *gpu, const char *source) {
    static Scenario scenario;
    const Pairs no_settings = {0};
    int64_t totals[TOTAL_COUNT];
    EXPECT_OK(scenario_parse(&scenario, "f.scn", source, &no_settings, &error));
    bool ok = scenario_fit(&scenario, gpu, FOR_RUN, totals, &error);
    scenario_free(&scenario);
    return ok;
}

static void a_scenario_leaves_the_host_its_memory(void) {
    Gpu orin = gpu_of(SMALL_ORIN);
    orin.memory_bytes = 3600 * MIB;
    const char both_ways[] = "copy default h2d 512MiB\ncopy default d2h 512MiB pageable";
    EXPECT_OK(fits(&orin, "copy default h2d 512MiB\ncopy default h2d 512MiB\nmemset default 1GiB"));
    EXPECT_OK(fits(&orin, "copy default d2d 900MiB"));
    EXPECT_FAILS(fits(&orin, "copy default d2d 901MiB"), "shares its memory with the host");
    EXPECT_FAILS(fits(&orin, both_ways), "f.scn: its copies and memsets need 2 GiB");
    orin.integrated = 0;
    EXPECT_OK(fits(&orin, both_ways));
}

int main(void) {
    for (int row = 0; row < COUNT_OF(table); row++) {
        const Gpu gpu = gpu_of(row);
        fprintf(stderr, "%s\n", gpu.name);
        grids_fill_their_share(&gpu);
        every_block_has_a_stamp(&gpu);
        just_so_many_blocks_fit(&gpu);
        buffers_fit(&gpu);
        EXPECT_EQUAL(documented_resident_kernels(&gpu), table[row].resident);
    }
    a_large_gpu_gets_what_is_asked_for();
    small_gpus_get_less();
    copies_shrink_with_the_bus();
    kernels_outlast_the_host_but_not_the_watchdog();
    a_slow_host_refutes_nothing();
    a_scenario_leaves_the_host_its_memory();
    return 0;
}
