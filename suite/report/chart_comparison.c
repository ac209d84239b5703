/* The data of the charts of one comparison: changes and rounds. */
#include "report/chart_data.h"
#include "report/figures.h"
#include "util/text.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

enum { MOST_CHARTED_ROUNDS = 60 };

const char *changes_data(GString *data, const struct contents *contents,
                         G_GNUC_UNUSED const struct row *row) {
    data_text(data, "device", contents->comparison->candidate->machine.field[MACHINE_DEVICE]);
    data_number(data, "total", contents->row_count);
    struct data_table *table =
        data_table_new("rows", "Name Width Verdict Tone Size Change Low High Margin");
    bool is_all_time = true;
    for (size_t i = 0; i < MIN(contents->row_count, MOST_CHARTED_CASES); i++) {
        const struct judged_case *judged = contents->rows[i].judged;
        struct estimate change = judged->lead->change;
        bool is_share = judged->compared && !figures_is_amount(judged, judged->lead);
        is_all_time &= judged->lead->measure == MEASURE_TIME;
        data_add_name(table, judged->name);
        data_take_text(table, figures_verdict(judged), LONGEST_LABEL);
        data_add_integer(table, figures_tone(judged));
        data_take_text(table, figures_change_size(judged, judged->lead), LONGEST_LABEL);
        data_add_number(table, is_share ? 100 * change.value : NAN);
        data_add_number(table, is_share && change.confident ? 100 * change.low : NAN);
        data_add_number(table, is_share && change.confident ? 100 * change.high : NAN);
        data_add_number(table, is_share ? 100 * judged->lead->ruling.limit : NAN);
    }
    data_number(data, "all_time", is_all_time);
    data_table_finish(table, data);
    return NULL;
}

static void add_rounds(struct data_table *table, const struct case_result *result,
                       enum measure measure, bool is_new, double unit) {
    static const double quantiles[] = {0.1, 0.25, 0.5, 0.75, 0.9};
    size_t count = case_has(result, measure) ? result->rounds->len : 0;
    for (size_t i = count - MIN(count, MOST_CHARTED_ROUNDS); i < count; i++) {
        const struct round *round = case_round(result, i);
        bool has_samples = measure == MEASURE_TIME;
        size_t samples = has_samples ? round->sample_count : 1;
        g_autofree double *sorted = g_memdup2(
            has_samples ? round->samples_ns : &round->values[measure], samples * sizeof(double));
        gsl_sort(sorted, 1, samples);
        data_add_integer(table, is_new);
        data_add_integer(table, i + 1);
        for (size_t q = 0; q < G_N_ELEMENTS(quantiles); q++)
            data_add_number(table,
                            gsl_stats_quantile_from_sorted_data(sorted, 1, samples, quantiles[q]) /
                                unit);
    }
}

const char *rounds_data(GString *data, G_GNUC_UNUSED const struct contents *contents,
                        const struct row *row) {
    const struct judged_case *judged = row->judged;
    double before = case_has(judged->base, judged->lead->measure)
                        ? case_estimate(judged->base, judged->lead->measure).value
                        : NAN;
    double after = case_has(judged->candidate, judged->lead->measure)
                       ? case_estimate(judged->candidate, judged->lead->measure).value
                       : NAN;
    if (isnan(after))
        return "No rounds to draw: this run has no time for the case.";
    double unit = data_unit(data, judged->lead->measure, before > 0 ? fmin(before, after) : after);
    g_autofree char *figures = judged->compared
                                   ? figures_comparison(judged)
                                   : figures_value(judged->candidate, judged->lead->measure);
    data_title(data, row->name, MEASURE_TIME);
    data_text(data, "verdict", verdict_names[judged->verdict]);
    data_text(data, "figures", figures);
    data_number(data, "base_median", judged->compared ? before / unit : NAN);
    data_number(data, "has_samples", judged->lead->measure == MEASURE_TIME);
    data_number(data, "margin",
                judged->compared && !figures_is_amount(judged, judged->lead)
                    ? judged->lead->ruling.limit
                    : NAN);
    struct data_table *table = data_table_new("rounds", "New Round P10 P25 Median P75 P90");
    add_rounds(table, judged->base, judged->lead->measure, false, unit);
    add_rounds(table, judged->candidate, judged->lead->measure, true, unit);
    data_table_finish(table, data);
    return NULL;
}
