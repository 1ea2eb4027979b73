# For curves.gp and overlay.gp: draws `series` curves from `file` in each of `panels` panels.
# In the panel `p`, curve c has its points at x_of(c), and y_of("y", c) between "low" and "high".
# With `has_band`, curve 0 is a grey band. With `rows`, x is the number of a row and y runs across.
# `has_lines` joins the points of a curve.

if (x_high < x_low) {
    height = 120; x_title = ""; footer = origin
    load here . "canvas.gp"
    set label 1 heading . ": no case gave a value" at screen across(140), down(50)
    unset border; unset tics
    plot [0:1][0:1] 2 notitle
    exit
}

# Rows whose values are far apart would otherwise crowd at zero.
log_y = log_y || (rows > 0 && y_low > 0 && y_high / y_low > 30)
labelled(label, name, unit, log) = log ? (label eq "" ? plain(name) : label) : axis_title(label, name, unit)
x_unit = log_x || rows > 0 ? 1.0 : unit_of(x_name, x_high)
y_unit = log_y ? 1.0 : unit_of(y_name, y_high)
y_from = log_y ? y_low / 1.3 : (least(y_low, 0) - (rows > 0 ? 0.04 * abs(y_high) : 0)) / y_unit
y_to = log_y ? y_high * 1.3 : most(1.08 * y_high / y_unit, 1e-9)

array markers[7] = [7, 4, 9, 12, 11, 6, 5]
grey = 0x888888; pale = 0xD8D8D8
marker(c) = c > series ? 5 : markers[(c - 1) % 7 + 1]
marker_size(c) = (c % 2 || c > series ? 1.3 : 1.9) * (is_svg ? 0.6 : 1)
colour(c) = c > series ? grey : colours[(c - 1) % 8 + 1]

left = rows > 0 ? most(40 + 11.5 * letters, 120) : 175
columns = panels <= 3 || (panels == 5 && rows == 0) ? panels : panels == 4 || panels == 10 ? 2 : panels % 3 == 0 ? 3 : 4
lines = (panels + columns - 1) / columns
inner = rows > 0 ? rows * (22 + 11 * entries) : lines == 1 ? 380 : lines == 2 ? 270 : 200
line_pitch = inner + 85
height = 1; bold = ""; load here . "legend.gp"  # only to learn its height
top = legend_end + (panels > 1 ? 30 : 0)
height = top + lines * line_pitch - 85 + foot
footer = origin . " · medians, with bars from quartile to quartile"
x_title = rows > 0 ? labelled(x_label, y_name, y_unit, log_y) : labelled(x_label, x_name, x_unit, log_x)
load here . "canvas.gp"
load here . "legend.gp"

# The tics of a logarithmic axis carry their unit. `room` is how many fit.
base_of(name, high) = is_time(name) || (high > 300 && !is_size(name) && name ne x_name) ? 10.0 : 2.0
stride(low, high, base, room) = most(int(ceil(log(high / low) / log(base) / room)), 1)
first(low, base, step) = int(floor(log(low) / log(base) / step + 1e-6)) * step
if (rows > 0) { name = y_name; low = y_low; high = y_high } else { name = x_name; low = x_low; high = x_high }
if (rows > 0 ? log_y : log_x) {
    set logscale x
    set xrange [low / 1.3:high * 1.3]
    base = base_of(name, high); step = stride(low, high, base, is_size(name) ? 10.0 / columns : columns == 5 ? 6 : 14.0 / columns)
    set xtics ("" low / 2)
    do for [e = first(low, base, step):ceil(log(high) / log(base)):step] {
        tic = tic_text(value_text(name, base ** e))
        set xtics add (tic base ** e)
    }
} else {
    set xrange [rows > 0 ? y_from : least(x_low, 0) / x_unit:rows > 0 ? y_to : most(1.03 * x_high / x_unit, 1e-9)]
    rough = most(rows > 0 ? y_to : x_high / x_unit, 1e-9) * columns / 16.0; decade = 10.0 ** floor(log10(rough))
    set xtics decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2)
}
if (rows > 0) { set yrange [rows + 0.5:0.5] } else { set yrange [y_from:y_to] }
if (rows == 0 && log_y) { set logscale y }
do for [r = 2:rows] {
    set arrow r from graph 0, first r - 0.5 to graph 1, first r - 0.5 nohead back linestyle 99
}

