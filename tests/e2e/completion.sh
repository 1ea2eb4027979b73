#!/usr/bin/env bash
# Bash completion, by typing into a real interactive shell.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"

mkdir -p work/{"my results",h9,alone}
cd work
# shellcheck disable=SC2016 # a name that must never be expanded
touch "one wave's.scn" one.txt trace.json '$(touch ran).scn' alone/only.scn
cat >../start <<'END'
. "$COMPLETION"
show() { printf '[%s]' "${@:2}"; echo; }
END

# completes TYPED WORDS [KEY]: after TYPED and a Tab, the arguments are WORDS.
completes() {
    printf '%s%s\001show \n' "$1" "${3:-$'\t'}" >../keys # Ctrl-A goes to the line's start
    exits 0 env COMPLETION="$root/packaging/completion.bash" PATH="$bin:$PATH" HOME=. TERM=dumb \
        INPUTRC=/dev/null HISTFILE=/dev/null bash --rcfile ../start -i <../keys
    [ "$(tail -n 1 ../stdout)" = "$2" ] || fail "'$1' was not completed to $2"
}
all=$'\e*' # inserts every match

completes "streamscope pred" "[predict]"
completes "streamscope re" "[record][report]" "$all"
completes "streamscope --v" "[--version]"
completes "streamscope nothing tr" "[nothing][trace.json]"
completes "streamscope explain --perf" "[explain][--perfetto]"
completes "streamscope report -" "[report][--fail-on-warning][--help][--json][--no-plots][--verbose][--version]" "$all"
completes "streamscope sweep --qu" "[sweep][--quick]"
completes "streamscope sweep --vers" "[sweep][--version]"

completes "streamscope sweep --only kernel_d" "[sweep][--only][kernel_duration]"
completes "streamscope sweep --only=api_latency,cat" "[sweep][--only=api_latency,catalogue]"
completes "streamscope sweep --out my" "[sweep][--out][my results/]"
completes "streamscope sweep --device a" "[sweep][--device][all]"
completes "streamscope sweep --resume my" "[sweep][--resume][my results/]"
completes "streamscope sweep --resume --qu" "[sweep][--resume][--quick]"
completes "streamscope predict --gpu h" "[predict][--gpu][h100][h200][h9]" "$all"
completes "streamscope run --repeats tr" "[run][--repeats][tr]"
completes "streamscope explain --plot=tr" "[explain][--plot=trace.json]"

completes "streamscope report my" "[report][my results/]"
completes "streamscope report tr" "[report][tr]"
completes "streamscope explain --json tr" "[explain][--json][trace.json]"
completes "streamscope compare tr" "[compare][trace.json]"
completes "streamscope compare my" "[compare][my results/]"
completes "streamscope predict one" "[predict][one wave's.scn]"
completes 'streamscope predict one\ w' "[predict][one wave's.scn]"
completes 'streamscope predict "one w' "[predict][one wave's.scn]"
completes "streamscope predict al" "[predict][alone/]"
completes "streamscope predict ~/alone/" "[predict][./alone/only.scn]"
completes "streamscope predict " "[predict][\$(touch ran).scn][alone][h9][my results][one wave's.scn]" "$all"
holds [ ! -e ran ]

completes "streamscope record --cr" "[record][--crop]"
completes "streamscope record -- printen" "[record][--][printenv]"
completes "streamscope record -- mine --plot tr" "[record][--][mine][--plot][trace.json]"
completes "streamscope record -- mine --cr" "[record][--][mine][--cr]"
