/* The GPU's timer: its tick, and its offset from the host's clock. One clock a process. */
#pragma once

#include "plain_c.h"

/* Measures GPU->tick_ns and GPU->launches_block, and checks that the timer keeps time.
 * If `coarse_tick_ns` is longer than the real tick, all readings are rounded down to it. */
bool clock_open(Gpu *gpu, int64_t coarse_tick_ns, Error *error);

/* What a reading of the timer counts as. */
int64_t clock_reading(uint64_t raw_ns);

/* Bounds the offset as it is now. Waits for the device, and leaves it idle. */
bool clock_bracket(Bracket *bracket, Error *error);

/* The fastest of the latest bracket's trips through mapped memory. NaN if it made none. */
double clock_round_trip_ns(void);

/* The longest that a bracket has taken since the last call. Alone on a GPU, it takes about 0.2 ms.
 */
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
