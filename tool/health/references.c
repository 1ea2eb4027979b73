#include "references.h"

#include "embedded.h"
#include "table.h"

#include <string.h>

static bool agree_on(const Pairs *a, const Pairs *b, const char *key) {
    return strcmp(pairs_get(a, key), pairs_get(b, key)) == 0;
}

bool references_read(References *references, const Pairs *machine, Error *error) {
    *references = (References){0};
    for (const Embedded *file = profiles; file->name && references->count < MAX_REFERENCES;
         file++) {
        Pairs *profile = &references->profiles[references->count++];
        if (!pairs_read_text(profile, file->name, file->content, error))
            return false;
        if (agree_on(profile, machine, "gpu") && agree_on(profile, machine, "sm_count")) {
            Pairs own = *profile;
            references->count--;
            references_free(references);
            *references = (References){{own}, 1, true};
            break;
        }
    }
    return true;
}

void references_free(References *references) {
    for (int i = 0; i < references->count; i++)
        pairs_free(&references->profiles[i]);
    *references = (References){0};
}
