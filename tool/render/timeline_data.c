#include "timeline_data.h"

#include "csv.h"
#include "explain/kernel_name.h"
#include "fold.h"
#include "words.h"

#include <math.h>
#include <string.h>

enum {
    AXIS_PIXELS = 1184,  /* as in timeline.gp */
    MAX_BOXES = 1200,    /* about one per pixel of the axis */
    MAX_SLIVERS = 200,   /* of work under two pixels, which would pass for a solid bar */
    MAX_STREAMS = 160,   /* no GPU runs more than 128 kernels at once */
    FOLDED_STREAMS = 32, /* whose lanes are higher */
    FOLD_PIXELS = 8,
    LEGEND_LETTERS = 125,
    LETTER_PIXELS = 10,
    HEIGHTS = 20,
};

typedef struct {
    CsvWriter writer;
    const Lanes *lanes;
    Window axis;
    double shares[CAUSE_COUNT];                  /* of the axis, that their waits add up to */
    bool causes[CAUSE_COUNT], proved, suggested; /* what the legend must name */
    Text legend;
} MarksWriter;

typedef struct {
    const char *kind, *name;
    char letter[2];
    int lane;
    Window part;
    double value;
} TimelineMark;

static void put(MarksWriter *marks, TimelineMark mark) {
    const char *words[] = {mark.kind, mark.name ? mark.name : "", mark.letter, ""};
    for (int i = 0; i < COUNT_OF(words); i++)
        csv_put(&marks->writer, words[i]);
    csv_put_integer(&marks->writer, mark.lane + 1);
    csv_put_integer(&marks->writer, mark.part.from_ns);
    csv_put_integer(&marks->writer, mark.part.to_ns);
    csv_put_number(&marks->writer, mark.value);
    csv_end_row(&marks->writer);
}

static void put_lanes(MarksWriter *marks) {
    for (int lane = 0; lane < marks->lanes->count; lane++) {
        Text name = gnuplot_cell(marks->lanes->items[lane].name, 14);
        put(marks,
            (TimelineMark){.kind = lane < marks->lanes->host_count ? "host" : "stream",
                           .name = strcmp(name.s, "default") == 0 ? "default stream" : name.s,
                           .lane = lane});
    }
}

static void put_wait(MarksWriter *marks, int lane, Window part, Cause cause, bool proved) {
    put(marks, (TimelineMark){.kind = "wait",
                              .name = causes[cause].id,
                              .letter = {causes[cause].letter},
                              .lane = lane,
                              .part = part,
                              .value = proved});
    /* A few stubs that are too short for a letter would only put a cause over healthy work. */
    double share = (double)length_of(part) / (double)MAX(length_of(marks->axis), 1);
    marks->shares[cause] += share;
    if (share * (double)AXIS_PIXELS < (double)LETTER_PIXELS && marks->shares[cause] < 0.03)
        return;
    marks->causes[cause] = true;
    marks->proved |= proved;
    marks->suggested |= !proved;
}

static void put_waits(MarksWriter *marks) {
    const Explanation *explanation = &marks->lanes->device->explanation;
    for (size_t i = 0; i < explanation->wait_count; i++) {
        const Wait *wait = &explanation->waits[i];
        Window part;
        int lane = lanes_wait(marks->lanes, wait, &part);
        if (lane != NO_LANE && length_of(part) >= length_of(marks->axis) / (AXIS_PIXELS / 3))
            put_wait(marks, lane, part, (Cause)wait->cause, wait->proved);
    }
}

static Window columns(const Fold *fold, int first, int count) {
    return (Window){fold_column_ns(fold, first), fold_column_ns(fold, first + count)};
}

/* In steps, so that neighbours merge. Whatever is there gets at least one. */
static double height_of(const Fold *fold, int lane, int column) {
    double steps = round(MIN(fold_busy(fold, lane, column), 1) * (double)HEIGHTS);
    return MAX(steps, fold_count(fold, lane, column) > 0) / (double)HEIGHTS;
}

static void put_folded_lane(MarksWriter *marks, const Fold *fold, int lane) {
    const char *kind = lane < marks->lanes->host_count ? "folded_calls" : "folded_work";
    for (int first = 0, end = 0; first < fold->columns; first = end) {
        double height = height_of(fold, lane, first);
        while (end < fold->columns && height_of(fold, lane, end) == height)
            end++;
        if (height > 0)
            put(marks, (TimelineMark){.kind = kind,
                                      .lane = lane,
                                      .part = columns(fold, first, end - first),
                                      .value = height});
    }
    for (int first = 0; first < fold->columns;) {
        WaitRun run = fold_wait_run(fold, lane, first);
        if (run.cause != CAUSE_NONE)
            put_wait(marks, lane, columns(fold, first, run.count), run.cause, run.proved);
        first += run.count;
    }
}

