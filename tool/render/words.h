/* The wording that all views share, and text from a trace made safe for any of them. */
#pragma once

#include "explain/explain.h"

Text gnuplot_text(const char *string, int max_letters); /* for a line on top of its data */
Text gnuplot_cell(const char *string, int max_letters);
int letter_count(const char *string);
Text counted(size_t count, const char *noun);                            /* "1 sweep", "2 sweeps" */
Text joined(const char *first, const char *between, const char *second); /* either may be "" */

/* Writes `first`, and then a paragraph whose further lines are indented by `indent`. */
void write_wrapped(FILE *file, const char *first, int indent, const char *paragraph);
/* The same at any width. Returns the number of lines, which it only counts if `file` is NULL. */
int write_wrapped_at(FILE *file, int width, const char *first, int indent, const char *paragraph);

const char *source_word(const Pairs *meta); /* measured, imported, predicted or unknown */
Text source_text(const Pairs *meta);        /* "measured on NVIDIA H200" */
Text device_text(int64_t device);
Text overview_title(const Overview *overview, const Device *device); /* names it where needed */
Text loop_text(const Phase *loop); /* "30 iterations of 43.8 ms (quartiles ...)" */
const char *op_name(const Op *op); /* its kind, if it has no name */
const char *direction_word(const Op *op);

/* A moment with enough digits to tell it from one that is `step_ns` away. parse_time reads it. */
Text moment_text(int64_t ns, int64_t step_ns);

typedef struct {
    const char *key, *label;
} MachineRow;

extern const MachineRow machine_rows[]; /* what a report shows of machine.csv, up to a NULL key */
const char *machine_label(const char *key);           /* the key itself, if it has no other */
Text shown_value(const char *key, const char *value); /* in the unit that the key ends in */
