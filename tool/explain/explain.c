/* Runs the explainer's parts, and concludes from what they found. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Whatever of the GPU's limits the trace has. Occupancy needs all of them. */
static void read_facts(Analysis *a) {
    const Pairs *meta = &a->trace->meta;
    const char *lacking = read_gpu(meta, &a->gpu);
    a->has_limits =
        !lacking || strcmp(lacking, "copy_engines") == 0 || strcmp(lacking, "timer_tick_ns") == 0;
    a->imported = strcasecmp(pairs_get(meta, "source"), "imported") == 0;
    int64_t tick_ns = 0;
    int64_t engines = 0;
    int64_t connections = a->imported ? 1 : DEFAULT_CONNECTIONS;
    parse_integer(pairs_get(meta, "timer_tick_ns"), &tick_ns);
    parse_integer(pairs_get(meta, "copy_engines"), &engines);
    parse_integer(pairs_get(meta, "CUDA_DEVICE_MAX_CONNECTIONS"), &connections);
    a->tolerance_ns = CLOCK_ERROR_NS + 2 * MIN(MAX(tick_ns, 0), MAX_TICK_NS);
    a->gpu.copy_engines = (int)MIN(MAX(engines, 0), 2);
    a->connections = (int)MIN(MAX(connections, 1), MAX_HARDWARE_QUEUES);
    a->launches_block = strcmp(pairs_get(meta, "CUDA_LAUNCH_BLOCKING"), "1") == 0;
    double scale = strtod(pairs_get(meta, "CUDA_SCALE_LAUNCH_QUEUES"), NULL);
    bool is_scaled = scale >= MIN_QUEUE_SCALE && scale <= MAX_QUEUE_SCALE;
    a->full_queue = (size_t)(NEARLY_FULL_QUEUE * (is_scaled ? scale : 1));
}

/* Finds the devices and processes that have work, and refuses a trace whose sums would overflow. */
static bool survey_rows(Analysis *a, Error *error) {
    int64_t earliest_ns = INT64_MAX;
    int64_t latest_ns = INT64_MIN;
    const Op *work = NULL;
    for (const Op *op = a->ops; op < a->ops + a->trace->op_count; op++) {
        earliest_ns = MIN(earliest_ns, op->start_ns == UNKNOWN ? INT64_MAX : op->start_ns);
        earliest_ns =
            MIN(earliest_ns, op->call_start_ns == UNKNOWN ? INT64_MAX : op->call_start_ns);
        latest_ns = MAX(latest_ns, MAX(op->end_ns, op->call_end_ns));
        if (!op_is_work(op))
            continue;
        if ((!work || work->device != op->device || work->process != op->process) &&
            (id_map_add(&a->index.devices, (IdKey){{op->device}}) < 0 ||
             id_map_add(&a->index.processes, (IdKey){{op->process}}) < 0))
            return OUT_OF_MEMORY(error);
        work = op;
    }
    a->host_work_ns =
        work && work->timing == TIMED_BY_PROFILER ? TRACED_HOST_WORK_NS : HOST_WORK_NS;
    int64_t day_ns = 86400 * SECOND;
    bool is_long = earliest_ns < latest_ns && latest_ns - earliest_ns > MAX_TRACE_DAYS * day_ns;
    return (!is_long && a->trace->op_count <= MAX_TRACE_ROWS) ||
           FAIL(error,
                "the trace covers more than %d days or 100 million rows: are its calls "
                "and its work on one clock?",
                MAX_TRACE_DAYS);
}

static void blame_the_rest(Analysis *a) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int64_t ordinary_ns = a->states[row].call == NO_ROW ? 0 : ORDINARY_DELAY_NS;
        if (!a->states[row].tentative && is_unexplained(a, row) &&
            a->ops[row].start_ns > ready_time(a, row).due_ns + ordinary_ns)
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
    if (!open_device(a, error) || !find_dependencies(a, error) || !find_forks(a, error) ||
        !find_blocking(a, error))
        return false;
    find_ready_times(a);
    if (!find_loading(a, true, error))
        return false;
    find_occupancy(a);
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
} StreamTime;

