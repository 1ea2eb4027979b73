#!/usr/bin/env bash
# What "the trace proves it" promises holds on every stored trace, and on seeded ones.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"

unpack planted-h200
unpack scenarios-h200
mapfile -t stored < <(grep -rl --include='*.csv' 'format: streamscope-trace' . "$root"/{docs,examples,results/h?00})
holds [ "${#stored[@]}" -gt 600 ]
exits 0 "$bin/../tests/honesty" "${stored[@]}"
has stdout ": 0 broken promises"

# Each also stands for a profiler's trace, which gets a window and is read more warily.
for family in queues copies grids mixed crowded; do
    for seed in 1 2 3 4; do
        exits 0 "$bin/../tests/generate" "$family" --seed "$seed" --steps 300
        mv stdout seeded.scn
        exits 0 "$bin/streamscope" predict seeded.scn -o "seeded-$family-$seed.csv"
        sed 's/,model$/,profiler/' "seeded-$family-$seed.csv" >"seeded-$family-$seed-profiled.csv"
    done
done
exits 0 "$bin/../tests/honesty" seeded-*.csv
has stdout "40 traces"
has stdout ": 0 broken promises"
