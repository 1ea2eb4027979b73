#!/usr/bin/env bash
# An installed tree that was moved and is read-only: what it holds, and every command from elsewhere.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
unset STREAMSCOPE_BUILD_DIR

# In a build, the sweep is the checkout's.
exits 0 "$bin/streamscope" sweep --help
has stdout "launch_order"

# A copy of the program alone says what it misses.
mkdir -p alone/bin
cp "$bin/streamscope" alone/bin
exits 1 alone/bin/streamscope sweep
has stderr "alone/run_all.sh: No such file"

# In a build, what may need building goes through run_all.sh.
cat >alone/run_all.sh <<'END'
#!/bin/sh
printf '[%s]' "$STREAMSCOPE_BUILD_DIR" "$@"
exit 77
END
chmod +x alone/run_all.sh
touch alone/CMakeLists.txt
exits 77 alone/bin/streamscope sweep --out "a b"
has stdout "[$(pwd -P)/alone][--out][a b]"
exits 77 env STREAMSCOPE_BUILD_DIR=mine alone/bin/streamscope sweep
has stdout "[mine]"

exits 0 cmake --install "$bin/.." --prefix "$scratch/first \"place\""
has stdout "Built with"
prefix="$scratch/it's \"moved\" \$here"
mv 'first "place"' "$prefix"
chmod -R a-w "$prefix"
home=$prefix/lib/streamscope data=$prefix/share/streamscope

holds [ "$(ls "$prefix/bin")" = streamscope ]
if [ -x "$bin/gpu_info" ]; then
    for name in gpu_info $(experiments); do exits 0 "$home/bin/$name" --version; done
fi
holds [ ! -e "$home/CMakeLists.txt" ]
holds [ -z "$(find "$prefix" -xtype l -o -lname '/*' -o -type d -empty)" ]
holds [ -z "$(find "$home/results/" -type f ! -name '*.csv')" ]
holds [ -s "$prefix/share/bash-completion/completions/streamscope" ]
has "$prefix/share/doc/streamscope/copyright" "MIT License"
exits 0 "$bin/streamscope" --version
version=$(<stdout)
has "$prefix/share/man/man1/streamscope.1" "\"$version\""
if git -C "$root" ls-files docs examples experiments plots results scenarios scripts >tracked 2>stderr; then
    while read -r file; do
        [[ $file == */.gitignore || ! -e $root/$file ]] || holds cmp -s "$root/$file" "$home/$file"
    done <tracked
fi

# Root can write there all the same, so the tree is compared afterwards.
find "$prefix" -printf '%p %s %T@\n' >before
PATH=$prefix/bin:$(path_without cmake make cc gcc nvcc)
mkdir elsewhere
cd elsewhere
out=$scratch/stdout err=$scratch/stderr

exits 0 streamscope sweep --version
has "$out" "$version"
exits 0 streamscope sweep --recorded --only kernel_duration
has "$out" "These are recordings"
page=$(sed -n 's/^Report: //p' "$out")
sweep=${page%/*}
holds [ "$sweep/.." -ef . ]
has "$page" "Kernels of 1 µs do not overlap."
if command -v gnuplot >/dev/null; then has "$page" "<img "; fi
if command -v gnuplot >/dev/null; then # or it would really be installed
    exits 0 streamscope sweep --install --recorded --only kernel_duration --out again
    has again/report.html "<img "
fi
exits 0 streamscope report --no-plots "$sweep"
has "$out" "Report: "

scenario=$data/docs/rules/priority.scn
exits 0 streamscope predict "$scenario" --gpu "$data/results/h100" -o predicted.csv
exits 0 streamscope explain predicted.csv --json
json_is "$out" source predicted
exits 0 streamscope explain "$data/examples/host-sync.csv" --json
json_is "$out" devices.0.main_cause host-sync
exits 0 "$home/bin/catalogue" --predict
has "$out" "blocking-stream,broken,predicted,"
exits 0 streamscope compare "$data/results/h100" "$data/results/h200"
has "$out" "H200"

exits 77 env CUDA_VISIBLE_DEVICES= streamscope run "$scenario"
if [ -x "$bin/scenario_runner" ]; then lacks "$err" "is not there"; else has "$err" "CUDA toolkit"; fi
if [ -e "$bin/../lib/libstreamscope_record.so" ]; then
    exits 0 streamscope record -- printenv CUDA_INJECTION64_PATH
    holds [ "$(<"$out")" -ef "$home/lib/libstreamscope_record.so" ]
else
    exits 1 streamscope record -- true
    has "$err" "CUPTI"
fi

holds cmp "$scratch/before" <(find "$prefix" -printf '%p %s %T@\n')
