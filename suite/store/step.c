#include "store/step.h"

#include "util/text.h"

#include <math.h>

#define LONGEST_NS 1e15

const char *const mark_kind_names[MARK_KINDS] = {"kernel", "copy",       "other work",
                                                 "wait",   "allocation", "idle"};

void step_join(struct step *step, double span_ns) {
    GArray *marks = step->marks;
    struct mark *open[STEP_ROWS] = {0}, *all = (struct mark *)marks->data;
    double longest_ns[STEP_ROWS] = {0};
    guint kept = 0;
    for (guint i = 0; i < marks->len; i++) {
        struct mark mark = all[i], *last = open[mark.row];
        if (!last || mark.start_ns + mark.ns - last->start_ns > span_ns) {
            *(open[mark.row] = &all[kept++]) = mark;
            longest_ns[mark.row] = mark.busy_ns;
            continue;
        }
        if (mark.busy_ns > longest_ns[mark.row]) {
            longest_ns[mark.row] = mark.busy_ns;
            last->name = mark.name;
            last->kind = mark.kind;
        }
        last->ns = mark.start_ns + mark.ns - last->start_ns;
        last->busy_ns += mark.busy_ns;
        last->count = (int)MIN((gint64)last->count + mark.count, G_MAXINT);
    }
    g_array_set_size(marks, kept);
}

void step_coarsen(struct step *step, size_t most) {
    for (int parts = 1 << 16; step->marks->len > most && parts; parts = parts * 3 / 4)
        step_join(step, step->ns / parts);
}

char *step_row_name(const struct step *step, int row) {
    if (row == ROW_HOST || row == ROW_IDLE)
        return g_strdup(row == ROW_HOST ? "host" : "idle");
    return row == MOST_STREAMS && step->streams > row ? g_strdup("others")
                                                      : g_strdup_printf("stream %d", row);
}

json_t *step_to_json(const struct step *step) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    json_t *names = json_array(), *marks = json_array();
    ARRAY_FOREACH (struct mark, mark, step->marks) {
        guint name = known->len;
        if (!g_ptr_array_find(known, mark->name, &name)) {
            g_ptr_array_add(known, (char *)mark->name);
            json_array_append_new(names, text_to_json(mark->name));
        }
        json_array_append_new(marks, json_pack("[i, i, I, I, i, I, i]", mark->kind, mark->row,
                                               llround(mark->start_ns), llround(mark->ns),
                                               mark->count, llround(mark->busy_ns), name));
    }
    return json_pack("{s:I, s:i, s:i, s:i, s:o, s:o, s:o}", "ns", llround(step->ns), "among",
                     step->among, "percentile", step->percentile, "streams", step->streams,
                     "anchor", text_to_json(step->anchor), "names", names, "marks", marks);
}

static bool read_mark(struct mark *mark, json_t *list, const json_t *names, double step_ns) {
    int kind, name;
    if (json_unpack(list, "[i, i, F, F, i, F, i]", &kind, &mark->row, &mark->start_ns, &mark->ns,
                    &mark->count, &mark->busy_ns, &name) != 0)
        return false;
    mark->kind = (enum mark_kind)kind;
    mark->name = g_intern_string(json_string_value(json_array_get(names, name)));
    return mark->name && kind >= 0 && kind < MARK_KINDS && mark->row >= 0 &&
           mark->row < STEP_ROWS && mark->count > 0 && mark->start_ns >= 0 && mark->busy_ns >= 0 &&
           mark->busy_ns <= mark->ns && mark->start_ns + mark->ns <= step_ns;
}

bool step_from_json(struct step *step, const json_t *object) {
    json_t *names, *marks;
    *step = (struct step){.anchor = json_interned(object, "anchor"), ARRAY_NEW(struct mark)};
    if (json_unpack((json_t *)object, "{s:F, s:i, s:i, s:i, s:o, s:o}", "ns", &step->ns, "among",
                    &step->among, "percentile", &step->percentile, "streams", &step->streams,
                    "names", &names, "marks", &marks) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(marks); i++) {
        struct mark mark;
        if (read_mark(&mark, json_array_get(marks, i), names, step->ns))
            g_array_append_val(step->marks, mark);
    }
    return step->ns >= 1 && step->ns < LONGEST_NS && step->streams >= 0 && step->marks->len;
}

void step_clear(struct step *step) {
    g_clear_pointer(&step->marks, g_array_unref);
}
