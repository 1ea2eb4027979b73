/* One sentence for each cause: which operation waited, for what, and how long. */
#include "analysis.h"

#include "kernel_name.h"

#include <ctype.h>
#include <string.h>

#define TIME(ns) time_text((double)(ns)).s

static Text short_name(const char *name) {
    enum { LONGEST = 40 };
    Text plain = plain_text(name);
    size_t length = 0;
    while (plain.s[length] && length < LONGEST)
        length += MAX(utf8_length(plain.s + length), 1);
    return text("%.*s%s", (int)length, plain.s, plain.s[length] ? "…" : "");
}

Text stream_text(const Analysis *a, int32_t row) {
    const StreamFacts *stream = &a->streams[a->nodes[row].stream];
    if (stream->type == STREAM_LEGACY)
        return text("the default stream");
    if (stream->name[0])
        return text("stream %s", short_name(stream->name).s);
    return a->ops[row].stream == UNKNOWN ? text("an unknown stream")
                                         : text("stream %lld", (long long)a->ops[row].stream);
}

static const char *kind_of(const Op *op) {
    if (op->kind == OP_COPY && (op->direction == COPY_H2D || op->direction == COPY_D2H))
        return op->direction == COPY_H2D ? "upload" : "download";
    if (op->kind == OP_COPY || op->kind == OP_MEMSET)
        return op->kind == OP_COPY ? "copy" : "memset";
    return op->kind == OP_CALLBACK ? "host function" : "kernel";
}

static Text id_text(const Op *op) {
    return op->id == UNKNOWN ? text("%s", "") : text(" #%lld", (long long)op->id);
}

/* "kernel #7 'scale' in stream b" */
static Text work_text(const Analysis *a, int32_t row) {
    if (row == NO_ROW)
        return text("something that the trace does not show");
    const Op *op = &a->ops[row];
    bool named = op->kind == OP_KERNEL && op->name[0] && strcmp(op->name, "kernel") != 0;
    return text("%s%s%s in %s", kind_of(op), id_text(op).s,
                named ? text(" '%s'", short_name(short_kernel_name(op->name).s).s).s : "",
                stream_text(a, row).s);
}

static Text call_text(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    if (op_is_work(op))
        return text("the call of %s%s", kind_of(op), id_text(op).s);
    return text("%s%s", op->name[0] ? short_name(op->name).s : "call", id_text(op).s);
}

/* The last of another thread's frees that ended during a call. */
static int32_t free_beside(const Analysis *a, const Op *op) {
    int32_t found = NO_ROW;
    for (size_t i = 0; i < a->calls.count; i++) {
        const Op *other = &a->ops[a->calls.rows[i]];
        if (other->kind == OP_FREE && other->thread != op->thread &&
            other->process == op->process && other->call_end_ns > op->call_start_ns &&
            other->call_end_ns <= op->call_end_ns)
            found = a->calls.rows[i];
    }
    return found;
}

static Text host_reason(const Analysis *a, Cause cause, int32_t call) {
    const Op *op = &a->ops[call];
    Text held = text("%s held the host for %s", call_text(a, call).s, TIME(call_length_of(op)));
    int32_t awaited = a->nodes[call].awaited;
    if (a->nodes[call].polls)
        return text("the host waited in a loop of calls such as %s", call_text(a, call).s);
    int32_t other = cause == CAUSE_IMPLICIT_SYNC && awaited == NO_ROW ? free_beside(a, op) : NO_ROW;
    if (other != NO_ROW)
        return text("%s, behind another thread's %s", held.s, call_text(a, other).s);
    switch (cause) {
    case CAUSE_HOST_WORK:
        return text("the host spent %s outside CUDA before %s", TIME(gap_before_ns(a, call)),
                    call_text(a, call).s);
    case CAUSE_PAGEABLE_COPY:
        return text("%s, as its memory is pageable", held.s);
    case CAUSE_LAUNCH_QUEUE_FULL:
        return text("%s, until earlier work had made room in the queue", held.s);
    case CAUSE_DRIVER_LOCK:
        return text("%s beside other threads' calls, against about %s alone", held.s,
                    TIME(a->usual_call_ns));
    case CAUSE_LAZY_LOADING:
        return text("%s, as the first use of a kernel does", held.s);
    case CAUSE_UNKNOWN:
        return text("%s, for no reason that the trace shows", held.s);
    default:
        if (awaited == call)
            return text("%s, until its own work had ended", held.s);
        return awaited == NO_ROW ? held
                                 : text("%s, until %s had ended", held.s, work_text(a, awaited).s);
    }
}

static Text shape_text(const Op *op) {
    if (op->blocks == UNKNOWN || op->threads == UNKNOWN)
        return text("blocks");
    return text("%lld blocks of %lld threads", (long long)op->blocks, (long long)op->threads);
}

