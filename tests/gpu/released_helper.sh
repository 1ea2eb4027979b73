#!/usr/bin/env bash
# tests/released/context_gaps.cu is that experiment as version 0.1 had it, and is never edited. It
# still builds with its own nvcc line, which needs no GPU, and measures what today's does.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
command -v nvcc >/dev/null || skip "nvcc is not on the PATH"

ln -s "$root/common" .
ln -s "$root/tests/released" experiments
exits 0 bash -c "$(sed -n 's|^// \(nvcc .*\)|\1|p' experiments/context_gaps.cu)"
exits 0 ./a.out --help
has stdout "--least-gap"

need_gpu
exits 0 ./a.out --quick --out released
exits 0 "$bin/context_gaps" --quick --out present
for sweep in released present; do
    cut -d, -f1-3 "$sweep/context_gaps/summary.csv" >"$sweep.cases"
    cut -d, -f1-3 "$sweep/context_gaps/findings.csv" >"$sweep.verdicts"
done
holds cmp released.cases present.cases
holds cmp released.verdicts present.verdicts
has released.verdicts "clocks-agree,control,confirmed"
exits 0 "$bin/streamscope" report --no-plots released
