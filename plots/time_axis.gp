# A y axis of values from `least` to `most` in `unit`, with about `tic_count` tics. It covers at
# least 3%, so that noise does not look like change.
middle = (least + most) / 2.0
reach = most > 0 ? larger(1.15 * (most - least) / 2, 0.015 * middle) : 1
reach = larger(reach, is_whole)
floor_y = larger(0, middle - reach)
ceiling_y = middle + reach
tic_step = larger(is_whole, round_step((ceiling_y - floor_y) / tic_count))
set yrange [floor_y:ceiling_y]
set ytics tic_step format sprintf('%%.%df %s', larger(0, -floor(log10(tic_step))), unit)
set grid ytics linetype 1 linecolor rgb faint
