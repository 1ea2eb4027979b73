/* Picks out the waits on the chain that leads to a device's last operation. */
#pragma once

#include "explain/overview.h"

enum { MAX_LINKS = 200, LONGEST_LINKS = 5 };

typedef struct {
    const Wait *links[MAX_LINKS];
    int count;
    size_t total; /* with those that found no room */
} Chain;

/* The first that begin in the window, in order. */
Chain chain_in_order(const Overview *overview, const Device *device, Window window);

/* The longest of the whole trace that are not healthy, longest first. */
Chain chain_longest(const Device *device);
