/* Reads an experiment's samples.csv, and keeps each case's median and quartiles. */
#pragma once

#include "results_read.h"
#include "settings.h"

bool samples_read(Settings *settings, size_t sweep, const StoredResults *stored, Error *error);
