/* What the timing helper notes during a timeline, and its translation into a trace.
 * Only timeline.cu and calls.cu use this. */
#pragma once

#include "clock.h"
#include "plain_c.h"
#include "probe.cuh"

/* One cache line, since it is written on the launch path. */
typedef struct {
    int64_t start_ns, end_ns; /* in host_ticks, until the timeline ends */
    const char *name;
    const void *subject; /* a launch's kernel, a copy's host memory, or a call's event */
    cudaStream_t stream;
    int64_t size; /* a launch's blocks, a copy's bytes, or a graph's captured calls */
    int place;    /* the first of those timestamps or calls, or its copy_ends or callbacks entry */
    int thread;
    cudaError_t status;
    uint8_t kind;   /* OP_NONE if the name tells it */
    uint8_t detail; /* a copy's CopyDirection, or a launch's LaunchMode */
    bool has_stream;
} TimelineCall;

typedef struct {
    int64_t length_ns, start_ns, end_ns;
} HostFunction;

typedef struct {
    const Gpu *gpu;
    int device;
    TimelineCall *calls, *graph; /* `graph` has the calls that were captured */
    int call_count, graph_count;
    BlockTimestamps *timestamps; /* the host's copy */
    int timestamp_count;
    bool without_blocks;
    cudaEvent_t *copy_ends;
    int copy_count;
    HostFunction *callbacks;
    int callback_count;
    Alignment alignment;
    EventAnchor anchor; /* only if there are copies */
} CallLog;

bool calls_to_trace(const CallLog *log, Trace *trace, Error *error);
