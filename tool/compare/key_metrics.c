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
    {"bus", .size = 20, .drift = 35},
    {"launch", .size = 20, .drift = 45, .contended = true},
    {"latency", .size = 30, .drift = 60},
    {"host", .size = 50, .drift = 100},
    {"system_call", .size = 100, .drift = 200},
};

static const char *const columns[] = {"id", "label", "better", "tolerance", "metric", "cases"};

static const char *cell(const CsvReader *csv, const char *column) {
    return csv_cell(csv, csv_column(csv, column));
}

static bool refuse(const CsvReader *csv, const char *column, const char *wanted, Error *error) {
    return FAIL(error, "%s:%ld: %s is '%.80s', and must be %s", csv->name, csv->line, column,
                cell(csv, column), wanted);
}

static bool is_filter(const char *word, const char *keys) {
    const char *sign = word + strcspn(word, "=>");
    double limit = 0;
    return comma_list_find(lower_case(keys).s, lower_case(filter_key(word).s).s) >= 0 &&
           (*sign == '=' || (*sign == '>' && parse_number(sign + 1, &limit)));
}

static const MetricTolerance *tolerance_of(const CsvReader *csv) {
    for (int t = 0; t < COUNT_OF(tolerances); t++)
        if (strcasecmp(cell(csv, "tolerance"), tolerances[t].name) == 0)
            return &tolerances[t];
    return NULL;
}

static MetricDirection direction_of(const CsvReader *csv) {
    if (strcasecmp(cell(csv, "better"), "lower") == 0)
        return LOWER_IS_BETTER;
    return strcasecmp(cell(csv, "better"), "higher") == 0 ? HIGHER_IS_BETTER : NO_DIRECTION;
}

static bool check_row(const CsvReader *csv, const StoredResults *stored, Error *error) {
    const char *keys = pairs_get(&stored->about, "keys");
    const char *cases = cell(csv, "cases");
    for (int c = 0; c < COUNT_OF(columns); c++)
        if (strlen(cell(csv, columns[c])) > MAX_CELL_BYTES)
            return refuse(csv, columns[c], text("at most %d bytes", MAX_CELL_BYTES).s, error);
    if (!is_plain_name(cell(csv, "id")))
        return refuse(csv, "id", "a name of letters, digits, _ and -", error);
    if (!cell(csv, "label")[0])
        return refuse(csv, "label", "a few words", error);
    if (direction_of(csv) == NO_DIRECTION)
        return refuse(csv, "better", "lower or higher", error);
    if (!tolerance_of(csv))
        return refuse(csv, "tolerance",
                      "exact, gpu_work, gpu_gap, bus, launch, latency, host or system_call", error);
    if (csv_column(&stored->summary.reader, text("q1_%s", cell(csv, "metric")).s) < 0)
        return refuse(csv, "metric", "a measured column of samples.csv", error);
    for (int n = 0; word_of(cases, n).s[0]; n++)
        if (!is_filter(word_of(cases, n).s, keys))
            return refuse(csv, "cases",
                          text("words like KEY=a+b or KEY>number, for the keys %s", keys).s, error);
    return true;
}

static KeyMetric *place_key_metric(SweepSet *set, const CsvReader *csv) {
    KeyMetric **link = &set->key_metrics;
    for (; *link; link = &(*link)->next)
        if (strcasecmp((*link)->id.s, cell(csv, "id")) == 0)
            return *link;
    *link = NEW_BY_SWEEP(set, *link);
    if (*link)
        (*link)->id = text("%s", cell(csv, "id"));
    return *link;
}

static bool has_words(const char *words, const char *wanted) {
    for (int n = 0; word_of(wanted, n).s[0]; n++)
        if (!strstr(text(" %s ", words).s, text(" %s ", word_of(wanted, n).s).s))
            return false;
    return true;
}

