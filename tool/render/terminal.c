/* A TraceView as text: each device's source, timeline, metrics and causes. */
#include "trace_view.h"

#include "lanes.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 64, NAME_WIDTH = 12, SHOWN_STREAMS = 40, INDENT = 3, NAME_LETTERS = 40 };
enum { CROWD = 3 };      /* operations in one cell, from which it is folded */
enum { MAX_HIDDEN = 8 }; /* cells whose work hides a wait, from which waits get their own line */

typedef struct {
    char cells[COLUMNS + 1];
    int kernels; /* drawn so far, since every other one gets another sign */
} TerminalLine;

typedef int32_t LastCalls[COLUMNS]; /* of a track or lane: in each cell a row, from 1, or 0 */

typedef struct {
    bool signs[128];
    bool causes[CAUSE_COUNT];
    bool folded_in_time; /* which a window can undo, unlike a shared lane */
} TerminalLegend;

static const char *const signs[] = {
    "# % kernel",
    "> H2D copy",
    "< D2H copy",
    "= device copy",
    "+ other copy",
    "0 memset",
    "f host function",
    "| call",
    ". long call",
    "w host work",
    "* folded, mostly busy",
    ": folded, mostly idle",
    "- wait, proved",
    "~ wait, suggested",
};

/* Returns the first cell. Whatever is too short to see still gets one. */
static int cells_of(Window window, Window part, int *end) {
    double scale = (double)COLUMNS / (double)MAX(length_of(window), 1);
    double from = (double)(part.from_ns - window.from_ns) * scale + 0.5;
    double to = (double)(part.to_ns - window.from_ns) * scale + 0.5;
    int first = (int)MIN(from, COLUMNS - 1);
    *end = (int)MIN(MAX(to, first + 1), (double)COLUMNS);
    return first;
}

static char work_sign(const Op *op, TerminalLine *line) {
    if (op->kind == OP_KERNEL)
        return "#%"[line->kernels++ % 2];
    if (op->kind == OP_COPY)
        return "+><=+="[op->direction];
    return "0f"[op->kind == OP_CALLBACK];
}

static char call_sign(const Op *op, Window window) {
    bool is_long = op->call_end_ns - op->call_start_ns > MAX(length_of(window) / COLUMNS, 20 * US);
    return "|.w"[op->kind == OP_HOST_WORK ? 2 : is_long];
}

/* In each cell the last row wins. All devices share this, by track. The caller frees it. */
static LastCalls *find_last_calls(const Lanes *lanes) {
    LastCalls *last = calloc(lanes->track_ids.count, sizeof *last);
    for (int32_t row = 0; last && (size_t)row < lanes->overview->trace->op_count; row++) {
        if (lanes->of_call[row] == NO_TRACK)
            continue;
        Window part = call_stretch(lanes, row).part;
        for (int end = 0, c = cells_of(lanes->window, part, &end); c < end; c++)
            last[lanes->of_call[row]][c] = row + 1;
    }
    return last;
}

/* The last row also wins among the threads that share a lane. */
static void draw_calls(const Lanes *lanes, LastCalls *last, TerminalLine *lines) {
    LastCalls rows[MAX_HOST_LANES] = {0};
    for (size_t n = 0; n < lanes->track_ids.count; n++) {
        int lane = lanes->tracks[n].lane;
        for (int c = 0; lane != NO_LANE && lane < lanes->host_count && c < COLUMNS; c++) {
            if (last[n][c] > rows[lane][c]) {
                rows[lane][c] = last[n][c];
                lines[lane].cells[c] = call_sign(&lanes->ops[last[n][c] - 1], lanes->window);
            }
        }
    }
}

static void draw_work(const Lanes *lanes, TerminalLine *lines) {
    int32_t first_row = lanes->first_row[lanes->device];
    for (int32_t row = first_row; row != NO_ROW; row = lanes->next_row[row]) {
        Stretch work = work_stretch(lanes, row);
        if (work.lane == NO_LANE)
            continue;
        int end = 0;
        int first = cells_of(lanes->window, work.part, &end);
        char sign = work_sign(&lanes->ops[row], &lines[work.lane]);
        memset(lines[work.lane].cells + first, sign, (size_t)(end - first));
    }
}

