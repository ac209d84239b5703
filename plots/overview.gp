# All trends as small multiples. Panel names the data file of each; trend.gp lists what those hold.
#   total, panels; per panel: Panel
# One column of them all would be a long scroll, and each panel is slow to draw.
drawn = either(panels, smaller(panels, 12))
columns = smaller(drawn, either(3, 1))
key_lines = 0
panel_width = (width - edge) / columns
panel_height = 92
heading = 'Trends'.(total > drawn ? sprintf(': the first %d of %d cases', drawn, total) : '')
subheading = 'Median and 95% interval over commits'.either(', and the latest change', '')
height = 56 + panel_height * ceil(1.0 * drawn / columns)
left = 0; right = width; top = 0; bottom = height
load plots.'frame.gp'
unset key
unset xtics

tic_count = 4
dot_size = 0.4
most_dots = 15

set multiplot
do for [panel = 0:drawn - 1] {
    load Panel[panel + 1].'.data'
    load plots.'trend_span.gp'
    left = edge + panel_width * (panel % columns)
    top = 56 + panel_height * (panel / columns)
    set lmargin at screen across(left + 62)
    set rmargin at screen across(left + panel_width - 16)
    set tmargin at screen down(top + 20)
    set bmargin at screen down(top + panel_height - 12)

    room = int((panel_width - 16 - (changes ? 50 : 0)) / (letter_width * 11 / 12))
    set label shortened(brief_name, room) at screen across(left), down(top + 7) font small_font textcolor rgb ink
    if (changes) {
        set label Size[changes] at screen across(left + panel_width - 16), down(top + 7) right \
            font small_font textcolor rgb tone(Tone[changes])
    }
    load plots.'trend_changes.gp'
    load plots.'trend_line.gp'
    unset label
    unset arrow
    unset object
}
unset multiplot
