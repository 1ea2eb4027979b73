#!/usr/bin/env bash
# Prints a table of the pairs in DIR. Fails unless each broken case has its cause, and the fixed one
# lacks it and is shorter.
set -eu
[ $# -eq 2 ] || { echo "usage: judge.sh STREAMSCOPE DIR" >&2 && exit 2; }
streamscope=$1 status=0

field() {
    "$streamscope" explain "$1" --json | python3 -c "import json, sys; print(json.load(sys.stdin)['devices'][0]['$2'])"
}

span() {
    "$streamscope" explain "$1" | sed -n 's/^span \([^,]*\),.*/\1/p'
}

echo "| scenario | broken: span | main cause | fixed: span | main cause |"
echo "| --- | --- | --- | --- | --- |"
for broken in "$2"/*-broken.csv; do
    cause=$(basename "$broken" -broken.csv)
    fixed=$2/$cause-fixed.csv
    before=$(field "$broken" main_cause) after=$(field "$fixed" main_cause)
    echo "| [$cause](causes/$cause.scn) | $(span "$broken") | \`$before\` | $(span "$fixed") | \`$after\` |"
    [ "$before" = "$cause" ] && [ "$after" != "$cause" ] &&
        [ "$(field "$fixed" span_ns)" -lt "$(field "$broken" span_ns)" ] || status=1
done
exit $status
