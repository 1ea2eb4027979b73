/* The GPU's own share: throttling, clocks, and what its units reach. None depends on the host. */
#include "rules.h"

#include <math.h>
#include <string.h>

static const char subject[] = "GPU";

static const double full_sm_clock = 0.8;
/* A GeForce computes in its second power state, with up to a tenth less than its memory clock. */
static const double min_memory_clock = 0.85;
/* Of a unit's nominal peak. The recorded GPUs reach over 90%, and GDDR with ECC about 75%. */
static const double min_peak_share = 0.5;
/* Against the recording. Healthy sweeps of one model differ by 1% in rates and 30% in gaps. */
static const double min_recorded_rate = 0.75, max_recorded_gap = 2.5;

/* A clock that was set, or that a power cap lowers, is a fault only if it is far too low. */
static bool is_ordinary_throttling(const HealthCheck *check, const char *reasons) {
    const GpuClass *own = check->gpu_class;
    if (strstr(reasons, "brake"))
        return false;
    if (strstr(reasons, "heat"))
        return own->mobile;
    return strstr(reasons, "power limit") ? own->power_capped : own->personal;
}

static const char *throttling_advice(const char *reasons) {
    if (strstr(reasons, "heat"))
        return "Check its cooling: nvidia-smi -q -d TEMPERATURE.";
    if (strstr(reasons, "power") || strstr(reasons, "brake"))
        return "Check its power limit, supply and cables: nvidia-smi -q -d POWER.";
    return "See nvidia-smi -q -d PERFORMANCE.";
}

static void check_throttling(HealthCheck *check) {
    Text said = lower_case(pairs_get(check->machine, "throttled"));
    const char *reasons = said.s + (starts_with(said.s, "by ") ? strlen("by ") : 0);
    Text evidence = text("Throttled under load (%.100s).", reasons);
    if (!reasons[0] || strcmp(reasons, "unknown") == 0)
        health_add(check, RULE_THROTTLING, HEALTH_NOTE, subject,
                   text("Throttling was not checked: the sweep has no reading of it from NVML."),
                   "");
    else if (strcmp(reasons, "no") == 0)
        health_add(check, RULE_THROTTLING, HEALTH_OK, subject, text("not throttled"), "");
    else if (strcmp(reasons, "a clock setting") == 0)
        health_add(check, RULE_THROTTLING, HEALTH_NOTE, subject,
                   text("Application clocks are set, and limit its clock."), "");
    else
        health_add_fault(check, RULE_THROTTLING, is_ordinary_throttling(check, reasons), subject,
                         evidence, throttling_advice(reasons));
}

/* NVML is read beside a light kernel. Under the heaviest load a power cap may halve that clock. */
static void check_sm_clock(HealthCheck *check) {
    double most = pairs_number(check->machine, "max_sm_clock_mhz");
    double light = pairs_number(check->machine, "sm_clock_mhz");
    double heavy = sweep_lowest(check->sweep, "kernel_interference", "sweep=clock", "sm_mhz");
    double least = most * check->gpu_class->min_sm_clock;
    if (light < most * full_sm_clock)
        health_add_fault(check, RULE_SM_CLOCK, light >= least, subject,
                         text("The SM clock was %.0f of %.0f MHz under load.", light, most),
                         "Check for locked clocks: nvidia-smi -q -d CLOCK.");
    else if (heavy < least / 2)
        health_add_fault(
            check, RULE_SM_CLOCK, false, subject,
            text("The SM clock fell to %.0f of %.0f MHz under full load.", heavy, most),
            "Check its power limit and cooling: nvidia-smi -q -d POWER,TEMPERATURE.");
    else if (light > 0 && most > 0)
        health_add(check, RULE_SM_CLOCK, HEALTH_OK, subject,
                   text("SM clock %.0f of %.0f MHz", light, most), "");
}

static void check_memory_clock(HealthCheck *check) {
    double most = pairs_number(check->machine, "max_memory_clock_mhz");
    double own = pairs_number(check->machine, "memory_clock_mhz");
    if (own < most * min_memory_clock)
        health_add_fault(check, RULE_MEMORY_CLOCK, check->gpu_class->mobile, subject,
                         text("The memory clock was %.0f of %.0f MHz under load.", own, most),
                         "Check for locked clocks: nvidia-smi -q -d CLOCK.");
}

/* A MIG instance or an MPS client may be given any part of the GPU. */
static void check_peaks(HealthCheck *check) {
    double fp32 = sweep_finding(check->sweep, "kernel_interference", "fp32-near-limit");
    double dram = sweep_finding(check->sweep, "kernel_interference", "dram-near-limit");
    if (isnan(fp32 + dram) || machine_says(check, "mig", "yes") ||
        machine_says(check, "mps", "yes"))
        return;
    Text shares = text("FP32 at %.0f%% and DRAM at %.0f%% of peak", 100 * fp32, 100 * dram);
    if (fmin(fp32, dram) < min_peak_share)
        health_add_fault(check, RULE_GPU_PEAK, check->gpu_class->mobile, subject,
                         text("It ran %s.", shares.s),
                         "Check its clocks and memory errors: nvidia-smi -q -d CLOCK,ECC.");
    else
        health_add(check, RULE_GPU_PEAK, HEALTH_OK, subject, shares, "");
}

static void check_recording(HealthCheck *check) {
    static const struct {
        const char *key, *name;
    } rows[] = {{"fp32_per_s", "FP32 rate"},
                {"fp64_per_s", "FP64 rate"},
                {"tensor_per_s", "tensor rate"},
                {"dram_per_s", "DRAM read rate"},
                {"d2d_bytes_per_s", "device copy rate"},
                {"memset_bytes_per_s", "memset rate"},
                {"resident_kernels", "resident kernels"},
                {"stream_gap_ns", "gap between queued kernels"},
                {"graph_gap_ns", "gap in a graph"}};
    Text behind = {""};
    int compared = 0;
    for (int i = 0; i < COUNT_OF(rows); i++) {
        double share = sweep_fact(check->sweep, rows[i].key) / recorded_fact(check, rows[i].key);
        compared += isfinite(share) ? 1 : 0;
        if (ends_with(rows[i].key, "_ns") ? share > max_recorded_gap : share < min_recorded_rate)
            behind =
                text("%s%s%s %.0f%%", behind.s, behind.s[0] ? ", " : "", rows[i].name, 100 * share);
    }
    if (behind.s[0])
        health_add_fault(
            check, RULE_GPU_RECORDING, false, subject,
            text("Slower than the recording of this model, which is 100%%: %s.", behind.s),
            "Check its clocks and power limit, and sweep another GPU in this machine.");
    else if (compared > 0)
        health_add(check, RULE_GPU_RECORDING, HEALTH_OK, subject,
                   text("in line with this model's recording"), "");
}

void judge_gpu(HealthCheck *check) {
    check_throttling(check);
    check_sm_clock(check);
    check_memory_clock(check);
    check_peaks(check);
    check_recording(check);
}
