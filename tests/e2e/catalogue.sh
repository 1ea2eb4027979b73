#!/usr/bin/env bash
# The catalogue from file to page, by way of the model: shipped, a user's own, wrong and damaged.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot

unpack released-h200
predict() { "$bin/catalogue" --gpu released-h200 "$@"; }
report() { "$bin/streamscope" report "$@"; }

exits 0 "$bin/catalogue" --predict
has stderr "catalogue, predicted for NVIDIA H200"
lacks stderr skipped
exits 0 predict --out shipped
holds cmp stdout shipped/catalogue/summary.csv
has stderr "catalogue, predicted for NVIDIA H200"
has stdout "blocking-stream,broken,predicted,default-stream,"
has stdout "blocking-stream,fixed,predicted,none,"
has shipped/catalogue/behaviours.csv "blocking-stream,reproduced and cured,"
has shipped/catalogue/behaviours.csv "graph-branches,does not reproduce on this card,"
has shipped/catalogue/behaviours.csv "host-functions,reproduced with no fix to try,"
# A profile of version 1 lacks only what the scenarios of that version did not use.
holds [ "$(grep ',skipped,.*Run the experiment' shipped/catalogue/behaviours.csv | cut -d, -f1 | xargs)" = \
    "dependent-chain needless-cooperative pool-threshold prefill-and-decode shared-bandwidth" ]
holds [ "$(grep -c ',skipped,' shipped/catalogue/behaviours.csv)" -eq 5 ]
holds [ "$(grep -c ',https://' shipped/catalogue/behaviours.csv)" -ge 18 ]
holds [ "$(find shipped -mindepth 1 -maxdepth 1 | sort | xargs)" = "shipped/catalogue shipped/machine.csv" ]
exits 2 predict --out shipped
has stderr "never overwritten"

# A prediction never passes as a measurement.
exits 0 report --no-plots shipped
has stdout "Predicted, not measured, for NVIDIA H200."
has shipped/report.html "All of this is predicted."
lacks shipped/report.html "Measured"
has shipped/report.html ">does not reproduce on this GPU<"
lacks shipped/report.html "this card"
lacks stdout "this card"
unpack format-1
mv format-1 measured
exits 2 predict --out measured
has stderr "holds measured results, and these are predicted"
holds [ -z "$(find measured -name '*catalogue*')" ]
cp -R shipped/catalogue measured
exits 2 report --no-plots measured
has stderr "says 'predicted'"

# A user's own: the example in the docs, a fix that fails, one too large, and text that looks like code.
mkdir own
sed -n '/^# title: An event/,/^kernel consumer/p' "$root/docs/catalogue.md" >own/late-event.scn
sed '/^# slower/d; s/^if .fixed/&\n  sync producer\n  expect returns producer 10us/' own/late-event.scn >own/useless.scn
sed 's/^kernel consumer 1ms/& smem=250KiB/' own/late-event.scn >own/large.scn
hostile="=1+1 <script>x</script> \"a\", \`touch ran\` | %s"
{
    printf '# title: %s\n# link: javascript:x\n# note: \033[2J\n' "$hostile"
    sed 1d own/late-event.scn
} >own/text.scn
exits 0 predict --scenarios own --out mine
has mine/catalogue/behaviours.csv "late-event,reproduced and cured,"
has mine/catalogue/behaviours.csv "useless,reproduced and not cured,"
has mine/catalogue/behaviours.csv "large,skipped,large.scn:20: NVIDIA H200 allows at most"
has mine/catalogue/behaviours.csv "\"'=1+1 <script>"
lacks stdout "large,"
exits 0 report mine
holds [ "$(grep -c '^<img ' mine/report.html)" -eq 3 ]
has mine/plots/catalogue-late-event.svg "As reported"
has mine/plots/catalogue-late-event.svg "With the fix"
has mine/plots/catalogue-late-event.svg "PREDICTED"
has mine/report.html '<code class="cause">event-wait</code>'
has mine/report.html "allows at most"
has mine/report.html "<td>javascript:x</td>"
has mine/report.html "=1+1 &#60;script&#62;"
lacks mine/report.html "<script>"
exits 0 "$bin/catalogue" --scenarios own --table mine,shipped
has stdout "| NVIDIA H200, predicted |"
has stdout "| \`large\` | skipped | not recorded |"
has stdout '=1+1 \<script\>'

# refused SED_SCRIPT MESSAGE: a mistake in a file stops everything before anything runs.
refused() {
    sed "$1" own/late-event.scn >wrong.scn
    exits 2 predict --scenarios wrong.scn --out never
    has stderr "$2"
    holds [ ! -e never ]
}
refused '/^# fix/d' "needs a line '# fix: ...'"
refused '/^# slower/d; /expect overlaps/d' "the fixed case needs an 'expect' line"
refused 's/^  record/  recrod/' "wrong.scn:11: "
refused 's/fixed/mended/' "fixed"
cp own/late-event.scn "my file.scn"
exits 2 predict --scenarios "my file.scn"
has stderr "rename my file.scn"
exits 2 predict --scenarios shipped
has stderr "holds no .scn file"
exits 2 predict --gpu absent
has stderr "--gpu needs a recorded GPU"

# damaged SED_SCRIPT MESSAGE
damaged() {
    rm -rf copy
    cp -R mine copy
    sed -i "$1" copy/catalogue/behaviours.csv
    exits 2 report --no-plots copy
    has stderr "$2"
    exits 2 "$bin/catalogue" --table copy
}
damaged 5d "has 3 rows for 4 findings"
damaged 's/,skipped,/,fine,/' "behaviours.csv:2: 'fine' is no outcome"
