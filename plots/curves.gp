# Medians from an experiment's summary.csv as curves, with bars from quartile to quartile.
#
#     gnuplot -c plots/curves.gp PICTURE.svg|png summary.csv SPEC [X_LABEL Y_LABEL TITLE]
#
# SPEC is like "sweep=streams x=streams y=span_ns by=order panel=connections log=xy":
#     x, y    the columns; y=a+b draws both      by      a curve for each value of this column
#     log     x, y or xy                         panel   a panel for each value of this column
#     mark    a vertical line at this column's median
#     lines   no, where the values between the points are not on a line between them
# Any other word chooses rows, as "sweep=streams" does.

if (ARGC < 3) { exit error "usage: gnuplot -c curves.gp PICTURE.svg|png summary.csv SPEC" }
picture = ARG1; file = ARG2; spec = ARG3; x_label = ARG4; y_label = ARG5; heading = ARG6
settings = "x+y+by+panel+log+mark+lines"
here = ARG0[1:strlen(ARG0) - strlen("curves.gp")]
load here . "style.gp"
load here . "summary.gp"

x_name = setting("x"); y_names = words_of(setting("y")); by = setting("by")
panel = setting("panel"); mark = setting("mark"); has_lines = setting("lines") ne "no"
log_x = strstrt(setting("log"), "x") > 0; log_y = strstrt(setting("log"), "y") > 0
if (x_name eq "" || y_names eq "") { exit error "the spec needs x=COLUMN and y=COLUMN" }

groups = panel_values = "|"; x_low = y_low = 1e300; x_high = y_high = -1e300
drawn(y) = chosen(0) && has(x_name) && has(y) && (!log_x || number(x_name) > 0) && \
    (!log_y || number("q1_" . y) > 0)
or_median(prefix, y) = has(prefix . y) ? prefix . y : y  # an infinite quartile is an empty cell
do for [y in y_names] {
    stats file using (drawn(y) ? (groups = with_cell(groups, by), panel_values = with_cell(panel_values, panel), \
        x_low = least(x_low, number(x_name)), x_high = most(x_high, number(x_name)), \
        y_low = least(y_low, number("q1_" . y)), y_high = most(y_high, number(or_median("q3_", y)))) : 0, 0) nooutput
}
if (mark ne "" && groups ne "|") {
    stats file using (chosen(0) ? number(mark) : NaN) nooutput
    marked = STATS_median
}

series = items(groups) * words(y_names); panels = items(panel_values)
column_of(c) = word(y_names, (c - 1) / group_count + 1)
group_of(c) = item(groups, (c - 1) % items(groups) + 1)
title_of(c) = words(y_names) == 1 ? cell_text(by, group_of(c)) : \
    (by eq "" ? "" : cell_text(by, group_of(c)) . ", ") . plain(column_of(c))
panel_name(p) = cell_text(panel, item(panel_values, p))

# Each row's panel and group are looked up once, and not for every curve.
array row_panels[|is_chosen|]; array row_groups[|is_chosen|]
group_count = items(groups)
place_of(list, name) = chosen(0) && strstrt(list, "|" . cell(name) . "|") ? place(list, name) : 0
note_row(r) = (row_panels[r] = place_of(panel_values, panel), row_groups[r] = place_of(groups, by))
stats file using (note_row(int(column(0)) + 1)) nooutput
is_mine(c) = row_panels[int(column(0)) + 1] == p && row_groups[int(column(0)) + 1] == (c - 1) % group_count + 1
x_of(c) = is_mine(c) && drawn(column_of(c)) ? number(x_name) : NaN
y_of(part, c) = is_mine(c) && drawn(column_of(c)) ? \
    number(or_median(part eq "low" ? "q1_" : part eq "high" ? "q3_" : "", column_of(c))) : NaN
y_name = word(y_names, 1); entries = series > 1 ? series : 0; rows = has_band = 0
load here . "panels.gp"
