#include "terminal.h"

#include "fold.h"
#include "words.h"

#include <string.h>

enum { COLUMNS = 64, NAME_WIDTH = 12, MAX_STREAMS = 40 };
enum { CROWD = 3 };      /* operations in one cell, from which it is folded */
enum { MAX_HIDDEN = 8 }; /* cells whose work hides a wait, from which waits get their own line */

typedef struct {
    char cells[COLUMNS + 1];
    int kernels; /* drawn so far, since every other one gets another sign */
} Line;

typedef struct {
    bool signs[128];
    bool causes[CAUSE_COUNT];
    bool folded_in_time; /* which a window can undo, unlike a shared lane */
} Legend;

static const char *const signs[][2] = {{"#%", "# % kernel"},
                                       {">", "> upload"},
                                       {"<", "< download"},
                                       {"=", "= device copy"},
                                       {"+", "+ other copy"},
                                       {"0", "0 memset"},
                                       {"f", "f host function"},
                                       {"|", "| call"},
                                       {".", ". long call"},
                                       {"w", "w host work"},
                                       {"*", "* folded, mostly busy"},
                                       {":", ": folded, mostly idle"},
                                       {"-", "- wait, proved"},
                                       {"~", "~ wait, suggested"}};

/* Whatever is too short to see still gets one cell. */
static void fill(Line *line, Window window, Window part, char sign) {
    double scale = COLUMNS / (double)MAX(length_of(window), 1);
    double from = (double)(part.from_ns - window.from_ns) * scale + 0.5;
    double to = (double)(part.to_ns - window.from_ns) * scale + 0.5;
    int first = (int)MIN(from, COLUMNS - 1);
    int end = (int)MIN(MAX(to, first + 1), COLUMNS);
    memset(line->cells + first, sign, (size_t)(end - first));
}

