/* The members "source", "gpu", "origin_ns" and "devices" of the JSON object, on stdout. */
#pragma once

#include "explain/overview.h"

/* With a window, each device also lists its chain of waits there. */
void print_overview_json(const Overview *overview, const Window *chain_window);
