/* Steps and creep in one case's times over a series of runs. It looks for the places where the
 * series changes level, and then drops those that noise can explain:
 *
 *   series.h     takes logarithms, and estimates each run's standard error
 *   smoothing.h  replaces lone outliers
 *   segments.h   proposes cuts, where the CUSUM statistic exceeds sqrt(2 ln n) + 1.75
 *   levels.h     keeps those whose sides a sign test or a rank test sets apart
 *   placement.h  moves each to its likeliest run
 *   wander.h     drops those that correlated noise explains
 *
 * A cut that remains is a step if it exceeds the margin and one standard error, unless a ramp fits
 * it better. Its size is the Hodges-Lehmann shift of up to 25 runs a side. The other cuts are
 * summed, but for small jumps at a change of machine, and are creep if that exceeds the wandering.
 */
#ifndef STATS_TREND_H
#define STATS_TREND_H

#include "stats/stats.h"

struct observation {
    struct estimate time; /* positive */
    bool new_code;        /* the code is known to differ from the previous run's */
    bool new_machine;     /* likewise the driver, toolkit or host */
};

enum movement_kind {
    MOVEMENT_STEP,  /* `first` is the first run after it */
    MOVEMENT_CREEP, /* from run `first` to run `last` */
    MOVEMENT_LATEST /* the last run stands alone: only the next can tell a step from an outlier */
};

struct movement {
    enum movement_kind kind;
    size_t first, last;
    double before, after;
    size_t doubt; /* a step may lie this many runs earlier or later */
};

/* The least change that counts is the larger of these. */
struct margin {
    double fraction, absolute;
};

/* Writes to `movements`, which has room for 2 * count, and returns how many it found. */
size_t trend_find(const struct observation *runs, size_t count, struct margin margin,
                  struct movement *movements);

#endif
