#include "causes_json.h"

#include "chain.h"
#include "json.h"
#include "words.h"

static void print_integer(const char *before, const char *key, int64_t value) {
    printf("%s\"%s\": ", before, key);
    if (value == UNKNOWN)
        fputs("null", stdout);
    else
        printf("%lld", (long long)value);
}

static void print_flag(const char *key, bool value) {
    printf(", \"%s\": %s", key, value ? "true" : "false");
}

static void print_cost(const Cost *cost) {
    json_member("\n    {", "cause", causes[cost->cause].id);
    print_integer(", ", "cost_ns", cost->cost_ns);
    print_integer(", ", "waits", (int64_t)cost->wait_count);
    print_flag("proved", cost->proved);
    print_flag("masked", cost->masked);
    json_member(",\n     ", "evidence", cost->evidence.s);
    json_member(",\n     ", "fix", causes[cost->cause].fix);
    json_member(", ", "experiment", causes[cost->cause].experiment);
    putchar('}');
}

static void print_wait(const Overview *overview, const Wait *wait) {
    const Op *op = &overview->trace->ops[wait->row];
    const Op *blocker = wait->blocker == NO_ROW ? NULL : &overview->trace->ops[wait->blocker];
    json_member("\n    {", "cause", causes[wait->cause].id);
    print_flag("proved", wait->proved);
    print_integer(", ", "from_ns", wait->from_ns - overview->origin_ns);
    print_integer(", ", "to_ns", wait->to_ns - overview->origin_ns);
    print_integer(", ", "id", op->id);
    json_member(", ", "name", op_name(op));
    print_integer(", ", "stream", op->stream);
    print_integer(", ", "blocker_id", blocker ? blocker->id : UNKNOWN);
    json_member(", ", "blocker_name", blocker ? op_name(blocker) : "");
    putchar('}');
}

static void print_waits(const Overview *overview, const char *key, const Chain *chain) {
    printf(",\n   \"%s\": [", key);
    for (int i = 0; i < chain->count; i++) {
        fputs(i > 0 ? "," : "", stdout);
        print_wait(overview, chain->links[i]);
    }
    putchar(']');
}

static void print_explanation(const Explanation *explanation) {
    json_member(", ", "main_cause", causes[explanation->main_cause].id);
    json_member(",\n   ", "remark", explanation->remark.s);
    fputs(",\n   \"causes\": [", stdout);
    for (int c = 0; c < explanation->cost_count; c++) {
        fputs(c > 0 ? "," : "", stdout);
        print_cost(&explanation->costs[c]);
    }
    fputs("],\n   \"missing\": [", stdout);
    for (int m = 0; m < explanation->missing_count; m++)
        json_string(m > 0 ? ",\n    " : "", explanation->missing[m]);
    putchar(']');
}

static void print_device(const Overview *overview, const Device *device,
                         const Window *chain_window) {
    print_integer("{", "device", device->id);
    print_integer(", ", "span_ns", device->figures.span_ns);
    print_integer(", ", "busy_ns", device->figures.busy_ns);
    print_integer(", ", "overlap_ns", device->figures.overlap_ns);
    print_integer(", ", "peak_concurrency", device->figures.peak);
    print_explanation(&device->explanation);
    Chain chain = chain_longest(device);
    print_waits(overview, "longest_waits", &chain);
    if (chain_window) {
        chain = chain_in_order(overview, device, *chain_window);
        print_waits(overview, "chain", &chain);
        print_integer(", ", "chain_length", (int64_t)chain.total);
    }
    putchar('}');
}

void print_overview_json(const Overview *overview, const Window *chain_window) {
    json_member("", "source", source_word(&overview->trace->meta));
    json_member(", ", "gpu", pairs_get(&overview->trace->meta, "gpu"));
    print_integer(", ", "origin_ns", overview->origin_ns);
    printf(", \"cropped\": %s", overview->cropped ? "true" : "false");
    fputs(",\n \"warnings\": [", stdout);
    for (int w = 0; trace_warning(overview->trace, w); w++)
        json_string(w > 0 ? ",\n  " : "", trace_warning(overview->trace, w));
    fputs("],\n \"devices\": [", stdout);
    for (int d = 0; d < overview->device_count; d++) {
        fputs(d > 0 ? ",\n  " : "", stdout);
        print_device(overview, &overview->devices[d], chain_window);
    }
    putchar(']');
}
