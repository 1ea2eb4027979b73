/* The keys and values of machine.csv and the data sheet, as a reader sees them. */
#pragma once

#include "text.h"

/* The keys that a report shows, in order from 0, and NULL past the last. */
const char *machine_key(int n);

const char *machine_label(const char *key); /* the key itself, if it has no other */
Text shown_value(const char *key, const char *value);
