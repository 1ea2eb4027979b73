/* Reads a trace of any format, which it tells from the content (docs/importing.md). Of a file that
 * a command cannot take, it says what it is and what to do with it. */
#pragma once

#include "files.h"
#include "trace.h"

bool is_stdin(const char *file_name);          /* "-" */
const char *input_name(const char *file_name); /* for messages: "stdin" for "-" */
Path shell_quoted(const char *word); /* a file's name, for a command that a message suggests */

/* The file may be a pipe, or "-" for stdin, unless it is a database. Call trace_free even after a
 * failure. */
bool import_trace(Trace *trace, const char *file_name, Error *error);

/* The file that import_trace reads beside this one, and that no output may replace: the
 * cuda_api_trace report of a cuda_gpu_trace report. "" if there is none. */
Path import_companion_file(const char *file_name);

/* As scenario_load, and it also unpacks. If the file looks like no scenario, `other_kind` says what
 * it is, for when it fails to load or parse. Otherwise that is "". */
bool import_scenario_source(const char *file_name, size_t max_bytes, char **source,
                            Error *other_kind, Error *error);

/* For a file or folder that failed to load. Its description replaces the error if it has a format
 * that no command reads, such as an archive's. */
void describe_if_foreign(const char *file_name, Error *error);
