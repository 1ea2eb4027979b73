# shellcheck shell=bash
# What the tests of the importers share. tests/data/import has one small run in each format.
# shellcheck source=tests/check.sh
. "$(dirname "${BASH_SOURCE[0]}")/../check.sh"

# shellcheck disable=SC2034 # the tests use it
data=$root/tests/data/import

# has_the_metrics: of that run, in the JSON in stdout.
has_the_metrics() {
    json_is stdout 'devices.*.device' 1
    json_is stdout devices.0.span_ns 2004199
    json_is stdout devices.0.busy_ns 2001202
    json_is stdout devices.0.overlap_ns 100000
    json_is stdout devices.0.peak_concurrency 2
}

# need_reader FILE
need_reader() {
    "$bin/streamscope" explain "$1" >stdout 2>stderr || true
    if grep -q 'built without' stderr; then
        has stderr "Install the package"
        skip "$(cat stderr)"
    fi
}

# imports FILE [OPTION...]: leaves the JSON in stdout, and the trace in out.csv.
imports() {
    exits 0 "$bin/streamscope" explain --json -o out.csv "$@"
    json_is stdout source imported
    lacks stdout secret
    lacks out.csv secret
}

# is_the_run FILE
is_the_run() {
    imports "$1"
    has_the_metrics
    has out.csv ',kernel,"void demo::scale<float, (int)4>(float *, int)",13,'
    has out.csv ',8,128,32,3000,'
    has out.csv ',4194000,d2h,pinned,'
}

# refuses FILE WORDS
refuses() {
    exits 2 "$bin/streamscope" explain "$1"
    has stderr "$2"
    holds [ ! -s stdout ]
}
