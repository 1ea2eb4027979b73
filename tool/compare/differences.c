/* The account's lists: changed verdicts, differences between the machines, and changed curves. */
#include "account.h"
#include "machines.h"
#include "phrases.h"
#include "render/machine_rows.h"

#include <math.h>
#include <string.h>

/* Each verdict comes with what the first sweep that has it measured. */
static void say_dispute(Account *account, const Dispute *dispute) {
    const Lineup *lineup = &account->comparison->lineup;
    const Claim *claim = dispute->claim;
    bool broken = dispute_is_regression(account->comparison, dispute);
    size_t first[VERDICT_COUNT] = {0};
    size_t counts[VERDICT_COUNT] = {0};
    for (size_t s = 0; s < lineup->count; s++) {
        if (claim->by_sweep[s].measured && counts[claim->by_sweep[s].verdict]++ == 0)
            first[claim->by_sweep[s].verdict] = s;
    }
    account_say(account, broken ? ALARM : PLAIN, "%s%s%s (%s)", broken ? "Regression: " : "",
                claim->control ? "Control: " : "", claim->expected, dispute->subject->name.s);
    for (size_t s = 0; s < lineup->count; s++) {
        Verdict verdict = claim->by_sweep[s].verdict;
        if (claim->by_sweep[s].measured)
            account->by_sweep[s] = dispute->reversed
                                       ? text("%s. %s%s", verdict_name(verdict),
                                              counts[verdict] > 1 ? "In the first of them: " : "",
                                              claim->by_sweep[first[verdict]].measured)
                                       : text("%s", verdict_name(verdict));
    }
    account_groups(account, DETAIL);
}

void account_verdicts(Account *account) {
    const Comparison *comparison = account->comparison;
    for (int reversed = 1; reversed >= 0; reversed--)
        for (size_t d = 0; d < comparison->dispute_count; d++)
            if (comparison->disputes[d].reversed == reversed)
                say_dispute(account, &comparison->disputes[d]);
}

void account_machines(Account *account) {
    const Lineup *lineup = &account->comparison->lineup;
    Pairs keys = {0};
    Error error;
    account->out_of_memory |= !machine_keys(lineup, &keys, &error);
    for (size_t k = 0; k < keys.count; k++) {
        const char *key = keys.items[k].key;
        if (!keys.items[k].value || !keys.items[k].value[0])
            continue;
        if (lineup->count == 2) {
            account_say(account, PLAIN, "%s: %s → %s", machine_label(key).s,
                        machine_value(lineup, key, 0).s, machine_value(lineup, key, 1).s);
            continue;
        }
        account_say(account, PLAIN, "%s", machine_label(key).s);
        for (size_t s = 0; s < lineup->count; s++)
            account->by_sweep[s] = machine_class(lineup, key, s);
        account_groups(account, DETAIL);
    }
    pairs_free(&keys);
}

static Text case_text(const Setting *setting) {
    Text said = {""};
    for (size_t k = 0; k < setting->keys.count; k++) {
        const Pair *key = &setting->keys.items[k];
        if (key->value[0])
            said = text("%s%s%s", said.s, said.s[0] ? ", " : "", key_text(key->key, key->value).s);
    }
    return said;
}

static Text bends_text(const Comparison *comparison, const Subject *subject, size_t sweep,
                       Reference reference) {
    size_t changed = 0;
    size_t shared = 0;
    const Curve *most = NULL;
    for (const Curve *c = comparison->curves; c < comparison->curves + comparison->curve_count;
         c++) {
        const Bend *bend = &c->by_sweep[sweep][reference];
        shared += c->subject == subject && bend->outcome != UNSHARED;
        if (c->subject != subject || bend->outcome != CHANGED)
            continue;
        changed++;
        if (!most || fabs(bend->step) > fabs(most->by_sweep[sweep][reference].step))
            most = c;
    }
    if (!most)
        return text("%s", "");
    const Bend *bend = &most->by_sweep[sweep][reference];
    return text("%zu of %s. The largest change: %s is %s, and %s in %s (%s)", changed,
                counted(shared, "curve").s, metric_text(most->metric).s,
                value_text(most->metric, bend->to).s, value_text(most->metric, bend->from).s,
                reference_name(reference), case_text(bend->example).s);
}

/* The rest comes first as the reference, or an odd baseline would set all others apart. */
void account_curves(Account *account) {
    const Comparison *comparison = account->comparison;
    const Lineup *lineup = &comparison->lineup;
    for (const Subject *e = lineup->subjects; e < lineup->subjects + lineup->subject_count; e++) {
        bool changed = false;
        for (int reference = REST; !changed && reference >= BASELINE; reference--) {
            for (size_t s = 0; s < lineup->count; s++) {
                account->by_sweep[s] = bends_text(comparison, e, s, (Reference)reference);
                changed = changed || account->by_sweep[s].s[0];
            }
        }
        if (changed)
            account_say(account, PLAIN, "%s (%s)", e->title.s, e->name.s);
        account_groups(account, DETAIL);
    }
}
