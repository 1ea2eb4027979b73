#!/usr/bin/env bash
# `streamscope scenario`: what it keeps of a trace, what it leaves to the model, and what it refuses.
# shellcheck source=tests/check.sh
. "$(dirname "$0")/../check.sh"
streamscope=$bin/streamscope

# near A B PERCENT
near() {
    holds [ $((100 * ($1 > $2 ? $1 - $2 : $2 - $1))) -le $(($3 * $2)) ]
}

# round_trip NAME: the scenario on stdin is predicted, and its trace gives one that behaves alike.
round_trip() {
    cat >"$1.scn"
    exits 0 "$streamscope" predict "$1.scn" -o "$1.csv" --json
    mv stdout first.json
    exits 0 "$streamscope" scenario "$1.csv" -o "$1-again.scn"
    lacks stderr Warning
    exits 0 "$streamscope" predict "$1-again.scn" --json
    json_is stdout devices.0.main_cause "$(json_values first.json devices.0.main_cause)"
    near "$(json_values stdout devices.0.span_ns)" "$(json_values first.json devices.0.span_ns)" 2
}

# statements FILE WORD COUNT
statements() {
    holds [ "$(grep -cE "^ *$2 " "$1")" -eq "$3" ]
}

# Iterations and layers become loops, and the 1 ms that the host waits is no host time.
round_trip layers <<'END'
stream work nonblocking priority=high
repeat 30
  host 300us
  repeat 12
    kernel work 50us blocks=64 threads=256 smem=8KiB name=attention
    kernel work 30us blocks=16 name=norm
  end
  sync work
end
END
has layers-again.scn "param iterations=30"
has layers-again.scn "  repeat 11" # the first layer follows the host's work
has layers-again.scn "nonblocking priority=high"
has layers-again.scn "50us blocks=64 threads=256 smem=8KiB name=attention"
statements layers-again.scn kernel 4
statements layers-again.scn host 1
has layers-again.scn "host 300us"

# A loop over streams has a counter, and the variable that made its queues shared.
round_trip streams <<'END'
env CUDA_DEVICE_MAX_CONNECTIONS=1
repeat 16 as i
  stream s$i
  copy s$i h2d 8MiB
  kernel s$i 200us name=first
  kernel s$i 200us name=second
end
END
has streams-again.scn "env CUDA_DEVICE_MAX_CONNECTIONS=1"
# shellcheck disable=SC2016 # it is the scenario's
has streams-again.scn 'copy s${i} h2d 8MiB'
statements streams-again.scn kernel 2

# A cooperative launch stays one, and so does a blocking copy.
round_trip gang <<'END'
stream a nonblocking
stream b nonblocking
repeat 10
  kernel a 1ms blocks=16 threads=1024 name=ring
  kernel b 500us waves=1 threads=1024 cooperative name=combine
  sync device
  copy default d2h 8B pageable blocking
end
END
has gang-again.scn "threads=1024 cooperative name=combine"
has gang-again.scn "copy default d2h 8B pageable blocking"

# Copies keep their size on a slower bus, and take as long whichever profile predicts them.
round_trip bus <<'END'
pace h2d=12GB/s kernel=6us
stream a
repeat 20
  copy a h2d 24MiB
  kernel a 10us
end
END
has bus-again.scn "pace h2d=12GB/s"
has bus-again.scn "copy a h2d 24MiB"
exits 0 "$streamscope" predict bus-again.scn --gpu h100 --json
near "$(json_values stdout devices.0.span_ns)" 42300000 1

# Many blocks become fewer and longer waves, so that `run` takes them.
round_trip waves <<<"repeat 100
  kernel default 4us blocks=1056000 threads=256
end"
has waves-again.scn "waves=64 "

# A new event for each use does not keep iterations apart, but a stall does.
round_trip events <<'END'
stream a
stream b
repeat 40 as i
  kernel a 100us name=produce
  record a made$i
  wait b made$i
  kernel b 100us name=consume
  record b used$i
  wait a used$i
  if $i == 20
    host 9ms
  end
end
END
statements events-again.scn kernel 6
has events-again.scn "host 9ms"

# Nor is one long launch averaged with many short ones.
round_trip lengths <<'END'
stream a
kernel a 20ms
repeat 50
  kernel a 1us
  kernel a 100us
end
END
has lengths-again.scn "kernel a 20ms"
has lengths-again.scn "kernel a 100us"

round_trip slow <<<$'kernel default 25s threads=1\nsync device\nhost 12s\nkernel default 1ms'
has slow-again.scn "kernel default 25s"

# Iterations that have a launch more or less do not fold, so one stands for all.
{
    for step in 0 1 2 3 4 5; do
        for ((layer = 0; layer < 80; layer++)); do
            echo "kernel default 100us name=layer_$layer"
            [ "$layer" -ne $((10 * step + 5)) ] || echo "kernel default 20us name=odd_$step"
        done
        printf 'sync device\nhost 2ms\n'
    done
} | "$streamscope" predict - -o - 2>/dev/null | as_profiled >uneven.csv
exits 0 "$streamscope" scenario uneven.csv
lacks stderr Warning
has stdout "param iterations="
has stdout "one of about their mean length stands for all"
statements stdout kernel 81

