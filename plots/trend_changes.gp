# A line at the first commit after each step, and a shade over each stretch of creep.
do for [i = 1:changes] {
    if (From[i] == To[i]) {
        set arrow from To[i], graph 0 to To[i], graph 1 nohead linewidth 1.2 linecolor rgb tone(Tone[i])
    } else {
        set object rectangle from From[i], graph 0 to To[i], graph 1 behind \
            fillcolor rgb tone(Tone[i]) fillstyle transparent solid 0.1 noborder
    }
}
