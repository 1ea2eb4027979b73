/* A trace describes one GPU, and a profiler lists all that the host has. */
#include "assembly.h"

#include <stdlib.h>
#include <string.h>

/* As in the toolkit's cuda_occupancy.h. 0 for a generation that is not there. */
static int blocks_per_sm(int major, int minor) {
    static const struct {
        int major, minor, blocks; /* a minor of -1 is any other */
    } known[] = {{3, -1, 16},  {5, -1, 32}, {6, -1, 32},  {7, 5, 16},  {7, -1, 32},
                 {8, 0, 32},   {8, 9, 24},  {8, -1, 16},  {9, -1, 32}, {10, 1, 24},
                 {10, -1, 32}, {11, 0, 24}, {11, -1, 32}, {12, -1, 24}};
    for (int k = 0; k < COUNT_OF(known); k++)
        if (known[k].major == major && (known[k].minor == minor || known[k].minor < 0))
            return known[k].blocks;
    return 0;
}

/* AMD's GPUs give themselves a compute capability too, but have warps of 64. */
static Gpu completed(Gpu gpu) {
    if (gpu.blocks_per_sm == 0 && gpu.warp_size == 32 && !strstr(gpu.name, "AMD"))
        gpu.blocks_per_sm = blocks_per_sm(gpu.major, gpu.minor);
    if (gpu.shared_bytes_reserved == 0 && gpu.major >= 8)
        gpu.shared_bytes_reserved = 1024;
    return gpu;
}

static bool describe_known(const Gpu *gpu, Pairs *meta, Error *error) {
    Pairs all = {0};
    bool ok = describe_gpu(gpu, &all, error);
    for (size_t i = 0; ok && i < all.count; i++) {
        const Pair *pair = &all.items[i];
        bool may_be_zero = gpu->major > 0 && strcmp(pair->key, "shared_bytes_reserved") == 0;
        if (may_be_zero || pair->value[strspn(pair->value, "0.")])
            ok = pairs_set(meta, pair->key, pair->value, error);
    }
    pairs_free(&all);
    return ok;
}

/* Where the GPUs differ, no limit holds for them all. */
static Gpu merged(const Gpu *first, const Gpu *second) {
    if (strcmp(first->name, second->name) == 0 && first->sm_count == second->sm_count)
        return *first;
    Gpu both = {0};
    bool is_named = strstr(first->name, second->name) != NULL;
    snprintf(both.name, sizeof both.name, "%.160s%s%.80s", first->name, is_named ? "" : " and ",
             is_named ? "" : second->name);
    return both;
}

bool describe_used_gpu(const Assembler *assembler, Error *error) {
    Trace *trace = assembler->trace;
    IdMap devices = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->op_count; i++)
        ok = id_map_add(&devices, (IdKey){{trace->ops[i].device}}) >= 0;
    Gpu gpu = {0};
    bool found = false;
    for (size_t c = 0; c < assembler->gpu_count; c++) {
        const GpuRecord *record = &assembler->gpus[c];
        if (id_map_find(&devices, (IdKey){{record->device}}) < 0)
            continue;
        gpu = found ? merged(&gpu, &record->gpu) : completed(record->gpu);
        found = true;
    }
    id_map_free(&devices);
    return ok ? describe_known(&gpu, &trace->meta, error) : OUT_OF_MEMORY(error);
}
