/* Deals slices out to tracks. Perfetto wants the slices of a track to nest, so those of one thread
 * or stream that overlap go on to further tracks. */
#pragma once

#include "base.h"

typedef struct {
    int64_t start_ns, end_ns;
    int32_t owner; /* its thread or stream */
    int32_t item;  /* what it stands for, which is the caller's business */
    int32_t level; /* which of its owner's tracks it is on, from 0 */
} Slice;

/* Sorts the slices by owner and start, and fills in their levels. A level is first used after
 * all the lower ones of its owner. */
void tracks_deal(Slice *slices, size_t count);
