/* Parameters and loop counters, and their replacement in a line. Only parse.c uses this. */
#pragma once

#include "reader.h"

/* The innermost come last. Counters are added and dropped as their loops start and end. */
enum { MAX_PARAMETERS = 100 };
typedef struct {
    struct {
        char name[LONGEST_NAME + 1];
        Text value;
    } items[MAX_PARAMETERS];
    int count;
} Parameters;

bool parameter_add(const Reader *reader, Parameters *parameters, const char *name,
                   const char *value);
int parameter_find(const Parameters *parameters, const char *name); /* NONE if there is none */

/* Replaces each $NAME and ${SUM}. `out` holds LONGEST_LINE + 1. */
bool substitute(const Reader *reader, const Parameters *parameters, const char *line, char *out);