x_at(c) = x_of(c) / x_unit
y_at(part, c) = y_of(part, c) / y_unit
row_at(c) = x_at(c) + 0.8 * ((c == 0 ? entries : c) - (entries + 1) / 2.0) / entries
# Two macros of fixed text, since gnuplot warns of a band that has no points.
band_plots = 'file using (x_at(0)):(y_at("low", 0)):(y_at("high", 0)) with filledcurves fillstyle solid noborder \
    linecolor rgb pale, file using (x_at(0)):(y_at("y", 0)) with lines linewidth 2 linecolor rgb grey'
curve_plots = 'for [c = 1:series] file using (x_at(c)):(y_at("y", c)):(y_at("low", c)):(y_at("high", c)) \
        with yerrorbars pointtype -1 linewidth 1.5 linecolor rgb colour(c), \
    for [c = 1:series] file using (x_at(c)):(y_at("y", c)) smooth unique '
curve_plots = curve_plots . (has_lines ? "with linespoints linewidth 2.5 dashtype 2 - c % 2" : \
    "with points linewidth 2.5") . " pointtype marker(c) pointsize marker_size(c) linecolor rgb colour(c)"
pitch = (width - left - 10.0) / columns
set multiplot
set border 3
set grid xtics ytics linestyle 99
if (rows > 0) { set grid noytics }
unset key
if (rows == 0) {
    set label 3 labelled(y_label, y_name, y_unit, log_y) center rotate by 90 \
        at screen across(24), down((top + height - foot) / 2)
}
do for [p = 1:panels] {
    column_at = (p - 1) % columns; line_top = top + (p - 1) / columns * line_pitch
    set lmargin at screen across(left + column_at * pitch)
    set rmargin at screen across(left + (column_at + 1) * pitch - 40)
    set tmargin at screen down(line_top); set bmargin at screen down(line_top + inner)
    set label 2 panel_name(p) center font (columns > 2 ? small : "") \
        at screen across(left + (column_at + 0.5) * pitch - 20), down(line_top - 18)
    if (rows > 0) {
        set ytics scale 0 ("" 0)
        do for [r = 1:(column_at > 0 ? 0 : rows)] {
            tic = tic_text(row_names[r])
            set ytics add (tic r)
        }
        plot file using (y_at("low", 0)):(row_at(0)):(y_at("high", 0) - y_at("low", 0)):(0) with vectors nohead linewidth 9 linecolor rgb pale, \
             file using (y_at("y", 0)):(row_at(0)) with points pointtype 5 pointsize marker_size(1) linecolor rgb grey, \
             for [c = 1:series] file using (y_at("y", c)):(row_at(c)):(y_at("low", c)):(y_at("high", c)) with xerrorbars \
                 linewidth 2 pointtype marker(c) pointsize marker_size(c) linecolor rgb colour(c)
    } else {
        set format y (column_at > 0 ? "" : "%g")
        if (log_y) {
            base = base_of(y_name, y_high); step = stride(y_low, y_high, base, inner / 40.0)
            set ytics ("" y_low / 2)
            do for [e = first(y_low, base, step):ceil(log(y_high) / log(base)):step] {
                do for [m in (base == 2 || log10(y_high / y_low) > inner / 110.0 ? "1" : "1 2 5")] {
                    tic = column_at > 0 ? "" : tic_text(value_text(y_name, m * base ** e))
                    set ytics add (tic base ** e * m)
                }
            }
        }
        if (mark ne "") {
            set arrow 1 from marked / x_unit, graph 0 to marked / x_unit, graph 1 nohead dashtype 3 linewidth 2
            set label 4 plain(mark) . ": " . value_text(mark, marked) at marked / x_unit, graph 0.96 offset 0.6, 0
        }
        if (has_band) { plot @band_plots, @curve_plots } else { plot @curve_plots }
    }
    unset label
}
unset multiplot
