# Medians from an experiment's summary.csv as a heat map, for ratios of which 1 is neutral.
#
#     gnuplot -c plots/heatmap.gp PICTURE.svg|png summary.csv SPEC [X_LABEL Y_LABEL TITLE NOTE]
#
# SPEC is like "sweep=pairs row=second column=first y=speed_up better=higher":
#     row, column   the columns that place a cell      y        the column to draw
#     better        "higher" draws gains in blue. Otherwise the values are losses, in orange
# Any other word chooses rows, as "sweep=pairs" does.

if (ARGC < 3) { exit error "usage: gnuplot -c heatmap.gp PICTURE.svg|png summary.csv SPEC" }
picture = ARG1; file = ARG2; spec = ARG3; x_label = ARG4; y_label = ARG5; heading = ARG6; note = ARG7
settings = "row+column+y+better"
here = ARG0[1:strlen(ARG0) - strlen("heatmap.gp")]
load here . "style.gp"
better = strstrt(" " . spec . " ", " better=higher ") > 0
spec = swap(spec, "better=higher", "")
load here . "summary.gp"

row_name = setting("row"); column_name = setting("column"); y_name = setting("y")
if (row_name eq "" || column_name eq "" || y_name eq "") {
    exit error "the spec needs row=COLUMN, column=COLUMN and y=COLUMN"
}
rows = columns = "|"; letters = 0
stats file using (chosen(0) ? (rows = with_cell(rows, row_name), columns = with_cell(columns, column_name), \
    letters = most(letters, strlen(cell(row_name)))) : 0, 0) nooutput
if (matches > items(rows) * items(columns)) { exit error "several rows match each cell: choose with more words" }

left = 40 + 11.5 * letters + (y_label eq "" ? 0 : 40); inner = 54 * items(rows)
footer = origin . " · medians"
load here . "note.gp"
set label 2 x_label center at graph 0.5, screen down(top - 54)
set label 3 y_label center rotate by 90 at screen across(28), graph 0.5

unset key
unset border
unset xtics
set lmargin at screen across(left); set rmargin at screen across(width - 30)
set tmargin at screen down(top); set bmargin at screen down(height - 44)
set xrange [0.5:items(columns) + 0.5]
set yrange [items(rows) + 0.5:0.5]
set ytics scale 0 ("" 0)
do for [r = 1:items(rows)] {
    tic = tic_text(item(rows, r))
    set ytics add (tic r)
}
do for [n = 1:items(columns)] {
    set label item(columns, n) center at first n, screen down(top - 18)
}

# A cell is darkest at 2, which is both the most that a pair can gain and the cost of taking turns.
depth(row) = chosen(0) && has(y_name) ? least(most(number(y_name) - 1, 0), 1) : 0.0
mixed(dark, shift, d) = int(0xF2 + (((dark >> shift) & 255) - 0xF2) * d) << shift
fill(d) = sum [byte = 0:2] mixed(better ? 0x005A8F : 0xB34700, 8 * byte, d)
across_of(row) = chosen(0) && has(y_name) ? place(columns, column_name) : NaN
plot file using (across_of(0)):(place(rows, row_name)):(0.49):(0.47):(fill(depth(0))) \
         with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     file using (across_of(0)):(place(rows, row_name)):(sprintf("%.2f", number(y_name))): \
         (depth(0) > 0.65 ? 0xFFFFFF : 0x000000) with labels textcolor rgb variable
