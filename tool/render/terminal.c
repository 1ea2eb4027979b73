#include "terminal.h"

#include "fold.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = TERMINAL_COLUMNS, NAME_WIDTH = 12, MAX_STREAMS = 40 };
enum { CROWD = 3 };      /* operations in one cell, from which it is folded */
enum { MAX_HIDDEN = 8 }; /* cells whose work hides a wait, from which waits get their own line */

typedef struct {
    char cells[COLUMNS + 1];
    int kernels; /* drawn so far, since every other one gets another sign */
} TerminalLine;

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

/* In each cell the last row wins, also among the threads that share a lane. */
static void draw_calls(const TerminalTimeline *timeline, const Lanes *lanes, TerminalLine *lines) {
    const Tracks *tracks = &timeline->tracks;
    int32_t rows[MAX_HOST_LANES][COLUMNS] = {0};
    for (size_t n = 0; n < tracks->ids.count; n++) {
        int lane = lanes->of_track[n];
        for (int c = 0; lane != NO_LANE && lane < lanes->host_count && c < COLUMNS; c++)
            rows[lane][c] = MAX(rows[lane][c], timeline->last_calls[n][c]);
    }
    const Op *ops = tracks->overview->trace->ops;
    for (int lane = 0; lane < lanes->host_count; lane++)
        for (int c = 0; c < COLUMNS; c++)
            if (rows[lane][c] > 0)
                lines[lane].cells[c] = call_sign(&ops[rows[lane][c] - 1], tracks->window);
}

static void draw_work(const Lanes *lanes, TerminalLine *lines) {
    const Tracks *tracks = lanes->tracks;
    for (int32_t row = lanes->first_row; row != NO_ROW; row = tracks->next_row[row]) {
        Window part;
        int lane = lanes_work(lanes, row, &part);
        if (lane == NO_LANE)
            continue;
        int end = 0;
        int first = cells_of(tracks->window, part, &end);
        char sign = work_sign(&tracks->overview->trace->ops[row], &lines[lane]);
        memset(lines[lane].cells + first, sign, (size_t)(end - first));
    }
}

/* Returns the number of cells in which the work hides a wait that matters. */
static int draw_folds(const Fold *fold, int lane, TerminalLine *line) {
    int hidden = 0;
    for (int c = 0; c < COLUMNS; c++) {
        double busy = fold_busy(fold, lane, c);
        bool folded =
            fold->lanes->items[lane].shared ? busy > 0 : fold_count(fold, lane, c) >= CROWD;
        if (folded)
            line->cells[c] = busy >= 0.5 ? '*' : ':';
        hidden += line->cells[c] != ' ' && fold_waiting(fold, lane, c) >= (folded ? 0.1 : 0.5);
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
static void draw_waits(const Fold *fold, int lane, TerminalLine *line, TerminalLegend *legend) {
    for (int c = 0; c < COLUMNS;) {
        WaitRun run = fold_wait_run(fold, lane, c);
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

static void print_line(FILE *file, const char *name, const TerminalLine *line) {
    Text shown = safe_cut(name, NAME_WIDTH);
    fprintf(file, "%*s%s [%s]\n", NAME_WIDTH - letter_count(shown.s), "", shown.s, line->cells);
}

static void print_lane(FILE *file, const Fold *fold, int lane, TerminalLine *line,
                       TerminalLegend *legend) {
    bool apart = lane >= fold->lanes->host_count && draw_folds(fold, lane, line) >= MAX_HIDDEN;
    for (int c = 0; c < COLUMNS; c++)
        legend->signs[(int)line->cells[c]] = true;
    legend->folded_in_time |= !fold->lanes->items[lane].shared && strpbrk(line->cells, "*:");
    TerminalLine waits = {0};
    memset(waits.cells, ' ', COLUMNS);
    draw_waits(fold, lane, apart ? &waits : line, legend);
    print_line(file, fold->lanes->items[lane].name, line);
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
    const OverlapMetrics *metrics = &device->figures;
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

bool terminal_make(TerminalTimeline *timeline, const Overview *overview, Window window,
                   Error *error) {
    const Tracks *tracks = &timeline->tracks;
    timeline->last_calls = NULL;
    if (!tracks_make(&timeline->tracks, overview, window, !overview->names_devices, error))
        return false;
    timeline->last_calls = calloc(tracks->ids.count, sizeof *timeline->last_calls);
    if (!timeline->last_calls)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < overview->trace->op_count; row++) {
        const Op *op = &overview->trace->ops[row];
        if (tracks->of_call[row] == NO_TRACK)
            continue;
        Window part = clipped(overview, window, op->call_start_ns, op->call_end_ns);
        for (int end = 0, c = cells_of(window, part, &end); c < end; c++)
            timeline->last_calls[tracks->of_call[row]][c] = (int32_t)row + 1;
    }
    return true;
}

bool terminal_write(FILE *file, const TerminalTimeline *timeline, int device, Error *error) {
    const Tracks *tracks = &timeline->tracks;
    Lanes lanes;
    Fold fold = {0};
    bool ok = lanes_make(&lanes, tracks, device, MAX_STREAMS, error) &&
              fold_make(&fold, &lanes, COLUMNS, INT64_MAX, false, error);
    if (ok) {
        TerminalLine lines[MAX_HOST_LANES + MAX_STREAMS] = {0};
        TerminalLegend legend = {0};
        for (int lane = 0; lane < lanes.count; lane++)
            memset(lines[lane].cells, ' ', COLUMNS);
        draw_calls(timeline, &lanes, lines);
        draw_work(&lanes, lines);
        print_heading(file, tracks->overview, lanes.device);
        for (int lane = 0; lane < lanes.count; lane++)
            print_lane(file, &fold, lane, &lines[lane], &legend);
        print_axis(file, tracks->window);
        print_legend(file, &legend);
        print_metrics(file, lanes.device, tracks->window, &legend);
    }
    fold_free(&fold);
    lanes_free(&lanes);
    return ok;
}

void terminal_free(TerminalTimeline *timeline) {
    tracks_free(&timeline->tracks);
    free(timeline->last_calls);
}
