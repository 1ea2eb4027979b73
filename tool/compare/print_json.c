#include "machines.h"
#include "phrases.h"
#include "print.h"
#include "render/json.h"

#include <math.h>

static const char *const reference_keys[REFERENCE_COUNT] = {"against_baseline", "against_rest"};

/* What goes before an item of a list. `count` is how many came before, and goes up. */
static const char *next_item(size_t *count) {
    return (*count)++ > 0 ? ",\n  {" : "\n  {";
}

static void put_flag(const char *key, bool value) {
    printf(", \"%s\": %s", key, value ? "true" : "false");
}

static void put_number(const char *key, double value) {
    printf(", \"%s\": %s", key, isfinite(value) ? text("%.6g", value).s : "null");
}

static void put_text(const char *key, const char *value) {
    if (value)
        json_member(", ", key, value);
    else
        printf(", \"%s\": null", key);
}

static void put_attempts(const Lineup *lineup, size_t sweep, const char *key, Presence presence) {
    size_t count = 0;
    printf(", \"%s\": [", key);
    for (const Subject *e = lineup->subjects; e < lineup->subjects + lineup->subject_count; e++) {
        if (e->by_sweep[sweep].presence != presence)
            continue;
        json_member(count++ ? ", {" : "{", "experiment", e->name.s);
        put_text("reason", e->by_sweep[sweep].remark);
        putchar('}');
    }
    putchar(']');
}

static void put_sweeps(const Comparison *comparison) {
    const Lineup *lineup = &comparison->lineup;
    size_t count = 0;
    printf(",\n\"odd_ones\": [");
    for (size_t s = 0; s < lineup->count; s++)
        if (comparison->standings[s].odd)
            json_string(count++ ? ", " : "", lineup->sweeps[s].label.s);
    printf("],\n\"no_result\": [");
    count = 0;
    for (const Entrant *e = lineup->silent; e < lineup->silent + lineup->silent_count; e++) {
        json_member(next_item(&count), "label", e->label.s);
        put_text("folder", e->folder);
        put_text("reason", e->no_result.s);
        putchar('}');
    }
    printf("],\n\"sweeps\": [");
    count = 0;
    for (size_t s = 0; s < lineup->count; s++) {
        json_member(next_item(&count), "label", lineup->sweeps[s].label.s);
        put_text("folder", lineup->sweeps[s].folder);
        put_text("gpu", pairs_get(&lineup->sweeps[s].machine, "gpu"));
        put_flag("regression", comparison->standings[s].regression);
        put_flag("odd", comparison->standings[s].odd);
        put_attempts(lineup, s, "disturbed", DISTURBED);
        put_attempts(lineup, s, "failed", FAILED);
        put_attempts(lineup, s, "not_run", ABSENT);
        putchar('}');
    }
    putchar(']');
}

static void put_verdicts(const Comparison *comparison) {
    size_t count = 0;
    printf(",\n\"changed_verdicts\": [");
    for (size_t d = 0; d < comparison->dispute_count; d++) {
        const Dispute *dispute = &comparison->disputes[d];
        json_member(next_item(&count), "experiment", dispute->subject->name.s);
        put_text("id", dispute->claim->id);
        put_text("expected", dispute->claim->expected);
        printf(", \"verdicts\": [");
        for (size_t s = 0; s < comparison->lineup.count; s++) {
            const Answer *answer = &dispute->claim->by_sweep[s];
            printf("%s%s", s ? ", " : "",
                   answer->measured ? text("\"%s\"", verdict_name(answer->verdict)).s : "null");
        }
        putchar(']');
        put_flag("regression", dispute_is_regression(comparison, dispute));
        putchar('}');
    }
    putchar(']');
}

