/* The assembler's calls, and the steps of assemble_finish that join them with its other records. */
#pragma once

#include "assemble.h"
#include "cuda_calls.h"

/* What is worked out once for each distinct name. */
typedef struct NameInfo {
    const char *shown;        /* the trace's own copy: demangled, or without an API's suffixes */
    const CudaCallInfo *call; /* NULL for a kernel */
} NameInfo;

/* A third of an Op's size, since most calls end up in the row of their work. */
typedef struct CallRecord {
    int64_t process, thread, correlation, start_ns, end_ns;
    int32_t name; /* in the assembler's `names` */
    int32_t row;  /* or NO_CALL_ROW */
} CallRecord;

enum { NO_CALL_ROW = -1 };

/* Gives the work a process, sorts and indexes the calls, drops those that are nested, and gives
 * each of the rest a row: that of its work, or else a new one. */
bool join_calls(Assembler *assembler, Error *error);

/* By its own correlation, or that of a call that was nested in it. NULL if there is none. */
CallRecord *find_call(const Assembler *assembler, int64_t process, int64_t correlation);

/* Fills in the streams and events of calls, and adds the streams' own rows. */
bool join_streams(Assembler *assembler, Error *error);

/* Puts the rows in time order, numbers them, and counts their times from 0. */
bool arrange_rows(Assembler *assembler, Error *error);
