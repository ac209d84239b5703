# Each case's share of the device's measured bandwidth or arithmetic, whichever it is nearer to.
#   device, bandwidth, arithmetic, total, rows; per row: Name, Width, Share in percent,
#   Arithmetic (0 or 1) and Rate.
heading = "Share of the device's limits"
subheading = device.' · memory '.bandwidth.' · FP32 '.arithmetic
right = width - 170
load plots.'row_layout.gp'

# A case whose data stays in the cache can pass 100%.
longest_bar = 108
set xrange [0:longest_bar]
set xtics 0, 25, 100 format '%g%%'
set x2tics 0, 25, 100 format '%g%%'
set arrow from 100, graph 0 to 100, graph 1 nohead linecolor rgb ink dashtype (4, 4) front

do for [i = 1:rows] {
    set label sprintf(Share[i] < 9.95 ? '%.1f%%' : '%.0f%%', Share[i]) \
        at screen across(right + 46), first i right font bold_font textcolor rgb ink
    set label Rate[i] at screen across(right + 56), first i \
        textcolor rgb (Arithmetic[i] ? amber : blue)
}

plot for [limit = 0:1] Share \
    using (0):(Arithmetic[$1] == limit ? $1 : NaN):(0):(smaller($2, longest_bar)):($1 - 0.3):($1 + 0.3) \
    with boxxyerror fillcolor rgb (limit ? amber : blue) \
    title (limit ? 'arithmetic' : 'bandwidth') at screen key_x(120 * limit), key_y