static Text gpu_reason(const Analysis *a, const Wait *wait) {
    Text other = work_text(a, wait->blocker);
    const Op *blocker = &a->ops[wait->blocker == NO_ROW ? wait->row : wait->blocker];
    switch ((Cause)wait->cause) {
    case CAUSE_DEFAULT_STREAM:
        return text("for %s, since the default stream and blocking streams take turns", other.s);
    case CAUSE_EVENT_WAIT:
        return text("for an event that follows %s", other.s);
    case CAUSE_LAZY_LOADING:
        return text("after a slow launch call, until all earlier work had ended with %s", other.s);
    case CAUSE_HARDWARE_QUEUE:
        return text("behind %s, which was issued earlier and was itself waiting", other.s);
    case CAUSE_GPU_FULL:
        return text("for room on the SMs, which were busy with %s and its %s", other.s,
                    shape_text(blocker).s);
    case CAUSE_SHARED_MEMORY_SPLIT:
        return text("until %s had left the SMs, although there was room: a larger split was needed",
                    other.s);
    case CAUSE_KERNEL_LIMIT:
        return text("while the most kernels that may be resident ran, until %s ended", other.s);
    case CAUSE_COPY_ENGINE:
        return text("for its copy engine, which was busy up to the end of %s", other.s);
    case CAUSE_HOST_CALLBACK:
        return text("for %s", wait->blocker == NO_ROW ? "a host function in its stream" : other.s);
    case CAUSE_TIME_SLICE:
        return wait->blocker == NO_ROW
                   ? text("in one of several stalls of that length, which come at regular times")
                   : text("while process %lld ran %s", (long long)blocker->process, other.s);
    default:
        return text("for no reason that the trace shows");
    }
}

static bool is_better(const Wait *wait, const Wait *best) {
    return wait->to_ns - wait->from_ns > (best->to_ns - best->from_ns) *
                                             (best->on_chain && !wait->on_chain ? 4 : 1) /
                                             (wait->on_chain && !best->on_chain ? 4 : 1);
}

typedef struct {
    Wait best;
    double proved_ns, all_ns;
    size_t count;
} Tally;

static void count(Tally *tally, const Wait *wait) {
    if (tally->count++ == 0 || is_better(wait, &tally->best))
        tally->best = *wait;
    tally->all_ns += (double)(wait->to_ns - wait->from_ns);
    tally->proved_ns += wait->proved ? (double)(wait->to_ns - wait->from_ns) : 0;
}

/* Time that was lost within an operation counts as a wait too. */
static Tally tally_of(const Analysis *a, const Explanation *explanation, Cause cause) {
    Tally tally = {.count = 0};
    for (size_t w = 0; w < explanation->wait_count; w++)
        if (explanation->waits[w].cause == cause)
            count(&tally, &explanation->waits[w]);
    bool held_host = cause == CAUSE_PAGEABLE_COPY && tally.count > 0; /* which says more */
    for (size_t i = 0; !held_host && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Node *node = &a->nodes[row];
        if (node->lost == cause)
            count(&tally, &(Wait){a->ops[row].start_ns, a->ops[row].start_ns + node->lost_ns, row,
                                  cause == CAUSE_TIME_SLICE ? NO_ROW : node->blocker,
                                  (uint8_t)cause, cause == CAUSE_GPU_FULL, node->on_chain});
    }
    return tally;
}

/* For a cause on the host that is never the larger part of any one wait. */
static int32_t longest_call(const Analysis *a, Cause cause) {
    int32_t longest = NO_ROW;
    int64_t longest_ns = 0;
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t call = a->calls.rows[i];
        int64_t ns = call_length_of(&a->ops[call]);
        ns =
            cause == CAUSE_HOST_WORK ? gap_before_ns(a, call) : ns * (a->nodes[call].hold == cause);
        if (ns > longest_ns) {
            longest = call;
            longest_ns = ns;
        }
    }
    return longest;
}

/* For a cause that is only ever hidden behind another. */
static Text hidden_edge_text(const Analysis *a, Cause cause) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Edge *edges = edges_of(a, row);
        for (const Edge *edge = edges; edge < edges + a->nodes[row].edge_count; edge++)
            if (edge->cause == cause)
                return text(
                    "%s would otherwise have waited %s", work_text(a, row).s,
                    gpu_reason(a, &(Wait){.row = row, .blocker = edge->row, .cause = edge->cause})
                        .s);
    }
    if (cause == CAUSE_GPU_FULL || cause == CAUSE_COPY_ENGINE)
        return text("the %s would take turns anyway: together they need %s",
                    cause == CAUSE_GPU_FULL ? "grids" : "copies",
                    TIME(cause == CAUSE_GPU_FULL ? a->sm_floor_ns : a->engine_floor_ns));
    return text("it adds to many short waits");
}

