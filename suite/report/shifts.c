#include "report/shifts.h"

#include "history/places.h"
#include "util/text.h"

#include <math.h>

static void add_shifts(GArray *shifts, enum shift_kind kind, const GArray *changes) {
    for (size_t i = 0; i < changes->len; i++)
        g_array_append_vals(shifts, &(struct shift){kind, *history_change(changes, i)}, 1);
}

static int earliest_first(const void *left, const void *right) {
    const struct shift *one = left, *other = right;
    return (one->change.last > other->change.last) - (one->change.last < other->change.last);
}

GArray *shifts_of(const struct history_series *series) {
    GArray *shifts = g_array_new(FALSE, FALSE, sizeof(struct shift));
    add_shifts(shifts, SHIFT_STEP, series->steps);
    add_shifts(shifts, SHIFT_CREEP, series->creeps);
    g_array_sort(shifts, earliest_first);
    if (series->unconfirmed.change != 0)
        g_array_append_vals(shifts, &(struct shift){SHIFT_UNCONFIRMED, series->unconfirmed}, 1);
    return shifts;
}

char *change_size(const struct history_series *series, const struct history_change *change) {
    return measure_change_text(series->measure, change->before, change->after, change->change);
}

char *shift_describe(const struct history_series *series, const struct shift *shift) {
    const struct history_change *change = &shift->change;
    g_autofree char *size = change_size(series, change);
    g_autofree char *first = history_run_label(history_point(series, change->first)->run);
    g_autofree char *last = history_run_label(history_point(series, change->last)->run);
    const char *remark = shift->kind == SHIFT_UNCONFIRMED ? "one run only" : change->cause;
    g_autofree char *aside = remark ? g_strdup_printf(" (%s)", remark) : g_strdup("");
    if (shift->kind == SHIFT_CREEP)
        return g_strdup_printf("%s creep from %s to %s%s", size, first, last, aside);
    g_autofree char *place = history_place(series, change->first);
    return g_strdup_printf("%s %s%s", size, place, aside);
}

enum tone shift_tone(const struct shift *shift) {
    if (shift->kind == SHIFT_UNCONFIRMED || shift->change.cause)
        return TONE_DOUBT;
    return shift->change.change > 0 ? TONE_BAD : TONE_GOOD;
}

struct course shifts_sum_up(const struct history_series *series) {
    g_autoptr(GArray) shifts = shifts_of(series);
    if (!shifts->len)
        return (struct course){series->points->len < FEWEST_RUNS ? "too few runs" : "steady",
                               .tone = TONE_PLAIN};
    size_t losses = 0;
    double factor = 1, rise = 0;
    bool has_tone[TONES] = {0};
    for (size_t i = 0; i < shifts->len; i++) {
        const struct shift *shift = &g_array_index(shifts, struct shift, i);
        losses += shift->change.change > 0;
        factor *= 1 + shift->change.change;
        rise += shift->change.after - shift->change.before;
        has_tone[shift_tone(shift)] = true;
    }
    struct course course = {"mixed", TONE_DOUBT, true, factor - 1, rise};
    if (g_array_index(shifts, struct shift, 0).kind == SHIFT_UNCONFIRMED) {
        course.word = "unconfirmed";
    } else if (losses == 0 || losses == shifts->len) {
        enum tone own = losses ? TONE_BAD : TONE_GOOD;
        course.word = measure_is_time(series->measure) ? (losses ? "slower" : "faster")
                                                       : (losses ? "larger" : "smaller");
        course.tone = has_tone[own] ? own : TONE_DOUBT;
    }
    return course;
}

char *shifts_size_in_all(const struct history_series *series) {
    struct course course = shifts_sum_up(series);
    g_autoptr(GArray) shifts = shifts_of(series);
    if (!shifts->len)
        return NULL;
    double start = g_array_index(shifts, struct shift, 0).change.before;
    return measure_change_text(series->measure, start, start + course.rise, course.change);
}

char *shifts_name_kinds(const struct history_series *series) {
    static const char *const names[SHIFT_KINDS] = {"step", "creep", "last run"};
    const bool found[SHIFT_KINDS] = {series->steps->len, series->creeps->len,
                                     series->unconfirmed.change != 0};
    GString *text = g_string_new(NULL);
    for (int kind = 0; kind < SHIFT_KINDS; kind++)
        if (found[kind])
            text_add_item(text, ", ", "%s", names[kind]);
    return g_string_free(text, FALSE);
}

static bool still_stands(const struct history_series *series, const struct history_change *creep) {
    for (size_t i = creep->last + 1; i < series->points->len; i++)
        if (history_point(series, i)->marks & MARK_PROBLEM)
            return false;
    double halfway = sqrt(creep->before * creep->after);
    return history_point(series, series->points->len - 1)->median > halfway;
}

char *shifts_describe_creep(const struct history_series *series) {
    for (size_t i = series->creeps->len; i-- > 0;) {
        const struct history_change *creep = history_change(series->creeps, i);
        if (creep->change > 0 && still_stands(series, creep))
            return shift_describe(series, &(struct shift){SHIFT_CREEP, *creep});
    }
    return NULL;
}
