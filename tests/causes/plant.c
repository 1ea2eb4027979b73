/* Prints a random healthy scenario with one cause planted in it.
 *
 * A healthy scenario has a few streams with chains of about equal length, and harmless things
 * between: copies, host work, events, a fork and a join. It is issued in two parts, and the second
 * has most of the work of some streams. Most causes are planted between the parts. */
#include "explain/causes.h"
#include "load_kinds.h"
#include "model/random.h"
#include "options.h"

#include <string.h>

enum { MAX_CHAINS = 6 };

static Cause cause;
static int streams, first_late; /* streams from first_late on have their work in the second part */
static int chain_us;
static int left_us[MAX_CHAINS];
static bool has_copies, has_grids, repeated; /* the last: the cause follows every kernel */

static Text name_of(int stream) {
    if (cause == CAUSE_DEFAULT_STREAM && repeated && stream == 0)
        return text("default");
    return text("s%d", cause == CAUSE_SINGLE_STREAM ? 0 : stream);
}

static void print_shape(int stream) {
    static const int threads[] = {128, 256, 512, 1024};
    static const double waves[] = {0.7, 1, 1, 1.5, 2};
    if (cause == CAUSE_GPU_FULL) {
        printf(" threads=%d", ONE_OF(threads));
        printf(" waves=%g", ONE_OF(waves));
    } else if (cause == CAUSE_SHARED_MEMORY_SPLIT && stream >= first_late) {
        printf(" threads=256 smem=%dKiB", between(8, 40));
    } else if (has_grids) {
        printf(" threads=%d", between(1, 4) * 32);
        printf(" blocks=%d", between(1, 100));
    }
}

static void print_repeated_cause(const char *stream) {
    if (cause == CAUSE_HOST_SYNC)
        printf("sync %s\n", chance(50) ? stream : "device");
    else if (cause == CAUSE_IMPLICIT_SYNC)
        puts("malloc scratch 1MiB\nfree scratch");
    else if (cause == CAUSE_PAGEABLE_COPY)
        printf("copy %s d2h %dKiB pageable\n", stream, between(1, 256));
}

static void print_operation(int stream, bool cold) {
    Text name = name_of(stream);
    int us = between(100, 600);
    us = MIN(us, left_us[(unsigned)stream] + 100);
    left_us[(unsigned)stream] -= us;
    printf("kernel %s %dus", name.s, us);
    print_shape(stream);
    puts(cold ? " cold" : "");
    if (repeated)
        print_repeated_cause(name.s);
    if (has_copies && chance(20)) {
        printf("copy %s %s", name.s, chance(50) ? "h2d" : "d2h");
        printf(" %dKiB\n", between(128, 1024));
    }
    if (chance(8))
        printf("record %s unused\n", name.s);
    if (chance(5))
        printf("host %dus\n", between(5, 30));
}

/* Issues streams from `first` to `last` in random turns, until none has work left. */
static void print_part(int first, int last) {
    for (int s = first; s <= last;) {
        int stream = between(first, last);
        if (left_us[(unsigned)stream] > 0)
            print_operation(stream, false);
        while (s <= last && left_us[(unsigned)s] <= 0)
            s++;
    }
}

/* The host is the bottleneck here, so the kernels are short and many. */
static void print_short_kernels(void) {
    bool threads = cause == CAUSE_DRIVER_LOCK;
    printf("repeat %d\n", threads ? 1 : between(8, 20));
    for (int s = 0; s < streams; s++) {
        if (threads)
            printf("thread t%d\nrepeat %d\n", s, between(20, 30));
        printf("kernel s%d %dns\n", s, between(500, 4000));
        if (threads)
            puts("end\nend");
    }
    puts("end");
}

/* What occupies the GPU for `us` before any of the chains is issued. */
static void plant_before(int us) {
    if (cause == CAUSE_SHARED_MEMORY_SPLIT)
        printf("stream wide nonblocking\nkernel wide %dus waves=0.25 threads=128\n", us);
    else if (cause == CAUSE_KERNEL_LIMIT)
        printf("repeat %d as i\nstream many$i\nkernel many$i %dus\nend\n", between(128, 140),
               us + 1000);
    else if (cause == CAUSE_COOPERATIVE_LAUNCH)
        printf("stream comm nonblocking\nkernel comm %dus waves=0.%d threads=1024\n", us,
               between(10, 40));
    else if (cause == CAUSE_COPY_ENGINE)
        printf("stream bulk nonblocking\ncopy bulk h2d %dMiB\n", us / 20);
}

