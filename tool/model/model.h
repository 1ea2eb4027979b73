/* A discrete-event model of how the driver and the GPU schedule a scenario. docs/scheduling.md
 * states its rules. It has no number of any GPU: those come from the profile. */
#pragma once

#include "profile.h"
#include "scenario/outcome.h"

/* Fits the scenario to the GPU, and fills a zeroed trace. Returns an exit status. */
int predict_trace(Scenario *scenario, const char *gpu, Trace *trace, Error *error);

/* The scenario has been fitted to the profile's GPU, and `times` starts as unknown_times. */
bool model_predict(const Scenario *scenario, const Profile *profile, Times *times, Error *error);

/* What the model leaves out that matters to this scenario. Returns how many notes there are. */
enum { MAX_CAVEATS = 8 };
int model_caveats(const Scenario *scenario, const char *notes[MAX_CAVEATS]);
