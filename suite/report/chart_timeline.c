/* The data of the chart of one step on each side. */
#include "report/chart_data.h"
#include "report/timelines.h"
#include "util/text.h"

#include <math.h>

/* Marks within a few pixels are joined, and their height shows how much of those they fill. */
enum { COLUMNS = 200, MOST_DRAWN_MARKS = 600, MEDIAN = 50 };

static char *describe_side(const struct step *step, const char *side) {
    double idle_ns = 0;
    ARRAY_FOREACH (struct mark, mark, step->marks)
        idle_ns += mark->kind == MARK_IDLE ? mark->busy_ns : 0;
    g_autofree char *length = text_duration(step->ns), *idle = text_duration(idle_ns);
    return g_strdup_printf("%s: %s, %s%s", side, length, idle_ns ? "idle for " : "never idle",
                           idle_ns ? idle : "");
}

static char *describe_choice(const struct step *step) {
    if (!step->anchor)
        return g_strdup("All of it, in one more traced run");
    if (step->percentile == MEDIAN)
        return g_strdup_printf("The median of %d steps, in one more traced run", step->among);
    return g_strdup_printf("The %dth percentile of %d steps, in one more traced run",
                           step->percentile, step->among);
}

/* Each side has a lane for its title, and one for each of its rows. Returns the next side's. */
static int add_lanes(struct data_table *lanes, const struct step *step, int side, int first,
                     int places[STEP_ROWS]) {
    bool is_used[STEP_ROWS] = {[ROW_HOST] = true, [ROW_IDLE] = true};
    ARRAY_FOREACH (struct mark, mark, step->marks)
        is_used[mark->row] = true;
    data_take_text(lanes, describe_side(step, side ? "New" : "Base"), LONGEST_LABEL);
    data_add_integer(lanes, true);
    data_add_integer(lanes, side);
    for (int row = 0; row < STEP_ROWS; row++) {
        if (!is_used[row])
            continue;
        places[row] = ++first;
        data_take_text(lanes, step_row_name(step, row), LONGEST_LABEL);
        data_add_integer(lanes, false);
        data_add_integer(lanes, side);
    }
    return first + 1;
}

static double next_in_row(const struct step *step, const struct mark *mark) {
    const struct mark *end = (const struct mark *)step->marks->data + step->marks->len;
    for (const struct mark *next = mark + 1; next < end; next++)
        if (next->row == mark->row)
            return next->start_ns;
    return NAN;
}

static void add_marks(struct data_table *marks, const struct step *step,
                      const int places[STEP_ROWS], double unit) {
    ARRAY_FOREACH (struct mark, mark, step->marks) {
        data_add_integer(marks, mark->kind);
        data_add_integer(marks, places[mark->row]);
        data_add_number(marks, mark->start_ns / unit);
        data_add_number(marks, (mark->start_ns + mark->ns) / unit);
        data_add_number(marks, mark->ns ? mark->busy_ns / mark->ns : 1);
        data_add_number(marks, next_in_row(step, mark) / unit);
        if (mark->kind == MARK_IDLE && mark->count == 1)
            data_take_text(marks, text_duration(mark->ns), LONGEST_LABEL);
        else
            data_add_text(marks, mark->count == 1 ? mark->name : "", LONGEST_LABEL);
    }
}

const char *timeline_data(GString *data, G_GNUC_UNUSED const struct contents *contents,
                          const struct row *row) {
    g_auto(Steps) steps;
    if (!steps_of_row(&steps, row))
        return "No timeline to draw: the results hold none.";
    double longest_ns = fmax(steps.sides[0].ns, steps.sides[1].ns);
    double unit = data_unit(data, MEASURE_ELAPSED, longest_ns);
    g_autofree char *choice = describe_choice(&steps.sides[1]);
    struct data_table *lanes = data_table_new("lanes", "Label IsTitle Side");
    struct data_table *marks = data_table_new("marks", "Kind Lane Start End Filled Next Text");
    data_title(data, row->name, MEASURE_ELAPSED);
    data_text(data, "choice", choice);
    data_number(data, "base_end", steps.sides[0].ns / unit);
    data_number(data, "new_end", steps.sides[1].ns / unit);
    for (int side = 0, lane = 1, places[STEP_ROWS]; side < 2; side++) {
        lane = add_lanes(lanes, &steps.sides[side], side, lane, places);
        step_join(&steps.sides[side], longest_ns / COLUMNS);
        step_coarsen(&steps.sides[side], MOST_DRAWN_MARKS);
        add_marks(marks, &steps.sides[side], places, unit);
    }
    data_table_finish(lanes, data);
    data_table_finish(marks, data);
    return NULL;
}
