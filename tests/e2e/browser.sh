#!/usr/bin/env bash
# The report and compare's page in Chromium, at a desktop's and a phone's width.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
need_gnuplot
chromium=$(command -v chromium || command -v google-chrome) || skip "Chromium is not installed (package chromium)"

# For speed, the experiments that the answer speaks of, with two plots each.
for gpu in h100 h200; do
    mkdir $gpu
    cp -R "$root/results/$gpu"/{machine.csv,launch_order,kernel_duration,hardware_queues,grid_saturation} \
        "$root/results/$gpu"/{kernel_interference,copy_overlap,catalogue} $gpu
    chmod -R u+w $gpu
    sed -i '/^plots_rows,/d' $gpu/*/about.csv
    sed -i '4,$d' $gpu/*/plots.csv
done
sed -i 's/^throttled,.*/throttled,by heat/' h100/machine.csv
exits 0 "$bin/streamscope" report h100
exits 0 "$bin/streamscope" compare h200 h100

# A third page shows that the checks do see faults: a large block on top, and only its first picture.
awk '/<header>/ { print "<div style=\"width:2000px;height:2000px\"></div>" } !(/^<img / && seen++)' \
    h100/report.html >h100/broken.html
exits 1 python3 "$root/tests/browser.py" "$chromium" h100/report.html compare.html h100/broken.html
holds [ -z "$(grep -v '^h100/broken.html' stderr)" ]
has stderr "desktop: .health is not on the first screen"
has stderr "phone: the page is"
has stderr "0 pictures are open"
