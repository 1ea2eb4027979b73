/* A discrete-event model of how the driver and the GPU schedule a scenario. docs/scheduling.md
 * states its rules. It has no number of any GPU: those come from the profile. */
#pragma once

#include "profile.h"
#include "scenario/outcome.h"

/* Fits the scenario to the GPU, and fills a zeroed trace. Returns an exit status. */
int predict_trace(Scenario *scenario, const char *gpu, Trace *trace, Error *error);
int predict_with(Scenario *scenario, const Profile *profile, Trace *trace, Error *error);

/* What a step takes with nothing beside it: its call on the host, besides any wait for the GPU that
 * it `waits` for; and a copy or memset, which is from its call if its memory is pageable. */
int64_t model_host_ns(const Profile *p, const Step *step, bool waits);
int64_t model_transfer_ns(const Profile *p, const Step *step);
int64_t model_node_gap_ns(const Profile *p); /* between two kernels of a graph */

/* The scenario has been fitted to the profile's GPU, and `times` starts as unknown_times. */
bool model_predict(const Scenario *scenario, const Profile *profile, Times *times, Error *error);

/* What the model leaves out that matters to this scenario. Returns how many notes there are. */
enum { MAX_CAVEATS = 16 };
int model_caveats(const Scenario *scenario, const char *notes[MAX_CAVEATS]);
