#!/usr/bin/env bash
# context_gaps notices another process on the GPU, and never leaves its own second process behind.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gpu

"$bin/context_gaps" --watch 500ms --repeats 101 >/dev/null 2>&1 &
other=$!
trap 'kill "$other" 2>/dev/null || true; rm -rf "$scratch"' EXIT
sleep 2
exits 0 "$bin/context_gaps" --quick --out shared
findings=shared/context_gaps/findings.csv
if grep -q "MPS: yes" "$findings"; then skip "under MPS, processes do not take turns"; fi
has "$findings" "undisturbed,control,not seen"
has "$findings" "so something else uses this GPU"
lacks "$findings" "with a GPU open: 0;"
has "$findings" "second-stream,finding,inconclusive"

# Even SIGKILL, which the experiment cannot catch, ends its second process.
child=$(xargs <"/proc/$other/task/$other/children") || skip "this kernel does not list children"
holds [ -n "$child" ]
kill -KILL "$other"
is_running() { grep -qs '^State:[^Z]*$' "/proc/$child/status"; }
for _ in {1..100}; do ! is_running || sleep 0.05; done
! is_running || fail "the second process outlived the experiment"
