#!/usr/bin/env bash
# Names from another program's trace stay text in every output.
# shellcheck source=tests/import/check.sh
. "$(dirname "$0")/../import/check.sh"

need_reader "$data/run.json"
need_gnuplot

# shellcheck disable=SC2016 # nothing may expand them
for name in '=1+`touch ran`$(touch ran)' '\\"; system(\\"touch ran\\") #' '<script>\&amp;<\/text>]]>' \
    'a\\u001b[2J\\u202e\\u0000\\n\\ud800 \xED\xA0\x80\xE0\x80\xAF\xFF'; do
    LC_ALL=C sed -E "s/\"(sum|NVIDIA H200|cudaStreamSynchronize)\"/\"$name\"/" "$data/run.json" >named.json
    imports named.json --plot plot.svg --perfetto perfetto.json --chain
    has_the_metrics
    mv stdout answer.json
    exits 0 "$bin/streamscope" explain out.csv --chain
    holds [ ! -e ran ]
    lacks out.csv ',=1+'
    lacks plot.svg '<script'
    for file in stdout answer.json perfetto.json plot.svg; do
        lacks "$file" $'\033'
        lacks "$file" $'\xE2\x80\xAE'
    done
    for file in stdout answer.json perfetto.json plot.svg out.csv; do
        holds iconv -f UTF-8 -t UTF-16 -o converted "$file"
    done
    if command -v xmllint >/dev/null; then holds xmllint --noout --nonet plot.svg; fi
    refuses answer.json 'no list "traceEvents"' # which it says only of valid JSON
    refuses perfetto.json 'has no kernel'
done
