#include "source/source.h"

#include "source/probes.h"
#include "util/timesheet.h"

/* The last takes every request. */
static const struct source_kind *const kinds[] = {&scripted_source, &exec_source, &trace_source,
                                                  &module_source};

static const struct source_kind *kind_of(const struct request *request) {
    size_t row = 0;
    while (row + 1 < G_N_ELEMENTS(kinds) && !kinds[row]->takes(request))
        row++;
    return kinds[row];
}

bool source_may_use_cpu(const struct request *whole, bool unasked) {
    g_autoptr(GArray) parts = request_split(whole);
    for (size_t i = 0; i < parts->len; i++) {
        const struct source_kind *kind = kind_of(&g_array_index(parts, struct request, i));
        if (kind->needs_gpu || (unasked && !kind->chooses_its_device))
            return false;
    }
    return true;
}

const char *source_build_command(const struct request *request) {
    const struct program *program = request->program;
    return program->build ? program->build : kind_of(request)->usual_build(program);
}

static json_t *catalog_by_opening(const struct request *request, GError **error) {
    g_autoptr(Source) source = source_open(request, error);
    if (source && source->failure)
        error_set(error, "%s", source->failure);
    return source && !source->failure ? json_incref(source->listed) : NULL;
}

json_t *source_catalog(const struct request *whole, GError **error) {
    g_autoptr(GArray) parts = request_split(whole);
    g_autoptr(json_t) catalog = json_array();
    for (size_t i = 0; i < parts->len; i++) {
        const struct request *part = &g_array_index(parts, struct request, i);
        g_autoptr(json_t) cases =
            (kind_of(part)->catalog ? kind_of(part)->catalog : catalog_by_opening)(part, error);
        if (json_array_extend(catalog, cases) != 0)
            return NULL;
    }
    return g_steal_pointer(&catalog);
}

bool source_find_modules(const struct request *whole, struct request *modules, GError **error) {
    g_autoptr(GArray) parts = request_split(whole);
    *modules = parts->len ? g_array_index(parts, struct request, 0) : *whole;
    return !modules->program || modules->load || kind_of(modules) == &module_source ||
           FAIL(error, "`check` is for modules, and " SETTINGS_FILE " names a command, whose own "
                       "exit status is its check; use `kernelgate run --rounds 1`");
}

struct source *source_open(const struct request *request, GError **error) {
    TIMESHEET("listing and fingerprinting the cases");
    g_autoptr(Source) source = g_new0(struct source, 1);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    source->kind = kind_of(request);
    source->request = *request;
    if (!source->kind->open(source, error))
        return NULL;
    g_free(source->results->time);
    source->results->time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_free(source->results->commit);
    source->results->commit = g_strdup(request->commit);
    return g_steal_pointer(&source);
}

void source_close(struct source *source) {
    if (!source)
        return;
    if (source->kind->close)
        source->kind->close(source);
    results_free(source->results);
    json_decref(source->listed);
    g_free(source->failure);
    g_free(source);
}

bool source_check(struct source *source, const json_t *cases, const char *label, struct sink sink,
                  GError **error) {
    return !source->kind->check || source->kind->check(source, cases, label, sink, error);
}

void source_sanitize(const GPtrArray *probes) {
    for (size_t row = 0; row < G_N_ELEMENTS(kinds); row++) {
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (size_t i = 0; i < probes->len; i++)
            if (kind_of(((struct probe *)probes->pdata[i])->request) == kinds[row])
                g_ptr_array_add(own, probes->pdata[i]);
        if (own->len)
            kinds[row]->sanitize(own);
    }
}

bool source_round(struct source *source, const json_t *cases, const char *label, struct sink sink,
                  GError **error) {
    bool measured = source->kind->round(source, cases, label, sink, error);
    source->passes++;
    return measured;
}
