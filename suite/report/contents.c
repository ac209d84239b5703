#include "report/contents.h"

#include "history/run_file.h"
#include "report/figures.h"
#include "util/text.h"

#include <math.h>

enum { SPARKLINE_LENGTH = 12, SPARKLINE_LEVELS = 8 };

/* The steps and the creep that are put down to the code, as one factor. */
static double drift_of(const struct history_series *series) {
    double factor = 1;
    const GArray *const kinds[] = {series->steps, series->creeps};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        for (size_t i = 0; i < kinds[kind]->len; i++)
            if (!history_change(kinds[kind], i)->cause)
                factor *= 1 + history_change(kinds[kind], i)->change;
    return factor;
}

static bool has_moved(const struct history_series *series) {
    return series->steps->len || series->creeps->len;
}

/* Gains come before the flat cases too, which would push them out of sight. */
static int most_drift_first(const void *left, const void *right) {
    const struct row *one = left, *other = right;
    if (has_moved(one->series) != has_moved(other->series))
        return has_moved(one->series) ? -1 : 1;
    double difference = drift_of(other->series) - drift_of(one->series);
    return difference ? (difference > 0) - (difference < 0) : strcmp(one->name, other->name);
}

static struct row row_of_case(const struct judged_case *judged, const struct history *history) {
    return (struct row){judged->name, judged,
                        .series = history ? history_find(history, judged->name) : NULL};
}

struct contents *contents_new(const struct comparison *comparison, const struct history *history) {
    struct contents *contents = g_new(struct contents, 1);
    size_t count = comparison ? comparison->cases->len : history->series->len;
    *contents = (struct contents){comparison, history, g_new(struct row, count + 1), count,
                                  .notes = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < count; i++)
        contents->rows[i] = comparison ? row_of_case(comparison_case(comparison, i), history)
                                       : (struct row){history_series(history, i)->name,
                                                      .series = history_series(history, i)};
    if (!comparison)
        qsort(contents->rows, count, sizeof *contents->rows, most_drift_first);
    return contents;
}

void contents_forget_charts(struct contents *contents) {
    g_clear_pointer(&contents->changes.name, g_free);
    g_clear_pointer(&contents->overview.name, g_free);
    g_clear_pointer(&contents->limits.name, g_free);
    for (struct row *row = contents->rows; row < contents->rows + contents->row_count; row++) {
        g_clear_pointer(&row->rounds.name, g_free);
        g_clear_pointer(&row->trend.name, g_free);
    }
}

void contents_free(struct contents *contents) {
    contents_forget_charts(contents);
    g_ptr_array_unref(contents->notes);
    g_free(contents->rows);
    g_free(contents);
}

static bool is_same_second(const char *one, const char *other) {
    g_autoptr(GDateTime) first = one ? run_time_parse(one) : NULL;
    g_autoptr(GDateTime) second = other ? run_time_parse(other) : NULL;
    return first && second && g_date_time_to_unix(first) == g_date_time_to_unix(second);
}

const struct case_result *contents_unrecorded(const struct contents *contents,
                                              const struct row *row) {
    if (!row->judged || !case_has_time(row->judged->candidate))
        return NULL;
    const struct history_series *series = row->series;
    bool recorded =
        series && is_same_second(history_point(series, series->points->len - 1)->run->time,
                                 contents->comparison->candidate->time);
    return recorded ? NULL : row->judged->candidate;
}

struct sparkline {
    double times[SPARKLINE_LENGTH];
    size_t count, gap_before;
};

static void add_last_rounds(struct sparkline *line, const struct case_result *result) {
    size_t rounds = case_has_time(result) ? result->rounds->len : 0;
    if (rounds)
        line->gap_before = line->count;
    for (size_t i = rounds - MIN(rounds, SPARKLINE_LENGTH / 2); i < rounds; i++)
        line->times[line->count++] = case_round(result, i)->median_ns;
}

static void add_last_runs(struct sparkline *line, const struct history_series *series,
                          const struct case_result *unrecorded) {
    size_t runs = series->points->len, room = SPARKLINE_LENGTH - (unrecorded != NULL);
    for (size_t i = runs - MIN(runs, room); i < runs; i++)
        line->times[line->count++] = history_point(series, i)->median_ns;
    if (unrecorded)
        line->times[line->count++] = case_time(unrecorded).value;
}

/* A level is never less than half the margin, so that noise looks flat. */
static char *draw_sparkline(const struct sparkline *line, double margin) {
    const gunichar lowest_block = 0x2581;
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < line->count; i++) {
        low = fmin(low, line->times[i]);
        high = fmax(high, line->times[i]);
    }
    double level = fmax((high - low) / (SPARKLINE_LEVELS - 1), low * margin / 2);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < line->count; i++) {
        g_string_append(text, i && i == line->gap_before ? " " : "");
        g_string_append_unichar(text, lowest_block + lround((line->times[i] - low) / level));
    }
    return g_string_free(text, FALSE);
}

char *contents_sparkline(const struct contents *contents, const struct row *row) {
    const double usual_margin = 0.01;
    struct sparkline line = {0};
    if (row->series) {
        add_last_runs(&line, row->series, contents_unrecorded(contents, row));
    } else {
        add_last_rounds(&line, row->judged->base);
        add_last_rounds(&line, row->judged->candidate);
    }
    return draw_sparkline(&line, row->judged && row->judged->compared ? row->judged->margin
                                                                      : usual_margin);
}

char *contents_provenance(const struct contents *contents) {
    const struct comparison *comparison = contents->comparison;
    if (!comparison && contents->row_count) {
        const struct history_series *series = contents->rows->series;
        return g_strdup(
            history_point(series, series->points->len - 1)->machine->field[MACHINE_DEVICE]);
    }
    if (!comparison || !comparison->candidate)
        return NULL;
    const struct results *run = comparison->candidate;
    GString *text = g_string_new(run->machine.field[MACHINE_DEVICE]);
    if (run->machine.field[MACHINE_DRIVER])
        g_string_append_printf(text, ", driver %s", run->machine.field[MACHINE_DRIVER]);
    if (run->commit)
        g_string_append_printf(text, ", commit %.12s", run->commit);
    if (comparison->base_label)
        g_string_append_printf(text, ", against %s", comparison->base_label);
    return g_string_free(text, FALSE);
}

char *contents_describe_change(const struct history_series *series,
                               const struct history_change *change) {
    g_autofree char *size = text_change(change->change);
    g_autofree char *first = history_run_label(history_point(series, change->first)->run);
    g_autofree char *last = history_run_label(history_point(series, change->last)->run);
    g_autofree char *cause = change->cause ? g_strdup_printf(" (%s)", change->cause) : g_strdup("");
    return change->first == change->last
               ? g_strdup_printf("%s at %s%s", size, first, cause)
               : g_strdup_printf("%s creep from %s to %s%s", size, first, last, cause);
}
