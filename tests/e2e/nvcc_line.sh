#!/usr/bin/env bash
# Each experiment's opening comment gives one nvcc line. They differ only in the experiment's
# name, and the build shows that each compiles, so running one of them is enough.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
command -v nvcc >/dev/null || skip "nvcc is not on the PATH"

line_of() { sed -n "s|^// \(nvcc .*\)|\1|p" "$root/experiments/$1.cu"; }
line=$(line_of launch_order)
for name in $(experiments); do
    holds [ "$(line_of "$name")" = "${line//launch_order/$name}" ]
    # The lesson, with its launches, fits on two screens.
    sed '/^\/\/ ---- The lesson ends here/q' "$root/experiments/$name.cu" >lesson
    holds [ "$(wc -l <lesson)" -le 90 ]
    has lesson "<<<"
done

ln -s "$root/common" "$root/experiments" .
exits 0 bash -c "$line"
exits 0 ./a.out --help
has stdout "usage: launch_order"
