/* Reads an experiment's samples.csv, matches its cases with those of the other sweeps, and keeps
 * each case's median and quartiles. */
#include "sweep_set.h"

#include "results.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MIN_TRUSTED_REPEATS = 3 };            /* with fewer, the quartiles say nothing */
enum { MAX_COMPARED_CASES = 8 * MAX_CASES }; /* sweeps of different GPUs bring cases of their own */

typedef struct {
    size_t case_index, row;
    double repeat;
} SampleRow;

typedef struct {
    const StoredResults *stored;
    ComparedExperiment *experiment;
    size_t sweep, sweep_count;
    size_t latest; /* the case last found, where a search starts: sweeps list them in one order */
    Table table;
    SampleRow *rows;
    double *values; /* one per row */
} SampleReader;

const CaseReadings *case_readings(const ComparedCase *compared, const char *name) {
    for (size_t m = 0; m < compared->metric_count; m++)
        if (strcasecmp(compared->metrics[m].name, name) == 0)
            return &compared->metrics[m];
    return NULL;
}

bool readings_match(const MetricReading *a, const MetricReading *b) {
    return a->measured && b->measured && a->shortened == b->shortened;
}

static Text as_list(const char *items) {
    Text list = text("+%s+", items);
    for (char *at = strchr(list.s, ' '); at; at = strchr(at, ' '))
        *at = '_';
    return list;
}

bool case_passes(const ComparedCase *compared, const char *word) {
    const char *sign = word + strcspn(word, "=>");
    const char *value = pairs_get(&compared->keys, text("%.*s", (int)(sign - word), word).s);
    double number = 0;
    double limit = 0;
    if (*sign == '>')
        return parse_number(value, &number) && parse_number(sign + 1, &limit) && number > limit;
    return *sign == '=' && strstr(as_list(sign + 1).s, as_list(value).s);
}

static Text column_name(const char *written) {
    Text name = text("%s", written);
    for (char *at = name.s; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* With --quick this experiment's loop has fewer rounds, which no key of a case records. */
static bool is_shortened(const StoredResults *stored, const char *metric) {
    return stored_says(stored, "quick") && strcmp(stored->name.s, "launch_overhead") == 0 &&
           strstr(",events_ns,busy_ns,gpu_gaps_ns,waiting_for_host_ns,unexplained_ns,",
                  text(",%s,", metric).s);
}

/* A number has one spelling, so that "0.50" and "0.5" are one case. The catalogue lists main_cause
 * among its keys, but that is an outcome. */
static bool read_keys(const StoredResults *stored, const Table *table, size_t row, Pairs *keys,
                      Error *error) {
    Text names = column_name(pairs_get(&stored->about, "keys"));
    char *rest = NULL;
    for (char *name = strtok_r(names.s, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        const char *cell = table_cell(table, row, name);
        double number = 0;
        bool numeric = parse_number(cell, &number);
        if (strcmp(name, "main_cause") == 0)
            continue;
        bool digits = cell[strspn(cell, "0123456789,.' ")] == '\0';
        if ((digits && !check_number(table, row, name, cell, error)) ||
            !pairs_set(keys, name, numeric ? text("%.15g", number).s : cell, error))
            return false;
    }
    return true;
}

static bool same_keys(const Pairs *a, const Pairs *b) {
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i].value, pairs_get(b, a->items[i].key)) != 0)
            return false;
    return a->count == b->count;
}

