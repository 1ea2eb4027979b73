# For timeline.gp: fills $counts with the number of operations running in trace `p` at each
# moment, and raises `peak` to the highest. Each operation ends two timer ticks early here, since an
# overlap that short proves nothing. One that is too short for the timer still shows.

unset xrange; unset yrange
n = 0
array edges[2 * works[p]]
stats files[p] using (is_work(0) ? \
    (n = n + 2, edges[n - 1] = at("start_ns"), \
     edges[n] = most(at("end_ns") - (2 * worst_tick + 0.5) / unit, at("start_ns") + 0.5 / unit)) : 0, 0) nooutput
step_at(i) = i % 2 ? 1 : -1
unset datafile columnheaders
set datafile separator whitespace
set format x "%.15g"
set table $counts
plot edges using 2:(step_at(int(column(1)))) smooth cumulative
unset table
stats $counts using 2 nooutput
peak = most(peak, ceil(STATS_max - 0.001))
set datafile separator ","
set datafile columnheaders
