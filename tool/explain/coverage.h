/* A union of intervals, which says quickly how much of any time it covers. Start from a zeroed
 * Coverage, which owns its array until coverage_free. */
#pragma once

#include "base.h"

typedef struct {
    int64_t from_ns;
    int64_t sum_ns; /* of the intervals up to this one's end */
} CoveredInterval;

typedef struct {
    CoveredInterval *items;
    size_t count, capacity;
    int64_t end_ns; /* of the last */
} Coverage;

/* In the order of their starts. False when memory runs out. */
bool coverage_add(Coverage *coverage, int64_t from_ns, int64_t to_ns);
int64_t covered_ns(const Coverage *coverage, int64_t from_ns, int64_t to_ns);
void coverage_free(Coverage *coverage);
