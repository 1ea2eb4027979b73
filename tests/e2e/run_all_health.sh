#!/usr/bin/env bash
# A sweep's output fits one screen, and --fail-on-warning fails it, or stops it on a busy GPU.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"
# shellcheck source=tests/faults/stand_ins.sh
. "$root/tests/faults/stand_ins.sh"

experiment first
experiment second
two=("$sweep" --only "first,second")

exits 0 "${two[@]}" --fail-on-warning --out healthy
has stdout "Health: fine"
lacks stdout "Kernels of 1 µs do not overlap."
exits 0 "${two[@]}" --verbose --out verbose
has stdout "Kernels of 1 µs do not overlap."

# A fault that is no other work is measured to the end, and --resume would not help.
exits 0 env CUDA_DEVICE_MAX_CONNECTIONS=1 "${two[@]}" --out warned
has stdout "Health: 1 warning"
exits 1 env CUDA_DEVICE_MAX_CONNECTIONS=1 "${two[@]}" --fail-on-warning --out failed
holds [ -e failed/second/about.csv ]
lacks stdout --resume

exits 0 env DISTURB=1 "${two[@]}" --out disturbed
holds [ "$(grep -c 'Inconclusive. Disturbed' stdout)" -eq 1 ]
rm calls
exits 1 env DISTURB=1 "${two[@]}" --fail-on-warning --out stopped
has stdout "--fail-on-warning stops here"
has stdout "--resume"
holds [ "$(wc -l <calls)" -eq 1 ]
has stopped/report.html "second gave no result"
exits 0 "$sweep" --resume stopped --fail-on-warning

# NVML shows another process before anything is measured.
echo other_gpu_processes,1 >>"$STORED/machine.csv"
rm calls
exits 1 "${two[@]}" --fail-on-warning --out shared
has stdout "Other processes on this GPU: 1"
holds [ ! -e calls ]
exits 0 "$bin/streamscope" report --json shared
json_is stdout health warning
sed -i '$d' "$STORED/machine.csv"
exits 0 "$sweep" --resume shared --fail-on-warning

# A whole sweep, with the recorded results in place of the programs.
rm home/experiments/*
export STORED=$root/results/h100
for name in $(experiments) catalogue; do
    [ "$name" = catalogue ] || touch "home/experiments/$name.cu"
    # shellcheck disable=SC2016 # the stand-in expands its own words
    program "programs/$name" 'cp -R "$STORED/${0##*/}" "${*: -1}" && chmod -R u+w "${*: -1}"'
done
exits 0 "$sweep" --fail-on-warning --out whole
has stdout "did not reproduce"
holds [ "$(wc -l <stdout)" -le 49 ] # a checkout also says where it builds
grep -vF -e "${scratch##*.}" stdout >without_paths
holds [ "$(LC_ALL=C.UTF-8 wc -L <without_paths)" -le 100 ]
