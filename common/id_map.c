#include "id_map.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

/* A string's key is its hash, taken eight bytes at a time: a C++ kernel's name has hundreds. */
static IdKey key_of_string(const char *string) {
    uint64_t hash = 0;
    uint64_t word = 0;
    for (size_t left = strlen(string); left >= sizeof word; left -= sizeof word) {
        memcpy(&word, string, sizeof word);
        string += sizeof word;
        hash = mix(hash, word);
    }
    for (word = 0; *string; string++)
        word = word << 8 | (unsigned char)*string;
    return (IdKey){{(int64_t)hash, (int64_t)word}};
}

/* Linear probing. The slots are a power of two in number, and at least half of them are free. */
static inline int32_t *slot_of(const IdMap *map, const IdKey *key, const char *string) {
    uint64_t hash = 0;
    for (int p = 0; p < COUNT_OF(key->parts); p++)
        hash = mix(hash, (uint64_t)key->parts[p]);
    for (;; hash++) {
        int32_t *slot = &map->slots[hash & (map->slot_count - 1)];
        if (*slot == 0 || (memcmp(&map->keys[*slot - 1], key, sizeof *key) == 0 &&
                           (!string || strcmp(map->strings[*slot - 1], string) == 0)))
            return slot;
    }
}

static bool grow(IdMap *map) {
    size_t slot_count = MAX(2 * map->slot_count, 16);
    int32_t *slots = slot_count <= INT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(map->slots);
    map->slots = slots;
    map->slot_count = slot_count;
    for (size_t id = 0; id < map->count; id++)
        *slot_of(map, &map->keys[id], map->strings ? map->strings[id] : NULL) = (int32_t)id + 1;
    return true;
}

static inline int32_t add(IdMap *map, const IdKey *key, const char *string) {
    if (2 * map->count >= map->slot_count && !grow(map))
        return -1;
    int32_t *slot = slot_of(map, key, string);
    if (*slot > 0)
        return *slot - 1;
    if (!RESERVE(map->keys, map->key_capacity, map->count + 1) ||
        (string && !RESERVE(map->strings, map->string_capacity, map->count + 1)))
        return -1;
    if (string) {
        map->strings[map->count] = strdup(string);
        if (!map->strings[map->count])
            return -1;
    }
    map->keys[map->count++] = *key;
    *slot = (int32_t)map->count;
    return *slot - 1;
}

int32_t id_map_add(IdMap *map, IdKey key) {
    return add(map, &key, NULL);
}

int32_t id_map_add_string(IdMap *map, const char *string) {
    IdKey key = key_of_string(string);
    return add(map, &key, string);
}

int32_t id_map_find(const IdMap *map, IdKey key) {
    return map->count > 0 ? *slot_of(map, &key, NULL) - 1 : -1;
}

int32_t id_map_find_string(const IdMap *map, const char *string) {
    IdKey key = key_of_string(string);
    return map->count > 0 ? *slot_of(map, &key, string) - 1 : -1;
}

bool id_map_put(IdMap *map, IdKey key, int32_t index) {
    int32_t id = id_map_add(map, key);
    if (id < 0 || !RESERVE(map->values, map->value_capacity, map->count))
        return false;
    map->values[id] = index;
    return true;
}

int32_t id_map_get(const IdMap *map, IdKey key) {
    int32_t id = id_map_find(map, key);
    return id < 0 ? -1 : map->values[id];
}

const char *id_map_intern(IdMap *map, const char *string) {
    int32_t id = id_map_add_string(map, string);
    return id < 0 ? NULL : map->strings[id];
}

void id_map_free(IdMap *map) {
    for (size_t id = 0; map->strings && id < map->count; id++)
        free(map->strings[id]);
    free((void *)map->strings);
    free(map->keys);
    free(map->values);
    free(map->slots);
    *map = (IdMap){0};
}
