# One step of the base above one of the new code, on one scale of time.
#   name, brief_name, choice, unit, base_end, new_end, lanes, marks;
#   per lane: Label, IsTitle, Side (0 or 1);
#   per mark: Kind (its place in `kinds`, from 0), Lane, Start, End, Filled (under 1 if it joins
#   several with gaps between), Next (the start of its lane's next mark, or NaN), Text.
kinds = "kernel copy 'other work' wait allocation idle"
colour(kind) = word(blue.' '.green.' '.ink.' '.red.' '.purple.' '.amber, kind + 1)
is_call(kind) = kind == 3 || kind == 4
has(kind) = (sum [i = 1:marks] (Kind[i] == kind)) > 0
# A kind's place in the key.
rank(kind) = int(sum [other = 0:kind - 1] has(other))
keys_in_line = either(6, 3)

heading = either(name, brief_name)
subheading = choice
key_lines = 1 + (rank(6) - 1) / keys_in_line
left = 72
right = width - 2 * edge
top = 50
bottom = top + 22 * lanes
height = bottom + 34 + key_height * key_lines
load plots.'frame.gp'

span = larger(base_end, new_end)
pixel = span / (right - left)
tic_step = round_step(span / either(8.0, 4.0))
set xrange [0:span]
set xtics tic_step format sprintf('%%.%df %s', larger(0, -floor(log10(tic_step))), unit)
set grid xtics linetype 1 linecolor rgb faint
set yrange [lanes + 0.5:0.5]
unset ytics

do for [i = 1:lanes] {
    if (IsTitle[i]) {
        set label Label[i] at screen across(edge), first i + 0.1 font bold_font textcolor rgb ink
    } else {
        set label Label[i] at screen across(left - 6), first i right font small_font textcolor rgb ink
        set object rectangle from 0, i - 0.42 to (Side[i] ? new_end : base_end), i + 0.42 behind \
            fillcolor rgb ink fillstyle transparent solid 0.1 noborder
    }
}

# A name stands within its mark, or after a call's.
letters(length) = floor((length / pixel - 6) / (0.92 * letter_width))
do for [i = 1:marks] {
    within = letters(End[i] - Start[i])
    after = is_call(Kind[i]) ? letters((known(Next[i]) ? Next[i] : span) - End[i]) : 0
    least = smaller(strlen(Text[i]), 12)
    if (least > 0 && within >= least) {
        set label shortened(Text[i], within) at Start[i] + 3 * pixel, Lane[i] front \
            font small_font textcolor rgb 'white'
    }
    if (least > 0 && within < least && after >= least) {
        set label shortened(Text[i], after) at End[i] + 4 * pixel, Lane[i] front \
            font small_font textcolor rgb ink
    }
}

# A mark is drawn wide enough to be seen, and but for a call that much lower. Long marks that touch
# are parted by a pixel.
thinnest(i) = pixel * (is_call(Kind[i]) ? 2 : 1)
from(i) = smaller(Start[i], span - thinnest(i))
until(i) = larger(from(i) + thinnest(i), End[i] - (End[i] - Start[i] > 60 * pixel ? pixel : 0))
rise(i) = 0.84 * (is_call(Kind[i]) ? 1 : Filled[i] * smaller(1, (End[i] - Start[i]) / thinnest(i)))
plot for [sort = 0:5] for [once = 1:has(sort)] Start using (Kind[$1] == sort ? $2 : NaN):(Lane[$1]): \
        (from($1)):(until($1)):(Lane[$1] + 0.42 - rise($1)):(Lane[$1] + 0.42) \
        with boxxyerror fillcolor rgb colour(sort) title word(kinds, sort + 1) \
        at screen key_x(112 * (rank(sort) % keys_in_line)), key_y(rank(sort) / keys_in_line)
