/* The comparison as one page with its pictures inside, which needs no network and runs no script.
 */
#pragma once

#include "account.h"
#include "commands/gnuplot.h"

#include <signal.h>

typedef struct {
    const Account *account;
    const Gnuplot *gnuplot;   /* or NULL */
    const char *why_no_plots; /* if it is NULL */
    const volatile sig_atomic_t *interrupted;
} ComparePage;

/* Fails if something is there that is not an earlier comparison's page. */
bool compare_page_may_write(const char *file_name, Error *error);

/* A plot that cannot be drawn is named on the page and on stderr. */
bool compare_page_write(const ComparePage *page, const char *file_name, Error *error);
