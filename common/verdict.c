#include "verdict.h"

#include <strings.h>

static const char *const names[VERDICT_COUNT] = {"confirmed", "not seen", "inconclusive",
                                                 "skipped"};

const char *verdict_name(Verdict verdict) {
    return names[verdict];
}

bool verdict_parse(const char *name, Verdict *verdict) {
    for (int v = 0; v < VERDICT_COUNT; v++) {
        if (strcasecmp(name, names[v]) == 0) {
            *verdict = (Verdict)v;
            return true;
        }
    }
    return false;
}

/* NaN fails both comparisons, so a metric that is missing is inconclusive. */
Verdict at_least(Spread measured, double limit) {
    if (measured.q1 >= limit)
        return CONFIRMED;
    return measured.q3 < limit ? NOT_SEEN : INCONCLUSIVE;
}

Verdict at_most(Spread measured, double limit) {
    return at_least((Spread){-measured.q3, -measured.median, -measured.q1}, -limit);
}

Verdict between(Spread measured, double low, double high) {
    return both(at_least(measured, low), at_most(measured, high));
}

Verdict both(Verdict a, Verdict b) {
    if (a == NOT_SEEN || b == NOT_SEEN)
        return NOT_SEEN;
    return MAX(a, b);
}

int64_t resolution_ns(int64_t tick_ns) {
    return 2 * tick_ns;
}

Verdict if_resolved(Verdict verdict, double length_ns, int64_t tick_ns) {
    return length_ns >= (double)resolution_ns(tick_ns) ? verdict : INCONCLUSIVE;
}
