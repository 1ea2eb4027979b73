#include "tracks.h"

#include <stdlib.h>

/* Only so many tracks are used again, which keeps the search short. */
enum { REUSED_LEVELS = 256 };

static int by_owner_then_start(const void *left, const void *right) {
    const Slice *a = left;
    const Slice *b = right;
    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void tracks_deal(Slice *slices, size_t count) {
    int64_t free_at[REUSED_LEVELS] = {0};
    int32_t levels = 0;
    qsort(slices, count, sizeof *slices, by_owner_then_start);
    for (Slice *slice = slices; slice < slices + count; slice++) {
        if (slice > slices && slice->owner != slice[-1].owner)
            levels = 0;
        int32_t level = 0;
        while (level < MIN(levels, REUSED_LEVELS) && free_at[level] > slice->start_ns)
            level++;
        if (level < REUSED_LEVELS) /* one of no length still holds its moment, for the arrows */
            free_at[level] = MAX(slice->end_ns, slice->start_ns + 1);
        else
            level = levels;
        levels = MAX(levels, level + 1);
        slice->level = level;
    }
}
