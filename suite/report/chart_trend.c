/* The data of the charts of a history: one case's trend, and the overview of them all. */
#include "report/chart_data.h"
#include "report/shifts.h"
#include "util/advice.h"
#include "util/text.h"

#include <math.h>

enum { LONGEST_COMMIT = 12 };

static double x_of(const struct history_series *series, size_t index) {
    return history_point(series, index)->run->column;
}

static size_t first_charted(const struct history_series *series) {
    return series->points->len - MIN(series->points->len, MOST_CHARTED_RUNS);
}

static void write_points(GString *data, const struct history_series *series, double unit) {
    struct data_table *table = data_table_new("points", "X Median Low High Commit");
    double lowest = INFINITY, highest = 0;
    for (size_t i = first_charted(series); i < series->points->len; i++) {
        const struct history_point *point = history_point(series, i);
        data_add_number(table, x_of(series, i));
        data_add_number(table, point->median / unit);
        data_add_number(table, point->low / unit);
        data_add_number(table, point->high / unit);
        data_take_text(table, history_run_label(point->run), LONGEST_COMMIT);
        lowest = fmin(lowest, point->low);
        highest = fmax(highest, point->high);
    }
    data_number(data, "lowest", lowest / unit);
    data_number(data, "highest", highest / unit);
    data_table_finish(table, data);
}

/* A change of host is not marked: on cloud runners every run has one. */
static void write_marks(GString *data, const struct history_series *series) {
    static const unsigned kinds[] = {MARK_BASELINE, MARK_DRIVER | MARK_TOOLKIT, MARK_PROBLEM};
    struct data_table *table = data_table_new("marks", "MarkX MarkKind");
    for (size_t i = first_charted(series) + 1; i < series->points->len; i++)
        for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
            if (history_point(series, i)->marks & kinds[kind]) {
                data_add_number(table, (x_of(series, i - 1) + x_of(series, i)) / 2);
                data_add_integer(table, kind + 1);
            }
    data_table_finish(table, data);
}

static void write_changes(GString *data, const struct history_series *series) {
    g_autoptr(GArray) shifts = shifts_of(series);
    struct data_table *table = data_table_new("changes", "From To Tone Size Label");
    for (size_t i = 0; i < shifts->len; i++) {
        const struct shift *shift = &g_array_index(shifts, struct shift, i);
        if (shift->change.last <= first_charted(series))
            continue;
        data_add_number(table, x_of(series, MAX(shift->change.first, first_charted(series))));
        data_add_number(table, x_of(series, shift->change.last));
        data_add_integer(table, shift_tone(shift));
        data_take_text(table, change_size(series, &shift->change), LONGEST_LABEL);
        data_take_text(table, shift_describe(series, shift), LONGEST_TITLE);
    }
    data_table_finish(table, data);
}

static void write_this_run(GString *data, const struct contents *contents, const struct row *row,
                           double unit) {
    const struct case_result *result = contents_unrecorded(contents, row);
    struct estimate time = result ? case_estimate(result, row->series->measure)
                                  : (struct estimate){NAN, NAN, NAN, false};
    data_number(data, "run_x", result ? (double)contents->history->columns : NAN);
    data_number(data, "run_median", time.value / unit);
    data_number(data, "run_low", time.low / unit);
    data_number(data, "run_high", time.high / unit);
    data_number(data, "run_tone", result ? figures_tone(row->judged) : TONE_PLAIN);
    data_number(data, "run_follows", result && row->judged->verdict != VERDICT_NEW);
}

/* The latest that is not 0. */
static double typical_value(const struct contents *contents, const struct row *row) {
    for (size_t i = row->series->points->len; i-- > 0;)
        if (history_point(row->series, i)->median > 0)
            return history_point(row->series, i)->median;
    const struct case_result *result = contents_unrecorded(contents, row);
    return result ? case_median(result, row->series->measure) : 0;
}

const char *trend_data(GString *data, const struct contents *contents, const struct row *row) {
    const struct history_series *series = row->series;
    if (!series)
        return "No trend: the history has no run of this case.";
    const struct history_point *latest = history_point(series, series->points->len - 1);
    double unit = data_unit(data, series->measure, typical_value(contents, row));
    data_title(data, row->name, series->measure);
    data_text(data, "device", latest->machine->field[MACHINE_DEVICE]);
    write_points(data, series, unit);
    write_marks(data, series);
    write_changes(data, series);
    write_this_run(data, contents, row, unit);
    return NULL;
}

const char *overview_data(GString *data, const struct contents *contents,
                          G_GNUC_UNUSED const struct row *row) {
    struct data_table *table = data_table_new("panels", "Panel");
    size_t recorded = 0, drawn = 0;
    for (size_t i = 0; i < contents->row_count; i++) {
        const char *chart = contents->rows[i].trend.name;
        recorded += contents->rows[i].series != NULL;
        drawn += chart != NULL;
        if (chart)
            data_add_text(table, chart, strlen(chart));
    }
    data_table_finish(table, data);
    data_number(data, "total", recorded);
    g_autofree char *absence = g_strdup_printf(
        "No trends: the history has no run of these cases; %s adds one.", advise(ADVICE_RECORD));
    return drawn ? NULL : g_intern_string(absence);
}
