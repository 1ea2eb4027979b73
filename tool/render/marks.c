#include "marks.h"

#include "csv.h"
#include "files.h"
#include "words.h"

#include <math.h>
#include <string.h>

enum { LEGEND_LETTERS = 125, LETTER_PIXELS = 10, HEIGHTS = 20 };

typedef struct {
    CsvWriter writer;
    const Lanes *lanes;
    Window axis;
    double shares[CAUSE_COUNT];                  /* of the axis, that their waits add up to */
    bool causes[CAUSE_COUNT], proved, suggested; /* what the legend must name */
    Text legend;
} Marks;

typedef struct {
    const char *kind, *name;
    char letter[2];
    int lane;
    Window part;
    double value;
} Mark;

static void put(Marks *marks, Mark mark) {
    const char *words[] = {mark.kind, mark.name ? mark.name : "", mark.letter, ""};
    for (int i = 0; i < COUNT_OF(words); i++)
        csv_put(&marks->writer, words[i]);
    csv_put_integer(&marks->writer, mark.lane + 1);
    csv_put_integer(&marks->writer, mark.part.from_ns);
    csv_put_integer(&marks->writer, mark.part.to_ns);
    csv_put_number(&marks->writer, mark.value);
    csv_end_row(&marks->writer);
}

static void put_lanes(Marks *marks) {
    for (int lane = 0; lane < marks->lanes->count; lane++) {
        Text name = gnuplot_cell(marks->lanes->items[lane].name, 14);
        put(marks, (Mark){.kind = lane < marks->lanes->host_count ? "host" : "stream",
                          .name = strcmp(name.s, "default") == 0 ? "default stream" : name.s,
                          .lane = lane});
    }
}

static void put_wait(Marks *marks, int lane, Window part, Cause cause, bool proved) {
    put(marks, (Mark){.kind = "wait",
                      .name = causes[cause].id,
                      .letter = {cause_letter(cause)},
                      .lane = lane,
                      .part = part,
                      .value = proved});
    /* A few stubs that are too short for a letter would only put a cause over healthy work. */
    double share = (double)length_of(part) / (double)MAX(length_of(marks->axis), 1);
    marks->shares[cause] += share;
    if (share * AXIS_PIXELS < LETTER_PIXELS && marks->shares[cause] < 0.03)
        return;
    marks->causes[cause] = true;
    marks->proved |= proved;
    marks->suggested |= !proved;
}

static void put_waits(Marks *marks) {
    const Explanation *explanation = &marks->lanes->device->explanation;
    for (size_t i = 0; i < explanation->wait_count; i++) {
        const Wait *wait = &explanation->waits[i];
        Window part;
        if (lanes_wait(marks->lanes, wait, &part) &&
            length_of(part) >= length_of(marks->axis) / (AXIS_PIXELS / 3))
            put_wait(marks, marks->lanes->of_work[wait->row], part, (Cause)wait->cause,
                     wait->proved);
    }
}

static Window columns(const Fold *fold, int first, int count) {
    return (Window){fold_column_ns(fold, first), fold_column_ns(fold, first + count)};
}

/* In steps, so that neighbours merge. Whatever is there gets at least one. */
static double height_of(const Fold *fold, int lane, int column) {
    double steps = round(MIN(fold_busy(fold, lane, column), 1) * HEIGHTS);
    return MAX(steps, fold_count(fold, lane, column) > 0) / HEIGHTS;
}

static void put_folded_lane(Marks *marks, const Fold *fold, int lane) {
    const char *kind = lane < marks->lanes->host_count ? "folded_calls" : "folded_work";
    for (int first = 0, end = 0; first < fold->columns; first = end) {
        double height = height_of(fold, lane, first);
        while (end < fold->columns && height_of(fold, lane, end) == height)
            end++;
        if (height > 0)
            put(marks, (Mark){.kind = kind,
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

static void put_folds(Marks *marks, const Fold *fold) {
    for (int lane = 0; lane < marks->lanes->count; lane++)
        put_folded_lane(marks, fold, lane);
    for (int c = 0; c < fold->columns; c++)
        put(marks,
            (Mark){.kind = "running", .part = columns(fold, c, 1), .value = fold_running(fold, c)});
    put(marks, (Mark){.kind = "legend",
                      .name = "Folded: a pale bar is as high as its share of busy time. The line "
                              "below it names the main cause of waiting"});
}

static void end_legend_line(Marks *marks) {
    if (marks->legend.s[0])
        put(marks, (Mark){.kind = "legend", .name = marks->legend.s});
    marks->legend.s[0] = '\0';
}

static void add_to_legend(Marks *marks, const char *entry) {
    if (letter_count(marks->legend.s) + 3 + letter_count(entry) > LEGEND_LETTERS)
        end_legend_line(marks);
    marks->legend = text("%s%s%s", marks->legend.s, marks->legend.s[0] ? " · " : "", entry);
}

static void put_legend(Marks *marks) {
    if (marks->proved && marks->suggested)
        add_to_legend(marks, "Lines are waits (solid: proved · dashed: suggested)");
    else if (marks->proved || marks->suggested)
        add_to_legend(marks, marks->proved ? "Lines are waits with a proved cause"
                                           : "Dashed lines are waits with a suggested cause");
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (marks->causes[cause])
            add_to_legend(marks, text("%c: %s", cause_letter((Cause)cause), causes[cause].id).s);
    end_legend_line(marks);
}

bool marks_write(const Lanes *lanes, const Fold *fold, Window axis, const char *file_name,
                 Error *error) {
    static const char *const header[] = {"kind", "name",    "letter", "process",
                                         "lane", "from_ns", "to_ns",  "value"};
    Output output;
    if (!output_open(&output, file_name, error))
        return false;
    Marks marks = {.writer = {.file = output.file}, .lanes = lanes, .axis = axis};
    csv_put_row(&marks.writer, header, COUNT_OF(header));
    put(&marks, (Mark){.kind = "axis", .part = axis});
    put(&marks, (Mark){.kind = "span", .part = lanes->device->work});
    put_lanes(&marks);
    if (fold)
        put_folds(&marks, fold);
    else
        put_waits(&marks);
    put_legend(&marks);
    return output_close(&output, error);
}
