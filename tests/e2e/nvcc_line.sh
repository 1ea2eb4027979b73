#!/usr/bin/env bash
# Each experiment's opening comment gives one nvcc line, and they differ only in its name. The
# manual's example and an experiment of version 0.1 are built by it, and kept for the GPU tests.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
kept=$bin/../tests/nvcc_line
rm -rf "$kept"
command -v nvcc >/dev/null || skip "nvcc is not on the PATH"

line_of() { sed -n "s|^// \(nvcc .*\)|\1|p" "$1"; }
line=$(line_of "$root/experiments/launch_order.cu")
for name in $(experiments); do
    holds [ "$(line_of "$root/experiments/$name.cu")" = "${line//launch_order/$name}" ]
    # The lesson, with its launches, fits on two screens.
    sed '/^\/\/ ---- The lesson ends here/q' "$root/experiments/$name.cu" >lesson
    holds [ "$(wc -l <lesson)" -le 90 ]
    holds grep -Eq '<<<|cudaLaunchKernelEx|launch_load' lesson
done

# build_by_its_line FILE
build_by_its_line() {
    local name
    name=$(basename "$1" .cu)
    mkdir -p "$name/experiments" "$kept"
    cp "$1" "$name/experiments"
    ln -s "$root/common" "$name"
    (cd "$name" && bash -c "$(line_of "experiments/$name.cu")" && mv a.out "$kept/$name")
}

awk '/^```$/ { exit } inside; /^```c$/ { inside = 1 }' "$root/docs/writing-an-experiment.md" >two_streams.cu
holds [ "$(line_of two_streams.cu)" = "${line//launch_order/two_streams}" ]
for source in two_streams.cu "$root/tests/released/context_gaps.cu"; do
    build_by_its_line "$source" &
done
wait
for name in two_streams context_gaps; do
    exits 0 "$kept/$name" --help
    has stdout "usage: $name"
done
has stdout "--least-gap"
