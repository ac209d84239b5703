#include "stats/stats.h"

#include "stats/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#define TAIL 0.025 /* each side of a 95% interval */

static double *copy_of(const double *values, size_t count) {
    return memcpy(zeroed(count, sizeof *values), values, count * sizeof *values);
}

double sample_median(const double *values, size_t count) {
    double *copy = copy_of(values, count);
    double median = gsl_stats_median(copy, 1, count);
    free(copy);
    return median;
}

double sample_scatter(const double *values, size_t count) {
    double *sorted = copy_of(values, count);
    gsl_sort(sorted, 1, count);
    double ratio = gsl_stats_quantile_from_sorted_data(sorted, 1, count, 0.75) /
                   gsl_stats_quantile_from_sorted_data(sorted, 1, count, 0.25);
    free(sorted);
    return ratio - 1;
}

/* The median of `values`, which it reorders, and the values `rank` places from each end. */
static struct estimate order_statistics(double *values, size_t count, size_t rank) {
    size_t inset = rank ? rank - 1 : 0;
    struct estimate estimate = {.confident = rank > 0};
    estimate.value = gsl_stats_median(values, 1, count);
    estimate.low = gsl_stats_select(values, 1, count, inset);
    estimate.high = gsl_stats_select(values, 1, count, count - 1 - inset);
    return estimate;
}

struct estimate median_estimate(const double *values, size_t count) {
    size_t rank = 0;
    while (gsl_cdf_binomial_P(rank, 0.5, count) <= TAIL)
        rank++;
    double *copy = copy_of(values, count);
    struct estimate estimate = order_statistics(copy, count, rank);
    free(copy);
    return estimate;
}

static struct estimate log_ratio(const double *base, size_t base_count, const double *candidate,
                                 size_t candidate_count, double tail) {
    double *pairs = zeroed(base_count * candidate_count, sizeof *pairs);
    for (size_t i = 0; i < base_count; i++)
        for (size_t j = 0; j < candidate_count; j++)
            pairs[i * candidate_count + j] = log(candidate[j] / base[i]);
    struct estimate estimate =
        order_statistics(pairs, base_count * candidate_count,
                         mann_whitney_critical(base_count, candidate_count, tail));
    free(pairs);
    return estimate;
}

struct estimate hodges_lehmann_change(const double *base, size_t base_count,
                                      const double *candidate, size_t candidate_count) {
    struct estimate shift = log_ratio(base, base_count, candidate, candidate_count, TAIL);
    return (struct estimate){expm1(shift.value), expm1(shift.low), expm1(shift.high),
                             shift.confident};
}

double least_visible_change(const double *base, size_t base_count, const double *candidate,
                            size_t candidate_count, double level) {
    struct estimate shift = log_ratio(base, base_count, candidate, candidate_count, level);
    return shift.confident ? expm1(shift.value - shift.low) : INFINITY;
}

void holm_adjust(double *p_values, size_t count) {
    if (count == 0)
        return;
    size_t *order = zeroed(count, sizeof *order);
    gsl_sort_index(order, p_values, 1, count);
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, (double)(count - i) * p_values[order[i]]);
        p_values[order[i]] = fmin(largest, 1);
    }
    free(order);
}