static void put_folds(MarksWriter *marks, const Fold *fold) {
    for (int lane = 0; lane < marks->lanes->count; lane++)
        put_folded_lane(marks, fold, lane);
    for (int c = 0; c < fold->columns; c++)
        put(marks, (TimelineMark){.kind = "running",
                                  .part = columns(fold, c, 1),
                                  .value = fold_running(fold, c)});
    put(marks,
        (TimelineMark){.kind = "legend",
                       .name = "Folded: a pale bar is as high as its share of busy time. The line "
                               "below it names the main cause of waiting"});
}

static void end_legend_line(MarksWriter *marks) {
    if (marks->legend.s[0])
        put(marks, (TimelineMark){.kind = "legend", .name = marks->legend.s});
    marks->legend.s[0] = '\0';
}

static void add_to_legend(MarksWriter *marks, const char *entry) {
    if (letter_count(marks->legend.s) + 3 + letter_count(entry) > LEGEND_LETTERS)
        end_legend_line(marks);
    marks->legend = text("%s%s%s", marks->legend.s, marks->legend.s[0] ? " · " : "", entry);
}

static void put_legend(MarksWriter *marks) {
    if (marks->proved && marks->suggested)
        add_to_legend(marks, "Lines are waits (solid: proved · dashed: suggested)");
    else if (marks->proved || marks->suggested)
        add_to_legend(marks, marks->proved ? "Lines are waits with a proved cause"
                                           : "Dashed lines are waits with a suggested cause");
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (marks->causes[cause])
            add_to_legend(marks, text("%c: %s", causes[cause].letter, causes[cause].id).s);
    end_legend_line(marks);
}

/* A call long after the work has ended is cut off, rather than squeeze the work. */
static Window unfolded_axis(const Lanes *lanes) {
    Window window = lanes->tracks->window;
    int64_t end_ns = lanes->device->work.to_ns;
    int64_t margin_ns = end_ns / 5 * 3;
    if (window.from_ns == 0 && window.to_ns == lanes->tracks->overview->length_ns &&
        window.to_ns - end_ns > margin_ns)
        window.to_ns = end_ns + margin_ns;
    return window;
}

/* `fold` is NULL if nothing is folded. */
static void write_marks(FILE *file, const Lanes *lanes, const Fold *fold) {
    static const char *const header[] = {"kind", "name",    "letter", "process",
                                         "lane", "from_ns", "to_ns",  "value"};
    MarksWriter marks = {.writer = {.file = file},
                         .lanes = lanes,
                         .axis = fold ? lanes->tracks->window : unfolded_axis(lanes)};
    csv_put_row(&marks.writer, header, COUNT_OF(header));
    put(&marks, (TimelineMark){.kind = "axis", .part = marks.axis});
    put(&marks, (TimelineMark){.kind = "span", .part = lanes->device->work});
    put_lanes(&marks);
    if (fold)
        put_folds(&marks, fold);
    else
        put_waits(&marks);
    put_legend(&marks);
}

typedef struct {
    size_t by_magnitude[64]; /* of the length: at n, those under 2^n ns and not under half that */
    size_t boxes, slivers;
} BoxCounts;

/* What is in a shared lane gets no box of its own once anything is folded. */
static void count_box(BoxCounts *counts, const Lane *lane, Window part) {
    int64_t length = length_of(part);
    counts->by_magnitude[length > 0 ? 64 - __builtin_clzll((uint64_t)length) : 0] += !lane->shared;
    counts->boxes++;
}

/* The length under which calls and work are folded, or 0 if all can be drawn. */
static int64_t folding_limit(const Lanes *lanes) {
    int64_t window_ns = length_of(lanes->tracks->window);
    BoxCounts counts = {0};
    for (int32_t row = 0; (size_t)row < lanes->tracks->overview->trace->op_count; row++) {
        Window part;
        int lane = lanes_call(lanes, row, &part);
        if (lane != NO_LANE)
            count_box(&counts, &lanes->items[lane], part);
        lane = lanes_work(lanes, row, &part);
        if (lane != NO_LANE) {
            count_box(&counts, &lanes->items[lane], part);
            counts.slivers += length_of(part) < window_ns / (AXIS_PIXELS / 2);
        }
    }
    if (counts.boxes <= MAX_BOXES && counts.slivers <= MAX_SLIVERS)
        return 0;
    int64_t limit = MAX(window_ns / (AXIS_PIXELS / FOLD_PIXELS), 1);
    size_t kept = 0;
    for (int n = 63; n > 0; n--) {
        kept += counts.by_magnitude[n];
        if (kept > MAX_BOXES)
            return n == 63 ? INT64_MAX : MAX(limit, INT64_C(1) << n);
    }
    return limit;
}

