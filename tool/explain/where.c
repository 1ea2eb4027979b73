/* Where in the program each cause lost its time. A place is a range that the host was in (its
 * context), with the operator, call or kernel within it (the detail). Each is weighed by the GPU's
 * idle time that followed from it, or where the cause cost overlap and not idle time, by its
 * length. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>

typedef enum { DETAIL_NAME, DETAIL_CALL, DETAIL_KERNEL, DETAIL_BEFORE_CALL } DetailForm;

typedef struct {
    Cause cause;
    DetailForm form;
    const char *context, *detail;
    const char *annotation;
    double idle_ns, length_ns;
} PlaceTotal;

typedef struct {
    const Analysis *a;
    CauseSet masked; /* which are not on the chain */
    IdMap numbers;
    PlaceTotal *totals;
    size_t count, capacity;
    bool out_of_memory;
} PlaceTotals;

static void add_total(PlaceTotals *all, PlaceTotal added) {
    if (added.length_ns <= 0 && added.idle_ns <= 0)
        return;
    uint64_t kind = (uint64_t)(uintptr_t)added.annotation << 8 | added.cause << 2 | added.form;
    int32_t n = id_map_add(
        &all->numbers, (IdKey){{(int64_t)kind, (intptr_t)added.context, (intptr_t)added.detail}});
    if (n >= 0 && (size_t)n < all->count) {
        all->totals[n].idle_ns += added.idle_ns;
        all->totals[n].length_ns += added.length_ns;
    } else {
        all->out_of_memory |= n < 0 || !APPEND(all->totals, all->count, all->capacity, added);
    }
}

static const char *own_name(const Op *op) {
    if (op->kind == OP_KERNEL || (op->name[0] && op->kind != OP_MEMSET))
        return op->name[0] ? op->name : "kernel";
    return kind_word(op);
}

/* A thread that has no place of its own works for the one that waits for it, as in a backward pass.
 */
static RangePlace call_place(const Analysis *a, const Op *call) {
    int64_t at_ns = call->call_start_ns + call_length_of(call) / 2;
    RangePlace place = range_place(&a->ranges, call, at_ns);
    if (place.context || place.detail)
        return place;
    int32_t partner = id_map_get(&a->partner_threads, thread_of(call));
    return partner == NO_ROW ? place : range_place(&a->ranges, &a->ops[partner], at_ns);
}

/* The place of a call, or of the work that it started. */
static PlaceTotal place_of(const Analysis *a, int32_t row, Cause cause) {
    const Op *op = &a->ops[row];
    RangePlace place = {0};
    if (a->states[row].call != NO_ROW && a->trace->range_count > 0)
        place = call_place(a, &a->ops[a->states[row].call]);
    bool names_call = !op_is_work(op) && cause != CAUSE_LAUNCH_RATE;
    if (place.detail && (place.context || !names_call))
        return (PlaceTotal){cause, names_call ? DETAIL_CALL : DETAIL_NAME, place.context,
                            place.detail, .annotation = place.annotation};
    return (PlaceTotal){cause, op->kind == OP_KERNEL ? DETAIL_KERNEL : DETAIL_CALL,
                        place.context ? place.context : place.detail, own_name(op),
                        .annotation = place.annotation};
}

/* Piece by piece, as the thread enters and leaves ranges. Where another thread made the call
 * before, the time is that one's until this one is in a range. */
static void add_gap(PlaceTotals *all, int32_t call) {
    const Analysis *a = all->a;
    const Op *op = &a->ops[call];
    int32_t previous = a->states[call].previous;
    int64_t from_ns = MAX(op->call_start_ns - gap_before_ns(a, call), a->first_ns);
    while (from_ns < op->call_start_ns) {
        RangePlace place = range_place(&a->ranges, op, from_ns);
        int64_t to_ns = MIN(place.until_ns, op->call_start_ns);
        if (!place.context && !place.detail && previous != NO_ROW &&
            a->ops[previous].thread != op->thread) {
            place = range_place(&a->ranges, &a->ops[previous], from_ns);
            to_ns = MIN(to_ns, place.until_ns);
        }
        PlaceTotal total = {CAUSE_HOST_WORK, DETAIL_NAME, place.context, place.detail,
                            .annotation = place.annotation};
        if (!place.context && !place.detail) {
            total = place_of(a, call, CAUSE_HOST_WORK);
            total = (PlaceTotal){CAUSE_HOST_WORK, DETAIL_BEFORE_CALL,
                                 .detail = total.context ? total.context : total.detail};
        }
        total.idle_ns = (double)idle_between(a, from_ns, to_ns);
        total.length_ns = (double)(to_ns - from_ns);
        if (!a->named || covered_ns(a->named, from_ns, to_ns) > 0)
            add_total(all, total);
        from_ns = to_ns;
    }
}

