#!/usr/bin/env bash
# Takes the course as a student does. Every command, edit and answer comes from its pages.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"

key=$root/docs/course/answers.md
lessons=("$root"/docs/course/[1-6]-*.md)
holds [ "${#lessons[@]}" -eq 6 ]
touch stdout stderr

# rows PAGE PATTERN: the table rows whose first cell matches, with tabs between cells.
rows() {
    sed -nE "/^\| $2 \|/ { s/^\| //; s/ ?\|$//; s/ \| ?/\t/g; s/\`//g; p; }" "$1"
}
timelines() { rows "$key" '[1-6][a-z]' | awk -F'\t' 'NF == 6'; }
findings() { rows "$key" '[1-6][a-z]' | awk -F'\t' 'NF == 4'; }

# within "NUMBER UNIT" "LOW [to HIGH] UNIT" [SLACK]
within() {
    awk -v got="$1" -v wanted="$2" -v slack="${3:-0}" 'BEGIN {
        unit["ns"] = 1; unit["µs"] = 1e3; unit["ms"] = 1e6; unit["ratio"] = 100; unit["%"] = 1
        n = split(wanted, w, " ")
        if (split(got, g, " ") != 2 || !(g[2] in unit) || !(w[n] in unit)) exit 1
        value = g[1] * unit[g[2]] / unit[w[n]]
        exit !(value >= w[1] * (1 - slack) - 1e-9 && value <= w[n - 1] * (1 + slack) + 1e-9)
    }'
}

# agrees QUESTION CAUSE PEAK SPAN: so says the last output, in each timeline that it has.
agrees() {
    local span peak count=0
    grep -qx "Main cause: $2" "$scratch/stdout" || fail "$1: the main cause is not $2"
    while IFS=, read -r span peak; do
        within "$span" "$4" || fail "$1: the span is $span, and the key says $4"
        [ "$3" = – ] || [ "$3" = "$peak" ] || fail "$1: the peak is $peak, and the key says $3"
        count=$((count + 1))
    done < <(sed -nE 's/^span ([^,]*),.* peak ([0-9]+).*/\1,\2/p' "$scratch/stdout")
    [ "$count" -gt 0 ] || fail "$1: no span was printed"
}

# follow PAGE: runs its commands in this shell and makes its edits. A timeline must be the key's
# answer to the question before it.
follow() {
    local line question='' in_commands=false cause peak span text
    local asked='^\*\*([1-6][a-z])\.\*\*' edit="Change \`([^\`]+)\` to \`([^\`]+)\`"
    while IFS= read -r -u 3 line; do
        if [[ $line == '```'* ]]; then
            in_commands=false
            [ "$line" != '```sh' ] || in_commands=true
        elif $in_commands; then
            if [[ $line == *' --plot '* ]] && ! command -v gnuplot >/dev/null; then
                echo "not run, as gnuplot is missing: $line"
                continue
            fi
            exits 0 eval "$line"
            if [[ -n $question && $line =~ ^streamscope\ (explain|predict) ]]; then
                IFS=$'\t' read -r _ _ cause peak span _ < <(timelines | grep "^$question") ||
                    fail "the key has no timeline for $question"
                agrees "$question" "$cause" "$peak" "$span"
            fi
        elif [[ $line =~ $asked ]]; then
            question=${BASH_REMATCH[1]}
        elif [[ $line =~ $edit ]]; then
            has mine.scn "${BASH_REMATCH[1]}"
            text=$(<mine.scn)
            echo "${text/"${BASH_REMATCH[1]}"/"${BASH_REMATCH[2]}"}" >mine.scn
        fi
    done 3<"$1"
}

# The set-up builds a copy of the sources. After it, the build under test takes over.
mkdir -p clone/results
cp -r "$root"/{CMakeLists.txt,cmake,common,docs,plots,scenarios,tool} clone
cp -r "$root/results/h200" clone/results
rm -rf clone/docs/course/{mine.*,events}
cd clone
follow "$root/docs/course.md"
PATH=$bin:$PATH
for lesson in "${lessons[@]}"; do
    follow "$lesson"
done

# The last command of the last lesson printed the report on events.
while IFS=$'\t' read -r question claim metric _; do
    grep -F -- "$claim" "$scratch/stdout" | grep -q '^ *confirmed ' ||
        fail "$question: the report does not confirm '$claim'"
    value=$(grep -F -- "$claim" events/event_timing/findings.csv | cut -d, -f4,5 | tr , ' ')
    within "$value" "$metric" || fail "$question: the metric is $value, and the key says $metric"
done < <(findings)

# profile NAME LAUNCH_NS PINNED BOTH_WAYS PAGEABLE: the H200 in another host, with rates in GB/s.
profile() {
    sed -E -e "s/^(launch_call_ns),[0-9]+/\1,$2/" \
        -e "s/^((h2d|d2h)_bytes_per_s),[0-9]+/\1,${3}000000000/" \
        -e "s/^(both_ways_bytes_per_s),[0-9]+/\1,${4}000000000/" \
        -e "s/^(pageable_(h2d|d2h)_bytes_per_s),[0-9]+/\1,${5}000000000/" \
        "$root/results/h200/profile.csv" >"$1"
}
profile fast.csv 3300 55 100 11
profile slow.csv 5400 42 52 5

while IFS=$'\t' read -r question command cause peak span paper; do
    exits 0 eval "$command"
    agrees "$question" "$cause" "$peak" "$span"
    if [[ $command == *'streamscope predict'* ]]; then
        for host in fast.csv slow.csv; do
            exits 0 eval "$command --gpu $host"
            agrees "$question with $host" "$cause" "$peak" "$span"
        done
    fi
    [ "$paper" = – ] || within "$(awk "BEGIN { print ${paper//×/*} }") µs" "$span" 0.02 ||
        fail "$question: $paper µs is not $span"
done < <(timelines)

# Each question has a checked row and a reason, and the key has no time that escapes the checks.
questions=$(sed -nE 's/^\*\*([1-6][a-z])\.\*\*.*/\1/p' "${lessons[@]}")
holds [ "$questions" = "$({ timelines && findings; } | cut -f1 | sort -u)" ]
holds [ "$questions" = "$(sed -nE 's/^- \*\*([1-6][a-z])\.\*\*.*/\1/p' "$key")" ]
holds [ "$({ timelines && findings; } | wc -l)" -eq "$(grep -c '^| [0-9]' "$key")" ]
! grep -v '^| [0-9]' "$key" | grep -E '[0-9] ?(ns|µs|ms|%)' || fail "move that number into a table"

rows "$root/docs/course/teacher.md" '[0-9]+ \| [0-9]+' |
    awk -F'\t' '$1 != total { bad = 1 } { total += $2 } END { exit bad || total != 90 }' ||
    fail "the teacher's plan does not add up to 90 minutes"

if command -v nvcc >/dev/null; then
    awk '/^```/ { inside = $0 == "```cuda"; next } inside' "$root/docs/course.md" "${lessons[@]}" >course.cu
    for lesson in "${lessons[@]}"; do has "$lesson" '```cuda'; done
    exits 0 nvcc -c -Werror=all-warnings -Wno-deprecated-gpu-targets course.cu
else
    echo "the lessons' CUDA was not compiled, as nvcc is not on the PATH"
fi
