/* What a timeline shows besides a trace's own rows, as the CSV file that plots/marks.gp reads. */
#pragma once

#include "fold.h"

enum { AXIS_PIXELS = 1184 }; /* as in timeline.gp */

/* `fold` is NULL if nothing is folded. */
bool marks_write(const Lanes *lanes, const Fold *fold, Window axis, const char *file_name,
                 Error *error);