static bool counts(const PlaceTotals *all, Cause cause, bool on_chain) {
    return (on_chain ? all->a->listed : all->masked) & CAUSE_BIT(cause);
}

int64_t idle_after_call(const Analysis *a, int32_t call, int64_t *next_drain_ns) {
    const RowState *state = &a->states[call];
    const Op *op = &a->ops[call];
    if (state->blocking_cause == CAUSE_NONE)
        return 0;
    bool drains = state->call_on_chain && state->awaited != NO_ROW;
    int64_t idle_ns = idle_between(a, op->call_start_ns, drains ? *next_drain_ns : op->call_end_ns);
    if (drains || (state->call_on_chain && causes[state->blocking_cause].blocks_host))
        *next_drain_ns = op->call_start_ns;
    return idle_ns;
}

/* A library asks about a kernel before it launches it. Go through the calls backwards. */
static int32_t launch_after(const Analysis *a, int32_t call, int32_t *next_launch) {
    if (op_kinds[a->ops[call].kind].starts_work)
        *next_launch = call;
    bool prepares = a->by_profiler && a->ops[call].kind == OP_CALL && *next_launch != NO_ROW &&
                    a->ops[*next_launch].thread == a->ops[call].thread;
    return prepares ? *next_launch : call;
}

static void add_calls(PlaceTotals *all) {
    const Analysis *a = all->a;
    int64_t next_drain_ns = a->to_ns;
    int32_t next_launch = NO_ROW;
    for (size_t i = a->calls.count; i-- > 0;) {
        int32_t call = a->calls.rows[i];
        const RowState *state = &a->states[call];
        if (!(state->call_on_chain || all->masked) || a->ops[call].call_end_ns <= a->first_ns ||
            a->ops[call].call_start_ns >= a->to_ns)
            continue;
        const Op *op = &a->ops[call];
        Cause gap = gap_cause(a, call);
        if (gap == CAUSE_HOST_WORK && counts(all, gap, state->call_on_chain))
            add_gap(all, call);
        if (!state->outside && counts(all, CAUSE_LAUNCH_RATE, state->call_on_chain)) {
            PlaceTotal total = place_of(a, launch_after(a, call, &next_launch), CAUSE_LAUNCH_RATE);
            total.length_ns = (double)(own_part_ns(a, call) +
                                       (gap == CAUSE_LAUNCH_RATE ? judged_gap_ns(a, call) : 0));
            add_total(all, total);
        }
        if (state->trims_pool && !state->outside &&
            counts(all, CAUSE_MEMORY_POOL, state->call_on_chain)) {
            PlaceTotal total = place_of(a, call, CAUSE_MEMORY_POOL);
            total.length_ns = (double)trimming_ns(a, call);
            total.idle_ns =
                (double)idle_between(a, op->call_end_ns - trimming_ns(a, call), op->call_end_ns);
            add_total(all, total);
        }
        int64_t idle_ns = idle_after_call(a, call, &next_drain_ns);
        if (!state->outside && counts(all, (Cause)state->blocking_cause, state->call_on_chain)) {
            bool is_slowed =
                state->slowed_by != NO_ROW &&
                (state->blocking_cause == CAUSE_IMPLICIT_SYNC || op->kind == OP_GRAPH_LAUNCH);
            PlaceTotal total =
                place_of(a, is_slowed ? state->slowed_by : call, (Cause)state->blocking_cause);
            total.idle_ns = (double)idle_ns;
            total.length_ns = (double)call_length_of(op);
            add_total(all, total);
        }
    }
}

static void add_work(PlaceTotals *all, int32_t row, Cause cause, int64_t lost_ns) {
    PlaceTotal total = place_of(all->a, row, cause);
    total.length_ns = (double)lost_ns;
    total.idle_ns = causes[cause].blocks_host ? total.length_ns : 0;
    add_total(all, total);
}

/* What its user would change: the work in the default stream, or the call that made a stream wait
 * for an event or a host function, if that has a place. Otherwise the work that waited. */
