/* A sweep's findings as text, and the sentences that the page has too. */
#pragma once

#include "results_read.h"

void write_findings(FILE *file, const StoredSweep *sweep);

Text verdict_tally(const StoredSweep *sweep); /* "21 confirmed, 1 not seen" */

/* The first warning that an experiment gave about its own results, or "". */
const char *first_warning(const StoredSweep *sweep);

/* A sentence that names the disturbed experiments, or "". */
Text disturbed_experiments(const StoredSweep *sweep);
