#include "results_read.h"

#include "results.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const OutcomeRow outcomes[OUTCOME_COUNT] = {
    [OUTCOME_CURED] = {"reproduced and cured", "reproduced and cured", CONFIRMED},
    [OUTCOME_NOT_CURED] = {"reproduced and not cured", "reproduced and not cured", CONFIRMED},
    [OUTCOME_NO_FIX] = {"reproduced with no fix to try", "reproduced with no fix to try",
                        CONFIRMED},
    [OUTCOME_NOT_REPRODUCED] = {"does not reproduce on this card", "does not reproduce on this GPU",
                                NOT_SEEN},
    [OUTCOME_INCONCLUSIVE] = {"inconclusive", "inconclusive", INCONCLUSIVE},
    [OUTCOME_SKIPPED] = {"skipped", "skipped", SKIPPED},
};

bool check_row_count(const StoredResults *stored, const Table *table, const char *name,
                     Error *error) {
    Text key = text("%s_rows", name);
    int64_t promised = 0;
    return !parse_integer(pairs_get(&stored->about, key.s), &promised) ||
           promised == (int64_t)table->rows ||
           FAIL(error,
                "%s has %zu rows and should have %lld: is it cut off? If you changed the rows on "
                "purpose, remove %s from about.csv",
                table->reader.name, table->rows, (long long)promised, key.s);
}

static bool read_table(StoredResults *stored, Table *table, const char *name, const char *columns) {
    return table_read(table, path("%s/%s.csv", stored->folder.s, name).s, columns,
                      &stored->problem) &&
           check_row_count(stored, table, name, &stored->problem);
}

static bool has_unit(const char *name) {
    return ends_with(name, "_ns") || ends_with(name, "bytes") || ends_with(name, "_per_s");
}

/* gnuplot would read "1,5" as 1. And "6.000" nanoseconds is 6000 with its thousands grouped. */
bool check_number(const Table *table, size_t row, const char *name, const char *cell,
                  Error *error) {
    double value = 0;
    const char *point = strchr(cell, '.');
    bool grouped = has_unit(name) && point && strlen(point) == 4;
    return !cell[0] || (parse_number(cell, &value) && !grouped) ||
           TABLE_FAIL(table, row, error,
                      "%s is '%.80s', and must be an ungrouped number such as 1234.5", name, cell);
}

/* A measured column has quartile columns beside it. */
static bool check_numbers(const Table *summary, Error *error) {
    const CsvReader *reader = &summary->reader;
    for (size_t c = 0; c < reader->header.count; c++) {
        const char *name = reader->header.items[c];
        bool quartile = strncasecmp(name, "q1_", 3) == 0 || strncasecmp(name, "q3_", 3) == 0;
        bool numeric = quartile || has_unit(name) || csv_column(reader, text("q1_%s", name).s) >= 0;
        for (size_t row = 0; numeric && row < summary->rows; row++)
            if (!check_number(summary, row, name, table_cell(summary, row, name), error))
                return false;
    }
    return true;
}

static bool check_facts(const Table *facts, Error *error) {
    for (size_t row = 0; row < facts->rows; row++) {
        const char *key = table_cell(facts, row, "key");
        const char *value = table_cell(facts, row, "value");
        for (int n = 0; has_unit(key) && word_of(value, n).s[0]; n++)
            if (!check_number(facts, row, key, word_of(value, n).s, error))
                return false;
    }
    return true;
}

/* The page says only once whether all of it was measured or predicted, and on which GPU. */
static bool check_origin(StoredResults *stored, const Pairs *machine) {
    const char *gpu = pairs_get(machine, "gpu");
    const char *source = pairs_get(&stored->about, "source");
    const char *own = pairs_get(&stored->about, "gpu");
    return (strcasecmp(source, sweep_source(machine)) == 0 && strcmp(own, gpu) == 0) ||
           FAIL(&stored->problem, "%s/about.csv says '%s' on '%s', and this sweep was %s on %s",
                stored->folder.s, source, own, sweep_source(machine), gpu);
}

static bool check_verdicts(const Table *findings, Error *error) {
    for (size_t row = 0; row < findings->rows; row++) {
        const char *name = table_cell(findings, row, "verdict");
        if (!verdict_parse(name, &(Verdict){SKIPPED}))
            return TABLE_FAIL(
                findings, row, error,
                "the verdict is '%.80s', and must be confirmed, not seen, inconclusive or skipped",
                name);
    }
    return true;
}

static bool check_behaviour(const StoredResults *stored, size_t row, Error *error) {
    const Table *table = &stored->behaviours;
    const char *const spans[] = {"broken_span_ns", "fixed_span_ns"};
    for (int i = 0; i < COUNT_OF(spans); i++)
        if (!check_number(table, row, spans[i], table_cell(table, row, spans[i]), error))
            return false;
    return stored_outcome(stored, row) != OUTCOME_COUNT ||
           TABLE_FAIL(table, row, error, "'%.80s' is no outcome, as '%s' would be",
                      table_cell(table, row, "outcome"), outcomes[OUTCOME_CURED].name);
}

