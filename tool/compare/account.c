#include "account.h"

#include "phrases.h"
#include "render/words.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GROUPS = 10 };

void account_say(Account *account, Tone tone, const char *format, ...) {
    Text said;
    TEXT_FROM_ARGUMENTS(said, format);
    Line *grown = array_grow(account->lines, &account->capacity, account->count + 1, sizeof *grown);
    if (!grown) {
        account->out_of_memory = true;
        return;
    }
    account->lines = grown;
    grown[account->count++] = (Line){account->section, tone, safe_text(said.s)};
}

void account_groups(Account *account, Tone tone) {
    const Lineup *lineup = &account->comparison->lineup;
    Text *texts = account->by_sweep;
    size_t groups = 0;
    size_t left_out = 0;
    for (size_t first = 0; first < lineup->count; first++) {
        Text said = texts[first];
        Listing names = {0};
        for (size_t s = first; said.s[0] && s < lineup->count; s++) {
            if (strcmp(said.s, texts[s].s) == 0) {
                listing_add(&names, lineup->sweeps[s].label.s);
                texts[s].s[0] = '\0';
            }
        }
        if (names.count == 0)
            continue;
        if (++groups > MAX_GROUPS && !account->all)
            left_out += names.count;
        else if (names.named < names.count)
            account_say(account, tone, "%s, such as %s: %s", counted(names.count, "sweep").s,
                        lineup->sweeps[first].label.s, said.s);
        else
            account_say(account, tone, "%s: %s", listing_text(&names).s, said.s);
    }
    if (left_out > 0)
        account_say(account, tone, "And %s, which --all and the page show.",
                    counted(left_out, "more sweep").s);
}

bool account_make(Account *account, const Comparison *comparison, bool all, Error *error) {
    static void (*const writers[])(Account *) = {[ANSWER] = account_answer,
                                                 [NOTES] = account_notes,
                                                 [VERDICTS] = account_verdicts,
                                                 [MACHINES] = account_machines,
                                                 [CURVES] = account_curves};
    *account = (Account){.comparison = comparison,
                         .all = all,
                         .by_sweep = calloc(comparison->lineup.count + 1, sizeof(Text))};
    for (int section = 0; account->by_sweep && section < COUNT_OF(writers); section++) {
        account->section = (Section)section;
        writers[section](account);
    }
    return (account->by_sweep && !account->out_of_memory) || OUT_OF_MEMORY(error);
}

void account_free(Account *account) {
    free(account->by_sweep);
    free(account->lines);
    *account = (Account){0};
}
