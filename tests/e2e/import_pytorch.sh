#!/usr/bin/env bash
# PyTorch's traces.
# shellcheck source=tests/import/check.sh
. "$(dirname "$0")/../import/check.sh"

mkdir secret-folder
gzip <"$data/run.json" >secret-folder/no-ending
need_reader "$data/run.json"
need_reader secret-folder/no-ending

is_the_run "$data/run.json"
json_is stdout devices.0.main_cause event-wait
json_is stdout gpu "NVIDIA H200"
json_is stdout warnings.length 0
has out.csv '# blocks_per_sm: 32'
has out.csv ',13,0,5000,10001,1010004,'
lacks out.csv timer_tick_ns
mv out.csv first.csv
mv stdout first.json
imports first.csv
holds cmp stdout first.json
is_the_run secret-folder/no-ending
is_the_run - <secret-folder/no-ending
is_the_run <(printf '\357\273\277\r\n' && cat "$data/run.json")
is_the_run <(echo '[' && sed -n '/"ph"/p' "$data/run.json" && echo ']')
exits 0 "$bin/streamscope" explain "$data/run.json" --chain
has stdout "imported trace of NVIDIA H200"
has stdout "sum #5, for scale<float, 4> #1"

# Events cross the borders of the pieces in which a file is read.
echo "{$("$bin/../tests/pytorch_trace" long.json 3MB 2)}" >made.json
gzip -k long.json
for file in long.json long.json.gz; do
    imports "$file"
    for key in span_ns busy_ns overlap_ns peak_concurrency; do
        json_is stdout "devices.0.$key" "$(json_values made.json "$key")"
    done
done

events() { (IFS=, && echo "{\"traceEvents\": [$*]}") >events.json; }
# event CATEGORY NAME TS DUR ARGS
event() { echo "{\"ph\": \"X\", \"cat\": \"$1\", \"name\": \"$2\", \"pid\": 2, \"tid\": ${tid:-3}, \"ts\": $3, \"dur\": $4, \"args\": {$5}}"; }

events "$(tid='"stream 7"' event Kernel old 1623142623636426 5 '"correlation": 1')" \
    "$(tid='"25738"' event Runtime cudaLaunchKernel 1623142623636420 4 '"correlation": 1')"
imports events.json
has out.csv '1,kernel,old,7,0,4000,6000,11000,'
has out.csv ',25738,1,profiler'
has out.csv '# timer_tick_ns: 1000'

# .item() is a copy and a sync of its stream.
events "$(event cuda_runtime cudaMemcpyAsync 10 5 '"External id": 4, "correlation": 1')" \
    "$(event gpu_memcpy 'Memcpy DtoH (Device -> Pageable)' 12 1 '"stream": 9, "correlation": 1')" \
    "$(event cuda_runtime cudaStreamSynchronize 16 1 '"External id": 4, "correlation": 2')" \
    "$(tid=-2 event cuda_runtime cudaStreamSynchronize 18 1 '"External id": 5, "correlation": 3')"
imports events.json
has out.csv '2,sync,cudaStreamSynchronize,9,'
has out.csv '3,sync,cudaStreamSynchronize,,'
has out.csv ',4294967294,3,profiler'

events "$(event kernel whole 5 1 '')" "$(event kernel unfinished 0 0 '')" "$(event kernel backwards 5 -1 '')" \
    "$(event kernel huge 1e300 1 '')"
imports events.json
json_is stdout devices.0.span_ns 1000
has stdout 'were left out (3)'
has stderr 'Warning: Records without'

events "$(event cpu_op aten::add 5 1 '')"
refuses events.json "ProfilerActivity.CUDA"
echo '{"nodes": []}' >other.json
refuses other.json 'no list "traceEvents"'
for size in 1 700 "$(($(wc -c <"$data/run.json") - 2))"; do
    head -c "$size" "$data/run.json" >short.json
    refuses short.json "short.json is cut off"
done
head -c -4 long.json.gz >short.gz
refuses short.gz "short.gz is cut off"
cat "$data/run.json" "$data/run.json" >twice.json
refuses twice.json "not valid JSON at byte"
