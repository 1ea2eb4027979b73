#!/usr/bin/env bash
# compute-sanitizer finds no bad memory access and no failed CUDA call in any experiment or scenario.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
[ -x "$bin/scenario_runner" ] || skip "built without CUDA"

# compute-sanitizer preloads a library, and a program with ASan then refuses to start. So it is
# given only the programs that use the GPU, which are built without ASan. This part needs no GPU.
for name in $(experiments) scenario_runner; do
    lacks "$bin/$name" __asan_init
done

need_gpu
command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not on the PATH"

# is_clean [SANITIZER_OPTION...] PROGRAM ARGUMENT...
is_clean() {
    exits 0 compute-sanitizer --target-processes all --error-exitcode 9 "$@"
    has stdout "ERROR SUMMARY: 0 errors"
}

for name in $(experiments); do
    api_errors=explicit
    [ "$name" != event_timing ] || api_errors=no # it makes calls fail on purpose
    is_clean --report-api-errors "$api_errors" "$bin/$name" --quick --repeats 1
done

# The process that `streamscope run --repeats 1` would start.
for name in graph cold threads pageable free host-functions unlike-loads partition dependent cooperative cluster pool graph-nodes; do
    mkdir "$name"
    is_clean "$bin/scenario_runner" --out "$name" --first 1 --last 1 "$root/docs/rules/$name.scn"
    has "$name/1.csv" "# source: measured"
done
