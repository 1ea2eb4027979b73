/* Traces as CSV, for the tool. trace.h has the functions that read and write a named file. */
#pragma once

#include "csv.h"
#include "trace.h"

/* As trace_write. Errors are left in the FILE. */
void trace_print(const Trace *trace, FILE *file);

/* Warns of a cell of the present row that is wrong, but that the metrics can do without. `problem`
 * follows "which". The first few such cells of a file are named, and the rest are counted. */
bool trace_warn_of_cell(Trace *trace, CsvReader *reader, int column, const char *problem,
                        Error *error);
