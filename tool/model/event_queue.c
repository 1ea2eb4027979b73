#include "event_queue.h"

/* By time and then by serial. Branches here would be mispredicted half of the time. */
static bool is_before(const SimEvent *a, const SimEvent *b) {
    return a->at_ns < b->at_ns + (a->serial < b->serial);
}

static bool heap_add(EventQueue *events, SimEvent added) {
    if (!RESERVE(events->items, events->capacity, events->count + 1))
        return false;
    SimEvent *items = events->items;
    size_t i = events->count++;
    for (; i > 0 && is_before(&added, &items[(i - 1) / 2]); i = (i - 1) / 2)
        items[i] = items[(i - 1) / 2];
    items[i] = added;
    return true;
}

static SimEvent heap_take(EventQueue *events) {
    SimEvent *items = events->items;
    SimEvent next = items[0];
    SimEvent moved = items[--events->count];
    size_t i = 0;
    for (size_t child = 1; child < events->count; child = 2 * i + 1) {
        child += child + 1 < events->count && is_before(&items[child + 1], &items[child]);
        if (!is_before(&items[child], &moved))
            break;
        items[i] = items[child];
        i = child;
    }
    items[i] = moved;
    return next;
}

bool event_queue_add(EventQueue *events, int64_t at_ns, EventHandler handler, int who) {
    SimEvent added = {at_ns, events->serial++, handler, who};
    size_t first = events->first;
    if (events->end - first == RING_PLACES)
        return heap_add(events, added);
    SimEvent *ring = events->ring;
    size_t i = events->end++;
    for (; i > first && at_ns < ring[(i - 1) % RING_PLACES].at_ns; i--)
        ring[i % RING_PLACES] = ring[(i - 1) % RING_PLACES];
    ring[i % RING_PLACES] = added;
    return true;
}

bool event_queue_take(EventQueue *events, SimEvent *next) {
    const SimEvent *in_ring =
        events->first < events->end ? &events->ring[events->first % RING_PLACES] : NULL;
    if (events->count > 0 && (!in_ring || is_before(&events->items[0], in_ring))) {
        *next = heap_take(events);
        return true;
    }
    if (in_ring) {
        *next = *in_ring;
        events->first++;
    }
    return in_ring != NULL;
}
