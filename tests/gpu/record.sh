#!/usr/bin/env bash
# `streamscope record` on real programs: known faults, and every way to end.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gpu
[ -e "$bin/../lib/libstreamscope_record.so" ] || skip "built without CUPTI"
launches=$bin/../tests/launches

# kernels_in TRACE COUNT
kernels_in() {
    holds [ "$(grep -c '^[0-9]*,kernel,' "$1")" -eq "$2" ]
}

# main_cause_is CAUSE: the JSON comes last on stderr, after the program's own words and any warnings.
main_cause_is() {
    sed -n '/^{/,$p' stderr >recorded.json
    json_is recorded.json devices.0.main_cause "$1"
}

# place_has TEXT: the costliest place of that cause.
place_has() {
    json_values recorded.json devices.0.causes.0.where.0.name >place
    has place "$1"
}

exits 0 "$bin/streamscope" record -o all.csv -- "$launches"
holds grep -qx '[0-9][0-9]*' stdout
holds [ "$(wc -l <stdout)" -eq 1 ]
has stderr "launches: measured on"
kernels_in all.csv 40200
has all.csv "work(float*, int)"
lacks all.csv "# warning"

exits 0 "$bin/streamscope" record -o - -- "$launches" reset
kernels_in stdout 200
mv stdout reset.csv
exits 0 "$bin/streamscope" explain reset.csv
exits 0 "$bin/streamscope" record -o fork.csv -- "$launches" fork
kernels_in fork.csv 400
exits 0 "$bin/streamscope" record -o unfinished.csv -- "$launches" unfinished
[ "$(grep -c '^[0-9]*,kernel,' unfinished.csv)" -eq 201 ] || has stderr "were left out (1)"
exits 137 "$bin/streamscope" record -o crash.csv -- "$launches" crash
kernels_in crash.csv 200
has stderr "1 of 1 processes did not flush"
exits 137 "$bin/streamscope" record -o hang.csv -- "$launches" hang
holds [ "$(grep -c '^[0-9]*,kernel,' hang.csv)" -ge 200 ]

"$bin/streamscope" record -o stopped.csv -- "$launches" wait >stdout 2>stderr &
until [ -s stdout ] || ! kill -0 $!; do sleep 0.1; done
sleep 0.5
kill -TERM $!
wait $! && fail "a program that was stopped succeeded"
kernels_in stopped.csv 200

exits 0 "$bin/streamscope" record -o controls.csv -- "$bin/../tests/controls"
mv stdout used
kernel_has() { holds grep -q "^[0-9]*,kernel,.*,profiler,$1" controls.csv; }
for mode in cooperative clustered dependent; do
    if grep -q "$mode" used; then kernel_has "$mode,"; fi
done
if grep -q green used; then kernel_has ",$(sed -n 's/green //p' used)"; fi
holds grep -q '^[0-9]*,call,cuStreamWaitValue32,[0-9]' controls.csv
lacks controls.csv "# warning"

grep -q '^compute_capability,9\.0' machine.csv || exit 0 # the examples are sized for Hopper
for source in "$root"/examples/*.cu; do
    cause=$(basename "$source" .cu)
    exits 0 "$bin/streamscope" record --json -- "$bin/../examples/$cause"
    holds [ "$(<stdout)" = "done" ]
    main_cause_is "$cause"
    [ "$cause" = none ] || place_has "$cause.cu("
done

# CUPTI_LIBRARIES may list other releases' libcupti.so, each of which a program then brings along.
for cupti in "" ${CUPTI_LIBRARIES:-}; do
    exits 0 "$bin/streamscope" record --json -- env LD_PRELOAD="$cupti" "$bin/../examples/event-wait"
    main_cause_is event-wait
    json_is recorded.json devices.0.causes.0.proved true
    place_has "cudaStreamWaitEvent in event-wait.cu(10): main"
done

python3 -c 'import torch' 2>/dev/null || exit 0
for source in "$root"/examples/pytorch/*.py; do
    exits 0 "$bin/streamscope" record --json -- python3 "$source"
    main_cause_is "$(basename "$source" .py)"
    place_has "$(basename "$source")("
done
cat >steps.py <<'END'
import time, torch
x = torch.ones(9, device="cuda")
for step in range(20):
    with torch.cuda.nvtx.range(f"step {step}"):
        with torch.cuda.nvtx.range("load"):
            time.sleep(0.01)
        x += 1
END
exits 0 "$bin/streamscope" record --json -o steps.csv -- python3 steps.py
main_cause_is host-work
json_is recorded.json devices.0.window.chosen_by annotations
place_has "steps.py(6): <module>, range 'load'"
exits 0 "$bin/streamscope" record -o clash.csv -- python3 -c '
import torch
x = torch.ones(9, device="cuda")
with torch.profiler.profile():
    x += 1
torch.cuda.synchronize()'
[ "$(grep -c '^[0-9]*,kernel,' clash.csv)" -eq 2 ] || has stderr "took CUPTI over"
