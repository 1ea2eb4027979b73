#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "machine.h"

#include "files.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): macOS has no header for it

/* The raw clock is never slewed, so its drift against the GPU's is steady. */
int64_t host_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int host_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (int)MAX(online, 1);
}

/* The rest of the first line that starts with `key`, or "unknown". */
static Text system_value(const char *file_name, const char *key) {
    Text value = text("unknown");
    FILE *file = fopen(file_name, "r");
    if (!file)
        return value;
    Text line;
    while (fgets(line.s, sizeof line.s, file)) {
        if (strncmp(line.s, key, strlen(key)) == 0) {
            const char *rest = line.s + strlen(key);
            rest += strspn(rest, " \t:");
            value = text("%.*s", (int)strcspn(rest, "\n"), rest);
            break;
        }
    }
    fclose(file);
    return value;
}

Text host_cpu(void) {
    Text name = system_value("/proc/cpuinfo", "model name");
    Text part = system_value("/proc/cpuinfo", "CPU part"); /* all that Arm kernels give */
    return strcmp(name.s, "unknown") == 0 && part.s[0] == '0' ? text("Arm CPU, part %s", part.s)
                                                              : name;
}

static Text cuda_version_text(int version) {
    return text("%d.%d", version / 1000, version % 1000 / 10);
}

#define LIMIT(field) {#field, offsetof(Gpu, field)}
static const struct {
    const char *key;
    size_t offset;
} limits[] = {
    LIMIT(sm_count),
    LIMIT(warp_size),
    LIMIT(threads_per_block),
    LIMIT(threads_per_sm),
    LIMIT(blocks_per_sm),
    LIMIT(registers_per_sm),
    LIMIT(shared_bytes_per_sm),
    LIMIT(shared_bytes_per_block),
    LIMIT(shared_bytes_reserved),
    LIMIT(copy_engines),
};

bool describe_gpu(const Gpu *gpu, Pairs *pairs, Error *error) {
    bool ok =
        pairs_set(pairs, "gpu", gpu->name, error) &&
        pairs_set(pairs, "compute_capability", text("%d.%d", gpu->major, gpu->minor).s, error);
    for (int i = 0; ok && i < COUNT_OF(limits); i++)
        ok = pairs_set_number(pairs, limits[i].key,
                              *(const int *)((const char *)gpu + limits[i].offset), error);
    return ok && pairs_set_number(pairs, "timer_tick_ns", (double)gpu->tick_ns, error);
}

const char *read_gpu(const Pairs *pairs, Gpu *gpu) {
    snprintf(gpu->name, sizeof gpu->name, "%s", pairs_get(pairs, "gpu"));
    if (!gpu->name[0])
        return "gpu";
    double capability = 0;
    if (!parse_number(pairs_get(pairs, "compute_capability"), &capability) || capability < 1 ||
        capability > 1000)
        return "compute_capability";
    gpu->major = (int)capability;
    gpu->minor = (int)lround(10 * (capability - gpu->major));
    for (int i = 0; i < COUNT_OF(limits); i++) {
        int *field = (int *)((char *)gpu + limits[i].offset);
        int64_t least = field != &gpu->shared_bytes_reserved && field != &gpu->copy_engines;
        int64_t most = field == &gpu->sm_count || field == &gpu->blocks_per_sm ? MAX_SMS : 16 * MIB;
        int64_t value = 0;
        if (!parse_integer(pairs_get(pairs, limits[i].key), &value) || value < least ||
            value > most)
            return limits[i].key;
        *field = (int)value;
    }
    bool ticks = parse_integer(pairs_get(pairs, "timer_tick_ns"), &gpu->tick_ns);
    return ticks && gpu->tick_ns > 0 && gpu->tick_ns <= SECOND ? NULL : "timer_tick_ns";
}

/* CUDA_VISIBLE_DEVICES is left out: it can hold a GPU's serial UUID. */
bool describe_scheduling_variables(Pairs *pairs, Error *error) {
    static const char *const names[] = {
        "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
        "CUDA_SCALE_LAUNCH_QUEUES",    "CUDA_LAUNCH_BLOCKING",
        "CUDA_MODULE_LOADING",         "CUDA_MODULE_DATA_LOADING"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && !pairs_set(pairs, names[i], value, error))
            return false;
    }
    return true;
}

/* A value that is more than a short word or number could be a path or a secret. */
static bool describe_cuda_variables(Pairs *pairs, Error *error) {
    for (char **entry = environ; *entry; entry++) {
        Text name = text("%.*s", (int)strcspn(*entry, "="), *entry);
        const char *value = getenv(name.s);
        if (!starts_with(name.s, "CUDA_") || !is_plain_name(name.s) || !value ||
            strcmp(name.s, "CUDA_VISIBLE_DEVICES") == 0)
            continue;
        bool harmless = strlen(value) <= 16 && !strpbrk(value, "/@");
        if (!pairs_set(pairs, name.s, harmless ? value : "set", error))
            return false;
    }
    return true;
}

bool describe_machine(const Gpu *gpu, const NvmlState *nvml_state, Pairs *pairs, Error *error) {
    struct utsname system;
    struct tm utc;
    Text date;
    time_t now = time(NULL);
    if (uname(&system) != 0 || !gmtime_r(&now, &utc) ||
        !strftime(date.s, sizeof date.s, "%Y-%m-%d %H:%M UTC", &utc))
        return FAIL(error, "cannot read the system's name or the date");
    /* What follows the release number can name whoever built the kernel. */
    int release_length = (int)strspn(system.release, "0123456789.");
    const struct {
        const char *key;
        Text value;
    } facts[] = {
        {"memory_bytes", number_text((double)gpu->memory_bytes)},
        {"l2_bytes", number_text(gpu->l2_bytes)},
        {"integrated", text("%s", gpu->integrated ? "yes" : "no")},
        {"display_watchdog", text("%s", gpu->watchdog ? "yes" : "no")},
        {"mps", text("%s", mps_text(gpu))},
        {"driver", system_value("/sys/module/nvidia/version", "")},
        {"driver_cuda", cuda_version_text(gpu->driver_version)},
        {"toolkit", cuda_version_text(gpu->runtime_version)},
        {"cpu", host_cpu()},
        {"cpu_cores", number_text(host_cores())},
        {"cpu_governor", system_value("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "")},
        {"system",
         text("%s %.*s %s", system.sysname, release_length, system.release, system.machine)},
        {"date", date},
        {"streamscope_version", text("%s", STREAMSCOPE_VERSION)},
    };
    bool ok = describe_gpu(gpu, pairs, error);
    for (int i = 0; ok && i < COUNT_OF(facts); i++)
        ok = pairs_set(pairs, facts[i].key, facts[i].value.s, error);
    return ok && describe_nvml_state(nvml_state, pairs, error) &&
           describe_cuda_variables(pairs, error);
}

const char *mps_text(const Gpu *gpu) {
    if (gpu->mps < 0)
        return "unknown";
    return gpu->mps ? "yes" : "no";
}

const char *why_launches_block(void) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && blocking[0] && strcmp(blocking, "0") != 0)
        return "CUDA_LAUNCH_BLOCKING is set, which makes each launch wait for its kernel";
    return "each launch waits for its kernel, as under a profiler, debugger or sanitizer";
}
