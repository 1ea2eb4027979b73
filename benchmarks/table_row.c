/* Makes one row of the benchmarks' table from files of samples, and judges it by its target. */
#include "files.h"
#include "options.h"
#include "stats.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLES = 4096 };

typedef enum { PLAIN, NANOSECONDS, BYTES, BYTES_PER_SECOND } Unit;

typedef struct {
    double value;
    Unit unit;
} Quantity;

typedef struct {
    const char *samples, *over, *less, *take, *at_most, *at_least;
} RowOptions;

static bool parse_quantity(const char *string, Quantity *quantity, Error *error) {
    static const struct {
        const char *suffix;
        Quantity one;
    } units[] = {{"", {1, PLAIN}},
                 {"ns", {1, NANOSECONDS}},
                 {"us", {1e3, NANOSECONDS}},
                 {"s", {1e9, NANOSECONDS}},
                 {"B", {1, BYTES}},
                 {"MB", {1e6, BYTES}},
                 {"MB/s", {1e6, BYTES_PER_SECOND}}};
    char *suffix = NULL;
    double number = strtod(string, &suffix);
    for (int u = 0; suffix != string && isfinite(number) && u < COUNT_OF(units); u++) {
        if (strcmp(suffix, units[u].suffix) == 0) {
            *quantity = (Quantity){number * units[u].one.value, units[u].one.unit};
            return true;
        }
    }
    return FAIL(error, "'%s' is not a number with a unit that is known here", string);
}

static Text quantity_text(Quantity quantity) {
    if (quantity.unit == NANOSECONDS)
        return time_text(quantity.value);
    if (quantity.unit == PLAIN)
        return text("%.*g", quantity.value < 2 ? 4 : 3, quantity.value);
    return text("%.0f MB%s", quantity.value / 1e6, quantity.unit == BYTES ? "" : "/s");
}

static bool reduce(double *samples, size_t count, const char *take, double *value, Error *error) {
    *value = 0;
    if (strcmp(take, "sum") == 0)
        for (size_t i = 0; i < count; i++)
            *value += samples[i];
    else if (strcmp(take, "median") == 0)
        *value = quantile(samples, count, 0.5);
    else if (strcmp(take, "largest") == 0)
        *value = quantile(samples, count, 1);
    else
        return FAIL(error, "--take must be median, largest or sum, not '%s'", take);
    return true;
}

static bool read_samples(const char *file_name, const char *take, Quantity *result, Error *error) {
    double samples[MAX_SAMPLES];
    size_t count = 0;
    char *content = NULL;
    size_t size = 0;
    if (!read_file(file_name, &content, &size, error))
        return false;
    bool ok = true;
    for (char *line = strtok(content, "\n"); ok && line; line = strtok(NULL, "\n")) {
        ok = (count < MAX_SAMPLES || FAIL(error, "%s has too many samples", file_name)) &&
             parse_quantity(line, result, error);
        if (ok)
            samples[count++] = result->value;
    }
    free(content);
    return ok && (count > 0 || FAIL(error, "%s has no sample", file_name)) &&
           reduce(samples, count, take, &result->value, error);
}

/* A ratio is shown with its two parts. */
static bool measure(const RowOptions *row, Quantity *measured, Text *shown, Error *error) {
    Quantity over = {1, PLAIN};
    Quantity less = {0, PLAIN};
    if (!read_samples(row->samples, row->take, measured, error) ||
        (row->over && !read_samples(row->over, row->take, &over, error)) ||
        (row->less && !read_samples(row->less, row->take, &less, error)))
        return false;
    measured->value -= less.value;
    over.value -= less.value;
    *shown = quantity_text(*measured);
    if (!row->over)
        return true;
    if (over.value <= 0)
        return FAIL(error, "cannot divide by %s", quantity_text(over).s);
    bool is_rate = measured->unit == BYTES && over.unit == NANOSECONDS;
    measured->value = measured->value * (is_rate ? 1e9 : 1) / over.value;
    measured->unit = is_rate ? BYTES_PER_SECOND : PLAIN;
    *shown = text("%s (%s / %s)", quantity_text(*measured).s, shown->s, quantity_text(over).s);
    return true;
}

int main(int argc, char **argv) {
    RowOptions row = {.samples = "", .take = "median"};
    const Option options[] = {
        {"samples", OPTION_FILE, (void *)&row.samples, 0, 0,
         "one per line: 1.02, 846ns, 2.4s or 512B"},
        {"take", OPTION_NAME, (void *)&row.take, 0, 0,
         "of each file: median (the default), largest or sum"},
        {"over", OPTION_FILE, (void *)&row.over, 0, 0, "divide by these samples"},
        {"less", OPTION_FILE, (void *)&row.less, 0, 0, "first take these from both"},
        {"at-most", OPTION_NAME, (void *)&row.at_most, 0, 0, "the target: 1.05, 2us or 400MB"},
        {"at-least", OPTION_NAME, (void *)&row.at_least, 0, 0, "or from the other side: 100MB/s"},
    };
    const Command command = {"table_row",
                             "Prints a row of a Markdown table. Status 1 is a missed target.",
                             "NAME", options, COUNT_OF(options)};
    const char *name = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &name, &status))
        return status;
    Error error;
    Text shown;
    Quantity measured = {0};
    Quantity target = {0};
    const char *limit = row.at_most ? row.at_most : row.at_least;
    bool ok = measure(&row, &measured, &shown, &error) &&
              (!limit || (parse_quantity(limit, &target, &error) &&
                          (target.unit == measured.unit ||
                           FAIL(&error, "%s cannot be compared with %s", shown.s, limit))));
    if (!ok) {
        fprintf(stderr, "table_row: %s\n", error.message);
        return STATUS_USAGE;
    }
    if (!limit) {
        printf("| %s | %s | | |\n", name, shown.s);
        return STATUS_DONE;
    }
    bool met = row.at_most ? measured.value <= target.value : measured.value >= target.value;
    printf("| %s | %s | %s %s | %s |\n", name, shown.s, row.at_most ? "≤" : "≥",
           quantity_text(target).s, met ? "met" : "MISSED");
    return met ? STATUS_DONE : STATUS_FAILED;
}
