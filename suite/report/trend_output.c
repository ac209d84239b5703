#include "report/trend_output.h"

#include "history/places.h"
#include "report/grid.h"
#include "report/shifts.h"
#include "util/advice.h"
#include "util/text.h"

static const struct history_point *latest(const struct history_series *series) {
    return history_point(series, series->points->len - 1);
}

static char *place_of(const struct history_series *series, const struct history_change *change) {
    g_autofree char *first = history_run_label(history_point(series, change->first)->run);
    g_autofree char *last = history_run_label(history_point(series, change->last)->run);
    if (change->first != change->last)
        return g_strconcat(first, "..", last, NULL);
    g_autofree char *range = history_range(series, change->first);
    unsigned commits = history_point(series, change->first)->commits;
    return commits > 1 ? g_strdup_printf("%s (%u commits)", range, commits)
                       : g_steal_pointer(&range);
}

/* Null unless the step is a loss that the code may have caused, in a commit not yet singled out. */
static char *suggest_bisect(const struct history_series *series,
                            const struct history_change *step) {
    const struct history_point *after = history_point(series, step->first),
                               *before = history_point_before(series, step->first);
    bool has_new_code = before->code && after->code && before->code != after->code;
    if (step->change < 0 || (step->cause && !has_new_code) || after->commits < 2)
        return NULL;
    g_autofree char *name = text_shell_word(series->name);
    return g_strdup_printf("kernelgate bisect --good %.12s --bad %.12s --filter %s",
                           before->run->commit, after->run->commit, name);
}

static void add_commands(GString *lines, const struct history_series *series) {
    for (size_t i = 0; i < series->steps->len; i++) {
        g_autofree char *command = suggest_bisect(series, history_change(series->steps, i));
        if (command && lines->len == 0)
            append_line(lines, "To find the commit among those that were not measured:");
        if (command)
            append_line(lines, "    %s", command);
    }
}

static void add_row(struct grid *grid, const struct history_series *series, const char *kind,
                    const struct history_change *change, const char *note) {
    g_autofree char *size = change_size(series, change);
    grid_take(grid, history_series_label(series));
    grid_add(grid, kind, COLOUR_NONE);
    grid_take(grid, place_of(series, change));
    grid_take(grid,
              g_strndup(history_point(series, change->last)->run->time, strlen("2026-01-31")));
    grid_take(grid, measure_text(series->measure, change->before));
    grid_take(grid, measure_text(series->measure, change->after));
    grid_add(grid, size, note ? COLOUR_YELLOW : change->change > 0 ? COLOUR_RED : COLOUR_GREEN);
    grid_add(grid, note, COLOUR_NONE);
}

static void add_rows(struct grid *grid, const struct history_series *series) {
    for (size_t i = 0; i < series->steps->len; i++) {
        const struct history_change *step = history_change(series->steps, i);
        g_autofree char *note = step->cause ? g_strconcat("put down to ", step->cause, NULL) : NULL;
        add_row(grid, series, "step", step, note);
    }
    for (size_t i = 0; i < series->creeps->len; i++)
        add_row(grid, series, "creep", history_change(series->creeps, i), NULL);
    if (series->unconfirmed.change != 0)
        add_row(grid, series, "unconfirmed", &series->unconfirmed,
                "one run only; the next will tell");
}

void trend_render_table(const struct history *history, char *const *filters, GString *output) {
    struct grid *grid = grid_new("Case|Found|Commit|Measured|>Before|>After|>Change|Note");
    g_autoptr(GString) commands = g_string_new(NULL);
    size_t cases = 0, found = 0, steps = 0, creeps = 0, brief = 0;
    for (size_t i = 0; i < history->series->len; i++) {
        const struct history_series *series = history_series(history, i);
        if (!name_matches_any(filters, series->name))
            continue;
        bool moved = history_series_moved(series);
        add_rows(grid, series);
        add_commands(commands, series);
        cases += series->measure == MEASURE_TIME;
        steps += series->steps->len;
        creeps += series->creeps->len;
        found += moved;
        brief += !moved && series->points->len < FEWEST_RUNS;
    }
    g_autoptr(GString) rows = g_string_new(NULL);
    grid_finish(grid, rows);
    g_string_append(output, found ? rows->str : "");
    g_string_append(output, commands->str);
    if (history->runs->len == 0)
        append_line(output, "The history is empty; %s adds a run to it.", advise(ADVICE_RECORD));
    if (brief)
        append_line(output,
                    "%zu case%s fewer than %d runs, too few to tell a step from an outlier.", brief,
                    brief == 1 ? " has" : "s have", FEWEST_RUNS);
    append_line(output, "%zu step%s and %zu creep%s in %zu case%s, over %u run%s.", steps,
                plural(steps), creeps, plural(creeps), cases, plural(cases), history->runs->len,
                plural(history->runs->len));
}

