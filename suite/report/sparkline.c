/* A sparkline that is scaled to its own extremes makes noise look like a regression, and lets one
 * outlier flatten a real one. These are scaled to what was found. */
#include "report/contents.h"
#include "report/shifts.h"

#include <gsl/gsl_statistics.h>
#include <math.h>

enum { LENGTH = 12, TOP_LEVEL = 7, BASE_LEVEL = 3 };
#define LOWEST_BLOCK 0x2581
#define USUAL_MARGIN 0.01

/* Both are logarithms of a ratio to the base. */
struct scale {
    double margin;
    double found; /* the change that reaches the top or the bottom, or 0 */
};

/* Whatever was not found moves one level at most, and only beyond the margin. */
static int level_of(struct scale scale, double ratio) {
    double distance = log(ratio);
    if (!isgreater(fabs(distance), scale.margin)) /* a count may be 0 on both sides */
        return BASE_LEVEL;
    if (distance * scale.found <= 0)
        return BASE_LEVEL + (distance > 0 ? 1 : -1);
    int reach = scale.found > 0 ? TOP_LEVEL - BASE_LEVEL : -BASE_LEVEL;
    return BASE_LEVEL + (int)lround(reach * CLAMP(distance / scale.found, 0.25, 1));
}

static void add_level(GString *text, int level) {
    g_string_append_unichar(text, LOWEST_BLOCK + level);
}

/* Of the `bar`-th of `bars` equal stretches. It sorts that stretch. */
static double bar_value(double *values, size_t count, size_t bar, size_t bars, bool worst) {
    size_t first = bar * count / bars, length = (bar + 1) * count / bars - first;
    return worst ? gsl_stats_max(values + first, 1, length)
                 : gsl_stats_median(values + first, 1, length);
}

static void add_rounds(GString *text, const struct case_result *result, enum measure measure,
                       double base, struct scale scale, bool worst) {
    g_autofree double *medians = case_values(result, measure);
    size_t rounds = result->rounds->len, bars = MIN(rounds, LENGTH / 2);
    for (size_t bar = 0; bar < bars; bar++)
        add_level(text, level_of(scale, bar_value(medians, rounds, bar, bars, worst) / base));
}

/* Its median hides the processes that made it slower. */
static bool is_intermittent(const struct judged_case *judged) {
    return judged->verdict == VERDICT_SLOWER &&
           judged->lead->change.value <= judged->lead->ruling.limit;
}

static double ratio_found(const struct judged_case *judged) {
    if (!is_intermittent(judged))
        return 1 + judged->lead->change.value;
    g_autofree double *medians = case_values(judged->candidate, judged->lead->measure);
    return gsl_stats_max(medians, 1, judged->candidate->rounds->len) /
           case_median(judged->base, judged->lead->measure);
}

static size_t first_of_problem(const struct history_series *series) {
    size_t first = series->points->len - 1;
    while (first > 0 && !(history_point(series, first)->marks & MARK_PROBLEM))
        first--;
    return first;
}

/* A pair was measured here and now, so the recorded runs are held against the stored base. */
static void add_earlier_runs(GString *text, const struct contents *contents, const struct row *row,
                             struct scale scale) {
    const struct case_result *stored = results_find(contents->comparison->base, row->name);
    enum measure measure = row->series->measure;
    double base = case_median(case_has(stored, measure) ? stored : row->judged->base, measure);
    size_t end = row->series->points->len - !contents_unrecorded(contents, row);
    for (size_t i = MAX(first_of_problem(row->series), end - MIN(end, LENGTH - 1)); i < end; i++)
        add_level(text, level_of(scale, history_point(row->series, i)->median / base));
}

static void draw_verdict(GString *text, const struct contents *contents, const struct row *row) {
    const struct judged_case *judged = row->judged;
    bool has_moved = verdict_is_loss(judged->verdict) || judged->verdict == VERDICT_FASTER;
    double ratio = ratio_found(judged), base = case_median(judged->base, judged->lead->measure);
    struct scale plain = {log1p(judged->lead->ruling.limit), 0};
    struct scale scale = {has_moved ? fmin(plain.margin, fabs(log(ratio)) / 2) : plain.margin,
                          has_moved ? log(ratio) : 0};
    if (row->series) {
        add_earlier_runs(text, contents, row, plain);
        add_level(text, judged->verdict == VERDICT_SAME ? BASE_LEVEL : level_of(scale, ratio));
    } else {
        add_rounds(text, judged->base, judged->lead->measure, base, plain, false);
        g_string_append_c(text, ' ');
        add_rounds(text, judged->candidate, judged->lead->measure, base, scale,
                   is_intermittent(judged));
    }
}

/* The least and the greatest time that a shift from `first` on starts or ends at. */
static bool span_shifts(const struct history_series *series, size_t first, double *low,
                        double *high) {
    g_autoptr(GArray) shifts = shifts_of(series);
    *low = INFINITY;
    *high = 0;
    for (size_t i = 0; i < shifts->len; i++) {
        const struct history_change *change = &g_array_index(shifts, struct shift, i).change;
        if (change->last > first) {
            *low = fmin(*low, fmin(change->before, change->after));
            *high = fmax(*high, fmax(change->before, change->after));
        }
    }
    return *high > *low;
}

/* All runs of the latest problem, with a bar of its own for the last. */
static void draw_history(GString *text, const struct history_series *series) {
    size_t first = first_of_problem(series), count = series->points->len - first;
    size_t bars = MIN(count - 1, LENGTH - 1);
    g_autofree double *times = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        times[i] = history_point(series, first + i)->median;
    double usual = sample_median(times, count), low, high;
    bool has_moved = span_shifts(series, first, &low, &high);
    for (size_t bar = 0; bar <= bars; bar++) {
        double time = bar < bars ? bar_value(times, count - 1, bar, bars, false) : times[count - 1];
        add_level(text, has_moved
                            ? (int)lround(TOP_LEVEL * CLAMP((time - low) / (high - low), 0, 1))
                            : level_of((struct scale){log1p(USUAL_MARGIN), 0}, time / usual));
    }
}

char *contents_sparkline(const struct contents *contents, const struct row *row) {
    GString *text = g_string_new(NULL);
    if (!row->judged)
        draw_history(text, row->series);
    else if (row->judged->compared)
        draw_verdict(text, contents, row);
    return g_string_free(text, FALSE);
}
