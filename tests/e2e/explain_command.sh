#!/usr/bin/env bash
# `streamscope explain` as a command: its text, its JSON, its window and what it refuses.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"

explain=("$bin/streamscope" explain)
trace() { printf '%s\n' '# format: streamscope-trace' '# format_version: 1' "$@"; }

printf '%s\n' 'stream a' 'stream b' 'kernel a 1ms' 'sync a' 'kernel b 1ms' >sync.scn
exits 0 "$bin/streamscope" predict sync.scn -o sync.csv --chain
mv stdout predicted
exits 0 "${explain[@]}" sync.csv --chain -o again.csv
holds cmp stdout predicted
holds cmp sync.csv again.csv
for words in "PREDICTED for NVIDIA H200" "---host-sync---" "Main cause: host-sync" \
    "1. host-sync costs about 1" "% of the span. The trace proves it." "Fix: Launch all" \
    "Experiment: handoff_gaps" "kernel #5, for cudaStreamSynchronize #4"; do
    has stdout "$words"
done
exits 0 "${explain[@]}" sync.csv --json
json_is stdout source predicted
json_is stdout devices.0.main_cause host-sync
json_is stdout devices.0.causes.0.proved true
json_is stdout devices.0.causes.0.masked false
json_is stdout devices.0.longest_waits.0.blocker_id 4
json_is stdout devices.0.chain.length

# - is stdin or stdout, and the text then goes to stderr.
exits 0 "${explain[@]}" - --chain -o - <sync.csv
holds cmp stdout sync.csv
holds cmp stderr predicted
exits 0 "${explain[@]}" - --perfetto - -o piped.csv < <(grep -v '^# label' sync.csv)
json_is stdout otherData.label stdin
has stderr "Main cause: host-sync"
has piped.csv "# label: stdin"
holds [ ! -e - ]
if [ -w /dev/full ]; then
    for option in -o --perfetto; do
        "${explain[@]}" sync.csv $option - >/dev/full 2>stderr && fail "$option - hid a failed write"
        has stderr "cannot print"
    done
fi

exits 0 "${explain[@]}" "$root/results/h200/launch_order/traces/streams-8-32-depth-first.csv"
has stdout "measured on NVIDIA H200"
has stdout "~hardware-queue~"
has stdout "Q hardware-queue"
holds [ "$(sed 's/µ/u/g' stdout | wc -L)" -lt 80 ]

# A window changes the timeline, but not the metrics.
exits 0 "${explain[@]}" sync.csv --from 1.5ms --to 1.6ms
has stdout "b [$(printf '%064d' 0 | tr 0 '#')]"
lacks stdout "a ["
has stdout "1.5 ms"
has stdout "of the whole trace"
has stdout "$(grep '^span' predicted)"

# Several devices and processes, rows that name neither, no calls, and a clock that counts from 1970.
trace '# source: imported' kind,stream,start_ns,end_ns,process,device \
    kernel,1,1766000000000000001,1766000000000001001,7,1 \
    kernel,1,1766000000000000501,1766000000000002002,8,1 \
    kernel,1,1766000000000003001,1766000000000004001,7,0 \
    memset,,1766000000000000001,1766000000000000001,, >many.csv
exits 0 "${explain[@]}" many.csv
for words in "many.csv, device 1: imported trace of an unknown GPU" "device not given" \
    "p7 stream 1 [################" "p8 stream 1" "   4 µs" "Missing: "; do
    has stdout "$words"
done
exits 0 "${explain[@]}" many.csv --json
json_is stdout origin_ns 1766000000000000001
json_is stdout 'devices.*.device' null 0 1
json_is stdout 'devices.*.span_ns' 0 1000 2001
json_is stdout devices.2.busy_ns 2001
json_is stdout devices.2.overlap_ns 500
json_is stdout devices.2.peak_concurrency 2
exits 0 "${explain[@]}" many.csv --device 0
has stdout "device 0"
lacks stdout "device 1"
trace kind,start_ns,end_ns kernel,5,5 >bare.csv
exits 0 "${explain[@]}" bare.csv
has stdout "source not stated"

# A device shows the calls of its own processes, those for other devices too.
trace kind,call_start_ns,call_end_ns,start_ns,end_ns,process,thread,device \
    kernel,0,100,100,6400,7,1,0 kernel,3200,3300,3300,6400,7,2,1 kernel,6000,6100,6100,6400,8,3,2 >calls.csv
