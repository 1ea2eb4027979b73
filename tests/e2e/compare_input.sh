#!/usr/bin/env bash
# What `streamscope compare` does with bad usage, missing results and damaged tables.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
unpack compare
mv compare/healthy-1 good
mv compare/healthy-2 also-good
rm -r compare

compare() {
    local status=$1
    shift
    exits "$status" "$bin/streamscope" compare --no-plots "$@"
}

refused() {
    local cause=$1
    shift
    compare 2 "$@"
    has stderr "$cause"
    holds [ ! -s stdout ]
}

fresh_copy() {
    rm -rf copy
    cp -r good copy
}

# damaged FILE SED_SCRIPT CAUSE
damaged() {
    fresh_copy
    sed -i "$2" "copy/$1"
    refused "$3" good copy
}

refused "DIR DIR... is missing"
refused "two folders or more" good
refused "nowhere: No such file" good nowhere
refused "Not a directory" good good/machine.csv
refused "one experiment's folder" good good/api_latency
refused "is not a sweep but holds some" good .
refused "percentage from 1 to 1000" good also-good --threshold 0
refused "percentage from 1 to 1000" good also-good --threshold 2,5
holds [ ! -e compare.html ]

samples=context_gaps/samples.csv
damaged $samples '3s/,[^,]*$/,many/' "copy/$samples:3: resolved_peak is 'many'"
damaged $samples '3s/,[^,]*$/,1e300/' "copy/$samples:3: resolved_peak is 1e300"
damaged $samples '3s/,[^,]*$//' "copy/$samples:3: the row has"
damaged $samples '3s/^alone,0,2/alone,0,1/' "copy/$samples:3: this case and repeat are in line 2"
damaged $samples '3s/^alone/Alone/' "copy/$samples:3: summary.csv has no case"
damaged $samples "\$d" "is it cut off?"
damaged $samples '1s/lost_share/lost/' "has no column 'lost_share'"
damaged context_gaps/findings.csv '2s/confirmed/sure/' "findings.csv:2"
damaged machine.csv 's/^format_version,1/format_version,99/' "format version 99"
damaged context_gaps/about.csv 's/^source,measured/source,predicted/' "says 'predicted'"
exits 0 "$bin/catalogue" --predict --out predicted
refused "predicted is predicted" good predicted

# A spreadsheet's sorting, separators and line ends change nothing.
compare 0 also-good good --all
sed 's/also-good/X/g; s/good/copy/g; s/X/also-good/g' stdout >wanted
fresh_copy
for file in copy/*/samples.csv; do
    { head -n 1 "$file" && tail -n +2 "$file" | sort -r; } | tr , ';' | sed 's/$/\r/' >sorted
    mv sorted "$file"
done
compare 0 also-good copy --all
holds cmp stdout wanted

mkdir empty dead
printf 'experiment,reason\nlaunch_order,no GPU was found\napi_latency,it has not run\n' >dead/failures.csv
cp good/machine.csv dead
compare 1 empty good dead also-good
has stdout "empty gave no result: the folder is empty."
has stdout "dead gave no result: no GPU was found."
has stdout "No regression among the sweeps that gave a result."
has stdout "so good is the baseline"
has compare.html "dead gave no result"
compare 1 good dead
has stdout "Nothing was compared: only good gave a result."
compare 1 empty dead
has stdout "no folder gave a result"
lacks stdout "No regression"

# An experiment that failed is a regression, and one that was not asked for is not.
fresh_copy
rm -r copy/api_latency
compare 0 good copy --fail-on-regression
has stdout "copy: did not run api_latency"
printf 'experiment,reason\napi_latency,it crashed\n' >copy/failures.csv
compare 1 good copy --fail-on-regression
has stdout "api_latency gave no result: it crashed."
compare 0 copy copy --fail-on-regression
has stdout "the same folder as an earlier one"

# A row for an experiment that is there, and an empty file, say nothing.
fresh_copy
for content in 'experiment,reason\napi_latency,it crashed\n' ''; do
    printf '%b' "$content" >copy/failures.csv
    compare 0 good copy --fail-on-regression
    lacks stdout "no result"
    exits 0 "$bin/streamscope" report --no-plots copy
    lacks stdout "no result"
done

mkdir -p only-a only-b
cp -r good/machine.csv good/api_latency only-a
cp -r good/machine.csv good/context_gaps only-b
compare 1 only-a only-b
has stdout "the sweeps share no case"
lacks stdout "No regression"

mkdir -p x/{old,new}/run
cp -r only-b/* x/old/run
cp -r only-b/* x/new/run
compare 0 x/old/run/ ./x/new/../new/run
has stdout "The baseline is old/run"
has compare.html "<th>new/run</th>"
