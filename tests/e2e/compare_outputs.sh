#!/usr/bin/env bash
# The page and the JSON of `streamscope compare`.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot
unpack compare

# pictures PAGE: writes all its SVG pictures into pictures.svg.
pictures() {
    grep -o 'base64,[^"]*' "$1" | cut -d, -f2 | while read -r code; do
        base64 -d <<<"$code"
    done >pictures.svg
}

mkdir tmp
TMPDIR=$scratch/tmp exits 0 "$bin/streamscope" compare "$root"/results/h{200,100}
holds [ ! -s stderr ]
holds [ "$(tail -n 1 stdout)" = "Page: compare.html" ]
holds rmdir tmp
holds [ "$(grep -c '<img' compare.html)" -eq "$(cat "$root"/results/h200/*/plots.csv | grep -cE '^[^,]*,(curves|bars),')" ]
lacks compare.html "<script"
lacks compare.html "http"
pictures compare.html
has pictures.svg "h200 (baseline)"
has pictures.svg "Measured on NVIDIA H200 and NVIDIA H100"
has pictures.svg "pinned upload"
lacks pictures.svg "no case gave a value"

# Among many, the baseline and the odd one have a colour. A folder's name stays text.
name=$'<b>"`touch hit`",@x\\033\e[1m'
for n in 1 2 3 4 5 6 7; do
    mkdir "gpu$n"
    cp -r "compare/healthy-$((n % 4 + 1))"/{machine.csv,hardware_queues,context_gaps} "gpu$n"
done
mkdir "$name"
cp -r compare/one-connection/{machine.csv,hardware_queues,context_gaps} "$name"
exits 0 "$bin/streamscope" compare gpu? "$name" -o many.html
holds [ ! -s stderr ]
holds [ ! -e hit ]
lacks stdout $'\e'
lacks many.html "<b>"
has many.html "&#60;b&#62;"
pictures many.html
has pictures.svg "6 other sweeps: median and range"
has pictures.svg "touch hit"
lacks pictures.svg "<b>"

mkdir empty
exits 1 "$bin/streamscope" compare --json --no-plots gpu? "$name" empty -o many.html
json_is stdout regression true
json_is stdout page many.html
json_is stdout 'odd_ones.length' 1
# shellcheck disable=SC2016 # the backquotes are the name's own
json_is stdout odd_ones.0 '<b>"`touch hit`",@x\033?[1m'
json_is stdout 'no_result.*.reason' "the folder is empty"
json_is stdout figures.0.id hardware_queues
json_is stdout figures.0.sweeps.7.against_rest.outcome worse
json_is stdout figures.0.sweeps.1.against_baseline.outcome same
json_is stdout figures.0.sweeps.0.against_baseline null
json_has stdout 'machine_differences.*.key' CUDA_DEVICE_MAX_CONNECTIONS
json_has stdout 'summary.*' "empty gave no result: the folder is empty."

# With nothing to compare, JSON still has its lists.
exits 1 "$bin/streamscope" compare --json gpu1 empty -o many.html
json_is stdout compared false
json_is stdout sweeps.length 1
json_is stdout changed_curves.length 0
lacks many.html "Changed curves"

# Only a comparison's own page is replaced, and the answer does not depend on the page.
echo precious >compare.html
exits 2 "$bin/streamscope" compare gpu1 gpu2 -o compare.html
has stderr "is not a comparison's page"
exits 0 "$bin/streamscope" compare gpu1 gpu2
has stdout "No regression."
has stderr "no page was written"
holds [ "$(cat compare.html)" = precious ]
exits 1 "$bin/streamscope" compare gpu1 gpu2 -o nowhere/page.html
has stdout "No regression."
has stderr "cannot write nowhere/page.html"
lacks stdout "Page:"

PATH=$(path_without gnuplot) exits 0 "$bin/streamscope" compare gpu1 gpu2 -o bare.html
has stdout "No regression."
has stderr "gnuplot is not installed"
has bare.html "This page has no plots"
has bare.html "Hardware queues"

# A plot that fails is named, and the rest of the page is written.
mkdir broken
# shellcheck disable=SC2016 # for the stand-in's own shell
printf '#!/bin/sh\n[ "$1" = --version ] || { echo "no such terminal"; exit 1; }\n' >broken/gnuplot
chmod +x broken/gnuplot
PATH=$scratch/broken:$PATH exits 0 "$bin/streamscope" compare gpu1 gpu2 -o bare.html
has stderr "of hardware_queues: gnuplot says: no such terminal"
has bare.html "could not be drawn: gnuplot says: no such terminal"
has bare.html "</html>"

# A stop signal leaves neither a page nor scratch files.
# shellcheck disable=SC2016 # likewise
printf '#!/bin/sh\n[ "$1" = --version ] || kill -TERM "$PPID"\n' >broken/gnuplot
mkdir tmp pages
PATH=$scratch/broken:$PATH TMPDIR=$scratch/tmp exits 1 "$bin/streamscope" compare gpu1 gpu2 -o pages/stopped.html
has stderr "no page was written"
holds rmdir tmp pages
