#include "align.h"

#include <math.h>

Bracket bracket_of_trip(int64_t asked_ns, int64_t gpu_ns, int64_t answered_ns, int64_t tick_ns) {
    return (Bracket){gpu_ns - answered_ns, gpu_ns + tick_ns - asked_ns, gpu_ns};
}

Bracket bracket_narrow(Bracket earlier, Bracket later) {
    Bracket shared = {MAX(earlier.low, later.low), MIN(earlier.high, later.high), later.gpu_ns};
    return shared.low <= shared.high ? shared : later;
}

static int64_t half_width(Bracket bracket) {
    return (bracket.high - bracket.low + 1) / 2;
}

static int64_t middle(Bracket bracket) {
    return bracket.low + half_width(bracket);
}

/* GPU times are near 2^60, beyond a double's 53 bits, so only differences become doubles. */
int64_t align_to_host(const Alignment *alignment, int64_t gpu_ns) {
    int64_t length = alignment->after.gpu_ns - alignment->before.gpu_ns;
    int64_t drift = middle(alignment->after) - middle(alignment->before);
    double share = length > 0 ? (double)(gpu_ns - alignment->before.gpu_ns) / (double)length : 0;
    return gpu_ns - middle(alignment->before) - llround(share * (double)drift);
}

int64_t align_uncertainty_ns(const Alignment *alignment) {
    return MAX(half_width(alignment->before), half_width(alignment->after));
}
