#include "names.h"

#include "text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int *slot_of(const Names *names, const char *name) {
    size_t i = text_hash(name) & (names->slot_count - 1);
    while (names->slots[i] && strcmp(names->items[names->slots[i] - 1], name) != 0)
        i = (i + 1) & (names->slot_count - 1);
    return &names->slots[i];
}

int names_find(const Names *names, const char *name) {
    return names->slot_count ? *slot_of(names, name) - 1 : -1;
}

static bool make_room(Names *names) {
    size_t count = (size_t)names->count + 1;
    char **items =
        (char **)array_grow((void *)names->items, &names->capacity, count, sizeof *items);
    if (!items)
        return false;
    names->items = items;
    if (2 * count <= names->slot_count)
        return true;
    free(names->slots);
    names->slot_count = MAX(2 * names->slot_count, 16);
    names->slots = calloc(names->slot_count, sizeof *names->slots);
    for (int i = 0; names->slots && i < names->count; i++)
        *slot_of(names, items[i]) = i + 1;
    return names->slots != NULL;
}

bool names_add(Names *names, const char *name, int *index, Error *error) {
    *index = names_find(names, name);
    if (*index >= 0)
        return true;
    char *copy = make_room(names) ? strdup(name) : NULL;
    if (!copy)
        return OUT_OF_MEMORY(error);
    *index = names->count++;
    names->items[*index] = copy;
    *slot_of(names, name) = names->count;
    return true;
}

void names_free(Names *names) {
    for (int i = 0; i < names->count; i++)
        free(names->items[i]);
    free((void *)names->items);
    free(names->slots);
    *names = (Names){0};
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters left out, added, changed or swapped, within the first LONGEST of each word. */
static int slips_between(const char *a, const char *b) {
    enum { LONGEST = 40 };
    int rows = (int)strnlen(a, LONGEST);
    int columns = (int)strnlen(b, LONGEST);
    int slips[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            int best = MAX(i, j);
            if (i > 0 && j > 0)
                best = MIN(slips[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]),
                           1 + MIN(slips[i - 1][j], slips[i][j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = best;
        }
    }
    return slips[rows][columns];
}

const char *nearest_word(const char *word, const char *const *choices, int count) {
    const char *nearest = NULL;
    int fewest = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int slips = slips_between(word, choices[i]);
        if (slips < fewest) {
            fewest = slips;
            nearest = choices[i];
        }
    }
    return nearest;
}
