#!/usr/bin/env python3
"""usage: score_what_if.py STREAMSCOPE FOLDER

Sets `streamscope explain --without` the main cause against the cured program's untraced time, on
what measure_programs.py left in FOLDER.
"""
import bisect
import csv
import pathlib
import statistics
import sys

from program_marks import PROGRAMS, marks_of
from score_programs import elapsed_ms, explained

# A cure counts if it leaves the GPU the same kernels and copies, but for single values that the
# host waited for. These do not. They were chosen from the sources, without the predictions.
OTHER_CURES = {
    "moves the host's work to the GPU": [
        "convection_rolls.host-work",
        "evaluate_language_id.host-work",
        "fit_critic.host-work",
        "frozen_phonons.host-work",
        "ising_correlation.host-callback",
        "knock_delays.host-work",
        "lensing_peaks.host-work",
        "pathway_enrichment.host-work",
        "radio_spectrometer.host-work",
        "reflection_probes.host-work",
        "reposition_containers.host-work",
        "reserve_annuities.host-work",
        "screen_features.host-work",
        "seal_index_pages.host-callback",
        "stack_spectrograms.host-work",
        "train_ecg_mixer.host-work",
        "triage_crash_claims.host-work",
        "triage_server_logs.host-work",
        "turbine_gusts.host-work",
        "virtual_dosing_trial.host-work",
        "viterbi_packet_loss.host-callback",
        "weld_cooling.host-work",
        "wet_bulb_forecast.host-callback",
        "word_vectors.host-work",
    ],
    "merges many kernels into one": [
        "clearing_margins.launch-rate",
        "ensemble_rollout.launch-rate",
        "fiber_solitons.launch-rate",
        "fit_critic.launch-rate",
        "invasion_front.launch-rate",
        "islet_calcium.launch-rate",
        "lidar_localisation.launch-rate",
        "muffler_chambers.launch-rate",
        "orchard_irrigation.launch-rate",
        "phylogeny_site_rates.launch-rate",
        "polygenic_panels.launch-rate",
        "score_boosted_trees.launch-rate",
        "snowmelt_runoff.launch-rate",
        "water_hammer.launch-rate",
        "xray_contrast.launch-rate",
    ],
    "computes the result with other kernels": [
        "audit_accent_errors.host-sync",
        "calibrate_birdsong.host-sync",
        "evaluate_land_cover.host-sync",
        "mixture_of_experts.host-sync",
        "recommend_next_track.host-sync",
        "route_support_tickets.host-sync",
    ],
    "also drops kernels or copies": ["bracket_fatigue.implicit-sync", "protein_contacts.host-work"],
    "chooses a number of streams": [
        "airport_queues.single-stream",
        "american_put_chains.single-stream",
        "asian_options.single-stream",
        "backtest_bike_docks.single-stream",
        "bootstrap_drawdowns.single-stream",
        "epidemic_peaks.single-stream",
        "fog_robustness.pageable-copy",
        "glacier_retreat.single-stream",
        "grade_biopsy_slides.single-stream",
        "knock_delays.single-stream",
        "mussel_bed_gaps.single-stream",
        "orbitrap_base_peaks.single-stream",
        "pathway_enrichment.single-stream",
        "probe_painting_styles.pageable-copy",
        "qt_prolongation.single-stream",
        "reflection_probes.single-stream",
        "response_spectra.single-stream",
        "sar_patches.single-stream",
        "trace_glue_beads.single-stream",
    ],
}
REASONS = {name: f"its cure {reason}" for reason, names in OTHER_CURES.items() for name in names}


def timed_part(folder, name):
    """The options that crop a trace to the part that its program times, from one sync to another."""
    with open(folder / f"{name}.csv") as file:
        rows = csv.DictReader(line for line in file if not line.startswith("#"))
        names = {int(row["call_end_ns"]): row["name"] for row in rows if row["kind"] == "sync"}
    ends = sorted(names)
    length = elapsed_ms(folder, name, "recorded") * 1e6
    places = ((start, bisect.bisect(ends, start + length)) for start in ends)
    pairs = ((start, end) for start, place in places for end in ends[place - 1 : place + 1])
    # Among thousands of a stream's syncs some pair always fits, so those count as further off.
    of_device = {end for end in ends if names[end] in ("cudaDeviceSynchronize", "cuCtxSynchronize")}
    start, end = min(pairs, key=lambda pair: abs(pair[1] - pair[0] - length) + 4e5 * (not of_device.issuperset(pair)))
    return "--crop", "--from", f"{start}ns", "--to", f"{end}ns"


def judge(streamscope, folder, program):
    """Prints the program's row. Returns whether it counts and its two errors, or None."""
    name = program.stem
    cause = explained(streamscope, folder, name)["main_cause"]
    if cause not in marks_of(program):
        print(f"| {program.name} | {cause} | | | | | it has no cure for that |")
        return None
    window = explained(streamscope, folder, name, "--without", cause)["what_if"]
    part = explained(streamscope, folder, name, "--without", cause, *timed_part(folder, name))["what_if"]
    traced_ms = elapsed_ms(folder, name, "recorded")
    cured_ms = elapsed_ms(folder, f"{name}.{cause}")
    # The window may have some warm-up that the program does not time, so it is scaled.
    predicted_ms = [traced_ms * window["after_ns"] / window["before_ns"], part["after_ns"] / 1e6]
    errors = [ms / cured_ms - 1 for ms in predicted_ms]
    reason = REASONS.get(f"{name}.{cause}", "")
    cells = [program.name, cause, f"{traced_ms:.1f}", f"{cured_ms:.1f}", *(f"{e:+.1%}" for e in errors), reason]
    print("|", " | ".join(cells), "|")
    return not reason, errors


def print_totals(cures, of, errors):
    near = sum(error <= 0.15 for error in errors)
    if errors:
        within = f"{near} of {len(errors)} ({near / len(errors):.0%})"
        print(f"| {cures} | {of} | {statistics.median(errors):.1%} | {within} |")


def main(streamscope, folder):
    folder = pathlib.Path(folder)
    print("| program | without | traced, ms | cured and untraced, ms | error: window | timed part | left out, as |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    results = [judge(streamscope, folder, p) for p in PROGRAMS if (folder / f"{p.stem}.csv").exists()]
    print("\n| cures | predicted from | median error | within 15% |")
    print("| --- | --- | --- | --- |")
    for cures, counted in ("only remove the cause", True), ("do more", False):
        for n, of in enumerate(["the window", "the timed part"]):
            print_totals(cures, of, [abs(errors[n]) for counts, errors in filter(None, results) if counts == counted])
    return 0 if results else f"{folder} has no traces of these programs"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
