/* A layout of timelines as the input of plots/lanes.gp, which describes the file. */
#pragma once

#include "timeline_layout.h"

void timeline_data_write(FILE *file, const TimelineLayout *layout);