static bool place_case(SampleReader *reader, const Pairs *keys, Error *error) {
    ComparedExperiment *experiment = reader->experiment;
    for (size_t tried = 0; tried < experiment->case_count; tried++) {
        if (same_keys(&experiment->cases[reader->latest].keys, keys))
            return true;
        reader->latest = (reader->latest + 1) % experiment->case_count;
    }
    if (experiment->case_count == MAX_COMPARED_CASES)
        return FAIL(error, "an experiment has more than %d different cases", MAX_COMPARED_CASES);
    ComparedCase *grown = array_grow(experiment->cases, &experiment->case_capacity,
                                     experiment->case_count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    experiment->cases = grown;
    reader->latest = experiment->case_count++;
    grown[reader->latest] = (ComparedCase){0};
    return pairs_set_all(&grown[reader->latest].keys, keys, error);
}

/* Finds or adds the case of this row, or returns NULL. */
static ComparedCase *case_of(SampleReader *reader, const Table *table, size_t row, Error *error) {
    Pairs keys = {0};
    bool ok =
        read_keys(reader->stored, table, row, &keys, error) && place_case(reader, &keys, error);
    pairs_free(&keys);
    return ok ? &reader->experiment->cases[reader->latest] : NULL;
}

/* The summary's own length is vouched for by about.csv, so it says what the samples must hold. */
static bool list_cases(SampleReader *reader, Error *error) {
    const Table *summary = &reader->stored->summary;
    double promised = 0;
    for (size_t row = 0; row < summary->rows; row++) {
        double repeats = 0;
        if (!parse_number(table_cell(summary, row, "repeats"), &repeats))
            return FAIL(error, "%s:%ld: repeats is not a number", summary->reader.name,
                        summary->lines[row]);
        ComparedCase *compared = case_of(reader, summary, row, error);
        if (!compared)
            return false;
        compared->listed_by = reader->sweep + 1;
        promised += repeats;
    }
    return promised == (double)reader->table.rows ||
           FAIL(error, "%s has %zu rows, and summary.csv counts %.0f repeats: is it cut off?",
                reader->table.reader.name, reader->table.rows, promised);
}

static int by_case_then_repeat(const void *left, const void *right) {
    const SampleRow *a = left;
    const SampleRow *b = right;
    if (a->case_index != b->case_index)
        return ORDER_OF(a->case_index, b->case_index);
    return a->repeat != b->repeat ? ORDER_OF(a->repeat, b->repeat) : ORDER_OF(a->row, b->row);
}

static bool sort_rows(SampleReader *reader, Error *error) {
    const Table *table = &reader->table;
    for (size_t row = 0; row < table->rows; row++) {
        const char *number = table_cell(table, row, "repeat");
        const ComparedCase *compared = case_of(reader, table, row, error);
        if (!compared)
            return false;
        if (compared->listed_by != reader->sweep + 1)
            return FAIL(error, "%s:%ld: summary.csv has no case with this row's %s",
                        table->reader.name, table->lines[row],
                        pairs_get(&reader->stored->about, "keys"));
        reader->rows[row] = (SampleRow){reader->latest, row, 0};
        if (!parse_number(number, &reader->rows[row].repeat))
            return FAIL(error, "%s:%ld: repeat is '%.80s', and must be a number",
                        table->reader.name, table->lines[row], number);
    }
    array_sort(reader->rows, table->rows, sizeof(SampleRow), by_case_then_repeat);
    for (const SampleRow *r = reader->rows + 1; r < reader->rows + table->rows; r++)
        if (r->case_index == r[-1].case_index && r->repeat == r[-1].repeat)
            return FAIL(error, "%s:%ld: this case and repeat are in line %ld already",
                        table->reader.name, table->lines[r->row], table->lines[r[-1].row]);
    return true;
}

/* Finds or adds it, and returns NULL when memory runs out. */
static const CaseReadings *place_metric(ComparedCase *compared, const char *name, size_t sweeps) {
    const CaseReadings *found = case_readings(compared, name);
    if (found)
        return found;
    CaseReadings *grown = array_grow(compared->metrics, &compared->metric_capacity,
                                     compared->metric_count + 1, sizeof *grown);
    if (!grown)
        return NULL;
    compared->metrics = grown;
    CaseReadings *added = &grown[compared->metric_count++];
    *added = (CaseReadings){strdup(name), calloc(sweeps, sizeof(MetricReading))};
    return added->name && added->by_sweep ? added : NULL;
}

static bool read_metric(const SampleReader *reader, const char *name, Error *error) {
    const Table *table = &reader->table;
    const SampleRow *end = reader->rows + table->rows;
    bool disturbed = stored_says(reader->stored, "disturbed");
    bool shortened = is_shortened(reader->stored, name);
    size_t found = 0;
    if (csv_column(&table->reader, name) < 0)
        return FAIL(error, "%s has no column '%s'", table->reader.name, name);
    for (const SampleRow *r = reader->rows; r < end; r++) {
        const char *cell = table_cell(table, r->row, name);
        double value = 0;
        if (!check_number(table, r->row, name, cell, error))
            return false;
        if (parse_number(cell, &value))
            reader->values[found++] = value;
        if (fabs(value) > 1e30)
            return FAIL(error, "%s:%ld: %s is %.80s, which is too large to be a measurement",
                        table->reader.name, table->lines[r->row], name, cell);
        bool case_ends = r + 1 == end || r[1].case_index != r->case_index;
        if (!case_ends || found == 0)
            continue;
        const CaseReadings *metric =
            place_metric(&reader->experiment->cases[r->case_index], name, reader->sweep_count);
        if (!metric)
            return OUT_OF_MEMORY(error);
        metric->by_sweep[reader->sweep] =
            (MetricReading){.spread = spread_of(reader->values, found),
                            .measured = true,
                            .disturbed = disturbed,
                            .trusted = found >= MIN_TRUSTED_REPEATS && !disturbed,
                            .shortened = shortened};
        found = 0;
    }
    return true;
}

bool samples_read(const SweepSet *set, size_t sweep, const StoredResults *stored,
                  ComparedExperiment *experiment, Error *error) {
    SampleReader reader = {
        .stored = stored, .experiment = experiment, .sweep = sweep, .sweep_count = set->count};
    const char *keys = pairs_get(&stored->about, "keys");
    bool ok = (keys[0] || FAIL(error, "%s/about.csv names no keys", stored->folder.s)) &&
              table_read(&reader.table, path("%s/samples.csv", stored->folder.s).s,
                         text("repeat,%s", keys).s, error) &&
              list_cases(&reader, error);
    reader.rows = calloc(reader.table.rows + 1, sizeof *reader.rows);
    reader.values = calloc(reader.table.rows + 1, sizeof *reader.values);
    ok =
        ok && ((reader.rows && reader.values) || OUT_OF_MEMORY(error)) && sort_rows(&reader, error);
    /* The metrics are the columns that have quartiles in the summary. */
    const CsvCells *header = &stored->summary.reader.header;
    for (size_t c = 0; ok && c < header->count; c++) {
        Text name = column_name(header->items[c]);
        ok = !starts_with(name.s, "q1_") || read_metric(&reader, name.s + strlen("q1_"), error);
    }
    free(reader.rows);
    free(reader.values);
    table_free(&reader.table);
    return ok;
}
