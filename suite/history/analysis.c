#include "history/analysis.h"

#include "history/run_file.h"
#include "stats/trend.h"
#include "util/text.h"

static unsigned machine_marks(const struct machine *old, const struct machine *new) {
    return (machine_differs(old, new, MACHINE_DRIVER) ? MARK_DRIVER : 0) |
           (machine_differs(old, new, MACHINE_TOOLKIT) ? MARK_TOOLKIT : 0) |
           (machine_is_other_host(old, new) || machine_is_other_model(old, new) ? MARK_HOST : 0);
}

static void mark_points(struct history_series *series) {
    gint64 baseline = 0;
    for (size_t i = 0; i < series->points->len; i++) {
        struct history_point *point = history_point(series, i);
        const struct run_file *file = (const struct run_file *)point->run;
        if (i > 0)
            point->marks = machine_marks(point[-1].machine, point->machine) |
                           (point[-1].problem != point->problem ? MARK_PROBLEM : 0);
        if (file->baseline_time > baseline && (baseline || (i > 0 && file->is_baseline)))
            point->marks |= MARK_BASELINE;
        baseline = MAX(baseline, file->baseline_time);
    }
}

/* The points that solve one problem. They need not be neighbours: a change may be taken back. */
struct stretch {
    struct history_series *series;
    const GPtrArray *points;
    double offset; /* makes a count that is ever 0 positive */
};

static const struct history_point *point_at(struct stretch stretch, size_t index) {
    return g_ptr_array_index(stretch.points, index);
}

static size_t index_in_series(struct stretch stretch, size_t index) {
    return point_at(stretch, index) - history_point(stretch.series, 0);
}

static bool is_new_code(struct stretch stretch, size_t index) {
    const char *old = point_at(stretch, index - 1)->code, *new = point_at(stretch, index)->code;
    return old && new &&old != new;
}

/* Over every run at which the step may have happened, and the one before. */
static bool is_same_code(struct stretch stretch, const struct movement *step) {
    size_t first = step->first - MIN(step->first, step->doubt + 1);
    size_t last = MIN(step->first + step->doubt, stretch.points->len - 1);
    const char *code = point_at(stretch, first)->code;
    for (size_t i = first; i <= last; i++)
        if (point_at(stretch, i)->code != code || !point_at(stretch, i)->is_fingerprinted)
            return false;
    return true;
}

/* Whether this run measured the commit of the one before it again. */
static bool is_rerun(struct stretch stretch, size_t index) {
    if (index == 0 || index >= stretch.points->len)
        return false;
    const struct history_run *old = point_at(stretch, index - 1)->run;
    const struct history_run *new = point_at(stretch, index)->run;
    return old->commit && g_strcmp0(old->commit, new->commit) == 0 && old->is_clean &&
           new->is_clean && !is_new_code(stretch, index);
}

static unsigned marks_at(struct stretch stretch, size_t index) {
    const struct history_point *old = point_at(stretch, index - 1), *new = point_at(stretch, index);
    return new == old + 1 ? new->marks &(MARK_DRIVER | MARK_TOOLKIT | MARK_HOST)
                          : machine_marks(old->machine, new->machine);
}

/* In a pool of runners every step meets a change of host. That is no cause if the host also
 * changed on both sides of the step, and the time held. */
static bool hosts_change_anyway(struct stretch stretch, size_t step) {
    enum { NEARBY = 3 };
    bool before = false, after = false;
    for (size_t i = 1; i <= NEARBY; i++) {
        before |= step > i && marks_at(stretch, step - i) & MARK_HOST;
        after |= step + i < stretch.points->len && marks_at(stretch, step + i) & MARK_HOST;
    }
    return before && after;
}

static char *machine_change_at(struct stretch stretch, size_t step) {
    static const enum machine_field fields[] = {MACHINE_DRIVER, MACHINE_TOOLKIT, MACHINE_DEVICE,
                                                MACHINE_HOST,   MACHINE_CPU,     MACHINE_UUID};
    const struct machine *old = point_at(stretch, step - 1)->machine;
    const struct machine *new = point_at(stretch, step)->machine;
    bool skip_host = hosts_change_anyway(stretch, step);
    GString *cause = g_string_new(NULL);
    for (const enum machine_field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        bool is_host = *field == MACHINE_HOST || *field == MACHINE_CPU || *field == MACHINE_UUID;
        if (!machine_differs(old, new, *field) || (is_host && skip_host))
            continue;
        text_add_item(cause, ", ", "%s %s -> %s", machine_field_names[*field], old->field[*field],
                      new->field[*field]);
        skip_host |= is_host; /* a new host has a new card too */
    }
    if (cause->len && is_new_code(stretch, step))
        g_string_append(cause, ", or its code, which changed too");
    return g_string_free(cause, cause->len == 0);
}

