/* Runs the explainer's parts, and concludes from what they found. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Whatever of the GPU's limits the trace has. The room on an SM needs all of them. */
static void read_facts(Analysis *a) {
    const Pairs *meta = &a->trace->meta;
    const char *lacking = read_gpu(meta, &a->gpu);
    a->has_limits =
        !lacking || strcmp(lacking, "copy_engines") == 0 || strcmp(lacking, "timer_tick_ns") == 0;
    a->imported = strcasecmp(pairs_get(meta, "source"), "imported") == 0;
    int64_t tick_ns = 0;
    int64_t engines = 0;
    int64_t connections = a->imported ? 1 : 8; /* CUDA's documented default */
    parse_integer(pairs_get(meta, "timer_tick_ns"), &tick_ns);
    parse_integer(pairs_get(meta, "copy_engines"), &engines);
    parse_integer(pairs_get(meta, "CUDA_DEVICE_MAX_CONNECTIONS"), &connections);
    a->tolerance_ns = US + 2 * MIN(MAX(tick_ns, 0), MS);
    a->gpu.copy_engines = (int)MIN(MAX(engines, 0), 2);
    a->connections = (int)MIN(MAX(connections, 1), 32);
}

/* Sums of times along a chain must not overflow. */
static bool find_span(Analysis *a, Error *error) {
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = INT64_MIN;
    int64_t earliest_ns = INT64_MAX;
    int64_t latest_ns = INT64_MIN;
    const Op *some = a->ops;
    while (some < a->ops + a->trace->op_count && !counts_as_work(a, some))
        some++;
    a->only_migrations = some == a->ops + a->trace->op_count;
    for (const Op *op = a->ops; op < a->ops + a->trace->op_count; op++) {
        if (counts_as_work(a, op) && is_within(a, op)) {
            a->host_work_ns =
                op->timing == TIMED_BY_PROFILER ? 15 * US : 8 * US; /* tracing adds some */
            first_ns = MIN(first_ns, op->start_ns);
            last_ns = MAX(last_ns, op->end_ns);
        }
        earliest_ns = MIN(earliest_ns, op->start_ns == UNKNOWN ? INT64_MAX : op->start_ns);
        earliest_ns =
            MIN(earliest_ns, op->call_start_ns == UNKNOWN ? INT64_MAX : op->call_start_ns);
        latest_ns = MAX(latest_ns, MAX(op->end_ns, op->call_end_ns));
    }
    if (first_ns > last_ns)
        return FAIL(error, "the trace has no kernel, copy or memset on that device in that time");
    if (latest_ns - earliest_ns > 30 * 86400 * SECOND || a->trace->op_count > INT32_MAX / 16)
        return FAIL(error, "the trace covers more than 30 days or 100 million rows: are its calls "
                           "and its work on one clock?");
    a->first_ns = first_ns;
    a->span_ns = last_ns - first_ns;
    return true;
}

static void blame_the_rest(Analysis *a) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int64_t ordinary_ns = a->nodes[row].call == NO_ROW ? 0 : ORDINARY_DELAY_NS;
        if (!a->nodes[row].doubtful && is_unexplained(a, row) &&
            a->ops[row].start_ns > release_of(a, row).due_ns + ordinary_ns)
            blame(a, row, CAUSE_UNKNOWN, NO_ROW, false);
    }
}

/* Earlier work still says why the rest waited. */
static void keep_within(Analysis *a) {
    size_t kept = 0;
    for (size_t i = 0; i < a->running.count; i++)
        if (is_within(a, &a->ops[a->running.rows[i]]))
            a->running.rows[kept++] = a->running.rows[i];
    a->running.count = kept;
}

/* A wait gets the first cause that fits, so those with the plainest marks come first. */
static bool analyse(Analysis *a, Error *error) {
    read_facts(a);
    if (!find_span(a, error) || !find_rows(a, error) || !find_order(a, error) ||
        !find_forks(a, error) || !find_holds(a, error))
        return false;
    find_releases(a);
    if (!find_loading(a, true, error))
        return false;
    find_room(a);
    find_engines(a);
    find_queues(a);
    if (!find_loading(a, false, error) || !find_slices(a, error))
        return false;
    blame_the_rest(a);
    keep_within(a);
    return true;
}

typedef struct {
    double busy_ns;
    int64_t until_ns;
    int32_t row;
} Use;

