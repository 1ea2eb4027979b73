# Yes-or-no results from an experiment's summary.csv as a grid.
#
#     gnuplot -c plots/matrix.gp PICTURE.svg|png summary.csv SPEC [FIRST_GRID SECOND_GRID TITLE NOTE]
#
# SPEC is like "row=call column=streams y=host_blocked+kernels_serialised":
#     row, column   the columns that place a cell
#     y             a grid for each of these columns, whose samples are 0 or 1
# Any other word chooses rows. A cell reads "varies" if its quartiles disagree.

if (ARGC < 3) { exit error "usage: gnuplot -c matrix.gp PICTURE.svg|png summary.csv SPEC" }
picture = ARG1; file = ARG2; spec = ARG3; heading = ARG6; note = ARG7
array grid_titles[2] = [ARG4, ARG5]
settings = "row+column+y"
here = ARG0[1:strlen(ARG0) - strlen("matrix.gp")]
load here . "style.gp"
load here . "summary.gp"

row_name = setting("row"); column_name = setting("column"); y_names = words_of(setting("y"))
if (row_name eq "" || column_name eq "" || y_names eq "") {
    exit error "the spec needs row=COLUMN, column=COLUMN and y=COLUMN"
}
rows = columns = "|"; letters = 0
stats file using (chosen(0) ? (rows = with_cell(rows, row_name), columns = with_cell(columns, column_name), \
    letters = most(letters, strlen(cell(row_name)))) : 0, 0) nooutput

left = 40 + 11.5 * letters; inner = 38 * items(rows); grids = words(y_names)
footer = origin
load here . "note.gp"

unset key
unset border
unset xtics
set lmargin at screen across(left); set rmargin at screen across(width - 30)
set tmargin at screen down(top); set bmargin at screen down(height - 44)
x_of(g, n) = (g - 1) * (items(columns) + 0.3) + n
set xrange [0.5:x_of(grids, items(columns)) + 0.5]
set yrange [items(rows) + 0.5:0.5]
set ytics scale 0 ("" 0)
do for [r = 1:items(rows)] {
    tic = tic_text(item(rows, r))
    set ytics add (tic r)
}
do for [g = 1:grids] {
    grid_title = g <= 2 && grid_titles[g] ne "" ? grid_titles[g] : plain(word(y_names, g)) . "?"
    set label grid_title center font bold \
        at first x_of(g, (items(columns) + 1) / 2.0), screen down(top - 54)
    do for [n = 1:items(columns)] {
        set label item(columns, n) center at first x_of(g, n), screen down(top - 18)
    }
}

array answers[3] = ["no", "varies", "yes"]
array fills[3] = [0xE6EEF4, colour(2), 0xB34700]
shown(g) = chosen(0) && has(word(y_names, g))
answer(g) = shown(g) ? 1 + (number("q1_" . word(y_names, g)) > 0) + (number("q3_" . word(y_names, g)) > 0) : 1
across_of(g) = shown(g) ? x_of(g, place(columns, column_name)) : NaN
plot for [g = 1:grids] file using (across_of(g)):(place(rows, row_name)):(0.48):(0.45):(fills[answer(g)]) \
         with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     for [g = 1:grids] file using (across_of(g)):(place(rows, row_name)):(answers[answer(g)]): \
         (answer(g) == 3 ? 0xFFFFFF : 0x000000) with labels textcolor rgb variable