# With no calls, their numbers still give the order, from which the model finds the waits.
"$streamscope" predict "$root/examples/textbook.scn" -o - 2>/dev/null | as_profiled | python3 -c '
import csv, sys
rows = csv.DictReader(line for line in sys.stdin if not line.startswith("#"))
keys = "kind name stream start_ns end_ns blocks threads bytes direction timing".split()
print("# format: streamscope-trace\n# format_version: 1\n# source: imported\n# warning_test: Mind this.")
print(*keys, "correlation", sep=",")
for row in sorted(rows, key=lambda row: int(row["start_ns"] or 0)):
    if row["start_ns"]:
        print(*(row[key] for key in keys), row["id"], sep=",")' >no-calls.csv
exits 0 "$streamscope" scenario no-calls.csv --shrink
has stderr "Warning: Mind this."
has stdout "show hardware-queue"
exits 0 "$streamscope" scenario no-calls.csv
statements stdout wait 0
statements stdout kernel 1

round_trip graph <<'END'
stream a
stream b
graph step
  kernel a 100us name=root
  record a forked
  wait b forked
  kernel a 300us name=left
  kernel b 200us name=right
end
repeat 5
  launch default step
end
END
statements graph-again.scn graph 1
statements graph-again.scn wait 1

round_trip others <<'END'
stream a nonblocking
stream b nonblocking
thread worker
  repeat 8
    kernel b 400us
    callback b 500us
  end
end
repeat 4
  copy a h2d 8MiB pageable
  memset a 64MiB
  kernel a 300us
  copy a d2h 4MiB pageable
end
END
statements others-again.scn thread 1
has others-again.scn "d2h 4MiB pageable"

round_trip frees <<'END'
stream a
stream b
repeat 6
  malloc scratch 64MiB
  kernel a 2ms
  free scratch
  kernel b 2ms
end
END
lacks frees-again.scn "ms name=cuda"

# Grids that took turns on the SMs are not stretched twice.
round_trip sharing <<'END'
stream a
stream b
repeat 4
  kernel a 3ms blocks=8 threads=512 smem=128KiB
  kernel b 500us blocks=132 threads=256 smem=128KiB
  kernel b 500us blocks=132 threads=256 smem=128KiB
  sync device
end
END

# Host time takes the cause of what it is named for.
for pair in dispatch:launch-rate cudaGraphInstantiate:slow-call cudaMalloc:implicit-sync other:host-work; do
    printf 'repeat 20\nhost 200us name=%s\nkernel default 5us\nend\n' "${pair%:*}" >named.scn
    exits 0 "$streamscope" predict named.scn --json
    json_is stdout devices.0.main_cause "${pair#*:}"
done

# Recorded programs keep their causes, whole and shrunk.
for cause in default-stream event-wait hardware-queue host-callback host-sync implicit-sync pageable-copy; do
    exits 0 "$streamscope" scenario "$root/examples/$cause.csv" --shrink -o short.scn
    lacks short.scn ".cu"
    holds [ "$(wc -l <short.scn)" -le 12 ]
    exits 0 "$streamscope" predict short.scn --json
    json_is stdout devices.0.main_cause "$cause"
done

exits 0 "$streamscope" scenario "$root/examples/hardware-queue.csv"
has stdout "repeat 31 as i" # the first stream's first launch loads the kernel
has stdout "  repeat 4"

# A trace of another GPU, with no calls, and names that could pass for statements.
cat >other.csv <<'END'
# format: streamscope-trace
# format_version: 1
# source: imported
# gpu: Small%0Ahost 9s
# compute_capability: 7.5
# sm_count: 40
# threads_per_sm: 1024
# shared_bytes_per_sm: 65536
# shared_bytes_per_block: 65536
# CUDA_DEVICE_MAX_CONNECTIONS: 1%0Ahost 9s
kind,name,stream,start_ns,end_ns,blocks,threads,timing
kernel,"x $y #z
host 9s",1,0,1000000,320,256,profiler
kernel,b,1,1002000,2000000,8,256,profiler
kernel,c,1,5000000,6000000,8,256,profiler
END
exits 0 "$streamscope" scenario - <other.csv
mv stdout other.scn
has other.scn "waves=2 threads=256"
has other.scn "no call in the trace"
statements other.scn host 1
statements other.scn env 0
exits 0 "$streamscope" predict other.scn --gpu other.csv -o again.csv --json
near "$(json_values stdout devices.0.span_ns)" 6000000 1
has again.csv ",320,256,"
has stderr "Only the GPU's limits are from the trace"
grep -v sm_count other.csv >unknown.csv
exits 2 "$streamscope" predict other.scn --gpu unknown.csv
has stderr "how many SMs"

exits 0 "$streamscope" scenario layers.csv --to 3ms
holds grep -qE '^ *sync' stdout
lacks stdout "iterations=30"

echo '{"traceEvents": [' >cut.json
exits 2 "$streamscope" explain cut.json
sed 's/^streamscope explain: //' stderr >reason
exits 2 "$streamscope" predict other.scn --gpu cut.json
has stderr "$(cat reason)"

cp layers.csv kept.csv
exits 2 "$streamscope" scenario layers.csv -o layers.csv
has stderr "is an input"
holds cmp layers.csv kept.csv
exits 2 "$streamscope" scenario layers.scn -o never.scn
has stderr "scenario"
exits 2 "$streamscope" scenario layers.csv --device 3 -o never.scn
has stderr "no work on device 3"
holds [ ! -e never.scn ]
