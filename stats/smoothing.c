#include "stats/smoothing.h"

#include "stats/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#define OUTLIER_SIGMAS 3.0
#define CHANCE_STREAKS 0.002 /* streaks of outliers that may pass for steps, in each series */
enum { LONGEST_STREAK = 4 };

/* A 95% interval reaches about two standard errors each way. */
static double error_within(const struct observation *run) {
    return log(run->time.high / run->time.low) / 4;
}

/* From the differences between neighbours. The largest are left out, as they may be steps: up to
 * two thirds of a short series, but few of a long one, so that heavy tails count. */
static double error_between(const double *values, size_t count) {
    size_t gaps = count - 1, left_out = 6 + gaps / 20, fewest = (gaps - 1) / 3;
    size_t rank = gaps > fewest + left_out ? gaps - 1 - left_out : fewest;
    double *differences = zeroed(gaps, sizeof *differences);
    for (size_t i = 0; i < gaps; i++)
        differences[i] = fabs(values[i + 1] - values[i]);
    double quantile = gsl_stats_select(differences, 1, gaps, rank);
    free(differences);
    return quantile / (M_SQRT2 * gsl_cdf_ugaussian_Pinv(0.5 + 0.5 * (rank + 1) / (gaps + 1)));
}

/* A run whose few rounds happened to agree is no surer than the typical one. */
static void estimate_errors(struct smoothed *series, const struct observation *runs, double least) {
    for (size_t i = 0; i < series->count; i++)
        series->errors[i] = error_within(&runs[i]);
    least = fmax(least, sample_median(series->errors, series->count));
    if (series->count > 3) /* or every difference may be a step */
        least = fmax(least, error_between(series->values, series->count));
    for (size_t i = 0; i < series->count; i++)
        series->errors[i] = fmax(series->errors[i], least);
}

/* Beyond its end, a series is taken to hold the level that it had before `index`. */
static double median_around(const struct smoothed *series, size_t index, size_t reach) {
    double window[2 * LONGEST_STREAK + 1];
    size_t width = 2 * reach + 1;
    double edge =
        index ? series->values[index - 1]
              : sample_median(series->values, width < series->count ? width : series->count);
    for (size_t i = 0; i < width; i++) {
        bool inside = index + i >= reach && index + i - reach < series->count;
        window[i] = inside ? series->values[index + i - reach] : edge;
    }
    return gsl_stats_median(window, 1, width);
}

/* A first or last run has one neighbour only. If the code changed between them, that is a step. */
static bool is_explained(const struct observation *runs, size_t index, size_t count) {
    return (index == 0 && runs[1].new_code) || (index + 1 == count && runs[index].new_code);
}

struct outliers {
    size_t count;
    double largest;
};

/* Hampel's filter, recursive: it removes streaks of up to `reach` runs, and keeps steps sharp. */
static struct outliers remove_outliers(struct smoothed *series, const struct observation *runs,
                                       size_t reach, double limit) {
    struct outliers outliers = {0};
    for (size_t i = 0; i < series->count; i++) {
        double median = median_around(series, i, reach);
        double distance = fabs(series->values[i] - median);
        if (distance > OUTLIER_SIGMAS * series->errors[i] && distance <= limit &&
            !is_explained(runs, i, series->count)) {
            series->values[i] = median;
            outliers = (struct outliers){outliers.count + 1, fmax(outliers.largest, distance)};
        }
    }
    return outliers;
}

/* Where lone outliers are common, several in a row come by chance. */
static size_t longest_chance_streak(size_t outliers, size_t count) {
    double rate = outliers ? (double)(outliers - 1) / count : 0;
    size_t streak = 1;
    while (streak < LONGEST_STREAK && count * pow(rate, streak + 1) > CHANCE_STREAKS)
        streak++;
    return streak;
}

struct smoothed smooth_runs(const struct observation *runs, size_t count, double least_error) {
    struct smoothed series = {count, zeroed(count, sizeof(double)), zeroed(count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        series.values[i] = log(runs[i].time.value);
    estimate_errors(&series, runs, least_error);
    struct outliers lone = remove_outliers(&series, runs, 1, INFINITY);
    size_t streak = longest_chance_streak(lone.count, count);
    if (streak > 1)
        remove_outliers(&series, runs, streak, 1.5 * lone.largest);
    return series;
}

void smoothed_clear(struct smoothed *series) {
    free(series->values);
    free(series->errors);
}
