/* Reads a trace of any format, which it tells from the content (docs/importing.md). */
#pragma once

#include "file_kind.h"
#include "files.h"
#include "input.h"
#include "trace.h"

/* The file may be a pipe, or "-" for stdin, unless it is a database. Call trace_free even after a
 * failure. */
bool import_trace(Trace *trace, const char *file_name, Error *error);

/* The file that import_trace reads beside this one, and that no output may replace: the
 * cuda_api_trace report of a cuda_gpu_trace report. "" if there is none. */
Path import_companion_file(const char *file_name);
