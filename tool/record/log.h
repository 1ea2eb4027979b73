/* The log that the injected library writes, one for each process, and `streamscope record` reads.
 * It lasts only as long as the command, so both sides are of one build. */
#pragma once

#include "trace.h"

#define LOG_FOLDER_VARIABLE "STREAMSCOPE_RECORD_FOLDER"

enum { MAX_LOGGED_TEXT = 1 << 16 };

typedef enum {
    LOG_NAME = 1, /* the next name's text follows. An entry's `name` counts these from 0 */
    LOG_CALL,
    LOG_WORK,
    LOG_ABOUT,   /* the stream or event that a call was about */
    LOG_STREAM,  /* its type is in `detail` */
    LOG_GPU,     /* a Gpu follows */
    LOG_SETTING, /* NAME=VALUE follows */
    LOG_PROBLEM, /* a sentence follows */
    LOG_DROPPED, /* `count` records found no room */
    LOG_END,     /* all was flushed */
} LogKind;

typedef struct {
    int64_t start_ns, end_ns;
    int64_t count; /* of blocks, bytes or records */
    uint32_t process, thread, correlation;
    uint32_t device, context, stream, event, queue; /* NOT_LOGGED where they do not apply */
    int32_t threads, registers, shared_bytes, priority;
    uint32_t name;
    uint32_t extra_bytes;              /* that follow this entry */
    uint8_t kind;                      /* a LogKind */
    uint8_t work, detail, host_memory; /* an OpKind; a CopyDirection or StreamType; a HostMemory */
} LogEntry;

#define NOT_LOGGED UINT32_MAX

/* Makes one trace of all the logs, whose warnings say what is missing. It fills a zeroed trace.
 * `processes` is how many used CUDA. */
bool read_logs(const char *folder, Trace *trace, int *processes, Error *error);