static char *cause_of(struct stretch stretch, const struct movement *movement) {
    char *cause = machine_change_at(stretch, movement->first);
    if (cause)
        return cause;
    if (is_rerun(stretch, movement->first))
        return g_strdup("the machine, as one commit gave both results");
    return is_same_code(stretch, movement) ? g_strdup("the machine, as its code did not change")
                                           : NULL;
}

/* Whether the two steps only enclose some runs of a commit whose other runs disagree with them. */
static bool enclose_reruns(struct stretch stretch, const struct movement *out,
                           const struct movement *back) {
    if (out->kind != MOVEMENT_STEP || back->kind != MOVEMENT_STEP || back->first <= out->first ||
        (out->after > out->before) == (back->after > back->before))
        return false;
    for (size_t i = out->first + 1; i < back->first; i++)
        if (!is_rerun(stretch, i))
            return false;
    return is_rerun(stretch, out->first) || is_rerun(stretch, back->first);
}

static void keep(struct stretch stretch, const struct movement *movement) {
    struct history_series *series = stretch.series;
    struct history_change change = {
        index_in_series(stretch, movement->first), index_in_series(stretch, movement->last),
        movement->before - stretch.offset, movement->after - stretch.offset,
        .change = movement->after / movement->before - 1};
    if (movement->kind == MOVEMENT_STEP) {
        change.cause = cause_of(stretch, movement);
        g_array_append_val(series->steps, change);
    } else if (movement->kind == MOVEMENT_CREEP) {
        g_array_append_val(series->creeps, change);
    } else if (change.last + 1 == series->points->len) {
        series->unconfirmed = change;
        series->unconfirmed.first = change.last;
    }
}

static void analyse_stretch(struct stretch stretch, struct margin margin) {
    size_t count = stretch.points->len;
    struct observation *runs = g_new(struct observation, count);
    g_autofree struct movement *movements = g_new(struct movement, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const struct history_point *point = point_at(stretch, i);
        runs[i] = (struct observation){{point->median + stretch.offset, point->low + stretch.offset,
                                        .high = point->high + stretch.offset},
                                       .new_code = i > 0 && is_new_code(stretch, i),
                                       .new_machine = i > 0 && marks_at(stretch, i)};
    }
    size_t found = trend_find(runs, count, margin, movements);
    g_free(runs);
    for (size_t i = 0; i < found; i++)
        if (i + 1 < found && enclose_reruns(stretch, &movements[i], &movements[i + 1]))
            i++;
        else
            keep(stretch, &movements[i]);
}

static GHashTable *group_by_problem(const struct history_series *series) {
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < series->points->len; i++) {
        struct history_point *point = history_point(series, i);
        if (!g_hash_table_contains(groups, point->problem))
            g_hash_table_insert(groups, (char *)point->problem, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, point->problem), point);
    }
    return groups;
}

static int oldest_first(const void *left, const void *right) {
    const struct history_change *one = left, *other = right;
    return (one->first > other->first) - (one->first < other->first);
}

static size_t column_of(const struct history_series *series, size_t index) {
    return history_point(series, index)->run->column;
}

static bool is_among(const struct history_series *series, const struct history_change *change,
                     const struct history_series *time, const GArray *changes) {
    for (size_t i = 0; i < changes->len; i++) {
        const struct history_change *known = history_change(changes, i);
        if (known->change * change->change > 0 &&
            column_of(time, known->first) <= column_of(series, change->last) + 1 &&
            column_of(series, change->first) <= column_of(time, known->last) + 1)
            return true;
    }
    return false;
}

static void drop_echoes(const struct history_series *series, GArray *changes,
                        const struct history_series *time) {
    for (size_t i = changes->len; i-- > 0;)
        if (is_among(series, history_change(changes, i), time, time->steps) ||
            is_among(series, history_change(changes, i), time, time->creeps))
            g_array_remove_index(changes, i);
}

static double offset_of(const struct history_series *series) {
    for (size_t i = 0; i < series->points->len; i++)
        if (history_point(series, i)->low == 0)
            return 1;
    return 0;
}

void history_analyse(struct history_series *series, const struct history_series *time,
                     double threshold) {
    bool is_time = measure_is_time(series->measure);
    struct margin margin = {threshold, is_time ? series->timer_floor_ns
                                               : measure_kinds[series->measure].floor};
    g_autoptr(GHashTable) groups = group_by_problem(series);
    GHashTableIter iterator;
    void *points;
    mark_points(series);
    g_hash_table_iter_init(&iterator, groups);
    while (g_hash_table_iter_next(&iterator, NULL, &points))
        analyse_stretch((struct stretch){series, points, offset_of(series)}, margin);
    g_array_sort(series->steps, oldest_first);
    g_array_sort(series->creeps, oldest_first);
    if (series == time || !is_time)
        return;
    drop_echoes(series, series->steps, time);
    drop_echoes(series, series->creeps, time);
    if (series->unconfirmed.change * time->unconfirmed.change > 0)
        series->unconfirmed.change = 0;
}
