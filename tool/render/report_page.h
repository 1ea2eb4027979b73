/* report.html: one page with its pictures inside, which needs no network and runs no script. */
#pragma once

#include "commands/gnuplot.h"
#include "results_read.h"

#include <signal.h>

typedef struct {
    const StoredSweep *sweep;
    const Gnuplot *gnuplot; /* if NULL, the page has only pictures that were drawn earlier */
    const volatile sig_atomic_t *interrupted;
    int failed_plots; /* each is named on the page and on stderr */
} Page;

/* Draws the plots as it comes to them. */
bool page_write(Page *page, const char *file_name, Error *error);
