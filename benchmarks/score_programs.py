#!/usr/bin/env python3
"""usage: score_programs.py STREAMSCOPE FOLDER

Says how often `streamscope explain` is right on what measure_programs.py left in FOLDER. The
programs in a subfolder of programs/, such as new ones, also get totals of their own.
"""
import collections
import json
import pathlib
import re
import subprocess
import sys

from program_marks import PROGRAMS, SOURCES, marks_of

MIN_GAIN = 0.1  # a cause that costs less is no main cause


def elapsed_ms(folder, name, run="untraced"):
    return float(re.search(r"^elapsed_ms (\S+)", (folder / f"{name}.{run}").read_text(), re.M)[1])


def explained(streamscope, folder, name, *options):
    command = [streamscope, "explain", "--json", *options, folder / f"{name}.csv"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["devices"][0]


def has_word(text, word):
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None


def judge(streamscope, folder, program):
    """Prints the program's row, and returns what it adds to the totals."""
    marks = marks_of(program)
    whole_ms = elapsed_ms(folder, program.stem)
    gains = {c: 1 - elapsed_ms(folder, f"{program.stem}.{c}") / whole_ms for c in marks}
    best = max(gains, key=gains.get)
    device = explained(streamscope, folder, program.stem)
    named = device["main_cause"]
    places = [w["name"] for c in device["causes"] if c["cause"] == best for w in c["where"]]
    if best == named == "single-stream":  # it is said of all the work, and so has no `where`
        places = [f"{kernel['name'][:80]} in {device['top_kernel_where']}" for kernel in device["window"]["top_kernels"]]
    place = places[0] if places else ""
    accused = [c for c in marks if explained(streamscope, folder, f"{program.stem}.{c}")["main_cause"] == c]
    counts = gains[best] >= MIN_GAIN
    right_place = any(has_word(place, mark) for mark in marks[best])
    cells = [
        program.name,
        ", ".join(f"{cause} {gain:.0%}" for cause, gain in gains.items()),
        named + (" (left out)" if not counts else "" if named == best else " (WRONG)"),
        place + (" (WRONG)" if counts and not right_place else ""),
        ", ".join(accused),
    ]
    print("|", " | ".join(cells), "|")
    return collections.Counter(
        programs=counts,
        causes=counts and named == best,
        places=counts and right_place,
        cured=len(marks) * counts,
        accused=len(accused) * counts,
    )


def main(streamscope, folder):
    folder = pathlib.Path(folder)
    print("| program | what each cure gains | main cause | where | cured, and still accused of |")
    print("| --- | --- | --- | --- | --- |")
    sets = collections.defaultdict(collections.Counter)
    for program in PROGRAMS:
        if (folder / f"{program.stem}.csv").exists():
            counts = judge(streamscope, folder, program)
            sets["all"].update(counts)
            if program.parent != SOURCES:
                sets[program.parent.name].update(counts)
    print("\n| programs | main cause right | `where` right | cured, and still accused |")
    print("| --- | --- | --- | --- |")
    for name, n in sets.items():
        shares = [f"{n[key]} of {n['programs']} ({n[key] / max(n['programs'], 1):.0%})" for key in ("causes", "places")]
        print("|", " | ".join([name, *shares, f"{n['accused']} of {n['cured']}"]), "|")
    return 0 if sets else f"{folder} has no traces of these programs"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
