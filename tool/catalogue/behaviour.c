#include "behaviour.h"

#include "files.h"
#include "scenario/limits_of_use.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_BEHAVIOUR_NAME = 63 };

const char *const side_names[SIDE_COUNT] = {"broken", "fixed"};

static const char ending[] = ".scn";

static size_t length_without_ending(const char *name) {
    size_t length = strlen(name);
    bool has_it =
        length > strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
    return has_it ? length - strlen(ending) : length;
}

/* A case that claims nothing would pass on any GPU. */
static bool read_case(Behaviour *behaviour, Side side, Error *error) {
    Scenario *scenario = &behaviour->cases[side];
    Pairs *settings = &behaviour->settings[side];
    int64_t totals[TOTAL_COUNT];
    return pairs_set(settings, "fixed", side == FIXED ? "yes" : "no", error) &&
           scenario_parse(scenario, behaviour->file.s, behaviour->source, settings, error) &&
           scenario_fit(scenario, NULL, &run_limits, totals, error) &&
           (scenario->expectation_count > 0 || behaviour->slower > 0 ||
            FAIL(error, "%s: the %s case needs an 'expect' line, or the file a '# slower:'",
                 behaviour->file.s, side_names[side]));
}

static bool check_name(const Behaviours *behaviours, const Behaviour *added, Error *error) {
    if (!is_plain_name(added->name.s) || strlen(added->name.s) > LONGEST_BEHAVIOUR_NAME)
        return FAIL(error, "rename %s to have up to %d letters, digits, _ and - before %s",
                    added->file.s, LONGEST_BEHAVIOUR_NAME, ending);
    for (const Behaviour *earlier = behaviours->items; earlier < added; earlier++)
        if (strcasecmp(earlier->name.s, added->name.s) == 0)
            return FAIL(error, "%s and %s have one name", earlier->file.s, added->file.s);
    return true;
}

static bool add_file(Behaviours *behaviours, const char *file, Error *error) {
    if (behaviours->count == MAX_BEHAVIOURS)
        return FAIL(error, "%s is past the limit of %d scenarios", file, MAX_BEHAVIOURS);
    Behaviour *grown =
        array_grow(behaviours->items, &behaviours->capacity, behaviours->count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    behaviours->items = grown;
    Behaviour *added = &grown[behaviours->count++];
    const char *name = base_name(file);
    *added = (Behaviour){.name = text("%.*s", (int)length_without_ending(name), name),
                         .file = path("%s", file)};
    return scenario_load(file, &added->source, error) && check_name(behaviours, added, error) &&
           behaviour_read_fields(added, error) && read_case(added, BROKEN, error) &&
           read_case(added, FIXED, error);
}

static int is_scenario(const struct dirent *entry) {
    return entry->d_name[0] != '.' && length_without_ending(entry->d_name) < strlen(entry->d_name);
}

bool behaviours_read(Behaviours *behaviours, const char *file_or_folder, Error *error) {
    if (!is_folder(file_or_folder))
        return add_file(behaviours, file_or_folder, error);
    struct dirent **entries = NULL;
    int count = scandir(file_or_folder, &entries, is_scenario, alphasort);
    if (count < 0)
        return FAIL(error, "cannot open the folder %s: %s", file_or_folder, strerror(errno));
    bool ok = count > 0 || FAIL(error, "%s holds no %s file", file_or_folder, ending);
    for (int i = 0; i < count; i++) {
        ok = ok && add_file(behaviours, path("%s/%s", file_or_folder, entries[i]->d_name).s, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

void behaviours_free(Behaviours *behaviours) {
    for (size_t i = 0; i < behaviours->count; i++) {
        free(behaviours->items[i].source);
        for (int side = 0; side < SIDE_COUNT; side++) {
            pairs_free(&behaviours->items[i].settings[side]);
            scenario_free(&behaviours->items[i].cases[side]);
        }
    }
    free(behaviours->items);
    *behaviours = (Behaviours){0};
}
