#!/usr/bin/env bash
# On a real GPU, each broken case gets its cause, and the fix removes it and shortens the span.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gpu
grep -q '^compute_capability,9\.0' machine.csv || skip "the scenarios are sized for Hopper"

exits 0 bash "$root/tests/causes/pairs.sh" "$bin/streamscope" pairs
exits 0 bash "$root/tests/causes/judge.sh" "$bin/streamscope" pairs
holds [ "$(grep -c '^| \[' stdout)" -eq 22 ]
