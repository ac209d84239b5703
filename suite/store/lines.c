#include "store/lines.h"

#include "util/text.h"

#include <math.h>

static const char *intern_valid(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return g_intern_string(valid);
}

static double amount(double value) {
    return isfinite(value) && value > 0 ? value : 0;
}

void lines_add(GArray **lines, struct source_line line) {
    const char **texts[] = {&line.file,  &line.code,    &line.within,
                            &line.cause, &line.counted, &line.stands_for};
    if (!line.file || line.number < 1 || !line.cause)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = intern_valid(*texts[i]);
    line.before = amount(line.before);
    line.after = amount(line.after);
    line.share = fmin(round(100 * amount(line.share)) / 100, 1);
    *lines = *lines ? *lines : ARRAY_NEW(struct source_line);
    g_array_append_val(*lines, line);
}

static enum unit unit_named(const char *name) {
    enum unit unit = 0;
    while (unit < UNIT_COUNT && g_strcmp0(name, unit_names[unit]) != 0)
        unit++;
    return unit;
}

GArray *lines_from_json(const json_t *list) {
    GArray *lines = NULL;
    size_t index;
    const json_t *entry;
    json_array_foreach (list, index, entry) {
        const char *name = json_text(entry, "measure");
        enum measure measure = name ? measure_named(name) : MEASURES;
        lines_add(&lines, (struct source_line){
                              .file = json_text(entry, "file"),
                              .number = (int)CLAMP(json_amount(entry, "line"), 0, G_MAXINT),
                              .code = json_text(entry, "code"),
                              .within = json_text(entry, "within"),
                              .cause = json_text(entry, "cause"),
                              .is_measured = json_is_true(json_object_get(entry, "measured")),
                              .before = json_amount(entry, "before"),
                              .after = json_amount(entry, "after"),
                              .unit = unit_named(json_text(entry, "unit")),
                              .counted = json_text(entry, "counted"),
                              .measure = measure < MEASURES ? measure : MEASURE_TIME,
                              .share = json_amount(entry, "share"),
                              .stands_for = json_text(entry, "stands_for")});
    }
    return lines;
}

json_t *lines_to_json(const GArray *lines) {
    json_t *list = array_count(lines) ? json_array() : NULL;
    ARRAY_FOREACH (struct source_line, line, lines)
        json_array_append_new(
            list,
            json_pack("{s:s, s:i, s:s?, s:s?, s:s, s:b, s:f, s:f, s:s, s:s?, s:s, s:f, s:s*}",
                      "file", line->file, "line", line->number, "code", line->code, "within",
                      line->within, "cause", line->cause, "measured", line->is_measured, "before",
                      line->before, "after", line->after, "unit", unit_names[line->unit], "counted",
                      line->counted, "measure", measure_kinds[line->measure].name, "share",
                      line->share, "stands_for", line->stands_for));
    return list;
}
