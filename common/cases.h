/* An experiment's cases by their named values, such as order=depth-first and streams=4. The names
 * are those of About.keys. Nothing here owns memory.
 *
 * A filter chooses cases with words like "sweep=size", "waves=3+4" and "bytes>4096", in which _
 * stands for a space. Findings, key metrics and plots all use them. */
#pragma once

#include "results.h"

typedef struct {
    const char *name; /* NULL for an unused one, which is passed over */
    Text value;
} NamedValue;

/* The key of the case that has these values, and no value for the other names. */
bool case_key(const About *about, const NamedValue *values, int count, Text *key, Error *error);

/* The filter that accepts just this value. */
Text filter_for(NamedValue value);

/* One word of a filter: the key that it is about, and whether it accepts this value for that. */
Text filter_key(const char *word);
bool filter_accepts(const char *word, const char *value);

/* The one case that passes the filter and, unless `like` is NULL, has that case's values for all
 * other keys. NULL if there is none, or several. */
const Case *case_select(const Results *results, const char *filter, const Case *like, Error *error);

/* Refuses a row that names a metric, a key or a case label that the results lack: `compare` would
 * find nothing for it. */
bool results_add_key_metric(Results *results, const KeyMetricRow *row, Error *error);
