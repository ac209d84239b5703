/* Rank statistics on plain arrays. Inputs are finite, never empty, and left as they are. */
#ifndef STATS_H
#define STATS_H

#include <stdbool.h>
#include <stddef.h>

struct estimate {
    double value, low, high;
    bool confident; /* the interval reaches 95%; if not, it is the whole range of the data */
};

struct rank_test {
    double p_greater, p_less; /* one-sided: the candidate's values are larger, or smaller */
    double p_two_sided;
};

double sample_median(const double *values, size_t count);

/* The upper quartile over the lower, less one. Values must be positive. */
double sample_scatter(const double *values, size_t count);

/* The median, with the 95% interval between order statistics that inverts the sign test. */
struct estimate median_estimate(const double *values, size_t count);

/* Mann and Whitney (1947). Exact given the ties for up to RANK_TEST_EXACT_LIMIT values in all;
 * beyond that, the normal approximation with corrections for ties and continuity. */
enum { RANK_TEST_EXACT_LIMIT = 100 };
struct rank_test mann_whitney(const double *base, size_t base_count, const double *candidate,
                              size_t candidate_count);

/* The smallest one-sided p that these counts can give. */
double mann_whitney_least_p(size_t base_count, size_t candidate_count);

/* The largest k for which P(U < k) <= level, without ties. */
size_t mann_whitney_critical(size_t base_count, size_t candidate_count, double level);

/* candidate / base - 1 by Hodges and Lehmann (1963) on the logarithms, with the 95% interval
 * that inverts the test. Ties make the interval conservative. Values must be positive. */
struct estimate hodges_lehmann_change(const double *base, size_t base_count,
                                      const double *candidate, size_t candidate_count);

/* The least change at which the one-sided test would reach `level`, less the estimated change:
 * the smallest slowdown that data this noisy could show. Infinite if the counts are too few. */
double least_visible_change(const double *base, size_t base_count, const double *candidate,
                            size_t candidate_count, double level);

/* Replaces p-values by Holm's (1979) adjusted ones. */
void holm_adjust(double *p_values, size_t count);

#endif
