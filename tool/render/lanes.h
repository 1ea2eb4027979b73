/* Sorts a trace's rows into tracks, and gives the tracks of one device the lanes of its timeline.
 * Tracks are made once for all devices, so that a device costs only as much as its own rows.
 * Each borrows what it is made from, and owns its arrays until it is freed, even after a failure.
 */
#pragma once

#include "explain/overview.h"
#include "id_map.h"

enum { NO_TRACK = -1, ON_HOST = -1, NO_LANE = -1, MAX_HOST_LANES = 8 };

/* A host thread with a call in the window, or a stream with work on one device. */
typedef struct {
    int device; /* as an index into Overview.devices, or ON_HOST */
    int64_t process, id;
    const char *name; /* from a stream's creation, or NULL */
    int32_t rank;     /* from 1, by what comes first in the window. 0 if it has nothing there */
    bool ends_last;   /* the chain of waits leads to it, so it matters however little it does */
    double busy_ns;
} Track;

typedef struct {
    const Overview *overview;
    Window window;
    IdMap ids; /* its count is that of the items */
    Track *items;
    size_t capacity;
    int32_t last_rank;
    int32_t *of_call, *of_work; /* by row: the track of its call, and that of its work and waits */
    int32_t first_row[MAX_DEVICES], *next_row; /* each device's work, in order, up to NO_ROW */
} Tracks;

/* With `adopt`, a host function that names no device goes with the first, and otherwise nowhere. */
bool tracks_make(Tracks *tracks, const Overview *overview, Window window, bool adopt, Error *error);
void tracks_free(Tracks *tracks);
Text stream_name(const Track *stream);

typedef struct {
    char name[96];
    bool shared;
} Lane;

/* The device's host threads and then its streams, each by id. Only those with something in the
 * window get a lane, and if they are too many the least busy share one. */
typedef struct {
    const Tracks *tracks;
    const Device *device;
    int32_t first_row;
    Lane *items;
    int count, host_count;
    int *of_track;
} Lanes;

bool lanes_make(Lanes *lanes, const Tracks *tracks, int device, int max_streams, Error *error);
void lanes_free(Lanes *lanes);
int lane_of_work(const Lanes *lanes, int32_t row); /* even if the work is outside the window */

/* Each gives the lane and the part that is in the window, or NO_LANE if there is none to draw. */
int lanes_call(const Lanes *lanes, int32_t row, Window *part);
int lanes_work(const Lanes *lanes, int32_t row, Window *part);
int lanes_wait(const Lanes *lanes, const Wait *wait, Window *part);
