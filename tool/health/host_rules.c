/* What surrounds the GPU: the host's speed, settings that serialise work, and other processes. */
#include "rules.h"

#include <math.h>
#include <string.h>

/* Times the launch call of the slowest recorded host. Healthy sweeps have reached 1.6. */
static const double slow_launch = 2, very_slow_launch = 3;
static const double default_queues = 8;
static const double max_lost_share = 0.02; /* of a lone kernel's time, which is 0 on an idle GPU */

void judge_host(HealthCheck *check) {
    double own = sweep_fact(check->sweep, "launch_call_ns");
    double recorded = NAN;
    for (int i = 0; i < check->references.count; i++)
        recorded = fmax(recorded, pairs_number(&check->references.profiles[i], "launch_call_ns"));
    Text evidence = text("A launch call takes %s, and %s on the recorded host.", time_text(own).s,
                         time_text(recorded).s);
    if (own > very_slow_launch * recorded)
        health_add_fault(
            check, RULE_LAUNCH_CALL, check->gpu_class->personal, "Host", evidence,
            "That is the CPU's time. Check its governor and load, and for a profiler.");
    else if (own > slow_launch * recorded)
        health_add(check, RULE_LAUNCH_CALL, HEALTH_NOTE, "Host", evidence, "");
    else if (own > 0)
        health_add(check, RULE_LAUNCH_CALL, HEALTH_OK, "Host",
                   text("a launch call takes %s", time_text(own).s), "");
}

/* Experiments that were run by hand may each have had another environment. */
static const char *variable(const HealthCheck *check, const char *name) {
    const char *value = pairs_get(check->machine, name);
    for (const StoredResults *e = check->sweep->experiments; e && !value[0]; e = e->next)
        value = pairs_get(&e->about, name);
    return value;
}

/* An experiment that is not disturbed warns only that its launches blocked. */
static void check_blocking(HealthCheck *check) {
    const char *blocking = variable(check, "CUDA_LAUNCH_BLOCKING");
    bool is_set = blocking[0] && strcmp(blocking, "0") != 0;
    Text evidence =
        text("%s", is_set ? "CUDA_LAUNCH_BLOCKING is set, so no two kernels can overlap." : "");
    for (const StoredResults *e = check->sweep->experiments; e; e = e->next)
        if (!e->disturbed && !is_trusted(e))
            evidence = text("%s", pairs_get(&e->about, "warning"));
    if (evidence.s[0])
        health_add_fault(check, RULE_BLOCKING_LAUNCHES, false, "Settings", evidence,
                         is_set ? "Unset it, and sweep again." : "Sweep again without that tool.");
}

static bool check_queue_variable(HealthCheck *check, const char *name, const char *work) {
    double count = 0;
    if (!parse_number(variable(check, name), &count) || count < 1 || count >= default_queues)
        return false;
    health_add_fault(
        check, RULE_HARDWARE_QUEUES, false, "Settings",
        text("%s=%g leaves %s %g of the usual %g hardware queues, so streams wait for each "
             "other.",
             name, count, work, count, default_queues),
        "Unset it, and sweep again.");
    return true;
}

/* MPS gives each client fewer queues by design. */
static void check_queues(HealthCheck *check) {
    double measured = sweep_fact(check->sweep, "hardware_queues");
    if (!check_queue_variable(check, "CUDA_DEVICE_MAX_CONNECTIONS", "kernels") &&
        measured <= default_queues / 2 && !machine_says(check, "mps", "yes"))
        health_add_fault(
            check, RULE_HARDWARE_QUEUES, check->gpu_class->personal, "Settings",
            text("Streams got %g of the usual %g hardware queues.", measured, default_queues),
            "Check CUDA_DEVICE_MAX_CONNECTIONS, MPS and any GPU virtualisation.");
    check_queue_variable(check, "CUDA_DEVICE_MAX_COPY_CONNECTIONS", "copies");
}

void judge_settings(HealthCheck *check) {
    check_blocking(check);
    check_queues(check);
    if (machine_says(check, "mig", "yes"))
        health_add(check, RULE_SHARED_GPU, HEALTH_NOTE, "Settings",
                   text("MIG is on, so these results are of one instance of the GPU."), "");
    if (machine_says(check, "mps", "yes"))
        health_add(check, RULE_SHARED_GPU, HEALTH_NOTE, "Settings",
                   text("MPS is on, so other clients can slow kernels without leaving a gap."), "");
}

/* The MPS server is a process on the GPU too. A disturbance has its own item, with more to say. */
void judge_other_processes(HealthCheck *check) {
    static const char advice[] = "nvidia-smi names them. Sweep again when they have ended.";
    double others = pairs_number(check->machine, "other_gpu_processes") -
                    (machine_says(check, "mps", "yes") ? 1 : 0);
    double lost = sweep_finding(check->sweep, "context_gaps", "alone");
    bool has_desktop = check->gpu_class->mobile || machine_says(check, "display_watchdog", "yes");
    if (lost > max_lost_share)
        health_add_fault(
            check, RULE_OTHER_PROCESSES, has_desktop, "Other processes",
            text("They took %.0f%% of the time of a kernel that ran alone.", 100 * lost), advice);
    else if (others > 0)
        health_add_fault(check, RULE_OTHER_PROCESSES, has_desktop, "Other processes",
                         text("%.0f had the GPU open when the sweep began.", others), advice);
    else if (others == 0)
        health_add(check, RULE_OTHER_PROCESSES, HEALTH_OK, "Other processes", text("none"), "");
}
