/* The GPU's timer and the host's clock: the tick, and the offset between them. One per process. */
#pragma once

#include "plain_c.h"

/* Measures gpu->tick_ns and gpu->launches_block, and checks that the timer keeps time.
 * If `coarse_tick_ns` is longer than the real tick, all readings are rounded down to it. */
bool clock_open(Gpu *gpu, int64_t coarse_tick_ns, Error *error);

/* What a reading of the timer counts as. */
int64_t clock_reading(uint64_t raw_ns);

/* Bounds the offset as it is now. Waits for the device, and leaves it idle. */
bool clock_bracket(Bracket *bracket, Error *error);

/* The fastest of the latest bracket's trips through mapped memory. NaN if it made none. */
double clock_round_trip_ns(void);

/* The slowest bracket since the last call. Alone on a GPU, one takes about 0.2 ms. */
int64_t clock_take_slowest_bracket_ns(void);

/* CUDA gives only the time between two events, so one of them has to be placed on the timer. */
typedef struct {
    cudaEvent_t event;
    int64_t gpu_ns, uncertainty_ns;
} EventAnchor;

/* The device must be idle, and is left so. The anchor holds until the next call.
 * `launch_ns` is what a launch costs the host, or 0 if that is not known. */
bool clock_anchor(EventAnchor *anchor, double launch_ns, Error *error);
bool clock_of_event(const EventAnchor *anchor, cudaEvent_t event, int64_t *gpu_ns, Error *error);

/* The host's clock on the launch path. Reading the processor's own counter takes a fraction of the
 * time that asking the system does, so calls are timestamped with that and converted afterwards. */
extern bool ticks_are_cycles; /* or else they are host_now_ns */

static inline int64_t host_ticks(void) {
#ifdef __x86_64__
    if (ticks_are_cycles)
        return (int64_t)__builtin_ia32_rdtsc();
#endif
    return host_now_ns();
}

/* Takes the counter only if Linux has found that it runs evenly, and alike on all cores. */
void ticks_open(void);

/* One moment on both clocks. */
typedef struct {
    int64_t ticks, ns;
} Moment;

Moment moment_now(void);
int64_t ticks_to_ns(Moment before, Moment after, int64_t ticks);
