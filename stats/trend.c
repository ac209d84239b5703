#include "stats/trend.h"

#include "stats/memory.h"
#include "stats/segments.h"
#include "stats/smoothing.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { REACH = 25 }; /* runs on each side of a cut that give its size and its shape */

/* However long it lasts, a shift inside a single run's own noise may be the machine's mood. */
#define NOISE_SIGMAS 2.5

struct analysis {
    const struct observation *runs;
    struct smoothed series;
    struct margin margin;
    struct movement *movements;
    size_t found;
};

/* The runs [start, end) around a cut, and the levels before and after it. */
struct cut {
    size_t start, at, end;
    double before, after, noise;
};

/* Small shifts in one direction, summed since run `first`. */
struct drift {
    size_t first, last;
    double level, sum, peak, noise;
};

static double margin_at(struct margin margin, double level) {
    return fmax(margin.fraction, margin.absolute / exp(level));
}

static bool counts(struct margin margin, double level, double shift, double noise) {
    return fabs(expm1(shift)) > margin_at(margin, level) && fabs(shift) > NOISE_SIGMAS * noise;
}

static void report(struct analysis *analysis, enum movement_kind kind, size_t first, size_t last,
                   double level, double shift) {
    analysis->movements[analysis->found++] =
        (struct movement){kind, first, last, exp(level), exp(level + shift)};
}

static double median_of(const double *values, size_t start, size_t end) {
    return sample_median(values + start, end - start);
}

static struct cut cut_between(const struct smoothed *series, size_t start, size_t at, size_t end) {
    return (struct cut){
        start,
        at,
        end,
        .before = median_of(series->values, start, at),
        .after = median_of(series->values, at, end),
        .noise = fmax(median_of(series->errors, start, at), median_of(series->errors, at, end))};
}

static struct cut close_up(const struct smoothed *series, struct cut cut) {
    return cut_between(series, cut.at - cut.start > REACH ? cut.at - REACH : cut.start, cut.at,
                       cut.end - cut.at > REACH ? cut.at + REACH : cut.end);
}

/* The sum of squares left by the best fit that is level up to run `from`, straight from there to
 * run `to`, and level again. Infinite if its slope would not pass the gate from run to run. */
static double ramp_misfit(const double *values, size_t count, size_t from, size_t to,
                          double steepest) {
    double shape[2 * REACH], intercept, slope, unused[3], squares;
    for (size_t i = 0; i < count; i++)
        shape[i] = (double)(i < from ? from : i > to ? to : i);
    gsl_fit_linear(shape, 1, values, 1, count, &intercept, &slope, &unused[0], &unused[1],
                   &unused[2], &squares);
    return fabs(expm1(slope)) <= steepest ? squares : INFINITY;
}

/* A ramp is cut into pieces too. There, some ramp fits better than two levels do. Short ones are
 * not tried, since noise makes a step look like one. */
static bool is_gradual(const struct analysis *analysis, struct cut cut) {
    enum { SHORTEST_RAMP = 8, STRIDE = 3 };
    const double *values = analysis->series.values + cut.start;
    size_t count = cut.end - cut.start, at = cut.at - cut.start;
    double steepest = margin_at(analysis->margin, cut.before);
    double step = gsl_stats_tss(values, 1, at) + gsl_stats_tss(values + at, 1, count - at);
    for (size_t from = 0; from < at; from += STRIDE)
        for (size_t tail = 0; tail < count - at; tail += STRIDE) {
            size_t to = count - 1 - tail;
            if ((to - from >= SHORTEST_RAMP || from + tail == 0) &&
                ramp_misfit(values, count, from, to, steepest) < step)
                return true;
        }
    return false;
}

static void end_drift(struct analysis *analysis, struct drift *drift) {
    if (drift->peak != 0 && counts(analysis->margin, drift->level, drift->peak, drift->noise))
        report(analysis, MOVEMENT_CREEP, drift->first, drift->last, drift->level, drift->peak);
    *drift = (struct drift){0};
}

/* A drift in this direction, +1 or -1, ends when it gives back half of a margin, or all it gained.
 */
static void follow_drift(struct analysis *analysis, struct drift *drift, int direction,
                         struct cut cut, size_t spread) {
    if (drift->peak == 0)
        *drift = (struct drift){.first = cut.at - 1 - spread, .level = cut.before};
    drift->sum += cut.after - cut.before;
    if (direction * drift->sum > direction * drift->peak) {
        drift->peak = drift->sum;
        drift->last = cut.at + spread;
        drift->noise = fmax(drift->noise, cut.noise);
    } else if (direction * drift->sum <= 0 ||
               fabs(drift->peak - drift->sum) > margin_at(analysis->margin, drift->level) / 2) {
        end_drift(analysis, drift);
    }
}

/* How far on each side of its cut a piece of a ramp reaches. */
static size_t spread_of(struct cut cut) {
    size_t left = cut.at - cut.start, right = cut.end - cut.at;
    return ((left < right ? left : right) - 1) / 2;
}

static void classify_cuts(struct analysis *analysis, const size_t *bounds, size_t segments) {
    struct drift rise = {0}, fall = {0};
    for (size_t i = 1; i < segments; i++) {
        struct cut whole = cut_between(&analysis->series, bounds[i - 1], bounds[i], bounds[i + 1]);
        struct cut near = close_up(&analysis->series, whole);
        bool gradual = is_gradual(analysis, near);
        double shift = near.after - near.before;
        if (!gradual && counts(analysis->margin, near.before, shift, near.noise)) {
            report(analysis, MOVEMENT_STEP, near.at, near.at, near.before, shift);
        } else if (gradual || !analysis->runs[near.at].new_machine) {
            follow_drift(analysis, &rise, 1, whole, gradual ? spread_of(whole) : 0);
            follow_drift(analysis, &fall, -1, whole, gradual ? spread_of(whole) : 0);
        }
    }
    end_drift(analysis, &rise);
    end_drift(analysis, &fall);
}

static void note_latest(struct analysis *analysis) {
    size_t last = analysis->series.count - 1;
    double level = analysis->series.values[last];
    double shift = log(analysis->runs[last].time.value) - level;
    if (counts(analysis->margin, level, shift, 2 * analysis->series.errors[last]))
        report(analysis, MOVEMENT_LATEST, last, last, level, shift);
}

size_t trend_find(const struct observation *runs, size_t count, struct margin margin,
                  struct movement *movements) {
    if (count < 2)
        return 0;
    /* Times can repeat exactly, and differences far below the margin are of no interest. */
    double least_error = fmin(margin.fraction, 0.01) / 20;
    struct analysis analysis = {runs, smooth_runs(runs, count, least_error), margin, movements, 0};
    bool *likely = zeroed(count, sizeof *likely);
    size_t *bounds = zeroed(count + 1, sizeof *bounds);
    for (size_t i = 0; i < count; i++)
        likely[i] = runs[i].new_code || runs[i].new_machine;
    classify_cuts(
        &analysis, bounds,
        segments_find(analysis.series.values, analysis.series.errors, likely, count, bounds));
    note_latest(&analysis);
    free(bounds);
    free(likely);
    smoothed_clear(&analysis.series);
    return analysis.found;
}
