/* Verdicts computed from measured spreads. A claim is decided only when both quartiles lie on
 * one side of its limit, so noise gives "inconclusive" and not a coin toss. */
#pragma once

#include "stats.h"

typedef enum { CONFIRMED, NOT_SEEN, INCONCLUSIVE, SKIPPED, VERDICT_COUNT } Verdict;

const char *verdict_name(Verdict verdict);
bool verdict_parse(const char *name, Verdict *verdict);

Verdict at_least(Spread measured, double limit);
Verdict at_most(Spread measured, double limit);
Verdict between(Spread measured, double low, double high);

/* Confirmed if both are, and not seen if either is. */
Verdict both(Verdict a, Verdict b);

/* The shortest time that a timer with this tick can vouch for: each of two timestamps may be a tick
 * early. */
int64_t resolution_ns(int64_t tick_ns);

/* For a claim about something `length_ns` long: inconclusive if the timer cannot resolve that. */
Verdict if_resolved(Verdict verdict, double length_ns, int64_t tick_ns);
