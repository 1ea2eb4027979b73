# For timeline.gp: draws the ranges, the waits and the folded work of trace `p` over its lanes.

letter = (folded[p] ? lane > 40 : lane >= 22) ? 8.4 : 7.0  # the width of one, in pixels
wait_font = sprintf(",%g", (letter > 8 ? 11 : 9) * (is_svg ? 4 / 3.0 : 1))
mark_at(kind) = strcol("kind") eq kind ? at("from_ns") : NaN
mark_lane(row) = number("lane") - lane_count(threads[p])
calls_floor(row) = (number("lane") - 0.5) * host_lane + 11
work_floor(row) = stream_y(mark_lane(row)) + 0.42 * body
paler(rgb) = (rgb >> 1 & 0x7F7F7F) + 0x707070
wait_y(row) = stream_y(mark_lane(row)) + (folded[p] ? lane / 2 - 3 : 0)
# Of low lanes, only those with a name get the ids, and only some may have room for a letter.
# The last one has room below it.
is_low_last(row) = lane < 11 && mark_lane(row) == lane_count(streams[p])
is_told(row) = is_low_last(row) || int(mark_lane(row)) % step == 0
wait_text(row) = strcol("kind") ne "wait" ? "" : \
    (pixels = pixels_between("from_ns", "to_ns"), id = strcol("name") . (number("value") > 0 ? "" : "?"), \
     is_told(row) && strlen(id) * letter + 16 < pixels ? id : \
     (lane >= 11 || is_told(row)) && pixels > letter + 4 ? strcol("letter") : "")
# A wait's line is two arms, which leave room for the text between them.
wait_arm(row) = (words = is_low_last(row) ? "" : wait_text(row), \
    most(pixels_between("from_ns", "to_ns") - (words eq "" ? 0 : strlen(words) * letter + 8), 0) / 2 * pixel)
wait_end(proved, side) = strcol("kind") eq "wait" && number("value") == proved ? \
    at(side > 0 ? "from_ns" : "to_ns") : NaN

unset grid; unset border
set bmargin at screen down(top + lanes_height(p) + 10)
set yrange [lanes_height(p) + 10:0]
set ytics ("" 0)
plot marks[p] using (mark_at("range")):(calls_floor(0)):(at("from_ns")):(at("to_ns")): \
         (calls_floor(0) - 22):(calls_floor(0)) \
         with boxxyerror fillstyle solid border linecolor rgb "#8C8468" fillcolor rgb "#F3EEDA", \
     marks[p] using ((mark_at("range") + at("to_ns")) / 2):(calls_floor(0) - 11):(strcol("name")) \
         with labels font small textcolor rgb "#333333", \
     marks[p] using (mark_at("folded_calls")):(calls_floor(0)):(at("from_ns")):(at("to_ns")): \
         (calls_floor(0) - most(22 * number("value"), 2)):(calls_floor(0)) \
         with boxxyerror fillstyle solid noborder linecolor rgb "#B0B0B0", \
     marks[p] using (mark_at("folded_work")):(work_floor(0)):(at("from_ns")):(at("to_ns")): \
         (work_floor(0) - most(0.84 * body * number("value"), 2)):(work_floor(0)): \
         (paler(colour(most(mark_lane(0), 0)))) with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     for [proved = 0:1] for [side = -1:1:2] marks[p] using (wait_end(proved, side)):(wait_y(0)): \
         (side * wait_arm(0)):(0) with vectors nohead linewidth 1 dashtype 2 - proved \
         linecolor rgb (lane >= 22 ? "#555555" : lane >= 11 ? "#888888" : "#BBBBBB"), \
     marks[p] using ((mark_at("wait") + at("to_ns")) / 2):(wait_y(0) + 7 * is_low_last(0)):(wait_text(0)) \
         with labels font wait_font textcolor rgb "#444444"
set grid xtics linestyle 99
