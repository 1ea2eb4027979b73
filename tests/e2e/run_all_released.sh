#!/usr/bin/env bash
# Sweeps that release 0.1.0 left unfinished go on. Its run_all.sh made the two in the archive, with
# these stand-ins: `killed` got SIGKILL during d_stopped, and `all` Ctrl-C on the second of three GPUs.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
# shellcheck source=tests/faults/helpers.sh
. "$root/tests/faults/helpers.sh"
# shellcheck source=tests/faults/stand_ins.sh
. "$root/tests/faults/stand_ins.sh"

for name in a_done b_failed c_disturbed d_stopped e_waiting f_new; do experiment "$name"; done
unpack released-interrupted
cp -R released-interrupted/* .

exits 0 "$bin/streamscope" report --no-plots killed
has stdout "d_stopped gave no result: it has not run"
exits 0 "$sweep" --resume killed
holds diff calls <(for name in b_failed c_disturbed d_stopped e_waiting; do
    echo "$name --quick --device 1 --out $scratch/killed"
done)
for kept in a_done plan.csv machine.csv; do holds diff -r {released-interrupted/,}"killed/$kept"; done
holds diff -r released-interrupted/killed/c_disturbed killed/disturbed-1/c_disturbed
holds [ ! -e killed/failures.csv ]
holds [ ! -e killed/b_failed.log ]
is_tidy killed

rm calls
exits 0 "$sweep" --resume all
holds [ "$(cut -d ' ' -f 1,4 calls | xargs)" = "d_stopped 1 d_stopped 2" ]
for folder in all all/gpu{0,1,2}; do holds cmp {released-interrupted/,}"$folder/plan.csv"; done
holds [ -z "$(find all -name failures.csv)" ]
has all/compare.html gpu2
