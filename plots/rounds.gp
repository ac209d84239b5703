# The samples of each round, the base's on the left and the new ones on the right.
#   name, brief_name, verdict, figures, unit, is_whole, has_samples (else a round is one value),
#   base_median (NaN if not compared), margin (NaN then too, and for a count), rounds;
#   per round: New (0 or 1), Round, and the quantiles P10, P25, Median, P75, P90.
heading = either(name, brief_name)
subheading = either(verdict.': ', '').figures
key_lines = either(1, 2)
height = 262 + key_height * key_lines
left = either(84, 72)
right = width - edge
top = 54
bottom = 230
load plots.'frame.gp'

allowed = base_median * (1 + margin)
least = P10[1]
most = known(allowed) ? allowed : least
do for [i = 1:rounds] {
    least = smaller(least, P10[i])
    most = larger(most, P90[i])
}
tic_count = 7
load plots.'time_axis.gp'

# One empty place parts the two sides.
place(i) = i + (New[i] && !New[1])
set xrange [0.3:place(rounds) + 0.7]
set xtics ('' 0)
stride = ceil(round_step(larger(1, rounds / either(35.0, 12.0))))
do for [i = 1:rounds] {
    if (Round[i] % stride == 0) { set xtics add (sprintf('%d', Round[i]) place(i)) }
}
set label 'round' at screen across(left - 8), down(bottom + 14) right font small_font textcolor rgb ink
set boxwidth smaller(0.6, 18.0 * (rounds + 1) / (right - left)) absolute

colour(side) = side ? blue : ink
on_side(side, i) = New[i] == side ? place(i) : NaN
plot for [side = New[1]:(has_samples > 0 ? 1 : -1)] Median using (on_side(side, $1)):(P25[$1]):(P10[$1]):(P90[$1]):(P75[$1]) \
        with candlesticks linecolor rgb colour(side) fillstyle transparent solid 0.3 border notitle, \
    for [side = New[1]:1] Median using (on_side(side, $1)):2 \
        with points pointtype (side ? 13 : 7) pointsize (side ? 0.9 : 0.65) \
        linecolor rgb colour(side) title (side ? 'new' : 'base') at screen key_x(80 * side), key_y(0), \
    for [once = 1:(has_samples > 0)] keyentry with boxes fillcolor rgb ink fillstyle transparent solid 0.3 \
        title 'quartiles, 10–90%' at screen key_x(160), key_y(0), \
    for [once = 1:known(base_median)] '+' using 1:(base_median) with lines linecolor rgb ink \
        title 'base median' at screen key_x(either(320, 0)), key_y(key_lines - 1), \
    for [once = 1:known(allowed)] '+' using 1:(allowed) with lines linecolor rgb red dashtype (6, 5) \
        title 'threshold' at screen key_x(either(450, 160)), key_y(key_lines - 1)