/* Each behaviour is also a finding, whose count about.csv has vouched for. */
static bool read_behaviours(StoredResults *stored) {
    Path file = path("%s/behaviours.csv", stored->folder.s);
    Table *table = &stored->behaviours;
    if (!path_exists(file.s) && strcmp(stored->name.s, "catalogue") != 0)
        return true;
    bool ok =
        table_read(table, file.s, "scenario,outcome,broken_span_ns,fixed_span_ns,title,symptom,fix",
                   &stored->problem);
    for (size_t row = 0; ok && row < table->rows; row++)
        ok = check_behaviour(stored, row, &stored->problem);
    size_t findings = 0;
    for (size_t row = 0; row < stored->findings.rows; row++)
        findings += !stored_is_control(stored, row);
    return ok && (table->rows == findings ||
                  FAIL(&stored->problem, "%s has %zu rows for %zu findings: is it cut off?", file.s,
                       table->rows, findings));
}

static bool read_experiment(StoredResults *stored, const Pairs *machine) {
    Path about = path("%s/about.csv", stored->folder.s);
    Error *problem = &stored->problem;
    if (!is_plain_name(stored->name.s))
        return FAIL(problem, "rename %s to have only letters, digits, _ and -", stored->folder.s);
    return pairs_read(&stored->about, about.s, problem) &&
           pairs_check_version(&stored->about, RESULTS_FORMAT_VERSION, about.s, problem) &&
           check_origin(stored, machine) &&
           read_table(stored, &stored->summary, "summary", "repeats") &&
           check_numbers(&stored->summary, problem) &&
           read_table(stored, &stored->findings, "findings", "verdict,role,expected,measured") &&
           check_verdicts(&stored->findings, problem) &&
           read_table(stored, &stored->plots, "plots", "script,name,data,title,caption") &&
           read_table(stored, &stored->facts, "facts", "key,value,label") &&
           check_facts(&stored->facts, problem) && read_behaviours(stored);
}

bool is_stored_results(const char *folder, const char *name) {
    return name[0] && name[0] != '.' &&
           (path_exists(path("%s/%s/about.csv", folder, name).s) ||
            path_exists(path("%s/%s/findings.csv", folder, name).s) ||
            path_exists(path("%s/%s/summary.csv", folder, name).s));
}

/* An experiment's folder appears only when it is complete, so it outranks a row here. */
bool failures_read(Pairs *failures, const char *folder, Error *error) {
    Path file = path("%s/failures.csv", folder);
    Table table = {0};
    bool ok = !path_exists(file.s) || table_read(&table, file.s, "experiment,reason", error) ||
              table.reader.is_blank;
    for (size_t row = 0; ok && row < table.rows; row++) {
        const char *name = table_cell(&table, row, "experiment");
        ok = is_stored_results(folder, name) ||
             pairs_set(failures, name, table_cell(&table, row, "reason"), error);
    }
    table_free(&table);
    return ok;
}

/* Results without a plan, such as those of experiments run by hand, lack nothing. */
static bool find_missing(StoredSweep *sweep, Error *error) {
    Path file = path("%s/plan.csv", sweep->folder);
    Pairs plan = {0};
    Error problem;
    if (!path_exists(file.s))
        return true;
    if (!pairs_read(&plan, file.s, &problem))
        sweep->plan_problem = text("%s", problem.message);
    else if (!pairs_get(&plan, "experiments")[0])
        sweep->plan_problem = text("%s lists no experiments: is it cut off?", file.s);
    Path names = path("%s", pairs_get(&plan, "experiments"));
    pairs_free(&plan);
    replace_letter(names.s, ',', ' ');
    for (int n = 0; word_of(names.s, n).s[0]; n++) {
        Text name = word_of(names.s, n);
        if (!is_plain_name(name.s))
            sweep->plan_problem =
                text("%s lists '%.60s', which is no experiment's name.", file.s, name.s);
        else if (!is_stored_results(sweep->folder, name.s) &&
                 !pairs_get(&sweep->failures, name.s)[0] &&
                 !pairs_set(&sweep->missing, name.s,
                            "listed in plan.csv, but the folder is missing", error))
            return false;
    }
    return true;
}

bool is_listed_before(const StoredResults *stored, const StoredResults *other) {
    return stored->position != other->position ? stored->position < other->position
                                               : strcmp(stored->name.s, other->name.s) < 0;
}

static bool add_experiment(StoredSweep *sweep, const char *name, Error *error) {
    StoredResults *stored = malloc(sizeof *stored);
    if (!stored)
        return OUT_OF_MEMORY(error);
    *stored = (StoredResults){.name = text("%s", name),
                              .folder = path("%s/%s", sweep->folder, name),
                              .position = INT64_MAX};
    StoredResults **link =
        read_experiment(stored, &sweep->machine) ? &sweep->experiments : &sweep->damaged;
    parse_integer(pairs_get(&stored->about, "position"), &stored->position);
    stored->quick = strcasecmp(pairs_get(&stored->about, "quick"), "yes") == 0;
    stored->disturbed = strcasecmp(pairs_get(&stored->about, "disturbed"), "yes") == 0;
    while (*link && is_listed_before(*link, stored))
        link = &(*link)->next;
    stored->next = *link;
    *link = stored;
    return true;
}

