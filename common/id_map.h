/* The one hash table. It gives keys the ids 0, 1, 2 and so on in the order in which they are added,
 * so the value of a key goes into an array of the caller's. One map holds either integer keys or
 * strings. Start from a zeroed IdMap, which owns its arrays and strings until id_map_free. */
#pragma once

#include "base.h"

typedef struct {
    int64_t parts[3]; /* (IdKey){{process, stream}} leaves the rest 0 */
} IdKey;

typedef struct {
    size_t count;
    IdKey *keys;     /* by id */
    char **strings;  /* by id. Adding moves this array, but never a string */
    int32_t *values; /* by id, for id_map_put */
    int32_t *slots;  /* id + 1, or 0 in a free slot */
    size_t slot_count, key_capacity, string_capacity, value_capacity;
} IdMap;

/* The key's id, which is the next one if the key is new. -1 if memory runs out. */
int32_t id_map_add(IdMap *map, IdKey key);
int32_t id_map_add_string(IdMap *map, const char *string); /* copies a new one */

/* The key's id, or -1 if it has none. */
int32_t id_map_find(const IdMap *map, IdKey key);
int32_t id_map_find_string(const IdMap *map, const char *string);

/* For a map in which each key has an index of the caller's. id_map_put sets or replaces it, and
 * is false if memory runs out. id_map_get is -1 for a key that is not there. */
bool id_map_put(IdMap *map, IdKey key, int32_t index);
int32_t id_map_get(const IdMap *map, IdKey key);

/* The map's own copy of the string, so equal strings get one pointer. NULL if memory runs out. */
const char *id_map_intern(IdMap *map, const char *string);

void id_map_free(IdMap *map); /* leaves it empty */
