#!/usr/bin/env bash
# `agree` finds a stored timeline in a record of the whole run by launch order, even among twins.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
agree=("$bin/../tests/agree" sweep --recorded record.csv)

header() {
    printf '# %s\n' "format: streamscope-trace" "format_version: 1" "source: measured" "$@"
    echo kind,name,process,stream,threads,blocks,start_ns,end_ns
    now=0
}

# kernel NAME BLOCKS NS: the next launch of $process.
kernel() {
    echo "kernel,\"$1\",$process,1,32,$2,$now,$((now + $3))"
    now=$((now + $3))
}

# stored NAME PROCESS_NUMBER TIMELINE NS [KERNEL [BLOCKS]]: two kernels that take NS in all.
stored() {
    process=""
    {
        header "timeline: $3" "process_number: $2"
        kernel "${5:-spin}" "${6:-2}" 1000
        kernel grid 2 $(($4 - 1000))
    } >"sweep/demo/traces/$1.csv"
}

# recorded PID NS...: a process with a timeline for each NS. All have the same launches, as do
# warm-ups outside any timeline. The last has copies, so the helper's own kernels end it.
recorded() {
    process=$1
    kernel "$tell_time" 1 10 && kernel "$spin" 1 10 && kernel "$tell_time" 1 10
    while shift && [ $# -gt 0 ]; do
        kernel "$spin" 2 1000 && kernel "$spin" 2 1000
        kernel "$tell_time" 1 10
        kernel "$spin" 2 1000 && kernel "$arithmetic" 2 $(($1 - 1000))
        [ $# -gt 1 ] || { kernel "$spin" 1 50000 && kernel "$read_timer" 1 10; }
        kernel "$tell_time" 1 10
    done
}

# Process ids wrap around, so they say nothing of the order. The first process only loads the GPU.
record() {
    header "$@"
    process=7 && kernel "$arithmetic" 2 1000
    recorded 32000 100000 200500 300000
    recorded 300 400000 500600
    recorded 31999 600700 700000
}

mkdir -p sweep/demo/traces
stored first-fresh 1 2 200000
stored second-fresh 2 2 500000
stored own 0 1 600000
touch sweep/demo/traces/own.blocks.csv

tell_time=_Z9tell_timeP7Mailboxl read_timer=_Z10read_timerP7Mailbox spin=_Z4spin5Probel arithmetic=_Z10arithmetic5Probei
record >record.csv
exits 0 "${agree[@]}"
has stdout "3 spans differ by a median of 600 ns, and by 700 ns at most"

tell_time="tell_time(Mailbox*, long)" read_timer="read_timer(Mailbox*)" spin="spin(Probe, long)"
arithmetic="arithmetic(Probe, int)"
record >record.csv
exits 0 "${agree[@]}"
has stdout "span   +500 ns, each kernel   +250 ns: sweep/demo/traces/first-fresh.csv"
has stdout "3 spans differ by a median of 600 ns, and by 700 ns at most"

# A twin with just the stored span does not hide a real disagreement.
stored twin 1 1 300000
exits 1 "${agree[@]}"
has stdout "4 spans differ by a median of 600 ns, and by 200 µs at most"

# refused CAUSE: and the other timelines are still compared.
refused() {
    exits 2 "${agree[@]}"
    has stderr "$1"
    has stdout "span   +700 ns"
    lacks stdout "spans differ"
}
stored twin 1 4 300000
refused "twin.csv, timeline 4 of process 1, does not match: its process has only 3 timelines"
stored twin 4 1 300000
refused "only 3 processes in the record use the timing helper"
stored twin 1 3 300000 arithmetic
refused "its kernel 1 is arithmetic<<<2, 32"
stored twin 1 3 300000 spin 3
refused "its kernel 1 is spin<<<3, 32"
stored twin 1 3 300000
kernel spin 2 10 >>sweep/demo/traces/twin.csv
refused "it has 3 kernels, and the record has 2 there"
stored twin "" 3 300000
refused "twin.csv does not give its timeline and process_number"
rm sweep/demo/traces/twin.csv

record | awk '!/tell_time/ || ++markers != 3' >record.csv
refused "its process launched tell_time 7 times"
record "warning_dropped: CUPTI dropped 2 records" >record.csv
exits 2 "${agree[@]}"
has stderr "launches cannot be counted"
