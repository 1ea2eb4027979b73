# shellcheck shell=bash disable=SC2154 # run.sh shares its variables with the parts
# Times whole commands that need no GPU, at one size and at ten times that.

families=(queues copies grids mixed crowded)
growth=12 # for ten times the operations, as n log n would grow

# judged METRIC SAMPLES [OPTION...] --target TARGET: small sizes have no target.
judged() {
    if $small; then row "${@:1:$#-2}"; else row "$@"; fi
}

# timed METRIC NAME ARGUMENT...: runs streamscope, and adds to the samples NAME.time and NAME.memory.
timed() {
    quietly "$1" "$build/tests/stopwatch" "$build/bin/streamscope" "${@:3}" \
        3>>"$scratch/$2.time" 4>>"$scratch/$2.memory"
}

# time_family COMMAND FAMILY SIZE TENFOLD_SIZE: the two sizes take turns.
time_family() {
    local steps round type=csv
    [ "$1" != predict ] || type=scn
    for steps in "$3" "$4"; do
        quietly "$1 $2" "$build/tests/generate" "$2" --steps "$steps" || return
        mv "$scratch/stdout" "$scratch/$steps.scn"
        [ $type = scn ] || quietly "$1 $2" "$build/bin/streamscope" predict "$scratch/$steps.scn" \
            -o "$scratch/$steps.csv" || return
    done
    for ((round = 0; round < rounds; round++)); do
        timed "$1 $2" "$1-$2-1x" "$1" "$scratch/$3.$type" || return
        timed "$1 $2" "$1-$2-10x" "$1" "$scratch/$4.$type" || return
    done
}

# time_command COMMAND: predict has its target at the smaller size, and explain at the larger.
time_command() {
    local family metric samples once=100,000 tenfold=1,000,000
    if $small; then once=1,000 tenfold=10,000; fi
    for family in "${families[@]}"; do
        time_family "$1" "$family" "${once//,/}" "${tenfold//,/}" || continue
        metric="$1 $family" samples=$scratch/$1-$family
        if [ "$1" = predict ]; then
            judged "$metric, $once operations" "$samples-1x.time" --target 1s
        else
            judged "$metric, $tenfold operations" "$samples-10x.time" --target 3s
            judged "$metric, memory" "$samples-10x.memory" --largest --target 400MB
        fi
        judged "$metric, 10× against 1×" "$samples-10x.time" --over "$samples-1x.time" --target $growth
    done
}

# Random calls do not fold into loops, so these give the longest scenarios.
part_scenario() {
    local family round metric steps=1,000,000
    if $small; then steps=10,000; fi
    for family in queues crowded; do
        metric="scenario $family"
        quietly "$metric" "$build/tests/generate" "$family" --steps "${steps//,/}" &&
            mv "$scratch/stdout" "$scratch/random.scn" &&
            quietly "$metric" "$build/bin/streamscope" predict "$scratch/random.scn" -o "$scratch/random.csv" || return
        for ((round = 0; round < rounds; round++)); do
            timed "$metric" "scenario-$family" scenario "$scratch/random.csv" || return
        done
        judged "$metric, $steps operations" "$scratch/scenario-$family.time" --target 5s
        judged "$metric, memory" "$scratch/scenario-$family.memory" --largest --target 600MB
    done
}

part_report() {
    local round metric="report, a whole sweep" folder=$scratch/drawn
    have gnuplot || skipped "$metric" "it needs gnuplot" || return
    mkdir "$folder"
    if $small; then
        cp -R "$root"/results/h100/{machine.csv,kernel_duration} "$folder"
    else
        cp -R "$root"/results/h100/. "$folder"
    fi
    for ((round = 0; round < rounds; round++)); do
        timed "$metric" report report "$folder" || return
    done
    judged "$metric" "$scratch/report.time" --target 6s
    echo "$(wc -c <"$folder/report.html")B" >"$scratch/report.size"
    judged "report, the page's size" "$scratch/report.size" --target 3MB
}

# make_trace METRIC SIZE OPERATORS: also keeps its size, and the metrics that it must give.
make_trace() {
    quietly "$1" "$build/tests/pytorch_trace" "$scratch/trace.json" "$2" "$3" || return
    mv "$scratch/stdout" "$scratch/expected"
    echo "$(wc -c <"$scratch/trace.json")B" >"$scratch/trace.size"
}

# can_import METRIC FILE PACKAGE
can_import() {
    "$build/bin/streamscope" explain "$2" 2>&1 | grep -q 'built without' || return 0
    skipped "$1" "it needs a build with $3"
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
    judged "$1" "$scratch/trace.size" --over "$scratch/import.time" --target 100MB/s
    row "the same, memory" "$scratch/import.memory" --largest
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
