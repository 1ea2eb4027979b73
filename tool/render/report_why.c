#include "report_why.h"

#include "commands/gnuplot.h"
#include "commands/report_draw.h"
#include "explain/explain.h"
#include "html.h"

#include <string.h>

static Why main_reason(const Explanation *explanation) {
    Why why = {.cause = causes[explanation->main_cause].id,
               .proved = true,
               .sentence = explanation->remark};
    for (int i = 0; !why.sentence.s[0] && i < explanation->cost_count; i++) {
        if (explanation->costs[i].cause == explanation->main_cause) {
            why.sentence = explanation->costs[i].evidence;
            why.proved = explanation->costs[i].proved || explanation->main_cause == CAUSE_UNKNOWN;
        }
    }
    return why;
}

/* The sentence must name work as the picture above it does. */
static void number_as_drawn(Trace *trace) {
    int64_t count = 0;
    bool by_id = trace_names_streams(trace);
    for (size_t i = 0; !by_id && i < trace->op_count; i++)
        trace->ops[i].id = op_is_work(&trace->ops[i]) ? ++count : UNKNOWN;
}

bool why_of(const StoredSweep *sweep, const StoredResults *stored, size_t plot, int n, Why *why) {
    Text file;
    if (strcmp(table_cell(&stored->plots, plot, "script"), "timeline") != 0 ||
        !plot_input(stored, plot, n, &file))
        return false;
    Trace trace = {0};
    Explanation explanation = {0};
    Error error;
    bool ok =
        trace_read(&trace, path("%s/%s", sweep->folder, file.s).s, &error) && trace_work(&trace, 0);
    number_as_drawn(&trace);
    ok = ok && explain(&trace, trace_work(&trace, 0)->device, &explanation, &error);
    if (ok) {
        *why = main_reason(&explanation);
        why->label = plain_text(pairs_get(&trace.meta, "label"));
    }
    explanation_free(&explanation);
    trace_free(&trace);
    return ok;
}

void why_put(FILE *file, const Why *why) {
    html(file, "<code class=\"cause\">%s</code>%s %s", why->cause,
         why->proved ? "" : " (suggested, not proved)", why->sentence.s);
}
