#!/usr/bin/env bash
# A locale with decimal commas changes no file that is written, and nothing that is printed.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"
need_gnuplot
comma_locale || skip "this system cannot make a locale with decimal commas"
make_home home "$bin"
ln -s "$root/experiments" home

# everything FOLDER
everything() {
    mkdir "$1"
    cd "$1"
    exits 0 ../home/run_all.sh --recorded --verbose --only handoff_gaps --out sweep
    sed '/^Report: /d' ../stdout >findings.txt
    exits 0 "$bin/streamscope" predict "$root/docs/rules/priority.scn" --json -o trace.csv --plot trace.svg
    cp ../stdout predicted.json
    exits 0 "$bin/streamscope" explain trace.csv --to 1.5ms --perfetto perfetto.json
    cp ../stdout explained.txt
    cd ..
}
LC_ALL=C everything points
export LOCPATH=$scratch
LC_ALL=comma everything commas
holds diff -r points commas
holds grep -qE '[0-9]\.[0-9]+ µs' commas/findings.txt
