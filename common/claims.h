/* The checks and sentences in an experiment's table of findings, worked out from its samples.
 * Nothing here owns memory.
 *
 * A quantity is a metric or a key of the case, `other.` and one of the case that it is set against,
 * or two of those with " / " or " - " between. */
#pragma once

#include "cases.h"

typedef struct {
    const Results *results;
    const Case *own, *other; /* `other` may be NULL */
} CasePair;

/* `cases` is "FILTER", or "FILTER vs CHANGE" with the values in which the other case differs. */
bool case_pair_select(const Results *results, const char *cases, CasePair *pair, Error *error);

/* `check` is conditions with " and " between, each "QUANTITY >= X", "QUANTITY <= X" or
 * "QUANTITY in X to Y". In this order, it may also have:
 *
 *     "QUANTITY: " ahead            the value to report, in place of the first condition's
 *     " if the timer resolves Q"    inconclusive if that time is too short for the GPU's timer
 *     " unless CONDITIONS"          inconclusive, rather than not seen, if the medians meet them
 */
bool claim_check(CasePair pair, const char *check, Verdict *verdict, double *value, Error *error);

/* `pattern` with each {QUANTITY} replaced by its median, in the unit that its name ends in. */
bool claim_sentence(CasePair pair, const char *pattern, Text *sentence, Error *error);
