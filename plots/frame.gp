# Opens a chart's file. Set first: height, heading, subheading, and the plot's left, right, top
# and bottom in pixels. Names are shown only by `set label`: tics would take them for formats.
if (suffix eq 'svg') {
    set terminal svg size width, height noenhanced font typeface.',12' rounded
} else {
    set terminal pngcairo size width * png_scale, height * png_scale transparent noenhanced \
        font typeface.',12' fontscale 0.75 * png_scale linewidth png_scale \
        pointscale 1.3 * png_scale dashlength 2
}
set output chart.'.'.suffix

set label heading at screen across(edge), down(17) font title_font textcolor rgb ink
set label subheading at screen across(edge), down(37) textcolor rgb ink
set lmargin at screen across(left)
set rmargin at screen across(right)
set tmargin at screen down(top)
set bmargin at screen down(bottom)
set border 0
set tics nomirror scale 0 textcolor rgb ink font small_font
set key Left reverse samplen 1.5 textcolor rgb ink font small_font
key_y = down(height - 14)
set style fill solid noborder
