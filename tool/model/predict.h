/* A scenario and a profile, as a predicted trace. */
#pragma once

#include "model.h"

/* Fits the scenario to the GPU, and fills a zeroed trace. Returns an exit status. */
int predict_trace(Scenario *scenario, const char *gpu, Trace *trace, Error *error);
