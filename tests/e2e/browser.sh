#!/usr/bin/env bash
# The report and compare's page in Chromium, at a desktop's and a phone's width.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot
chromium=$(command -v chromium || command -v google-chrome) || skip "Chromium is not installed (package chromium)"

# Every table, but for speed only each experiment's main plot, and a second of some.
for gpu in h100 h200; do
    cp -R "$root/results/$gpu" $gpu
    chmod -R u+w $gpu
    sed -i '/^plots_rows,/d' $gpu/*/about.csv
    sed -i '4,$d' $gpu/*/plots.csv
    for file in "$gpu"/*/plots.csv; do
        [[ $file == */@(launch_order|copy_overlap|catalogue)/* ]] || sed -i '3d' "$file"
    done
done
sed -i 's/^throttled,.*/throttled,by heat/' h100/machine.csv
exits 0 "$bin/streamscope" report h100
exits 0 "$bin/streamscope" compare h200 h100
exits 0 python3 "$root/tests/browser.py" "$chromium" h100/report.html compare.html

# The checks do see a fault.
sed 's|<header>|<div style="width:2000px;height:2000px"></div>&|; /^<img /{x; s/^/x/; /^xx/{x; d}; x}' h100/report.html >h100/broken.html
exits 1 python3 "$root/tests/browser.py" "$chromium" h100/broken.html
has stderr "desktop: .health is not on the first screen"
has stderr "phone: the page is"
has stderr "0 pictures are open"
