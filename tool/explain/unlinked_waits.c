/* A trace may show that a stream was told to wait, but not for what. Work behind such a wait that
 * starts late, and just as earlier work of another stream ends, is taken to have waited for that.
 * It is never proved. */
#include "analysis.h"

static int64_t called_ns(const Analysis *a, int32_t row) {
    int32_t call = a->states[row].call;
    return call == NO_ROW ? INT64_MIN : a->ops[call].call_start_ns;
}

/* A call that blocks may return after its work has started, and so says nothing by its end. */
static int64_t known_ready_ns(const Analysis *a, int32_t row) {
    int64_t at_ns = INT64_MIN;
    if (a->states[row].call != NO_ROW) {
        const Op *call = &a->ops[a->states[row].call];
        bool blocked = call_length_of(call) > ORDINARY_DELAY_NS &&
                       call->call_end_ns > a->ops[row].start_ns - NEAR_NS;
        at_ns = blocked ? call->call_start_ns + a->usual_call_ns : call->call_end_ns;
    }
    for (const Dependency *dep = deps_of(a, row); dep < deps_end(a, row); dep++)
        at_ns = MAX(at_ns, a->ops[dep->row].end_ns);
    return at_ns;
}

static int32_t last_to_end_before(const Analysis *a, int32_t row) {
    const Op *op = &a->ops[row];
    int32_t best = NO_ROW;
    for (size_t s = 0; s < MIN(a->stream_count, STREAMS_SEARCHED); s++) {
        for (int n = 0; (int32_t)s != a->states[row].stream && n < LATEST_KEPT; n++) {
            int32_t other = a->streams[s].latest[n];
            if (other != NO_ROW && a->ops[other].end_ns <= op->start_ns + a->tolerance_ns &&
                a->ops[other].process == op->process && called_ns(a, other) <= called_ns(a, row))
                best = later_of(a, best, other);
        }
    }
    return best;
}

bool infer_event_waits(Analysis *a) {
    for (size_t s = 0; s < a->stream_count; s++)
        for (int n = 0; n < LATEST_KEPT; n++)
            a->streams[s].latest[n] = NO_ROW;
    for (size_t i = 0; (a->lacks_events || a->begins_mid_run) && i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int32_t awaited = a->states[row].unlinked_wait ? last_to_end_before(a, row) : NO_ROW;
        if (awaited != NO_ROW && a->ops[awaited].end_ns > known_ready_ns(a, row) &&
            a->ops[row].start_ns - a->ops[awaited].end_ns <= ORDINARY_DELAY_NS &&
            !add_dependency(a, row, (Dependency){awaited, CAUSE_EVENT_WAIT, false, true, true}))
            return false;
        int32_t *latest = a->streams[a->states[row].stream].latest;
        for (int n = LATEST_KEPT - 1; n > 0; n--)
            latest[n] = latest[n - 1];
        latest[0] = row;
    }
    return true;
}
