#include "causes_text.h"

#include "chain.h"
#include "kernel_name.h"
#include "words.h"

enum { INDENT = 3, NAME_LETTERS = 40 };

static void print_advice(Cause cause) {
    if (causes[cause].fix[0])
        print_wrapped("   Fix: ", INDENT, causes[cause].fix);
    if (causes[cause].experiment[0])
        printf("   Experiment: %s\n", causes[cause].experiment);
}

static void print_cost(const Cost *cost, int rank, int64_t span_ns) {
    Text heading =
        text("%s %s about %s, %.0f%% of the span%s. The trace %s.", causes[cost->cause].id,
             cost->masked ? "would cost" : "costs", time_text((double)cost->cost_ns).s,
             100 * (double)cost->cost_ns / (double)MAX(span_ns, 1),
             cost->masked ? ", if other causes did not hide it" : "",
             cost->proved ? "proves it" : "only suggests it");
    if (cost->cause == CAUSE_UNKNOWN)
        heading =
            text("unknown: the trace does not show the cause of about %s, %.0f%% of the span.",
                 time_text((double)cost->cost_ns).s,
                 100 * (double)cost->cost_ns / (double)MAX(span_ns, 1));
    print_wrapped(text("%d. ", rank).s, INDENT, heading.s);
    print_wrapped("   ", INDENT, cost->evidence.s);
    print_advice(cost->cause);
}

void print_warnings(FILE *file, const Trace *trace) {
    for (int w = 0; trace_warning(trace, w); w++)
        fprintf(file, "Warning: %s\n", safe_text(trace_warning(trace, w)).s);
}

void print_main_cause(const Device *device) {
    printf("Main cause: %s\n", causes[device->explanation.main_cause].id);
}

void print_causes(const Device *device) {
    const Explanation *explanation = &device->explanation;
    print_main_cause(device);
    if (explanation->remark.s[0]) {
        print_wrapped("   ", INDENT, explanation->remark.s);
        print_advice(explanation->main_cause);
        if (explanation->cost_count > 0)
            puts("Other waits:");
    }
    for (int c = 0; c < explanation->cost_count; c++)
        print_cost(&explanation->costs[c], c + 1, device->figures.span_ns);
    for (int m = 0; m < explanation->missing_count; m++)
        print_wrapped("Missing: ", INDENT, explanation->missing[m]);
    putchar('\n');
}

static Text row_text(const Op *op) {
    return text("%s #%lld", safe_cut(short_kernel_name(op_name(op)).s, NAME_LETTERS).s,
                (long long)op->id);
}

static void print_link(const Overview *overview, const Wait *wait) {
    const Op *ops = overview->trace->ops;
    int64_t length_ns = wait->to_ns - wait->from_ns;
    Text from = moment_text(wait->from_ns - overview->origin_ns, length_ns / 100);
    Text length = time_text((double)length_ns);
    Text cause = text("%s%s", causes[wait->cause].id, wait->proved ? "" : "?");
    printf("%*s%s %*s%s  %-20s %s", MAX(13 - letter_count(from.s), 0), "", from.s,
           MAX(8 - letter_count(length.s), 0), "", length.s, cause.s, row_text(&ops[wait->row]).s);
    if (wait->blocker != NO_ROW)
        printf(", for %s", row_text(&ops[wait->blocker]).s);
    putchar('\n');
}

void print_chain(const Overview *overview, const Device *device, Window window) {
    Chain chain = chain_in_order(overview, device, window);
    if (chain.count < 1) {
        puts("The chain that leads to the last operation has no waits here.\n");
        return;
    }
    puts("The chain of waits that leads to the last operation (? is only suggested):");
    printf("%13s %8s  %-20s %s\n", "from", "length", "cause", "what waited");
    for (int i = 0; i < chain.count; i++)
        print_link(overview, chain.links[i]);
    if (chain.total > (size_t)chain.count)
        printf("%zu more follow: go on with --from %lldns.\n", chain.total - (size_t)chain.count,
               (long long)(chain.links[chain.count - 1]->from_ns - overview->origin_ns));
    putchar('\n');
}
