/* What is due to happen, earliest first, and in the order of adding where times are equal.
 * Start from a zeroed EventQueue, and free its items at the end. */
#pragma once

#include "base.h"

typedef struct Simulation Simulation;
typedef void (*EventHandler)(Simulation *sim, int who);

typedef struct {
    int64_t at_ns;
    EventHandler handler;
    int who;
    uint32_t serial; /* event_queue_add sets it */
} SimEvent;

/* A binary heap. */
typedef struct {
    SimEvent *items;
    size_t count, capacity;
    uint32_t serial;
} EventQueue;

/* By time and then by serial, which may wrap. Branches here would be mispredicted half the time. */
static inline bool is_before(const SimEvent *a, const SimEvent *b) {
    return a->at_ns < b->at_ns + (a->serial - b->serial > INT32_MAX);
}

/* Puts it into the free place `i`, or as far above that as it belongs. */
static inline void sift_up(SimEvent *items, size_t i, SimEvent event) {
    for (; i > 0 && is_before(&event, &items[(i - 1) / 2]); i = (i - 1) / 2)
        items[i] = items[(i - 1) / 2];
    items[i] = event;
}

/* False if memory runs out. */
static inline bool event_queue_add(EventQueue *events, SimEvent added) {
    if (events->count == events->capacity &&
        !RESERVE(events->items, events->capacity, events->count + 1))
        return false;
    added.serial = events->serial++;
    sift_up(events->items, events->count++, added);
    return true;
}

/* There is one at least. */
static inline SimEvent event_queue_take(EventQueue *events) {
    SimEvent *items = events->items;
    SimEvent next = items[0];
    size_t count = --events->count;
    size_t i = 0;
    for (size_t child = 1; child < count; child = 2 * i + 1) {
        child += child + 1 < count && is_before(&items[child + 1], &items[child]);
        items[i] = items[child];
        i = child;
    }
    sift_up(items, i, items[count]);
    return next;
}