/* For when no cause is large: does one stream have nine tenths of the time that operations ran? */
static bool judge_streams(const Analysis *a, Explanation *e, Error *error) {
    Use *uses = calloc(a->stream_count, sizeof *uses);
    if (!uses)
        return OUT_OF_MEMORY(error);
    double all_ns = 0;
    const Use *most = NULL;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        Use *use = &uses[a->nodes[row].stream];
        if (op->kind == OP_CALLBACK)
            continue;
        int64_t from_ns = use->busy_ns > 0 ? MAX(use->until_ns, op->start_ns) : op->start_ns;
        *use = (Use){use->busy_ns + (double)MAX(op->end_ns - from_ns, 0), MAX(from_ns, op->end_ns),
                     row};
        all_ns += (double)length_of(op);
        most = !most || use->busy_ns > most->busy_ns ? use : most;
    }
    e->remark = text("The streams overlap about as well as their own order allows.");
    if (most && most->busy_ns >= 0.9 * all_ns) {
        e->main_cause = CAUSE_SINGLE_STREAM;
        e->remark =
            text("%.0f%% of the work is in %s, which runs one operation at a time.",
                 all_ns > 0 ? 100 * most->busy_ns / all_ns : 100, stream_text(a, most->row).s);
    }
    e->remark = text("%s%s", e->remark.s, harmless_wait_text(a, e).s);
    free(uses);
    return true;
}

static void list_missing(const Analysis *a, Explanation *e) {
    bool lacks_types = false;
    bool lacks_shapes = false;
    bool inferred = false;
    bool graphs = false;
    for (size_t i = 0; i < a->running.count; i++) {
        const Op *op = &a->ops[nth_running(a, i)];
        lacks_types |= a->streams[a->nodes[a->running.rows[i]].stream].type == 0;
        lacks_shapes |= op->kind == OP_KERNEL && (op->blocks == UNKNOWN || op->threads == UNKNOWN);
        int32_t call = a->nodes[a->running.rows[i]].call;
        graphs |= call != NO_ROW && a->ops[call].kind == OP_GRAPH_LAUNCH;
        inferred |= op->timing == TIMED_BY_EVENTS;
    }
    bool several = a->stream_count > 1;
    bool unknown = false;
    for (int c = 0; c < e->cost_count; c++)
        unknown |= e->costs[c].cause == CAUSE_UNKNOWN;
    const struct {
        bool applies;
        const char *sentence;
    } notes[] = {
        {a->lacks_calls,
         "The host's calls: without them, a late launch looks like a wait on the GPU."},
        {several && lacks_types, "The streams' flags, which show waits for the default stream."},
        /* A wait that is captured into a graph names no event, and needs none. */
        {a->lacks_events && (unknown || !graphs),
         "Which stream waited for which event. PyTorch needs enable_cuda_sync_events for that, and "
         "Nsight Systems --cuda-event-trace=true."},
        {several && (!a->has_limits || lacks_shapes),
         "The GPU's limits or the grids' shapes, which show a full GPU."},
        {graphs && several,
         "The edges of graphs: a node that waited may pass for one that had to follow."},
        {unknown && inferred, "When copies really started: only their ends were measured."},
        {unknown, "What other processes and the driver did meanwhile."},
    };
    for (int n = 0; n < COUNT_OF(notes); n++)
        if (notes[n].applies)
            e->missing[e->missing_count++] = notes[n].sentence;
}

static bool conclude(Analysis *a, Explanation *e, Error *error) {
    if (!rank_causes(a, e, error) || !list_waits(a, e, error))
        return false;
    for (int c = 0; c < e->cost_count; c++)
        give_evidence(a, e, &e->costs[c]);
    list_missing(a, e);
    if (e->cost_count == 0 || !is_large(a, e->costs[0].cost_ns))
        return judge_streams(a, e, error);
    e->main_cause = e->costs[0].cause;
    return true;
}

bool explain(const Trace *trace, int64_t device, Explanation *explanation, Error *error) {
    return explain_within(trace, device, INT64_MIN, INT64_MAX, explanation, error);
}

bool explain_within(const Trace *trace, int64_t device, int64_t from_ns, int64_t to_ns,
                    Explanation *explanation, Error *error) {
    Analysis a = {
        .trace = trace, .ops = trace->ops, .device = device, .from_ns = from_ns, .to_ns = to_ns};
    *explanation = (Explanation){.device = device};
    bool ok = analyse(&a, error) && conclude(&a, explanation, error);
    free(a.nodes);
    free(a.calls.rows);
    free(a.running.rows);
    free(a.edges);
    free(a.streams);
    return ok;
}

void explanation_free(Explanation *explanation) {
    free(explanation->waits);
    *explanation = (Explanation){0};
}
