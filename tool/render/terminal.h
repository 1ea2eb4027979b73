/* One device of a trace as text on stdout: where it comes from, its timeline and its figures. */
#pragma once

#include "explain/overview.h"

bool terminal_print(const Overview *overview, const Device *device, Window window, Error *error);
