#!/usr/bin/env bash
# Files that are no trace are named for what they are, and "-" is stdin.
# shellcheck source=tests/import/check.sh
. "$(dirname "$0")/../import/check.sh"

gpu=$data/run_cuda_gpu_trace.csv

is_the_run - <"$gpu"
mv out.csv own.csv
is_the_run - < <(cat own.csv)
refuses - "stdin is empty" </dev/null
refuses - "stdin:3: Start (ns) is 'x'" < <(sed 's/^1500020000/x/' "$gpu")

printf 'NVIDIA Tegra Profiler Report 1.\0' >"it's.bin"
refuses "it's.bin" "nsys export --type sqlite it\\'s.bin"
echo 'Time (%),Total Time (ns),Instances,Name' >sum.csv
refuses sum.csv "is a summary"
printf 'PK\3\4' >book.xlsx
refuses book.xlsx "save the sheet as CSV"
: >empty
refuses empty "is empty"
echo 'Dear reader' >letter.txt
refuses letter.txt "has no header line"
refuses /dev/zero "is a binary file"
{ head -n 8 own.csv && head -c 100 /dev/zero; } >zeroed.csv
refuses zeroed.csv "zeroed.csv:9: this is not text"
iconv -f UTF-8 -t UTF-16 "$data/run.json" >wide.json
refuses wide.json "JSON in UTF-16"

printf '\n\x20\x12\x0d/device:GPU:0\x1a\x00' >host.xplane.pb
refuses host.xplane.pb "is a profile of XLA"
refuses - "stdin is a profile of XLA" <host.xplane.pb

# Its stream and its comment have the words by which tables are known.
printf '# start_ns\nstream strm\n  Kernel strm 1ms\n' >plan.txt
refuses plan.txt "is a scenario. Measure it with streamscope run, or use streamscope predict plan.txt"
iconv -f UTF-8 -t UTF-16 plan.txt >wide.txt
refuses wide.txt "is a scenario"
echo 'stream a' >unfinished.scn
refuses unfinished.scn "is a scenario"
cp own.csv misnamed.scn
is_the_run misnamed.scn

mkdir sweep
refuses sweep "is a folder"
echo key,value >sweep/machine.csv
refuses sweep "streamscope report sweep"

tar -cf traces.tar own.csv
refuses traces.tar "is a tar archive. Unpack it, and name a file or folder in it: tar -xf traces.tar"
gzip traces.tar
need_reader traces.tar.gz
refuses traces.tar.gz "is a tar archive"
exits 2 "$bin/streamscope" report traces.tar.gz
has stderr "traces.tar.gz is a tar archive"
exits 2 "$bin/streamscope" compare "$root/results/h200" traces.tar.gz
has stderr "traces.tar.gz is a tar archive"
is_the_run - < <(gzip <own.csv)