/* Returns the number of cells in which the work hides a wait that matters. */
static int draw_folds(const Lanes *lanes, int lane, TerminalLine *line) {
    int hidden = 0;
    for (int c = 0; c < COLUMNS; c++) {
        const double *sums = fold_sums(lanes, lane, c);
        bool folded =
            lanes->items[lane].shared ? sums[FOLD_BUSY] > 0 : (int)sums[FOLD_STARTS] >= CROWD;
        if (folded)
            line->cells[c] = sums[FOLD_BUSY] >= 0.5 ? '*' : ':';
        hidden += line->cells[c] != ' ' && sums[FOLD_WAITING] >= (folded ? 0.1 : 0.5);
    }
    return hidden;
}

static void draw_wait(char *cells, int count, WaitRun run, TerminalLegend *legend) {
    const char *id = causes[run.cause].id;
    int length = (int)strlen(id);
    char sign = run.proved ? '-' : '~';
    memset(cells, sign, (size_t)count);
    legend->signs[(int)sign] |= count > 1;
    if (count >= length + 2) {
        memcpy(cells + (count - length) / 2, id, (size_t)length);
    } else {
        cells[(count - 1) / 2] = causes[run.cause].letter;
        legend->causes[run.cause] = true;
    }
}

/* Only into the cells that are still free. */
static void draw_waits(const Lanes *lanes, int lane, TerminalLine *line, TerminalLegend *legend) {
    for (int c = 0; c < COLUMNS;) {
        WaitRun run = fold_wait_run(lanes, lane, c);
        int end = run.first + run.count;
        while (run.cause != CAUSE_NONE && c < end) {
            int count = MIN((int)strspn(line->cells + c, " "), end - c);
            if (count > 0)
                draw_wait(line->cells + c, count, run, legend);
            c += MAX(count, 1);
        }
        c = end;
    }
}

static void print_lane(FILE *file, const Lanes *lanes, int lane, TerminalLine *line,
                       TerminalLegend *legend) {
    bool apart = lane >= lanes->host_count && draw_folds(lanes, lane, line) >= MAX_HIDDEN;
    for (int c = 0; c < COLUMNS; c++)
        legend->signs[(int)line->cells[c]] = true;
    legend->folded_in_time |= !lanes->items[lane].shared && strpbrk(line->cells, "*:");
    TerminalLine waits = {0};
    memset(waits.cells, ' ', COLUMNS);
    draw_waits(lanes, lane, apart ? &waits : line, legend);
    Text name = plain_cut(lanes->items[lane].name.s, NAME_WIDTH);
    fprintf(file, "%*s%s [%s]\n", NAME_WIDTH - letter_count(name.s), "", name.s, line->cells);
    if (apart)
        fprintf(file, "%*s  %s\n", NAME_WIDTH, "", waits.cells);
}

static void print_entry(FILE *file, const char *entry, int *column) {
    if (*column > 0 && *column + 2 + (int)strlen(entry) > NAME_WIDTH + COLUMNS + 3) {
        fputc('\n', file);
        *column = 0;
    }
    *column += fprintf(file, "%*s  %s", *column == 0 ? NAME_WIDTH : 0, "", entry);
}

static void print_legend(FILE *file, const TerminalLegend *legend) {
    int column = 0;
    for (int s = 0; s < COUNT_OF(signs); s++)
        if (legend->signs[(int)signs[s][0]] || (s == 0 && legend->signs['%']))
            print_entry(file, signs[s], &column);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (legend->causes[cause])
            print_entry(file, text("%c %s", causes[cause].letter, causes[cause].id).s, &column);
    if (column == 0)
        print_entry(file, "nothing happens in this window", &column);
    fputc('\n', file);
}

static void print_axis(FILE *file, Window window) {
    Text from = moment_text(window.from_ns, length_of(window) / 100);
    Text to = moment_text(window.to_ns, length_of(window) / 100);
    fprintf(file, "%*s  %s%*s%s\n", NAME_WIDTH, "", from.s,
            COLUMNS - letter_count(from.s) - letter_count(to.s), "", to.s);
}

