/* A comparison's wording, and its summary: what went wrong, whether there is a regression, which
 * sweep is odd, and what limits the answer. */
#include "compare.h"

#include "words.h"

#include <math.h>
#include <string.h>

enum { MAX_NAMED = 6, MAX_LISTING_BYTES = 201, MAX_SWEEP_GROUPS = 10 };

const char *const reference_names[REFERENCE_COUNT] = {"the baseline", "the rest"};
const char *const reference_keys[REFERENCE_COUNT] = {"against_baseline", "against_rest"};

void listing_add(NameListing *listing, const char *item) {
    const char *names = listing->names.s;
    bool fits = listing->named == listing->count && listing->named < MAX_NAMED &&
                (listing->named == 0 || strlen(names) + strlen(item) <= MAX_LISTING_BYTES);
    listing->count++;
    listing->named += fits;
    listing->text =
        joined(names, " and ", fits ? item : text("%zu more", listing->count - listing->named).s);
    listing->names = joined(names, ", ", fits ? item : "");
}

Text metric_value_text(const char *metric, double value) {
    if (isnan(value))
        return text("-");
    if (ends_with(metric, "_share"))
        return text("%.3g%%", 100 * value);
    return shown_value(metric, text(ends_with(metric, "_per_s") ? "%.0f" : "%.4g", value).s);
}

Text metric_name_text(const char *metric) {
    Text name = text("%.*s", (int)strlen(metric) - (ends_with(metric, "_ns") ? 3 : 0), metric);
    replace_letter(name.s, '_', ' ');
    return name;
}

Text case_key_text(const char *key, const char *value) {
    double number = 0;
    if (!parse_number(value, &number))
        return text("%s", value);
    return text("%s: %s", metric_name_text(key).s, metric_value_text(key, number).s);
}

NameListing gpus_of(const SweepSet *set) {
    NameListing gpus = {0};
    for (size_t s = 0; s < set->count; s++) {
        const char *gpu = sweep_set_machine(set, s, "gpu");
        size_t first = 0;
        while (strcmp(gpu, sweep_set_machine(set, first, "gpu")) != 0)
            first++;
        if (first == s)
            listing_add(&gpus, plain_cut(gpu, 60).s);
    }
    return gpus;
}

void say(ComparisonText *out, TableStyle style, const char *format, ...) {
    Text said;
    TEXT_FROM_ARGUMENTS(said, format);
    table_add(out->model, TABLE_LINE, style, said.s, NULL);
    json_put_string(out->summary, NULL, said.s);
}

void say_by_sweep(ComparisonText *out, TableStyle style) {
    const SweepSet *set = out->set;
    Text *texts = out->by_sweep;
    size_t groups = 0;
    size_t left_out = 0;
    for (size_t first = 0; first < set->count; first++) {
        Text said = texts[first];
        NameListing names = {0};
        for (size_t s = first; said.s[0] && s < set->count; s++) {
            if (strcmp(said.s, texts[s].s) == 0) {
                listing_add(&names, set->sweeps[s].label.s);
                texts[s].s[0] = '\0';
            }
        }
        if (names.count == 0)
            continue;
        if (++groups > MAX_SWEEP_GROUPS && !out->view->all)
            left_out += names.count;
        else if (names.named < names.count)
            say(out, style, "%s, such as %s: %s", counted(names.count, "sweep").s,
                set->sweeps[first].label.s, said.s);
        else
            say(out, style, "%s: %s", names.text.s, said.s);
    }
    if (left_out > 0)
        say(out, style, "And %s, which --all and the page show.",
            counted(left_out, "more sweep").s);
}

static const char *full_stop(const char *sentence) {
    return ends_with(sentence, ".") ? "" : ".";
}

/* Of the experiments that were disturbed, or that failed, with what the first says. */
static void say_missing_results(ComparisonText *out, ResultState state) {
    for (size_t s = 0; s < out->set->count; s++) {
        NameListing names = {0};
        const char *remark = "";
        for (const ComparedExperiment *e = out->set->experiments; e; e = e->next) {
            if (e->by_sweep[s].state != state)
                continue;
            if (names.count == 0 && e->by_sweep[s].remark)
                remark = e->by_sweep[s].remark;
            listing_add(&names, e->name);
        }
        if (names.count > 0 && state == RESULT_DISTURBED)
            out->by_sweep[s] =
                text("disturbed in %s, whose samples are not judged. %s", names.text.s, remark);
        else if (names.count > 0)
            out->by_sweep[s] =
                text("incomplete. %s gave no result%s: %s%s", names.text.s,
                     names.count > 1 ? ". The first reason" : "", remark, full_stop(remark));
    }
    say_by_sweep(out, STYLE_ALARM);
}

static Text quoted_label(const KeyMetric *key) {
    return text("“%s”", plain_cut(key->label.s, 60).s);
}

/* Either the regressions, or else the other changes of that kind. Where the sweeps are split, only
 * regressions are named. The GPU's metrics and the host's are kept apart. */
