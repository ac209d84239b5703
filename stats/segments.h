/* Change points in the mean of a series whose values have known standard errors. */
#ifndef STATS_SEGMENTS_H
#define STATS_SEGMENTS_H

#include <stdbool.h>
#include <stddef.h>

/* The z-score that a change must reach in a series this long. */
double segments_threshold(size_t count);

/* Seeded binary segmentation (Kovács, Bühlmann, Li and Munk, 2023) on the weighted CUSUM
 * statistic, choosing the narrowest interval over the threshold (Baranowski, Chen and Fryzlewicz,
 * 2019). It takes O(n log n) time. Writes 0, the index of each further segment's first value and
 * then `count` to `bounds`, which has room for count + 1, and returns the number of segments.
 * Of two neighbouring places that the data cannot tell apart, a `likely` one is chosen. */
size_t segments_find(const double *values, const double *errors, const bool *likely, size_t count,
                     size_t *bounds);

#endif
