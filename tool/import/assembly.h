/* The steps of assemble_finish, in their order, and what they share. */
#pragma once

#include "assemble.h"

/* What is worked out once for each distinct name. */
typedef struct Name {
    const char *shown; /* the trace's own copy: demangled, or without an API's suffixes */
    uint8_t kind;      /* of a call, by call_kind */
} Name;

/* A third of an Op's size, since most calls end up in the row of their work. */
typedef struct Call {
    int64_t process, thread, correlation, start_ns, end_ns;
    int32_t name;
    int32_t row; /* or NO_CALL_ROW */
} Call;

enum { NO_CALL_ROW = -1 };

/* Finds a call by its process and correlation, or by those of a call that was nested in it. */
typedef struct {
    struct CallKey *keys;
    size_t count;
} CallIndex;

/* Gives the work a process, sorts the calls by their start, and drops those that are nested. The
 * caller frees the index's keys. */
bool index_calls(Assembler *assembler, CallIndex *index, Error *error);
Call *find_call(const Assembler *assembler, const CallIndex *index, int64_t process,
                int64_t correlation);

/* Gives every call a row: that of its work, or else a new one. */
bool join_calls(Assembler *assembler, const CallIndex *index, Error *error);

/* Fills in the streams and events of calls, and adds the streams' own rows. */
bool join_streams(Assembler *assembler, const CallIndex *index, Error *error);

/* Puts the rows in time order, numbers them, and counts their times from 0. */
bool arrange_rows(Assembler *assembler, const CallIndex *index, Error *error);

bool describe_used_gpu(const Assembler *assembler, Error *error);
