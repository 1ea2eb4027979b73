#!/usr/bin/env bash
# key_metrics.csv in `streamscope compare`, and sweeps from before that file existed.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
unpack compare
mv compare/healthy-1 old-1
mv compare/healthy-2 old-2
format1=$root/tool/compare/format1_key_metrics.csv
header=id,label,better,tolerance,metric,cases

# compare STATUS ARGUMENT...: the file `said` then has the output as one line.
compare() {
    local status=$1
    shift
    exits "$status" "$bin/streamscope" compare --no-plots --fail-on-regression "$@"
    tr -s ' \n' ' ' <stdout >said
}

# declared_copy FROM TO: each experiment of the copy declares what format 1 implies.
declared_copy() {
    local folder
    rm -rf "$2"
    cp -r "$1" "$2"
    for folder in "$2"/*/; do
        { echo $header && sed -n "s/^$(basename "$folder"),//p" "$format1"; } >"$folder/key_metrics.csv"
    done
}

# metric_values: all that the JSON says of the key metrics.
metric_values() {
    python3 "$root/tests/json_values.py" stdout | grep '^figures\.'
}

# Stored sweeps depend on every byte of it.
holds [ "$(cksum <"$format1")" = "3226184484 4950" ]

# What the first release gave for these two.
compare 0 old-1 old-2 --json
json_is stdout 'figures.*.id' hardware_queues resident_kernels launch_queue_depth \
    streams_at_once lost_share context_gap_ns large_d2d_ns large_memset_ns h2d_bytes_per_s \
    d2h_bytes_per_s pageable_h2d_bytes_per_s pageable_d2h_bytes_per_s both_ways_ns pipeline_ns \
    launch_call_ns launch_to_start_ns launch_and_sync_ns mapped_round_trip_ns \
    threaded_launches_per_s copy_call_ns memset_call_ns event_record_call_ns stream_wait_call_ns \
    malloc_call_ns cold_launch_call_ns stream_gap_ns block_gap_ns event_gap_ns default_stream_gap_ns \
    d2d_gap_ns memset_gap_ns copy_gap_ns sync_gap_ns callback_gap_ns free_gap_ns
json_is stdout figures.14.label "Launch call"
json_is stdout 'figures.14.sweeps.*.value' 5344.88 5223.15
json_is stdout 'figures.14.sweeps.1.against_baseline.*' same -2.27734 23.927
metric_values >released
json_values stdout 'figures.*.id' >released-ids

# Declared or implied, the result is the same.
declared_copy old-1 new-1
declared_copy old-2 new-2
for pair in "new-1 new-2" "old-1 new-2" "new-1 old-2"; do
    compare 0 "${pair% *}" "${pair#* }" --json
    holds cmp <(metric_values) released
    lacks stdout "could not be compared"
done

# A declared label outranks an implied one. Spelling and the order of rows and words do not count.
sed -i 's/Pinned upload/Pinned H2D copy/; s/sweep=size \(bytes>[0-9]*\)/\1  sweep=size/; s/higher/Higher/' \
    new-2/copy_overlap/key_metrics.csv
for file in new-2/{copy_overlap,handoff_gaps}/key_metrics.csv; do
    { printf '\357\273\277' && head -n 1 "$file" && tail -n +2 "$file" | sort -r; } | tr , ';' | sed 's/$/\r/' >saved
    mv saved "$file"
done
compare 0 old-1 new-2 --json
holds cmp <(metric_values) <(sed 's/=Pinned upload/=Pinned H2D copy/' released)
compare 0 new-2 old-1 --json
holds cmp <(json_values stdout 'figures.*.id') released-ids

# An unknown experiment's key metric comes last, and can be a regression. Its label stays text.
for side in 1 2; do
    declared_copy "old-$side" "novel-$side"
    cp -r "old-$side/hardware_queues" "novel-$side/a_novel"
    sed -i 's/^position,.*/position,0/' "novel-$side/a_novel/about.csv"
    printf '%s\nnovel_ns,<b>Novel\033[1m,lower,gpu_work,span_ns,sweep=resident\n' $header >"novel-$side/a_novel/key_metrics.csv"
done
compare 0 novel-1 novel-2 --json
holds cmp <(json_values stdout 'figures.*.id') <(cat released-ids && echo novel_ns)
last=figures.$(wc -l <released-ids | tr -d ' ')
json_is stdout "$last.threshold_percent" 10
json_is stdout "$last.sweeps.1.against_baseline.outcome" same
cp -r novel-2 slow
awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "span_ns") c = i }
    NR > 1 && $c != "" { $c = sprintf("%.0f", 2 * $c) } { print }' novel-2/a_novel/samples.csv >slow/a_novel/samples.csv
