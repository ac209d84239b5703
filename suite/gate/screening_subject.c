#include "gate/screening_subject.h"

#include "sanitize/defects.h"
#include "source/project_files.h"
#include "util/files.h"

enum { MOST_LINES = 5 };

void subject_init(struct subject *subject, const struct source *source,
                  struct case_result *result) {
    *subject = (struct subject){source, .result = result};
    for (int tool = 0; tool < TOOLS; tool++) {
        subject->logs[tool] = sanitizer_log_new();
        subject->base_logs[tool] = sanitizer_log_new();
    }
}

void subject_clear(struct subject *subject) {
    for (int tool = 0; tool < TOOLS; tool++) {
        sanitizer_log_clear(&subject->logs[tool]);
        sanitizer_log_clear(&subject->base_logs[tool]);
    }
    g_free(subject->without_base);
}

void subject_log_take(struct sanitizer_log *log, const struct sanitizer_log *other) {
    ARRAY_FOREACH (struct defect, defect, other->defects)
        sanitizer_log_add(log, defect);
    log->doubt = log->doubt ? log->doubt : g_strdup(other->doubt);
}

static bool is_inherited(const struct subject *subject, enum sanitizer_tool tool,
                         const struct defect *defect) {
    return subject->is_unchanged ||
           defect_is_in_base(defect, &subject->logs[tool], &subject->base_logs[tool]);
}

static bool has_line(const GArray *lines, const struct source_line *line) {
    for (size_t i = 0; lines && i < lines->len; i++) {
        const struct source_line *known = &g_array_index(lines, struct source_line, i);
        if (known->number == line->number && g_str_equal(known->file, line->file))
            return true;
    }
    return false;
}

/* The tool gives a file's last name alone. */
static void keep_lines(const struct source *source, const GPtrArray *files,
                       const struct defect *defect, GArray **lines) {
    const char *root = source->request.root;
    const char *scope_end = strrchr(defect->function, ':');
    g_auto(GStrv) places = g_strsplit(defect->lines, "\n", -1);
    for (char **place = places; *place && array_count(*lines) < MOST_LINES; place++) {
        const char *colon = strrchr(*place, ':');
        g_autofree char *name = g_strndup(*place, colon ? colon - *place : 0);
        const char *path =
            project_files_find(files, name, scope_end ? scope_end + 1 : defect->function);
        if (!colon || !path || !path_below(root, path))
            continue;
        struct source_line line = {
            path_below(root, path) + 1, (int)g_ascii_strtoll(colon + 1, NULL, 10),
            .within = defect->function, .cause = defect->kind, .is_measured = true};
        if (!has_line(*lines, &line))
            lines_add(lines, line);
    }
}

static struct case_result *culprit_of(const struct subject *subject) {
    return subject->culprit ? subject->culprit : subject->result;
}

static void fail_for(const struct subject *subject, enum sanitizer_tool tool,
                     const GPtrArray *defects) {
    const char *doubt =
        subject->without_base ? subject->without_base : subject->base_logs[tool].doubt;
    g_autofree char *found = defects_describe(defects);
    case_fail(culprit_of(subject), true, "compute-sanitizer's %s: %s%s%s",
              sanitizer_tool_names[tool], found,
              doubt ? ". Whether the base has this too is not known: " : "", doubt ? doubt : "");
    g_autoptr(GPtrArray) files = project_files(subject->source);
    for (size_t i = 0; i < defects->len; i++)
        keep_lines(subject->source, files, defects->pdata[i], &culprit_of(subject)->lines);
}

static enum check_outcome judge_tool(const struct subject *subject, enum sanitizer_tool tool) {
    const struct sanitizer_log *log = &subject->logs[tool];
    g_autoptr(GPtrArray) fresh = g_ptr_array_new(), inherited = g_ptr_array_new();
    for (size_t i = 0; i < log->defects->len; i++) {
        const struct defect *defect = sanitizer_log_defect(log, i);
        g_ptr_array_add(is_inherited(subject, tool, defect) ? inherited : fresh, (void *)defect);
    }
    if (inherited->len) {
        g_autofree char *found = defects_describe(inherited);
        checks_warn(
            &subject->result->checks, "compute-sanitizer's %s finds this in the base too: %s%s",
            sanitizer_tool_names[tool], found, log->doubt ? ". It did not check all the rest" : "");
    }
    if (fresh->len)
        fail_for(subject, tool, fresh);
    return fresh->len       ? CHECK_FAILED
           : inherited->len ? CHECK_INHERITED
           : log->doubt     ? CHECK_INCOMPLETE
                            : CHECK_PASSED;
}

static void record(struct case_result *result, enum sanitizer_tool tool,
                   enum check_outcome outcome) {
    static const int gravity[CHECK_OUTCOMES] = {
        [CHECK_PASSED] = 1, [CHECK_INHERITED] = 2, [CHECK_INCOMPLETE] = 3, [CHECK_FAILED] = 4};
    enum check_outcome *kept =
        &result->checks.outcomes[tool == TOOL_MEMCHECK ? CHECK_MEMORY : CHECK_RACES];
    *kept = gravity[outcome] > gravity[*kept] ? outcome : *kept;
}

/* A fault that memcheck has found also stops racecheck, which is no news. */
void subject_judge(const struct subject *subject) {
    const char *doubts[TOOLS] = {0};
    bool is_found_out = false;
    for (enum sanitizer_tool tool = 0; tool < TOOLS; tool++) {
        enum check_outcome outcome = judge_tool(subject, tool);
        record(outcome == CHECK_FAILED ? culprit_of(subject) : subject->result, tool, outcome);
        doubts[tool] = outcome == CHECK_INCOMPLETE ? subject->logs[tool].doubt : NULL;
        is_found_out |= outcome == CHECK_FAILED;
    }
    if (doubts[0] && g_strcmp0(doubts[0], doubts[1]) == 0) {
        checks_warn(&subject->result->checks, "compute-sanitizer did not run: %s", doubts[0]);
        return;
    }
    for (int tool = 0; !is_found_out && tool < TOOLS; tool++)
        if (doubts[tool])
            checks_warn(&subject->result->checks, "compute-sanitizer's %s did not run: %s",
                        sanitizer_tool_names[tool], doubts[tool]);
}