exits 0 "${explain[@]}" calls.csv
holds [ "$(grep -c "host 2 \[ \{32\}| \{31\}\]" stdout)" -eq 2 ]
holds [ "$(grep -c "host \[ \{60\}| \{3\}\]" stdout)" -eq 1 ]

# Many devices take about as long as one. Scanning all rows for each is over ten times slower.
cpu_ms() {
    local TIMEFORMAT=%3U seconds
    trace kind,stream,call_start_ns,call_end_ns,start_ns,end_ns,device >spread.csv
    awk -v n="$1" 'BEGIN { for (i = 0; i < 100000; i++)
        printf "kernel,1,%d,%d,%d,%d,%d\n", 50 * i, 50 * i + 30, 50 * i + 40, 50 * i + 80, i % n }' >>spread.csv
    seconds=$({ time exits 0 "${explain[@]}" spread.csv --perfetto spread.json; } 2>&1) || fail "$seconds"
    echo $((10#${seconds/[.,]/}))
}
one=$(cpu_ms 1)
many=$(cpu_ms 256)
holds [ "$many" -lt $((3 * one + 100)) ]

# A large trace is folded, and its chain is bounded.
printf '%s\n' 'stream a' 'stream b' 'repeat 10000' 'kernel a 50us' 'sync a' 'kernel b 50us' 'sync b' end >large.scn
exits 0 "$bin/streamscope" predict large.scn -o large.csv --chain
mv stdout predicted
exits 0 "${explain[@]}" large.csv --chain
holds cmp stdout predicted
has stdout ": folded, mostly idle"
has stdout "---host-sync---"
has stdout "more follow: go on with --from"
holds [ "$(wc -l <stdout)" -lt 300 ]

refused() {
    local message=$1
    shift
    exits 2 "${explain[@]}" "$@"
    has stderr "$message"
    holds [ ! -s stdout ]
}
trace kind,call_start_ns,call_end_ns,start_ns,end_ns sync,0,5,, >idle.csv
head -n -1 sync.csv >cut.csv
{ trace kind,start_ns,end_ns,device && seq -f 'kernel,0,1,%g' 300; } >devices.csv
ln sync.csv link.json
refused "idle.csv: the trace has no work on a GPU" idle.csv
trace kind,call_start_ns,call_end_ns,start_ns,end_ns kernel,0,5,1766000000000000001,1766000000000000002 >clocks.csv
refused "on one clock?" clocks.csv
refused "is it cut off?" cut.csv
refused "cannot read absent.csv" absent.csv
echo a,b >table.csv
tar -cf traces.tar sync.csv
refused "has no header line" table.csv
refused "sync.scn is a scenario" sync.scn
refused "streamscope report" "$root/results/h200"
refused "is a tar archive" traces.tar
refused "more than 256 devices" devices.csv
refused "no work on device 2" many.csv --device 2
refused "--to must be later than --from" sync.csv --from 1ms --to 1ms
refused "--from must be before the end of the trace" sync.csv --from 1s
refused "is an input" sync.csv -o sync.csv
refused "is an input" sync.csv --perfetto link.json
ln -s sync.csv symbolic.csv
refused "is an input" symbolic.csv -o sync.csv
# shellcheck disable=SC2094 # that is the mistake to be refused
refused "is an input" - -o symbolic.csv <sync.csv
# shellcheck disable=SC2094
"${explain[@]}" sync.csv -o - >>sync.csv 2>stderr && fail "it appended to its input"
has stderr "stdout is an input"
holds cmp sync.csv again.csv
echo "the trace of the GPU" >r_cuda_gpu_trace.csv
echo "the calls" >r_cuda_api_trace.csv
ln r_cuda_api_trace.csv calls.svg
refused "r_cuda_api_trace.csv is an input" r_cuda_gpu_trace.csv -o r_cuda_api_trace.csv
refused "calls.svg is an input" r_cuda_gpu_trace.csv --plot calls.svg
has r_cuda_api_trace.csv "the calls"
refused "-o - and --perfetto - would both write to stdout" sync.csv -o - --perfetto -
refused "-o - and --json would both" sync.csv -o - --json
refused "--json and --perfetto - would both" sync.csv --perfetto - --json
refused "ends in .svg or .png" sync.csv --plot -
refused "-o and --perfetto name the same file" sync.csv -o out --perfetto ./out
refused "cannot write absent/out.json" sync.csv --perfetto absent/out.json
holds [ -z "$(find . -name 'out*')" ]
