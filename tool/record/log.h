/* The log that the injected library writes, one for each process, and `streamscope record` reads.
 * It lasts only as long as the command, so both sides are of one build. */
#pragma once

#include "trace.h"

#define LOG_FOLDER_VARIABLE "STREAMSCOPE_RECORD_FOLDER"

enum { MAX_LOGGED_TEXT = 1 << 16 };

typedef enum {
    LOG_NAME = 1, /* the next name's text follows. An entry's `name` counts these from 0 */
    LOG_CALL,     /* `count` is its call site, or 0. A launch's `detail` is its LaunchMode */
    LOG_WORK,
    LOG_SAMPLE,      /* a time between two calls, which a thread spent at site `count` */
    LOG_PYTHON_SITE, /* the name of call site `count` follows */
    LOG_NATIVE_SITE, /* its stack follows, innermost first: a line "0xADDRESS FILE" for each frame
                      */
    LOG_RANGE_START, /* an NVTX range's name follows. Its end has the same `count` and `detail` */
    LOG_RANGE_END,
    LOG_ABOUT,  /* the stream that a call was about, and in `count` its event's handle or 0 */
    LOG_STREAM, /* its type is in `detail` */
    LOG_GREEN_CONTEXT, /* with `count` SMs */
    LOG_GPU,           /* a Gpu follows */
    LOG_SETTING,       /* NAME=VALUE follows */
    LOG_PROBLEM,       /* a sentence follows */
    LOG_DROPPED,       /* `count` records found no room */
    LOG_END,           /* all was flushed */
} LogKind;

/* The `detail` of a LOG_ABOUT whose event may now stand for a graph's node, or for real work. */
enum { CAPTURED_RECORD = 1 };

/* A range's `detail`. It says whether `count` is its domain or its own id. */
typedef enum { NVTX_PUSH_POP, NVTX_START_END } NvtxForm;

typedef struct {
    int64_t start_ns, end_ns;
    int64_t count; /* of blocks, bytes or records */
    uint32_t process, thread, correlation;
    uint32_t device, context, stream, queue; /* NOT_LOGGED where they do not apply */
    int32_t threads, registers, shared_bytes, priority;
    uint32_t name;
    uint32_t extra_bytes;      /* that follow this entry */
    uint8_t kind;              /* a LogKind */
    uint8_t work, host_memory; /* an OpKind; a HostMemory */
    uint8_t detail;            /* a CopyDirection, a LaunchMode or a StreamType */
} LogEntry;

#define NOT_LOGGED UINT32_MAX

/* Runs the program that `words` name, and gives its output to read and close. NULL if it does not
 * start. */
typedef FILE *ProgramOutput(const char *const *words);

/* Makes one trace of all the logs, whose warnings say what is missing. It fills a zeroed trace.
 * `processes` is how many used CUDA. `run` is for addr2line. */
bool read_logs(const char *folder, ProgramOutput *run, Trace *trace, int *processes, Error *error);
