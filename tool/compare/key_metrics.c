/* Reads the key metrics that an experiment declares (docs/comparing.md). Results from before
 * key_metrics.csv existed get theirs from format1_key_metrics.csv. */
#include "sweep_set.h"

#include "embedded.h"

#include <stdlib.h>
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
    bool known = false;
    for (const char *key = keys; *key; key += strcspn(key, ","), key += *key == ',')
        known |= strcspn(key, ",") == (size_t)(sign - word) &&
                 strncasecmp(key, word, (size_t)(sign - word)) == 0;
    return known && (*sign == '=' || (*sign == '>' && parse_number(sign + 1, &limit)));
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

/* Finds or adds the row's key metric, and returns NULL when memory runs out. */
static KeyMetric *place_key_metric(SweepSet *set, const CsvReader *csv) {
    for (size_t k = 0; k < set->key_metric_count; k++)
        if (strcasecmp(set->key_metrics[k].id.s, cell(csv, "id")) == 0)
            return &set->key_metrics[k];
    KeyMetric *grown = array_grow(set->key_metrics, &set->key_metric_capacity,
                                  set->key_metric_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    set->key_metrics = grown;
    grown[set->key_metric_count] = (KeyMetric){.id = text("%s", cell(csv, "id")), .migrated = true};
    return &grown[set->key_metric_count++];
}

static bool has_words(const char *words, const char *wanted) {
    for (int n = 0; word_of(wanted, n).s[0]; n++)
        if (!strstr(text(" %s ", words).s, text(" %s ", word_of(wanted, n).s).s))
            return false;
    return true;
}

/* Finds or adds the experiment's part, and returns NULL when memory runs out. */
static KeyMetricSource *place_source(KeyMetric *key, size_t sweeps, const CsvReader *csv,
                                     const char *experiment) {
    for (size_t i = 0; i < key->source_count; i++)
        if (strcmp(key->sources[i].experiment.s, experiment) == 0)
            return &key->sources[i];
    KeyMetricSource *grown =
        array_grow(key->sources, &key->source_capacity, key->source_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    key->sources = grown;
    KeyMetricSource *added = &grown[key->source_count++];
    *added = (KeyMetricSource){text("%s", experiment), text("%s", cell(csv, "metric")),
                               text("%s", cell(csv, "cases")),
                               .by_sweep = calloc(sweeps, sizeof(KeyMetricState))};
    return added->by_sweep ? added : NULL;
}

static bool declare(SweepSet *set, size_t sweep, const CsvReader *csv, const char *experiment,
                    Error *error) {
    KeyMetric *key = place_key_metric(set, csv);
    KeyMetricSource *source = key ? place_source(key, set->count, csv, experiment) : NULL;
    if (!source)
        return OUT_OF_MEMORY(error);
    if (source->declared_by == sweep + 1)
        return refuse(csv, "id", "in only one row of the file", error);
    source->declared_by = sweep + 1;
    if (key->migrated)
        key->label = text("%s", cell(csv, "label"));
    key->migrated &= strcmp(csv->name, format1_tables[0].name) == 0;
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
static bool read_format1(SweepSet *set, size_t sweep, const char *experiment, Error *error) {
    CsvReader csv;
    bool ok = csv_open_text(&csv, format1_tables[0].name, format1_tables[0].content, "id", error);
    while (ok && csv_next(&csv, error) == CSV_ROW)
        ok = strcmp(cell(&csv, "experiment"), experiment) == 0
                 ? declare(set, sweep, &csv, experiment, error)
                 : place_key_metric(set, &csv) || OUT_OF_MEMORY(error);
    csv_close(&csv);
    return ok;
}

static bool read_rows(SweepSet *set, size_t sweep, CsvReader *csv, const StoredResults *stored,
                      Error *error) {
    for (int c = 0; c < COUNT_OF(columns); c++)
        if (csv_column(csv, columns[c]) < 0)
            return FAIL(error, "%s has no column '%s'", csv->name, columns[c]);
    int64_t rows = 0;
    int64_t promised = 0;
    CsvStep step = CSV_ROW;
    for (; (step = csv_next(csv, error)) == CSV_ROW; rows++)
        if (!check_row(csv, stored, error) || !declare(set, sweep, csv, stored->name.s, error))
            return false;
    return step == CSV_END &&
           (!parse_integer(pairs_get(&stored->about, "key_metrics_rows"), &promised) ||
            promised == rows ||
            FAIL(error,
                 "%s has %lld rows and should have %lld: is it cut off? If you changed the rows on "
                 "purpose, remove key_metrics_rows from about.csv",
                 csv->name, (long long)rows, (long long)promised));
}

bool key_metrics_read(SweepSet *set, size_t sweep, const StoredResults *stored, Error *error) {
    Path file = path("%s/key_metrics.csv", stored->folder.s);
    if (!path_exists(file.s) && !pairs_get(&stored->about, "key_metrics_rows")[0])
        return read_format1(set, sweep, stored->name.s, error);
    if (set->key_metric_count == 0 && !read_format1(set, sweep, "", error))
        return false;
    CsvReader csv;
    bool ok = csv_open(&csv, file.s, "id", error) && read_rows(set, sweep, &csv, stored, error);
    csv_close(&csv);
    return ok;
}

static void mark_unshared(KeyMetricSource *source, const ComparedExperiment *experiment,
                          size_t sweeps) {
    const CaseReadings *cases = source->cases;
    size_t first = 0;
    while (first < sweeps && experiment->by_sweep[first].state < RESULT_DISTURBED)
        first++;
    for (size_t s = first + 1; s < sweeps; s++) {
        bool shared = false;
        for (size_t c = 0; c < source->case_count; c++)
            shared |= readings_match(&cases[c].by_sweep[first], &cases[c].by_sweep[s]);
        if (!shared && experiment->by_sweep[s].state >= RESULT_DISTURBED &&
            source->by_sweep[s] == SOURCE_COMPARABLE)
            source->by_sweep[s] = SOURCE_UNSHARED;
    }
}

static bool choose_cases(const SweepSet *set, KeyMetricSource *source, Error *error) {
    const ComparedExperiment *experiment = sweep_set_experiment(set, source->experiment.s);
    source->cases = calloc(experiment->case_count + 1, sizeof *source->cases);
    source->case_count = 0;
    if (!source->cases)
        return OUT_OF_MEMORY(error);
    for (size_t c = 0; c < experiment->case_count; c++) {
        const CaseReadings *metric = case_readings(&experiment->cases[c], source->metric.s);
        for (int n = 0; metric && word_of(source->filter.s, n).s[0]; n++)
            if (!case_passes(&experiment->cases[c], word_of(source->filter.s, n).s))
                metric = NULL;
        if (metric)
            source->cases[source->case_count++] = *metric;
    }
    mark_unshared(source, experiment, set->count);
    return true;
}

bool key_metrics_choose_cases(SweepSet *set, Error *error) {
    for (size_t k = 0; k < set->key_metric_count; k++) {
        KeyMetric *key = &set->key_metrics[k];
        for (size_t i = 0; i < key->source_count; i++) {
            if (!choose_cases(set, &key->sources[i], error))
                return false;
            key->case_count += key->sources[i].case_count;
        }
    }
    return true;
}
