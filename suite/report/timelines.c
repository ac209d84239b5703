#include "report/timelines.h"

#include "explain/host.h"
#include "util/files.h"
#include "util/text.h"

#define TIMELINES_FOLDER "timelines"
#define NS_IN_US 1e3

bool steps_of_row(struct steps *steps, const struct row *row) {
    const json_t *both = row->judged ? json_object_get(host_facts(row->judged), "steps") : NULL;
    *steps = (struct steps){0};
    return both && step_from_json(&steps->sides[0], json_array_get(both, 0)) &&
           step_from_json(&steps->sides[1], json_array_get(both, 1));
}

void steps_clear(struct steps *steps) {
    step_clear(&steps->sides[0]);
    step_clear(&steps->sides[1]);
}

/* The slash gives every name a hash. */
char *timelines_path(const struct row *row) {
    g_auto(Steps) steps;
    if (!steps_of_row(&steps, row))
        return NULL;
    g_autofree char *text = g_strconcat("step/", row->name, NULL), *name = file_safe_name(text);
    return g_strconcat(TIMELINES_FOLDER "/", name, ".json", NULL);
}

/* Perfetto takes a thread 0 for the system's idle one, and each number for one thread. */
static int thread_of(int process, int row) {
    return 100 * process + row;
}

static void add_name(json_t *events, const char *what, int process, int row, const char *name) {
    json_array_append_new(events,
                          json_pack("{s:s, s:s, s:i, s:i, s:{s:s}}", "ph", "M", "name", what, "pid",
                                    process, "tid", thread_of(process, row), "args", "name", name));
}

static json_t *event_of(const struct mark *mark, int process) {
    json_t *joined = mark->count > 1 ? json_pack("{s:i, s:f}", "joined", mark->count, "busy_us",
                                                 mark->busy_ns / NS_IN_US)
                                     : NULL;
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:f, s:f, s:o*}", "ph", "X", "name", mark->name,
                     "cat", mark_kind_names[mark->kind], "pid", process, "tid",
                     thread_of(process, mark->row), "ts", mark->start_ns / NS_IN_US, "dur",
                     mark->ns / NS_IN_US, "args", joined);
}

static void add_side(json_t *events, const struct step *step, int process, const char *name) {
    bool is_named[STEP_ROWS] = {0};
    add_name(events, "process_name", process, ROW_HOST, name);
    ARRAY_FOREACH (struct mark, mark, step->marks) {
        g_autofree char *row = is_named[mark->row] ? NULL : step_row_name(step, mark->row);
        if (row)
            add_name(events, "thread_name", process, mark->row, row);
        is_named[mark->row] = true;
        json_array_append_new(events, event_of(mark, process));
    }
}

static bool write_row(const struct row *row, const char *folder, GError **error) {
    g_auto(Steps) steps;
    if (!steps_of_row(&steps, row))
        return true;
    json_t *events = json_array();
    add_side(events, &steps.sides[0], 1, "base");
    add_side(events, &steps.sides[1], 2, "new");
    g_autoptr(json_t) document =
        json_pack("{s:{s:s, s:o}, s:s, s:o}", "otherData", "generator", "kernelgate", "case",
                  text_to_json(row->name), "displayTimeUnit", "ns", "traceEvents", events);
    g_autofree char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autofree char *name = timelines_path(row), *path = g_build_filename(folder, name, NULL);
    return file_write(path, text, strlen(text), error);
}

bool timelines_write(const struct contents *contents, GError **error) {
    for (size_t i = 0; i < contents->row_count; i++)
        if (!write_row(&contents->rows[i], contents->folder, error))
            return false;
    return true;
}

void timelines_claim(struct claims *claims, const char *folder) {
    g_autofree char *place = g_build_filename(folder, TIMELINES_FOLDER, NULL);
    g_autoptr(GPtrArray) paths = file_list(place, ".json");
    for (size_t i = 0; i < paths->len; i++)
        if (g_regex_match_simple("/step_[^/]*_\\.[0-9a-f]{12}\\.json$", paths->pdata[i],
                                 G_REGEX_RAW, 0))
            claims_add(claims, paths->pdata[i],
                       file_has_mark(paths->pdata[i],
                                     "^\\{\"otherData\":\\{\"generator\":\"kernelgate\""));
}
