/* A trace in Chrome's trace-event JSON, for ui.perfetto.dev. docs/formats.md describes it. */
#pragma once

#include "explain/overview.h"

/* Writes all that reaches into the window, at its whole length. */
bool perfetto_write(FILE *file, const Overview *overview, Window window, Error *error);
