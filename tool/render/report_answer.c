#include "report_answer.h"

#include "health/readings.h"
#include "words.h"

#include <math.h>
#include <string.h>

Text health_headline(const Health *health) {
    size_t warnings = 0;
    bool incomplete = false;
    for (size_t i = 0; i < health->count; i++) {
        warnings += health->items[i].level == HEALTH_WARNING;
        incomplete |= health->items[i].level == HEALTH_INCOMPLETE;
    }
    Text state = joined(warnings ? counted(warnings, "warning").s : "", ", and ",
                        incomplete ? "incomplete" : "");
    return text("Health: %s", state.s[0] ? state.s : "fine");
}

bool next_passed(const Health *health, size_t *at, HealthItem *passed) {
    while (*at < health->count && health->items[*at].level != HEALTH_OK)
        ++*at;
    if (*at == health->count)
        return false;
    *passed = health->items[(*at)++];
    while (*at < health->count && strcmp(health->items[*at].subject.s, passed->subject.s) == 0)
        passed->evidence = joined(passed->evidence.s, "; ", health->items[(*at)++].evidence.s);
    return true;
}

void add_sentence(Sentences *sentences, const char *experiment, Text sentence) {
    if (!sentence.s[0])
        return;
    if (sentences->count == MAX_SENTENCES) {
        sentences->left_out++;
        return;
    }
    sentences->experiments[sentences->count] = experiment;
    sentences->items[sentences->count++] = sentence;
}

/* Limits that have one value on a healthy GPU of a model, and that change how streams behave. */
static Text other_limits(const Report *report) {
    static const char *const limits[][2] = {{"copy_engines", "copy engines"},
                                            {"hardware_queues", "hardware queues"},
                                            {"resident_kernels", "resident kernels"},
                                            {"priority_levels", "priority levels"},
                                            {"timer_tick_ns", "timer tick"}};
    const Pairs *recorded = &report->references->profiles[0];
    Text list = {""};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        const char *key = limits[i][0];
        double own =
            fmin(pairs_number(&report->sweep->machine, key), sweep_fact(report->sweep, key));
        if (fabs(own - pairs_number(recorded, key)) > 0)
            list =
                joined(list.s, "; ",
                       text("%s %s, not %s", limits[i][1], shown_value(key, number_text(own).s).s,
                            shown_value(key, pairs_get(recorded, key)).s)
                           .s);
    }
    return list.s[0] ? text("Unlike the recorded %s: %s.", pairs_get(recorded, "gpu"), list.s)
                     : list;
}

static Text behaviours_with(const StoredResults *stored, Outcome outcome, const char *what) {
    enum { MAX_NAMED = 4 };
    Text names = {""};
    size_t count = 0;
    for (size_t row = 0; row < stored->behaviours.rows; row++)
        if (stored_outcome(stored, row) == outcome && count++ < MAX_NAMED)
            names = joined(names.s, ", ", table_cell(&stored->behaviours, row, "scenario"));
    if (count == 0)
        return names;
    return text("%zu of %s %s: %s%s.", count,
                counted(stored->behaviours.rows, "reported behaviour").s, what, names.s,
                count > MAX_NAMED ? text(" and %zu more", count - MAX_NAMED).s : "");
}

static void add_unseen(Sentences *sentences, const StoredResults *stored, size_t counts[]) {
    const Table *table = &stored->findings;
    for (size_t row = 0; row < table->rows; row++) {
        counts[stored_verdict(stored, row)]++;
        if (stored_verdict(stored, row) == NOT_SEEN && !stored_is_catalogue(stored))
            add_sentence(sentences, stored->name.s,
                         text("%s: “%s” %s",
                              stored_is_control(stored, row) ? "A control failed" : "Not seen",
                              table_cell(table, row, "expected"),
                              table_cell(table, row, "measured")));
    }
    add_sentence(sentences, stored->name.s,
                 behaviours_with(stored, OUTCOME_NOT_REPRODUCED, "did not reproduce"));
    add_sentence(
        sentences, stored->name.s,
        behaviours_with(stored, OUTCOME_NOT_CURED, "stayed, or got no faster, with the fix"));
}

/* An experiment that cannot be trusted is the health's to report. */
void describe_differences(const Report *report, Sentences *sentences) {
    size_t counts[VERDICT_COUNT] = {0};
    bool judged = false;
    if (!report->sweep->predicted)
        add_sentence(sentences, NULL, other_limits(report));
    for (const StoredResults *e = report->sweep->experiments; e; e = e->next) {
        judged |= is_trusted(e);
        if (is_trusted(e))
            add_unseen(sentences, e, counts);
    }
    if (judged && sentences->count == 0)
        add_sentence(sentences, NULL, text("Nothing."));
    if (counts[INCONCLUSIVE] > 0)
        add_sentence(sentences, NULL,
                     text("Too close to a limit or to the timer's tick to decide: %s.",
                          counted(counts[INCONCLUSIVE], "finding").s));
}

Text verdict_tally(const StoredSweep *sweep) {
    int counts[VERDICT_COUNT] = {0};
    for (const StoredResults *e = sweep->experiments; e; e = e->next)
        for (size_t row = 0; row < e->findings.rows; row++)
            counts[stored_verdict(e, row)]++;
    Text tally = text("%d %s", counts[CONFIRMED], verdict_name(CONFIRMED));
    for (int v = CONFIRMED + 1; v < VERDICT_COUNT; v++)
        if (counts[v] > 0)
            tally = text("%s, %d %s", tally.s, counts[v], verdict_name((Verdict)v));
    return tally;
}
