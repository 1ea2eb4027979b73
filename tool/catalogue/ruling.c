#include "ruling.h"

#include <strings.h>

static Verdict is_slower(const Case *broken, const Case *fixed, double least, int64_t tick_ns) {
    Spread base = case_spread(fixed, SPAN);
    return if_resolved(at_least(ratio(case_spread(broken, SPAN), base), least),
                       (least - 1) * base.q1, tick_ns);
}

Outcome outcome_of(const Behaviour *behaviour, const Case *broken, const Case *fixed,
                   const Gpu *gpu) {
    Verdict symptom = at_least(case_spread(broken, MET), 1);
    Verdict cure = at_least(case_spread(fixed, MET), 1);
    if (behaviour->slower > 0)
        symptom = both(symptom, is_slower(broken, fixed, behaviour->slower, gpu->tick_ns));
    if (gpu->launches_block || symptom == INCONCLUSIVE)
        return UNDECIDED;
    if (symptom == NOT_SEEN)
        return NOT_REPRODUCED;
    /* A control that shows the symptom too leaves open what brought it about. */
    if (behaviour->fields[CONTROL].s[0])
        return cure == CONFIRMED ? NO_FIX : UNDECIDED;
    if (cure == INCONCLUSIVE)
        return UNDECIDED;
    return cure == CONFIRMED ? CURED : NOT_CURED;
}
