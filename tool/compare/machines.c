#include "machines.h"

#include "render/machine_rows.h"

#include <math.h>
#include <string.h>

static const double clock_wander = 0.05;
static const char not_recorded[] = "not recorded";

Text machine_value(const Lineup *lineup, const char *key, size_t sweep) {
    const char *value = pairs_get(&lineup->sweeps[sweep].machine, key);
    if (starts_with(key, "CUDA_"))
        return text("%s", value[0] ? value : "not set");
    return value[0] && strcmp(value, "unknown") != 0 ? shown_value(key, value)
                                                     : text("%s", not_recorded);
}

Text machine_class(const Lineup *lineup, const char *key, size_t sweep) {
    double own = 0;
    double other = 0;
    if (strcmp(key, "sm_clock_mhz") == 0 &&
        parse_number(pairs_get(&lineup->sweeps[sweep].machine, key), &own))
        for (size_t s = 0; s < sweep; s++)
            if (parse_number(pairs_get(&lineup->sweeps[s].machine, key), &other) &&
                fabs(own - other) <= clock_wander * other)
                return machine_value(lineup, key, s);
    return machine_value(lineup, key, sweep);
}

static bool differs(const Lineup *lineup, const char *key) {
    Text first = {""};
    for (size_t s = 0; s < lineup->count; s++) {
        Text value = machine_class(lineup, key, s);
        if (strcmp(value.s, not_recorded) == 0)
            continue;
        if (first.s[0] && strcmp(first.s, value.s) != 0)
            return true;
        first = value;
    }
    return false;
}

bool machine_keys(const Lineup *lineup, Pairs *keys, Error *error) {
    Pairs all = {0};
    bool ok = true;
    for (size_t s = 0; ok && s < lineup->count; s++)
        ok = pairs_set_all(&all, &lineup->sweeps[s].machine, error);
    for (size_t i = 0; ok && i < all.count; i++) {
        const char *key = all.items[i].key;
        if (strcmp(key, "format_version") != 0)
            ok =
                pairs_set(keys, key,
                          strcmp(key, "date") != 0 && differs(lineup, key) ? "differs" : "", error);
    }
    pairs_free(&all);
    return ok;
}
