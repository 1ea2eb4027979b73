/* The lanes of one device's timeline: its host threads, and then its streams, each by id. Only
 * those with something in the window get one, and if they are too many the least busy share one.
 * Lanes own their arrays until lanes_free, which is also safe after a failure. */
#pragma once

#include "explain/overview.h"
#include "ids.h"

enum { NO_LANE = -1, MAX_HOST_LANES = 8 };

typedef struct {
    char name[96];
    bool shared;
} Lane;

typedef struct {
    const Overview *overview;
    const Device *device;
    Window window;
    Lane *items;
    int count, host_count;
    int32_t *of_call, *of_work; /* by row: where its call goes, and its work and waits */
} Lanes;

bool lanes_make(Lanes *lanes, const Overview *overview, const Device *device, Window window,
                int most_streams, Error *error);
void lanes_free(Lanes *lanes);

/* The part of a row's call or work that is in the window. False if there is none to draw. */
bool lanes_call(const Lanes *lanes, size_t row, Window *part);
bool lanes_work(const Lanes *lanes, size_t row, Window *part);
bool lanes_wait(const Lanes *lanes, const Wait *wait, Window *part);

/* `given` is the name from the stream's creation, or NULL. */
Text stream_name(int64_t stream, const char *given);
