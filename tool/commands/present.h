/* What `run` and `predict` share: reading the scenario, and showing what became of it.
 * Start from a zeroed Presentation with its command set. It owns all in it until presentation_end.
 */
#pragma once

#include "outputs.h"
#include "scenario/scenario.h"

typedef struct {
    const char *command, *file;
    Pairs settings;
    Outputs outputs;
    const char *against;
    const char *gpu; /* the profile, if one is named */

    char *source;
    Scenario scenario;
    Trace predicted, measured; /* either may be empty */
    const char *notes[8];      /* what the prediction leaves out */
    int note_count;
    Error error;
} Presentation;

// clang-format off
#define PRESENTATION_OPTIONS(show) \
    {"set", OPTION_PAIRS, &(show).settings, 0, 0, "override a parameter; may be given many times"}, \
    OUTPUT_OPTIONS((show).outputs)
// clang-format on

/* Reads the scenario, and checks that the files asked for can be written. */
bool presentation_start(Presentation *show);

/* Prints and writes `main`, which is one of the two traces, and compares them if there are both.
 * Returns the exit status, which is a failure if `main` does not meet the expectations. */
int present(Presentation *show, Trace *main);

/* Prints the error, if there is one, frees everything and returns `status`. */
int presentation_end(Presentation *show, int status);
