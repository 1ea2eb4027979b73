# shellcheck shell=bash disable=SC2154 # run.sh shares its variables with the parts
# What a sweep says about the instrument, and how long it took. The catalogue does not count.

first_three=(launch_order kernel_duration grid_saturation)

# value_of KEY FILE
value_of() {
    sed -n "s/\r\$//; s/^$1,//p" "$2" 2>/dev/null
}

machine_of() {
    local file=$1/machine.csv
    echo "$(value_of gpu "$file"), $(value_of cpu "$file"), $(value_of cpu_cores "$file") cores, $(value_of date "$file")"
}

# check_sweep OPTION FOLDER QUICK
check_sweep() {
    local name
    [ -f "$2/machine.csv" ] || die 2 "$1: $2 is not a sweep, since it has no machine.csv"
    for name in $(experiment_names); do
        [ ! -e "$2/$name" ] || grep -qx "quick,$3" "$2/$name/about.csv" ||
            die 2 "$1: $2/$name/about.csv does not say 'quick,$3'"
    done
}

# run_sweep METRIC FOLDER [OPTION]: an experiment that fails does not stop the others.
run_sweep() {
    local name
    if [ -n "$no_gpu" ]; then
        skipped "$1" "$no_gpu"
        return 1
    fi
    for name in $(experiment_names); do
        quietly "$1: $name" "$built/bin/$name" "${@:3}" --out "$2" || true
    done
}

# sweep_has METRIC FOLDER EXPERIMENT...: a metric of fewer experiments would flatter.
sweep_has() {
    local name
    for name in "${@:3}"; do
        if [ ! -e "$2/$name" ]; then
            skipped "$1" "the sweep lacks $name"
            return 1
        fi
    done
}

# control_row METRIC FOLDER CONTROL UNIT TARGET EXPERIMENT...
control_row() {
    local name
    sweep_has "$1" "$2" "${@:6}" || return
    for name in "${@:6}"; do
        sed -n "s/^$3,control,[^,]*,\([^,]*\),.*/\1$4/p" "$2/$name/findings.csv"
    done >"$scratch/samples"
    row "$1" "$scratch/samples" --take largest --at-most "$5"
}

# time_row METRIC FOLDER TARGET EXPERIMENT...
time_row() {
    local name
    sweep_has "$1" "$2" "${@:4}" || return
    for name in "${@:4}"; do
        echo "$(value_of duration_s "$2/$name/about.csv")s"
    done >"$scratch/samples"
    row "$1" "$scratch/samples" --take sum --at-most "$3"
}

part_sweep() {
    local folder=${sweep:-$scratch/sweep} all
    read -r -a all <<<"$(experiment_names | xargs)"
    [ -n "$sweep" ] || run_sweep "the sweep" "$folder" || return
    control_row "a timestamped launch against a bare one" "$folder" probe-cost "" 1.05 kernel_duration
    control_row "clock alignment (±), worst of all timelines" "$folder" clocks-agree ns 1us "${all[@]}"
    time_row "the first three experiments" "$folder" 15s "${first_three[@]}"
    time_row "all experiments" "$folder" 60s "${all[@]}"
}

part_quick() {
    local folder=${quick_sweep:-$scratch/quick} metric="all experiments, quick" all
    read -r -a all <<<"$(experiment_names | xargs)"
    [ -n "$quick_sweep" ] || run_sweep "$metric" "$folder" --quick || return
    time_row "$metric" "$folder" 25s "${all[@]}"
}
