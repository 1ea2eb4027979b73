#include "ids.h"

#include <stdlib.h>

int id_compare(Id a, Id b) {
    if (a.process != b.process)
        return a.process < b.process ? -1 : 1;
    return (a.id > b.id) - (a.id < b.id);
}

int32_t ids_add(Ids *ids, Id id) {
    int32_t number = ids_find(ids, id);
    if (number != NO_ID)
        return number;
    Id *items = array_grow(ids->items, &ids->capacity, ids->count + 1, sizeof *items);
    if (!items)
        return NO_ID;
    ids->items = items;
    number = id_map_add(&ids->id_map, (IdKey){{id.process, id.id}});
    if (number != NO_ID)
        items[ids->count++] = id;
    return number;
}

int32_t ids_find(const Ids *ids, Id id) {
    return id_map_find(&ids->id_map, (IdKey){{id.process, id.id}});
}

void ids_free(Ids *ids) {
    free(ids->items);
    id_map_free(&ids->id_map);
    *ids = (Ids){0};
}
