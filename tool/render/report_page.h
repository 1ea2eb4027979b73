/* The parts of report.html, which report_page.c puts together. */
#pragma once

#include "html.h"
#include "report.h"
#include "words.h"

bool is_shown(const ReportPlot *plot);

/* A behaviour's plot has no caption, since the text around it describes it. */
void put_plot(FILE *file, const StoredResults *stored, size_t row, const ReportPlot *plot);
void put_cause(FILE *file, const TimelineCause *cause);

/* `tables` has the names of CSV files, with spaces between. */
void put_sources(FILE *file, const StoredResults *stored, const char *program, const char *tables);

/* `plots` are the experiment's own. Those before `main_plot` are elsewhere on the page. */
void put_experiment(FILE *file, const StoredResults *stored, const ReportPlot *plots,
                    size_t main_plot);
void put_catalogue(FILE *file, const StoredSweep *sweep, const StoredResults *stored,
                   const ReportPlot *plots);

bool has_data_sheet(const StoredSweep *sweep);
void put_data_sheet(FILE *file, const StoredSweep *sweep, const References *references);
void put_machine(FILE *file, const Pairs *machine);
void put_glossary(FILE *file);
