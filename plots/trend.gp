# One case's median and interval over commits, with its steps and marks.
#   name, brief_name, device, unit, is_whole, and the band's lowest and highest value
#   points:  X, Median, Low, High, Commit
#   marks:   MarkX, MarkKind (1 baseline refreshed, 2 driver or toolkit changed, 3 other problem)
#   changes: From, To (equal for a step, apart for creep), Tone, Size, Label
#   run_x, run_median, run_low, run_high, run_tone: the run being judged; NaN once it is recorded
#   run_follows: 0 if that run is `new`, so that no line leads to it
load plots.'trend_span.gp'
left = either(84, 72)
right = width - 30
pixel(x) = left + (right - left) * (x - first_x) / (last_x - first_x)

# Each label takes the lowest of three lanes above the plot that is free, or shrinks to its size.
array LaneEnd[3] = [0, 0, 0]
array Lane[changes + 1]
array Text[changes + 1]
array Start[changes + 1]
lanes = 0
do for [i = 1:changes] {
    Lane[i] = 0
    do for [attempt = 0:5] {
        lane = attempt % 3 + 1
        caption = attempt < 3 && changes <= 8 && letter_width * strlen(Label[i]) < width - left ? \
            Label[i] : Size[i]
        extent = letter_width * strlen(caption)
        start = larger(left, smaller(pixel(change_x(i)) - extent / 2, width - edge - extent))
        if (start > LaneEnd[lane]) {
            Lane[i] = lane; Text[i] = caption; Start[i] = start + extent / 2
            LaneEnd[lane] = start + extent + 4
            lanes = larger(lanes, lane)
            break
        }
    }
}

heading = either(name, brief_name)
subheading = either(device.' · ', '').counted(points, 'recorded run').(points == 1 ? ', too few for a trend' : '')
top = 56 + 17 * lanes
bottom = top + 200
key_lines = narrow ? 1 + int(sum [k = 1:3] has_mark(k)) : 1
height = bottom + 36 + key_height * key_lines
load plots.'frame.gp'

do for [i = 1:changes] {
    if (Lane[i]) {
        set label Text[i] at screen across(Start[i]), down(top + 7 - 17 * Lane[i]) center \
            textcolor rgb tone(Tone[i])
    }
}
load plots.'trend_changes.gp'

do for [i = 1:marks] {
    set arrow from MarkX[i], graph 0 to MarkX[i], graph 1 nohead dashtype (2, 4) \
        linecolor rgb mark_colour(MarkKind[i])
    set label '' at MarkX[i], graph 0.06 * (MarkKind[i] - 1) front \
        point pointtype mark_shape(MarkKind[i]) pointsize 0.9 linecolor rgb mark_colour(MarkKind[i])
}

# Commits are named from the latest backwards, as many as fit.
unset xtics
free_until = width
do for [i = points + known(run_x):1:-ceil(points / 70.0)] {
    x = i > points ? run_x : X[i]
    caption = i > points ? 'this run' : Commit[i]
    if (pixel(x) + letter_width * strlen(caption) / 2 <= free_until || free_until == width) {
        set label caption at first x, screen down(bottom + 16) center font small_font textcolor rgb ink
        set arrow from first x, graph 0 to first x, screen down(bottom + 5) nohead linecolor rgb ink
        free_until = pixel(x) - letter_width * strlen(caption) / 2 - 18
    }
}
set border 1 linecolor rgb ink

tic_count = 7
dot_size = 0.55
most_dots = 60
load plots.'trend_line.gp'