/* For when no cause is large: does one stream have nearly all the time that operations ran? */
static bool judge_streams(const Analysis *a, Explanation *e, Error *error) {
    StreamTime *times = calloc(a->stream_count, sizeof *times);
    if (!times)
        return OUT_OF_MEMORY(error);
    double all_ns = 0;
    const StreamTime *busiest = NULL;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const Op *op = &a->ops[row];
        StreamTime *time = &times[a->states[row].stream];
        if (op->kind == OP_CALLBACK)
            continue;
        int64_t from_ns = time->busy_ns > 0 ? MAX(time->until_ns, op->start_ns) : op->start_ns;
        *time = (StreamTime){time->busy_ns + (double)MAX(op->end_ns - from_ns, 0),
                             MAX(from_ns, op->end_ns), row};
        all_ns += (double)length_of(op);
        busiest = !busiest || time->busy_ns > busiest->busy_ns ? time : busiest;
    }
    e->remark = text("The streams overlap about as well as their own order allows.");
    if (busiest && busiest->busy_ns >= ONE_STREAM_SHARE * all_ns) {
        e->main_cause = CAUSE_SINGLE_STREAM;
        e->remark = text("%.0f%% of the work is in %s, which runs one operation at a time.",
                         all_ns > 0 ? 100 * busiest->busy_ns / all_ns : 100,
                         stream_text(a, busiest->row).s);
    }
    e->remark = text("%s%s", e->remark.s, harmless_wait_text(a, e).s);
    free(times);
    return true;
}

static void list_missing(const Analysis *a, Explanation *e) {
    bool lacks_types = false;
    bool lacks_shapes = false;
    bool inferred = false;
    bool graphs = false;
    for (size_t i = 0; i < a->running.count; i++) {
        const Op *op = &a->ops[nth_running(a, i)];
        lacks_types |= a->streams[a->states[a->running.rows[i]].stream].type == 0;
        lacks_shapes |= op->kind == OP_KERNEL && (op->blocks == UNKNOWN || op->threads == UNKNOWN);
        int32_t call = a->states[a->running.rows[i]].call;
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
    rank_causes(a, e);
    if (!list_waits(a, e, error))
        return false;
    for (int c = 0; c < e->cost_count; c++)
        give_evidence(a, e, &e->costs[c]);
    list_missing(a, e);
    if (e->cost_count == 0 || !is_large(a, e->costs[0].cost_ns))
        return judge_streams(a, e, error);
    e->main_cause = e->costs[0].cause;
    return true;
}

Analysis *analysis_open(const Trace *trace, int64_t from_ns, int64_t to_ns, Error *error) {
    Analysis *a = malloc(sizeof *a);
    if (!a) {
        error_set(error, "out of memory");
        return NULL;
    }
    *a = (Analysis){.trace = trace, .ops = trace->ops, .from_ns = from_ns, .to_ns = to_ns};
    read_facts(a);
    if (survey_rows(a, error) && find_threads(a, error)) {
        class_calls(a);
        if (a->index.devices.count <= 1 || (sum_threads(a, error) && index_devices(a, error)))
            return a;
    }
    analysis_free(a);
    return NULL;
}

bool analysis_overlap(const Analysis *analysis, int64_t device, OverlapMetrics *metrics,
                      Error *error) {
    Rows own = rows_of_device(analysis, device);
    int32_t *rows = malloc((own.count + 1) * sizeof *rows);
    if (!rows)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < own.count; i++)
        if (is_within(analysis, &analysis->ops[own.rows[i]]))
            rows[count++] = own.rows[i];
    bool ok = overlap_of_rows(analysis->trace, device, rows, count, metrics, error);
    free(rows);
    return ok;
}

bool analysis_explain(Analysis *analysis, int64_t device, Explanation *explanation, Error *error) {
    Analysis a = *analysis;
    a.device = device;
    *explanation = (Explanation){.device = device};
    bool ok = analyse(&a, error) && conclude(&a, explanation, error);
    close_device(&a, analysis);
    return ok;
}

void analysis_free(Analysis *analysis) {
    if (!analysis)
        return;
    DeviceIndex *index = &analysis->index;
    id_map_free(&index->devices);
    id_map_free(&index->processes);
    for (int c = 0; c < CAUSE_COUNT; c++)
        free(index->spent_ns[c]);
    free(index->by_device.rows);
    free(index->firsts);
    free(index->shared.rows);
    free(index->audiences);
    free(index->last_delayed);
    free(analysis->states);
    free(analysis->replayed);
    free(analysis->call_lengths);
    free(analysis->rows.rows);
    free(analysis->calls.rows);
    free(analysis);
}

bool explain(const Trace *trace, int64_t device, Explanation *explanation, Error *error) {
    return explain_within(trace, device, INT64_MIN, INT64_MAX, explanation, error);
}

bool explain_within(const Trace *trace, int64_t device, int64_t from_ns, int64_t to_ns,
                    Explanation *explanation, Error *error) {
    *explanation = (Explanation){.device = device};
    Analysis *analysis = analysis_open(trace, from_ns, to_ns, error);
    bool ok = analysis && analysis_explain(analysis, device, explanation, error);
    analysis_free(analysis);
    return ok;
}

void explanation_free(Explanation *explanation) {
    free(explanation->waits);
    *explanation = (Explanation){0};
}
