/* Findings, facts, key metrics and plots: what an experiment says about its measurements. */
#include "harness.h"

#include "state.h"

static FindingRow worked_out(ClaimRow row) {
    FindingRow finding = {row.id, row.claim, INCONCLUSIVE, NAN, row.unit, {}};
    CasePair pair = {};
    Error *error = &state.error;
    require((case_pair_select(&state.shared->results, row.cases.s, &pair, error) &&
             claim_check(pair, row.check.s, &finding.verdict, &finding.value, error) &&
             claim_sentence(pair, row.measured.s, &finding.measured, error)) ||
            FAIL(error, "the finding %s: %s", row.id, error->message));
    if (row.skip) {
        finding.verdict = SKIPPED;
        finding.measured = text("%s But %s.", finding.measured.s, row.skip);
    }
    return finding;
}

static void add(FindingRow row, bool is_control) {
    Finding added = {row.id,   row.verdict,           is_control,  row.value,
                     row.unit, text("%s", row.claim), row.measured};
    require(results_add_finding(&state.shared->results, &added, &state.error));
}

void add_finding(FindingRow finding) {
    add(finding, false);
}

void add_claim(ClaimRow claim) {
    add(worked_out(claim), false);
}

void skip_claim(const char *id, const char *claim, const char *reason) {
    add_finding({id, claim, SKIPPED, NAN, "", text("It was not measured, since %s.", reason)});
}

void add_control(FindingRow finding) {
    add(finding, true);
}

void add_control_claim(ClaimRow claim) {
    add(worked_out(claim), true);
}

void add_text_fact(const char *key, const char *label, const char *value) {
    Fact added = {key, label, text("%s", value)};
    require(results_add_fact(&state.shared->results, &added, &state.error));
}

void add_fact(const char *key, const char *label, double value) {
    add_text_fact(key, label, number_text(value).s);
}

void add_key_metric(KeyMetricRow key_metric) {
    require(results_add_key_metric(&state.shared->results, &key_metric, &state.error));
}

void add_plot(PlotRow plot) {
    Plot added = {plot.name,    plot.script, plot.data,   plot.x_label,
                  plot.y_label, plot.title,  plot.caption};
    require(results_add_plot(&state.shared->results, &added, &state.error));
}

void add_instrument_controls(void) {
    const Shared *shared = state.shared;
    const Gpu *measured = &shared->results.gpu;
    if (measured->launches_block)
        add_control({"launches-return", "A launch returns before its kernel ends.", NOT_SEEN, 0, "",
                     text("Here %s, so kernels run one at a time and no finding can be judged.",
                          why_launches_block())});
    if (shared->timelines > 0)
        add_control(
            {"clocks-agree", "On the shared clock, no kernel starts before it is launched.",
             at_most(exactly((double)shared->early_kernels), 0),
             (double)shared->worst_uncertainty_ns, "ns",
             text("%ld did in %ld timelines, with the clocks aligned to ±%s or better and a "
                  "tick of %s.",
                  shared->early_kernels, shared->timelines, TIME(shared->worst_uncertainty_ns),
                  TIME(measured->tick_ns))});
    require(results_add_disturbance(&state.shared->results, monitor_disturbance(&shared->monitor).s,
                                    &state.error));
}
