/* The catalogue's chapter: each reported behaviour beside its fix. */
#pragma once

#include "report_page.h"

/* A table's row for each outcome that occurs, with its count. An experiment's chapter has none. */
void reported_put_tally(FILE *file, const StoredResults *stored);

void reported_put(FILE *file, Page *page, const StoredResults *stored);
