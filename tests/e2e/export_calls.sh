#!/usr/bin/env bash
# An exported program's loops issue the calls that the scenario's reader unrolls, in the same order.
# shellcheck source=tests/export/check.sh
. "$(dirname "$0")/../export/check.sh"
command -v c++ >/dev/null || skip "there is no C++ compiler"

for scenario in "$root"/tests/export/*.scn; do
    exits 0 "$bin/streamscope" export "$scenario" -o program.cu
    same_calls program.cu "$scenario"
    holds [ "$(wc -l <calls)" -gt 60 ]
done

# A constant that is changed in the program does what --set does.
write_textbook
exits 0 "$bin/streamscope" export textbook.scn
sed 's/param_n = 4/param_n = 7/; s/param_length = 500/param_length = 30/' stdout >edited.cu
same_calls edited.cu textbook.scn --set n=7 --set length=30us

newer=$root/tests/export/newer-features.scn
exits 0 "$bin/streamscope" export "$newer" -o newer.cu
sed 's/param_n = 3/param_n = 4/; s/param_level = -2/param_level = 0/; s/param_keep = 8/param_keep = 1/
     s/param_early = 20/param_early = 5/; s/param_width = 2/param_width = 4/' newer.cu >edited.cu
same_calls edited.cu "$newer" --set n=4 --set level=0 --set keep=1MiB --set early=5us --set width=4

# Parameters choose a load, registers and a launch mode.
settings=(--set unit=shared --set hunger=20 --set mode=cluster=4 --set level=high --set keep=all)
exits 0 "$bin/streamscope" export "$newer" "${settings[@]}" -o program.cu
same_calls program.cu "$newer" "${settings[@]}"

write_features_alone
for scenario in alone-*.scn; do
    exits 0 "$bin/streamscope" export "$scenario" -o program.cu
    same_calls program.cu "$scenario"
done

# A build that lacks a feature says what it needs.
build_listing newer.cu -DCUDA_VERSION=12010
exits 1 ./listing
has stderr "Green contexts need nvcc of CUDA 12.5 or later."
exits 1 env PTX_VERSION=75 ./listing
has stderr "This needs compute capability 9.0 or later, and a build with nvcc -arch=sm_90."