static void put_header(CsvWriter *writer, const TimelinePanel *panel, bool folded) {
    static const char *const numbers[] = {"timer_tick_ns", "clock_uncertainty_ns"};
    /* gnuplot cannot read an empty cell at the end of a row, so the kind comes last. */
    static const char *const header[] = {"id",     "process",       "queue",       "stream",
                                         "thread", "call_start_ns", "call_end_ns", "start_ns",
                                         "end_ns", "name",          "direction",   "kind"};
    const Pairs *meta = &panel->overview->trace->meta;
    Text title = overview_title(panel->overview, &panel->overview->devices[panel->device]);
    csv_put_meta(writer, "format", "streamscope-trace");
    csv_put_meta(writer, "marks", panel->counts_launches && !folded ? "launches" : "ids");
    csv_put_meta(writer, "source", source_word(meta));
    csv_put_meta(writer, "gpu", gnuplot_text(pairs_get(meta, "gpu"), 60).s);
    csv_put_meta(writer, "label", gnuplot_text(title.s, 120).s);
    csv_put_meta(writer, "remark", gnuplot_text(panel->remark.s, 120).s);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        double value = 0;
        if (parse_number(pairs_get(meta, numbers[i]), &value))
            csv_put_meta(writer, numbers[i], number_text(value).s);
    }
    csv_put_row(writer, header, COUNT_OF(header));
}

static void put_op(CsvWriter *writer, const Op *op) {
    const int64_t numbers[] = {op->id,          op->process,  op->queue,
                               op->stream,      op->thread,   op->call_start_ns,
                               op->call_end_ns, op->start_ns, op->end_ns};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        csv_put(writer, numbers[i] == UNKNOWN ? "" : text("%lld", (long long)numbers[i]).s);
    csv_put(writer, gnuplot_cell(short_kernel_name(op->name).s, 60).s);
    csv_put(writer, direction_word(op));
    csv_put(writer, op_kinds[op->kind].file_word);
    csv_end_row(writer);
}

static bool is_drawn(const Lanes *lanes, int lane, const Window *part, int64_t below_ns) {
    return lane != NO_LANE &&
           (below_ns == 0 || (length_of(*part) >= below_ns && !lanes->items[lane].shared));
}

/* Its thread and its stream become lanes, from 1. */
static void put_row(CsvWriter *writer, const Lanes *lanes, int32_t row, int64_t below_ns) {
    Window call;
    Window work;
    int thread = lanes_call(lanes, row, &call);
    bool has_call = is_drawn(lanes, thread, &call, below_ns);
    bool has_work = is_drawn(lanes, lanes_work(lanes, row, &work), &work, below_ns);
    if (!has_call && !has_work)
        return;
    Op op = lanes->tracks->overview->trace->ops[row];
    op.process = UNKNOWN;
    op.queue = op.queue >= 0 && op.queue <= INT16_MAX ? op.queue : UNKNOWN;
    op.stream = lane_of_work(lanes, row) == NO_LANE ? UNKNOWN : lane_of_work(lanes, row) + 1;
    op.thread = has_call ? thread + 1 : UNKNOWN;
    op.call_start_ns = has_call ? call.from_ns : UNKNOWN;
    op.call_end_ns = has_call ? call.to_ns : UNKNOWN;
    op.start_ns = has_work ? work.from_ns : UNKNOWN;
    op.end_ns = has_work ? work.to_ns : UNKNOWN;
    put_op(writer, &op);
}

static void write_rows(FILE *file, const Lanes *lanes, const TimelinePanel *panel,
                       int64_t below_ns) {
    CsvWriter writer = {.file = file};
    Op filler = op_of_kind(OP_STREAM_CREATE); /* gnuplot refuses a file with no rows */
    put_header(&writer, panel, below_ns > 0);
    put_op(&writer, &filler);
    for (int32_t row = 0; (size_t)row < panel->overview->trace->op_count; row++)
        put_row(&writer, lanes, row, below_ns);
}

bool timeline_data_write(FILE *rows, FILE *marks, const TimelinePanel *panel, Error *error) {
    const Overview *overview = panel->overview;
    Tracks tracks;
    Lanes lanes = {0};
    Fold fold = {0};
    bool ok = tracks_make(&tracks, overview, panel->window, !overview->names_devices, error) &&
              lanes_make(&lanes, &tracks, panel->device, FOLDED_STREAMS, error);
    int64_t below_ns = ok ? folding_limit(&lanes) : 0;
    if (below_ns > 0) {
        ok = fold_make(&fold, &lanes, AXIS_PIXELS / FOLD_PIXELS, below_ns, true, error);
    } else if (ok) {
        lanes_free(&lanes);
        ok = lanes_make(&lanes, &tracks, panel->device, MAX_STREAMS, error);
    }
    if (ok) {
        write_rows(rows, &lanes, panel, below_ns);
        write_marks(marks, &lanes, below_ns > 0 ? &fold : NULL);
    }
    fold_free(&fold);
    lanes_free(&lanes);
    tracks_free(&tracks);
    return ok;
}

bool trace_names_streams(const Trace *trace) {
    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind == OP_STREAM_CREATE && trace->ops[i].name[0])
            return true;
    return false;
}
