#!/usr/bin/env bash
# A whole sweep that version 0.1.0 stored still reports, and its profile still predicts.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
unpack released-h200

exits 0 "$bin/streamscope" report --no-plots released-h200
has stdout "143 confirmed, 4 not seen."
has stdout "Measured on NVIDIA H200."
holds [ "$(grep -c '<p class="question">' released-h200/report.html)" -eq 14 ]
holds [ "$(grep -c '<h3 class="behaviour"' released-h200/report.html)" -eq 20 ]
holds grep -q 'catalogue-short-kernels.*>reproduced and not cured<' released-h200/report.html
has released-h200/report.html '<h2 id="data-sheet">'

exits 0 "$bin/streamscope" predict "$root/docs/rules/queue-order.scn" --gpu released-h200 --json
json_is stdout gpu "NVIDIA H200"
json_is stdout 'devices.*.span_ns' 602232
exits 0 "$bin/catalogue" --gpu released-h200
lacks stderr Skipped

need_gnuplot
exits 0 "$bin/streamscope" report released-h200
holds [ "$(grep -c '^<img ' released-h200/report.html)" -eq "$(cat released-h200/*/plots.csv | grep -vc '^name,script,')" ]
