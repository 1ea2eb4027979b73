/* A device's explanation in words, on stdout. */
#pragma once

#include "explain/overview.h"

/* Those of trace_warn, a line each. */
void print_warnings(FILE *file, const Trace *trace);

void print_main_cause(const Device *device);
void print_causes(const Device *device); /* the main one too */
void print_chain(const Overview *overview, const Device *device, Window window);
