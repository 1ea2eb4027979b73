/* Named cases, filters, key metrics, and the checks and sentences of findings. */
#include "claims.h"

#include "check.h"

static const About about = {"demo", 1, "", "", "", "order,streams,kernel_ns", "span_ns,peak"};
static Results results = {.about = &about, .gpu = {.tick_ns = 1000}};
static Error error;

/* Its three spans are a tenth apart. */
static void add_case(const char *order, const char *streams, double span_ns, double peak) {
    const NamedValue values[] = {{"streams", text("%s", streams)},
                                 {0},
                                 {"kernel_ns", {"1500"}},
                                 {"order", text("%s", order)}};
    Text key;
    EXPECT_OK(case_key(&about, values, COUNT_OF(values), &key, &error));
    Case *c = results_add_case(&results, key.s, 3, &error);
    EXPECT_OK(c);
    for (int r = 0; r < 3; r++) {
        c->samples[0][r] = span_ns * (0.9 + 0.1 * r);
        c->samples[1][r] = peak;
    }
}

static void values_go_by_name(void) {
    Text key;
    EXPECT_TEXT(results.cases[0].key.s, "depth first,4,1500");
    EXPECT_OK(case_key(&about, &(NamedValue){"streams", {"2"}}, 1, &key, &error));
    EXPECT_TEXT(key.s, ",2,");
    EXPECT_FAILS(case_key(&about, &(NamedValue){"stream", {"2"}}, 1, &key, &error),
                 "'stream' is not among the experiment's keys");
    EXPECT_FAILS(case_key(&about, &(NamedValue){"order", {"a,b"}}, 1, &key, &error), "comma");
}

static void a_filter_must_select_one_case(void) {
    EXPECT(case_select(&results, "streams>4", NULL, &error) == &results.cases[2]);
    EXPECT(case_select(&results, "streams=3+4 order=depth_first", NULL, &error) == results.cases);
    EXPECT(case_select(&results, "order=breadth", results.cases, &error) == &results.cases[1]);
    EXPECT_TEXT(filter_for((NamedValue){"order", {"depth first"}}).s, "order=depth_first");
    EXPECT_FAILS(case_select(&results, "streams=4", NULL, &error), "2 cases were measured");
    EXPECT_FAILS(case_select(&results, "order=depth", NULL, &error), "0 cases were measured");
    EXPECT_FAILS(case_select(&results, "odrer=breadth", NULL, &error), "'odrer' is not among");
}

static void a_renamed_label_cannot_drop_a_key_metric(void) {
    KeyMetricRow row = {"id", "", "lower", "exact", "span_ns", {"order=depth_first streams=4+64"}};
    EXPECT_OK(results_add_key_metric(&results, &row, &error));
    row.cases = text("order=breadth+depth");
    EXPECT_FAILS(results_add_key_metric(&results, &row, &error),
                 "the key metric id: no case was measured with order=depth");
    row.cases = text("chunks>2");
    EXPECT_FAILS(results_add_key_metric(&results, &row, &error), "'chunks' is not among");
    row.metric = "span";
    EXPECT_FAILS(results_add_key_metric(&results, &row, &error), "'span' is not among");
    EXPECT_EQUAL(results.key_metric_count, 1);
}

static void checks_give_verdicts(CasePair pair) {
    const struct {
        const char *check;
        Verdict verdict;
        double value;
    } rows[] = {
        {"span_ns / other.span_ns >= 2", CONFIRMED, 3},
        {"span_ns / other.span_ns >= 3", INCONCLUSIVE, 3},
        {"span_ns / other.span_ns in 0.9 to 1.1", NOT_SEEN, 3},
        {"span_ns - other.span_ns >= 1000", CONFIRMED, 2000},
        {"peak <= 1 and other.peak >= 4", CONFIRMED, 1},
        {"peak <= 1 and other.peak >= 5", NOT_SEEN, 1},
        {"span_ns: peak <= 1", CONFIRMED, 3000},
        {"peak <= 1 if the timer resolves kernel_ns", INCONCLUSIVE, 1},
        {"peak <= 1 if the timer resolves other.span_ns - span_ns", CONFIRMED, 1},
        {"peak >= 2 unless span_ns / kernel_ns <= 2", INCONCLUSIVE, 1},
        {"peak >= 2 unless span_ns / kernel_ns <= 1.9", NOT_SEEN, 1},
        {"peak >= 1 unless span_ns / kernel_ns <= 2", CONFIRMED, 1},
    };
    Verdict verdict = SKIPPED;
    double value = 0;
    for (int i = 0; i < COUNT_OF(rows); i++) {
        EXPECT_OK(claim_check(pair, rows[i].check, &verdict, &value, &error));
        EXPECT_EQUAL(verdict, rows[i].verdict);
        EXPECT(value == rows[i].value);
    }
    EXPECT_FAILS(claim_check(pair, "peak > 1", &verdict, &value, &error), "is no condition");
    EXPECT_FAILS(claim_check(pair, "peaks >= 1", &verdict, &value, &error), "'peaks' is not");
    pair.other = NULL;
    EXPECT_FAILS(claim_check(pair, "other.peak >= 1", &verdict, &value, &error), "'other.peak'");
}

static void sentences_have_units(CasePair pair) {
    Text sentence;
    EXPECT_OK(claim_sentence(pair, "{streams} × {kernel_ns}: {span_ns}, {span_ns / other.span_ns}.",
                             &sentence, &error));
    EXPECT_TEXT(sentence.s, "4 × 1.5 µs: 3 µs, 3.00.");
    EXPECT_FAILS(claim_sentence(pair, "It took {span_ns.", &sentence, &error), "not closed");
}

int main(void) {
    add_case("depth first", "4", 3000, 1);
    add_case("breadth", "4", 1000, 4);
    add_case("breadth", "8", 1000, 8);
    values_go_by_name();
    a_filter_must_select_one_case();
    a_renamed_label_cannot_drop_a_key_metric();
    CasePair pair;
    EXPECT_OK(case_pair_select(&results, "order=depth_first vs order=breadth", &pair, &error));
    checks_give_verdicts(pair);
    sentences_have_units(pair);
    return 0;
}
