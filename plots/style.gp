# What all charts share. Lengths are in pixels, from the top left corner.

# The background is transparent, so each colour has a contrast of at least 3:1 on white and on a
# dark page. The hues are Okabe and Ito's for colour-blind readers, and text always repeats them.
ink = '#747d87'
blue = '#2f86cf'
green = '#009670'
amber = '#b5820a'
red = '#dd5c0c'
purple = '#bb689c'
# A leading byte of transparency.
tint(colour) = '#d0'.colour[2:]
faint = '#d8'.ink[2:]
# For the tones in the data: unchanged, better, in doubt, worse.
tone(index) = word(ink.' '.green.' '.amber.' '.red, int(index) + 1)

typeface = 'sans-serif'
title_font = typeface.' Bold,15'
bold_font = typeface.' Bold,12'
small_font = typeface.',11'
# Generous, since the reader's browser chooses the font of an SVG.
letter_width = 7.3

width = 860
edge = 12
row_height = 20
# 2 draws sharper PNG files, and takes about twice as long.
png_scale = 1

across(x) = 1.0 * x / width
down(y) = 1 - 1.0 * y / height
larger(a, b) = a > b ? a : b
smaller(a, b) = a < b ? a : b
# For `title ... at`: the key's entries stand in one line under the plot, x from its left.
key_x(x) = across(left + 30 + x)
known(value) = value == value
counted(count, noun) = sprintf('%d %s%s', count, noun, count == 1 ? '' : 's')
# The least of 1, 2, 5, 10, 20... that is at least `length`.
decade(length) = 10.0 ** floor(log10(length))
round_step(length) = decade(length) * (length <= decade(length) ? 1 : \
    length <= 2 * decade(length) ? 2 : length <= 5 * decade(length) ? 5 : 10)
