#include "source/source.h"

#include "source/observing.h"
#include "source/staleness.h"
#include "util/files.h"
#include "util/text.h"
#include "util/timesheet.h"

#include <unistd.h>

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

bool source_runs_modules(const struct request *whole) {
    g_autoptr(GArray) parts = request_split(whole);
    return parts->len && kind_of(&g_array_index(parts, struct request, 0)) == &module_source;
}

static bool has_makefile(const char *folder) {
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

const char *source_build_command(const struct request *request, const char *folder) {
    const struct program *program = request->program;
    if (program->build)
        return program->build;
    return !folder || has_makefile(folder) ? kind_of(request)->usual_build(request) : "true";
}

/* A project's Makefile asks kernelgate for its header, though this one was started by its path. */
static char **build_environment(void) {
    g_autofree char *home = file_in_home("");
    g_autofree char *path =
        g_strconcat(g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin", ":", home, NULL);
    return g_environ_setenv(process_environment_without_make(g_get_environ()), "PATH", path, TRUE);
}

/* Under a lock, since shards share a checkout. */
static bool build_part(const struct request *part, GError **error) {
    TIMESHEET("building");
    if (!part->program->build)
        return true;
    g_auto(GStrv) environment = build_environment();
    g_autoptr(GError) cause = NULL;
    int lock = file_lock_folder(part->project, NULL);
    process_run_shell(part->program->build, (struct place){part->project, environment},
                      STDERR_FILENO, BUILD_TIMEOUT_S, &cause);
    if (lock >= 0)
        close(lock);
    return !cause || FAIL(error, "cannot build this tree: %s; fix it, or `build` in " SETTINGS_FILE,
                          cause->message);
}

bool source_build_candidate(const struct request *whole, GError **error) {
    g_autoptr(GArray) parts = request_split(whole);
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_FOREACH (struct request, part, parts)
        if (part->program->build && g_hash_table_add(done, part->program->build) &&
            !build_part(part, error))
            return false;
    return true;
}

/* A command must run to name its cases. Modules are listed as they were built. */
static json_t *catalog_by_opening(const struct request *request, GError **error) {
    g_autoptr(Source) source = build_part(request, error) ? source_open(request, error) : NULL;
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

/* Another revision is held to its record even if it fails, since that may be why. The candidate
 * can do without one, and without fingerprints. */
static struct source *open_kind(const struct request *request, bool observes, GError **error) {
    g_autoptr(Source) source = g_new0(struct source, 1);
    g_autoptr(GError) flaw = NULL;
    source->kind = kind_of(request);
    source->request = *request;
    if (observes && source->kind->fingerprint && !observing_start(source, error))
        return NULL;
    bool is_open = source->kind->open(source, &flaw);
    if (!observing_audit(source, is_open && !source->failure, error))
        return NULL;
    if ((!is_open || source->failure) && observing_was_in_the_way(source)) {
        notice("running it again unobserved, since %s",
               source->watch->blindness ? source->watch->blindness : "it may need io_uring");
        g_clear_pointer(&source, source_close);
        return open_kind(request, false, error);
    }
    if (!is_open)
        g_propagate_error(error, g_steal_pointer(&flaw));
    return is_open ? g_steal_pointer(&source) : NULL;
}

struct source *source_open(const struct request *request, GError **error) {
    TIMESHEET("listing and fingerprinting the cases");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(Source) source = open_kind(request, true, error);
    if (!source)
        return NULL;
    if (source->watch && !request->observing.plan && !request->program->build &&
        !staleness_check(source->watch, error))
        return NULL;
    if (source->watch && source->kind->run)
        source->kind->fingerprint(source, source->listed, NULL);
    g_free(source->results->time);
    source->results->time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_free(source->results->commit);
    source->results->commit = g_strdup(request->commit);
    return g_steal_pointer(&source);
}

struct source *source_unopened(const struct request *request, const char *failure) {
    static const struct source_kind no_kind;
    struct source source = {&no_kind, *request, results_new(), json_array(),
                            .failure = g_strdup(failure)};
    machine_copy(&source.results->machine, &request->device->machine);
    source.results->commit = g_strdup(request->commit);
    return g_memdup2(&source, sizeof source);
}

void source_close(struct source *source) {
    if (!source)
        return;
    if (source->kind->close)
        source->kind->close(source);
    observing_stop(source);
    results_free(source->results);
    json_decref(source->listed);
    json_decref(source->share);
    g_free(source->failure);
    g_free(source);
}

bool source_check(struct source *source, const json_t *cases, const char *label, struct sink sink,
                  GError **error) {
    return !source->kind->check || source->kind->check(source, cases, label, sink, error);
}

bool source_round(struct source *source, const json_t *cases, const char *label, struct sink sink,
                  GError **error) {
    bool measured = source->kind->round(source, cases, label, sink, error) &&
                    observing_audit(source, false, error);
    if (measured && source->watch)
        source->kind->fingerprint(source, cases, NULL);
    source->passes++;
    return measured;
}

static void note_failure(void *failed, struct case_result *result,
                         G_GNUC_UNUSED const char *disturbance) {
    if (result->status != CASE_OK)
        json_object_set_new(failed, result->name, json_true());
    case_result_free(result);
}

/* One that stops early has not shown all that it uses. */
bool source_learn(struct source *source, const json_t *cases, GError **error) {
    g_autoptr(json_t) unknown = json_array(), failed = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (cases, index, entry)
        if (json_object_get(entry, "provisional"))
            json_array_append_new(unknown, json_copy(entry));
    if (json_array_size(unknown) == 0)
        return true;
    if (!source->kind->round(source, unknown, "Finding the files that the cases use",
                             (struct sink){note_failure, failed}, error) ||
        !observing_audit(source, false, error))
        return false;
    size_t next = 0;
    json_array_foreach (cases, index, entry) {
        if (!json_object_get(entry, "provisional"))
            continue;
        json_object_set(entry, "variables",
                        json_object_get(json_array_get(unknown, next++), "variables"));
        if (!json_object_get(failed, json_text(entry, "name")))
            source_foresee(source, entry, NULL);
    }
    return true;
}

void source_foresee(struct source *source, json_t *entry, const json_t *used) {
    g_autoptr(json_t) cases = json_pack("[O]", entry);
    if (source->watch && json_object_get(entry, "provisional"))
        source->kind->fingerprint(source, cases, used);
}
