#include "load_profile.h"

#include "decimal.h"

#include <math.h>

Text load_profile_read(LoadProfile *load, LoadKind kind, const Pairs *pairs) {
    const struct {
        const char *ending;
        double *values;
        int count;
        double min, max;
    } lists[] = {
        {"per_s", &load->per_s, 1, 1e6, 1e18},
        {"by_warps", load->by_warps, WARP_STEPS, 1e-4, 1},
        {"sm_share", &load->sm_share, 1, 1e-5, 1},
        {"first_8", load->beside[0][0] + LOAD_FP32, LOAD_KINDS - 1, 0, 1},
        {"second_8", load->beside[1][0] + LOAD_FP32, LOAD_KINDS - 1, 0, 1},
        {"first_32", load->beside[0][1] + LOAD_FP32, LOAD_KINDS - 1, 0, 1},
        {"second_32", load->beside[1][1] + LOAD_FP32, LOAD_KINDS - 1, 0, 1},
    };
    for (int l = 0; l < COUNT_OF(lists); l++) {
        Text key = text("%s_%s", load_words[kind], lists[l].ending);
        const char *cell = pairs_get(pairs, key.s);
        bool ok = !word_of(cell, lists[l].count).s[0];
        for (double *value = lists[l].values; ok && value < lists[l].values + lists[l].count;
             value++)
            ok = parse_number(word_of(cell, (int)(value - lists[l].values)).s, value) &&
                 *value >= lists[l].min && *value <= lists[l].max;
        if (!ok)
            return key;
    }
    for (int step = 1; step < WARP_STEPS; step++) /* a dip is noise */
        load->by_warps[step] = fmax(load->by_warps[step], load->by_warps[step - 1]);
    return text("%s", "");
}

/* Between two steps it is the time of a warp's step that grows evenly: warps over share. */
double share_with_warps(const LoadProfile *load, double warps) {
    int step = 0;
    while (step + 1 < WARP_STEPS && warps > 2 << step)
        step++;
    if (warps <= 1 || step + 1 == WARP_STEPS)
        return load->by_warps[step] * fmin(warps, 1);
    double low = 1 << step;
    double low_time = low / load->by_warps[step];
    double high_time = 2 * low / load->by_warps[step + 1];
    return warps / (low_time + (high_time - low_time) * (warps - low) / low);
}

double warps_for_share(const LoadProfile *load, double share) {
    double low = 0;
    double high = 1 << (WARP_STEPS - 1);
    for (int halvings = 0; halvings < 20; halvings++) {
        double middle = (low + high) / 2;
        if (share_with_warps(load, middle) < share)
            low = middle;
        else
            high = middle;
    }
    return high;
}
