/* The catalogue's tables, each with a row per behaviour. */
#pragma once

#include "catalogue/catalogue_run.h"

void write_behaviours_csv(FILE *file, const CatalogueRun *run);

/* The table in docs/catalogue.md, which has a column of outcomes for each sweep. */
void write_outcomes_markdown(FILE *file, const Behaviours *behaviours, const StoredSweep *sweeps,
                             int count);
