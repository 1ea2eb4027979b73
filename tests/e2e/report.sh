#!/usr/bin/env bash
# `streamscope report` on a stored sweep: whole, saved by a spreadsheet, damaged and hostile.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot

unpack format-1
unpack released-h200
fresh() {
    rm -rf sweep
    cp -R format-1 sweep
}
report() { "$bin/streamscope" report "$@"; }
experiment=sweep/kernel_duration

# Results of format 1 open whole.
fresh
exits 0 report sweep
has stdout "A kernel must last 4 µs to overlap the next, and 12 µs for four to run at once."
has stdout "Kernels of 1 µs do not overlap."
lacks stdout "by a timer that resolves"
has stdout "Report: sweep/report.html"
has sweep/report.html "Stream concurrency on NVIDIA H200"
lacks sweep/report.html "These are recordings"
holds [ "$(grep -c '^<img ' sweep/report.html)" -eq 3 ]
holds [ ! -s stderr ]
has sweep/plots/kernel_duration-three-lengths.svg "stream 4"
has sweep/plots/kernel_duration-peak.svg "Measured on NVIDIA H200"
holds grep -q '<code class="cause">launch-rate</code>.* waited ' sweep/report.html
holds [ "$(grep -c '<code class="cause">' sweep/report.html)" -eq 3 ]
grep -m 1 '^<img ' sweep/report.html | sed 's/.*base64,//; s/".*//' | base64 -d >embedded.svg
holds cmp embedded.svg sweep/plots/kernel_duration-three-lengths.svg
exits 0 report --no-plots --verbose sweep
has stdout "by a timer that resolves"
holds [ "$(grep -n '^Health' stdout | cut -d: -f1)" -gt "$(grep -n ' clock, no kernel' stdout | cut -d: -f1)" ]
cp -R sweep reference

