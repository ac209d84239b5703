#include "report/contents.h"

#include "history/run_file.h"
#include "report/names.h"
#include "report/shifts.h"
#include "util/advice.h"
#include "util/text.h"

enum { MOST_CREEP_LINES = 3, LONGEST_NAME = 80 };

/* Gains come before the flat cases too, which would push them out of sight. */
static int worst_course_first(const void *left, const void *right) {
    const struct row *one = left, *other = right;
    struct course first = shifts_sum_up(one->series), second = shifts_sum_up(other->series);
    if (first.has_moved != second.has_moved)
        return first.has_moved ? -1 : 1;
    double difference = second.change - first.change;
    return difference ? (difference > 0) - (difference < 0) : strcmp(one->name, other->name);
}

static struct row row_of_case(const struct judged_case *judged, const struct history *history) {
    const struct history_series *time = history ? history_find(history, judged->name) : NULL;
    return (struct row){judged->name, judged,
                        .series = time ? time->measures[judged->lead->measure] : NULL};
}

/* A case is not steady if only its time is. */
static bool is_upstaged(const struct history_series *series) {
    for (enum measure measure = 0; !history_series_moved(series) && measure < MEASURES; measure++)
        if (series->measures[measure] && history_series_moved(series->measures[measure]))
            return true;
    return false;
}

struct contents *contents_new(const struct comparison *comparison, const struct history *history) {
    struct contents *contents = g_new(struct contents, 1);
    size_t count = comparison ? comparison->cases->len : history->series->len;
    *contents = (struct contents){comparison, history, g_new(struct row, count + 1),
                                  .notes = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < count; i++) {
        const struct history_series *series = comparison ? NULL : history_series(history, i);
        if (comparison)
            contents->rows[contents->row_count++] =
                row_of_case(comparison_case(comparison, i), history);
        else if (!is_upstaged(series))
            contents->rows[contents->row_count++] = (struct row){series->name, .series = series};
    }
    if (!comparison)
        qsort(contents->rows, contents->row_count, sizeof *contents->rows, worst_course_first);
    return contents;
}

void contents_forget_charts(struct contents *contents) {
    g_clear_pointer(&contents->changes.name, g_free);
    g_clear_pointer(&contents->speedups.name, g_free);
    g_clear_pointer(&contents->overview.name, g_free);
    g_clear_pointer(&contents->limits.name, g_free);
    for (struct row *row = contents->rows; row < contents->rows + contents->row_count; row++) {
        g_clear_pointer(&row->rounds.name, g_free);
        g_clear_pointer(&row->trend.name, g_free);
        g_clear_pointer(&row->timeline.name, g_free);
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
    if (!row->judged || !case_has(row->judged->candidate, MEASURE_TIME))
        return NULL;
    const struct history_series *series = row->series;
    bool recorded =
        series && is_same_second(history_point(series, series->points->len - 1)->run->time,
                                 contents->comparison->candidate->time);
    return recorded ? NULL : row->judged->candidate;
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

char *contents_history_headline(const struct contents *contents) {
    static const char *const words[] = {"slower",  "larger", "unconfirmed", "mixed",
                                        "smaller", "faster", "steady",      "too few runs"};
    size_t runs = contents->history->runs->len, cases = 0;
    for (size_t i = 0; i < contents->history->series->len; i++)
        cases += history_series(contents->history, i)->measure == MEASURE_TIME;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "History of %zu case%s over %zu run%s", cases, plural(cases), runs,
                    plural(runs));
    const char *separator = ":";
    for (size_t word = 0; word < G_N_ELEMENTS(words); word++) {
        size_t count = 0;
        for (size_t i = 0; i < contents->row_count; i++)
            count += g_str_equal(shifts_sum_up(contents->rows[i].series).word, words[word]);
        if (count) {
            g_string_append_printf(text, "%s %zu %s%s", separator, count,
                                   word + 1 < G_N_ELEMENTS(words) ? "" : "with ", words[word]);
            separator = ",";
        }
    }
    return g_string_free(text, FALSE);
}

GPtrArray *contents_list_creep(const struct contents *contents) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    size_t count = 0;
    for (const struct row *row = contents->rows; row < contents->rows + contents->row_count;
         row++) {
        g_autofree char *creep = row->series ? shifts_describe_creep(row->series) : NULL;
        g_autofree char *name = creep ? name_shortened(row->name, LONGEST_NAME) : NULL;
        if (creep && count++ < MOST_CREEP_LINES)
            g_ptr_array_add(lines, g_strdup_printf("The history of %s shows %s.", name, creep));
    }
    if (count > lines->len)
        g_ptr_array_add(lines, g_strdup_printf("%zu more creep too: see %s.", count - lines->len,
                                               advise(ADVICE_TREND)));
    return lines;
}