static char work_sign(const Op *op, Line *line) {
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

static void draw_rows(const Lanes *lanes, Line *lines) {
    const Trace *trace = lanes->overview->trace;
    for (int lane = 0; lane < lanes->count; lane++)
        memset(lines[lane].cells, ' ', COLUMNS);
    for (size_t i = 0; i < trace->op_count; i++) {
        Window part;
        if (lanes_call(lanes, i, &part))
            fill(&lines[lanes->of_call[i]], lanes->window, part,
                 call_sign(&trace->ops[i], lanes->window));
        if (lanes_work(lanes, i, &part)) {
            Line *line = &lines[lanes->of_work[i]];
            fill(line, lanes->window, part, work_sign(&trace->ops[i], line));
        }
    }
}

/* Returns the number of cells in which the work hides a wait that matters. */
static int draw_folds(const Fold *fold, int lane, Line *line) {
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

static void draw_wait(char *cells, int count, WaitRun run, Legend *legend) {
    const char *id = causes[run.cause].id;
    int length = (int)strlen(id);
    char sign = run.proved ? '-' : '~';
    memset(cells, sign, (size_t)count);
    legend->signs[(int)sign] |= count > 1;
    if (count >= length + 2) {
        memcpy(cells + (count - length) / 2, id, (size_t)length);
    } else {
        cells[(count - 1) / 2] = cause_letter(run.cause);
        legend->causes[run.cause] = true;
    }
}

/* Only into the cells that are still free. */
static void draw_waits(const Fold *fold, int lane, Line *line, Legend *legend) {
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

static void print_line(const char *name, const Line *line) {
    Text shown = safe_cut(name, NAME_WIDTH);
    printf("%*s%s [%s]\n", NAME_WIDTH - letter_count(shown.s), "", shown.s, line->cells);
}

static void print_lane(const Fold *fold, int lane, Line *line, Legend *legend) {
    bool apart = lane >= fold->lanes->host_count && draw_folds(fold, lane, line) >= MAX_HIDDEN;
    for (int c = 0; c < COLUMNS; c++)
        legend->signs[(int)line->cells[c]] = true;
    legend->folded_in_time |= !fold->lanes->items[lane].shared && strpbrk(line->cells, "*:");
    Line waits = {0};
    memset(waits.cells, ' ', COLUMNS);
    draw_waits(fold, lane, apart ? &waits : line, legend);
    print_line(fold->lanes->items[lane].name, line);
    if (apart)
        printf("%*s  %s\n", NAME_WIDTH, "", waits.cells);
}

static void print_entry(const char *entry, int *column) {
    if (*column > 0 && *column + 2 + (int)strlen(entry) > NAME_WIDTH + COLUMNS + 3) {
        putchar('\n');
        *column = 0;
    }
    *column += printf("%*s  %s", *column == 0 ? NAME_WIDTH : 0, "", entry);
}

static void print_legend(const Legend *legend) {
    int column = 0;
    for (int s = 0; s < COUNT_OF(signs); s++)
        if (legend->signs[(int)signs[s][0][0]] || legend->signs[(int)signs[s][0][1]])
            print_entry(signs[s][1], &column);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (legend->causes[cause])
            print_entry(text("%c %s", cause_letter((Cause)cause), causes[cause].id).s, &column);
    if (column == 0)
        print_entry("nothing happens in this window", &column);
    putchar('\n');
}

static void print_axis(Window window) {
    Text from = moment_text(window.from_ns, length_of(window) / 100);
    Text to = moment_text(window.to_ns, length_of(window) / 100);
    printf("%*s  %s%*s%s\n", NAME_WIDTH, "", from.s,
           COLUMNS - letter_count(from.s) - letter_count(to.s), "", to.s);
}

static void print_heading(const Overview *overview, const Device *device) {
    const Pairs *meta = &overview->trace->meta;
    printf("%s: %s", overview_title(overview, device).s, source_text(meta).s);
    int64_t repeats = 0;
    double q1 = 0;
    double q3 = 0;
    if (parse_integer(pairs_get(meta, "repeats"), &repeats) &&
        parse_number(pairs_get(meta, "q1_span_ns"), &q1) &&
        parse_number(pairs_get(meta, "q3_span_ns"), &q3))
        printf(", the median of %lld (quartiles %s and %s)", (long long)repeats, time_text(q1).s,
               time_text(q3).s);
    putchar('\n');
}

static void print_figures(const Device *device, Window window, const Legend *legend) {
    const OverlapMetrics *figures = &device->figures;
    Window work = device->work;
    if (window.from_ns > work.from_ns || window.to_ns < work.to_ns)
        puts("The figures and causes are of the whole trace, not only of this window.");
    else if (length_of(work) < length_of(window) / 8)
        printf("The work is from %s to %s: look closer with --from and --to.\n",
               moment_text(work.from_ns, length_of(work) / 100).s,
               moment_text(work.to_ns, length_of(work) / 100).s);
    else if (legend->folded_in_time)
        puts("Work that is too small to see is folded: look closer with --from and --to.");
    printf("span %s, busy %s, overlap %s, peak %lld\n\n", time_text((double)figures->span_ns).s,
           time_text((double)figures->busy_ns).s, time_text((double)figures->overlap_ns).s,
           (long long)figures->peak);
}

bool terminal_print(const Overview *overview, const Device *device, Window window, Error *error) {
    Lanes lanes;
    Fold fold = {0};
    bool ok = lanes_make(&lanes, overview, device, window, MAX_STREAMS, error) &&
              fold_make(&fold, &lanes, COLUMNS, INT64_MAX, error);
    if (ok) {
        Line lines[MAX_HOST_LANES + MAX_STREAMS] = {0};
        Legend legend = {0};
        draw_rows(&lanes, lines);
        print_heading(overview, device);
        for (int lane = 0; lane < lanes.count; lane++)
            print_lane(&fold, lane, &lines[lane], &legend);
        print_axis(window);
        print_legend(&legend);
        print_figures(device, window, &legend);
    }
    fold_free(&fold);
    lanes_free(&lanes);
    return ok;
}
