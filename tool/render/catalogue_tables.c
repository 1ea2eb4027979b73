/* The catalogue's tables, each with a row per behaviour. */
#include "report.h"

#include <string.h>

void write_behaviours_csv(FILE *file, const CatalogueRun *run) {
    CsvWriter writer = {.file = file};
    fputs("scenario,outcome,remark,broken_span_ns,broken_found,fixed_span_ns,fixed_found,", file);
    csv_put_row(&writer, field_names, FIELD_COUNT);
    for (size_t i = 0; i < run->behaviours.count; i++) {
        const BehaviourResult *result = &run->by_behaviour[i];
        csv_put(&writer, run->behaviours.items[i].name.s);
        csv_put(&writer, outcomes[result->outcome].name);
        csv_put(&writer, result->remark.s);
        for (int kind = 0; kind < CASE_COUNT; kind++) {
            csv_put_number(&writer, result->span_ns[kind]);
            csv_put(&writer, result->judgements[kind].found.s);
        }
        for (int field = 0; field < FIELD_COUNT; field++)
            csv_put(&writer, run->behaviours.items[i].fields[field].s);
        csv_end_row(&writer);
    }
}

static void put_escaped(FILE *file, const char *string) {
    Text plain = plain_text(string);
    for (const char *at = plain.s; *at; at++)
        fprintf(file, "%s%c", strchr("\\|<>[]*`&", *at) ? "\\" : "", *at);
}

static void put_title(FILE *file, const Behaviour *behaviour) {
    const char *link = behaviour->fields[FIELD_LINK].s;
    bool linked = is_web_link(link) && !strpbrk(link, "()<>|\\");
    fputs(linked ? "[" : "", file);
    put_escaped(file, behaviour->fields[FIELD_TITLE].s);
    if (linked)
        fprintf(file, "](%s)", plain_text(link).s);
}

static Text recorded_outcome(const StoredSweep *sweep, const char *name) {
    for (const StoredResults *e = sweep->experiments; e; e = e->next) {
        for (size_t row = 0; row < e->behaviours.rows; row++) {
            if (strcmp(table_cell(&e->behaviours, row, "scenario"), name) != 0)
                continue;
            const char *outcome = outcomes[stored_outcome(e, row)].label;
            Text broken = behaviour_span(e, row, "broken");
            return broken.s[0]
                       ? text("%s (%s, %s)", outcome, broken.s, behaviour_span(e, row, "fixed").s)
                       : text("%s", outcome);
        }
    }
    return text("not recorded");
}

void write_outcomes_markdown(FILE *file, const Behaviours *behaviours, const StoredSweep *sweeps,
                             int count) {
    fputs("| report | scenario |", file);
    for (int s = 0; s < count; s++) {
        fputc(' ', file);
        put_escaped(file, pairs_get(&sweeps[s].machine, "gpu"));
        fprintf(file, ", %s |", sweep_source(&sweeps[s].machine));
    }
    fputs("\n| --- | --- |", file);
    for (int s = 0; s < count; s++)
        fputs(" --- |", file);
    for (const Behaviour *b = behaviours->items; b < behaviours->items + behaviours->count; b++) {
        fputs("\n| ", file);
        put_title(file, b);
        fprintf(file, " | `%s` |", b->name.s);
        for (int s = 0; s < count; s++)
            fprintf(file, " %s |", recorded_outcome(&sweeps[s], b->name.s).s);
    }
    fputc('\n', file);
}
