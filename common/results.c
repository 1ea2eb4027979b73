#include "results.h"

#include "csv.h"

#include <math.h>
#include <string.h>

int comma_list_length(const char *list) {
    int length = 1;
    for (const char *at = list; *at; at++)
        length += *at == ',';
    return length;
}

Text comma_list_item(const char *list, int index) {
    for (; index > 0 && *list; index--) {
        list += strcspn(list, ",");
        list += *list == ',';
    }
    return text("%.*s", (int)strcspn(list, ","), list);
}

int comma_list_find(const char *list, const char *item) {
    for (int i = 0; i < comma_list_length(list); i++)
        if (strcmp(comma_list_item(list, i).s, item) == 0)
            return i;
    return -1;
}

static void put_list(CsvWriter *writer, const char *list) {
    for (int i = 0; i < comma_list_length(list); i++)
        csv_put(writer, comma_list_item(list, i).s);
}

static bool check_case(Results *results, const char *key, int repeats, Error *error) {
    if (comma_list_length(key) != comma_list_length(results->about->keys))
        return FAIL(error, "the case '%s' does not match the columns '%s'", key,
                    results->about->keys);
    if (results_find_case(results, key))
        return FAIL(error, "the case '%s' is measured twice", key);
    if (results->case_count == MAX_CASES || repeats > MAX_REPEATS ||
        comma_list_length(results->about->metrics) > MAX_METRICS)
        return FAIL(error, "an experiment has room for %d cases, %d repeats and %d metrics",
                    MAX_CASES, MAX_REPEATS, MAX_METRICS);
    return true;
}

Case *results_add_case(Results *results, const char *key, int repeats, Error *error) {
    if (!check_case(results, key, repeats, error))
        return NULL;
    Case *added = &results->cases[results->case_count++];
    added->key = text("%s", key);
    added->repeats = repeats;
    for (int m = 0; m < MAX_METRICS; m++)
        for (int r = 0; r < MAX_REPEATS; r++)
            added->samples[m][r] = (double)NAN;
    return added;
}

Case *results_find_case(Results *results, const char *key) {
    for (int i = 0; i < results->case_count; i++)
        if (strcmp(results->cases[i].key.s, key) == 0)
            return &results->cases[i];
    return NULL;
}

int results_metric(const Results *results, const char *name) {
    return comma_list_find(results->about->metrics, name);
}

Spread case_spread(const Case *measured, int metric) {
    double sorted[MAX_REPEATS];
    memcpy(sorted, measured->samples[metric], sizeof sorted);
    return spread_of(sorted, (size_t)measured->repeats);
}

static bool has_room(int count, const char *what, Error *error) {
    return count < MAX_NOTES || FAIL(error, "an experiment has room for %d %s", MAX_NOTES, what);
}

bool results_add_finding(Results *results, const Finding *finding, Error *error) {
    if (!has_room(results->finding_count, "findings", error))
        return false;
    Finding *added = &results->findings[results->finding_count++];
    *added = *finding;
    if (results->gpu.launches_block && !added->control && added->verdict != SKIPPED)
        added->verdict = INCONCLUSIVE;
    return true;
}

bool results_add_plot(Results *results, const Plot *plot, Error *error) {
    if (!has_room(results->plot_count, "plots", error))
        return false;
    results->plots[results->plot_count++] = *plot;
    return true;
}

bool results_add_fact(Results *results, const Fact *fact, Error *error) {
    if (!has_room(results->fact_count, "facts", error))
        return false;
    Fact *added = &results->facts[results->fact_count++];
    *added = *fact;
    if (results->gpu.launches_block)
        added->value.s[0] = '\0';
    return true;
}

bool results_add_disturbance(Results *results, const char *disturbance, Error *error) {
    bool disturbed = disturbance[0];
    results->disturbance = text("%s", disturbance);
    for (Finding *f = results->findings; f < results->findings + results->finding_count; f++)
        if (disturbed && (f->verdict == CONFIRMED || (f->verdict == NOT_SEEN && !f->control)))
            f->verdict = INCONCLUSIVE;
    for (int i = 0; disturbed && i < results->fact_count; i++)
        results->facts[i].value.s[0] = '\0';
    Finding control = {.id = "undisturbed",
                       .verdict = disturbed ? NOT_SEEN : CONFIRMED,
                       .control = true,
                       .value = NAN,
                       .unit = "",
                       .expected = text("Nothing else takes the GPU or the host's core."),
                       .measured = disturbed
                                       ? text("%s No finding can be judged.", disturbance)
                                       : text("No other process was seen between the repeats.")};
    return results_add_finding(results, &control, error);
}

void results_print_summary(const Results *results, FILE *file) {
    const char *metrics = results->about->metrics;
    CsvWriter writer = {.file = file};
    put_list(&writer, results->about->keys);
    csv_put(&writer, "repeats");
    for (int m = 0; m < comma_list_length(metrics); m++) {
        Text name = comma_list_item(metrics, m);
        csv_put(&writer, name.s);
        csv_put(&writer, text("q1_%s", name.s).s);
        csv_put(&writer, text("q3_%s", name.s).s);
    }
    csv_end_row(&writer);
    for (const Case *c = results->cases; c < results->cases + results->case_count; c++) {
        put_list(&writer, c->key.s);
        csv_put_integer(&writer, c->repeats);
        for (int m = 0; m < comma_list_length(metrics); m++) {
            Spread spread = case_spread(c, m);
            csv_put_number(&writer, spread.median);
            csv_put_number(&writer, spread.q1);
            csv_put_number(&writer, spread.q3);
        }
        csv_end_row(&writer);
    }
}

void results_print_samples(const Results *results, FILE *file) {
    CsvWriter writer = {.file = file};
    put_list(&writer, results->about->keys);
    csv_put(&writer, "repeat");
    put_list(&writer, results->about->metrics);
    csv_end_row(&writer);
    for (const Case *c = results->cases; c < results->cases + results->case_count; c++) {
        for (int r = 0; r < c->repeats; r++) {
            put_list(&writer, c->key.s);
            csv_put_integer(&writer, r + 1);
            for (int m = 0; m < comma_list_length(results->about->metrics); m++)
                csv_put_number(&writer, c->samples[m][r]);
            csv_end_row(&writer);
        }
    }
}

void finding_print(FILE *file, Verdict verdict, const char *expected, const char *measured) {
    print_line(file, "  %-13s %s", verdict_name(verdict), expected);
    print_line(file, "  %-13s   %s", "", measured);
}

void results_print_findings(const Results *results, FILE *file) {
    print_line(file, "%s, %s %s in %.1f s:", results->about->name,
               results->predicted ? "predicted for" : "measured on", results->gpu.name,
               results->seconds);
    for (const Finding *f = results->findings; f < results->findings + results->finding_count; f++)
        finding_print(file, f->verdict, f->expected.s, f->measured.s);
}
