# For heatmap.gp and matrix.gp: opens the picture, with `heading` from `left` on. Below it comes
# `note`, which says what the cells mean. The grid then goes from `top` for `inner` pixels.

array lines[4]
count = 0
room = int((width - 30 - left) / 8.8)
last_space(s, n) = n < 20 || s[n:n] eq " " ? n : last_space(s, n - 1)
while (note ne "" && count < |lines|) {
    cut = strlen(note) <= room ? strlen(note) : last_space(note, room)
    count = count + 1
    lines[count] = note[1:cut]
    note = note[cut + 1:]
}
top = 130 + 22 * count
height = top + inner + 44
x_title = ""
load here . "canvas.gp"
set label 1 heading font bold at screen across(left), down(28)
do for [n = 1:count] {
    set label 50 + n lines[n] font small textcolor rgb "#484848" at screen across(left), down(34 + 22 * n)
}
