# shellcheck shell=bash disable=SC2154 # run.sh shares its variables with the parts
# Times whole commands that need no GPU, at one size and at ten times that.

families=(queues copies grids mixed crowded)
growth=12 # for ten times the operations, as n log n would grow

# judged METRIC SAMPLES [OPTION...] --at-most|--at-least TARGET: small sizes have no target.
judged() {
    if $small; then row "${@:1:$#-2}"; else row "$@"; fi
}

# timed METRIC NAME ARGUMENT...: runs streamscope, and adds to the samples NAME.time and NAME.memory.
timed() {
    quietly "$1" "$built/tests/stopwatch" "$scratch/$2.time" "$scratch/$2.memory" \
        "$built/bin/streamscope" "${@:3}"
}

# time_family COMMAND FAMILY: the two sizes take turns.
time_family() {
    local steps round sizes=(100000 1000000) type=csv
    if $small; then sizes=(1000 10000); fi
    [ "$1" != predict ] || type=scn
    for steps in "${sizes[@]}"; do
        quietly "$1 $2" "$built/tests/generate" "$2" --steps "$steps" || return
        mv "$scratch/stdout" "$scratch/$steps.scn"
        [ $type = scn ] || quietly "$1 $2" "$built/bin/streamscope" predict "$scratch/$steps.scn" \
            -o "$scratch/$steps.csv" || return
    done
    for ((round = 0; round < rounds; round++)); do
        timed "$1 $2" "$1-$2-1x" "$1" "$scratch/${sizes[0]}.$type" || return
        timed "$1 $2" "$1-$2-10x" "$1" "$scratch/${sizes[1]}.$type" || return
    done
}

part_predict() {
    local family samples size=100,000
    if $small; then size=1,000; fi
    for family in "${families[@]}"; do
        time_family predict "$family" || continue
        samples=$scratch/predict-$family
        judged "predict $family, $size operations" "$samples-1x.time" --at-most 1s
        judged "predict $family, 10× against 1×" "$samples-10x.time" --over "$samples-1x.time" --at-most $growth
    done
}

part_explain() {
    local family samples size=1,000,000
    if $small; then size=10,000; fi
    for family in "${families[@]}"; do
        time_family explain "$family" || continue
        samples=$scratch/explain-$family
        judged "explain $family, $size operations" "$samples-10x.time" --at-most 3s
        judged "explain $family, memory" "$samples-10x.memory" --take largest --at-most 400MB
        judged "explain $family, 10× against 1×" "$samples-10x.time" --over "$samples-1x.time" --at-most $growth
    done
}

# make_trace METRIC SIZE OPERATORS: also keeps its size, and the metrics that it must give.
make_trace() {
    quietly "$1" "$built/tests/pytorch_trace" "$scratch/trace.json" "$2" "$3" || return
    mv "$scratch/stdout" "$scratch/expected"
    echo "$(wc -c <"$scratch/trace.json")B" >"$scratch/trace.size"
}

# can_import METRIC FILE PACKAGE
can_import() {
    "$built/bin/streamscope" explain "$2" 2>&1 | grep -q 'built without' || return 0
    skipped "$1" "it needs a build with $3"
    return 1
}

# json_members FILE: each "key":number on a line, however the file is spaced.
json_members() {
    tr -d '[:space:]' <"$1" | tr ',{}' '[\n*]'
}

# time_import METRIC FILE
time_import() {
    local round
    rm -f "$scratch/import.time" "$scratch/import.memory"
    for ((round = 0; round < rounds; round++)); do
        timed "$1" import explain --json "$2" || return
        ! json_members "$scratch/expected" | grep -qvxFf <(json_members "$scratch/stdout") ||
            failed "$1" "the trace's metrics are wrong" || return
    done
    judged "$1" "$scratch/trace.size" --over "$scratch/import.time" --at-least 100MB/s
    row "the same, memory" "$scratch/import.memory" --take largest
}

# import_row SIZE OPERATORS
import_row() {
    local metric="import $1, $2 operators per kernel"
    make_trace "$metric" "${1/ /}" "$2" && time_import "$metric" "$scratch/trace.json"
}

part_import() {
    local once="100 MB" tenfold="1 GB"
    if $small; then once="1 MB" tenfold="10 MB"; fi
    make_trace import 1MB 0 && can_import import "$scratch/trace.json" yajl || return
    import_row "$once" 4
    import_row "$tenfold" 0
    import_row "$tenfold" 40
    import_row "$tenfold" 4 || return
    local metric="import $tenfold, 4 operators per kernel, gzipped"
    echo | gzip >"$scratch/empty.gz"
    can_import "$metric" "$scratch/empty.gz" zlib && quietly "$metric" gzip "$scratch/trace.json" &&
        time_import "$metric" "$scratch/trace.json.gz"
}