static void print_heading(FILE *file, const Overview *overview, const Device *device) {
    const Pairs *meta = &overview->trace->meta;
    fprintf(file, "%s: %s", overview_title(overview, device).s, source_text(meta).s);
    int64_t repeats = 0;
    double q1 = 0;
    double q3 = 0;
    if (parse_integer(pairs_get(meta, "repeats"), &repeats) &&
        parse_number(pairs_get(meta, "q1_span_ns"), &q1) &&
        parse_number(pairs_get(meta, "q3_span_ns"), &q3))
        fprintf(file, ", the median of %lld (quartiles %s and %s)", (long long)repeats,
                time_text(q1).s, time_text(q3).s);
    fputc('\n', file);
}

static void print_metrics(FILE *file, const Device *device, Window window,
                          const TerminalLegend *legend) {
    const OverlapMetrics *metrics = &device->metrics;
    Window work = device->work;
    if (window.from_ns > work.from_ns || window.to_ns < work.to_ns)
        fputs("The metrics and causes are of the whole trace, not only of this window.\n", file);
    else if (length_of(work) < length_of(window) / 8)
        fprintf(file, "The work is from %s to %s: look closer with --from and --to.\n",
                moment_text(work.from_ns, length_of(work) / 100).s,
                moment_text(work.to_ns, length_of(work) / 100).s);
    else if (legend->folded_in_time)
        fputs("Work that is too small to see is folded: look closer with --from and --to.\n", file);
    fprintf(file, "span %s, busy %s, overlap %s, peak %lld\n\n",
            time_text((double)metrics->span_ns).s, time_text((double)metrics->busy_ns).s,
            time_text((double)metrics->overlap_ns).s, (long long)metrics->peak);
}

static void print_timeline(FILE *file, const Lanes *lanes, LastCalls *last_calls) {
    const Device *device = &lanes->overview->devices[lanes->device];
    TerminalLine lines[MAX_HOST_LANES + SHOWN_STREAMS] = {0};
    TerminalLegend legend = {0};
    for (int lane = 0; lane < lanes->count; lane++)
        memset(lines[lane].cells, ' ', COLUMNS);
    draw_calls(lanes, last_calls, lines);
    draw_work(lanes, lines);
    print_heading(file, lanes->overview, device);
    for (int lane = 0; lane < lanes->count; lane++)
        print_lane(file, lanes, lane, &lines[lane], &legend);
    print_axis(file, lanes->window);
    print_legend(file, &legend);
    print_metrics(file, device, lanes->window, &legend);
    fprintf(file, "Main cause: %s\n", causes[device->explanation.main_cause].id);
}

static void print_advice(FILE *file, Cause cause) {
    if (causes[cause].fix[0])
        write_wrapped(file, "   Fix: ", INDENT, causes[cause].fix);
    if (causes[cause].experiment[0])
        fprintf(file, "   Experiment: %s\n", causes[cause].experiment);
}

static void print_cost(FILE *file, const Cost *cost, int rank, int64_t span_ns) {
    Text amount = text("about %s, %.0f%% of the span", time_text((double)cost->cost_ns).s,
                       100 * (double)cost->cost_ns / (double)MAX(span_ns, 1));
    Text heading = text("%s %s %s%s. The trace %s.", causes[cost->cause].id,
                        cost->masked ? "would cost" : "costs", amount.s,
                        cost->masked ? ", if other causes did not hide it" : "",
                        cost->proved ? "proves it" : "only suggests it");
    if (cost->cause == CAUSE_UNKNOWN)
        heading = text("unknown: the trace does not show the cause of %s.", amount.s);
    write_wrapped(file, text("%d. ", rank).s, INDENT, heading.s);
    write_wrapped(file, "   ", INDENT, cost->evidence.s);
    print_advice(file, cost->cause);
}

static void print_causes(FILE *file, const Device *device) {
    const Explanation *explanation = &device->explanation;
    if (explanation->remark.s[0]) {
        write_wrapped(file, "   ", INDENT, explanation->remark.s);
        print_advice(file, explanation->main_cause);
        if (explanation->cost_count > 0)
            fputs("Other waits:\n", file);
    }
    for (int c = 0; c < explanation->cost_count; c++)
        print_cost(file, &explanation->costs[c], c + 1, device->metrics.span_ns);
    for (int m = 0; m < explanation->missing_count; m++)
        write_wrapped(file, "Missing: ", INDENT, explanation->missing[m]);
}

static Text row_text(const Op *op) {
    return text("%s #%lld", plain_cut(short_kernel_name(op_name(op)).s, NAME_LETTERS).s,
                (long long)op->id);
}

