#include "phrases.h"

#include "render/machine_rows.h"
#include "render/words.h"

#include <math.h>
#include <string.h>

enum { MAX_NAMED = 6, LONGEST_LISTING = 200 };

const char *const range_names[RANGE_COLUMNS] = {"lowest", "middle", "highest"};

void listing_add(Listing *listing, const char *item) {
    size_t length = strlen(listing->head.s) + strlen(listing->last.s) + strlen(item);
    bool room = listing->named == listing->count && listing->named < MAX_NAMED &&
                (listing->named == 0 || length < LONGEST_LISTING);
    listing->count++;
    if (!room)
        return;
    listing->head =
        text("%s%s%s", listing->head.s, listing->named > 1 ? ", " : "", listing->last.s);
    listing->last = text("%s", item);
    listing->named++;
}

Text listing_text(const Listing *listing) {
    const char *head = listing->head.s;
    bool several = listing->named > 1;
    if (listing->named == listing->count)
        return text("%s%s%s", head, several ? " and " : "", listing->last.s);
    return text("%s%s%s and %zu more", head, several ? ", " : "", listing->last.s,
                listing->count - listing->named);
}

Text counted(size_t count, const char *noun) {
    return text("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

Text value_text(const char *metric, double value) {
    if (isnan(value))
        return text("-");
    if (ends_with(metric, "_share"))
        return text("%.3g%%", 100 * value);
    if (ends_with(metric, "_per_s") && !ends_with(metric, "bytes_per_s"))
        return text("%.0f/s", value);
    return shown_value(metric, text("%.4g", value).s);
}

Text metric_text(const char *metric) {
    Text name = text("%.*s", (int)strlen(metric) - (ends_with(metric, "_ns") ? 3 : 0), metric);
    for (char *at = strchr(name.s, '_'); at; at = strchr(at, '_'))
        *at = ' ';
    return name;
}

Text key_text(const char *key, const char *value) {
    double number = 0;
    if (!parse_number(value, &number))
        return text("%s", value);
    return text("%s: %s", metric_text(key).s, value_text(key, number).s);
}

Text percent_text(const Figure *figure, const Judgement *judgement) {
    if (!(judgement->from > 0) || ends_with(figure->headline->id, "_share"))
        return text("%s", "");
    double percent = round(100 * (judgement->to / judgement->from - 1));
    if (percent >= 900)
        return text("×%.0f", judgement->to / judgement->from);
    return percent == 0 ? text("0%%") : text("%+.0f%%", percent);
}

Text gpus_text(const Lineup *lineup) {
    Listing gpus = {0};
    for (size_t s = 0; s < lineup->count; s++) {
        const char *gpu = pairs_get(&lineup->sweeps[s].machine, "gpu");
        size_t first = 0;
        while (strcmp(gpu, pairs_get(&lineup->sweeps[first].machine, "gpu")) != 0)
            first++;
        if (first == s)
            listing_add(&gpus, safe_cut(gpu, 60).s);
    }
    return listing_text(&gpus);
}

Text heading_text(const Lineup *lineup) {
    Text measured =
        text("%s, measured on %s.", counted(lineup->count, "sweep").s, gpus_text(lineup).s);
    if (lineup->count == 2)
        return text("%s The baseline is %s, and the other %s.", measured.s,
                    lineup->sweeps[0].label.s, lineup->sweeps[1].label.s);
    return lineup->count < 2
               ? measured
               : text("%s The baseline is %s.", measured.s, lineup->sweeps[0].label.s);
}

const char *reference_name(Reference reference) {
    return reference == BASELINE ? "the baseline" : "the rest";
}

Text figure_remark(const Comparison *comparison, const Figure *figure, int n) {
    static const struct {
        Reference reference;
        ChangeKind outcome;
    } kinds[FIGURE_REMARKS] = {
        {BASELINE, WORSE}, {REST, WORSE}, {BASELINE, BETTER}, {REST, BETTER}, {BASELINE, NOISY}};
    Reference reference = kinds[n].reference;
    ChangeKind outcome = kinds[n].outcome;
    Listing sweeps = {0};
    for (size_t s = 0; s < comparison->lineup.count; s++) {
        const Judgement *against = figure->by_sweep[s].against;
        bool said = reference == REST && against[BASELINE].outcome == outcome;
        Text percent = percent_text(figure, &against[reference]);
        const char *label = comparison->lineup.sweeps[s].label.s;
        if (against[reference].outcome == outcome && !said)
            listing_add(&sweeps, percent.s[0] ? text("%s (%s)", label, percent.s).s : label);
    }
    if (sweeps.count == 0)
        return text("%s", "");
    if (outcome == NOISY)
        return text("too noisy to call: %s", listing_text(&sweeps).s);
    return text("%s than %s: %s", change_kind_name(outcome), reference_name(reference),
                listing_text(&sweeps).s);
}

double figure_range(const Comparison *comparison, const Figure *figure, int n) {
    double found = NAN;
    if (n == 1)
        return figure->by_sweep[figure->middle].value;
    for (size_t s = 0; s < comparison->lineup.count; s++)
        found = (n == 0 ? fmin : fmax)(found, figure->by_sweep[s].value);
    return found;
}

double figure_value(const Comparison *comparison, const Figure *figure, size_t sweep) {
    if (comparison->lineup.count != 2 || figure->by_sweep[1].against[BASELINE].outcome == UNSHARED)
        return figure->by_sweep[sweep].value;
    const Judgement *pair = &figure->by_sweep[1].against[BASELINE];
    return sweep == 0 ? pair->from : pair->to;
}

int figure_rank(const Comparison *comparison, const Figure *figure) {
    if (figure_differs(comparison, figure))
        return 0;
    for (size_t s = 0; s < comparison->lineup.count; s++) {
        const Judgement *judgement = &figure->by_sweep[s].against[BASELINE];
        if (judgement->outcome == NOISY ||
            (judgement->outcome == SPOILT && fabs(judgement->change.step) > figure->size))
            return 1;
    }
    return 2;
}

/* A figure counts once, by the gravest that any sweep shows. */
Text figure_tally(const Comparison *comparison) {
    static const ChangeKind gravest_first[] = {WORSE, BETTER, NOISY, SAME, SPOILT};
    int counts[CHANGE_KIND_COUNT] = {0};
    for (size_t f = 0; f < comparison->figure_count; f++) {
        ChangeKind gravest = UNSHARED;
        for (int i = 0; gravest == UNSHARED && i < COUNT_OF(gravest_first); i++) {
            const Figure *figure = &comparison->figures[f];
            ChangeKind outcome = gravest_first[i];
            if (figure_count_of(comparison, figure, BASELINE, outcome) > 0 ||
                (outcome != NOISY && figure_count_of(comparison, figure, REST, outcome) > 0))
                gravest = outcome;
        }
        counts[gravest]++;
    }
    return text("%d the same, %d better, %d worse, %d too noisy to call%s%s", counts[SAME],
                counts[BETTER], counts[WORSE], counts[NOISY],
                counts[SPOILT] ? text(", %d disturbed", counts[SPOILT]).s : "",
                counts[UNSHARED] ? text(", %d not compared", counts[UNSHARED]).s : "");
}
