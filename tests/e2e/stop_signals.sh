#!/usr/bin/env bash
# A command that is stopped while it writes a file leaves nothing of that file.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"

printf 'stream s\nrepeat 50000\n  kernel s 10us\nend\n' >long.scn
exits 0 "$bin/streamscope" predict long.scn -o trace.csv

mkfifo input

# While the command still waits for the end of its input, its scratch file is made a pipe. That then
# holds it in the middle of writing.
for option in -o --perfetto; do
    for signal in INT:130 TERM:143 HUP:129; do
        rm -rf out && mkdir out
        start env --default-signal bash -c 'exec "$@" <input' - "$bin/streamscope" explain - "$option" out/file
        {
            cat trace.csv
            mkfifo "out/file.$job.partial"
        } >input
        exec 3<>"out/file.$job.partial"
        holds read -r -t 60 -n 1 -u 3
        kill "-${signal%:*}" "$job"
        eventually [ ! -e "/proc/$job" ]
        exec 3<&-
        ends_with "${signal#*:}"
        holds [ -z "$(ls -A out)" ]
    done
done
