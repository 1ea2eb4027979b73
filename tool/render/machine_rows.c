/* The keys and values of machine.csv and the data sheet, as a reader sees them. */
#include "words.h"

#include "results.h"

#include <math.h>
#include <string.h>

const MachineRow machine_rows[] = {
    {"gpu", "GPU"},
    {"compute_capability", "Compute capability"},
    {"sm_count", "SMs"},
    {"threads_per_sm", "Threads per SM"},
    {"shared_bytes_per_sm", "Shared memory per SM"},
    {"memory_bytes", "Memory"},
    {"l2_bytes", "L2 cache"},
    {"copy_engines", "Copy engines"},
    {"timer_tick_ns", "GPU timer tick"},
    {"sm_clock_mhz", "SM clock under load"},
    {"max_sm_clock_mhz", "SM clock at most"},
    {"memory_clock_mhz", "Memory clock under load"},
    {"max_memory_clock_mhz", "Memory clock at most"},
    {"power_limit_w", "Power limit"},
    {"throttled", "Throttled"},
    {"pcie_generation", "PCIe generation under load"},
    {"max_pcie_generation", "PCIe generation at most"},
    {"pcie_width", "PCIe lanes under load"},
    {"max_pcie_width", "PCIe lanes at most"},
    {"mig", "MIG"},
    {"mps", "MPS"},
    {"ecc", "ECC"},
    {"compute_mode", "Compute mode"},
    {"persistence_mode", "Persistence mode"},
    {"display_watchdog", "Display watchdog"},
    {"other_gpu_processes", "Other processes on the GPU"},
    {"cpu", "CPU"},
    {"cpu_cores", "CPU cores"},
    {"cpu_governor", "CPU governor"},
    {"system", "System"},
    {"driver", "Driver"},
    {"toolkit", "CUDA toolkit"},
    {"streamscope_version", "streamscope"},
    {NULL, NULL},
};

const char *machine_label(const char *key) {
    const MachineRow *row = machine_rows;
    while (row->key && strcmp(row->key, key) != 0)
        row++;
    return row->key ? row->label : key;
}

/* Four of the loads count bytes, though their keys do not say so. */
static bool is_byte_rate(const char *key) {
    return ends_with(key, "bytes_per_s") ||
           comma_list_find("shared_per_s,l2_per_s,dram_per_s,host_per_s", key) >= 0;
}

/* The unit of a value is the end of its key. */
static Text one_value(const char *key, const char *value) {
    double number = 0;
    if (!parse_number(value, &number))
        return text("%s", value[0] ? value : "not found");
    if (ends_with(key, "_ns"))
        return time_text(number);
    if (ends_with(key, "_mhz"))
        return text("%s MHz", value);
    if (ends_with(key, "_w"))
        return text("%s W", value);
    if (is_byte_rate(key))
        return number < 1e12 ? text("%.1f GB/s", number / 1e9) : text("%.2f TB/s", number / 1e12);
    if (ends_with(key, "_per_s") && number >= 1e9)
        return number < 1e12 ? text("%.3g billion/s", number / 1e9)
                             : text("%.4g trillion/s", round(number / 1e11) / 10);
    if (ends_with(key, "_per_s"))
        return text("%.0f/s", number);
    return strstr(key, "bytes") ? size_text(number) : text("%s", value);
}

/* Sizes may be a list, with spaces between. */
Text shown_value(const char *key, const char *value) {
    if (!ends_with(key, "_bytes") || !strchr(value, ' '))
        return one_value(key, value);
    Text list = one_value(key, word_of(value, 0).s);
    for (int n = 1; word_of(value, n).s[0]; n++)
        list = text("%s, %s", list.s, one_value(key, word_of(value, n).s).s);
    return list;
}