/* The queue has a quarter of its depth, or all of it. */
static void plant_deep_stream(bool shallow) {
    int scale = shallow ? 1 : 3;
    if (shallow)
        puts("env CUDA_SCALE_LAUNCH_QUEUES=0.25x");
    printf("stream deep nonblocking\nrepeat %d\n", scale * between(450, 500));
    printf("kernel deep %dus\nend\n", between(25, 30));
    printf("kernel s%d %dms\n", first_late, scale * 12);
}

static void plant_between(int us) {
    int early = between(0, first_late - 1);
    int choice = between(0, 2);
    const char *const syncs[] = {"sync device", "sync s0", "record s0 done\nsync done"};
    switch (repeated ? CAUSE_NONE : cause) {
    case CAUSE_DEFAULT_STREAM:
        puts(choice == 0 ? "memset default 4KiB" : "kernel default 20us");
        break;
    case CAUSE_EVENT_WAIT:
        printf("record s%d done\nwait s%d done\n", early, first_late);
        break;
    case CAUSE_HOST_WORK:
        printf("host %dus\n", us);
        break;
    case CAUSE_HOST_SYNC:
        puts(syncs[choice]);
        break;
    case CAUSE_IMPLICIT_SYNC:
        puts("free scratch");
        break;
    case CAUSE_PAGEABLE_COPY:
        printf(choice == 0 ? "copy s%d h2d 8MiB pageable\n" : "copy s%d d2h 64KiB pageable\n",
               early);
        break;
    case CAUSE_LAZY_LOADING:
        print_operation(first_late, true);
        break;
    case CAUSE_COPY_ENGINE:
        printf("copy s%d h2d %dKiB\n", first_late, between(128, 2048));
        break;
    case CAUSE_HOST_CALLBACK:
        printf("callback s%d %dus\n", first_late, us);
        break;
    case CAUSE_COOPERATIVE_LAUNCH:
        printf("kernel s%d %dus waves=1 threads=256 cooperative\n", first_late, between(30, 150));
        break;
    case CAUSE_LAUNCH_QUEUE_FULL:
        plant_deep_stream(choice > 0);
        break;
    default:
        break;
    }
}

static void print_chains(void) {
    int us = chain_us * between(60, 120) / 100;
    if (cause == CAUSE_HARDWARE_QUEUE) {
        for (int s = 0; s < streams; s++)
            print_part(s, s);
    } else if (repeated || (cause == CAUSE_NONE && chance(50))) {
        print_part(0, streams - 1);
    } else {
        plant_before(us);
        if (cause != CAUSE_SHARED_MEMORY_SPLIT && cause != CAUSE_COPY_ENGINE && chance(30))
            print_operation(first_late, false);
        print_part(0, first_late - 1);
        plant_between(us);
        print_part(first_late, streams - 1);
    }
}

/* Two loads on one unit, which first run alone for a moment, as a warm-up does. */
static void print_interference(void) {
    const char *load = load_words[between(LOAD_FP32, LOAD_HOST)];
    int us[2] = {between(200, 500), 0};
    us[1] = us[0] * between(80, 120) / 100;
    for (int s = 0; s < 2; s++)
        printf("kernel s%d %dus threads=256 waves=0.4 load=%s\nsync device\n", s, us[s], load);
    printf("repeat %d\n", between(5, 10));
    for (int s = 0; s < 2; s++)
        printf("kernel s%d %dus threads=256 waves=0.4 load=%s\n", s, us[s], load);
    puts("end");
}

/* The kernels are queued in time, in graphs or behind a long one, but short. */
static void print_kernel_gaps(void) {
    bool in_graph = chance(50);
    puts(in_graph ? "graph chain" : "kernel s0 900us");
    printf("repeat %d\n", between(120, 160));
    for (int k = 0; k < 2; k++)
        printf("kernel s0 %dns\n", in_graph ? between(1000, 4000) : between(3000, 6000));
    puts(in_graph ? "end\nend\nlaunch s0 chain" : "end");
}