static json_t *change_to_json(const struct history_series *series,
                              const struct history_change *change) {
    const struct history_run *first = history_point(series, change->first)->run;
    const struct history_run *last = history_point(series, change->last)->run;
    json_t *object =
        change->first == change->last
            ? json_pack("{s:s?, s:s, s:s?}", "commit", last->commit, "time", last->time, "cause",
                        change->cause)
            : json_pack("{s:s?, s:s?, s:s, s:s}", "from_commit", first->commit, "to_commit",
                        last->commit, "from_time", first->time, "to_time", last->time);
    bool is_time = series->measure == MEASURE_TIME;
    json_object_update_new(object, json_pack("{s:f, s:f, s:f}", "change", change->change,
                                             is_time ? "before_ns" : "before", change->before,
                                             is_time ? "after_ns" : "after", change->after));
    return object;
}

static json_t *changes_to_json(const struct history_series *series, const GArray *changes) {
    json_t *list = json_array();
    for (size_t i = 0; i < changes->len; i++)
        json_array_append_new(list, change_to_json(series, history_change(changes, i)));
    return list;
}

static json_t *steps_to_json(const struct history_series *series) {
    json_t *list = changes_to_json(series, series->steps);
    for (size_t i = 0; i < series->steps->len; i++) {
        g_autofree char *command = suggest_bisect(series, history_change(series->steps, i));
        size_t index = history_change(series->steps, i)->first;
        unsigned commits = history_point(series, index)->commits;
        json_object_update_new(json_array_get(list, i),
                               json_pack("{s:s?, s:o?, s:o}", "from_commit",
                                         history_point_before(series, index)->run->commit,
                                         "commits", commits ? json_integer(commits) : NULL,
                                         "bisect", text_to_json(command)));
    }
    return list;
}

static json_t *marks_to_json(const struct history_series *series, enum history_mark mark) {
    json_t *commits = json_array();
    for (size_t i = 0; i < series->points->len; i++)
        if (history_point(series, i)->marks & mark)
            json_array_append_new(commits, text_to_json(history_point(series, i)->run->commit));
    return commits;
}

static json_t *findings_to_json(const struct history_series *series) {
    double unconfirmed = series->unconfirmed.change;
    return json_pack("{s:i, s:o, s:o, s:o?}", "runs", series->points->len, "steps",
                     steps_to_json(series), "creep", changes_to_json(series, series->creeps),
                     "unconfirmed_change", unconfirmed != 0 ? json_real(unconfirmed) : NULL);
}

static json_t *others_to_json(const struct history_series *time) {
    json_t *others = json_object();
    for (enum measure measure = MEASURE_TIME + 1; measure < MEASURES; measure++) {
        const struct history_series *series = time->measures[measure];
        if (!series)
            continue;
        json_t *object = json_pack("{s:s, s:f}", "unit", unit_names[measure_kinds[measure].unit],
                                   "latest", latest(series)->median);
        json_object_update_new(object, findings_to_json(series));
        json_object_set_new(others, measure_kinds[measure].name, object);
    }
    return others;
}

static json_t *series_to_json(const struct history_series *series) {
    json_t *object =
        json_pack("{s:s, s:f, s:o, s:o}", "name", series->name, "latest_ns", latest(series)->median,
                  "baseline_refreshes", marks_to_json(series, MARK_BASELINE), "problem_changes",
                  marks_to_json(series, MARK_PROBLEM));
    json_object_update_new(object, findings_to_json(series));
    json_object_set_new(object, "measures", others_to_json(series));
    return object;
}

void trend_render_json(const struct history *history, char *const *filters, GString *output) {
    json_t *cases = json_array();
    for (size_t i = 0; i < history->series->len; i++)
        if (history_series(history, i)->measure == MEASURE_TIME &&
            name_matches_any(filters, history_series(history, i)->name))
            json_array_append_new(cases, series_to_json(history_series(history, i)));
    g_autoptr(json_t) document =
        json_pack("{s:i, s:o}", "runs", history->runs->len, "cases", cases);
    g_autofree char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
    g_string_append_printf(output, "%s\n", text);
}