# The same page after a spreadsheet has saved the tables and traces.
fresh
for file in "$experiment"/summary.csv "$experiment"/traces/*.csv; do
    { printf '\357\273\277' && sed 's/,/;/g; s/$/\r/' "$file"; } >saved && mv saved "$file"
done
exits 0 report sweep
holds cmp sweep/report.html reference/report.html

# A damaged trace costs its own plot and no more.
fresh
head -n 25 reference/kernel_duration/traces/6us.csv >"$experiment/traces/6us.csv"
exits 1 report sweep
has stderr "6us.csv has 5 rows"
has sweep/report.html "This plot could not be drawn"
holds [ -s sweep/plots/kernel_duration-peak.png ]

# A damaged experiment is named, and the others are shown.
fresh
cp -R "$experiment" sweep/other
sed -i '3s/[0-9]*,$/1.2.3,/' sweep/other/summary.csv
exits 2 report sweep
has stderr "other/summary.csv:3: "
has sweep/report.html "other cannot be shown"
has sweep/report.html "Kernels of 1 µs do not overlap."

# refused FILE SED_SCRIPT MESSAGE: an edit that would otherwise give a wrong page.
refused() {
    fresh
    sed -i "$2" "$experiment/$1"
    exits 2 report --no-plots sweep
    has stderr "$3"
}
refused facts.csv 's/,\([0-9]\)000,/,\1.000,/' "must be an ungrouped number"
refused summary.csv 's/,256000,/,256.000,/' "kernel_ns is '256.000'"
refused about.csv 's/H200/A100/' "on 'NVIDIA A100'"
refused about.csv 's/^source,measured/source,predicted/' "says 'predicted'"
refused about.csv "\$a findings_rows,99" "should have 99: is it cut off?"

fresh
sed -i 's/y=resolved_peak/y=nothing/' "$experiment/plots.csv"
exits 1 report sweep
has stderr "the summary has no column nothing"

fresh
sed -i 's/^format_version,1/format_version,99/' sweep/machine.csv
exits 2 report sweep
has stderr "format version 99"
exits 2 report absent
has stderr "cannot open the folder absent"
exits 2 report .
has stderr "it has no machine.csv"

# An emptied failures.csv lists no failure, however it was saved. Metrics are for `compare`.
fresh
echo 'not a table' >"$experiment/key_metrics.csv"
for content in '' '\n' '\357\273\277' '\357\273\277;\r\n' '\377\376\r\0\n\0' 'experiment,reason\n'; do
    printf %b "$content" >sweep/failures.csv
    exits 0 report --no-plots sweep
    lacks stdout "gave no result"
done
printf 'experiment,reason\nlaunch_order,it crashed\n' >sweep/failures.csv
exits 0 report --no-plots sweep
has stdout "launch_order gave no result: it crashed."
has sweep/report.html "<b>launch_order gave no result:</b> it crashed."
echo 'launch_order,it crashed' >sweep/failures.csv
exits 2 report --no-plots sweep
has stderr "failures.csv has no header line"

# Stopped while it draws, it leaves the earlier page and no scratch file.
fresh
mkdir stopping temporary
cat >stopping/gnuplot <<'END'
#!/bin/sh
[ "$1" = --version ] || kill -TERM "$PPID"
END
chmod +x stopping/gnuplot
echo earlier >sweep/report.html
exits 1 env PATH="$scratch/stopping:$PATH" TMPDIR="$scratch/temporary" "$bin/streamscope" report sweep
holds [ "$(<stderr)" = "streamscope report: interrupted" ]
holds [ "$(<sweep/report.html)" = earlier ]
holds [ -z "$(find temporary -mindepth 1)$(find sweep -name '*.partial')" ]

# Text stays text: in the page, in the pictures, in gnuplot and in the terminal.
fresh
hostile="<script>x</script> \`touch ran\` @x \$1 a_b^c &amp;"
printf 'gpu,%s\n' "$hostile" | tee -a sweep/machine.csv >>"$experiment/about.csv"
printf 'x,finding,confirmed,,,%s,\033[2J\n' "$hostile" >>"$experiment/findings.csv"
printf 'x,curves,x=kernel_ns y=span_ns sweep=length,--version,%s,%s,%s\n' "$hostile" "$hostile" "$hostile" >>"$experiment/plots.csv"
sed -i "s|^# label: .*|# label: ${hostile//&/\\&}%1B|" "$experiment/traces/6us.csv"
exits 0 report --verbose sweep
lacks sweep/report.html "<script>"
lacks stdout $'\033'
for picture in x three-lengths; do
    has "sweep/plots/kernel_duration-$picture.svg" "\`touch ran\`"
    has "sweep/plots/kernel_duration-$picture.svg" "@x \$1 a_b^c"
    lacks "sweep/plots/kernel_duration-$picture.svg" "<script>"
    lacks "sweep/plots/kernel_duration-$picture.svg" $'\033'
done

# A results folder cannot bring a script of its own, or reach outside itself.
fresh
printf '%s\n' 'a,../evil,x,,,t,c' '../b,timeline,6us,,,t,c' 'c,timeline,../../machine,,,t,c' >>"$experiment/plots.csv"
exits 1 report sweep
has stderr "no plot script '../evil'"
has stderr "a plot's name may have only"
has stderr "is not a list of up to 8 traces"

# Without gnuplot there is still a page, with any pictures that were drawn before.
fresh
exits 1 env PATH="$(path_without gnuplot)" "$bin/streamscope" report sweep
has stderr "gnuplot is not installed"
has sweep/report.html "This page has no plots"
exits 0 report sweep
exits 0 report --no-plots sweep
holds cmp sweep/report.html reference/report.html

# Beside another process, a graph may never pay for itself: the last cell of its row is then empty.
mkdir disturbed
cp -R released-h200/{machine.csv,graph_launch} disturbed
sed -i '3s/[0-9]*$//' disturbed/graph_launch/summary.csv
printf 'disturbed,yes\nwarning,Disturbed: so.\n' >>disturbed/graph_launch/about.csv
exits 0 "$bin/streamscope" report disturbed
has stdout "left out of the data sheet: graph_launch."
lacks disturbed/report.html '<h2 id="data-sheet">'

# Pictures that would take the page past 3 MB are loaded from the folder, the folded ones first.
# One whose markup is unknown stays as it is.
rm -rf sweep
cp -R reference sweep
pad() { printf '<!-- %01500000d -->\n' 0 >"sweep/plots/kernel_duration-$1.svg"; }
pad three-lengths
pad span
exits 0 report --no-plots sweep
holds [ "$(wc -c <sweep/report.html)" -le 3000000 ]
holds [ "$(grep -o 'lazy" src="[^"]*' sweep/report.html)" = 'lazy" src="plots/kernel_duration-span.svg' ]
grep -m 1 '^<img ' sweep/report.html | sed 's/.*base64,//; s/".*//' | base64 -d >embedded.svg
holds cmp embedded.svg sweep/plots/kernel_duration-three-lengths.svg
