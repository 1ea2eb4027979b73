/* The top of the account: what went wrong, whether there is a regression, and who is odd. */
#include "account.h"
#include "phrases.h"

#include <string.h>

/* The experiments that a sweep has with this presence, and in `remark` what the first says. */
static Listing experiments_with(const Lineup *lineup, size_t sweep, Presence presence,
                                const char **remark) {
    Listing names = {0};
    *remark = "";
    for (size_t e = 0; e < lineup->subject_count; e++) {
        const Attempt *attempt = &lineup->subjects[e].by_sweep[sweep];
        if (attempt->presence != presence)
            continue;
        if (names.count == 0 && attempt->remark)
            *remark = attempt->remark;
        listing_add(&names, lineup->subjects[e].name.s);
    }
    return names;
}

static const char *full_stop(const char *sentence) {
    return ends_with(sentence, ".") ? "" : ".";
}

static void say_mishaps(Account *account) {
    const Lineup *lineup = &account->comparison->lineup;
    const char *remark = "";
    for (const Entrant *e = lineup->silent; e < lineup->silent + lineup->silent_count; e++)
        account_say(account, ALARM, "%s gave no result: %s%s", e->label.s, e->no_result.s,
                    full_stop(e->no_result.s));
    for (size_t s = 0; s < lineup->count; s++) {
        Listing names = experiments_with(lineup, s, DISTURBED, &remark);
        if (names.count > 0)
            account->by_sweep[s] = text("disturbed in %s, whose samples are not judged. %s",
                                        listing_text(&names).s, remark);
    }
    account_groups(account, ALARM);
    for (size_t s = 0; s < lineup->count; s++) {
        Listing names = experiments_with(lineup, s, FAILED, &remark);
        if (names.count > 0)
            account->by_sweep[s] =
                text("%s gave no result%s: %s%s", listing_text(&names).s,
                     names.count > 1 ? ". The first reason" : "", remark, full_stop(remark));
    }
    account_groups(account, ALARM);
}

static Text joined(Text so_far, Text more) {
    return so_far.s[0] && more.s[0] ? text("%s; %s", so_far.s, more.s)
                                    : text("%s%s", so_far.s, more.s);
}

static Text figures_text(const Comparison *comparison, size_t sweep, Reference reference,
                         ChangeKind outcome, bool splits) {
    Listing labels = {0};
    for (size_t f = 0; f < comparison->figure_count; f++) {
        const Figure *figure = &comparison->figures[f];
        if (figure->by_sweep[sweep].against[reference].outcome == outcome &&
            (splits || !figure->split))
            listing_add(&labels, text("“%s”", figure->headline->label).s);
    }
    return labels.count == 0 ? text("%s", "")
                             : text("%s than %s in %s", change_kind_name(outcome),
                                    reference_name(reference), listing_text(&labels).s);
}

static Text troubles_text(const Standing *standing, int broken) {
    Text said = {""};
    if (broken > 0)
        said = text("%s no longer seen", counted((size_t)broken, "finding").s);
    if (standing->disturbed > 0)
        said = joined(said, counted((size_t)standing->disturbed, "disturbed experiment"));
    if (standing->failed > 0)
        said = joined(
            said, text("%s without a result", counted((size_t)standing->failed, "experiment").s));
    return said;
}

static void say_regressions(Account *account) {
    const Comparison *comparison = account->comparison;
    Listing names = {0};
    for (size_t s = 0; s < comparison->lineup.count; s++) {
        const Standing *standing = &comparison->standings[s];
        const int (*figures)[CHANGE_KIND_COUNT] = standing->figures;
        if (!standing->regression)
            continue;
        Reference reference = figures[REST][WORSE] > figures[BASELINE][WORSE] ? REST : BASELINE;
        listing_add(&names, comparison->lineup.sweeps[s].label.s);
        account->by_sweep[s] =
            joined(troubles_text(standing, MAX(standing->broken[BASELINE], standing->broken[REST])),
                   figures_text(comparison, s, reference, WORSE, true));
    }
    if (names.count > 0)
        account_say(account, ALARM, "Regression in %s.", listing_text(&names).s);
    else if (comparison->compared)
        account_say(account, PLAIN, "No regression%s.",
                    comparison->lineup.silent_count ? " among the sweeps that gave a result" : "");
    account_groups(account, DETAIL);
}

