/* Gives keys the numbers 0, 1, 2 and so on. Start from a zeroed IdMap, which owns its table until
 * id_map_free. */
#pragma once

#include "base.h"

typedef struct {
    int64_t parts[3];
} IdKey;

typedef struct {
    struct Slot *slots, *latest; /* most rows ask for the same key as the one before */
    size_t count, capacity;
} IdMap;

/* A new key gets the next number. -1 if memory runs out. */
int32_t id_map_add(IdMap *id_map, IdKey key);

/* -1 if it has none. */
int32_t id_map_find(const IdMap *id_map, IdKey key);

void id_map_free(IdMap *id_map);