/* Steps with scratch memory from a pool that keeps too little of it. */
static void print_pool_steps(void) {
    int mib = 64 * between(2, 8);
    printf("pool keep=%dMiB\n", chance(60) ? 0 : 32);
    printf("repeat %d\nmalloc scratch %dMiB stream=s0\n", between(4, 10), mib);
    for (int s = 0; s < streams; s++)
        printf("kernel s%d %dus\n", s, between(100, 400));
    printf("free scratch stream=s0\nsync %s\nend\n", chance(50) ? "s0" : "device");
}

static void print_declarations(void) {
    bool needs_blocking = cause == CAUSE_DEFAULT_STREAM || cause == CAUSE_DRIVER_LOCK;
    if (cause == CAUSE_HARDWARE_QUEUE)
        printf("env CUDA_DEVICE_MAX_CONNECTIONS=%d\n", between(1, streams / 2));
    for (int s = 0; s < streams; s++) {
        printf("stream s%d%s", s, !needs_blocking && chance(50) ? " nonblocking" : "");
        puts(cause != CAUSE_KERNEL_LIMIT && chance(15) ? " priority=high" : "");
        left_us[s] = chain_us * between(85, 115) / 100;
    }
    if (cause == CAUSE_IMPLICIT_SYNC && !repeated)
        puts("malloc scratch 1MiB");
}

static void print_scenario(void) {
    streams = between(cause == CAUSE_DRIVER_LOCK ? 4 : 2, MAX_CHAINS);
    first_late = between(1, streams - 1);
    chain_us = between(1500, 3000);
    has_copies = chance(50);
    has_grids = chance(50);
    repeated = chance(35) && (cause == CAUSE_DEFAULT_STREAM || cause == CAUSE_HOST_SYNC ||
                              cause == CAUSE_IMPLICIT_SYNC || cause == CAUSE_PAGEABLE_COPY);
    print_declarations();
    static void (*const in_place_of_chains[CAUSE_COUNT])(void) = {
        [CAUSE_LAUNCH_RATE] = print_short_kernels,
        [CAUSE_DRIVER_LOCK] = print_short_kernels,
        [CAUSE_KERNEL_GAP] = print_kernel_gaps,
        [CAUSE_INTERFERENCE] = print_interference,
        [CAUSE_MEMORY_POOL] = print_pool_steps};
    if (in_place_of_chains[cause]) {
        in_place_of_chains[cause]();
        return;
    }
    bool forks = chance(40);
    if (forks)
        printf("kernel %s %dus\nrecord %s root\n", name_of(0).s, between(50, 400), name_of(0).s);
    for (int s = 1; forks && s < streams; s++)
        printf("wait %s root\n", name_of(s).s);
    print_chains();
    for (int s = 1; forks && s < streams; s++)
        printf("record %s end%d\nwait %s end%d\n", name_of(s).s, s, name_of(0).s, s);
    if (forks)
        printf("kernel %s %dus\n", name_of(0).s, between(50, 400));
    if (chance(50))
        puts("sync device");
}

int main(int argc, char **argv) {
    int seed = 0;
    const Option options[] = {{"seed", OPTION_COUNT, &seed, 0, INT32_MAX, "which scenario"}};
    const Command command = {"plant",
                             "Prints a random scenario with one cause of waiting, or with 'none'.",
                             "CAUSE", options, COUNT_OF(options)};
    const char *name = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &name, &status))
        return status;
    while (cause < CAUSE_GPU_BOUND && strcmp(name, causes[cause].id) != 0)
        cause++;
    if (cause == CAUSE_GPU_BOUND || (cause >= CAUSE_TIME_SLICE && cause < CAUSE_KERNEL_GAP)) {
        fprintf(stderr, "plant: a scenario cannot plant '%s'\n", name);
        return STATUS_USAGE;
    }
    seed_with(seed, name);
    print_scenario();
    return STATUS_DONE;
}