/* A sweep that is odd for being worse has been described as a regression. */
static void say_odd_ones(Account *account) {
    const Comparison *comparison = account->comparison;
    Listing names = {0};
    Listing splits = {0};
    for (size_t s = 0; s < comparison->lineup.count; s++) {
        if (!comparison->standings[s].odd)
            continue;
        listing_add(&names, comparison->lineup.sweeps[s].label.s);
        account->by_sweep[s] = figures_text(comparison, s, REST, BETTER, false);
    }
    for (size_t f = 0; f < comparison->figure_count; f++)
        if (comparison->figures[f].split)
            listing_add(&splits, text("“%s”", comparison->figures[f].headline->label).s);
    if (names.count == 0)
        account_say(account, PLAIN, "No odd one out.");
    else if (2 * names.count > comparison->lineup.count)
        account_say(account, PLAIN, "No single odd one out: each of %s stands apart in some way.",
                    listing_text(&names).s);
    else
        account_say(account, PLAIN, "Odd one%s out: %s.", names.count > 1 ? "s" : "",
                    listing_text(&names).s);
    account_groups(account, DETAIL);
    if (splits.count > 0)
        account_say(account, DETAIL, "The sweeps are split, with no majority, on %s",
                    listing_text(&splits).s);
}

void account_answer(Account *account) {
    const Comparison *comparison = account->comparison;
    const Lineup *lineup = &comparison->lineup;
    say_mishaps(account);
    if (lineup->count < 2)
        account_say(account, ALARM, "Nothing was compared: %s%s gave a result.",
                    lineup->count ? "only " : "no folder",
                    lineup->count ? lineup->sweeps[0].label.s : "");
    else if (!comparison->compared)
        account_say(account, ALARM, "Nothing was compared: the sweeps share no case.");
    say_regressions(account);
    if (lineup->count >= 3 && comparison->compared)
        say_odd_ones(account);
}

static void note_coverage(Account *account) {
    const Lineup *lineup = &account->comparison->lineup;
    for (size_t s = 0; s < lineup->count; s++) {
        Listing absent = {0};
        bool quick = false;
        for (size_t e = 0; e < lineup->subject_count; e++) {
            const Subject *subject = &lineup->subjects[e];
            quick = quick || subject->by_sweep[s].quick;
            if (subject->by_sweep[s].presence == ABSENT &&
                subject_count_of(lineup, subject, DISTURBED) > 0)
                listing_add(&absent, subject->name.s);
        }
        Text said =
            joined(text("%s", quick ? "ran with --quick, so with fewer cases and repeats" : ""),
                   absent.count ? text("did not run %s", listing_text(&absent).s) : text("%s", ""));
        if (said.s[0])
            account->by_sweep[s] = text("%s. Only what the sweeps share is compared.", said.s);
    }
    account_groups(account, PLAIN);
}

static void note_warnings(Account *account) {
    const Lineup *lineup = &account->comparison->lineup;
    for (size_t e = lineup->subject_count; e-- > 0;) {
        for (size_t s = 0; s < lineup->count; s++) {
            const Attempt *attempt = &lineup->subjects[e].by_sweep[s];
            if (attempt->presence == MEASURED && attempt->remark)
                account->by_sweep[s] = text("%s", attempt->remark);
        }
    }
    account_groups(account, PLAIN);
}

static bool has_several_gpus(const Lineup *lineup) {
    for (size_t s = 1; s < lineup->count; s++)
        if (strcmp(pairs_get(&lineup->sweeps[s].machine, "gpu"),
                   pairs_get(&lineup->sweeps[0].machine, "gpu")) != 0)
            return true;
    return false;
}

void account_notes(Account *account) {
    const Comparison *comparison = account->comparison;
    const Lineup *lineup = &comparison->lineup;
    if (lineup->baseline_moved && lineup->count > 1)
        account_say(account, PLAIN, "The first folder gave no result, so %s is the baseline.",
                    lineup->sweeps[0].label.s);
    if (has_several_gpus(lineup))
        account_say(
            account, PLAIN,
            "The sweeps are of different kinds of GPU, so a worse figure need not be a fault.");
    note_warnings(account);
    if (lineup->count > 1)
        note_coverage(account);
    for (size_t s = 0; s < lineup->count; s++)
        if (lineup->sweeps[s].repeated)
            account->by_sweep[s] = text("the same folder as an earlier one.");
        else if (lineup->sweeps[s].recorded)
            account->by_sweep[s] = text("a recording that ships with streamscope.");
    account_groups(account, PLAIN);
    if (comparison->threshold > 0)
        account_say(account, PLAIN, "Every figure and curve is judged with a threshold of %g%%.",
                    comparison->threshold);
}
