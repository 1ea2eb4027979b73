#!/usr/bin/env bash
# Generates random scenarios of each of FAMILIES, and measures them on the GPU.
set -eu
[ $# -ge 3 ] || { echo "usage: measure.sh DIR FIRST_SEED COUNT [STEPS]" >&2 && exit 2; }
build=${STREAMSCOPE_BUILD_DIR:-$(dirname "$0")/../../build}/test

mkdir -p -- "$1"
for ((seed = $2; seed < $2 + $3; seed++)); do
    for family in ${FAMILIES:-queues grids priority smem order copies mixed short}; do
        "$build/tests/generate" "$family" --seed "$seed" ${4:+--steps "$4"} >"$1/$family-$seed.scn"
        "$build/bin/streamscope" run "$1/$family-$seed.scn" -o "$1/$family-$seed.csv" >/dev/null
    done
done
