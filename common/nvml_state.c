/* Not every toolkit has nvml.h, so the few calls that are needed are declared here. Each returns 0
 * for success, and takes the device as an opaque pointer. */
#include "nvml_state.h"

#include <dlfcn.h>
#include <string.h>

enum { NVML_SUCCESS = 0, NVML_NOT_SUPPORTED = 3, NVML_SM_CLOCK = 1, NVML_MEMORY_CLOCK = 2 };

typedef union {
    void *address;
    int (*plain)(void);
    int (*version)(char *version, unsigned size);
    int (*find)(const char *bus_id, void **device);
    int (*number)(void *device, unsigned *value);
    int (*clock)(void *device, int which, unsigned *mhz);
    int (*mode)(void *device, unsigned *current, unsigned *pending);
    int (*bits)(void *device, unsigned long long *bits);
    int (*processes)(void *device, unsigned *count, void *list);
} Function;

static Function function(const Nvml *nvml, const char *name) {
    return (Function){dlsym(nvml->library, name)};
}

Nvml nvml_open(const char *library, const char *pci_bus_id) {
    Nvml nvml = {dlopen(library, RTLD_NOW | RTLD_LOCAL), NULL};
    if (!nvml.library)
        return nvml;
    Function start = function(&nvml, "nvmlInit_v2");
    Function find = function(&nvml, "nvmlDeviceGetHandleByPciBusId_v2");
    if (!start.address || !find.address || start.plain() != NVML_SUCCESS) {
        dlclose(nvml.library);
        return (Nvml){NULL, NULL};
    }
    if (find.find(pci_bus_id, &nvml.device) != NVML_SUCCESS)
        nvml_close(&nvml);
    return nvml;
}

/* The library stays loaded, since CUDA may be using it too. */
void nvml_close(Nvml *nvml) {
    if (nvml->library && function(nvml, "nvmlShutdown").address)
        function(nvml, "nvmlShutdown").plain();
    *nvml = (Nvml){NULL, NULL};
}

/* Each reader gives "" for what it cannot find out. */
static const Text unknown = {""};

static Text read_version(const Nvml *nvml, Function call, int unused) {
    (void)nvml, (void)unused;
    Text version = unknown;
    return call.version(version.s, 80) == NVML_SUCCESS ? version : unknown;
}

static Text read_number(const Nvml *nvml, Function call, int divisor) {
    unsigned value = 0;
    return call.number(nvml->device, &value) == NVML_SUCCESS && value > 0
               ? text("%u", value / (unsigned)divisor)
               : unknown;
}

static Text read_clock(const Nvml *nvml, Function call, int which) {
    unsigned mhz = 0;
    return call.clock(nvml->device, which, &mhz) == NVML_SUCCESS ? text("%u", mhz) : unknown;
}

/* A GPU that lacks a feature has it switched off. */
static Text switch_text(int status, unsigned on) {
    if (status != NVML_SUCCESS && status != NVML_NOT_SUPPORTED)
        return unknown;
    return text("%s", status == NVML_SUCCESS && on ? "yes" : "no");
}

static Text read_switch(const Nvml *nvml, Function call, int has_pending_value) {
    unsigned on = 0;
    unsigned pending = 0;
    int status =
        has_pending_value ? call.mode(nvml->device, &on, &pending) : call.number(nvml->device, &on);
    return switch_text(status, on);
}

static Text read_compute_mode(const Nvml *nvml, Function call, int unused) {
    static const char *const modes[] = {"shared", "one thread", "prohibited", "one process"};
    (void)unused;
    unsigned mode = 0;
    return call.number(nvml->device, &mode) == NVML_SUCCESS && mode < (unsigned)COUNT_OF(modes)
               ? text("%s", modes[mode])
               : unknown;
}

