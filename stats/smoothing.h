/* A series of runs made ready for segmentation: on a log scale, with errors, without outliers. */
#ifndef STATS_SMOOTHING_H
#define STATS_SMOOTHING_H

#include "stats/trend.h"

struct smoothed {
    size_t count;
    double *values; /* the logarithms of the times; an outlier has its neighbours' */
    double *errors; /* each value's standard error */
};

/* It needs two runs or more. No error is below `least_error`, which must be positive. */
struct smoothed smooth_runs(const struct observation *runs, size_t count, double least_error);
void smoothed_clear(struct smoothed *series);

#endif
