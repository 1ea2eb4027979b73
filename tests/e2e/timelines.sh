#!/usr/bin/env bash
# What --plot draws: waits, windows, folding, and names that must stay text.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot

plot() { exits 0 "$bin/streamscope" explain "$@" --plot plot.svg; }
trace() { printf '%s\n' '# format: streamscope-trace' '# format_version: 1' "$@"; }

plot "$root/results/h200/launch_order/traces/streams-8-32-depth-first.csv"
for words in ">hardware-queue?<" ">Q<" "Q: hardware-queue" stroke-dasharray "Measured on"; do
    has plot.svg "$words"
done
lacks plot.svg Folded
printf '%s\n' 'stream a' 'stream b' 'kernel a 1ms' 'kernel b 1ms' >healthy.scn
exits 0 "$bin/streamscope" predict healthy.scn --plot plot.svg
lacks plot.svg "Lines are waits"

printf '%s\n' 'copy default h2d 8MiB' 'copy default d2h 8MiB' >copies.scn
exits 0 "$bin/streamscope" predict copies.scn --plot plot.svg
for direction in H2D D2H; do
    has plot.svg ": $direction<"
    has stdout " $direction copy"
done

# Of many streams, the one that ends last keeps its lane and its cause.
plot "$root/docs/rules/resident.csv"
has plot.svg ">kernel-limit<"
has stdout "s128 ["

# Work has the number that the evidence gives it.
printf '%s\n' 'stream a' 'stream b' 'kernel a 1ms' 'sync a' 'kernel b 1ms' 'host 5ms' >sync.scn
exits 0 "$bin/streamscope" predict sync.scn -o sync.csv
plot sync.csv
has stdout "#5 in stream b"
has plot.svg ">5<"
has plot.svg ">host-sync<"
plot sync.csv --from 1500us --to 1500.1us
has plot.svg ">1500.02<"
lacks plot.svg ">a<"
plot sync.csv --from 4ms
has plot.svg ">host work<"

# What is large enough stays as it is among what is folded.
printf '%s\n' 'stream a' 'stream b' 'stream long nonblocking' 'kernel long 500ms' 'repeat 10000' \
    'kernel a 50us' 'sync a' 'kernel b 50us' 'sync b' end >large.scn
exits 0 "$bin/streamscope" predict large.scn -o large.csv --plot plot.svg
for words in Folded ">host-sync<" ">4<" "PREDICTED for"; do
    has plot.svg "$words"
done
holds [ "$(wc -c <plot.svg)" -lt 500000 ]
plot large.csv --from 100ms --to 101ms
lacks plot.svg Folded

{ trace kind,stream,start_ns,end_ns && seq -f 'kernel,%g,0,1000' 2000; } >streams.csv
plot streams.csv
has plot.svg ">1969 more<"
has stdout "1961 more ["

{ trace kind,start_ns,end_ns,device && seq -f 'kernel,0,1000,%g' 9; } >devices.csv
plot devices.csv
has plot.svg "devices.csv, device 8"
has plot.svg "The first 8 of 9 devices"

trace kind,start_ns,end_ns kernel,0,10 kernel,990,1000 >gap.csv
plot gap.csv --from 400ns --to 500ns
has plot.svg "Source not stated"
trace kind,start_ns,end_ns kernel,5,5 >instant.csv
plot instant.csv
has plot.svg "span 0 ns"

hostile="\`touch ran\` <b> @x \$1 %s \\033"$'\033\xEF\xBF\xBF'
trace "# gpu: $hostile" "# label: $hostile" "# remark: $hostile" "# timer_tick_ns: $hostile" \
    kind,name,stream,start_ns,end_ns "stream_create,$hostile,1,," \
    "kernel,\"\"\",$hostile\",1,0,9000" "kernel,other,1,9000,9900" >hostile.csv
plot hostile.csv
has plot.svg "';\`touch ran\` &lt;b> @x \$1 %s"
holds [ ! -e ran ]
for file in plot.svg stdout; do
    lacks "$file" $'\033'
    holds iconv -f UTF-8 -t UTF-16 -o /dev/null "$file"
done