bool stored_sweep_read(StoredSweep *sweep, const char *folder, Error *error) {
    *sweep =
        (StoredSweep){.folder = folder, .recorded = path_exists(path("%s/recorded.txt", folder).s)};
    Path machine = path("%s/machine.csv", folder);
    DIR *listing = opendir(folder);
    if (!listing)
        return FAIL(error, "cannot open the folder %s: %s", folder, strerror(errno));
    bool ok = path_exists(machine.s) ||
              FAIL(error, "%s is not a results folder: it has no machine.csv", folder);
    ok = ok && pairs_read(&sweep->machine, machine.s, error) &&
         pairs_check_version(&sweep->machine, RESULTS_FORMAT_VERSION, machine.s, error) &&
         (pairs_get(&sweep->machine, "gpu")[0] || FAIL(error, "%s names no gpu", machine.s)) &&
         failures_read(&sweep->failures, folder, error) && find_missing(sweep, error);
    for (const struct dirent *entry = readdir(listing); ok && entry; entry = readdir(listing))
        ok = !is_stored_results(folder, entry->d_name) ||
             add_experiment(sweep, entry->d_name, error);
    closedir(listing);
    sweep->predicted = strcmp(sweep_source(&sweep->machine), "predicted") == 0;
    sweep->is_empty = ok && !sweep->experiments && !sweep->damaged;
    return ok && (!sweep->is_empty || FAIL(error, "%s holds no experiment's results", folder));
}

void stored_free_tables(StoredResults *stored) {
    table_free(&stored->summary);
    table_free(&stored->findings);
    table_free(&stored->plots);
    table_free(&stored->facts);
    table_free(&stored->behaviours);
}

static void free_list(StoredResults *stored) {
    for (StoredResults *next = NULL; stored; stored = next) {
        next = stored->next;
        pairs_free(&stored->about);
        stored_free_tables(stored);
        free(stored);
    }
}

void stored_sweep_free(StoredSweep *sweep) {
    free_list(sweep->experiments);
    free_list(sweep->damaged);
    pairs_free(&sweep->machine);
    pairs_free(&sweep->failures);
    pairs_free(&sweep->missing);
}

Verdict stored_verdict(const StoredResults *stored, size_t row) {
    Verdict verdict = SKIPPED;
    verdict_parse(table_cell(&stored->findings, row, "verdict"), &verdict);
    return verdict;
}

bool stored_is_control(const StoredResults *stored, size_t row) {
    return strcasecmp(table_cell(&stored->findings, row, "role"), "control") == 0;
}

bool stored_is_catalogue(const StoredResults *stored) {
    return stored->behaviours.rows > 0;
}

Text behaviour_span(const StoredResults *stored, size_t row, const char *case_name) {
    double ns = 0;
    const char *cell = table_cell(&stored->behaviours, row, text("%s_span_ns", case_name).s);
    return parse_number(cell, &ns) ? time_text(ns) : text("%s", "");
}

PlotKind stored_plot_kind(const StoredResults *stored, size_t row) {
    const char *script = table_cell(&stored->plots, row, "script");
    if (strcmp(script, "timeline") == 0)
        return PLOT_OF_TRACES;
    return strcmp(script, "blocks") == 0 ? PLOT_OF_BLOCKS : PLOT_OF_SUMMARY;
}

Text stored_plot_stem(const StoredResults *stored, size_t row) {
    return text("plots/%s-%s", stored->name.s, table_cell(&stored->plots, row, "name"));
}

bool stored_plot_input(const StoredResults *stored, size_t row, int n, Text *file) {
    PlotKind kind = stored_plot_kind(stored, row);
    if (kind == PLOT_OF_SUMMARY) {
        *file = text("%s/summary.csv", stored->name.s);
        return n == 0;
    }
    Text name = word_of(table_cell(&stored->plots, row, "data"), n);
    *file =
        text("%s/traces/%s%s.csv", stored->name.s, name.s, kind == PLOT_OF_BLOCKS ? ".blocks" : "");
    return is_plain_name(name.s);
}

/* Spans of one scenario differ by up to 1% between runs, unless the host bounds them. */
bool fix_is_faster(double broken_ns, double fixed_ns) {
    return broken_ns >= 1.03 * fixed_ns;
}

/* Version 0.1.0 stored a cure whatever the spans. */
Outcome stored_outcome(const StoredResults *stored, size_t row) {
    const char *name = table_cell(&stored->behaviours, row, "outcome");
    int n = 0;
    while (n < OUTCOME_COUNT && strcasecmp(name, outcomes[n].name) != 0)
        n++;
    double broken_ns = 0;
    double fixed_ns = 0;
    bool timed = parse_number(table_cell(&stored->behaviours, row, "broken_span_ns"), &broken_ns) &&
                 parse_number(table_cell(&stored->behaviours, row, "fixed_span_ns"), &fixed_ns);
    return n == OUTCOME_CURED && timed && !fix_is_faster(broken_ns, fixed_ns) ? OUTCOME_NOT_CURED
                                                                              : (Outcome)n;
}
