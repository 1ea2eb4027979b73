/* Prints a random scenario. The family and the seed decide it, on any machine. */
#include "options.h"
#include "random.h"
#include "random_controls.h"

#include <string.h>

/* Chances are in percent. */
typedef struct {
    const char *name;
    int max_streams, few_queues, grids, priorities, shared, copies, order;
} Family;

static const Family families[] = {
    {"queues", 16, 80, 0, 0, 0, 0, 0},      {"grids", 6, 0, 100, 0, 0, 0, 0},
    {"priority", 6, 0, 100, 45, 0, 0, 0},   {"smem", 6, 0, 100, 0, 50, 0, 0},
    {"order", 6, 0, 0, 0, 0, 0, 35},        {"copies", 6, 0, 0, 0, 0, 45, 0},
    {"mixed", 14, 50, 100, 25, 20, 15, 10}, {"short", 6, 0, 0, 0, 0, 0, 0},
    {"crowded", 8, 0, 0, 0, 0, 0, 0},
};

static bool is(const Family *family, const char *name) {
    return strcmp(family->name, name) == 0;
}

static void print_kernel(const Family *family, const char *stream) {
    static const int short_us[] = {2, 5, 10, 20, 40};
    static const int threads[] = {128, 256, 512, 1024};
    static const double waves[] = {0.05, 0.1, 0.2, 0.4, 0.5, 0.7, 1, 1.4, 1.6, 3.3};
    static const int shared_kib[] = {4, 16, 48, 100};
    if (is(family, "crowded")) {
        printf("kernel %s %dus threads=256", stream, between(5, 50));
        printf(" blocks=%d\n", between(1, 3200));
        return;
    }
    printf("kernel %s %dus", stream, is(family, "short") ? ONE_OF(short_us) : between(50, 600));
    if (chance(family->grids)) {
        printf(" threads=%d", ONE_OF(threads));
        printf(" waves=%g", ONE_OF(waves));
    }
    if (chance(family->shared))
        printf(" smem=%dKiB", ONE_OF(shared_kib));
    putchar('\n');
}

static void print_ordering(const Family *family, const char *stream, int *events) {
    int choice = between(0, 9);
    if (choice < 3 || (choice < 6 && *events == 0))
        printf("record %s e%d\n", stream, (*events)++);
    else if (choice < 6)
        printf("wait %s e%d\n", stream, between(0, *events - 1));
    else if (choice == 6)
        printf("sync %s\n", chance(30) ? "device" : stream);
    else if (choice == 7)
        printf("host %dus\n", between(20, 200));
    else
        print_kernel(family, "default");
}

static void print_scenario(const Family *family, int steps) {
    static const int connections[] = {1, 2, 4, 8};
    static const int copy_mib[] = {1, 4, 8, 16};
    int streams = is(family, "crowded") ? family->max_streams : between(2, family->max_streams);
    if (chance(family->few_queues))
        printf("env CUDA_DEVICE_MAX_CONNECTIONS=%d\n", ONE_OF(connections));
    for (int s = 0; s < streams; s++) {
        printf("stream s%d%s", s, chance(35) ? " nonblocking" : "");
        puts(chance(family->priorities) ? " priority=high" : "");
    }
    if (steps == 0)
        steps = between(10, 30) * (is(family, "short") ? 4 : 1);
    Text stream = text("s%d", between(0, streams - 1));
    int events = 0;
    for (int i = 0; i < steps; i++) {
        if (i > 0 && chance(family->order)) {
            print_ordering(family, stream.s, &events);
        } else if (chance(family->copies)) {
            printf("copy %s %s", stream.s, chance(50) ? "h2d" : "d2h");
            printf(" %dMiB\n", ONE_OF(copy_mib));
        } else {
            print_kernel(family, stream.s);
        }
        if (chance(55))
            stream = text("s%d", between(0, streams - 1));
    }
}

int main(int argc, char **argv) {
    int seed = 0;
    int steps = 0;
    const Option options[] = {
        {"seed", OPTION_COUNT, &seed, 0, INT32_MAX, "which scenario of the family"},
        {"steps", OPTION_COUNT, &steps, 1, 2000000,
         "operations, instead of a random number of them"},
    };
    const Command command = {
        "generate",
        "Prints a random scenario of a family: queues, grids, priority, smem, "
        "order, copies,\nmixed, short (which is launch-bound), crowded (many short blocks),\nloads "
        "(of fixed work) or controls (partitions, pools, and newer launches).",
        "FAMILY", options, COUNT_OF(options)};
    const char *name = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &name, &status))
        return status;
    seed_with(seed, name);
    if (strcmp(name, "loads") == 0 || strcmp(name, "controls") == 0) {
        (name[0] == 'l' ? print_loads : print_controls)(steps);
        return STATUS_DONE;
    }
    for (int f = 0; f < COUNT_OF(families); f++) {
        if (is(&families[f], name)) {
            print_scenario(&families[f], steps);
            return STATUS_DONE;
        }
    }
    fprintf(stderr, "generate: there is no family '%s'\n", name);
    return STATUS_USAGE;
}
