/* The state of a GPU that CUDA does not report: its clocks, link, modes and other users. It comes
 * from NVML, the driver's management library, which is loaded at run time and only read. */
#pragma once

#include "pairs.h"
#include "text.h"

enum { NVML_FIELD_COUNT = 16 };

/* Holds no pointer, so it can lie in shared memory. Zeroed, everything in it is unknown. */
typedef struct {
    char values[NVML_FIELD_COUNT][96];
} NvmlState;

typedef struct {
    void *library, *device;
} Nvml;

/* `library` is "libnvidia-ml.so.1". The other calls are safe even if it or the GPU is missing. */
Nvml nvml_open(const char *library, const char *pci_bus_id);
void nvml_close(Nvml *nvml);

/* The caller has the GPU open and keeps it busy, since an idle one lowers its clocks and link. */
NvmlState nvml_read_state(const Nvml *nvml);

bool describe_nvml_state(const NvmlState *nvml_state, Pairs *pairs, Error *error);
