#include "stats/trend.h"

#include "stats/levels.h"
#include "stats/smoothing.h"
#include "stats/wander.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { REACH = 25 }; /* runs on each side of a cut that give its size and its shape */

#define PLAIN_SIGMAS 5.0 /* how far one run must move to be evidence by itself */

struct analysis {
    struct series series;
    double *clean; /* the series' values without outliers */
    struct wander wander;
    struct margin margin;
    struct movement *movements;
    size_t found;
};

/* The runs around a cut, and the levels before and after it. */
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
    return margin_of(exp(level), margin.fraction, margin.absolute);
}

static bool counts(struct margin margin, double level, double shift, double least_shift) {
    return fabs(expm1(shift)) > margin_at(margin, level) && fabs(shift) > least_shift;
}

static void report(struct analysis *analysis, enum movement_kind kind, size_t first, size_t last,
                   double level, double shift, size_t doubt) {
    analysis->movements[analysis->found++] =
        (struct movement){kind, first, last, exp(level), exp(level + shift), doubt};
}

static double median_of(const double *values, size_t start, size_t end) {
    return sample_median(values + start, end - start);
}

static struct cut cut_of(const struct analysis *analysis, struct span span) {
    const double *scatter = analysis->series.scatter;
    return (struct cut){span.start,
                        span.at,
                        span.end,
                        .before = median_of(analysis->clean, span.start, span.at),
                        .after = median_of(analysis->clean, span.at, span.end),
                        .noise = fmax(scatter[span.at - 1], scatter[span.at])};
}

/* By Hodges and Lehmann (1963). With two modes, each side's median may fall in either. */
static double shift_at(const double *values, struct cut cut) {
    double differences[REACH * REACH];
    size_t count = 0;
    for (size_t i = cut.start; i < cut.at; i++)
        for (size_t j = cut.at; j < cut.end; j++)
            differences[count++] = values[j] - values[i];
    return gsl_stats_median(differences, 1, count);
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

/* A ramp is cut into pieces too. There, some ramp fits better than two levels do, by Schwarz's
 * price for its second corner. Short ones are not tried, since noise makes a step look like one. */
static bool is_gradual(const struct analysis *analysis, struct cut cut) {
    enum { SHORTEST_RAMP = 8, STRIDE = 3 };
    const double *values = analysis->clean + cut.start;
    size_t count = cut.end - cut.start, at = cut.at - cut.start;
    double steepest = margin_at(analysis->margin, cut.before);
    double step = gsl_stats_tss(values, 1, at) + gsl_stats_tss(values + at, 1, count - at);
    double price = log((double)count) * cut.noise * cut.noise;
    for (size_t from = 0; from < at; from += STRIDE)
        for (size_t tail = 0; tail < count - at; tail += STRIDE) {
            size_t to = count - 1 - tail;
            if ((to - from >= SHORTEST_RAMP || from + tail == 0) &&
                ramp_misfit(values, count, from, to, steepest) + price < step)
                return true;
        }
    return false;
}

/* Wandering rises and falls too, so creep must go further than that ever would. */
static void end_drift(struct analysis *analysis, struct drift *drift) {
    double swing = segments_threshold(analysis->series.count) * analysis->wander.spread;
    if (drift->peak != 0 &&
        counts(analysis->margin, drift->level, drift->peak, fmax(1, swing) * drift->noise))
        report(analysis, MOVEMENT_CREEP, drift->first, drift->last, drift->level, drift->peak, 0);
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

/* Such a jump is a step even where the runs around it slope. */
static bool is_abrupt(const struct analysis *analysis, struct cut cut, double shift) {
    double jump = analysis->clean[cut.at] - analysis->clean[cut.at - 1];
    return jump * shift > 0 &&
           counts(analysis->margin, cut.before, jump, PLAIN_SIGMAS * M_SQRT2 * cut.noise);
}

/* The 99% limit of the error in a step's estimated place (Bai, 1997). */
static size_t doubt_of_place(double shift, double noise) {
    return (size_t)(19.8 * pow(noise / shift, 2));
}

static bool report_if_step(struct analysis *analysis, struct span span) {
    struct cut cut = cut_of(analysis, span);
    double shift = shift_at(analysis->series.values, cut);
    bool is_step = counts(analysis->margin, cut.before, shift, cut.noise) &&
                   (is_abrupt(analysis, cut, shift) || !is_gradual(analysis, cut));
    if (is_step)
        report(analysis, MOVEMENT_STEP, cut.at, cut.at, cut.before, shift,
               doubt_of_place(shift, cut.noise));
    return is_step;
}

/* Only a firm cut can be a step. All the others may be pieces of creep. */
static void classify_cuts(struct analysis *analysis, struct segments levels) {
    struct segments firm = analysis->wander.firm;
    struct drift rise = {0}, fall = {0};
    for (size_t i = 1, next_firm = 1; i < levels.count; i++) {
        if (levels.bounds[i] == firm.bounds[next_firm] &&
            report_if_step(analysis, segments_span(firm, next_firm++, REACH)))
            continue;
        bool gradual = is_gradual(analysis, cut_of(analysis, segments_span(levels, i, REACH)));
        struct cut whole = cut_of(analysis, segments_span(levels, i, SIZE_MAX));
        if (gradual || !analysis->series.runs[whole.at].new_machine) {
            follow_drift(analysis, &rise, 1, whole, gradual ? spread_of(whole) : 0);
            follow_drift(analysis, &fall, -1, whole, gradual ? spread_of(whole) : 0);
        }
    }
    end_drift(analysis, &rise);
    end_drift(analysis, &fall);
}

static void note_latest(struct analysis *analysis) {
    size_t last = analysis->series.count - 1;
    double level = analysis->clean[last], shift = analysis->series.values[last] - level;
    if (counts(analysis->margin, level, shift, PLAIN_SIGMAS * analysis->series.errors[last]))
        report(analysis, MOVEMENT_LATEST, last, last, level, shift, 0);
}

size_t trend_find(const struct observation *runs, size_t count, struct margin margin,
                  struct movement *movements) {
    if (count < 2)
        return 0;
    /* Times can repeat exactly, and differences far below the margin are of no interest. */
    double least_error = (margin.fraction > 0 ? fmin(margin.fraction, 0.01) : 0.01) / 20;
    struct analysis analysis = {series_of(runs, count, least_error), .margin = margin,
                                .movements = movements};
    struct segments levels = levels_find(&analysis.series);
    analysis.clean = without_outliers(&analysis.series, levels);
    analysis.wander = wander_fit(&analysis.series, analysis.clean, levels);
    classify_cuts(&analysis, levels);
    note_latest(&analysis);
    segments_clear(&analysis.wander.firm);
    segments_clear(&levels);
    free(analysis.clean);
    series_clear(&analysis.series);
    return analysis.found;
}
