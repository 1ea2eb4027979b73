/* The host's clock on the launch path. Reading the processor's own counter takes a fraction of the
 * time that asking the system does, so calls are timestamped with that and converted afterwards. */
#pragma once

#include "plain_c.h"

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
