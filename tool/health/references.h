/* The data sheets of the recorded GPUs, which are compiled in, as reference values for a sweep.
 * References owns them until references_free, which is also safe after a failed read. */
#pragma once

#include "pairs.h"

enum { MAX_REFERENCES = 8 };

typedef struct {
    Pairs profiles[MAX_REFERENCES];
    int count;
    bool same_model; /* there is then only that one */
} References;

/* The recording of the machine's own model, with all its SMs, or else every recording. */
bool references_read(References *references, const Pairs *machine, Error *error);
void references_free(References *references);
