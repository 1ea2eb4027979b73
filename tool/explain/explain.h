/* Why a trace's work waited, and what each cause cost. It uses only what a profiler could know:
 * times, streams, events, launch shapes and the GPU's limits.
 * An Explanation owns its waits until explanation_free, which is also safe after a failure. */
#pragma once

#include "causes.h"
#include "overlap.h"
#include "text.h"

enum { NO_ROW = -1 /* as id_map_get has it */, MAX_MISSING = 8 };

/* A time in which an operation did not run, although its own stream was ready for it. The waits
 * of one stream do not overlap, except among a graph's kernels. */
typedef struct {
    int64_t from_ns, to_ns;
    int32_t row;     /* of the operation, as an index into Trace.ops */
    int32_t blocker; /* of the work or call that it waited for, or NO_ROW */
    uint8_t cause;   /* a Cause. `none` is a fork or a join, which is healthy */
    bool proved;     /* the trace shows it, and does not only suggest it */
    bool on_chain;   /* it is on the chain of waits that leads to the last operation */
} Wait;

typedef struct {
    Cause cause;
    bool proved;
    bool masked;     /* other causes hide it, and the cost is what it would be without them */
    int64_t cost_ns; /* about how much shorter the span would be without it */
    size_t wait_count;
    Text evidence; /* one sentence. It quotes names from the trace, made plain */
} Cost;

typedef struct {
    Cause main_cause;
    Cost costs[CAUSE_COUNT]; /* costliest first, of those that cost a hundredth of the span */
    int cost_count;
    Text remark; /* a sentence or two for `none` or `single-stream`, and otherwise "" */
    const char *missing[MAX_MISSING]; /* sentences on what the trace lacks */
    int missing_count;
    Wait *waits; /* in the order of their operations' starts */
    size_t wait_count;
} Explanation;

/* Of one device, as in overlap_exact. It needs some work there. */
bool explain(const Trace *trace, int64_t device, Explanation *explanation, Error *error);
void explanation_free(Explanation *explanation);

/* For display, from a demangled name: without the return type, the parameters and the namespaces,
 * and with the template's arguments as deep as 60 letters allow. A name that is not C++
 * stays as it is. The result is still text from a file: make it safe for where it goes. */
Text short_kernel_name(const char *name);
