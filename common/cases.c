#include "cases.h"

#include <string.h>

static bool find_column(const About *about, const char *name, int *column, Error *error) {
    *column = comma_list_find(about->keys, name);
    return *column >= 0 ||
           FAIL(error, "'%s' is not among the experiment's keys, %s", name, about->keys);
}

bool case_key(const About *about, const NamedValue *values, int count, Text *key, Error *error) {
    for (int column = 0; column < comma_list_length(about->keys); column++) {
        Text cell = {""};
        for (const NamedValue *v = values; v < values + count; v++) {
            int named = -1;
            if (v->name && !find_column(about, v->name, &named, error))
                return false;
            if (named == column)
                cell = v->value;
        }
        if (strchr(cell.s, ','))
            return FAIL(error, "a case's value cannot have a comma, as '%s' has", cell.s);
        *key = column == 0 ? cell : text("%s,%s", key->s, cell.s);
    }
    return true;
}

static Text replaced(const char *string, char from, char to) {
    Text result = text("%s", string);
    replace_letter(result.s, from, to);
    return result;
}

Text filter_for(NamedValue value) {
    return text("%s=%s", value.name, replaced(value.value.s, ' ', '_').s);
}

Text filter_key(const char *word) {
    return text("%.*s", (int)strcspn(word, "=>"), word);
}

bool filter_accepts(const char *word, const char *value) {
    const char *sign = word + strcspn(word, "=>");
    double number = 0;
    double limit = 0;
    if (*sign == '>')
        return parse_number(value, &number) && parse_number(sign + 1, &limit) && number > limit;
    return *sign == '=' &&
           strstr(text("+%s+", sign + 1).s, text("+%s+", replaced(value, ' ', '_').s).s);
}

static bool check_keys(const About *about, const char *filter, Error *error) {
    int column = 0;
    for (int n = 0; word_of(filter, n).s[0]; n++)
        if (!find_column(about, filter_key(word_of(filter, n).s).s, &column, error))
            return false;
    return true;
}

static bool passes(const About *about, const Case *c, const char *filter, const Case *like) {
    for (int column = 0; column < comma_list_length(about->keys); column++) {
        Text name = comma_list_item(about->keys, column);
        Text value = comma_list_item(c->key.s, column);
        bool named = false;
        for (int n = 0; word_of(filter, n).s[0]; n++) {
            Text word = word_of(filter, n);
            if (strcmp(filter_key(word.s).s, name.s) != 0)
                continue;
            named = true;
            if (!filter_accepts(word.s, value.s))
                return false;
        }
        if (like && !named && strcmp(value.s, comma_list_item(like->key.s, column).s) != 0)
            return false;
    }
    return true;
}

static int count_cases(const Results *results, const char *filter, const Case *like,
                       const Case **last) {
    int count = 0;
    for (const Case *c = results->cases; c < results->cases + results->case_count; c++) {
        if (passes(results->about, c, filter, like)) {
            *last = c;
            count++;
        }
    }
    return count;
}

const Case *case_select(const Results *results, const char *filter, const Case *like,
                        Error *error) {
    const Case *found = NULL;
    if (!check_keys(results->about, filter, error))
        return NULL;
    int count = count_cases(results, filter, like, &found);
    if (count != 1)
        error_set(error, "%d cases were measured with %s, and one is needed", count, filter);
    return count == 1 ? found : NULL;
}

/* Numbers follow the GPU and the options, so only labels have to be there. */
static bool check_labels(const Results *results, const char *word, Error *error) {
    const char *sign = strchr(word, '=');
    Text labels = replaced(sign ? sign + 1 : "", '+', ' ');
    for (int n = 0; word_of(labels.s, n).s[0]; n++) {
        Text label = word_of(labels.s, n);
        Text filter = text("%s=%s", filter_key(word).s, label.s);
        const Case *found = NULL;
        double number = 0;
        if (!parse_number(label.s, &number) && count_cases(results, filter.s, NULL, &found) == 0)
            return FAIL(error, "no case was measured with %s", filter.s);
    }
    return true;
}

bool results_add_key_metric(Results *results, const KeyMetricRow *row, Error *error) {
    bool ok = results_metric(results, row->metric) >= 0
                  ? check_keys(results->about, row->cases.s, error)
                  : FAIL(error, "'%s' is not among the experiment's metrics", row->metric);
    for (int n = 0; ok && word_of(row->cases.s, n).s[0]; n++)
        ok = check_labels(results, word_of(row->cases.s, n).s, error);
    if (!ok)
        return FAIL(error, "the key metric %s: %s", row->id, error->message);
    if (results->key_metric_count == MAX_NOTES)
        return FAIL(error, "an experiment has room for %d key metrics", MAX_NOTES);
    results->key_metrics[results->key_metric_count++] = *row;
    return true;
}