static int32_t row_at_fault(const Analysis *a, const Wait *wait) {
    const RowState *state = &a->states[wait->row];
    if (wait->cause == CAUSE_DEFAULT_STREAM && wait->blocker != NO_ROW &&
        a->streams[state->stream].type != STREAM_LEGACY)
        return wait->blocker;
    OpKind kind = wait->cause == CAUSE_EVENT_WAIT      ? OP_EVENT_WAIT
                  : wait->cause == CAUSE_HOST_CALLBACK ? OP_CALLBACK
                                                       : OP_NONE;
    int32_t call = kind == OP_NONE ? NO_ROW : state->call;
    for (int n = 0; n < CALLS_SEARCHED && call != NO_ROW; n++, call = a->states[call].previous)
        if (a->ops[call].kind == kind && a->states[call].stream == state->stream)
            return place_of(a, call, (Cause)wait->cause).context ? call : wait->row;
    return wait->row;
}

/* Data flows from an upload to a kernel, and from a kernel to a download. 1 for an event wait that
 * follows that flow, and -1 for one against it, which guards a buffer that is used again. */
static int data_flow_of(const Analysis *a, const Wait *wait) {
    if (wait->cause != CAUSE_EVENT_WAIT || wait->blocker == NO_ROW)
        return 0;
    static const int stages[COPY_PEER + 1] = {[COPY_H2D] = -1, [COPY_D2H] = 1};
    return ORDER_OF(stages[a->ops[wait->row].direction], stages[a->ops[wait->blocker].direction]);
}

bool waits_for_buffer(const Analysis *a, const Explanation *e) {
    if (!a->by_profiler || !(a->listed & CAUSE_BIT(CAUSE_EVENT_WAIT)))
        return false;
    size_t counts[3] = {0};
    for (size_t w = 0; w < e->wait_count; w++)
        if (e->waits[w].on_chain && e->waits[w].cause == CAUSE_EVENT_WAIT)
            counts[data_flow_of(a, &e->waits[w]) + 1]++;
    return counts[0] > counts[1] && 2 * counts[0] >= counts[2];
}

/* A collective is named for its own time, and not the work that waited for it. */
static void add_waits_on_gpu(PlaceTotals *all, const Explanation *e) {
    const Analysis *a = all->a;
    bool for_buffer = waits_for_buffer(a, e);
    for (size_t w = 0; w < e->wait_count; w++) {
        const Wait *wait = &e->waits[w];
        prefetch_row(a, e->waits[MIN(w + PREFETCH_DISTANCE, e->wait_count - 1)].row);
        if (!counts(all, (Cause)wait->cause, wait->on_chain) ||
            wait->cause == CAUSE_EXPOSED_COMMUNICATION || !is_judged(a, wait->row) ||
            (for_buffer && data_flow_of(a, wait) > 0))
            continue;
        int64_t issued = issued_ns(a, wait->row);
        if (wait->to_ns - ARRIVAL_NS > issued && wait->from_ns + ARRIVAL_NS >= issued)
            add_work(all, row_at_fault(a, wait), (Cause)wait->cause, wait->to_ns - wait->from_ns);
    }
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        const RowState *state = &a->states[row];
        if (!state->outside && counts(all, (Cause)state->slowdown_cause, state->on_chain))
            add_work(all, row, (Cause)state->slowdown_cause, state->slowdown_ns);
    }
}

/* ---- From the totals to a cause's list ---- */

Text place_name_text(const char *name) {
    return plain_cut(name, 120);
}

static Text context_text(const PlaceTotal *total) {
    Text context = place_name_text(total->context);
    return total->annotation && total->annotation != total->context
               ? text("%s, range '%s'", context.s, plain_cut(total->annotation, 60).s)
               : context;
}

static Text place_text(const PlaceTotal *total) {
    if (!total->detail)
        return context_text(total);
    Text detail =
        total->form == DETAIL_KERNEL || total->form == DETAIL_BEFORE_CALL
            ? place_name_text(starts_with(total->detail, "void ") || ends_with(total->detail, ")")
                                  ? short_kernel_name(total->detail).s
                                  : total->detail)
            : place_name_text(total->detail);
    if (total->form == DETAIL_BEFORE_CALL)
        return text("before %s", detail.s);
    return total->context ? text("%s in %s", detail.s, context_text(total).s) : detail;
}

