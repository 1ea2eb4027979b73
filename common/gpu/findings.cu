/* Findings, facts and plots: what an experiment says about its measurements. */
#include "experiment.h"

#include "state.h"

static void add(const Finding *added) {
    require(results_add_finding(&state.shared->results, added, &state.error));
}

void finding(const char *id, Verdict verdict, double value, const char *unit, const char *expected,
             const char *format, ...) {
    Finding added = {id, verdict, false, value, unit, text("%s", expected), {}};
    TEXT_FROM_ARGUMENTS(added.measured, format);
    add(&added);
}

void control(const char *id, Verdict verdict, double value, const char *unit, const char *expected,
             const char *format, ...) {
    Finding added = {id, verdict, true, value, unit, text("%s", expected), {}};
    TEXT_FROM_ARGUMENTS(added.measured, format);
    add(&added);
}

double resolved(double ns) {
    return ns >= (double)resolution_ns(state.shared->results.gpu.tick_ns) ? ns : NAN;
}

void text_fact(const char *key, const char *value, const char *label) {
    Fact added = {key, label, text("%s", value)};
    require(results_add_fact(&state.shared->results, &added, &state.error));
}

void fact(const char *key, double value, const char *label) {
    text_fact(key, number_text(value).s, label);
}

static void add_plot(Plot added) {
    require(results_add_plot(&state.shared->results, &added, &state.error));
}

void plot_timelines(const char *name, const char *traces, const char *title, const char *caption) {
    add_plot(Plot{name, "timeline", text("%s", traces), "", "", title, caption});
}

void plot_blocks(const char *name, const char *trace, const char *title, const char *caption) {
    add_plot(Plot{name, "blocks", text("%s", trace), "", "", title, caption});
}

void plot_curves(const char *name, const char *spec, const char *x_label, const char *y_label,
                 const char *title, const char *caption) {
    add_plot(Plot{name, "curves", text("%s", spec), x_label, y_label, title, caption});
}

void plot_bars(const char *name, const char *spec, const char *x_label, const char *title,
               const char *caption) {
    add_plot(Plot{name, "bars", text("%s", spec), x_label, "", title, caption});
}

void plot_matrix(const char *name, const char *spec, const char *title, const char *caption) {
    add_plot(Plot{name, "matrix", text("%s", spec), "", "", title, caption});
}

void add_instrument_controls(void) {
    const Shared *shared = state.shared;
    const Gpu *gpu = &shared->results.gpu;
    if (gpu->launches_block)
        control("launches-return", NOT_SEEN, 0, "", "A launch returns before its kernel ends.",
                "Here %s, so kernels run one at a time and no finding can be judged.",
                why_launches_block());
    if (shared->timelines > 0)
        control(
            "clocks-agree", at_most(exactly((double)shared->early_kernels), 0),
            (double)shared->worst_uncertainty_ns, "ns",
            "On the shared clock, no kernel starts before it is launched.",
            "%ld did in %ld timelines, with the clocks aligned to ±%s or better and a tick of %s.",
            shared->early_kernels, shared->timelines, TIME(shared->worst_uncertainty_ns),
            TIME(gpu->tick_ns));
    require(results_add_disturbance(&state.shared->results, watch_disturbance(&shared->watch).s,
                                    &state.error));
}
