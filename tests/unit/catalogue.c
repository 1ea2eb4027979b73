/* How a behaviour's file is read, and how its two cases are judged. */
#include "catalogue/catalogue_run.h"
#include "check.h"

#include <string.h>

static Behaviour behaviour;
static const Gpu gpu = {.tick_ns = 32};

/* `met` has a character per repeat. The spans rise from `span_ns` in steps of `step_ns`. */
static const Case *runs(CaseKind kind, const char *met, double span_ns, double step_ns) {
    static Case cases[CASE_COUNT];
    cases[kind].repeats = (int)strlen(met);
    for (int r = 0; met[r]; r++) {
        cases[kind].samples[METRIC_MET][r] = met[r] == 'y';
        cases[kind].samples[METRIC_SPAN][r] = span_ns + r * step_ns;
    }
    return &cases[kind];
}

static Outcome by_expectations(const char *broken, const char *fixed, const Gpu *on) {
    return behaviour_outcome(&behaviour, runs(CASE_BROKEN, broken, 2e6, 0),
                             runs(CASE_FIXED, fixed, 1e6, 0), on);
}

static Outcome by_spans(double broken_ns, double step_ns, double fixed_ns) {
    return behaviour_outcome(&behaviour, runs(CASE_BROKEN, "yyyyy", broken_ns, step_ns),
                             runs(CASE_FIXED, "yyyyy", fixed_ns, 0), &gpu);
}

static void test_outcomes(void) {
    EXPECT(by_expectations("yyyyy", "yyyyy", &gpu) == OUTCOME_CURED);
    EXPECT(by_expectations("yynyy", "nyyyy", &gpu) == OUTCOME_CURED);
    EXPECT(by_expectations("yyyyy", "nnnny", &gpu) == OUTCOME_NOT_CURED);
    EXPECT(by_expectations("nnynn", "yyyyy", &gpu) == OUTCOME_NOT_REPRODUCED);
    EXPECT(by_expectations("nnnnn", "ynyny", &gpu) == OUTCOME_NOT_REPRODUCED);
    EXPECT(by_expectations("ynyny", "yyyyy", &gpu) == OUTCOME_INCONCLUSIVE);
    EXPECT(by_expectations("yyyyy", "ynyny", &gpu) == OUTCOME_INCONCLUSIVE);

    const Gpu blocking = {.tick_ns = 32, .launches_block = true};
    EXPECT(by_expectations("yyyyy", "yyyyy", &blocking) == OUTCOME_INCONCLUSIVE);
    EXPECT(by_expectations("nnnnn", "yyyyy", &blocking) == OUTCOME_INCONCLUSIVE);

    behaviour.fields[FIELD_CONTROL] = text("The H2D copy alone.");
    EXPECT(by_expectations("yyyyy", "yyyyy", &gpu) == OUTCOME_NO_FIX);
    EXPECT(by_expectations("yyyyy", "nnnnn", &gpu) == OUTCOME_INCONCLUSIVE);
}

static void test_slower(void) {
    behaviour = (Behaviour){0};
    EXPECT(by_spans(1.1e6, 0, 1e6) == OUTCOME_CURED);
    EXPECT(by_spans(1.01e6, 0, 1e6) == OUTCOME_NOT_CURED);
    EXPECT(by_spans(0.5e6, 0, 1e6) == OUTCOME_NOT_CURED);

    behaviour = (Behaviour){.slower = 0.5, .fields[FIELD_CONTROL] = text("One thread.")};
    EXPECT(by_spans(0.6e6, 1e3, 1e6) == OUTCOME_NO_FIX);
    EXPECT(by_spans(0.4e6, 1e3, 1e6) == OUTCOME_NOT_REPRODUCED);

    behaviour = (Behaviour){.slower = 1.5};
    EXPECT(by_spans(1.5e6, 1e3, 1e6) == OUTCOME_CURED);
    EXPECT(by_spans(1.4e6, 1e3, 1e6) == OUTCOME_NOT_REPRODUCED);
    EXPECT(by_spans(1.3e6, 1e5, 1e6) == OUTCOME_INCONCLUSIVE);
    EXPECT(by_spans(192, 0, 96) == OUTCOME_INCONCLUSIVE); /* the limit is under two ticks away */
}

static bool reads(const char *source, Error *error) {
    Text copy = text("%s", source);
    behaviour = (Behaviour){.file = path("a.scn"), .source = copy.s};
    bool ok = behaviour_read_fields(&behaviour, error);
    behaviour.source = NULL;
    return ok;
}

static bool is_refused(const char *source, const char *message) {
    Error error;
    return !reads(source, &error) && strstr(error.message, message);
}

#define REQUIRED "# title: t\n# symptom: s\n# fix: f\n"

static void test_fields(void) {
    Error error;
    EXPECT(reads("\uFEFF# A remark.\r\n#Title : One  \r\n#   and two\r\n#\r\n# Not a part.\r\n"
                 " # SYMPTOM: s\r# fix:\r#\tbelow\r\r# slower: 1.25\nhost 1us\n# note: too late\n",
                 &error));
    EXPECT_TEXT(behaviour.fields[FIELD_TITLE].s, "One and two");
    EXPECT_TEXT(behaviour.fields[FIELD_FIX].s, "below");
    EXPECT(behaviour.slower == 1.25 && !behaviour.fields[FIELD_NOTE].s[0]);

    EXPECT(is_refused("", "needs a line '# title: ...'"));
    EXPECT(is_refused("# title: t\n# symptom: s\n# fix:", "needs a line '# fix: ...'"));
    EXPECT(is_refused(REQUIRED "# title: again\n", "a.scn:4: there is a '# title:' above"));
    EXPECT(is_refused(REQUIRED "# slower: 1,5\n", "not '1,5'"));
    EXPECT(is_refused(REQUIRED "# slower: 1\n", "a number above 1"));
    EXPECT(reads(REQUIRED "# control: c\n# slower: 0.5\n", &error));
    EXPECT(is_refused(text(REQUIRED "# note: %0400d", 0).s, "a.scn:4: this text passes the limit"));

    EXPECT(is_web_link("https://example.org/a") && is_web_link("HTTP://example.org"));
    EXPECT(!is_web_link("javascript:x") && !is_web_link("https://example.org and more"));
}

int main(void) {
    test_outcomes();
    test_slower();
    test_fields();
}
