/* Monitors whatever else uses the GPU or the host's core (interference.h). */
#pragma once

#include "plain_c.h"

/* Once per process, after clock_open. */
bool monitor_open(Error *error);

/* Each may wait for the device and put a kernel on it. The first is for a process's start and end,
 * and leaves no suspicion open. The second is for between two repeats. */
bool monitor_check_now(InterferenceMonitor *monitor, Error *error);
bool monitor_check_if_due(InterferenceMonitor *monitor, Error *error);
