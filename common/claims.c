#include "claims.h"

#include <math.h>
#include <string.h>

/* What stands before the first `separator`, or all. *rest becomes what follows it, or NULL. */
static Text before(const char *string, const char *separator, const char **rest) {
    const char *at = strstr(string, separator);
    *rest = at ? at + strlen(separator) : NULL;
    return text("%.*s", (int)(at ? (size_t)(at - string) : strlen(string)), string);
}

bool case_pair_select(const Results *results, const char *cases, CasePair *pair, Error *error) {
    const char *change = NULL;
    Text filter = before(cases, " vs ", &change);
    *pair = (CasePair){results, case_select(results, filter.s, NULL, error), NULL};
    if (pair->own && change)
        pair->other = case_select(results, change, pair->own, error);
    return pair->own && (!change || pair->other);
}

static bool name_spread(CasePair pair, const char *name, Spread *spread, Error *error) {
    static const char prefix[] = "other.";
    bool of_other = starts_with(name, prefix);
    const Case *c = of_other ? pair.other : pair.own;
    const char *plain = name + (of_other ? strlen(prefix) : 0);
    int metric = results_metric(pair.results, plain);
    int column = comma_list_find(pair.results->about->keys, plain);
    double number = 0;
    if (c && metric >= 0)
        *spread = case_spread(c, metric);
    else if (c && column >= 0 && parse_number(comma_list_item(c->key.s, column).s, &number))
        *spread = exactly(number);
    else
        return FAIL(error, "'%s' is not among the numbers of the cases", name);
    return true;
}

static bool quantity_spread(CasePair pair, const char *quantity, Spread *spread, Error *error) {
    bool divides = strstr(quantity, " / ");
    const char *second = NULL;
    Spread operand = {0};
    if (!name_spread(pair, before(quantity, divides ? " / " : " - ", &second).s, spread, error) ||
        (second && !name_spread(pair, second, &operand, error)))
        return false;
    if (second)
        *spread = divides ? ratio(*spread, operand) : difference(*spread, operand);
    return true;
}

static bool read_condition(const char *condition, Text *quantity, double *low, double *high) {
    const char *limit = NULL;
    const char *upper = NULL;
    *quantity = before(condition, " >= ", &limit);
    if (limit)
        return parse_number(limit, low);
    *quantity = before(condition, " <= ", &limit);
    if (limit)
        return parse_number(limit, high);
    *quantity = before(condition, " in ", &limit);
    return limit && parse_number(before(limit, " to ", &upper).s, low) && upper &&
           parse_number(upper, high);
}

/* `first` becomes the spread of the first quantity. */
static bool judge(CasePair pair, const char *conditions, bool by_median, Verdict *verdict,
                  Spread *first, Error *error) {
    *verdict = CONFIRMED;
    for (int n = 0; conditions; n++) {
        Text condition = before(conditions, " and ", &conditions);
        Text quantity;
        Spread spread = {0};
        double low = -HUGE_VAL;
        double high = HUGE_VAL;
        if (!read_condition(condition.s, &quantity, &low, &high))
            return FAIL(error, "'%s' is no condition, as 'peak >= 2' would be", condition.s);
        if (!quantity_spread(pair, quantity.s, &spread, error))
            return false;
        *verdict = both(*verdict, between(by_median ? exactly(spread.median) : spread, low, high));
        if (n == 0)
            *first = spread;
    }
    return true;
}

bool claim_check(CasePair pair, const char *check, Verdict *verdict, double *value, Error *error) {
    const char *excuse = NULL;
    const char *timed = NULL;
    const char *after_value = NULL;
    Text clauses = before(check, " unless ", &excuse);
    Text conditions = before(clauses.s, " if the timer resolves ", &timed);
    Text named = before(conditions.s, ": ", &after_value);
    Spread shown = {0};
    Spread other = {0};
    Verdict excused = NOT_SEEN;
    if (!judge(pair, after_value ? after_value : named.s, false, verdict, &shown, error) ||
        (after_value && !quantity_spread(pair, named.s, &shown, error)) ||
        (excuse && !judge(pair, excuse, true, &excused, &other, error)) ||
        (timed && !quantity_spread(pair, timed, &other, error)))
        return false;
    if (*verdict == NOT_SEEN && excused == CONFIRMED)
        *verdict = INCONCLUSIVE;
    if (timed)
        *verdict = if_resolved(*verdict, fabs(other.median), pair.results->gpu.tick_ns);
    *value = shown.median;
    return true;
}

static Text in_unit_of(const char *name, double value) {
    bool has_unit = !strstr(name, " / ");
    if (has_unit && ends_with(name, "_ns"))
        return time_text(value);
    if (has_unit && ends_with(name, "bytes"))
        return size_text(value);
    if (has_unit && ends_with(name, "bytes_per_s"))
        return text("%.1f GB/s", value / 1e9);
    return text(has_unit && value == floor(value) ? "%.0f" : "%.2f", value);
}

bool claim_sentence(CasePair pair, const char *pattern, Text *sentence, Error *error) {
    const char *rest = NULL;
    *sentence = before(pattern, "{", &rest);
    while (rest) {
        Text name = before(rest, "}", &rest);
        Spread spread = {0};
        if (!rest)
            return FAIL(error, "a { is not closed in '%s'", pattern);
        if (!quantity_spread(pair, name.s, &spread, error))
            return false;
        *sentence = text("%s%s%s", sentence->s, in_unit_of(name.s, spread.median).s,
                         before(rest, "{", &rest).s);
    }
    return true;
}
