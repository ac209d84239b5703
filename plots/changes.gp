# Each case's change and 95% interval, over the band that its threshold allows.
#   device, total, all_time, rows; per row: Name, Width, Verdict, Tone, Size (the change as text), and
#   in percent Change, Low, High, Margin. Those four are NaN for a count, and if it was not compared.
heading = all_time > 0 ? 'Change in time' : "Change in each case's worst measure"
subheading = device
longest_size = 7
longest_verdict = 12
do for [i = 1:rows] {
    longest_size = larger(longest_size, strlen(Size[i]))
    longest_verdict = larger(longest_verdict, strlen(Verdict[i]))
}
size_room = either(8, 7) * longest_size + 10
right = width - size_room - letter_width * either(longest_verdict, smaller(longest_verdict, 16)) - either(24, 4)
key_lines = either(1, 2)
load plots.'row_layout.gp'

# Linear near zero and logarithmic beyond, so that one large change does not hide the small ones.
squeeze(percent) = asinh(50 * log(larger(1 + percent / 100.0, 1e-9)))
least = squeeze(-1.5)
most = squeeze(1.5)
do for [i = 1:rows] {
    if (known(Change[i])) {
        least = smaller(least, -squeeze(Margin[i]))
        least = smaller(least, squeeze(known(Low[i]) ? Low[i] : Change[i]))
        most = larger(most, squeeze(larger(Margin[i], known(High[i]) ? High[i] : Change[i])))
    }
}
set xrange [least - 0.04 * (most - least):most + 0.04 * (most - least)]

tic_room = 44 * (most - least) / (right - left)
set xtics ('0' 0)
set x2tics ('0' 0)
do for [series in '"1 2 5 10 20 50 100 300 1000 10000" "-1 -2 -5 -10 -20 -50 -90 -99"'] {
    previous = 0
    do for [tic in series] {
        place = squeeze(tic + 0)
        if (abs(place - previous) >= tic_room) {
            set xtics add (sprintf('%+d%%%%', tic + 0) place)
            set x2tics add (sprintf('%+d%%%%', tic + 0) place)
            previous = place
        }
    }
}
set arrow from 0, graph 0 to 0, graph 1 nohead linecolor rgb either(ink, faint)

do for [i = 1:rows] {
    set label Size[i] at screen across(right + size_room), first row_y(i) right font row_font \
        textcolor rgb tone(Tone[i])
    set label either(Verdict[i], shortened(Verdict[i], 17)) \
        at screen across(right + size_room + either(10, 6)), first row_y(i) \
        textcolor rgb tone(Tone[i]) font (Tone[i] == 3 ? bold_font : row_font)
}

shade(index) = index == 0 ? blue : tone(index)
of_tone(index, i, percent) = Tone[i] == index && known(percent) ? squeeze(percent) : NaN
plot Margin using (0):1:(-squeeze($2)):(squeeze($2)):\
        (row_y($1) - row_reach):(row_y($1) + row_reach) with boxxyerror \
        fillcolor rgb blue fillstyle transparent solid 0.18 noborder \
        title 'within the threshold' at screen key_x(either(230, 0)), key_y(key_lines - 1), \
    for [t = 0:3] Low using (of_tone(t, $1, Low[$1])):(row_y($1)) \
        :(squeeze(High[$1]) - squeeze(Low[$1])):(0) \
        with vectors nohead linewidth 2 linecolor rgb shade(t) \
        title (t ? '' : '95% interval') at screen key_x(100), key_y(0), \
    for [t = 0:3] Change using (of_tone(t, $1, Change[$1])):(row_y($1)) \
        with points pointtype 7 pointsize 0.7 linecolor rgb shade(t) \
        title (t ? '' : 'change') at screen key_x(0), key_y(0)
