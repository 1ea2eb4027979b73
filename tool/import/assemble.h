/* Makes a trace from a profiler's records, which may come in any order.
 *
 * Start from `Assembler assembler = {.trace = &trace}` with an empty trace, feed it, call
 * assemble_finish once, and then assembler_free, which is also safe after a failure. Names are
 * copied. What a source does not know is UNKNOWN. The caller sets the trace's `source`.
 *
 * Records that were left out, and anything else that makes the metrics doubtful, become the
 * trace's warnings (trace_warn). */
#pragma once

#include "id_map.h"
#include "machine.h"
#include "trace.h"

/* A call of the runtime or driver API. Its name may have suffixes such as _v7000 and _ptsz. */
typedef struct {
    const char *name;
    int64_t process, thread, correlation;
    int64_t start_ns, end_ns;
} HostCall;

/* What the call with this correlation was about: a sync, an event's record, a wait for an event,
 * a host function or a graph launch. Start from sync_record. */
typedef struct {
    int64_t process, correlation;
    int64_t device, context, stream;
    int64_t event;
    /* In place of `event`: the call that recorded it, and that call's stream. */
    int64_t record_correlation, record_stream;
    /* In place of `stream`: a call whose work was in the same one. */
    int64_t neighbour_correlation;
} SyncRecord;

typedef struct {
    int64_t process, context, stream, priority;
    uint8_t type; /* StreamType, or 0 */
} StreamRecord;

typedef struct {
    int64_t device;
    Gpu gpu; /* 0 for a limit that is not known */
} GpuRecord;

typedef struct {
    Trace *trace;
    struct CallRecord *calls;
    struct CallKey *keys; /* for find_call */
    struct NameInfo *names;
    SyncRecord *syncs;
    StreamRecord *streams;
    GpuRecord *gpus;
    size_t call_count, key_count, sync_count, stream_count, gpu_count;
    size_t call_capacity, name_capacity, sync_capacity, stream_capacity, gpu_capacity;
    IdMap name_numbers;
    size_t incomplete;        /* records without proper times. A source may add those it drops */
    size_t nodeless_graphs;   /* launches without nodes, known after assemble_finish */
    size_t whole_graphs;      /* that the source saw run as a whole */
    const char *graph_advice; /* how to get the nodes, for the warning about those, or NULL */
} Assembler;

SyncRecord sync_record(int64_t process, int64_t correlation);

bool assemble_call(Assembler *assembler, const HostCall *call, Error *error);

/* A kernel, copy or memset from op_of_kind, with its GPU times and correlation. A kernel's name
 * may be mangled. Work without a process gets that of the calls. */
bool assemble_work(Assembler *assembler, const Op *work, Error *error);

bool assemble_sync(Assembler *assembler, const SyncRecord *sync, Error *error);
bool assemble_stream(Assembler *assembler, const StreamRecord *stream, Error *error);

/* The trace describes the GPU of the devices that have work. Limits that follow from the compute
 * capability are filled in. */
bool assemble_gpu(Assembler *assembler, const GpuRecord *gpu, Error *error);

bool assemble_finish(Assembler *assembler, Error *error);
void assembler_free(Assembler *assembler);
