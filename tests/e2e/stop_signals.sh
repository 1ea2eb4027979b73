#!/usr/bin/env bash
# A command that is stopped while it writes a file leaves nothing of that file.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"

printf 'stream s\nrepeat 50000\n  kernel s 10us\nend\n' >long.scn
exits 0 "$bin/streamscope" predict long.scn -o trace.csv

# freeze_while_writing OPTION: lets the job run in short steps. Fails if one took it past the file.
freeze_while_writing() {
    rm -rf out && mkdir out
    start "$bin/streamscope" explain trace.csv "$1" out/file
    while kill -STOP "$job" 2>/dev/null && [ ! -e out/file ]; do
        until grep -qs '^State:.[TZ]' "/proc/$job/status" || [ ! -e "/proc/$job" ]; do :; done
        [ ! -s "out/file.$job.partial" ] || return 0
        kill -CONT "$job"
    done
    kill -KILL "$job" 2>/dev/null
    return 1
}

for option in -o --perfetto; do
    for signal in INT:130 TERM:143 HUP:129; do
        eventually freeze_while_writing "$option"
        kill "-${signal%:*}" "$job"
        kill -CONT "$job"
        eventually [ ! -e "/proc/$job" ]
        ends_with "${signal#*:}"
        holds [ -z "$(ls -A out)" ]
    done
done