static Text metrics_text(const SweepSet *set, size_t sweep, SweepReference reference,
                         ChangeKind kind, bool regressions) {
    NameListing gpu = {0};
    NameListing host = {0};
    for (const KeyMetric *metric = set->key_metrics; metric; metric = metric->next) {
        if (metric->by_sweep[sweep].against[reference].kind == kind &&
            is_regression(set, metric, sweep, reference) == regressions &&
            (regressions || !metric->split))
            listing_add(metric->tolerance->of_host ? &host : &gpu, quoted_label(metric).s);
    }
    Text both = joined(gpu.count ? text("%s (GPU)", gpu.text.s).s : "", ", and in ",
                       host.count ? text("%s (host and bus)", host.text.s).s : "");
    return both.s[0] ? text("%s than %s in %s", change_kind_name(kind), reference_names[reference],
                            both.s)
                     : both;
}

static Text regression_text(const SweepSet *set, size_t sweep) {
    const SweepSummary *summary = &set->sweeps[sweep].summary;
    int lost = MAX(summary->lost_findings[AGAINST_BASELINE], summary->lost_findings[AGAINST_REST]);
    Text said = {""};
    if (lost > 0)
        said = text("%s no longer seen", counted((size_t)lost, "finding").s);
    if (summary->disturbed > 0)
        said = joined(said.s, "; ", counted((size_t)summary->disturbed, "disturbed experiment").s);
    Text failed = text("%s without a result", counted((size_t)summary->failed, "experiment").s);
    said = joined(said.s, "; ", summary->failed > 0 ? failed.s : "");
    Text to_baseline = metrics_text(set, sweep, AGAINST_BASELINE, CHANGE_WORSE, true);
    Text to_rest = metrics_text(set, sweep, AGAINST_REST, CHANGE_WORSE, true);
    bool more_to_rest = summary->metrics[AGAINST_REST][CHANGE_WORSE] >
                        summary->metrics[AGAINST_BASELINE][CHANGE_WORSE];
    bool by_rest = to_rest.s[0] && (more_to_rest || !to_baseline.s[0]);
    said = joined(said.s, "; ", by_rest ? to_rest.s : to_baseline.s);
    Text warnings = counted((size_t)summary->new_warnings, "health warning");
    return joined(said.s, "; ", summary->new_warnings > 0 ? warnings.s : "");
}

static void say_health_warnings(ComparisonText *out) {
    for (HealthRule rule = RULE_THROTTLING; rule < RULE_COUNT; rule++) {
        for (size_t s = 0; s < out->set->count; s++) {
            const HealthItem *warning = machine_warning(&out->set->sweeps[s], rule);
            if (warning)
                out->by_sweep[s] = text("health warning. %s", health_sentence(warning).s);
        }
        say_by_sweep(out, STYLE_ALARM);
    }
}

/* With three sweeps or more, one of another model is described as an odd one. */
static void say_other_model(ComparisonText *out) {
    const SweepSet *set = out->set;
    say(out, STYLE_PLAIN,
        "These are different kinds of GPU, so a worse metric between them is a "
        "difference, and no fault.");
    for (ChangeKind kind = CHANGE_BETTER; set->count == 2 && kind <= CHANGE_WORSE; kind++) {
        out->by_sweep[1] = metrics_text(set, 1, AGAINST_BASELINE, kind, false);
        say_by_sweep(out, STYLE_DETAIL);
    }
}

static void say_regressions(ComparisonText *out) {
    const SweepSet *set = out->set;
    NameListing names = {0};
    for (size_t s = 0; s < set->count; s++) {
        if (set->sweeps[s].summary.regression) {
            listing_add(&names, set->sweeps[s].label.s);
            out->by_sweep[s] = regression_text(set, s);
        }
    }
    if (names.count > 0)
        say(out, STYLE_ALARM, "Regression in %s.", names.text.s);
    else if (set->compared)
        say(out, STYLE_STRONG, "No regression%s.",
            out->set->empty_count ? " among the sweeps that gave a result" : "");
    say_by_sweep(out, STYLE_DETAIL);
}

/* A sweep that is odd for being worse has been described as a regression. */
static void say_odd_ones(ComparisonText *out) {
    const SweepSet *set = out->set;
    NameListing names = {0};
    NameListing splits = {0};
    for (size_t s = 0; s < out->set->count; s++) {
        if (!set->sweeps[s].summary.odd)
            continue;
        listing_add(&names, out->set->sweeps[s].label.s);
        out->by_sweep[s] = joined(metrics_text(set, s, AGAINST_REST, CHANGE_BETTER, false).s, "; ",
                                  metrics_text(set, s, AGAINST_REST, CHANGE_WORSE, false).s);
    }
    for (const KeyMetric *metric = set->key_metrics; metric; metric = metric->next)
        if (metric->split)
            listing_add(&splits, quoted_label(metric).s);
    if (names.count == 0)
        say(out, STYLE_STRONG, "No odd one out.");
    else if (2 * names.count > out->set->count)
        say(out, STYLE_STRONG, "No single odd one out: each of %s stands apart in some way.",
            names.text.s);
    else
        say(out, STYLE_STRONG, "Odd one%s out: %s.", names.count > 1 ? "s" : "", names.text.s);
    say_by_sweep(out, STYLE_DETAIL);
    if (splits.count > 0)
        say(out, STYLE_DETAIL, "The sweeps are split, with no majority, on %s", splits.text.s);
}

