/* Makes one row of the benchmarks' table from files of samples, and judges it by its target. */
#include "commands/commands.h"
#include "stats.h"

#include <errno.h>
#include <string.h>

enum { MAX_SAMPLES = 4096 };

typedef enum { PLAIN, NANOSECONDS, BYTES, BYTES_PER_SECOND } Unit;

typedef struct {
    double value;
    Unit unit;
} TableValue;

static const char *samples_file = "", *over_file, *less_file, *limit;
static bool take_largest, take_sum;

static bool parse_quantity(const char *string, TableValue *quantity, Error *error) {
    int64_t whole = 0;
    bool is_rate = ends_with(string, "/s");
    *quantity = (TableValue){0, PLAIN};
    if (parse_time(string, &whole))
        *quantity = (TableValue){(double)whole, NANOSECONDS};
    else if (parse_size(text("%.*s", (int)strlen(string) - 2 * is_rate, string).s, &whole))
        *quantity = (TableValue){(double)whole, is_rate ? BYTES_PER_SECOND : BYTES};
    return quantity->unit != PLAIN || parse_number(string, &quantity->value) ||
           FAIL(error, "'%s' is not a number with a unit that is known here", string);
}

static Text quantity_text(TableValue quantity) {
    if (quantity.unit == NANOSECONDS)
        return time_text(quantity.value);
    if (quantity.unit == PLAIN)
        return text("%.*g", quantity.value < 2 ? 4 : 3, quantity.value);
    return text("%.0f MB%s", quantity.value / 1e6, quantity.unit == BYTES ? "" : "/s");
}

static bool read_samples(const char *file_name, TableValue *result, Error *error) {
    FILE *file = fopen(file_name, "r");
    if (!file)
        return FAIL(error, "cannot read %s: %s", file_name, strerror(errno));
    double samples[MAX_SAMPLES];
    double sum = 0;
    size_t count = 0;
    bool ok = true;
    for (Text word; ok && fscanf(file, "%511s", word.s) == 1; sum += result->value) {
        ok = (count < MAX_SAMPLES || FAIL(error, "%s has too many samples", file_name)) &&
             parse_quantity(word.s, result, error);
        if (ok)
            samples[count++] = result->value;
    }
    fclose(file);
    result->value = take_sum ? sum : quantile(samples, count, take_largest ? 1 : 0.5);
    return ok && (count > 0 || FAIL(error, "%s has no sample", file_name));
}

/* A ratio is shown with its two parts. */
static bool measure(TableValue *measured, Text *shown, Error *error) {
    TableValue over = {1, PLAIN};
    TableValue less = {0, PLAIN};
    if (!read_samples(samples_file, measured, error) ||
        (over_file && !read_samples(over_file, &over, error)) ||
        (less_file && !read_samples(less_file, &less, error)))
        return false;
    measured->value -= less.value;
    over.value -= less.value;
    *shown = quantity_text(*measured);
    if (!over_file)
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
    const Option options[] = {
        {"samples", OPTION_FILE, (void *)&samples_file, 0, 0,
         "one per line: 1.02, 846ns, 2.4s or 512B"},
        {"largest", OPTION_FLAG, &take_largest, 0, 0, "take that of each file, not the median"},
        {"sum", OPTION_FLAG, &take_sum, 0, 0, "likewise"},
        {"over", OPTION_FILE, (void *)&over_file, 0, 0, "divide by these samples"},
        {"less", OPTION_FILE, (void *)&less_file, 0, 0, "first take these from both"},
        {"target", OPTION_NAME, (void *)&limit, 0, 0,
         "at most 1.05, 2us or 400MB, or at least 100MB/s"},
    };
    command_name = text("table_row");
    const Command command = {command_name.s,
                             "Prints a row of a Markdown table. Status 1 is a missed target.",
                             "NAME", options, COUNT_OF(options)};
    const char *name = "";
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, &name, &status))
        return status;
    Error error;
    Text shown;
    TableValue measured = {0};
    TableValue target = {0};
    bool ok = measure(&measured, &shown, &error) &&
              (!limit || (parse_quantity(limit, &target, &error) &&
                          (target.unit == measured.unit ||
                           FAIL(&error, "%s cannot be compared with %s", shown.s, limit))));
    if (!ok)
        return complain(STATUS_USAGE, "%s", error.message);
    if (!limit) {
        printf("| %s | %s | | |\n", name, shown.s);
        return STATUS_DONE;
    }
    bool at_most = target.unit != BYTES_PER_SECOND;
    bool met = at_most ? measured.value <= target.value : measured.value >= target.value;
    printf("| %s | %s | %s %s | %s |\n", name, shown.s, at_most ? "≤" : "≥",
           quantity_text(target).s, met ? "met" : "MISSED");
    return met ? STATUS_DONE : STATUS_FAILED;
}
