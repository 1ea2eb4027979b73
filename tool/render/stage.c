#include "stage.h"

#include "files.h"
#include "kernel_name.h"
#include "marks.h"
#include "words.h"

enum {
    MAX_BOXES = 1200,    /* one for each pixel of the axis */
    MAX_SLIVERS = 200,   /* of work under two pixels, which would pass for a solid bar */
    MAX_STREAMS = 160,   /* the most kernels that any GPU runs at once is 128 */
    FOLDED_STREAMS = 32, /* whose lanes are higher */
    FOLD_PIXELS = 8,
};

typedef struct {
    size_t by_magnitude[64]; /* of the length: at n, those under 2^n ns and not under half that */
    size_t boxes, slivers;
} Census;

/* What is in a shared lane gets no box of its own once anything is folded. */
static void count_box(Census *census, const Lane *lane, Window part) {
    int64_t length = length_of(part);
    census->by_magnitude[length > 0 ? 64 - __builtin_clzll((uint64_t)length) : 0] += !lane->shared;
    census->boxes++;
}

static Census take_census(const Lanes *lanes) {
    Census census = {0};
    for (size_t i = 0; i < lanes->overview->trace->op_count; i++) {
        Window part;
        if (lanes_call(lanes, i, &part))
            count_box(&census, &lanes->items[lanes->of_call[i]], part);
        if (lanes_work(lanes, i, &part)) {
            count_box(&census, &lanes->items[lanes->of_work[i]], part);
            census.slivers += length_of(part) < length_of(lanes->window) / (AXIS_PIXELS / 2);
        }
    }
    return census;
}

/* The length under which calls and work are folded, or 0 if all can be drawn. */
static int64_t folding_limit(const Census *census, Window window) {
    if (census->boxes <= MAX_BOXES && census->slivers <= MAX_SLIVERS)
        return 0;
    int64_t limit = MAX(length_of(window) / (AXIS_PIXELS / FOLD_PIXELS), 1);
    size_t kept = 0;
    for (int n = 63; n > 0; n--) {
        kept += census->by_magnitude[n];
        if (kept > MAX_BOXES)
            return n == 63 ? INT64_MAX : MAX(limit, INT64_C(1) << n);
    }
    return limit;
}

static bool add_meta(const Lanes *lanes, Panel panel, Pairs *meta, Error *error) {
    static const char *const numbers[] = {"timer_tick_ns", "clock_uncertainty_ns"};
    const Pairs *given = &lanes->overview->trace->meta;
    Text title = overview_title(lanes->overview, lanes->device);
    bool ok = pairs_set(meta, "marks", panel.counts_launches ? "launches" : "ids", error) &&
              pairs_set(meta, "source", source_word(given), error) &&
              pairs_set(meta, "gpu", gnuplot_text(pairs_get(given, "gpu"), 60).s, error) &&
              pairs_set(meta, "label", gnuplot_text(title.s, 120).s, error) &&
              pairs_set(meta, "remark", gnuplot_text(panel.remark, 120).s, error);
    for (int i = 0; ok && i < COUNT_OF(numbers); i++) {
        double value = 0;
        if (parse_number(pairs_get(given, numbers[i]), &value))
            ok = pairs_set_number(meta, numbers[i], value, error);
    }
    return ok;
}

static bool is_drawn(const Lanes *lanes, int lane, Window part, int64_t below_ns) {
    return below_ns == 0 || (length_of(part) >= below_ns && !lanes->items[lane].shared);
}

/* Its thread and its stream become lanes, from 1. */
static bool add_row(const Lanes *lanes, size_t row, int64_t below_ns, Trace *staged, Error *error) {
    Window call;
    Window work;
    bool has_call =
        lanes_call(lanes, row, &call) && is_drawn(lanes, lanes->of_call[row], call, below_ns);
    bool has_work =
        lanes_work(lanes, row, &work) && is_drawn(lanes, lanes->of_work[row], work, below_ns);
    if (!has_call && !has_work)
        return true;
    const Op *given = &lanes->overview->trace->ops[row];
    Text name = gnuplot_cell(short_kernel_name(given->name).s, 60);
    Op op = op_of_kind(given->kind);
    op.id = given->id;
    op.name = name.s;
    op.direction = given->direction;
    op.queue = given->queue >= 0 && given->queue <= INT16_MAX ? given->queue : UNKNOWN;
    if (lanes->of_work[row] != NO_LANE)
        op.stream = lanes->of_work[row] + 1;
    if (has_call) {
        op.thread = lanes->of_call[row] + 1;
        op.call_start_ns = call.from_ns;
        op.call_end_ns = call.to_ns;
    }
    if (has_work) {
        op.start_ns = work.from_ns;
        op.end_ns = work.to_ns;
    }
    return trace_add(staged, &op, error);
}

static bool write_rows(const Lanes *lanes, int64_t below_ns, Panel panel, const char *file_name,
                       Error *error) {
    const Trace *trace = lanes->overview->trace;
    Trace staged = {0};
    /* gnuplot refuses a file with no rows. */
    Op filler = op_of_kind(OP_STREAM_CREATE);
    bool ok = add_meta(lanes, panel, &staged.meta, error) && trace_add(&staged, &filler, error);
    for (size_t i = 0; ok && i < trace->op_count; i++)
        ok = add_row(lanes, i, below_ns, &staged, error);
    ok = ok && trace_write(&staged, file_name, error);
    trace_free(&staged);
    return ok;
}

/* A call long after the work has ended is cut off, rather than squeeze the work. */
static Window axis_of(const Overview *overview, const Device *device, Window window) {
    int64_t end_ns = device->work.to_ns;
    int64_t margin_ns = end_ns / 5 * 3;
    if (window.from_ns == 0 && window.to_ns == overview->length_ns &&
        window.to_ns - end_ns > margin_ns)
        window.to_ns = end_ns + margin_ns;
    return window;
}

static bool stage_folded(const Lanes *lanes, int64_t below_ns, Panel panel, const char *file_name,
                         Error *error) {
    Fold fold;
    panel.counts_launches = false;
    bool ok = fold_make(&fold, lanes, AXIS_PIXELS / FOLD_PIXELS, below_ns, error) &&
              write_rows(lanes, below_ns, panel, file_name, error) &&
              marks_write(lanes, &fold, panel.window, path("%s.marks", file_name).s, error);
    fold_free(&fold);
    return ok;
}

static bool stage_whole(const Overview *overview, const Device *device, Panel panel,
                        const char *file_name, Error *error) {
    Lanes lanes;
    bool ok = lanes_make(&lanes, overview, device, panel.window, MAX_STREAMS, error) &&
              write_rows(&lanes, 0, panel, file_name, error) &&
              marks_write(&lanes, NULL, axis_of(overview, device, panel.window),
                          path("%s.marks", file_name).s, error);
    lanes_free(&lanes);
    return ok;
}

bool stage_timeline(const Overview *overview, const Device *device, Panel panel,
                    const char *file_name, Error *error) {
    Lanes lanes;
    bool ok = lanes_make(&lanes, overview, device, panel.window, FOLDED_STREAMS, error);
    if (ok) {
        Census census = take_census(&lanes);
        int64_t below_ns = folding_limit(&census, panel.window);
        ok = below_ns > 0 ? stage_folded(&lanes, below_ns, panel, file_name, error)
                          : stage_whole(overview, device, panel, file_name, error);
    }
    lanes_free(&lanes);
    return ok;
}
