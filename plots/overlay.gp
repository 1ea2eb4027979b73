# Several sweeps in one picture, as `streamscope compare` draws them.
#
#     gnuplot -c plots/overlay.gp PICTURE.svg|png overlay.csv
#
# The file's columns are kind, number, series, x, y, low, high and text. A row's kind is:
#     point               of the panel `number`. Series 0 is the grey band, from low to high
#     series, panel, row  the name of that `number`. With rows, x is the row and y runs across
#     band                the name of series 0
#     x, y                the columns' names, which give the units
#     log, lines, title, x_label, y_label, origin

if (ARGC < 2) { exit error "usage: gnuplot -c overlay.gp PICTURE.svg|png overlay.csv" }
picture = ARG1; file = ARG2
here = ARG0[1:strlen(ARG0) - strlen("overlay.gp")]
load here . "style.gp"
load here . "units.gp"
set datafile columnheaders

is(kind) = strcol(1) eq kind
said(kind, old) = is(kind) ? strcol(8) : old
last(kind, old) = is(kind) ? int(column(2)) : old
x_name = y_name = logs = joins = heading = x_label = y_label = origin = band = ""
series = panels = rows = letters = 0
stats file using (x_name = said("x", x_name), y_name = said("y", y_name), logs = said("log", logs), \
    joins = said("lines", joins), \
    heading = said("title", heading), x_label = said("x_label", x_label), \
    y_label = said("y_label", y_label), origin = said("origin", origin), band = said("band", band), \
    series = last("series", series), panels = last("panel", panels), rows = last("row", rows), \
    letters = most(letters, strlen(said("row", ""))), 0) nooutput
array series_names[series + 1]; array panel_names[panels + 1]; array row_names[rows + 1]
stats file using (is("series") ? (series_names[int(column(2))] = strcol(8), 0) : \
    is("panel") ? (panel_names[int(column(2))] = strcol(8), 0) : \
    is("row") ? (row_names[int(column(2))] = strcol(8), 0) : 0, 0) nooutput
series_names[series + 1] = band

log_x = strstrt(logs, "x") > 0; log_y = strstrt(logs, "y") > 0
drawn(n) = is("point") && (!log_x || column(4) > 0) && (!log_y || column(6) > 0)
x_low = y_low = 1e300; x_high = y_high = -1e300
stats file using (drawn(0) ? (x_low = least(x_low, column(4)), x_high = most(x_high, column(4)), \
    y_low = least(y_low, column(6)), y_high = most(y_high, column(7))) : 0, 0) nooutput

title_of(c) = series_names[c]
panel_name(p) = panels > 1 ? panel_names[p] : ""
x_of(c) = drawn(0) && column(2) == p && column(3) == c ? column(4) : NaN
y_of(part, c) = column(part)
has_band = band ne ""; entries = series + has_band; mark = ""; has_lines = joins ne "no"
load here . "panels.gp"
