# Draws charts as SVG and PNG. In a report's charts/ folder:
#     gnuplot -c PATH/draw.gp 'NAME NAME...'
# NAME.data sets `suffixes`, `kind`, which names the script that draws it, and that script's variables.
plots = ARG0[1:strlen(ARG0) - strlen('draw.gp')]
charts = ARG1
set encoding utf8
load plots.'style.gp'

do for [chart in charts] {
    load chart.'.data'
    script = plots.kind.'.gp'
    do for [suffix in suffixes] {
        reset
        load script
        unset output
    }
}