static void say_answer(ComparisonText *out) {
    const SweepSet *set = out->set;
    for (const SweepInput *e = set->empty; e < set->empty + set->empty_count; e++)
        say(out, STYLE_ALARM, "%s gave no result: %s%s", e->label.s, e->no_result.s,
            full_stop(e->no_result.s));
    say_health_warnings(out);
    say_missing_results(out, RESULT_DISTURBED);
    say_missing_results(out, RESULT_FAILED);
    if (set->count < 2)
        say(out, STYLE_ALARM, "Nothing was compared: %s%s gave a result.",
            set->count ? "only " : "no folder", set->count ? set->sweeps[0].label.s : "");
    else if (!set->compared)
        say(out, STYLE_ALARM, "Nothing was compared: the sweeps share no case.");
    say_regressions(out);
    if (set->compared && gpus_of(set).count > 1)
        say_other_model(out);
    if (set->count >= 3 && set->compared)
        say_odd_ones(out);
}

static void note_coverage(ComparisonText *out) {
    const SweepSet *set = out->set;
    for (size_t s = 0; s < set->count; s++) {
        NameListing absent = {0};
        bool quick = false;
        for (const ComparedExperiment *e = set->experiments; e; e = e->next) {
            quick = quick || e->by_sweep[s].quick;
            if (e->by_sweep[s].state == RESULT_ABSENT && sweeps_with(set, e, RESULT_DISTURBED) > 0)
                listing_add(&absent, e->name);
        }
        Text said = joined(quick ? "ran with --quick, so with fewer cases and repeats" : "", "; ",
                           absent.count ? text("did not run %s", absent.text.s).s : "");
        if (said.s[0])
            out->by_sweep[s] = text("%s. Only what the sweeps share is compared.", said.s);
    }
    say_by_sweep(out, STYLE_PLAIN);
}

static void note_uncompared(ComparisonText *out, KeyMetricState state, const char *reason) {
    for (size_t s = 0; s < out->set->count; s++) {
        NameListing labels = {0};
        for (const KeyMetric *key = out->set->key_metrics; key; key = key->next)
            for (const KeyMetricSource *source = key->sources; source; source = source->next)
                if (source->by_sweep[s] == state)
                    listing_add(&labels,
                                text("%s in %s", quoted_label(key).s, source->experiment->name).s);
        if (labels.count > 0)
            out->by_sweep[s] = text("%s could not be compared: %s.", labels.text.s, reason);
    }
    say_by_sweep(out, STYLE_PLAIN);
}

static void say_notes(ComparisonText *out) {
    const SweepSet *set = out->set;
    if (set->baseline_moved && set->count > 1)
        say(out, STYLE_PLAIN, "The first folder gave no result, so %s is the baseline.",
            set->sweeps[0].label.s);
    if (set->count > 1)
        note_coverage(out);
    note_uncompared(out, SOURCE_REDECLARED,
                    "an earlier sweep or experiment declares it differently");
    note_uncompared(out, SOURCE_UNSHARED, "it shares no measured case with the earliest sweep");
    for (size_t s = 0; s < set->count; s++)
        if (set->sweeps[s].repeated)
            out->by_sweep[s] = text("the same folder as an earlier one.");
        else if (set->sweeps[s].stored.recorded)
            out->by_sweep[s] = text("a recording that ships with streamscope.");
    say_by_sweep(out, STYLE_PLAIN);
    if (set->threshold > 0)
        say(out, STYLE_PLAIN, "Every key metric and curve is judged with a threshold of %g%%.",
            set->threshold);
}

void say_summary(ComparisonText *out) {
    const SweepSet *set = out->set;
    Text baseline = {""};
    if (set->count >= 2)
        baseline = text(" The baseline is %s%s%s.", set->sweeps[0].label.s,
                        set->count == 2 ? ", and the other " : "",
                        set->count == 2 ? set->sweeps[1].label.s : "");
    table_add(out->model, TABLE_SECTION, STYLE_PLAIN, "", NULL);
    if (set->count > 0)
        say(out, STYLE_QUIET, "%s, measured on %s.%s", counted(set->count, "sweep").s,
            gpus_of(set).text.s, baseline.s);
    out->summary = out->json;
    json_begin_array(out->json, "summary");
    table_add(out->model, TABLE_SECTION, STYLE_PLAIN, "", NULL);
    say_answer(out);
    table_add(out->model, TABLE_SECTION, STYLE_PLAIN, "", NULL);
    say_notes(out);
    json_end(out->json);
    out->summary = NULL;
}
