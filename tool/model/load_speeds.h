/* How fast loads run together (docs/scheduling.md). It knows nothing of blocks or of time. */
#pragma once

#include "profile.h"

/* One kind of load on one SM. */
typedef struct {
    double warps, dealt_warps; /* the second is for the caller */
    int64_t oldest; /* the lowest number among its blocks, which count up as they start */
    double share;   /* the result: what it gets of its `per_s` */
} SmLoad;

typedef struct {
    SmLoad kinds[LOAD_KINDS];
    /* The rest is scratch space. `left` is what each other kind leaves of a kind's speed. */
    double left[LOAD_KINDS][LOAD_KINDS], speed[LOAD_KINDS];
} SmLoads;

/* As a LoadProfile's `beside`, but for L2 and DRAM as the part of their warps that
 * still counts: enough warps make up for being held back. */
typedef struct {
    double speeds[LOAD_KINDS][2][2][LOAD_KINDS];
} PairSpeeds;

PairSpeeds pair_speeds(const Profile *profile);

/* Between the figures for few warps and for many, by the warps of the older of the two. */
double by_older_warps(double few, double many, double warps);

/* Sets each `share`, for all of the GPU's SMs. */
void find_shares(const Profile *profile, const PairSpeeds *pairs, SmLoads *sms);
