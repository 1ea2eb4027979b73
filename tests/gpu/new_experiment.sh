#!/usr/bin/env bash
# The manual's example is one file that builds with its nvcc line, which needs no GPU. Its finding,
# plot and key metric then reach `report` and `compare` with no change to either.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
command -v nvcc >/dev/null || skip "nvcc is not on the PATH"

ln -s "$root/common" .
mkdir experiments
awk '/^```$/ { exit } inside; /^```c$/ { inside = 1 }' "$root/docs/writing-an-experiment.md" >experiments/two_streams.cu
exits 0 bash -c "$(sed -n 's|^// \(nvcc .*\)|\1|p' experiments/two_streams.cu)"
exits 0 ./a.out --help

need_gpu
exits 0 ./a.out --out first
exits 0 ./a.out --out second
has first/two_streams/findings.csv "overlap,finding,confirmed,0.5"
exits 0 "$bin/streamscope" report --no-plots first
has stdout "Two streams overlap."
exits 0 "$bin/streamscope" compare --json --no-plots first second
json_is stdout 'figures.*.id' pair_ns