static Text launch_rate_text(const Analysis *a) {
    double call_ns = 0;
    double work_ns = 0;
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t call = a->calls.rows[i];
        call_ns += (double)own_part_ns(a, call);
        call_ns +=
            gap_cause(a, call) == CAUSE_LAUNCH_RATE ? (double)MAX(gap_before_ns(a, call), 0) : 0;
    }
    for (size_t i = 0; i < a->running.count; i++)
        work_ns += (double)length_of(&a->ops[a->running.rows[i]]);
    return text("the host needed %s a call, for work of %s on average",
                TIME(call_ns / (double)MAX(a->calls.count, 1)),
                TIME(work_ns / (double)a->running.count));
}

static Text wait_text(const Analysis *a, const Wait *wait) {
    const Op *op = &a->ops[wait->row];
    Text work = work_text(a, wait->row);
    Text length = time_text((double)(wait->to_ns - wait->from_ns));
    if (wait->cause == CAUSE_LAUNCH_RATE)
        return text("%s waited %s for its launch: %s", work.s, length.s, launch_rate_text(a).s);
    if (wait->from_ns == op->start_ns && wait->cause == CAUSE_PAGEABLE_COPY)
        return text("%s took about %s longer than it would with pinned memory", work.s, length.s);
    if (wait->from_ns == op->start_ns)
        return text("%s lost about %s after it began, %s%s", work.s, length.s,
                    wait->cause == CAUSE_TIME_SLICE ? "" : "waiting ", gpu_reason(a, wait).s);
    bool on_host =
        wait->blocker != NO_ROW && a->nodes[wait->row].call != NO_ROW &&
        (wait->cause == CAUSE_HOST_WORK || a->nodes[wait->blocker].hold == wait->cause) &&
        wait->from_ns < issued_ns(a, wait->row);
    if (!on_host)
        return text("%s waited %s %s", work.s, length.s, gpu_reason(a, wait).s);
    const Op *call = &a->ops[wait->blocker];
    int64_t part_ns =
        wait->cause == CAUSE_HOST_WORK ? gap_before_ns(a, wait->blocker) : call_length_of(call);
    return text("%s waited %s for its launch, %s %s", work.s, length.s,
                2 * part_ns < wait->to_ns - wait->from_ns ? "in part because" : "because",
                host_reason(a, (Cause)wait->cause, wait->blocker).s);
}

void give_evidence(const Analysis *a, const Explanation *explanation, Cost *cost) {
    Tally tally = tally_of(a, explanation, cost->cause);
    int32_t call = tally.count > 0 ? NO_ROW : longest_call(a, cost->cause);
    Text words;
    cost->wait_count = tally.count;
    cost->proved = 2 * tally.proved_ns > tally.all_ns;
    if (tally.count > 0) {
        words = wait_text(a, &tally.best);
    } else if (cost->cause == CAUSE_LAUNCH_RATE) {
        words = launch_rate_text(a);
        cost->proved = true;
    } else if (call != NO_ROW) {
        words = host_reason(a, cost->cause, call);
        cost->proved = cost->cause == CAUSE_HOST_WORK || a->nodes[call].hold_proved;
    } else {
        words = hidden_edge_text(a, cost->cause);
        cost->proved = cost->cause == CAUSE_DEFAULT_STREAM || cost->cause == CAUSE_EVENT_WAIT;
    }
    /* A call's name keeps its spelling. */
    if (call == NO_ROW || strncmp(words.s, "the ", 4) == 0)
        words.s[0] = (char)toupper((unsigned char)words.s[0]);
    cost->evidence = text("%s.", words.s);
}

/* A reader who sees a long wait wants to hear why it is not blamed. */
Text harmless_wait_text(const Analysis *a, const Explanation *explanation) {
    uint32_t listed = WITHOUT(CAUSE_NONE) | WITHOUT(CAUSE_LAUNCH_RATE);
    for (int c = 0; c < explanation->cost_count; c++)
        listed |= WITHOUT(explanation->costs[c].cause);
    const Wait *longest = NULL;
    int64_t longest_ns = a->span_ns / 10;
    for (size_t w = 0; w < explanation->wait_count; w++) {
        const Wait *wait = &explanation->waits[w];
        if (!(listed & WITHOUT(wait->cause)) && wait->to_ns - wait->from_ns > longest_ns) {
            longest = wait;
            longest_ns = wait->to_ns - wait->from_ns;
        }
    }
    if (longest)
        return text(" The span would be no shorter if %s had not waited %s (%s).",
                    work_text(a, longest->row).s, TIME(longest_ns), causes[longest->cause].id);
    Text words = {""};
    for (size_t i = 0; i < a->calls.count; i++) {
        int32_t call = a->calls.rows[i];
        const Op *op = &a->ops[call];
        if (op->kind == OP_SYNC || listed & WITHOUT(a->nodes[call].hold) ||
            call_length_of(op) <= longest_ns || op->call_end_ns <= a->first_ns)
            continue;
        longest_ns = call_length_of(op);
        words = text(" The span would be no shorter if %s had not held the host for %s (%s).",
                     call_text(a, call).s, TIME(longest_ns), causes[a->nodes[call].hold].id);
    }
    return words;
}
