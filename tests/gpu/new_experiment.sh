#!/usr/bin/env bash
# The manual's example is one file, which e2e/nvcc_line builds. Its finding, plot and key metric
# reach `report` and `compare` with no change to either.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gpu
command -v nvcc >/dev/null || skip "nvcc is not on the PATH"

exits 0 "$bin/../tests/nvcc_line/two_streams" --out first
exits 0 "$bin/../tests/nvcc_line/two_streams" --out second
has first/two_streams/findings.csv "overlap,finding,confirmed,0.5"
exits 0 "$bin/streamscope" report --no-plots first
has stdout "Two streams overlap."
exits 0 "$bin/streamscope" compare --json --no-plots first second
json_is stdout 'figures.*.id' pair_ns
