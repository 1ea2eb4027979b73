# Medians from an experiment's summary.csv as horizontal bars.
#
#     gnuplot -c plots/bars.gp PICTURE.svg|png summary.csv SPEC [X_LABEL "" TITLE]
#
# SPEC is like "sweep=variants row=variant y=busy_ns+gpu_gaps_ns":
#     row     the column that names each bar
#     y       the columns to draw, end to end. With stack=no, side by side with their quartiles
# Any other word chooses rows, as "sweep=variants" does.

if (ARGC < 3) { exit error "usage: gnuplot -c bars.gp PICTURE.svg|png summary.csv SPEC" }
picture = ARG1; file = ARG2; spec = ARG3; x_label = ARG4; heading = ARG6
settings = "row+y+stack"
here = ARG0[1:strlen(ARG0) - strlen("bars.gp")]
load here . "style.gp"
load here . "summary.gp"

row_name = setting("row"); y_names = words_of(setting("y")); stacked = setting("stack") ne "no"
if (row_name eq "" || y_names eq "") { exit error "the spec needs row=COLUMN and y=COLUMN" }
parts = words(y_names)
part(prefix, c) = chosen(0) && has(word(y_names, c)) ? number(prefix . word(y_names, c)) : 0.0
start_of(c) = stacked ? sum [k = 1:c - 1] part("", k) : 0.0
end_of(c) = start_of(c) + part(stacked ? "" : "q3_", c)

rows = "|"; longest = 1e-9; letters = 0
do for [c = 1:parts] {
    stats file using (chosen(0) ? (rows = with_cell(rows, row_name), longest = most(longest, end_of(c)), \
        letters = most(letters, strlen(cell_text(row_name, cell(row_name))))) : 0, 0) nooutput
}
if (matches > items(rows)) { exit error "several rows match each bar: choose with more words" }

name = word(y_names, 1)
unit = unit_of(name, longest)
pitch = stacked ? 50 : 30 * parts + 18
left = 40 + 11.5 * letters
entries = parts > 1 ? parts : 0
height = (entries > 0 ? 100 : 62) + items(rows) * pitch + foot
x_title = axis_title(x_label, name, unit)
footer = origin . (stacked ? " · medians" : " · medians, with lines from quartile to quartile")
load here . "canvas.gp"
title_of(c) = plain(word(y_names, c))
marker(c) = 5
marker_size(c) = is_svg ? 1.4 : 2.4
load here . "legend.gp"

unset key
set border 1
set grid xtics linestyle 99
set lmargin at screen across(left); set rmargin at screen across(width - 30)
set tmargin at screen down(legend_end); set bmargin at screen down(height - foot)
set xrange [0:1.13 * longest / unit]
set yrange [items(rows) + 0.5:0.5]
set ytics scale 0 ("" 0)
do for [r = 1:items(rows)] {
    tic = tic_text(cell_text(row_name, item(rows, r)))
    set ytics add (tic r)
}
half = stacked ? 0.34 : 0.38 / parts
middle(c) = chosen(0) ? place(rows, row_name) + (stacked ? 0 : (2 * c - 1 - parts) * half) : NaN
# The quartiles lie along the lower edge, so that a median can be written where its bar ends.
plot for [c = 1:parts] file using (0):(middle(c)):(start_of(c) / unit): \
         ((start_of(c) + part("", c)) / unit):(middle(c) - 0.92 * half):(middle(c) + 0.92 * half) \
         with boxxyerror fillstyle solid noborder linecolor rgb colour(c), \
     for [c = 1:parts] file using (part("q1_", c) / unit):(middle(c) + 0.78 * half): \
         (stacked ? 0 : (part("q3_", c) - part("q1_", c)) / unit):(0) \
         with vectors nohead linewidth 2 linecolor rgb (stacked ? 0xFF000000 : 0x000000), \
     for [c = (stacked ? parts : 1):parts] file using ((start_of(c) + part("", c)) / unit):(middle(c)): \
         (value_text(name, start_of(c) + part("", c))) with labels left offset 0.5, 0 font small
