#include "results.h"

#include "check.h"
#include "table.h"

static const About about = {"demo", 1, "Demo", "Why?", "So.", "order,streams", "span_ns,peak"};
static Results results = {.about = &about, .gpu = {.name = "GPU A"}};
static Error error;

static void expect_file(const char *name, const char *wanted) {
    char *content = NULL;
    size_t size = 0;
    EXPECT_OK(read_file(name, &content, &size, &error));
    EXPECT_TEXT(content, wanted);
    free(content);
}

static void cases_are_checked(void) {
    Case *c = results_add_case(&results, "serial,4", 3, &error);
    EXPECT_OK(c);
    memcpy(c->samples[results_metric(&results, "span_ns")], (double[]){30, 10, 20},
           3 * sizeof(double));
    EXPECT(results_find_case(&results, "serial,4") == c && !results_find_case(&results, "serial,"));
    EXPECT_EQUAL(results_metric(&results, "span"), -1);
    EXPECT_FAILS(results_add_case(&results, "serial,4", 3, &error), "measured twice");
    EXPECT_FAILS(results_add_case(&results, "serial", 3, &error), "does not match the columns");
}

static void blocked_launches_confirm_only_controls(void) {
    results.gpu.launches_block = true;
    Finding finding = {"a", CONFIRMED, false, 1.5, "ratio", {"It is."}, {"Yes, 1.5."}};
    EXPECT_OK(results_add_finding(&results, &finding, &error));
    finding.control = true;
    EXPECT_OK(results_add_finding(&results, &finding, &error));
    EXPECT(results.findings[0].verdict == INCONCLUSIVE && results.findings[1].verdict == CONFIRMED);
    EXPECT_OK(results_add_fact(&results, &(Fact){"depth", "Depth", {"1"}}, &error));
    results.gpu.launches_block = false;
}

static void a_folder_appears_whole(void) {
    ResultsFolder folder;
    EXPECT_OK(results_add_fact(&results, &(Fact){"gap_ns", "Gap", {"7"}}, &error));
    EXPECT_OK(results_folder_open(&folder, "new/sweep", "demo", &error));
    EXPECT(!path_exists("new/sweep/demo"));
    EXPECT_OK(results_folder_finish(&folder, &results, &error));
    EXPECT(!path_exists(folder.partial.s));
    expect_file("new/sweep/demo/summary.csv",
                "order,streams,repeats,span_ns,q1_span_ns,q3_span_ns,peak,q1_peak,q3_peak\n"
                "serial,4,3,20,10,30,,,\n");
    expect_file("new/sweep/demo/samples.csv", "order,streams,repeat,span_ns,peak\n"
                                              "serial,4,1,30,\nserial,4,2,10,\nserial,4,3,20,\n");
    expect_file("new/sweep/demo/findings.csv",
                "id,role,verdict,value,unit,expected,measured\n"
                "a,finding,inconclusive,1.5,ratio,It is.,\"Yes, 1.5.\"\n"
                "a,control,confirmed,1.5,ratio,It is.,\"Yes, 1.5.\"\n");
}

static void a_sweep_grows_but_is_never_overwritten(void) {
    ResultsFolder folder;
    EXPECT_FAILS(results_folder_open(&folder, "new/sweep", "demo", &error), "never overwritten");
    EXPECT_OK(results_folder_open(&folder, "new/sweep", "second", &error));
    EXPECT_FAILS(results_folder_accepts(&folder, &(Gpu){.name = "GPU B"}, false, &error),
                 "results of GPU A, and this is GPU B");
    EXPECT_OK(results_folder_accepts(&folder, &results.gpu, false, &error));
    results.facts[1] = (Fact){"queues", "Queues", {"8"}};
    EXPECT_OK(results_folder_finish(&folder, &results, &error));
    Pairs profile = {0};
    EXPECT_OK(pairs_read(&profile, "new/sweep/profile.csv", &error));
    EXPECT_TEXT(pairs_get(&profile, "format_version"), "1");
    EXPECT_TEXT(pairs_get(&profile, "gap_ns"), "7");
    EXPECT_TEXT(pairs_get(&profile, "queues"), "8");
    for (size_t i = 0; i < profile.count; i++)
        EXPECT(strcmp(profile.items[i].key, "depth") != 0);
    pairs_free(&profile);
}

static void a_disturbance_leaves_nothing_confirmed(void) {
    static Results disturbed = {.about = &about, .gpu = {.name = "GPU A"}};
    const Finding findings[] = {{"a", CONFIRMED, false, 1, "", {""}, {""}},
                                {"b", NOT_SEEN, false, 1, "", {""}, {""}},
                                {"c", SKIPPED, false, 1, "", {""}, {""}},
                                {"d", CONFIRMED, true, 1, "", {""}, {""}}};
    for (int i = 0; i < COUNT_OF(findings); i++)
        EXPECT_OK(results_add_finding(&disturbed, &findings[i], &error));
    EXPECT_OK(results_add_fact(&disturbed, &(Fact){"gap_ns", "Gap", {"7"}}, &error));
    EXPECT_OK(results_add_disturbance(&disturbed, "Disturbed: so.", &error));
    ResultsFolder folder;
    EXPECT_OK(results_folder_open(&folder, "new/disturbed", "demo", &error) &&
              results_folder_finish(&folder, &disturbed, &error));
    const Verdict wanted[] = {INCONCLUSIVE, INCONCLUSIVE, SKIPPED, INCONCLUSIVE, NOT_SEEN};
    for (int i = 0; i < COUNT_OF(wanted); i++)
        EXPECT_EQUAL(disturbed.findings[i].verdict, wanted[i]);
    Pairs files = {0};
    EXPECT_OK(pairs_read(&files, "new/disturbed/profile.csv", &error) &&
              pairs_read(&files, "new/disturbed/demo/about.csv", &error));
    EXPECT_TEXT(pairs_get(&files, "gap_ns"), "");
    EXPECT_TEXT(pairs_get(&files, "disturbed"), "yes");
    EXPECT_TEXT(pairs_get(&files, "warning"), "Disturbed: so.");
    pairs_free(&files);

    EXPECT_OK(results_add_disturbance(&results, "", &error));
    EXPECT(results.findings[1].verdict == CONFIRMED && results.findings[2].verdict == CONFIRMED);
    EXPECT_TEXT(results.findings[2].id, "undisturbed");
}

int main(void) {
    remove_folder("new");
    cases_are_checked();
    blocked_launches_confirm_only_controls();
    a_folder_appears_whole();
    a_sweep_grows_but_is_never_overwritten();
    a_disturbance_leaves_nothing_confirmed();
    return 0;
}
