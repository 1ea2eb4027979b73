#include "load_speeds.h"

#include <math.h>

enum { ROUNDS = 4 };       /* in which three or more kinds settle on how they slow each other */
#define MIN_SPEED 0.004    /* a starved kernel still creeps on */
#define EVICTING_SHARE 0.3 /* of DRAM's bandwidth, from which another kind's lines all leave L2 */
#define EVICTED_TIME 0.75  /* of a DRAM step, which a step of L2 reads then takes */
#define SM_HEADROOM 1.5    /* over sm_share, for which neighbouring SMs were busy too */

static double clamped(double value) {
    return fmin(fmax(value, 0), 1);
}

static bool reads_memory(int kind) {
    return kind == LOAD_L2 || kind == LOAD_DRAM;
}

static double as_part_of_warps(const LoadProfile *load, double speed, double warps) {
    double share = speed * share_with_warps(load, warps);
    return speed < 1 ? fmin(warps_for_share(load, share) / warps, 1) : 1;
}

PairSpeeds pair_speeds(const Profile *profile) {
    PairSpeeds pairs = {0};
    for (int k = LOAD_FP32; k < LOAD_KINDS; k++) {
        const LoadProfile *load = &profile->loads[k];
        for (int n = 0; load->per_s > 0 && n < 4 * LOAD_KINDS; n++) {
            int second = n % 2;
            int many = n / 2 % 2;
            double speed = fmax(load->beside[second][many][n / 4], MIN_SPEED);
            if (reads_memory(k))
                speed = as_part_of_warps(load, speed, many ? MANY_WARPS : FEW_WARPS);
            pairs.speeds[k][second][many][n / 4] = speed;
        }
    }
    return pairs;
}

/* Twice the few warps already act as the many do. */
double by_older_warps(double few, double many, double warps) {
    return few + clamped(warps / (double)FEW_WARPS - 1) * (many - few);
}

/* ---- Within an SM ---- */

/* How hard a kind works its SM, from 0 to 1, were it not for the kind that it is set against. */
static double activity(const Profile *profile, const SmLoads *sm, int kind, int against) {
    if (kind == LOAD_HOST) /* however few its writes, they wait in the SM */
        return sm->speed[kind] / sm->left[kind][against];
    return clamped(sm->kinds[kind].share * profile->gpu.sm_count / sm->left[kind][against] /
                   share_with_warps(&profile->loads[kind], FEW_WARPS));
}

/* How much of a measured pair's effect there is, from 0 to 1. Two pipes' kernels get in each
 * other's way as far as they need more than one SM between them. */
static double clash_of(int kind, double demand, int other, double busy) {
    if (kind >= LOAD_L2)
        return clamped(2 * busy - 1);
    return clamped(reads_memory(other) ? demand * busy : demand + busy - 1);
}

static void hold_back(const Profile *profile, const PairSpeeds *pairs, SmLoads *sm, int kind) {
    const SmLoad *own = &sm->kinds[kind];
    double demand = share_with_warps(&profile->loads[kind], own->warps);
    sm->speed[kind] = 1;
    for (int other = LOAD_FP32; other < LOAD_KINDS; other++) {
        if (other == kind || sm->kinds[other].warps == 0 || (kind >= LOAD_L2 && other >= LOAD_L2))
            continue;
        bool second = own->oldest > sm->kinds[other].oldest;
        double speed = by_older_warps(pairs->speeds[kind][second][0][other],
                                      pairs->speeds[kind][second][1][other],
                                      sm->kinds[second ? other : kind].warps);
        double clash = clash_of(kind, demand, other, activity(profile, sm, other, kind));
        sm->left[kind][other] = 1 - (1 - speed) * clash;
        sm->speed[kind] *= sm->left[kind][other];
    }
    if (kind < LOAD_L2)
        sm->kinds[kind].share = demand * sm->speed[kind] / profile->gpu.sm_count;
}

/* ---- Across the GPU ---- */

/* Of each kind that all SMs share: the warps of an average SM that are not held back, and all. */
typedef struct {
    double active[LOAD_KINDS], all[LOAD_KINDS];
} MeanWarps;

/* Outside an SM it does not matter which kernel came first. */
static double speed_beside(const LoadProfile *load, int other) {
    return fmax((load->beside[0][1][other] + load->beside[1][1][other]) / 2, MIN_SPEED);
}

/* The time of one warp's step, in seconds per byte, with so many warps on an average SM. */
static double step_time(const LoadProfile *load, double warps) {
    return load->per_s > 0 && warps > 0 ? warps / share_with_warps(load, warps) / load->per_s : 0;
}

/* Reads of both kinds pass through L2. What DRAM sends evicts the lines of the other kind, whose
 * warps then wait for DRAM too. */
static void time_reads(const Profile *profile, const MeanWarps *warps, double times[LOAD_KINDS]) {
    const LoadProfile *dram = &profile->loads[LOAD_DRAM];
    double from_l2 = warps->active[LOAD_L2];
    double from_dram = warps->active[LOAD_DRAM];
    double evicted = clamped(share_with_warps(dram, from_dram) / EVICTING_SHARE);
    double misses = evicted * (1 / speed_beside(dram, LOAD_L2) - 1);
    double in_l2 = from_l2 > 0 ? step_time(&profile->loads[LOAD_L2], from_l2 + from_dram) : 0;
    times[LOAD_DRAM] = fmax(step_time(dram, from_dram + misses * from_l2), in_l2);
    times[LOAD_L2] = in_l2 + evicted * fmax(EVICTED_TIME * times[LOAD_DRAM] - in_l2, 0);
}