static void put_machines(const Lineup *lineup, const Pairs *keys) {
    size_t count = 0;
    printf(",\n\"machine_differences\": [");
    for (const Pair *key = keys->items; key < keys->items + keys->count; key++) {
        if (!key->value[0])
            continue;
        json_member(next_item(&count), "key", key->key);
        printf(", \"values\": [");
        for (size_t s = 0; s < lineup->count; s++) {
            const char *value = pairs_get(&lineup->sweeps[s].machine, key->key);
            if (value[0])
                json_string(s ? ", " : "", value);
            else
                printf("%snull", s ? ", " : "");
        }
        printf("]}");
    }
    putchar(']');
}

static void put_score(const Score *score) {
    printf("\"value\": %s", isfinite(score->value) ? text("%.6g", score->value).s : "null");
    for (int r = 0; r < REFERENCE_COUNT; r++) {
        const Judgement *judgement = &score->against[r];
        if (judgement->outcome == UNSHARED) {
            put_text(reference_keys[r], NULL);
            continue;
        }
        printf(", \"%s\": {\"outcome\": \"%s\"", reference_keys[r],
               change_kind_name(judgement->outcome));
        put_number("change_percent", 100 * (judgement->to / judgement->from - 1));
        put_number("noise_percent", percent_of_step(judgement->change.noise));
        putchar('}');
    }
}

static void put_figures(const Comparison *comparison) {
    size_t count = 0;
    printf(",\n\"figures\": [");
    for (size_t f = 0; f < comparison->figure_count; f++) {
        const Figure *figure = &comparison->figures[f];
        json_member(next_item(&count), "id", figure->headline->id);
        put_text("label", figure->headline->label);
        put_text("better", figure->headline->direction == HIGHER_IS_BETTER ? "higher" : "lower");
        put_number("threshold_percent", percent_of_step(figure->size));
        put_flag("split", figure->split);
        printf(", \"sweeps\": [");
        for (size_t s = 0; s < comparison->lineup.count; s++) {
            printf("%s\n    {", s ? "," : "");
            put_score(&figure->by_sweep[s]);
            putchar('}');
        }
        printf("]}");
    }
    putchar(']');
}

static void put_curves(const Comparison *comparison) {
    const Lineup *lineup = &comparison->lineup;
    size_t count = 0;
    printf(",\n\"changed_curves\": [");
    for (size_t c = 0; c < comparison->curve_count; c++) {
        const Curve *curve = &comparison->curves[c];
        if (!curve_differs(comparison, curve))
            continue;
        json_member(next_item(&count), "experiment", curve->subject->name.s);
        put_text("metric", curve->metric);
        put_text("group", curve->group);
        for (int r = 0; r < REFERENCE_COUNT; r++) {
            size_t named = 0;
            printf(", \"%s\": [", reference_keys[r]);
            for (size_t s = 0; s < lineup->count; s++)
                if (curve->by_sweep[s][r].outcome == CHANGED)
                    json_string(named++ ? ", " : "", lineup->sweeps[s].label.s);
            putchar(']');
        }
        putchar('}');
    }
    putchar(']');
}

bool print_comparison_json(const Account *account, const char *page, Error *error) {
    const Comparison *comparison = account->comparison;
    const Lineup *lineup = &comparison->lineup;
    Pairs keys = {0};
    bool ok = machine_keys(lineup, &keys, error);
    if (ok) {
        size_t count = 0;
        json_member("{", "source", "measured");
        put_flag("compared", comparison->compared);
        put_flag("regression", comparison->regression_count > 0);
        put_text("baseline", lineup->count ? lineup->sweeps[0].label.s : NULL);
        put_text("page", page);
        printf(",\n\"summary\": [");
        for (const Line *line = account->lines; line < account->lines + account->count; line++)
            if (line->section == ANSWER || line->section == NOTES)
                json_string(count++ ? ",\n  " : "\n  ", line->text.s);
        putchar(']');
        put_sweeps(comparison);
        put_verdicts(comparison);
        put_machines(lineup, &keys);
        put_figures(comparison);
        put_curves(comparison);
        puts("}");
    }
    pairs_free(&keys);
    return ok;
}
