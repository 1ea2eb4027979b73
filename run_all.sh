#!/usr/bin/env bash
# Installs what is missing, builds streamscope, and hands over to `streamscope sweep`, which has the
# rest built once it knows what it needs. See --help.
set -u

root=$(CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "$0" 2>/dev/null || echo "$0")")" && pwd)
# shellcheck source=scripts/setup.sh
. "$root/scripts/setup.sh"

install=false measure=false recorded=false evidence="" building=""

# check_value OPTION VALUE
check_value() {
    local name known
    [[ -n $2 && $2 != --* ]] || die 2 "$1 needs a value"
    case $1 in
    --device) [[ $2 =~ ^([0-9]{1,4}|all)$ ]] || die 2 "--device needs a GPU's number, such as 0, or 'all', not '$2'" ;;
    --time-limit) [[ $2 =~ ^[1-9][0-9]{0,8}$ ]] || die 2 "--time-limit needs whole seconds, not '$2'" ;;
    --only)
        known="$(experiment_names | xargs) catalogue"
        while read -r name; do
            [ -z "$name" ] || [[ " $known " == *" $name "* ]] ||
                die 2 "there is no experiment '$name'. There are: $known"
        done <<<"${2//[, ]/$'\n'}"
        ;;
    esac
}

version() {
    if $installed; then exec "$root/bin/streamscope" --version; fi
    sed -n 's/.*STREAMSCOPE_VERSION "\(.*\)"/streamscope \1/p' "$root/common/base.h"
}

# The sweep reads the options. This only keeps a typo from costing an installation or a build.
check_options() {
    while [ $# -gt 0 ]; do
        case $1 in
        --install) install=true ;;
        --measure) measure=true ;;
        --recorded) recorded=true ;;
        --quick | --verbose | --fail-on-warning) ;;
        --resume) if [[ -n ${2:-} && $2 != -* ]]; then shift; fi ;;
        --only | --device | --out | --time-limit) check_value "$1" "${2:-}" && shift ;;
        --only=* | --device=* | --out=* | --time-limit=* | --resume=*) check_value "${1%%=*}" "${1#*=}" ;;
        --help | -h) sweep_usage "${speaker:-run_all.sh}" && exit 0 ;;
        --version) version && exit 0 ;;
        *) die 2 "there is no option $1. See --help." ;;
        esac
        shift
    done
}

# shellcheck disable=SC2317 # a trap calls it
interrupted() {
    local _
    trap '' INT TERM HUP QUIT
    if [ -n "$building" ] && kill -TERM -- "-$building"; then
        for _ in {1..50}; do kill -0 -- "-$building" && sleep 0.1; done
        kill -KILL -- "-$building"
    fi 2>/dev/null
    echo
    die 1 "interrupted"
}

build_streamscope() {
    local tools=(cmake make cc)
    if [ -n "$evidence" ]; then
        have_nvcc || die 1 "this machine has an NVIDIA GPU ($evidence), but no CUDA toolkit: nvcc was not found. Install CUDA 12 or 13, or set CUDACXX to nvcc's path. To see the recorded sweep instead, use --recorded."
        tools+=(c++)
    elif $measure && ! $recorded; then
        die 77 "--measure needs an NVIDIA GPU, and this machine has none"
    fi
    if $install; then install_missing "${tools[@]}" gnuplot "${import_libraries[@]}"; fi
    require "${tools[@]}"
    echo "Building in $home"
    set -m # a process group of its own, so that the trap can stop all of it
    STREAMSCOPE_WITHOUT_CUDA=1 targets=streamscope build "$home" </dev/null &
    building=$!
    set +m
    wait "$building" || exit 1
}

# An installed copy has its programs beside it, and nothing to build.
if [ ! -e "$root/CMakeLists.txt" ] && [ -x "$root/bin/streamscope" ]; then
    installed=true home=$root speaker="streamscope sweep"
else
    installed=false home=$(default_build_folder)
fi
check_options "$@"
trap interrupted INT TERM HUP QUIT
$recorded || evidence=$(gpu_evidence "")
if ! $installed; then
    build_streamscope
elif $install; then
    install_missing gnuplot
fi
STREAMSCOPE_BUILD_DIR=$home STREAMSCOPE_RUN_ALL=$0 STREAMSCOPE_GPU_EVIDENCE=$evidence \
    exec "$home/bin/streamscope" sweep "$@"
