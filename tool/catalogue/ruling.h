/* What the two cases of a behaviour say about a GPU. */
#pragma once

#include "behaviour.h"
#include "results_read.h"
#include "trial.h"

Outcome outcome_of(const Behaviour *behaviour, const Case *broken, const Case *fixed,
                   const Gpu *gpu);
