#include "settings.h"

#include "results.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SETTINGS = 8 * MAX_CASES }; /* sweeps of different GPUs bring cases of their own */

static bool same_keys(const Pairs *a, const Pairs *b) {
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i].value, pairs_get(b, a->items[i].key)) != 0)
            return false;
    return a->count == b->count;
}

Setting *settings_place(Settings *settings, const Pairs *keys, Error *error) {
    for (size_t i = 0; i < settings->count; i++) {
        size_t at = (settings->latest + i) % settings->count;
        if (same_keys(&settings->items[at].keys, keys)) {
            settings->latest = at;
            return &settings->items[at];
        }
    }
    if (settings->count == MAX_SETTINGS) {
        error_set(error, "an experiment has more than %d different cases", MAX_SETTINGS);
        return NULL;
    }
    Setting *grown =
        array_grow(settings->items, &settings->capacity, settings->count + 1, sizeof *grown);
    if (!grown) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    settings->items = grown;
    settings->latest = settings->count++;
    Setting *added = &grown[settings->latest];
    *added = (Setting){0};
    return pairs_set_all(&added->keys, keys, error) ? added : NULL;
}

const Cell *setting_cell(const Setting *setting, const char *metric) {
    for (size_t i = 0; i < setting->count; i++)
        if (strcasecmp(setting->cells[i].metric, metric) == 0)
            return &setting->cells[i];
    return NULL;
}

Cell *setting_place(Setting *setting, const char *metric, size_t sweeps, Error *error) {
    const Cell *found = setting_cell(setting, metric);
    if (found)
        return &setting->cells[found - setting->cells];
    Cell added = {strdup(metric), calloc(sweeps, sizeof(Reading))};
    Cell *grown = array_grow(setting->cells, &setting->capacity, setting->count + 1, sizeof *grown);
    if (grown)
        setting->cells = grown;
    if (!grown || !added.metric || !added.by_sweep) {
        free(added.metric);
        free(added.by_sweep);
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    grown[setting->count] = added;
    return &grown[setting->count++];
}

static Text as_list(const char *items) {
    Text list = text("+%s+", items);
    for (char *at = strchr(list.s, ' '); at; at = strchr(at, ' '))
        *at = '_';
    return list;
}

bool setting_passes(const Setting *setting, const char *word) {
    const char *sign = word + strcspn(word, "=>");
    const char *value = pairs_get(&setting->keys, text("%.*s", (int)(sign - word), word).s);
    double number = 0;
    double limit = 0;
    if (*sign == '>')
        return parse_number(value, &number) && parse_number(sign + 1, &limit) && number > limit;
    return *sign == '=' && strstr(as_list(sign + 1).s, as_list(value).s);
}

bool readings_match(const Reading *a, const Reading *b) {
    return a->measured && b->measured && a->shortened == b->shortened;
}

void settings_free(Settings *settings) {
    for (size_t s = 0; s < settings->count; s++) {
        Setting *setting = &settings->items[s];
        for (size_t c = 0; c < setting->count; c++) {
            free(setting->cells[c].metric);
            free(setting->cells[c].by_sweep);
        }
        free(setting->cells);
        pairs_free(&setting->keys);
    }
    free(settings->items);
    *settings = (Settings){0};
}