static double reading_warps(const SmLoads *sm) {
    return sm->kinds[LOAD_L2].warps * sm->speed[LOAD_L2] +
           sm->kinds[LOAD_DRAM].warps * sm->speed[LOAD_DRAM];
}

/* While reads only wait for their own latency, each warp gets the same. As far as they queue, each
 * group of SMs does, so that the SMs of a smaller group get more. This is a warp's weight. */
static double weight_of(const Profile *profile, const SmLoads *sms, int s, double queueing) {
    int64_t fast = profile->fast_memory_sms;
    bool is_fast = (s + 1) * fast / profile->gpu.sm_count > s * fast / profile->gpu.sm_count;
    double warps = reading_warps(&sms[s]);
    double own = is_fast ? (double)profile->fast_memory_percent / 100 : 1;
    return warps > 0 ? pow(own / warps, queueing) : 0;
}

static double host_speed(const MeanWarps *warps) {
    return warps->all[LOAD_HOST] > 0 ? warps->active[LOAD_HOST] / warps->all[LOAD_HOST] : 0;
}

static void share_reads(const Profile *profile, const MeanWarps *warps, SmLoads *sms) {
    int count = profile->gpu.sm_count;
    double times[LOAD_KINDS] = {0};
    time_reads(profile, warps, times);
    int slower = warps->active[LOAD_DRAM] > 0 ? LOAD_DRAM : LOAD_L2;
    double queueing = clamped(1 - step_time(&profile->loads[slower], 1) / times[slower]);
    double weights[MAX_SMS];
    double mean_weight = 0;
    for (int s = 0; s < count; s++) {
        weights[s] = weight_of(profile, sms, s, queueing);
        mean_weight += weights[s] * reading_warps(&sms[s]) / count /
                       (warps->active[LOAD_L2] + warps->active[LOAD_DRAM]);
    }
    for (int k = LOAD_L2; k <= LOAD_DRAM; k++) {
        const LoadProfile *load = &profile->loads[k];
        double left = 1 - (1 - speed_beside(load, LOAD_HOST)) * host_speed(warps);
        double shortest = step_time(load, 1);
        for (int s = 0; s < count; s++) {
            SmLoad *own = &sms[s].kinds[k];
            if (own->warps == 0)
                continue;
            double time = fmax(times[k] * mean_weight / weights[s], shortest);
            double share = own->warps * sms[s].speed[k] / time / load->per_s / count;
            own->share = left * fmin(share, SM_HEADROOM * load->sm_share);
        }
    }
}

/* A few warps fill the bus to the host, and each SM that writes gets the same part of it. */
static void share_memory(const Profile *profile, SmLoads *sms) {
    int count = profile->gpu.sm_count;
    int writing = 0;
    MeanWarps warps = {0};
    for (const SmLoads *sm = sms; sm < sms + count; sm++) {
        writing += sm->kinds[LOAD_HOST].warps > 0;
        for (int k = LOAD_L2; k < LOAD_KINDS; k++) {
            warps.active[k] += sm->kinds[k].warps * sm->speed[k] / count;
            warps.all[k] += sm->kinds[k].warps / count;
        }
    }
    if (warps.all[LOAD_L2] + warps.all[LOAD_DRAM] > 0)
        share_reads(profile, &warps, sms);
    for (SmLoads *sm = sms; writing > 0 && sm < sms + count; sm++)
        if (sm->kinds[LOAD_HOST].warps > 0)
            sm->kinds[LOAD_HOST].share = sm->speed[LOAD_HOST] / writing;
}

/* As if each kind were alone. Returns whether there are several. */
static bool start_unhindered(const Profile *profile, SmLoads *sm) {
    int kinds = 0;
    for (int k = LOAD_FP32; k < LOAD_KINDS; k++) {
        sm->speed[k] = 1;
        if (sm->kinds[k].warps == 0)
            continue;
        kinds++;
        sm->kinds[k].share =
            share_with_warps(&profile->loads[k], sm->kinds[k].warps) / profile->gpu.sm_count;
        for (int other = LOAD_FP32; other < LOAD_KINDS; other++)
            sm->left[k][other] = 1;
    }
    return kinds > 1;
}

void find_shares(const Profile *profile, const PairSpeeds *pairs, SmLoads *sms) {
    const SmLoads *end = sms + profile->gpu.sm_count;
    bool is_mixed = false;
    for (SmLoads *sm = sms; sm < end; sm++)
        is_mixed |= start_unhindered(profile, sm);
    share_memory(profile, sms);
    for (int round = 0; is_mixed && round < ROUNDS; round++) {
        for (SmLoads *sm = sms; sm < end; sm++)
            for (int k = LOAD_FP32; k < LOAD_KINDS; k++)
                if (sm->kinds[k].warps > 0)
                    hold_back(profile, pairs, sm, k);
        share_memory(profile, sms);
    }
}
