#include "machine.h"

#include "check.h"

#include <unistd.h>

static Error error;

static const Gpu t4 = {.sm_count = 40};

static void the_description_identifies_nobody(void) {
    Pairs machine = {0};
    char host[256] = "";
    EXPECT(gethostname(host, sizeof host - 1) == 0);
    EXPECT(setenv("CUDA_VISIBLE_DEVICES", "GPU-1234", 1) == 0);
    EXPECT(setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", 1) == 0);
    EXPECT(setenv("CUDA_CACHE_PATH", "/home/someone", 1) == 0);
    EXPECT(setenv("CUDA_AUTO_BOOST", "0", 1) == 0);
    EXPECT_OK(describe_machine(&t4, &(NvmlState){0}, &machine, &error));
    EXPECT_TEXT(pairs_get(&machine, "sm_count"), "40");
    EXPECT_TEXT(pairs_get(&machine, "CUDA_DEVICE_MAX_CONNECTIONS"), "4");
    EXPECT_TEXT(pairs_get(&machine, "CUDA_AUTO_BOOST"), "0");
    EXPECT_TEXT(pairs_get(&machine, "CUDA_CACHE_PATH"), "set");
    for (size_t i = 0; i < machine.count; i++)
        EXPECT(!strstr(machine.items[i].value, "GPU-1234") &&
               strcmp(machine.items[i].value, host) != 0);
    pairs_free(&machine);
}

/* The second library is there, but is not NVML. */
static void without_nvml_the_conditions_are_unknown(void) {
    const char *const libraries[] = {"libabsent.so.1", "libm.so.6"};
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        Nvml nvml = nvml_open(libraries[i], "0000:01:00.0");
        NvmlState nvml_state = nvml_read_state(&nvml);
        nvml_close(&nvml);
        Pairs machine = {0};
        EXPECT_OK(describe_machine(&t4, &nvml_state, &machine, &error));
        EXPECT_TEXT(pairs_get(&machine, "sm_count"), "40");
        EXPECT_TEXT(pairs_get(&machine, "pcie_width"), "unknown");
        EXPECT_TEXT(pairs_get(&machine, "nvml"), "unknown");
        pairs_free(&machine);
    }
}

int main(void) {
    without_nvml_the_conditions_are_unknown();
    the_description_identifies_nobody();
    return 0;
}
