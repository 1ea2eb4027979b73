#include "id_map.h"

#include <stdlib.h>
#include <string.h>

struct Slot {
    IdKey key;
    int32_t number; /* from 1, and 0 in a free slot */
};

/* Linear probing. `capacity` is a power of two, and some slot is free. */
static struct Slot *slot_of(struct Slot *slots, size_t capacity, IdKey key) {
    uint64_t hash = 0;
    for (int p = 0; p < COUNT_OF(key.parts); p++) {
        hash = (hash ^ (uint64_t)key.parts[p]) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    size_t i = hash & (capacity - 1);
    while (slots[i].number > 0 && memcmp(&slots[i].key, &key, sizeof key) != 0)
        i = (i + 1) & (capacity - 1);
    return &slots[i];
}

static bool grow(IdMap *id_map) {
    size_t capacity = MAX(2 * id_map->capacity, 16);
    struct Slot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < id_map->capacity; i++)
        if (id_map->slots[i].number > 0)
            *slot_of(slots, capacity, id_map->slots[i].key) = id_map->slots[i];
    free(id_map->slots);
    id_map->slots = slots;
    id_map->capacity = capacity;
    return true;
}

int32_t id_map_add(IdMap *id_map, IdKey key) {
    if (id_map->latest && memcmp(&id_map->latest->key, &key, sizeof key) == 0)
        return id_map->latest->number - 1;
    if (4 * id_map->count >= 3 * id_map->capacity && !grow(id_map))
        return -1;
    struct Slot *slot = slot_of(id_map->slots, id_map->capacity, key);
    if (slot->number == 0)
        *slot = (struct Slot){key, (int32_t)++id_map->count};
    id_map->latest = slot;
    return slot->number - 1;
}

int32_t id_map_find(const IdMap *id_map, IdKey key) {
    if (id_map->latest && memcmp(&id_map->latest->key, &key, sizeof key) == 0)
        return id_map->latest->number - 1;
    return id_map->count > 0 ? slot_of(id_map->slots, id_map->capacity, key)->number - 1 : -1;
}

void id_map_free(IdMap *id_map) {
    free(id_map->slots);
}
