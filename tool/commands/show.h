/* What `explain` and `record` do with a trace once they have it. */
#pragma once

#include "outputs.h"

enum { ALL_DEVICES = -1 };

typedef struct {
    Outputs outputs;
    int device;
    bool crop;
} Showing;

// clang-format off
#define SHOWING_OPTIONS(showing) \
    {"device", OPTION_COUNT, &(showing).device, 0, INT16_MAX, "show only this one of the GPUs"}, \
    OUTPUT_OPTIONS((showing).outputs), \
    {"crop", OPTION_FLAG, &(showing).crop, 0, 0, "explain only the work that starts between --from and --to"}
// clang-format on

/* Writes the files and prints the text. `name` is for messages. Returns the exit status. */
int show_trace(const Trace *trace, const char *name, const Showing *showing, Error *error);
