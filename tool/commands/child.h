/* Replaced by process.h. */
#pragma once

#include "process.h"

/* Runs words[0] and returns its exit status. `output` and `errors` are files for its stdout and
 * stderr, or NULL to leave them as they are. The error is set only if it did not end by itself. */
int child_run(const Path *words, size_t count, const char *output, const char *errors,
              Error *error);
