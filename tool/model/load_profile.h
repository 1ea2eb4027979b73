/* What kernel_interference found of each load, as the model reads it from a profile. */
#pragma once

#include "load_kinds.h"
#include "pairs.h"
#include "text.h"

typedef struct {
    double per_s;                /* multiply-adds or bytes, at its best */
    double by_warps[WARP_STEPS]; /* its share of that with 1, 2, 4 and so on warps on each SM */
    double sm_share;             /* the most that one SM gets, where a quarter of them run it */
    /* Its speed while another kind runs on the same SMs: if it started first or second, with
     * FEW_WARPS or MANY_WARPS each, by that kind. */
    double beside[2][2][LOAD_KINDS];
} LoadProfile;

/* Returns "", or the key that is missing or invalid. */
Text load_profile_read(LoadProfile *load, LoadKind kind, const Pairs *pairs);

/* Its share of per_s with so many warps on each SM, and the reverse. */
double share_with_warps(const LoadProfile *load, double warps);
double warps_for_share(const LoadProfile *load, double share);
