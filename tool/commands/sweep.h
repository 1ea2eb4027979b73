/* What the two halves of `streamscope sweep` share: sweep.c has the options, the folders and the
 * drawing, and sweep_measure.c runs the experiments. */
#pragma once

#include "process.h"
#include "sweep/plan.h"

/* A function that fails ends the sweep, with `error` and `status`. */
typedef struct {
    Path root; /* a checkout, or an installed home folder, which has nothing to build */
    bool installed;
    Path bin;
    Path invocation; /* as a shell would take it */
    Path out;        /* "" until a default one is made */
    bool resume, has_gnuplot;
    SweepPlan plan;
    bool disturbed; /* an experiment of this run was */
    int status;
    Error error;
} SweepJob;

bool sweep_fail(SweepJob *job, int status, const char *format, ...) PRINTF_LIKE(3);
Path sweep_resume_hint(const SweepJob *job);

/* Without their control characters, since other programs and files wrote them. */
void print_plain_lines(FILE *file, const char *indent, const char *lines);

/* Calls a function of scripts/sweep_system.sh, which says why if it fails. `answer` may be NULL. */
bool sweep_ask_system(SweepJob *job, const char *function, const char *argument, Path *answer);
bool sweep_make_out_folder(SweepJob *job, const char *kind);

/* Each runs a command of streamscope, whose failure only sets the status. */
bool sweep_draw(SweepJob *job, const char *folder);
bool sweep_show(SweepJob *job, const char *command, const Path *arguments, int count);

/* `evidence` is what shows that the machine has a GPU. */
bool sweep_measure(SweepJob *job, const char *evidence);
