/* The figures that have a name and a better direction, and so can make a regression. */
#pragma once

#include "change.h"

enum { MAX_SOURCES = 4 };

/* What a figure depends on decides how far it must move. Both are percentages. */
typedef struct {
    double size;    /* the smallest change that matters in practice */
    double drift;   /* between two processes on a healthy machine, which repeats do not show */
    bool contended; /* a busy host slows most cases, so the quickest must have moved too */
    bool ticks;     /* it is read off the GPU's timer */
} Tolerance;

typedef struct {
    const char *id; /* its unit is its end */
    const char *label;
    Direction direction;
    const Tolerance *tolerance;
    /* Each is an experiment, a metric, and words that choose cases as setting_passes does. */
    const char *sources[MAX_SOURCES];
} Headline;

extern const Headline headlines[];
extern const int headline_count;