static void add_place(Cost *cost, const PlaceTotal *total, double ns) {
    int n = cost->where_count;
    if (PLACE_PART * ns < (double)cost->cost_ns || ns < 1 ||
        (n == MAX_PLACES && ns <= (double)cost->where[n - 1].ns))
        return;
    cost->where_count = MIN(n + 1, MAX_PLACES);
    for (n = cost->where_count - 1; n > 0 && (double)cost->where[n - 1].ns < ns; n--)
        cost->where[n] = cost->where[n - 1];
    cost->where[n] = (Place){place_text(total), (int64_t)ns, total->annotation};
}

static int name_order(const char *a, const char *b) {
    return !a || !b ? ORDER_OF(!a, !b) : strcmp(a, b);
}

static int by_context(const void *left, const void *right) {
    const PlaceTotal *a = left;
    const PlaceTotal *b = right;
    if (a->context != b->context)
        return name_order(a->context, b->context);
    return a->annotation != b->annotation ? name_order(a->annotation, b->annotation)
                                          : name_order(a->detail, b->detail);
}

typedef struct {
    Cause cause;
    bool by_idle;
    double scale;
} PlaceWeights;

static double weight_of(const PlaceTotal *total, PlaceWeights weights) {
    return total->cause != weights.cause
               ? 0
               : weights.scale * (weights.by_idle ? total->idle_ns : total->length_ns);
}

/* A context stands alone for all its details, but for the calls and one that has most of its time.
 */
static void add_context(Cost *cost, const PlaceTotal *first, const PlaceTotal *end,
                        PlaceWeights weights) {
    double all_ns = 0;
    for (const PlaceTotal *total = first; total < end; total++)
        all_ns += weight_of(total, weights);
    double rest_ns = all_ns;
    for (const PlaceTotal *total = first; total < end; total++) {
        double ns = weight_of(total, weights);
        if (total->detail &&
            (!total->context || total->form == DETAIL_CALL || ns >= DETAIL_SHARE * all_ns)) {
            add_place(cost, total, ns);
            rest_ns -= ns;
        }
    }
    if (first->context)
        add_place(cost, &(PlaceTotal){.context = first->context, .annotation = first->annotation},
                  rest_ns);
}

static void list_places(const PlaceTotals *all, Cost *cost) {
    const PlaceTotal *end = all->totals + all->count;
    double idle_ns = 0;
    double length_ns = 0;
    for (const PlaceTotal *total = all->totals; total < end; total++) {
        idle_ns += weight_of(total, (PlaceWeights){cost->cause, true, 1});
        length_ns += weight_of(total, (PlaceWeights){cost->cause, false, 1});
    }
    bool by_idle = IDLE_COST_PART * idle_ns >= (double)cost->cost_ns;
    double sum_ns = by_idle ? idle_ns : length_ns;
    PlaceWeights weights = {cost->cause, by_idle, MIN((double)cost->cost_ns / MAX(sum_ns, 1), 1)};
    for (const PlaceTotal *first = all->totals, *next = first; first < end; first = next) {
        while (next < end && next->context == first->context &&
               next->annotation == first->annotation)
            next++;
        add_context(cost, first, next, weights);
    }
}

static Text top_kernel_place(const Analysis *a) {
    const char *name = a->result->window_breakdown.top_kernels[0].name;
    for (size_t i = 0; a->trace->range_count > 0 && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        if (a->ops[row].name != name || a->ops[row].kind != OP_KERNEL || a->states[row].outside)
            continue;
        PlaceTotal place = place_of(a, row, CAUSE_NONE);
        return place.context ? context_text(&place) : text("%s", "");
    }
    return text("%s", "");
}

bool find_places(const Analysis *a, Explanation *e) {
    PlaceTotals all = {.a = a};
    e->top_kernel_place = top_kernel_place(a);
    if (e->cost_count == 0)
        return true;
    for (int c = 0; c < e->cost_count; c++)
        all.masked |= e->costs[c].masked ? CAUSE_BIT(e->costs[c].cause) : 0;
    add_calls(&all);
    add_waits_on_gpu(&all, e);
    array_sort(all.totals, all.count, sizeof(PlaceTotal), by_context);
    for (int c = 0; all.count > 0 && c < e->cost_count; c++)
        list_places(&all, &e->costs[c]);
    id_map_free(&all.numbers);
    free(all.totals);
    return !all.out_of_memory;
}
