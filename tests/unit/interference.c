#include "interference.h"

#include "check.h"

static const int64_t start_ns = 1000 * SECOND;

static Text after(MonitorSample sample) {
    InterferenceMonitor monitor = {0};
    monitor_add(&monitor, &sample, start_ns);
    monitor_add(&monitor, &(MonitorSample){.length_ns = LONG_SAMPLE_NS}, start_ns + SECOND);
    return monitor_disturbance(&monitor);
}

static void only_a_long_sample_decides_and_is_never_forgotten(void) {
    EXPECT_TEXT(after((MonitorSample){MS, 5 * MS, 5 * MS, 5 * MS}).s, "");
    EXPECT_TEXT(after((MonitorSample){LONG_SAMPLE_NS, 3 * MS, 10 * MS, 2 * MS}).s, "");
    EXPECT_CONTAINS(after((MonitorSample){LONG_SAMPLE_NS, 52 * MS, 0, 0}).s,
                    "process took 52% of the GPU's");
    EXPECT_CONTAINS(after((MonitorSample){LONG_SAMPLE_NS, 0, 50 * MS, 0}).s,
                    "50% of the time of the host's");
    EXPECT_CONTAINS(after((MonitorSample){LONG_SAMPLE_NS, 3 * SECOND, 0, 0}).s, "took 100%");
    EXPECT_CONTAINS(after((MonitorSample){LONG_SAMPLE_NS, 0, 0, 300 * MS}).s,
                    "took 75% of the GPU's");
}

static bool raises_suspicion(MonitorSample sample) {
    InterferenceMonitor monitor = {0};
    monitor_add(&monitor, &sample, start_ns);
    monitor_add(&monitor, &(MonitorSample){.length_ns = MS},
                start_ns + SECOND); /* a clean one settles nothing */
    return monitor.suspect;
}

static void a_jump_or_a_late_kernel_raises_suspicion(void) {
    InterferenceMonitor monitor = {0};
    EXPECT(monitor_is_due(&monitor, start_ns));
    EXPECT(monitor_short_sample_ns(&monitor) > 20 * MS);
    monitor_add(&monitor, &(MonitorSample){.length_ns = MS}, start_ns);
    EXPECT(!monitor_is_due(&monitor, start_ns + MS) &&
           monitor_is_due(&monitor, start_ns + 100 * MS));
    EXPECT(!raises_suspicion((MonitorSample){MS, 0, 0, 20 * US}));
    EXPECT(raises_suspicion((MonitorSample){MS, 2 * MS, 0, 0}));
    EXPECT(raises_suspicion((MonitorSample){MS, 0, 2 * MS, 0}));
    EXPECT(raises_suspicion((MonitorSample){MS, 0, 0, MS}));
}

static void constant_suspicion_costs_about_a_tenth(void) {
    InterferenceMonitor monitor = {0};
    for (int64_t now_ns = start_ns; now_ns < start_ns + 20 * SECOND; now_ns += 10 * MS) {
        monitor_add(&monitor, &(MonitorSample){MS, 0, 0, MS}, now_ns);
        if (monitor_can_afford_long_sample(&monitor, now_ns)) {
            monitor_add(&monitor, &(MonitorSample){.length_ns = LONG_SAMPLE_NS},
                        now_ns += LONG_SAMPLE_NS);
            EXPECT(!monitor.suspect);
        }
    }
    EXPECT_WITHIN(monitor.long_samples_ns, 1800 * MS, 2300 * MS);
}

int main(void) {
    only_a_long_sample_decides_and_is_never_forgotten();
    a_jump_or_a_late_kernel_raises_suspicion();
    constant_suspicion_costs_about_a_tenth();
    return 0;
}
