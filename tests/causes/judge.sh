#!/usr/bin/env bash
# Prints a table of the pairs in DIR. Fails unless each broken case has its cause, and the fixed one
# lacks it and is shorter.
set -eu
[ $# -eq 2 ] || { echo "usage: judge.sh STREAMSCOPE DIR" >&2 && exit 2; }
streamscope=$1 status=0

cause_and_span() {
    "$streamscope" explain "$1" --json |
        python3 -c 'import json, sys; gpu = json.load(sys.stdin)["devices"][0]; print(gpu["main_cause"], gpu["span_ns"])'
}

span() {
    "$streamscope" explain "$1" | sed -n 's/^span \([^,]*\),.*/\1/p'
}

echo "| scenario | broken: span | main cause | fixed: span | main cause |"
echo "| --- | --- | --- | --- | --- |"
for broken in "$2"/*-broken.csv; do
    cause=$(basename "$broken" -broken.csv)
    fixed=$2/$cause-fixed.csv
    read -r before before_ns < <(cause_and_span "$broken")
    read -r after after_ns < <(cause_and_span "$fixed")
    echo "| [$cause](causes/$cause.scn) | $(span "$broken") | \`$before\` | $(span "$fixed") | \`$after\` |"
    [ "$before" = "$cause" ] && [ "$after" != "$cause" ] && [ "$after_ns" -lt "$before_ns" ] || status=1
done
exit $status
