#include "source/narrowing.h"

#include "util/text.h"

/* A test's rows of parameters go together, since any may have the values that another had. */
static json_t *starts_of(char **filters, const char *prefix) {
    json_t *starts = json_array();
    for (char **filter = filters; filter && *filter; filter++) {
        g_auto(GStrv) parts = g_regex_split_simple("[*?[]|/\\d", *filter, G_REGEX_RAW, 0);
        const char *start = *parts ? *parts : "";
        if (g_str_has_prefix(start, prefix) || g_str_has_prefix(prefix, start))
            json_array_append_new(starts, text_to_json(start + MIN(strlen(start), strlen(prefix))));
    }
    return starts;
}

static void add_own(json_t *own, json_t *tests, const char *prefix) {
    const char *name;
    json_t *values;
    json_object_foreach (tests, name, values)
        if (g_str_has_prefix(name, prefix))
            json_object_set(own, name + strlen(prefix), values);
}

/* Under a filter, the runner splits the few cases that match. */
bool narrowing_ask(const struct request *request, const char *folder, GError **error) {
    const struct narrowing *narrowing = request->narrowing;
    if (!narrowing)
        return true;
    g_autofree char *prefix = program_case_name(request->program, "");
    g_autoptr(json_t) starts = starts_of(narrowing->filters, prefix), spared = json_object();
    add_own(spared, narrowing->elsewhere, prefix);
    add_own(spared, narrowing->cleared, prefix);
    return suite_narrow(folder, starts, narrowing->filters ? (struct shard){0} : request->shard,
                        spared, error);
}

void narrowing_take(struct source *source, const struct suite *suite) {
    json_t *const halves[] = {suite->elsewhere, suite->own};
    const char *test;
    json_t *values;
    source->is_narrowed = suite->is_narrowed;
    source->share = json_object();
    for (size_t is_own = 0; is_own < G_N_ELEMENTS(halves); is_own++)
        json_object_foreach (halves[is_own], test, values) {
            g_autofree char *name = program_case_name(source->request.program, test);
            json_object_set_new(source->share, name, json_boolean(is_own));
            if (!is_own)
                json_object_set(source->request.narrowing->elsewhere, name, values);
        }
}
