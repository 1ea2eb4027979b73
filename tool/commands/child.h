/* The programs beside this one that use the GPU, each started as a child process. */
#pragma once

#include "files.h"

/* The folder that this program is in, or "" if the system does not say. */
Path own_folder(void);

/* While they are caught, SIGINT, SIGTERM and SIGHUP are noted and passed on to the child, which
 * stops between two repeats. */
void catch_stop_signals(bool catch);
bool not_stopped(Error *error);

/* Runs words[0] and returns its exit status. `output` and `errors` are files for its stdout and
 * stderr, or NULL to leave them as they are. The error is set only if it did not end by itself. */
int child_run(const Path *words, size_t count, const char *output, const char *errors,
              Error *error);