static KeyMetricSource *place_source(SweepSet *set, KeyMetricSource **link, const CsvReader *csv,
                                     const ComparedExperiment *experiment) {
    for (; *link; link = &(*link)->next)
        if ((*link)->experiment == experiment)
            return *link;
    *link = NEW_BY_SWEEP(set, *link);
    if (*link)
        **link = (KeyMetricSource){.experiment = experiment,
                                   .metric = text("%s", cell(csv, "metric")),
                                   .filter = text("%s", cell(csv, "cases"))};
    return *link;
}

static bool declare(SweepSet *set, size_t sweep, const CsvReader *csv,
                    const ComparedExperiment *experiment, Error *error) {
    KeyMetric *key = place_key_metric(set, csv);
    KeyMetricSource *source = key ? place_source(set, &key->sources, csv, experiment) : NULL;
    if (!source)
        return OUT_OF_MEMORY(error);
    if (source->declared_by == sweep + 1)
        return refuse(csv, "id", "in only one row of the file", error);
    source->declared_by = sweep + 1;
    if (!key->labelled)
        key->label = text("%s", cell(csv, "label"));
    key->labelled |= strcmp(csv->name, format1_tables[0].name) != 0;
    if (!key->tolerance) {
        key->better = direction_of(csv);
        key->tolerance = tolerance_of(csv);
    }
    const char *filter = cell(csv, "cases");
    if (key->better != direction_of(csv) || key->tolerance != tolerance_of(csv) ||
        strcasecmp(source->metric.s, cell(csv, "metric")) != 0 ||
        !has_words(source->filter.s, filter) || !has_words(filter, source->filter.s))
        source->by_sweep[sweep] = SOURCE_REDECLARED;
    return true;
}

/* Every id of format 1 gets its place, used or not, which keeps their order in all comparisons. */
static bool read_format1(SweepSet *set, size_t sweep, const ComparedExperiment *experiment,
                         Error *error) {
    CsvReader csv;
    bool ok = csv_open_text(&csv, format1_tables[0].name, format1_tables[0].content, "id", error);
    while (ok && csv_next(&csv, error) == CSV_ROW)
        ok = experiment && strcmp(cell(&csv, "experiment"), experiment->name.s) == 0
                 ? declare(set, sweep, &csv, experiment, error)
                 : place_key_metric(set, &csv) || OUT_OF_MEMORY(error);
    csv_close(&csv);
    return ok;
}

static bool check_row_count(const CsvReader *csv, const StoredResults *stored, int64_t rows,
                            Error *error) {
    int64_t promised = 0;
    return !parse_integer(pairs_get(&stored->about, "key_metrics_rows"), &promised) ||
           promised == rows ||
           FAIL(error,
                "%s has %lld rows and should have %lld: is it cut off? If you changed the rows on "
                "purpose, remove key_metrics_rows from about.csv",
                csv->name, (long long)rows, (long long)promised);
}

bool key_metrics_read(SweepSet *set, size_t sweep, const StoredResults *stored,
                      const ComparedExperiment *experiment, Error *error) {
    Path file = path("%s/key_metrics.csv", stored->folder.s);
    if (!path_exists(file.s) && !pairs_get(&stored->about, "key_metrics_rows")[0])
        return read_format1(set, sweep, experiment, error);
    if (!set->key_metrics && !read_format1(set, sweep, NULL, error))
        return false;
    CsvReader csv;
    bool ok = csv_open(&csv, file.s, "id", error);
    for (int c = 0; ok && c < COUNT_OF(columns); c++)
        ok = csv_column(&csv, columns[c]) >= 0 ||
             FAIL(error, "%s has no column '%s'", csv.name, columns[c]);
    int64_t rows = 0;
    CsvStep step = CSV_ROW;
    for (; ok && (step = csv_next(&csv, error)) == CSV_ROW; rows++)
        ok = check_row(&csv, stored, error) && declare(set, sweep, &csv, experiment, error);
    ok = ok && step == CSV_END && check_row_count(&csv, stored, rows, error);
    csv_close(&csv);
    return ok;
}
