/* The options that every command with a timeline has, and the files that they ask for. */
#pragma once

#include "explain/overview.h"
#include "options.h"

typedef struct {
    const char *trace_file, *plot_file, *perfetto_file;
    bool json, chain;
    Window window; /* a `to_ns` of 0 is the end */
} Outputs;

#define LATEST_MOMENT (30 * 24 * 3600 * SECOND) /* the longest trace that can be explained */

// clang-format off
#define OUTPUT_OPTIONS(outputs) \
    {"o", OPTION_FILE, (void *)&(outputs).trace_file, 0, 0, "write the trace as CSV"}, \
    {"plot", OPTION_FILE, (void *)&(outputs).plot_file, 0, 0, "draw the timeline, as .svg or .png"}, \
    {"perfetto", OPTION_FILE, (void *)&(outputs).perfetto_file, 0, 0, "write the trace as JSON for ui.perfetto.dev"}, \
    {"json", OPTION_FLAG, &(outputs).json, 0, 0, "print one JSON object instead of text"}, \
    {"chain", OPTION_FLAG, &(outputs).chain, 0, 0, "list the waits that lead to the last operation"}, \
    {"from", OPTION_TIME, &(outputs).window.from_ns, 0, LATEST_MOMENT, "where the timeline starts"}, \
    {"to", OPTION_TIME, &(outputs).window.to_ns, 1, LATEST_MOMENT, "where it ends"}
// clang-format on

/* Checks the options, and that the files can be written and are none of the inputs. An input may
 * be NULL. */
bool outputs_check(const Outputs *outputs, const char *const *inputs, int input_count,
                   Error *error);

/* The window that was asked for, within an axis of this length. */
bool outputs_window(const Outputs *outputs, int64_t length_ns, Window *window, Error *error);

/* Draws the plot, if one is asked for, with a panel for each device of each overview. */
bool outputs_draw(const Outputs *outputs, const Overview *overviews, int count, Window window,
                  const char *remark, Error *error);
bool outputs_export(const Outputs *outputs, const Overview *overview, Window window, Error *error);

/* Prints each device's timeline, figures and causes, or with `brief` only the main cause. */
bool outputs_print(const Outputs *outputs, const Overview *overview, Window window, bool brief,
                   Error *error);
bool outputs_flush(Error *error);

/* Prints the error, if there is one. */
void outputs_complain(const char *command, const Error *error);
