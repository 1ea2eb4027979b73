#!/usr/bin/env bash
# The health rules and the answer of `streamscope report`, on real sweeps and on altered copies.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
unpack compare
unpack released-h200
unpack format-1
report() { "$bin/streamscope" report "$@"; }

# fresh [GPU]: the recorded H100 without its traces, as another model if one is named.
mkdir original
tar -cf - -C "$root/results/h100" --exclude=traces --exclude=samples.csv . | tar -xf - -C original
chmod -R u+w original
fresh() {
    rm -rf sweep
    cp -R original sweep
    [ $# -eq 0 ] || sed -i "s/^gpu,.*/gpu,$1/" sweep/machine.csv sweep/*/about.csv
}

# machine KEY=VALUE..., fact KEY VALUE, finding ID VALUE
machine() {
    local pair
    for pair in "$@"; do
        sed -i "/^${pair%%=*},/d" sweep/machine.csv
        echo "${pair%%=*},${pair#*=}" >>sweep/machine.csv
    done
}
fact() { sed -i "s/^$1,[^,]*,/$1,$2,/" sweep/*/facts.csv; }
finding() { sed -Ei "s/^($1,[^,]*,[^,]*),[^,]*,/\1,$2,/" sweep/*/findings.csv; }

# is HEALTH [WORDS...]: there is one warning for each, in this order.
is() {
    local health=$1 line
    shift
    exits "$([ "$health" = ok ] && echo 0 || echo 1)" report --json --fail-on-warning "${folder:-sweep}"
    has stdout "\"health\": \"$health\""
    holds [ "$(grep -c '^    "' stdout)" -eq $# ]
    while read -r line; do
        [[ $line == *"$1"* ]] || fail "'$line' lacks '$1'"
        shift
    done < <(grep '^    "' stdout)
}

# says WORDS...: in the text, which must leave room for a sweep's progress on one screen.
says() {
    local words
    exits 0 report --no-plots sweep
    holds [ "$(wc -l <stdout)" -le 32 ]
    holds [ "$(LC_ALL=C.UTF-8 wc -L <stdout)" -le 100 ]
    tr -s ' \n' ' ' <stdout >said
    for words in "$@"; do has said "$words"; done
}

# Real sweeps. Five of the healthy ones are of one GPU.
for folder in "$root"/results/h[0-9]00 released-h200 format-1 compare/healthy-*; do is ok; done
folder=compare/one-connection is warning "Settings: CUDA_DEVICE_MAX_CONNECTIONS=1 leaves kernels 1 of"
folder=compare/second-process is warning "Other processes: 1 had the GPU open" \
    "another process took 53%" "launch_overhead, stream_priority, catalogue gave no result"
unset folder

fresh
exits 0 report --json sweep
holds [ "$(python3 "$root/tests/json_values.py" stdout | grep -v length)" = health=ok ]
holds [ ! -e sweep/report.html ]
says "Health: fine" "A kernel must last" "Up to 8 streams" "Launch order matters" "over 50% of the GPU" \
    "Overlap speeds up arithmetic" "in chunks" "did not reproduce"
has sweep/report.html "Recorded H100"
lacks sweep/report.html "Recorded H200"
lacks sweep/report.html "Other measurements"

# The GPU, against its own limits: no recording has this name.
unknown() { fresh "NVIDIA X900"; }
unknown && is ok
says "FP32 at"
has sweep/report.html "Recorded H200"
for reason in heat "by the power limit" "by a power brake" "by a clock setting and heat"; do
    unknown && machine "throttled=$reason" && is warning "GPU: Throttled under load (${reason#by })"
done
unknown && machine "throttled=by a clock setting" sm_clock_mhz=1755 && is ok
unknown && machine sm_clock_mhz=1200 && is warning "GPU: The SM clock was 1200 of 1980 MHz"
unknown && machine max_sm_clock_mhz=6000 sm_clock_mhz=6000 && is warning "of 6000 MHz under full load"
unknown && machine memory_clock_mhz=1593 && is warning "GPU: The memory clock was 1593 of 2619"
unknown && finding dram-near-limit 0.31 && is warning "DRAM at 31% of peak"
machine mig=yes && is ok

# Against the recording.
fresh && fact fp32_per_s 15000000000000 && fact graph_gap_ns 9000 && is warning "GPU: Slower than the recording"
has stdout "FP32 rate 4"
has stdout "gap in a graph"
machine sm_count=66 && is ok

# The link.
unknown && machine pcie_generation=4 && is warning "PCIe link: It ran at Gen4 x16 under load, and its maximum is Gen5 x16"
unknown && machine pcie_width=8 && is warning "Gen5 x8"
unknown && fact d2h_bytes_per_s 12000000000 && is warning "device-to-host copies reached 12.0 GB/s, and Gen5 x16 carries 63"
machine {,max_}pcie_generation=3 && is ok
fresh && fact h2d_bytes_per_s 6000000000 && machine {,max_}pcie_{generation,width}=unknown
is warning "host-to-device copies reached 6.0 GB/s, and"
unknown && fact h2d_bytes_per_s 400000000000 && machine pcie_width=1 && is ok

# The host is not the GPU.
fresh && fact launch_call_ns 25000 && is warning "Host: A launch call takes 25 µs"
fresh && fact launch_call_ns 6000 && is ok
printf "disturbed,yes\nwarning,Disturbed: other work took 40%% of the time of the host's core.\n" >>sweep/api_latency/about.csv
is warning "Host: Disturbed: other work took 40%"

# Settings, and other processes.
fresh && machine CUDA_LAUNCH_BLOCKING=1 && is warning "Settings: CUDA_LAUNCH_BLOCKING is set"
fresh && machine CUDA_LAUNCH_BLOCKING=0 CUDA_DEVICE_MAX_CONNECTIONS=32 && is ok
echo "warning,Kernels ran one at a time: as under a profiler." >>sweep/launch_order/about.csv
is warning "Settings: Kernels ran one at a time"
says "Health: 1 warning"
lacks said "Launch order matters"
fresh && machine CUDA_DEVICE_MAX_COPY_CONNECTIONS=2 && is warning "leaves copies 2 of the usual 8"
fresh && fact hardware_queues 1 && is warning "Streams got 1 of the usual 8"
says "All streams share one hardware queue" "hardware queues 1, not 8"
machine mps=yes other_gpu_processes=1 && is ok
fresh && machine other_gpu_processes=2 && is warning "Other processes: 2 had the GPU open"
fresh && finding alone 0.04 && is warning "Other processes: They took 4%"

# What is ordinary on a laptop, a desktop, a T4 and a Jetson is noted, and no fault.
fresh "NVIDIA GeForce RTX 4060 Laptop GPU"
machine display_watchdog=yes "throttled=by the power limit and heat" sm_clock_mhz=1470 max_sm_clock_mhz=3105 \
    memory_clock_mhz=6001 max_memory_clock_mhz=8001 pcie_generation=3 max_pcie_generation=4 pcie_width=8 \
    other_gpu_processes=1 cpu_governor=powersave copy_engines=1 timer_tick_ns=1024
fact h2d_bytes_per_s 6000000000 && fact d2h_bytes_per_s 6000000000 && fact launch_call_ns 30000 && finding alone 0.03
is ok
says "Health: fine" "no fault on a laptop GPU" "in chunks"
machine sm_clock_mhz=210 && is warning "210 of 3105 MHz"
fresh "NVIDIA GeForce RTX 3090"
machine "throttled=by the power limit" sm_clock_mhz=1650 max_sm_clock_mhz=2100 pcie_width=8 && is ok
machine "throttled=by heat" && is warning "Check its cooling"
fresh "Tesla T4" && machine power_limit_w=70 "throttled=by the power limit" sm_clock_mhz=585 max_sm_clock_mhz=1590 && is ok
fresh Orin && machine integrated=yes pcie_generation=1 && fact h2d_bytes_per_s 1000000 && is ok

# What is missing or damaged. A fault outranks it.
fresh
rm -r sweep/{graph_launch,memory_pools}
is incomplete "graph_launch gave no result: listed in plan.csv" memory_pools
says "Health: incomplete"
exits 1 report --no-plots --fail-on-warning sweep
machine throttled=heat && is warning Throttled graph_launch memory_pools
fresh && sed -i '/^experiments/d' sweep/plan.csv && is incomplete "plan.csv lists no experiments"
fresh && sed -i '/^experiments/s/$/ <b>/' sweep/plan.csv && is incomplete "which is no experiment's name"
fresh && machine "sm_clock_mhz=345 MHz" && is incomplete "sm_clock_mhz is '345 MHz', and must be a whole number"
fresh && echo nonsense >sweep/launch_order/findings.csv
exits 2 report --json sweep
json_is stdout health incomplete

# Everything at once still fits, with the warnings first.
fresh
machine "throttled=<b>heat" sm_clock_mhz=345 memory_clock_mhz=405 pcie_{generation=1,width=4} other_gpu_processes=3 \
    CUDA_LAUNCH_BLOCKING=1 CUDA_DEVICE_MAX_{,COPY_}CONNECTIONS=1
fact h2d_bytes_per_s 100000000 && fact launch_call_ns 50000 && fact dram_per_s 1000 && finding fp32-near-limit 0.1
says "Health: 12 warnings" "Throttled" "Other processes: 3" "--verbose adds"
lacks sweep/report.html "<b>heat"
exits 0 report --no-plots --verbose sweep
has stdout "What differs from the expected"

# The wording follows the numbers.
fresh
for id in many-streams short-kernels one-connection unlike-units copy-hides pipeline; do finding $id 1.02; done
sed -i 's/^oldest-first,finding,confirmed/oldest-first,finding,not seen/' sweep/kernel_interference/findings.csv
says "Launch order hardly matters" "Overlap gains nothing" "only 1.0×" 'Not seen: “Sharing a pipe is not fair'
