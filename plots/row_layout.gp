# The frame of a chart with one row a case: `rows`, and Name[row], of Width[row] letters, on the left.
longest = 0
do for [i = 1:rows] { longest = larger(longest, Width[i]) }
left = 2 * edge + letter_width * longest
top = 76
bottom = top + row_height * rows
height = bottom + 52
if (total > rows) { heading = heading.sprintf(': the first %d of %d', rows, total) }
load plots.'frame.gp'

set yrange [rows + 0.5:0.5]
unset ytics
set link x2
set x2tics scale 0 offset 0, -0.3 textcolor rgb ink font small_font
set grid xtics linetype 1 linecolor rgb faint
do for [i = 1:rows] {
    set label Name[i] at screen across(left - edge), first i right textcolor rgb ink
}
do for [i = 2:rows:2] {
    set object rectangle from screen across(edge / 2), first i - 0.5 \
        to screen across(width - edge / 2), first i + 0.5 behind \
        fillcolor rgb ink fillstyle transparent solid 0.06 noborder
}
