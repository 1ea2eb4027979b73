/* What is due to happen, earliest first, and in the order of adding where times are equal.
 * Start from a zeroed EventQueue, and free its items at the end. */
#pragma once

#include "base.h"

typedef struct Simulation Simulation;
typedef void (*EventHandler)(Simulation *sim, int who);

typedef struct {
    int64_t at_ns, serial;
    EventHandler handler;
    int who;
} SimEvent;

enum { RING_PLACES = 128 };

/* Few things are due at a time, and a new one is mostly among the last. A sorted ring is quickest
 * for that, and a binary heap takes what the ring has no place for. With the heap alone,
 * `predict` takes a tenth longer on many grids. */
typedef struct {
    SimEvent ring[RING_PLACES];
    size_t first, end; /* they only grow, and wrap when used */
    SimEvent *items;
    size_t count, capacity;
    int64_t serial;
} EventQueue;

/* False if memory runs out. */
bool event_queue_add(EventQueue *events, int64_t at_ns, EventHandler handler, int who);
bool event_queue_take(EventQueue *events, SimEvent *next); /* false if it is empty */
