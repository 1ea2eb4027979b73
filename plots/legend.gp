# Writes `heading` and a legend of `entries` markers at the top, from `left` on, and sets
# `legend_end` to the first free row of pixels. gnuplot's own key wraps at the width of one panel.

set label 1 heading font bold at screen across(left), down(28)
legend_x = left + 10; legend_end = entries > 0 ? 100 : 62
do for [c = 1:entries] {
    entry_width = 60 + 11 * strlen(title_of(c))
    if (legend_x + entry_width > width + 20) { legend_x = left + 10; legend_end = legend_end + 30 }
    set label 10 + c title_of(c) at screen across(legend_x), down(legend_end - 34) offset 1.2, -0.12 \
        point pointtype marker(c) pointsize marker_size(c) linewidth 2 linecolor rgb colour(c)
    legend_x = legend_x + entry_width
}
