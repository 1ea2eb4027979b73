#!/usr/bin/env bash
# Nsight Systems' CSV reports.
# shellcheck source=tests/import/check.sh
. "$(dirname "$0")/../import/check.sh"

gpu=$data/run_cuda_gpu_trace.csv api=$data/run_cuda_api_trace.csv

is_the_run "$gpu"
has out.csv ',13,0,5000,10001,1010004,'
json_is stdout gpu "NVIDIA H200"
json_is stdout origin_ns 0
json_is stdout warnings.length 0
sed -E 's/,1010004,8,/,"1,010,004",8.0,/' out.csv >resaved.csv
has resaved.csv 1,010,004
is_the_run resaved.csv
cp "$gpu" alone.csv
is_the_run alone.csv
has stdout "The host's calls"
for names in "a_gputrace a_cudaapitrace" "b_cuda_gpu_trace_base b_cuda_api_trace"; do
    cp "$gpu" "${names% *}.csv"
    cp "$api" "${names#* }.csv"
    imports "${names% *}.csv"
    has out.csv '# rows: 7'
done
printf '%s\n' '[1/2] [====100%] run.nsys-rep' 'Processing [run.sqlite] with [gpu.py]... ' "$(cat "$gpu")" '' \
    'Processing [run.sqlite] with [api.py]... ' "$(cat "$api")" '' >printed.txt
is_the_run printed.txt
has out.csv '# rows: 7'

changed() { sed -E "$@" "$gpu" >changed.csv; }
changed -e 's/,,,,,N/,None,,None,None,N/; s/Device-to-Host/DtoH/; s/GreenCtx,//; s/,1,,1/,1,1/'
is_the_run changed.csv
changed -e '1s/Start \(ns\)/START(sec)/; 1!s/^1/1./'
is_the_run changed.csv
changed -e 's/^1(...)(...)(...),/"1,\1,\2,\3",/'
is_the_run changed.csv
changed -e 's/,/;/g; s/; /, /g; s/\./,/g; s/^1(...)(...)(...);/1.\1.\2.\3;/; s/;1200;/;1.200;/; s/;100000;/;100.000;/; s/$/\r/'
is_the_run changed.csv

changed -e '1s/Start \(ns\)/Start (ms)/; 1!s/^(....)(...).../\1.\2/'
imports changed.csv
has stdout "rounded to 1e3 ns"
head -c -5 "$gpu" >changed.csv
imports changed.csv
has stderr "ends within a line"
head -c -30 "$gpu" >changed.csv
refuses changed.csv "is the file cut off?"
changed -e 's/^1500020000/1.50E+09/'
refuses changed.csv "changed.csv:3: Start (ns) is '1.50E+09', which has lost its last digits"
changed -e '1s/Start \(ns\)/Start (ms)/; s/^1(...)(...)(...),/1.\1.\2.\3,/'
refuses changed.csv "may group digits or start decimals"
changed -e '1s/Start \(ns\)/Start/'
refuses changed.csv "needs a unit of time"
changed -e 's/,1200,/,,/'
refuses changed.csv "changed.csv:5: Duration (ns) is ''"
changed -e 's/,/  /g'
refuses changed.csv "--format csv"
cat printed.txt printed.txt >changed.csv
refuses changed.csv "more than one cuda_gpu_trace table"
changed -e 's/,1200,/,1200.5,/'
refuses changed.csv "is not a whole number"
changed -e '1s/Name/Title/'
refuses changed.csv "no column 'Name'"
refuses "$api" "only the host's calls"

# A size may have its own unit, which then counts. Any other wrong cell is named.
changed -e 's/,4.194,/,4194 kB,/; s/,0.001,0.002,/,1000B,0.002 MB,/'
is_the_run changed.csv
json_is stdout warnings.length 0
# warns EXPRESSION WORDS
warns() {
    changed -e "$1"
    imports "$PWD/changed.csv"
    json_is stdout warnings.length 1
    has stderr "Warning: changed.csv:$2"
}
warns 's|,4.194,|,#DIV/0!,|' "3: Bytes (MB) is '#DIV/0!', which is not a size"
has_the_metrics
has out.csv ',,d2h,pinned,'
warns 's/,4.194,/,-4.194,/' "3: Bytes (MB) is '-4.194', which is not a size"
warns 's/,4.194,/,"4,194",/' "3: Bytes (MB) is '4,194', which has a mark that may group digits"
warns 's/,0.002,/,2 parsecs,/' "2: DymSMem (MB) is '2 parsecs', which is not a size"
warns 's/,101,4,/,101,0,/' "2: GrdX is '0', which is too small"
warns 's/,Pinned,/,#REF!,/' "3: DstMemKd is '#REF!', which is no kind of memory"
warns '3s|NVIDIA H200 \(1\)|#N/A|' "3: Device is '#N/A', which names no GPU"
changed -e 's/,0\.00[0-9]/,x/g; s/,4.194,/,x,/'
imports changed.csv
json_is stdout warnings.length 6
json_has stdout 'warnings.*' 'changed.csv has more such cells (1).'
imports "$gpu"
sed 's/,8,128,32,/,-8,128,32,/; s/^# rows: 7/# rows: #REF!/' out.csv >changed.csv
imports changed.csv
has stderr "blocks is '-8', which is negative"
has stderr "changed.csv says '# rows: #REF!'"

sed 's/^15/25/' "$api" >a_cudaapitrace.csv
refuses a_gputrace.csv "of another run"
sed 's/105,40/105,50/' "$api" >a_cudaapitrace.csv
is_the_run a_gputrace.csv
has stdout "Several processes made calls"
sed 's/cudaEventRecord/cudaGraphLaunch/' "$api" >a_cudaapitrace.csv
is_the_run a_gputrace.csv
has stdout "--cuda-graph-trace=node"

# As PowerShell's > and Excel's "Unicode text" save them, and as its plain "CSV" does.
iconv -f UTF-8 -t UTF-16 "$gpu" >wide_cuda_gpu_trace.csv
iconv -f UTF-8 -t UTF-16 "$api" >wide_cuda_api_trace.csv
is_the_run wide_cuda_gpu_trace.csv
has out.csv '# rows: 7'
iconv -f UTF-8 -t UTF-16 out.csv >wide.csv
is_the_run wide.csv
changed -e '1s/Start \(ns\)/Start (µs)/; 1!s/^(.......)(...)/\1.\2/'
iconv -f UTF-8 -t WINDOWS-1252 changed.csv >narrow.csv
is_the_run narrow.csv

# The calls come first, and are longer than the piece from which a file's kind is first told.
{ cat "$api" && yes 1502020000,10,cudaStreamQuery,0,,40,41,20,main | head -n 7000; } >long.txt
printf '%s\n' 'Processing [run.sqlite] with [gpu.py]... ' "$(cat "$gpu")" >>long.txt
is_the_run long.txt
