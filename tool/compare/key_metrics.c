/* Reads the key metrics that an experiment declares (docs/comparing.md). Results from before
 * key_metrics.csv existed get theirs from format1_key_metrics.csv. */
#include "sweep_set.h"

#include "cases.h"
#include "embedded.h"

#include <string.h>
#include <strings.h>

enum { MAX_CELL_BYTES = 400 }; /* within a Text */

/* Each drift is above the most that sweeps of one machine have shown: see docs/comparing.md. */
static const MetricTolerance tolerances[] = {
    {"exact", .size = 5},
    {"gpu_work", .size = 10, .drift = 10, .ticks = true},
    {"gpu_gap", .size = 25, .drift = 40, .ticks = true},
    {"bus", .size = 20, .drift = 35, .of_host = true},
    {"launch", .size = 20, .drift = 45, .contended = true, .of_host = true},
    {"latency", .size = 30, .drift = 60, .of_host = true},
    {"host", .size = 50, .drift = 100, .of_host = true},
    {"system_call", .size = 100, .drift = 200, .of_host = true},
};

static const char columns[] = "id,label,better,tolerance,metric,cases";

static bool is_filter(const char *word, const char *keys) {
    const char *sign = word + strcspn(word, "=>");
    double limit = 0;
    return comma_list_find(lower_case(keys).s, lower_case(filter_key(word).s).s) >= 0 &&
           (*sign == '=' || (*sign == '>' && parse_number(sign + 1, &limit)));
}

/* A row of key_metrics.csv. */
typedef struct {
    const char *id, *label, *metric, *cases;
    MetricDirection better;
    const MetricTolerance *tolerance; /* or NULL */
} DeclaredMetric;

static DeclaredMetric declared_in(const Table *table, size_t row) {
    const char *better = table_cell(table, row, "better");
    DeclaredMetric found = {table_cell(table, row, "id"), table_cell(table, row, "label"),
                            table_cell(table, row, "metric"), table_cell(table, row, "cases"),
                            .better = NO_DIRECTION};
    if (strcasecmp(better, "lower") == 0)
        found.better = LOWER_IS_BETTER;
    else if (strcasecmp(better, "higher") == 0)
        found.better = HIGHER_IS_BETTER;
    for (int t = 0; t < COUNT_OF(tolerances); t++)
        if (strcasecmp(table_cell(table, row, "tolerance"), tolerances[t].name) == 0)
            found.tolerance = &tolerances[t];
    return found;
}

static bool check_row(const Table *table, size_t row, const StoredResults *stored, Error *error) {
    const char *keys = pairs_get(&stored->about, "keys");
    DeclaredMetric own = declared_in(table, row);
    for (int c = 0; c < comma_list_length(columns); c++) {
        Text column = comma_list_item(columns, c);
        if (strlen(table_cell(table, row, column.s)) > MAX_CELL_BYTES)
            return table_refuse(table, row, column.s, text("at most %d bytes", MAX_CELL_BYTES).s,
                                error);
    }
    if (!is_plain_name(own.id))
        return table_refuse(table, row, "id", "a name of letters, digits, _ and -", error);
    if (!own.label[0])
        return table_refuse(table, row, "label", "a few words", error);
    if (own.better == NO_DIRECTION)
        return table_refuse(table, row, "better", "lower or higher", error);
    if (!own.tolerance)
        return table_refuse(table, row, "tolerance",
                            "exact, gpu_work, gpu_gap, bus, launch, latency, host or system_call",
                            error);
    if (csv_column(&stored->summary.reader, text("q1_%s", own.metric).s) < 0)
        return table_refuse(table, row, "metric", "a measured column of samples.csv", error);
    for (int n = 0; word_of(own.cases, n).s[0]; n++)
        if (!is_filter(word_of(own.cases, n).s, keys))
            return table_refuse(table, row, "cases",
                                text("words like KEY=a+b or KEY>number, for the keys %s", keys).s,
                                error);
    return true;
}

static KeyMetric *place_key_metric(SweepSet *set, const char *id) {
    KeyMetric **link = &set->key_metrics;
    FIND_OR_ADD(set, link, strcasecmp((*link)->id.s, id) == 0);
    if (*link && !(*link)->id.s[0])
        (*link)->id = text("%s", id);
    return *link;
}

static bool has_words(const char *words, const char *wanted) {
    for (int n = 0; word_of(wanted, n).s[0]; n++)
        if (!strstr(text(" %s ", words).s, text(" %s ", word_of(wanted, n).s).s))
            return false;
    return true;
}

static KeyMetricSource *place_source(SweepSet *set, KeyMetricSource **link, DeclaredMetric own,
                                     const ComparedExperiment *experiment) {
    FIND_OR_ADD(set, link, (*link)->experiment == experiment);
    if (*link && !(*link)->experiment)
        **link = (KeyMetricSource){.experiment = experiment,
                                   .metric = text("%s", own.metric),
                                   .filter = text("%s", own.cases)};
    return *link;
}

static bool declare(SweepSet *set, size_t sweep, const Table *table, size_t row,
                    const ComparedExperiment *experiment, Error *error) {
    DeclaredMetric own = declared_in(table, row);
    KeyMetric *key = place_key_metric(set, own.id);
    KeyMetricSource *source = key ? place_source(set, &key->sources, own, experiment) : NULL;
    if (!source)
        return OUT_OF_MEMORY(error);
    if (source->declared_by == sweep + 1)
        return table_refuse(table, row, "id", "in only one row of the file", error);
    source->declared_by = sweep + 1;
    if (!key->labelled)
        key->label = text("%s", own.label);
    key->labelled |= table != &set->format1;
    if (!key->tolerance) {
        key->better = own.better;
        key->tolerance = own.tolerance;
    }
    if (key->better != own.better || key->tolerance != own.tolerance ||
        strcasecmp(source->metric.s, own.metric) != 0 || !has_words(source->filter.s, own.cases) ||
        !has_words(own.cases, source->filter.s))
        source->by_sweep[sweep] = SOURCE_REDECLARED;
    return true;
}

/* Every id of format 1 gets its place, used or not, which keeps their order in all comparisons. */
static bool read_format1(SweepSet *set, Error *error) {
    bool ok =
        table_read_text(&set->format1, format1_tables->name, format1_tables->content, "id", error);
    for (size_t row = 0; ok && row < set->format1.rows; row++)
        ok = place_key_metric(set, table_cell(&set->format1, row, "id")) || OUT_OF_MEMORY(error);
    return ok;
}

bool key_metrics_read(SweepSet *set, size_t sweep, const StoredResults *stored,
                      const ComparedExperiment *experiment, Error *error) {
    Path file = path("%s/key_metrics.csv", stored->folder.s);
    bool ok = set->key_metrics || read_format1(set, error);
    if (!path_exists(file.s) && !pairs_get(&stored->about, "key_metrics_rows")[0]) {
        for (size_t row = 0; ok && row < set->format1.rows; row++)
            if (strcmp(table_cell(&set->format1, row, "experiment"), experiment->name) == 0)
                ok = declare(set, sweep, &set->format1, row, experiment, error);
        return ok;
    }
    Table table = {0};
    ok = ok && table_read(&table, file.s, columns, error);
    for (size_t row = 0; ok && row < table.rows; row++)
        ok = check_row(&table, row, stored, error) &&
             declare(set, sweep, &table, row, experiment, error);
    ok = ok && check_row_count(stored, &table, "key_metrics", error);
    table_free(&table);
    return ok;
}
