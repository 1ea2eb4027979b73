#!/usr/bin/env bash
# --perfetto and --json, as read by a JSON parser that is not ours.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"

# events KEY...: a line per event of out.json, with those values between bars.
events() {
    python3 "$root/tests/json_values.py" out.json | awk -F= -v keys="$*" '
        split($1, path, ".") > 2 && path[1] == "traceEvents" {
            count = path[2] + 1
            value[path[2], substr($1, length(path[2]) + 14)] = substr($0, length($1) + 2)
        }
        END {
            n = split(keys, key, " ")
            for (e = 0; e < count; e++)
                for (k = 1; k <= n; k++) printf "%s%s", value[e, key[k]], k < n ? "|" : "\n"
        }'
}
# occurs COUNT LINE KEY...
occurs() { holds [ "$(events "${@:3}" | grep -cxF -- "$2")" -eq "$1" ]; }

# A graph's kernels overlap in one stream, and share their launch's correlation.
printf '%s\n' '# format: streamscope-trace' '# format_version: 1' '# source: imported' '# gpu: "X\y' \
    kind,name,stream,call_start_ns,call_end_ns,start_ns,end_ns,correlation,thread,device \
    'graph_launch,cudaGraphLaunch,1,1766000000000000000,1766000000000000900,,,1,9,0' \
    'kernel,"say ""hi"" \",1,,,1766000000000001001,1766000000000005003,1,,0' \
    $'kernel,\033\xEF\xBF\xBF,1,,,1766000000000002000,1766000000000007000,1,,0' \
    'kernel,third,1,,,1766000000000007000,1766000000000008000,2,,0' >graph.csv
exits 0 "$bin/streamscope" explain graph.csv --perfetto out.json --json --chain
json_is stdout devices.0.span_ns 6999
json_is stdout gpu '"X\y'
json_is out.json otherData.source imported
json_is out.json otherData.origin_ns 1766000000000000000
occurs 1 'process_name|device 0 (imported trace of "X\y)' name args.name
occurs 1 '258|host 9' tid args.name
occurs 1 '260|stream 1 (2)' tid args.name
occurs 1 "259|1.001|4.002|work|say \"hi\" \\" tid ts dur cat name
occurs 1 '260|2.0|5.0|work|??' tid ts dur cat name
occurs 1 '259|7.0|1.0|work|third' tid ts dur cat name
occurs 2 's|1|258|0.0' ph pid tid ts
occurs 2 'f|e' ph bp
occurs 1 'f|2|260|2.0' ph pid tid ts

printf '%s\n' 'stream a' 'stream b' 'kernel a 1ms' 'sync a' 'kernel b 1ms' >sync.scn
exits 0 "$bin/streamscope" predict sync.scn --perfetto out.json --json --chain
json_is stdout devices.0.causes.0.cause host-sync
json_is stdout devices.0.longest_waits.0.id 5
json_is stdout devices.0.chain.0.name kernel
json_is out.json displayTimeUnit ns
json_has out.json 'traceEvents.*.args.name' "device 0 (PREDICTED for NVIDIA H200)"
json_has out.json 'traceEvents.*.args.name' "b: waits"
occurs 1 'wait|host-sync' cat name
occurs 4 launch cat

# An arrow needs both its ends in the window.
exits 0 "$bin/streamscope" predict sync.scn --perfetto out.json --from 1.5ms
occurs 1 X ph
occurs 0 launch cat

# Slices of a track never overlap. One stream is serial, one has a few at once, and one hundreds.
{
    printf '%s\n' '# format: streamscope-trace' '# format_version: 1' kind,stream,start_ns,end_ns
    awk 'BEGIN { for (i = 0; i < 3000; i++) {
        stream = i % 3
        start = stream == 0 ? 3000 - i : int(3000 * rand())
        end = start + (stream == 0 ? 3 : int((stream == 1 ? 10 : 6000) * rand()))
        printf "kernel,%d,%d,%d\n", stream + 1, 1000 * start, 1000 * end
    } }'
} >crowded.csv
exits 0 "$bin/streamscope" explain crowded.csv --perfetto out.json
occurs 3000 work cat
occurs 0 'stream 1 (2)' args.name
occurs 1 'stream 3 (257)' args.name
events ph name cat tid ts dur | awk -F'|' '
    $2 == "thread_name" { free_at[$4] = 0 }
    $1 == "X" && (!($4 in free_at) || $5 < free_at[$4]) { exit 1 }
    $1 == "X" { free_at[$4] = $5 + ($6 > 0 ? $6 : 0.0005) }' || fail "a track has no name, or slices that overlap"
