/* Random scenarios with loads, and with partitions, pools and the newer launches. Their grids are
 * sized for a GPU of about 132 SMs. `steps` is 0 for a random number of them. */
#pragma once

#include "load_kinds.h"
#include "random.h"

static void print_loads(int steps) {
    static const int threads[] = {128, 256, 256, 512, 1024};
    static const double waves[] = {0.03, 0.125, 0.125, 0.25, 0.25, 0.5, 0.5, 1, 1.5, 2.3};
    int streams = between(2, 4);
    for (int s = 0; s < streams; s++)
        printf("stream s%d%s\n", s, chance(15) ? " priority=high" : "");
    steps = steps ? steps : between(streams, 8);
    for (int i = 0; i < steps; i++) {
        printf("kernel s%d", i < streams ? i : between(0, streams - 1));
        printf(" %dus", between(200, 1500));
        printf(" threads=%d", ONE_OF(threads));
        printf(" waves=%g", ONE_OF(waves));
        if (chance(92))
            printf(" load=%s", load_words[between(LOAD_FP32, LOAD_HOST)]);
        putchar('\n');
    }
}

typedef enum {
    PARTITIONS,
    DEPENDENT,
    COOPERATIVE,
    CLUSTERS,
    POOLS,
    BLOCKING_COPIES,
    PER_THREAD,
    PRIORITIES,
    REGISTERS,
    GRAPH_NODES,
    CONTROL_COUNT
} Control;

static bool uses[CONTROL_COUNT];

static void print_control_streams(int streams) {
    int partitions = uses[PARTITIONS] ? between(2, 3) : 0;
    for (int p = 0; p + 1 < partitions; p++)
        printf("partition p%d sms=%d\n", p, between(4, 40));
    if (partitions)
        printf("partition p%d sms=rest\n", partitions - 1);
    if (uses[POOLS])
        puts(chance(50) ? "pool keep=all" : "pool keep=0");
    for (int s = 0; s < streams; s++) {
        printf("stream s%d", s);
        if (uses[PER_THREAD] && s == 0) {
            puts(" per-thread");
            continue;
        }
        if (partitions)
            printf(" partition=p%d", s % partitions);
        else if (chance(40))
            printf(" nonblocking");
        if (uses[PRIORITIES])
            printf(" priority=%d", -between(0, 5));
        putchar('\n');
    }
}

static void print_control_kernel(const char *stream) {
    static const int threads[] = {128, 256, 512, 1024};
    static const double waves[] = {0.05, 0.1, 0.2, 0.4, 0.5, 0.7, 1, 1.4, 1.6, 3.3};
    static const int registers[] = {64, 96, 128, 168, 255};
    int us = between(50, 600);
    bool hungry = uses[REGISTERS] && chance(60);
    bool cooperative = uses[COOPERATIVE] && chance(40);
    printf("kernel %s %dus threads=%d", stream, us, threads[between(0, hungry ? 1 : 3)]);
    printf(" waves=%g", waves[between(0, cooperative ? 6 : 9)]);
    if (hungry)
        printf(" registers=%d", ONE_OF(registers));
    if (cooperative)
        printf(" cooperative");
    else if (uses[CLUSTERS] && chance(50))
        printf(" cluster=%d", 1 << between(1, 3));
    else if (uses[DEPENDENT] && !hungry && chance(70))
        printf(" dependent=%dus", between(0, us / 2));
    putchar('\n');
}

static void print_control_graph(int number, const char *stream) {
    printf("graph g%d\n", number);
    for (int n = between(3, 6); n > 0; n--) {
        const char *branch = chance(70) ? "branch0" : "branch1";
        int choice = between(0, 9);
        if (choice < 3)
            printf("copy %s %s 8MiB\n", branch, choice == 0 ? "d2h" : "h2d");
        else if (choice < 5)
            printf("memset %s %dMiB\n", branch, between(1, 32));
        else if (choice < 6)
            printf("callback %s %dus\n", branch, between(10, 200));
        printf("kernel %s %dus\n", branch, between(50, 400));
    }
    printf("end\nlaunch %s g%d\n", stream, number);
}

static void print_control_step(int number, const char *stream) {
    bool scratch = uses[POOLS] && chance(50);
    if (scratch)
        printf("malloc m%d %dMiB stream=%s\n", number, 16 << between(0, 4), stream);
    if (uses[GRAPH_NODES] && chance(20))
        print_control_graph(number, stream);
    else
        print_control_kernel(uses[PER_THREAD] && chance(15) ? "default" : stream);
    if (scratch)
        printf("free m%d stream=%s\n", number, stream);
    if (scratch && chance(30))
        printf("sync %s\n", stream);
    if (uses[BLOCKING_COPIES] && chance(25)) {
        printf("copy default %s", chance(50) ? "h2d" : "d2h");
        printf(" %dMiB blocking\n", 1 << between(0, 4));
    }
}

/* Each has one or two of the controls. */
static void print_controls(int steps) {
    uses[between(0, CONTROL_COUNT - 1)] = true;
    if (chance(50))
        uses[between(0, CONTROL_COUNT - 1)] = true;
    int streams = between(2, 5);
    print_control_streams(streams);
    if (uses[GRAPH_NODES])
        puts("stream branch0\nstream branch1");
    Text stream = text("s0");
    for (int i = steps ? steps : between(8, 20); i > 0; i--) {
        print_control_step(i, stream.s);
        if (chance(55))
            stream = text("s%d", between(0, streams - 1));
    }
}
