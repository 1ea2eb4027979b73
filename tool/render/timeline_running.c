/* The strip at a timeline's foot, which counts the operations that run. */
#include "timeline_panel.h"

#include "resolved_peak.h"

#include <math.h>
#include <stdlib.h>

enum { STRIP_GAP = 14, STRIP_HEIGHT = 56 };

static int by_time(const void *left, const void *right) {
    return ORDER_OF(((const RunningStep *)left)->from_ns, ((const RunningStep *)right)->from_ns);
}

/* The steps are changes at first. Work that is too short for the timer still shows. */
static bool add_changes(const Panel *panel, Running *running) {
    const Lanes *lanes = &panel->lanes;
    const Trace *trace = lanes->overview->trace;
    const int64_t errors_ns[] = {unresolved_ns(trace),
                                 MAX(unresolved_ns(trace), event_error_ns(trace))};
    bool ok = true;
    for (int32_t row = lanes->first_row[lanes->device]; ok && row != NO_ROW;
         row = lanes->next_row[row]) {
        Stretch work = work_stretch(lanes, row);
        if (work.lane == NO_LANE || !op_is_work(&lanes->ops[row]))
            continue;
        running->only_kernels &= lanes->ops[row].kind == OP_KERNEL;
        int64_t error_ns = errors_ns[lanes->ops[row].timing == TIMED_BY_EVENTS];
        RunningStep start = {work.part.from_ns, 1, error_ns};
        RunningStep end = {MAX(work.part.to_ns, work.part.from_ns + 1), -1, error_ns};
        ok = APPEND(running->steps, running->count, running->capacity, start) &&
             APPEND(running->steps, running->count, running->capacity, end);
    }
    array_sort(running->steps, running->count, sizeof *running->steps, by_time);
    return ok;
}

/* A count of two or more that is over before the timer can tell is lowered to its neighbours'. */
static void sum_changes(Running *running) {
    RunningStep *steps = running->steps;
    size_t kept = 0;
    double count = 0;
    for (size_t i = 0; i < running->count; i++) {
        RunningStep step = {steps[i].from_ns, count += steps[i].count, steps[i].error_ns};
        if (i + 1 < running->count && steps[i + 1].from_ns == step.from_ns)
            continue;
        while (kept > 0 && steps[kept - 1].count > MAX(step.count, 1) &&
               step.from_ns - steps[kept - 1].from_ns <=
                   MAX(step.error_ns, steps[kept - 1].error_ns)) {
            double before = kept > 1 ? steps[kept - 2].count : 0;
            if (before > steps[kept - 1].count)
                break;
            steps[kept - 1].count = MAX(MAX(before, step.count), 1);
            kept -= steps[kept - 1].count == before;
        }
        if (kept == 0 || steps[kept - 1].count != step.count)
            steps[kept++] = step;
    }
    running->count = kept;
}

bool count_running(const Panel *panel, Running *running) {
    const Lanes *lanes = &panel->lanes;
    bool ok = true;
    *running = (Running){.only_kernels = true};
    for (int c = 0; ok && panel->below_ns > 0 && c <= lanes->columns; c++) {
        double mean = c < lanes->columns ? fold_sums(lanes, lanes->count, c)[FOLD_BUSY] : 0;
        RunningStep step = {fold_window(lanes, c, 0).from_ns, mean, 0};
        ok = APPEND(running->steps, running->count, running->capacity, step);
    }
    if (panel->below_ns == 0) {
        ok = add_changes(panel, running);
        sum_changes(running);
    }
    for (size_t i = 0; i < running->count; i++)
        running->peak = MAX(running->peak, ceil(running->steps[i].count - 0.001));
    return ok;
}

void add_running_lane(Panel *panel, const Running *running, double peak) {
    TimelineLayout *layout = panel->layout;
    const char *what = panel->below_ns > 0     ? "mean"
                       : running->only_kernels ? "kernels"
                                               : "operations";
    panel->bottom += (double)STRIP_GAP;
    double top = add_lane(panel, LANE_RUNNING, text("%s running", what).s, STRIP_HEIGHT, false);
    double foot = panel->bottom;
    for (size_t first = 0, end = 1; end < running->count; end++) {
        const RunningStep *step = &running->steps[first];
        double height = ceil(step->count / peak * (double)STRIP_HEIGHT - 0.01);
        if (height == ceil(running->steps[end].count / peak * (double)STRIP_HEIGHT - 0.01))
            continue;
        double left = x_of(layout, step->from_ns);
        double right = MAX(x_of(layout, running->steps[end].from_ns) + SEAM, left + 1);
        if (height > 0)
            add_shape(layout, (Shape){SHAPE_AMOUNT, NO_COLOUR, left, right, foot - MAX(height, 2),
                                      foot, NO_ROW});
        first = end;
    }
    const Label labels[] = {
        {what, layout->left - 60, top + 16, FONT_NORMAL, ALIGN_RIGHT, INK_BLACK},
        {"running", layout->left - 60, top + 40, FONT_NORMAL, ALIGN_RIGHT, INK_BLACK},
        {"0", layout->left - 8, foot - 5, FONT_SMALL, ALIGN_RIGHT, INK_BLACK}};
    for (int i = 0; i < COUNT_OF(labels); i++)
        add_label(layout, labels[i]);
    add_label(layout, (Label){text("%.0f", peak).s, layout->left - 8, top + 5, FONT_SMALL,
                              ALIGN_RIGHT, INK_BLACK});
    add_shape(layout,
              (Shape){SHAPE_GRID_LINE, NO_COLOUR, layout->left, layout->right, top, top, NO_ROW});
}
