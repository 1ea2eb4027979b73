#include "markdown.h"

#include "results.h"
#include "results_read.h"

#include <string.h>

enum { MAX_SWEEPS = 8 };

static void put_text(const char *string) {
    Text plain = plain_text(string);
    for (const char *at = plain.s; *at; at++)
        printf("%s%c", strchr("\\|<>[]*`&", *at) ? "\\" : "", *at);
}

static void put_title(const Behaviour *behaviour) {
    const char *link = behaviour->fields[LINK].s;
    bool linked = is_web_link(link) && !strpbrk(link, "()<>|\\");
    fputs(linked ? "[" : "", stdout);
    put_text(behaviour->fields[TITLE].s);
    if (linked)
        printf("](%s)", plain_text(link).s);
}

static Text recorded_outcome(const StoredSweep *sweep, const char *name) {
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++) {
        for (size_t row = 0; row < c->behaviours.rows; row++) {
            if (strcmp(table_cell(&c->behaviours, row, "scenario"), name) != 0)
                continue;
            const char *outcome = table_cell(&c->behaviours, row, "outcome");
            Text broken = behaviour_span(c, row, "broken");
            return broken.s[0]
                       ? text("%s (%s, %s)", outcome, broken.s, behaviour_span(c, row, "fixed").s)
                       : text("%s", outcome);
        }
    }
    return text("not recorded");
}

static void put_table(const Behaviours *behaviours, const StoredSweep *sweeps, int count) {
    fputs("| report | scenario |", stdout);
    for (int s = 0; s < count; s++) {
        putchar(' ');
        put_text(pairs_get(&sweeps[s].machine, "gpu"));
        printf(", %s |", sweep_source(&sweeps[s].machine));
    }
    fputs("\n| --- | --- |", stdout);
    for (int s = 0; s < count; s++)
        fputs(" --- |", stdout);
    for (const Behaviour *b = behaviours->items; b < behaviours->items + behaviours->count; b++) {
        fputs("\n| ", stdout);
        put_title(b);
        printf(" | `%s` |", b->name.s);
        for (int s = 0; s < count; s++)
            printf(" %s |", recorded_outcome(&sweeps[s], b->name.s).s);
    }
    putchar('\n');
}

/* A damaged catalogue must not pass for one that was not recorded. */
static bool read_whole(StoredSweep *sweep, const char *folder, Error *error) {
    if (!stored_sweep_read(sweep, folder, error))
        return false;
    for (const StoredResults *c = sweep->experiments; c < sweep->experiments + sweep->count; c++)
        if (!stored_is_readable(c))
            return FAIL(error, "%s", c->problem.message);
    return true;
}

bool markdown_print(const Behaviours *behaviours, const char *folders, Error *error) {
    StoredSweep sweeps[MAX_SWEEPS] = {0};
    Path list = path("%s", folders);
    char *rest = NULL;
    int count = 0;
    bool ok = true;
    for (char *folder = strtok_r(list.s, ",", &rest); ok && folder;
         folder = strtok_r(NULL, ",", &rest))
        ok = count < MAX_SWEEPS ? read_whole(&sweeps[count++], folder, error)
                                : FAIL(error, "--table takes up to %d folders", MAX_SWEEPS);
    if (ok)
        put_table(behaviours, sweeps, count);
    for (int s = 0; s < count; s++)
        stored_sweep_free(&sweeps[s]);
    return ok;
}