static void print_wait(FILE *file, const Overview *overview, const Wait *wait) {
    const Op *ops = overview->trace->ops;
    int64_t length_ns = wait->to_ns - wait->from_ns;
    Text from = moment_text(wait->from_ns - overview->origin_ns, length_ns / 100);
    Text length = time_text((double)length_ns);
    Text cause = text("%s%s", causes[wait->cause].id, wait->proved ? "" : "?");
    fprintf(file, "%*s%s %*s%s  %-20s %s", MAX(13 - letter_count(from.s), 0), "", from.s,
            MAX(8 - letter_count(length.s), 0), "", length.s, cause.s, row_text(&ops[wait->row]).s);
    if (wait->blocker != NO_ROW)
        fprintf(file, ", for %s", row_text(&ops[wait->blocker]).s);
    fputc('\n', file);
}

static void print_chain(FILE *file, const Overview *overview, const Device *device, Window window) {
    WaitList chain = chain_waits(overview, device, &window);
    if (chain.count < 1) {
        fputs("The chain that leads to the last operation has no waits here.\n\n", file);
        return;
    }
    fputs("The chain of waits that leads to the last operation (? is only suggested):\n", file);
    fprintf(file, "%13s %8s  %-20s %s\n", "from", "length", "cause", "what waited");
    for (int i = 0; i < chain.count; i++)
        print_wait(file, overview, chain.waits[i]);
    if (chain.total > (size_t)chain.count)
        fprintf(file, "%zu more follow: go on with --from %lldns.\n",
                chain.total - (size_t)chain.count,
                (long long)(chain.waits[chain.count - 1]->from_ns - overview->origin_ns));
    fputc('\n', file);
}

static bool print_overview(FILE *file, const TraceView *view, const Overview *overview,
                           Error *error) {
    Lanes lanes;
    bool ok =
        lanes_open(&lanes, overview, shown_window(view, overview), !overview->names_devices, error);
    LastCalls *last_calls = ok ? find_last_calls(&lanes) : NULL;
    ok = last_calls || OUT_OF_MEMORY(error);
    for (int d = 0; ok && d < overview->device_count; d++) {
        ok = lanes_choose(&lanes, d, SHOWN_STREAMS, error) &&
             lanes_fold(&lanes, COLUMNS, INT64_MAX, false, error);
        if (ok)
            print_timeline(file, &lanes, last_calls);
        if (overview == view->main)
            print_causes(file, &overview->devices[d]);
        fputc('\n', file);
        if (overview == view->main && view->chain)
            print_chain(file, overview, &overview->devices[d], view->window);
    }
    free(last_calls);
    lanes_free(&lanes);
    return ok;
}

bool trace_view_write_text(FILE *file, const TraceView *view, Error *error) {
    for (int n = 0; n < view->count; n++)
        if (!print_overview(file, view, &view->overviews[n], error))
            return false;
    if (view->count == 2) {
        fprintf(file, "The span's error is %+.1f%%: %s predicted, %s measured.\n",
                100 * span_error(view), time_text((double)span_of(view, 0)).s,
                time_text((double)span_of(view, 1)).s);
        if (strcmp(pairs_get(&view->overviews[0].trace->meta, "gpu"),
                   pairs_get(&view->overviews[1].trace->meta, "gpu")) != 0)
            fputs("The profile is of another GPU: choose one with --gpu.\n", file);
    }
    for (int e = 0; view->scenario && e < view->scenario->expectation_count; e++) {
        const Expectation *expectation = &view->scenario->expectations[e];
        fprintf(file, "%s line %d, expect %s: %s\n",
                view->judgements[e].met ? "met    " : "NOT MET", expectation->line,
                plain_text(expectation->words).s, view->judgements[e].found.s);
    }
    for (int n = 0; n < view->caveat_count; n++)
        fprintf(file, "%s  %s\n", n == 0 ? "The model is rough here:\n" : "", view->caveats[n]);
    return true;
}

void trace_view_write_warnings(FILE *file, const TraceView *view) {
    for (int n = 0; n < view->count; n++)
        for (int w = 0; trace_warning(view->overviews[n].trace, w); w++)
            print_line(file, "Warning: %s", trace_warning(view->overviews[n].trace, w));
}
