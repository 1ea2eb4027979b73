#!/usr/bin/env bash
# A command that is stopped while it writes a file leaves nothing of that file.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"

printf 'stream s\nrepeat 50000\n  kernel s 10us\nend\n' >long.scn
exits 0 "$bin/streamscope" predict long.scn -o trace.csv

# The file that it writes to is made a pipe, so the command is held in the middle of writing.
# shellcheck disable=SC2016 # $$ is the command's own process id
write_to_pipe=(bash -c 'mkfifo "out/file.$$.partial" && exec "$@"' -)

for option in -o --perfetto; do
    for signal in INT:130 TERM:143 HUP:129; do
        rm -rf out && mkdir out
        start env --default-signal "${write_to_pipe[@]}" "$bin/streamscope" explain trace.csv "$option" out/file
        eventually [ -p "out/file.$job.partial" ]
        exec 3<>"out/file.$job.partial"
        holds read -r -t 20 -n 1 -u 3
        kill "-${signal%:*}" "$job"
        eventually [ ! -e "/proc/$job" ]
        exec 3<&-
        ends_with "${signal#*:}"
        holds [ -z "$(ls -A out)" ]
    done
done
