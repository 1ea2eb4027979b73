/* The data sheet in report.html, in groups and beside the recorded GPUs, and the machine. */
#include "report_page.h"

#include <fnmatch.h>

/* A key is in the first group that has a pattern for it. They are shown by their `place`. */
static const struct {
    const char *patterns, *title;
    int place;
    bool folded;
} groups[] = {
    {"*_first_* *_second_* *_by_warps *_sm_share fast_memory_* gpc_sms shared_split_steps_bytes",
     "Further values, from which the model predicts", 7, true},
    {"overlap_begins_ns hardware_queues resident_kernels launch_queue_depth priority_levels "
     "partition_min_sms",
     "GPU: limits on concurrency", 0, false},
    {"*h2d* *d2h* both_ways_* small_copy_bytes host_per_s host_write_* *copy_gap_ns *copies_gap_ns",
     "Bus: copies between host and GPU", 3, false},
    {"pool_* partition_create_ns malloc_call_ns free_gap_ns", "Host: allocation", 5, false},
    {"*_call_ns launch* threaded_* mapped_* cpu sync_gap_ns *callback_gap_ns",
     "Host: calls and latency", 4, false},
    {"*_gap_ns context_period_ns event_overhead_ns", "GPU: gaps between kernels", 1, false},
    {"*_per_s", "GPU: throughput", 2, false},
    {"*", "Other measurements", 6, false},
};

static int group_of(const char *key) {
    for (int group = 0; group < COUNT_OF(groups); group++)
        for (int n = 0; word_of(groups[group].patterns, n).s[0]; n++)
            if (fnmatch(word_of(groups[group].patterns, n).s, key, 0) == 0)
                return group;
    return COUNT_OF(groups) - 1;
}

bool has_data_sheet(const StoredSweep *sweep) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        if (!e->disturbed && e->facts.rows > 0)
            return true;
    return false;
}

static void begin_group(FILE *file, int group, const References *references) {
    html(file, "<details%s><summary>%s</summary>\n<table>\n<tr><th></th><th>This sweep</th>",
         groups[group].folded ? "" : " open", groups[group].title);
    for (int r = 0; r < references->count; r++) {
        const char *gpu = pairs_get(&references->profiles[r], "gpu");
        html(file, "<th title=\"%s\">Recorded %s</th>", gpu, word_of(gpu, 1).s);
    }
    html(file, "</tr>\n");
}

static void put_fact(FILE *file, const Table *facts, size_t row, const References *references) {
    const char *key = table_cell(facts, row, "key");
    html(file, "<tr title=\"%s\"><th>%s</th><td><b>%s</b></td>", key,
         table_cell(facts, row, "label"), shown_value(key, table_cell(facts, row, "value")).s);
    for (int r = 0; r < references->count; r++) {
        const char *value = pairs_get(&references->profiles[r], key);
        html(file, "<td>%s</td>", value[0] ? shown_value(key, value).s : "\u2013");
    }
    html(file, "</tr>\n");
}

static void put_group(FILE *file, const StoredSweep *sweep, int group,
                      const References *references) {
    size_t shown = 0;
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        for (size_t row = 0; !e->disturbed && row < e->facts.rows; row++) {
            if (group_of(table_cell(&e->facts, row, "key")) != group)
                continue;
            if (shown++ == 0)
                begin_group(file, group, references);
            put_fact(file, &e->facts, row, references);
        }
    }
    if (shown > 0)
        html(file, "</table></details>\n");
}

void put_data_sheet(FILE *file, const StoredSweep *sweep, const References *references) {
    html(file,
         "<h2 id=\"data-sheet\">Data sheet</h2>\n<p>All measured, and kept in "
         "<a href=\"profile.csv\">profile.csv</a>. %s The host's rows follow the CPU, and vary "
         "most from sweep to sweep.</p>\n<div class=\"sheet\">\n",
         references->same_model ? "Beside each value is streamscope's recording of the same model."
                                : "streamscope has no recording of this model, so other GPUs stand "
                                  "beside it for scale.");
    for (int place = 0; place < COUNT_OF(groups); place++)
        for (int group = 0; group < COUNT_OF(groups); group++)
            if (groups[group].place == place)
                put_group(file, sweep, group, references);
    html(file, "</div>\n");
}

static void put_pair(FILE *file, const char *label, const char *key, const char *value) {
    html(file, "<div title=\"%s\"><dt>%s</dt><dd>%s</dd></div>\n", key, label,
         shown_value(key, value).s);
}

void put_machine(FILE *file, const Pairs *machine) {
    html(file, "<h2 id=\"machine\">The machine</h2>\n<dl class=\"pairs\">\n");
    for (const MachineRow *row = machine_rows; row->key; row++)
        if (pairs_get(machine, row->key)[0])
            put_pair(file, row->label, row->key, pairs_get(machine, row->key));
    for (const Pair *pair = machine->items; pair < machine->items + machine->count; pair++)
        if (starts_with(pair->key, "CUDA_"))
            put_pair(file, pair->key, pair->key, pair->value);
    html(file, "</dl>\n<p class=\"quiet\"><a href=\"machine.csv\">machine.csv</a></p>\n");
}
