/* Numbers the ids that count within a process, such as streams, from 0 in the order that they
 * first come. Start from a zeroed Ids, which owns its arrays until ids_free. */
#pragma once

#include "id_map.h"

enum { NO_ID = -1 };

typedef struct {
    int64_t process, id;
} Id;

typedef struct {
    Id *items; /* by number */
    size_t count, capacity;
    IdMap id_map;
} Ids;

int32_t ids_add(Ids *ids, Id id); /* NO_ID when memory runs out */
int32_t ids_find(const Ids *ids, Id id);
void ids_free(Ids *ids);
int id_compare(Id a, Id b);
