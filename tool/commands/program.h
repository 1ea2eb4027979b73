/* Runs the user's program with its own input, output and signals. */
#pragma once

#include "base.h"

/* Gives its exit status as a shell would: 128 plus the signal that killed it, or 126 or 127 if it
 * does not start. Only the last is a failure. `interrupted` says whether it died of SIGINT. */
bool run_program(char *const *words, int *status, bool *interrupted, Error *error);
