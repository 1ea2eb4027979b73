#include "entrants.h"

#include "render/words.h"
#include "results_read.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LABEL = 44 };

/* From the root, and without ".", ".." or spare slashes. A link keeps the name that was typed. */
static Path whole_path(const char *folder) {
    Path here = {""};
    if (folder[0] != '/' && !getcwd(here.s, sizeof here.s))
        here.s[0] = '\0';
    Path given = path("%s/%s", here.s, folder);
    Path whole = {""};
    char *rest = NULL;
    for (char *name = strtok_r(given.s, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (strcmp(name, "..") == 0 && whole.s[0])
            whole.s[base_name(whole.s) - whole.s - 1] = '\0';
        else if (strcmp(name, ".") != 0)
            whole = path("%s/%s", whole.s, name);
    }
    return whole;
}

static const char *last_names(const char *whole, int count) {
    for (const char *at = whole + strlen(whole); at > whole; at--)
        if (at[-1] == '/' && --count == 0)
            return at;
    return whole;
}

/* The middle of a long one goes, since either end may be what tells it from the others. */
static Text shortened(const char *label) {
    int letters = letter_count(label);
    if (letters <= LONGEST_LABEL)
        return safe_text(label);
    const char *end = label + strlen(label);
    while (letter_count(end) < LONGEST_LABEL / 2)
        end--;
    return text("%s%s", safe_cut(label, LONGEST_LABEL / 2).s, safe_text(end).s);
}

bool entrants_label(Entrant *entrants, size_t count, Error *error) {
    Path *paths = calloc(count, sizeof *paths);
    if (!paths)
        return OUT_OF_MEMORY(error);
    int depth = 1;
    for (size_t i = 0; i < count; i++) {
        paths[i] = whole_path(entrants[i].folder);
        for (size_t j = 0; j < i && !entrants[i].repeated; j++) {
            entrants[i].repeated = strcmp(paths[i].s, paths[j].s) == 0;
            while (!entrants[i].repeated &&
                   strcmp(last_names(paths[i].s, depth), last_names(paths[j].s, depth)) == 0)
                depth++;
        }
    }
    for (size_t i = 0; i < count; i++) {
        Text label = shortened(paths[i].s[0] ? last_names(paths[i].s, depth) : "/");
        entrants[i].label = label;
        for (size_t j = 0; j < i; j++)
            if (strcmp(label.s, entrants[j].label.s) == 0)
                entrants[i].label = text("%s#%zu", label.s, i + 1);
    }
    free(paths);
    return true;
}

/* A damaged failures.csv is itself a reason: a node that died may have left half of one. */
static Text first_reason(const char *folder, bool empty) {
    Table failures;
    Error error;
    Text reason = text("%s", empty ? "the folder is empty" : "the folder holds no experiment");
    if (!failures_read(&failures, folder, &error))
        reason = text("%s", error.message);
    else if (failures.rows > 0 && table_cell(&failures, 0, "reason")[0])
        reason = text("%s", table_cell(&failures, 0, "reason"));
    table_free(&failures);
    return reason;
}

bool entrant_look(Entrant *entrant, Error *error) {
    const char *folder = entrant->folder;
    DIR *listing = opendir(folder);
    if (!listing)
        return FAIL(error, "cannot open the folder %s: %s", folder, strerror(errno));
    bool empty = true;
    bool results = false;
    Text inner = {""};
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        empty = empty && name[0] == '.';
        results = results || is_stored_results(folder, name);
        if (name[0] != '.' && path_exists(path("%s/%s/machine.csv", folder, name).s))
            inner = text("%s", name);
    }
    closedir(listing);
    if (results)
        return true;
    if (path_exists(path("%s/about.csv", folder).s))
        return FAIL(error, "%s is one experiment's folder: name the sweep that holds it", folder);
    if (inner.s[0])
        return FAIL(error, "%s is not a sweep but holds some: name those, such as %s%s%s", folder,
                    folder, ends_with(folder, "/") ? "" : "/", inner.s);
    entrant->no_result = first_reason(folder, empty);
    return true;
}
