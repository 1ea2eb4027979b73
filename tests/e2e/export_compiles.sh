#!/usr/bin/env bash
# nvcc builds exported programs without a warning. .ci/cuda12 also runs this, with its CUDACXX.
# shellcheck source=tests/export/check.sh
. "$(dirname "$0")/../export/check.sh"
command -v "${CUDACXX:-nvcc}" >/dev/null || skip "nvcc is not on the PATH"

# Between them these have every statement, and each of the three ways to take the span.
write_textbook
printf 'stream a\ngraph unused\nkernel a 1us\nend\ncopy a h2d 1MiB\n' >unused.scn
write_features_alone
for scenario in "$root"/tests/export/*.scn alone-*.scn unused.scn textbook.scn; do
    compiles "$scenario"
done

# With no GPU in sight, the first call fails, and the program says so.
exits 1 env CUDA_VISIBLE_DEVICES=-1 ./program
holds grep -qE '^line [0-9]+: .+' stderr
holds [ ! -s stdout ]

# With the nvcc line of its opening comment, each kernel has the registers that waves() takes it for.
compiles "$root/tests/export/newer-features.scn" -arch=sm_90
exits 0 "${CUDACXX:-nvcc}" -arch=sm_90 --resource-usage -cubin program.cu
cat stdout stderr | awk -F "'" '/Compiling entry/ { name = $2 } /Used [0-9]+ registers/ {
    sub(/.*Used /, ""); print name, $0 + 0 }' >registers
holds [ "$(grep -cE 'spin_([0-9]+)_registers.* \1$' registers)" -eq 5 ]
holds [ "$(grep -c load_ registers)" -eq 6 ]
holds [ -z "$(awk '$1 !~ /registers|hungry/ && $2 > 32' registers)" ]
