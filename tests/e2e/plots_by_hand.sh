#!/usr/bin/env bash
# The gnuplot scripts, run as their opening comments say, on the programs' own files.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot
sweep=$(printf '%s\n' "$root"/results/h[0-9]00 | tail -n 1)

draw() {
    local script=$1
    shift
    exits 0 gnuplot -c "$root/plots/$script.gp" picture.png "$@"
    holds [ "$(head -c 4 picture.png | tail -c 3)" = PNG ]
    exits 0 gnuplot -c "$root/plots/$script.gp" picture.svg "$@"
    holds [ ! -s stderr ]
    has picture.svg "Measured on NVIDIA H"
}

draw timeline "$sweep"/launch_order/traces/streams-8-32-{depth,breadth}-first.csv
has picture.svg "stream 32"
has picture.svg "breadth-first with 8 hardware queues"
draw blocks "$sweep/grid_saturation/traces/half-waves-5.blocks.csv"
has picture.svg "stream 2"
draw curves "$sweep/launch_order/summary.csv" "sweep=streams x=streams y=span_ns by=order panel=connections log=xy"
has picture.svg "connections: 32"
has picture.svg "depth-first"
draw bars "$sweep/launch_overhead/summary.csv" "sweep=variants row=variant y=busy_ns+gpu_gaps_ns"
has picture.svg "one fused kernel"
has picture.svg "GPU gaps"
draw matrix "$sweep/implicit_sync/summary.csv" "call=cudaDeviceSynchronize row=call column=streams y=host_blocked"
holds [ "$(grep -c '>yes<' picture.svg)" -eq 3 ]
lacks picture.svg ">no<"
draw matrix "$sweep/implicit_sync/summary.csv" "row=call column=streams y=host_blocked" "It waited?" "" Title "A note."
has picture.svg ">It waited?<"
has picture.svg ">A note.<"
# Every other curve's line is dashed, if it has one.
overlap=("$sweep/grid_saturation/summary.csv" "sweep=timed x=waves y=resolved_overlap_ns by=shape")
draw curves "${overlap[@]}"
has picture.svg stroke-dasharray
draw curves "${overlap[0]}" "${overlap[1]} lines=no"
lacks picture.svg stroke-dasharray
draw curves "$sweep/graph_launch/summary.csv" "form=streams x=kernels y=build_ns"
has picture.svg "no case gave a value"

exits 1 gnuplot -c "$root/plots/curves.gp" picture.svg "$sweep/launch_order/summary.csv" "sweep=none x=streams y=span_ns"
has stderr "no row of the summary matches"
cp "$sweep/launch_order/traces/stored.csv" precious.csv
exits 1 gnuplot -c "$root/plots/timeline.gp" precious.csv precious.csv
has stderr "must end in .svg or .png"
holds cmp precious.csv "$sweep/launch_order/traces/stored.csv"
exits 1 gnuplot -c "$root/plots/blocks.gp" picture.svg precious.csv
has stderr "is not a streamscope-blocks file"
exits 1 gnuplot -c "$root/plots/timeline.gp"
has stderr "usage:"

# A prediction does not pass as a measurement, alone or beside one.
sed 's/^# source: measured/# source: predicted/' "$sweep/launch_order/traces/stored.csv" >predicted.csv
exits 0 gnuplot -c "$root/plots/timeline.gp" picture.svg predicted.csv
has picture.svg "PREDICTED for"
lacks picture.svg "Measured"
exits 0 gnuplot -c "$root/plots/timeline.gp" picture.svg predicted.csv "$sweep/launch_order/traces/stored.csv"
has picture.svg "PREDICTED for"
has picture.svg "Measured on"
