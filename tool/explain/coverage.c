#include "coverage.h"

#include <stdlib.h>

bool coverage_add(Coverage *coverage, int64_t from_ns, int64_t to_ns) {
    if (coverage->count == 0 || from_ns > coverage->end_ns) {
        int64_t sum_ns = coverage->count > 0 ? coverage->items[coverage->count - 1].sum_ns : 0;
        if (!APPEND(coverage->items, coverage->count, coverage->capacity,
                    (CoveredInterval){from_ns, sum_ns}))
            return false;
        coverage->end_ns = from_ns;
    }
    coverage->items[coverage->count - 1].sum_ns += MAX(to_ns - coverage->end_ns, 0);
    coverage->end_ns = MAX(coverage->end_ns, to_ns);
    return true;
}

static int64_t covered_until_ns(const Coverage *coverage, int64_t at_ns) {
    size_t low = 0;
    for (size_t high = coverage->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (coverage->items[middle].from_ns <= at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    const CoveredInterval *last = &coverage->items[low - 1];
    int64_t before_ns = low > 1 ? last[-1].sum_ns : 0;
    return before_ns + MIN(at_ns - last->from_ns, last->sum_ns - before_ns);
}

int64_t covered_ns(const Coverage *coverage, int64_t from_ns, int64_t to_ns) {
    return to_ns > from_ns ? covered_until_ns(coverage, to_ns) - covered_until_ns(coverage, from_ns)
                           : 0;
}

void coverage_free(Coverage *coverage) {
    free(coverage->items);
    *coverage = (Coverage){0};
}
