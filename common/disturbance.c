#include "disturbance.h"

#include <math.h>

static const int64_t glance_period_ns = 50 * MS;

/* A desktop that only redraws its clock stays below the first, and a host's interrupts far below
 * the second. One busy rival takes half of either. */
static const double most_gpu_loss = 0.05, most_host_loss = 0.25;

/* The first is longer, for the sake of experiments that are too short for many. */
int64_t watch_glance_ns(const Watch *watch) {
    return watch->looks == 0 ? 25 * MS : MS;
}

bool watch_is_due(const Watch *watch, int64_t now_ns) {
    return now_ns - watch->latest_ns >= glance_period_ns;
}

/* Where launches are always slow, long looks are kept to about a tenth of the time. */
bool watch_can_afford_long_look(const Watch *watch, int64_t now_ns) {
    return watch->long_looks_ns <= LONG_LOOK_NS + (now_ns - watch->began_ns) / 10;
}

void watch_add(Watch *watch, const Look *look, int64_t now_ns) {
    double length = (double)look->length_ns;
    double late = (double)look->late_ns;
    double gpu_lost = fmin(1, (double)look->gpu_lost_ns / length);
    double host_lost = fmin(1, (double)look->host_lost_ns / length);
    if (watch->looks++ == 0)
        watch->began_ns = now_ns;
    watch->latest_ns = now_ns;
    if (look->length_ns < LONG_LOOK_NS) {
        /* A glance is shorter than a time slice, so a rival mostly shows as a late kernel. */
        watch->suspect |= gpu_lost > most_gpu_loss / 2 || host_lost > most_host_loss / 2 ||
                          look->late_ns > 3 * MIN_JUMP_NS;
        return;
    }
    /* Before Pascal a running kernel is never interrupted, so it can only be kept waiting. */
    if (late > length / 2 && host_lost <= most_host_loss)
        gpu_lost = fmax(gpu_lost, late / (late + length));
    watch->suspect = false;
    watch->long_looks_ns += look->length_ns;
    watch->gpu_lost_share = fmax(watch->gpu_lost_share, gpu_lost);
    watch->host_lost_share = fmax(watch->host_lost_share, host_lost);
}

Text watch_disturbance(const Watch *watch) {
    if (watch->gpu_lost_share > most_gpu_loss)
        return text("Disturbed: another process took %.0f%% of the GPU's time (nvidia-smi may "
                    "name it).",
                    100 * watch->gpu_lost_share);
    if (watch->host_lost_share > most_host_loss)
        return text("Disturbed: other work took %.0f%% of the time of the host's core.",
                    100 * watch->host_lost_share);
    return text("%s", "");
}
