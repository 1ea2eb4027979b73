#include "samples.h"

#include "render/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FEWEST_REPEATS = 3 }; /* with fewer, the quartiles say nothing */

typedef struct {
    size_t setting, row;
    double repeat;
} Repeat;

typedef struct {
    const StoredResults *stored;
    Table table;
    Repeat *repeats; /* one for each row */
    double *values;  /* room for as many */
} Samples;

static bool is_listed(const char *list, const char *name) {
    return strstr(lower_case(text(",%s,", list).s).s, lower_case(text(",%s,", name).s).s) != NULL;
}

/* With --quick this experiment's loop has fewer rounds, which no key of a case records. */
static bool is_shortened(const StoredResults *stored, const char *metric) {
    return stored_says(stored, "quick") && strcmp(stored->name.s, "launch_overhead") == 0 &&
           is_listed("events_ns,busy_ns,gpu_gaps_ns,waiting_for_host_ns,unexplained_ns", metric);
}

/* A number has one spelling, so that "0.50" and "0.5" are one case. The catalogue lists main_cause
 * among its keys, but that is an outcome. */
static bool read_keys(const StoredResults *stored, const Table *table, size_t row, Pairs *keys,
                      Error *error) {
    Text names = lower_case(pairs_get(&stored->about, "keys"));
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

static Setting *case_of(const StoredResults *stored, const Table *table, size_t row,
                        Settings *settings, Error *error) {
    Pairs keys = {0};
    Setting *setting =
        read_keys(stored, table, row, &keys, error) ? settings_place(settings, &keys, error) : NULL;
    pairs_free(&keys);
    return setting;
}

static int by_case_then_repeat(const void *left, const void *right) {
    const Repeat *a = left;
    const Repeat *b = right;
    if (a->setting != b->setting)
        return ORDER_OF(a->setting, b->setting);
    return a->repeat != b->repeat ? ORDER_OF(a->repeat, b->repeat) : ORDER_OF(a->row, b->row);
}

/* The summary's own length is vouched for by about.csv, so it says what the samples must hold. */
static bool list_cases(const Samples *samples, Settings *settings, size_t sweep, Error *error) {
    const Table *summary = &samples->stored->summary;
    double promised = 0;
    for (size_t row = 0; row < summary->rows; row++) {
        double repeats = 0;
        if (!parse_number(table_cell(summary, row, "repeats"), &repeats))
            return FAIL(error, "%s:%ld: repeats is not a number", summary->reader.name,
                        summary->lines[row]);
        Setting *setting = case_of(samples->stored, summary, row, settings, error);
        if (!setting)
            return false;
        setting->listed_by = sweep + 1;
        promised += repeats;
    }
    return promised == (double)samples->table.rows ||
           FAIL(error, "%s has %zu rows, and summary.csv counts %.0f repeats: is it cut off?",
                samples->table.reader.name, samples->table.rows, promised);
}

static bool sort_rows(Samples *samples, Settings *settings, size_t sweep, Error *error) {
    const Table *table = &samples->table;
    for (size_t row = 0; row < table->rows; row++) {
        const char *number = table_cell(table, row, "repeat");
        const Setting *setting = case_of(samples->stored, table, row, settings, error);
        if (!setting)
            return false;
        if (setting->listed_by != sweep + 1)
            return FAIL(error, "%s:%ld: summary.csv has no case with this row's %s",
                        table->reader.name, table->lines[row],
                        pairs_get(&samples->stored->about, "keys"));
        samples->repeats[row] = (Repeat){(size_t)(setting - settings->items), row, 0};
        if (!parse_number(number, &samples->repeats[row].repeat))
            return FAIL(error, "%s:%ld: repeat is '%.80s', and must be a number",
                        table->reader.name, table->lines[row], number);
    }
    array_sort(samples->repeats, table->rows, sizeof(Repeat), by_case_then_repeat);
    for (const Repeat *r = samples->repeats + 1; r < samples->repeats + table->rows; r++)
        if (r->setting == r[-1].setting && r->repeat == r[-1].repeat)
            return FAIL(error, "%s:%ld: this case and repeat are in line %ld already",
                        table->reader.name, table->lines[r->row], table->lines[r[-1].row]);
    return true;
}

/* Of the case whose rows are `first` and the `count` - 1 after it. */
static bool read_metric(const Samples *samples, const Repeat *first, size_t count,
                        const char *metric, Reading *reading, Error *error) {
    size_t found = 0;
    for (const Repeat *r = first; r < first + count; r++) {
        const char *cell = table_cell(&samples->table, r->row, metric);
        if (!check_number(&samples->table, r->row, metric, cell, error))
            return false;
        double value = 0;
        if (parse_number(cell, &value))
            samples->values[found++] = value;
        if (fabs(value) > 1e30)
            return FAIL(error, "%s:%ld: %s is %.80s, which is too large to be a measurement",
                        samples->table.reader.name, samples->table.lines[r->row], metric, cell);
    }
    bool disturbed = stored_says(samples->stored, "disturbed");
    *reading = (Reading){.spread = spread_of(samples->values, found),
                         .measured = found > 0,
                         .disturbed = disturbed,
                         .trusted = found >= FEWEST_REPEATS && !disturbed};
    return true;
}

static bool keep_metric(const Samples *samples, Settings *settings, size_t sweep,
                        const char *metric, Error *error) {
    const Repeat *end = samples->repeats + samples->table.rows;
    bool shortened = is_shortened(samples->stored, metric);
    size_t count = 0;
    for (const Repeat *first = samples->repeats; first < end; first += count) {
        for (count = 1; first + count < end && first[count].setting == first->setting;)
            count++;
        Reading reading;
        if (!read_metric(samples, first, count, metric, &reading, error))
            return false;
        if (!reading.measured)
            continue;
        Cell *cell =
            setting_place(&settings->items[first->setting], metric, settings->sweeps, error);
        if (!cell)
            return false;
        reading.shortened = shortened;
        cell->by_sweep[sweep] = reading;
    }
    return true;
}

/* The metrics are the columns that have quartiles in the summary. */
static bool keep_metrics(const Samples *samples, Settings *settings, size_t sweep, Error *error) {
    const CsvCells *header = &samples->stored->summary.reader.header;
    for (size_t c = 0; c < header->count; c++) {
        Text name = lower_case(header->items[c]);
        if (!starts_with(name.s, "q1_"))
            continue;
        const char *metric = name.s + strlen("q1_");
        if (csv_column(&samples->table.reader, metric) < 0)
            return FAIL(error, "%s has no column '%s'", samples->table.reader.name, metric);
        if (!keep_metric(samples, settings, sweep, metric, error))
            return false;
    }
    return true;
}

bool samples_read(Settings *settings, size_t sweep, const StoredResults *stored, Error *error) {
    Samples samples = {.stored = stored};
    const char *keys = pairs_get(&stored->about, "keys");
    bool ok = (keys[0] || FAIL(error, "%s/about.csv names no keys", stored->folder.s)) &&
              table_read(&samples.table, path("%s/samples.csv", stored->folder.s).s,
                         text("repeat,%s", keys).s, error) &&
              list_cases(&samples, settings, sweep, error);
    samples.repeats = calloc(samples.table.rows + 1, sizeof *samples.repeats);
    samples.values = calloc(samples.table.rows + 1, sizeof *samples.values);
    ok = ok && ((samples.repeats && samples.values) || OUT_OF_MEMORY(error)) &&
         sort_rows(&samples, settings, sweep, error) &&
         keep_metrics(&samples, settings, sweep, error);
    free(samples.repeats);
    free(samples.values);
    table_free(&samples.table);
    return ok;
}
