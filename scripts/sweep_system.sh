# shellcheck shell=bash
# What `streamscope sweep` leaves to the shell: bash sweep_system.sh FUNCTION [ARGUMENT]
set -u

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
speaker=run_all.sh
# shellcheck source=scripts/setup.sh
. "$root/scripts/setup.sh"

describe_gpu() {
    gpu_evidence "" || true
}

# build_with_cuda TARGETS
build_with_cuda() {
    targets=$1 build "$(default_build_folder)" -DSTREAMSCOPE_CUDA=ON
}

build_without_cuda() {
    echo "Building without the experiments, which drawing does not need"
    STREAMSCOPE_WITHOUT_CUDA=1 build "$(default_build_folder)"
}

# The experiments are built where that works, but drawing does not depend on them.
build_all() {
    if ! have_nvcc || ! (build_with_cuda all); then build_without_cuda; fi
}

"$@"
