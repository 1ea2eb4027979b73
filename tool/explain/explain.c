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
    const Op *work = a->ops + a->trace->op_count - 1;
    while (!op_is_work(work))
        work--;
    a->host_work_ns = work->timing == TIMED_BY_PROFILER ? TRACED_HOST_WORK_NS : HOST_WORK_NS;
}

/* What has no cause by now gets `unknown`. Work outside the window has said why the rest waited,
 * and is dropped. */
static void blame_the_rest(Analysis *a) {
    size_t kept = 0;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int64_t ordinary_ns = a->states[row].call == NO_ROW ? 0 : ORDINARY_DELAY_NS;
        if (unexplained_ns(a, row) > ordinary_ns)
            blame(a, row, CAUSE_UNKNOWN, NO_ROW, false);
        if (is_within(a, &a->ops[row]))
            a->running.rows[kept++] = row;
    }
    a->running.count = kept;
}

/* A wait gets the first cause that fits, so those with the plainest marks come first. */
static bool find_causes(Analysis *a) {
    if (!find_dependencies(a) || !find_forks(a) || !find_blocking(a))
        return false;
    find_ready_times(a);
    if (!find_loading(a, true))
        return false;
    find_occupancy(a);
    find_engines(a);
    find_queues(a);
    if (!find_loading(a, false))
        return false;
    find_slices(a);
    blame_the_rest(a);
    return true;
}

/* For when no cause is large: does one stream have nearly all the time that operations ran? */
static void judge_streams(const Analysis *a, Explanation *e) {
    double all_ns = 0;
    double busiest_ns = -1;
    int32_t busiest = NO_ROW;
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        if (a->ops[row].kind == OP_CALLBACK)
            continue;
        double busy_ns = (double)a->streams[a->states[row].stream].busy_ns;
        all_ns += (double)duration_of(&a->ops[row]);
        busiest = busy_ns > busiest_ns ? row : busiest;
        busiest_ns = MAX(busiest_ns, busy_ns);
    }
    e->remark = text("The streams overlap about as well as their own order allows.");
    if (busiest_ns >= ONE_STREAM_SHARE * all_ns) {
        e->main_cause = CAUSE_SINGLE_STREAM;
        e->remark = text("%.0f%% of the work is in %s, which runs one operation at a time.",
                         all_ns > 0 ? 100 * busiest_ns / all_ns : 100, stream_text(a, busiest).s);
    }
    e->remark = text("%s%s", e->remark.s, harmless_wait_text(a, e).s);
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
    bool unknown = a->listed & CAUSE_BIT(CAUSE_UNKNOWN);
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

static bool conclude(Analysis *a, Explanation *e) {
    rank_causes(a, e);
    if (!list_waits(a, e))
        return false;
    for (int c = 0; c < e->cost_count; c++)
        give_evidence(a, e, &e->costs[c]);
    list_missing(a, e);
    if (e->cost_count > 0 && is_large(a, e->costs[0].cost_ns))
        e->main_cause = e->costs[0].cause;
    else
        judge_streams(a, e);
    return true;
}

static bool explain_device(const Analysis *whole, Device *device, Error *error) {
    Analysis a = *whole;
    a.device = device->id;
    bool ok = open_device(&a, &device->metrics, error) &&
              (device->metrics.peak == 0 ||
               (find_causes(&a) && conclude(&a, &device->explanation)) || OUT_OF_MEMORY(error));
    close_device(&a);
    return ok;
}

static bool open_trace(Analysis *a, bool has_several_devices) {
    read_facts(a);
    if (!find_threads(a))
        return false;
    class_calls(a);
    return !has_several_devices || (sum_threads(a) && index_devices(a));
}

static void close_trace(Analysis *a) {
    id_map_free(&a->index.devices);
    id_map_free(&a->index.processes);
    for (int c = 0; c < CAUSE_COUNT; c++)
        free(a->index.spent_ns[c]);
    for (int d = 0; d < MAX_DEVICES; d++)
        free(a->index.by_device[d].rows);
    free(a->index.shared);
    free(a->index.last_delayed);
    free(a->states);
    free(a->replayed);
    free(a->call_lengths);
    free(a->rows.rows);
    free(a->calls.rows);
}

/* What the devices share is worked out once. Those with no work in that time are left out. */
static bool explain_devices(Overview *overview, int64_t from_ns, int64_t to_ns, Error *error) {
    const Trace *trace = overview->trace;
    if (overview->length_ns > 86400 * SECOND * MAX_TRACE_DAYS || trace->op_count > MAX_TRACE_ROWS)
        return FAIL(error,
                    "the trace covers more than %d days or 100 million rows: are its calls "
                    "and its work on one clock?",
                    MAX_TRACE_DAYS);
    Analysis a = {.trace = trace, .ops = trace->ops, .from_ns = from_ns, .to_ns = to_ns};
    bool ok = open_trace(&a, overview->names_devices) || OUT_OF_MEMORY(error);
    int count = overview->device_count;
    overview->device_count = 0;
    for (int d = 0; ok && d < count; d++) {
        Device *device = &overview->devices[overview->device_count];
        *device = overview->devices[d];
        ok = explain_device(&a, device, error);
        overview->device_count += device->metrics.peak > 0;
    }
    close_trace(&a);
    return ok;
}

bool overview_run(Overview *overview, Error *error) {
    return explain_devices(overview, INT64_MIN, INT64_MAX, error);
}

bool overview_run_within(Overview *overview, Window window, Error *error) {
    overview->cropped = true;
    return explain_devices(overview, overview->origin_ns + window.from_ns,
                           overview->origin_ns + window.to_ns, error) &&
           (overview->device_count > 0 || FAIL(error, "no work starts between --from and --to"));
}
