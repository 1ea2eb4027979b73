# shellcheck shell=bash disable=SC2034,SC2154 # run.sh shares its variables with the parts
# The table. A part collects samples in files, one per line with its unit, and table_row.c makes rows
# of them. Each row is printed as soon as it is known.

table_status=0

table_heading() {
    echo "| metric | measured | target | verdict |"
    echo "| --- | --- | --- | --- |"
}

# row METRIC SAMPLES [OPTION_OF_TABLE_ROW...]
row() {
    local status=0
    "$built/tests/table_row" "$1" --samples "${@:2}" || status=$?
    [ "$status" -le 1 ] || failed "$1" "its samples give no metric"
    [ "$status" -eq 0 ] || table_status=1
}

# skipped METRIC WHY
skipped() {
    echo "| $1 | | | skipped: $2 |"
}

# failed METRIC WHY: always fails, so that a part can return with it.
failed() {
    echo "| $1 | | | FAILED: $2 |"
    table_status=1
    return 1
}

# quietly METRIC COMMAND...: keeps its output in $scratch/stdout, and shows its messages only if
# it fails.
quietly() {
    "${@:2}" >"$scratch/stdout" 2>"$scratch/stderr" && return
    local status=$?
    tail -n 10 "$scratch/stderr" >&2
    failed "$1" "a command exited with status $status"
}