static Text read_throttling(const Nvml *nvml, Function call, int unused) {
    static const struct {
        unsigned bits;
        const char *reason;
    } reasons[] = {{0x2, "a clock setting"}, {0x4, "the power limit"},  {0x60, "heat"},
                   {0x80, "a power brake"},  {0x8, "a hardware brake"}, {0x10, "another GPU"}};
    (void)unused;
    unsigned long long bits = 0;
    if (call.bits(nvml->device, &bits) != NVML_SUCCESS)
        return unknown;
    Text list = unknown;
    for (int i = 0; i < COUNT_OF(reasons); i++)
        if (bits & reasons[i].bits)
            list = text("%s%s %s", list.s, list.s[0] ? " and" : "by", reasons[i].reason);
    return list.s[0] ? list : text("no");
}

/* Only counted: results are shared, and in a container the ids are not ours anyway. */
static Text read_processes(const Nvml *nvml, Function call, int ours) {
    enum { MAX_PROCESSES = 1024, WORDS_EACH = 8 }; /* a record takes 3 */
    static uint64_t list[MAX_PROCESSES * WORDS_EACH];
    unsigned count = MAX_PROCESSES;
    return call.processes(nvml->device, &count, list) == NVML_SUCCESS && count >= (unsigned)ours
               ? text("%u", count - (unsigned)ours)
               : unknown;
}

/* What depends on the load comes first. */
static const struct {
    const char *key, *function;
    Text (*read)(const Nvml *nvml, Function call, int detail);
    int detail;
} questions[NVML_FIELD_COUNT] = {
    {"pcie_generation", "nvmlDeviceGetCurrPcieLinkGeneration", read_number, 1},
    {"pcie_width", "nvmlDeviceGetCurrPcieLinkWidth", read_number, 1},
    {"sm_clock_mhz", "nvmlDeviceGetClockInfo", read_clock, NVML_SM_CLOCK},
    {"memory_clock_mhz", "nvmlDeviceGetClockInfo", read_clock, NVML_MEMORY_CLOCK},
    {"throttled", "nvmlDeviceGetCurrentClocksThrottleReasons", read_throttling, 0},
    {"max_pcie_generation", "nvmlDeviceGetMaxPcieLinkGeneration", read_number, 1},
    {"max_pcie_width", "nvmlDeviceGetMaxPcieLinkWidth", read_number, 1},
    {"max_sm_clock_mhz", "nvmlDeviceGetMaxClockInfo", read_clock, NVML_SM_CLOCK},
    {"max_memory_clock_mhz", "nvmlDeviceGetMaxClockInfo", read_clock, NVML_MEMORY_CLOCK},
    {"power_limit_w", "nvmlDeviceGetEnforcedPowerLimit", read_number, 1000},
    {"mig", "nvmlDeviceGetMigMode", read_switch, true},
    {"ecc", "nvmlDeviceGetEccMode", read_switch, true},
    {"persistence_mode", "nvmlDeviceGetPersistenceMode", read_switch, false},
    {"compute_mode", "nvmlDeviceGetComputeMode", read_compute_mode, 0},
    {"other_gpu_processes", "nvmlDeviceGetComputeRunningProcesses_v3", read_processes, 1},
    {"nvml", "nvmlSystemGetNVMLVersion", read_version, 0},
};

NvmlState nvml_read_state(const Nvml *nvml) {
    NvmlState nvml_state = {0};
    for (int i = 0; nvml->device && i < NVML_FIELD_COUNT; i++) {
        Function call = function(nvml, questions[i].function);
        Text value = call.address ? questions[i].read(nvml, call, questions[i].detail) : unknown;
        memcpy(nvml_state.values[i], value.s, sizeof nvml_state.values[i] - 1);
    }
    return nvml_state;
}

bool describe_nvml_state(const NvmlState *nvml_state, Pairs *pairs, Error *error) {
    for (int i = 0; i < NVML_FIELD_COUNT; i++) {
        const char *value = nvml_state->values[i];
        if (!pairs_set(pairs, questions[i].key, value[0] ? value : "unknown", error))
            return false;
    }
    return true;
}
