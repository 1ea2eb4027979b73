# For timeline.gp: reads the marks that streamscope has written beside trace `p`, which then says
# "# marks: ids" or "# marks: launches", for how its work is numbered, or "# marks: names" if each
# name is already cut to fit its bar. In such a trace, times are on the axis, and `thread` and
# `stream` are lanes. A mark's kind is one of these:
#
#     axis, span                  from_ns and to_ns. A span's value is 1 if it is only a window
#     range                       in a host's lane, with its name
#     host, stream                a lane and its name, from the top down
#     wait                        in a lane, with the cause's name and letter. The value is 1 if proved
#     folded_calls, folded_work   in a lane. The value is the share of the time that it is busy
#     running                     if folded: the mean number of operations
#     legend                      a line of it

marks[p] = file . ".marks"
s = t = given = legend = ""; lines = columns = span = windowed = 0
stats marks[p] using (kind = strcol("kind"), \
    kind eq "axis" ? (earliest = number("from_ns"), longest = most(longest, number("to_ns"))) : \
    kind eq "span" ? (span = number("to_ns") - number("from_ns"), windowed = number("value") > 0) : \
    kind eq "running" ? (columns = columns + 1) : \
    kind eq "legend" ? (lines = lines + 1, legend = legend . strcol("name") . "\n") : \
    kind eq "host" || kind eq "stream" ? (given = given . key_of("lane") . strcol("name") . "\n", \
        kind eq "host" ? (t = t . key_of("lane")) : (s = s . key_of("lane"))) : 0, 0) nooutput
stream_names[p] = given; streams[p] = s; threads[p] = t; zeros[p] = 0; spans[p] = span
span_words[p] = windowed ? "explained: " : "span "
legends[p] = legend; legend_lines[p] = lines; folded[p] = columns > 0
if (columns > 0) { folded_columns = columns }