compare 1 novel-1 slow
has said 'worse than the baseline in “<b>Novel?[1m”'
lacks stdout $'\e'
lacks compare.html "<b>"
lacks compare.html $'\e'

# A sweep that declares nothing takes the others' word, and one without the experiment is only noted.
echo $header >novel-1/a_novel/key_metrics.csv
compare 1 novel-1 slow
compare 0 old-1 slow
has said "old-1: did not run a_novel"
lacks said "could not be compared"

# Any number of experiments pool: the drift of 35% is divided by the root of their count.
for side in 1 2; do
    for n in 1 2 3 4 5 6; do
        mkdir -p "pool-$side"
        cp -r novel-2/machine.csv "pool-$side"
        cp -r novel-2/a_novel "pool-$side/part$n"
        sed -i s/gpu_work/bus/ "pool-$side/part$n/key_metrics.csv"
    done
done
compare 0 pool-1 pool-2 --json
json_is stdout 'figures.*.id' novel_ns
json_is stdout figures.0.sweeps.1.against_baseline.noise_percent "$(awk 'BEGIN { print 100 * (1.35 ^ (1 / sqrt(6)) - 1) }')"

# not_compared REASON SWEEP...: the last of them is said to lack lost_share, and has no outcome.
not_compared() {
    local reason=$1 index
    shift
    compare 0 "$@"
    has said "${!#}: "'“Time lost to other GPU users”'" in context_gaps could not be compared: $reason"
    has compare.html "could not be compared: $reason"
    compare 0 "$@" --json
    has stdout "could not be compared: $reason"
    index=$(($(grep -nx lost_share released-ids | cut -d: -f1) - 1))
    json_is stdout "figures.$index.id" lost_share
    json_is stdout "figures.$index.sweeps.$(($# - 1)).against_baseline" null
}

# A renamed case, whether or not its declaration followed.
declared_copy old-2 renamed
sed -i 's/^alone,/by itself,/' renamed/context_gaps/{samples,summary}.csv
not_compared "it shares no measured case" old-1 renamed
compare 0 renamed renamed
has said "in context_gaps could not be compared"
sed -i 's/setting=alone/setting=by_itself/' renamed/context_gaps/key_metrics.csv
not_compared "an earlier sweep or experiment declares it differently" old-1 renamed
not_compared "an earlier sweep or experiment declares it differently" renamed old-1
not_compared "an earlier sweep or experiment declares it differently" new-1 old-2 renamed
compare 0 renamed renamed
lacks said "could not be compared"
for change in s/,lower,exact/,higher,exact/ s/,exact,/,host,/ s/,lost_share,setting/,gap_ns,setting/ s/setting=alone//; do
    declared_copy old-2 changed
    sed -i "$change" changed/context_gaps/key_metrics.csv
    not_compared "an earlier sweep or experiment declares it differently" old-1 changed
done

# damaged SED_SCRIPT CAUSE
file=damaged/context_gaps/key_metrics.csv
damaged() {
    declared_copy old-2 damaged
    echo key_metrics_rows,2 >>damaged/context_gaps/about.csv
    sed -i "$1" $file
    compare 2 old-1 damaged
    has stderr "$file$2"
    holds [ ! -s stdout ]
}

damaged 2s/^lost_share// ":2: id is '', and must be a name"
damaged '2s/^lost_share/lost share/' ":2: id is 'lost share'"
damaged 3s/^context_gap_ns/lost_share/ ":3: id is 'lost_share', and must be in only one row"
damaged '2s/Time[^,]*//' ":2: label is ''"
damaged "2s/Time/$(printf '%0500d' 0)/" ":2: label is '000"
damaged 2s/lower/less/ ":2: better is 'less', and must be lower or higher"
damaged 2s/exact/5/ ":2: tolerance is '5', and must be exact, gpu_work"
damaged 3s/,gap_ns,/,gaps_ns,/ ":3: metric is 'gaps_ns', and must be a measured column"
damaged 3s/,gap_ns,/,setting,/ ":3: metric is 'setting'"
damaged 2s/setting=/set=/ ":2: cases is 'set=alone'"
damaged 2s/setting=/setting/ ":2: cases is 'settingalone'"
damaged '2s/setting=/setting>/' ":2: cases is 'setting>alone'"
damaged 3s/a_second_process/a\ second\ process/ ":3: cases is 'setting=a second process'"
damaged '2s/,[^,]*$//' ":2: the row has 5 cells"
damaged 1s/tolerance/slack/ " has no column 'tolerance'"
damaged 3d " has 1 rows and should have 2: is it cut off?"
damaged d " has no header line"
rm $file
compare 2 old-1 damaged
has stderr "$file: No such file"
