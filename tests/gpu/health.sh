#!/usr/bin/env bash
# An idle GPU gives no health warning, and each fault that needs no privilege gives its own.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"
need_gpu
if grep -q '^mps,yes' machine.csv; then skip "under MPS, processes do not take turns"; fi
make_home home "$bin"
ln -s "$root/experiments" home
PATH=$(path_without gnuplot)
sweep=("$scratch/home/run_all.sh" --quick --fail-on-warning --only)

# warns FOLDER WORDS
warns() {
    exits 0 "$bin/streamscope" report --json "$1"
    json_is stdout health warning
    has stdout "$2"
}

exits 0 "${sweep[@]}" stream_priority,copy_overlap --out idle
has stdout "Health: fine"

exits 1 env CUDA_DEVICE_MAX_CONNECTIONS=1 "${sweep[@]}" stream_priority --out one-queue
warns one-queue "CUDA_DEVICE_MAX_CONNECTIONS=1"

exits 1 env CUDA_LAUNCH_BLOCKING=1 "${sweep[@]}" stream_priority --out blocking
warns blocking "CUDA_LAUNCH_BLOCKING is set"

: >ready
"$bin/../tests/other_process" >ready &
other=$!
trap 'kill $other 2>/dev/null || true; rm -rf "$scratch"' EXIT
eventually [ -s ready ]
exits 1 "${sweep[@]}" stream_priority,graph_launch --out busy
has stdout "--fail-on-warning stops here"
has busy/failures.csv "it has not run"
warns busy "Other processes: "
