#include "ticks.h"

bool ticks_are_cycles;

void ticks_open(void) {
    char sources[256] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "r");
    if (!file)
        return;
    ticks_are_cycles =
        fgets(sources, sizeof sources, file) && strstr(text(" %s", sources).s, " tsc ");
    fclose(file);
}

/* The narrowest of a few tries, since the thread may be interrupted in one. */
Moment moment_now(void) {
    Moment best = {0, 0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t before = host_ticks();
        int64_t ns = host_now_ns();
        int64_t width = host_ticks() - before;
        if (width < narrowest)
            best = Moment{before + width / 2, ns};
        narrowest = MIN(narrowest, width);
    }
    return best;
}

int64_t ticks_to_ns(Moment before, Moment after, int64_t ticks) {
    double ns_per_tick = (double)(after.ns - before.ns) / (double)(after.ticks - before.ticks);
    return before.ns + llround((double)(ticks - before.ticks) * ns_per_tick);
}
