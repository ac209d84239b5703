#include "explain/lines.h"

#include "util/files.h"
#include "util/text.h"

enum { SOURCE_LIMIT_MIB = 16, LONGEST_CODE = 160 };

char *lines_read_code(const char *root, const struct source_line *line) {
    g_autofree char *path = g_build_filename(root, line->file, NULL);
    g_autofree char *text = file_read_text(path, SOURCE_LIMIT_MIB, NULL);
    const char *start = text ? skip_byte_order_mark(text) : NULL;
    for (int number = 1; start && number < line->number; number++)
        start = strchr(start, '\n') ? strchr(start, '\n') + 1 : NULL;
    if (!start)
        return NULL;
    start += strspn(start, " \t");
    return g_strchomp(g_strndup(start, MIN(strcspn(start, "\n"), LONGEST_CODE)));
}

void lines_keep(const struct comparison *comparison, const struct judged_case *judged,
                const char *root, struct source_line line) {
    g_autofree char *digest = case_digest(judged->base), *code = lines_read_code(root, &line);
    line.stands_for = digest;
    line.code = code;
    lines_add(&results_find(comparison->candidate, judged->name)->lines, line);
}

static int measured_first(const void *left, const void *right) {
    return ((const struct source_line *)right)->is_measured -
           ((const struct source_line *)left)->is_measured;
}

void lines_gather(struct judged_case *judged) {
    const GArray *kept = judged->candidate ? case_unviewed(judged->candidate)->lines : NULL;
    g_autofree char *digest = kept && judged->compared ? case_digest(judged->base) : NULL;
    g_clear_pointer(&judged->lines, g_array_unref);
    ARRAY_FOREACH (struct source_line, line, kept) {
        struct source_line shown = *line;
        shown.stands_for = NULL;
        if (!line->stands_for || g_strcmp0(line->stands_for, digest) == 0)
            lines_add(&judged->lines, shown);
    }
    if (judged->lines)
        g_array_sort(judged->lines, measured_first);
}

char *line_amount(enum unit unit, double value) {
    if (unit != UNIT_COUNT)
        return measure_text(unit == UNIT_NS ? MEASURE_TIME : MEASURE_MEMORY, value);
    return value < 1e5 ? g_strdup_printf("%.5g", value) : g_strchomp(text_scaled(value, ""));
}

char *line_verdict(const struct source_line *line) {
    GString *text = g_string_new(line->is_measured ? NULL : "likely ");
    g_autofree char *before = line_amount(line->unit, line->before);
    g_autofree char *after = line_amount(line->unit, line->after);
    g_string_append(text, line->cause);
    if (line->before || line->after)
        g_string_append_printf(text, ", %s -> %s%s%s", before, after, line->counted ? " " : "",
                               line->counted ? line->counted : "");
    if (line->share)
        g_string_append_printf(text, "; %.0f%% of the added %s", 100 * line->share,
                               measure_is_time(line->measure) ? "time"
                                                              : measure_kinds[line->measure].name);
    return g_string_free(text, FALSE);
}

char *line_describe(const struct source_line *line) {
    g_autofree char *verdict = line_verdict(line);
    return g_strdup_printf("%s:%d: %s", line->file, line->number, verdict);
}

bool lines_lead_with(const struct judged_case *judged, const char *clue) {
    g_autofree char *own =
        judged->lines ? line_describe(&g_array_index(judged->lines, struct source_line, 0)) : NULL;
    return g_strcmp0(own, clue) == 0;
}
