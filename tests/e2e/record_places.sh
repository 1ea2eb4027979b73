#!/usr/bin/env bash
# The recorder's NVTX ranges, and its native and Python stacks. PYTHONS may list more interpreters.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
tests=$(cd "$bin/../tests" && pwd)
library=$tests/libstreamscope_stacks.so
[ -e "$library" ] || skip "built without CUPTI"

# ranges_of COMMAND...: leaves them in stdout.
ranges_of() {
    rm -rf logs && mkdir logs
    STREAMSCOPE_RECORD_FOLDER=logs NVTX_INJECTION64_PATH=$library exits 0 "$@"
    exits 0 "$tests/print_ranges" logs
}

# frame FILE FUNCTION: of the line whose comment names that function.
frame() {
    echo "$1($(grep -nE "(#|/\*) $2( \*/)?\$" "$root/tests/record/$1" | cut -d: -f1)): $2"
}

# ranges_are NAME...
ranges_are() {
    holds [ "$(<stdout)" = "$(printf '%s\n' "$@")" ]
}

for python in python3 ${PYTHONS:-}; do
    "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))' || continue
    ranges_of "$python" "$root/tests/record/marked.py" "$library"
    own=$(frame marked.py größe)
    ranges_are "$own" "$own" "$(frame marked.py batches)" "$(frame marked.py __init__)" "$own" \
        "$(frame marked.py '<module>')" "cell0(1): <module>" "cell1(2): <module>" "cell2(3): <module>"
    ranges_of env WITH_SAMPLES=1 "$python" "$root/tests/record/marked.py" "$library"
    has stdout "$(frame marked.py load)"
    # Before 3.12, code that never gives up the GIL is not sampled.
    "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 12))' || has stdout "$(frame marked.py count)"
done

headers=$(<"$tests/toolkit_headers")
[ -e "$headers/nvtx3/nvToolsExt.h" ] || skip "the rest needs the toolkit's NVTX headers"

# compile OPTION...
compile() {
    exits 0 cc -O2 -isystem "$headers" "$@" "$root/tests/record/marked.c" "$library" -Wl,-rpath,"$tests" -pthread -ldl -o "my program"
}
marked=("wide é" "begun before CUDA" "in a domain" "across threads")

for linking in -pie -no-pie; do
    compile -g -fPIE "$linking"
    ranges_of "./my program"
    round=("$(frame marked.c inlined)" "$(frame marked.c solve)")
    ranges_are "${round[@]}" "${round[@]}" "${marked[@]}" "$(frame marked.c main)"
done
compile
ranges_of "./my program"
ranges_are solve solve solve solve "${marked[@]}"

PATH=/nowhere "$tests/print_ranges" logs >stdout 2>stderr
ranges_are "${marked[@]}"
has stderr "package binutils"

cat >template.cc <<'END'
#include <vector>
extern "C" void log_own_call();
static void stub() { log_own_call(); }
template <class T> std::vector<T> fetch(std::vector<T> items) {
    stub();
    return items;
}
int main() { return (int)fetch(std::vector<int>(1)).size() - 1; }
END
exits 0 c++ -g template.cc "$library" -Wl,-rpath,"$tests" -o template
ranges_of ./template
has stdout "template.cc(5): fetch<int>"

compile -s
ranges_of "./my program"
ranges_are "${marked[@]}"
