/* The waits in a timeline's stream lanes. Waits of one cause that follow each other in a lane share
 * one label, which the longest of them has. */
#include "timeline_panel.h"

#include <stdlib.h>

enum { MIN_WAIT_PIXELS = 3, CALLS_SEARCHED = 256 };

typedef struct {
    int lane;
    Window part;
    Cause cause;
    bool proved;
} WaitLine;

typedef struct {
    Panel *panel;
    WaitLine *lines;
    size_t count, capacity;
} WaitLines;

static void collect(WaitLines *all, WaitLine line) {
    TimelineLayout *layout = all->panel->layout;
    if (line.lane != NO_LANE && line.cause != CAUSE_NONE &&
        pixels_of(layout, line.part) >= (double)MIN_WAIT_PIXELS)
        layout->out_of_memory |= !APPEND(all->lines, all->count, all->capacity, line);
}

/* The part of a wait for a launch in which the thread that launches was in a sync, or else an empty
 * one at its start. */
static Window part_under_sync(const Lanes *lanes, const Wait *wait, Window shown) {
    for (int32_t row = wait->row - 1; row >= MAX(wait->row - CALLS_SEARCHED, 0); row--) {
        const Op *op = &lanes->ops[row];
        if (op->kind == OP_SYNC && lanes->of_call[row] == lanes->of_call[wait->row] &&
            in_window(lanes->overview, shown, op->call_start_ns, op->call_end_ns))
            return clipped(lanes->overview, shown, op->call_start_ns, op->call_end_ns);
    }
    return (Window){shown.from_ns, shown.from_ns};
}

/* A wait has the one cause that accounts for most of it. Beside the host's lane, `launch-rate`
 * under a sync would be plainly wrong, so that part is drawn as `host-sync`. */
static void collect_waits(WaitLines *all, const Explanation *found) {
    const Lanes *lanes = &all->panel->lanes;
    for (const Wait *wait = found->waits; wait < found->waits + found->wait_count; wait++) {
        Stretch shown = wait_stretch(lanes, wait);
        if (shown.lane == NO_LANE)
            continue;
        Window sync = {shown.part.from_ns, shown.part.from_ns};
        if (wait->cause == CAUSE_LAUNCH_RATE)
            sync = part_under_sync(lanes, wait, shown.part);
        const Window parts[] = {
            {shown.part.from_ns, sync.from_ns}, sync, {sync.to_ns, shown.part.to_ns}};
        for (int p = 0; p < COUNT_OF(parts); p++)
            collect(all, (WaitLine){shown.lane, parts[p],
                                    p == 1 ? CAUSE_HOST_SYNC : (Cause)wait->cause, wait->proved});
    }
}

static void collect_folded_waits(WaitLines *all) {
    const Lanes *lanes = &all->panel->lanes;
    for (int lane = lanes->host_count; lane < lanes->count; lane++) {
        for (int first = 0; first < lanes->columns;) {
            WaitRun run = fold_wait_run(lanes, lane, first);
            collect(all,
                    (WaitLine){lane, fold_window(lanes, first, run.count), run.cause, run.proved});
            first += run.count;
        }
    }
}

static int by_lane_and_start(const void *left, const void *right) {
    const WaitLine *a = left;
    const WaitLine *b = right;
    return a->lane != b->lane ? ORDER_OF(a->lane, b->lane)
                              : ORDER_OF(a->part.from_ns, b->part.from_ns);
}

/* Of low lanes, only those with a name and the last have room for a label. */
static Text wait_label(const Panel *panel, WaitLine line) {
    double pixels = pixels_of(panel->layout, line.part);
    Text id = text("%s%s", causes[line.cause].id, line.proved ? "" : "?");
    if (!is_named(line.lane - panel->lanes.host_count, panel->stream_height) &&
        line.lane != panel->lanes.count - 1)
        return text("%s", "");
    if (text_width(id.s, FONT_TINY) + 12 < pixels)
        return id;
    return pixels > 11 ? text("%c", causes[line.cause].letter) : text("%s", "");
}

/* Its line is two arms, which leave room for the words between them. */
static void add_wait(Panel *panel, WaitLine line, const char *words) {
    TimelineLayout *layout = panel->layout;
    double height = panel->stream_height;
    double y = panel->stream_top + (line.lane - panel->lanes.host_count) * height +
               (panel->below_ns > 0 ? height - 9 : height / 2);
    double left = x_of(layout, line.part.from_ns);
    double right = x_of(layout, line.part.to_ns);
    ShapeKind kind = line.proved ? SHAPE_PROVED_WAIT : SHAPE_SUGGESTED_WAIT;
    bool below = height < 11 && line.lane == panel->lanes.count - 1;
    double arm = (right - left - text_width(words, FONT_TINY) - 8) / 2;
    if (!words[0] || below) {
        add_shape(layout, (Shape){kind, NO_COLOUR, left, right, y, y, NO_ROW});
    } else if (arm > 0) {
        add_shape(layout, (Shape){kind, NO_COLOUR, left, left + arm, y, y, NO_ROW});
        add_shape(layout, (Shape){kind, NO_COLOUR, right - arm, right, y, y, NO_ROW});
    }
    add_label(layout, (Label){words, (left + right) / 2, below ? y + 8 : y, FONT_TINY, ALIGN_CENTRE,
                              INK_GREY});
}

/* A few stubs that are too short for a letter would only put a cause over healthy work. */
static void note_for_legend(Panel *panel, WaitLine line, double *sums) {
    double pixels = pixels_of(panel->layout, line.part);
    sums[line.cause] += pixels;
    if (pixels < 10 && sums[line.cause] < 35)
        return;
    panel->causes[line.cause] = true;
    panel->proved |= line.proved;
    panel->suggested |= !line.proved;
}

void add_waits(Panel *panel) {
    WaitLines all = {.panel = panel};
    double sums[CAUSE_COUNT] = {0};
    if (panel->below_ns > 0)
        collect_folded_waits(&all);
    else
        collect_waits(&all, &panel->lanes.overview->devices[panel->lanes.device].explanation);
    array_sort(all.lines, all.count, sizeof *all.lines, by_lane_and_start);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const WaitLine *longest = &all.lines[first];
        for (; end < all.count && all.lines[end].lane == longest->lane &&
               all.lines[end].cause == longest->cause;
             end++)
            if (length_of(all.lines[end].part) > length_of(longest->part))
                longest = &all.lines[end];
        for (const WaitLine *line = all.lines + first; line < all.lines + end; line++) {
            add_wait(panel, *line, line == longest ? wait_label(panel, *line).s : "");
            note_for_legend(panel, *line, sums);
        }
    }
    free(all.lines);
}
