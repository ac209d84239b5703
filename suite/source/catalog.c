#include "source/catalog.h"

#include "source/supervisor.h"
#include "util/files.h"
#include "util/text.h"
#include "worker/module.h"

json_t *request_job(const struct request *request, const char *kind) {
    int index = request->device->index;
    enum size_class size = request->small ? SIZE_SMALL : index == DEVICE_CPU ? SIZE_CPU : SIZE_FULL;
    json_t *job = device_job(request->device, kind);
    json_object_update_new(job, json_pack("{s:i, s:O, s:o, s:o}", "size", size, "settings",
                                          request->parameters, "root", text_to_json(request->root),
                                          "project", text_to_json(request->project)));
    return job;
}

static void add_absolute(json_t *modules, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    json_array_append_new(modules, text_to_json(absolute));
}

/* A folder holds modules, or a folder of them for each back end. */
static bool add_modules(json_t *modules, const char *path, const char *backend, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return FAIL(error, "%s: no such module or folder; build it, or correct the path", path);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_absolute(modules, path);
        return true;
    }
    g_autofree char *own = g_build_filename(path, backend, NULL);
    g_autoptr(GPtrArray) found =
        file_list(g_file_test(own, G_FILE_TEST_IS_DIR) ? own : path, ".so");
    for (size_t i = 0; i < found->len; i++)
        add_absolute(modules, g_ptr_array_index(found, i));
    return found->len ||
           FAIL(error, "%s: holds no modules for the %s back end; build them", path, backend);
}

static json_t *find_modules(const struct request *request, GError **error) {
    g_autoptr(json_t) modules = json_array();
    g_autofree char *built_in = file_in_home("modules");
    for (char **path = request->load ? request->load : (char *[]){built_in, NULL}; *path; path++)
        if (!add_modules(modules, *path, request->device->machine.field[MACHINE_BACKEND], error))
            return NULL;
    return g_steal_pointer(&modules);
}

static bool has_flag(const json_t *listed, enum kg_flag flag) {
    return json_integer_value(json_object_get(listed, "flags")) & flag;
}

bool catalog_is_known_answer(const json_t *listed) {
    return has_flag(listed, KG_KNOWN_ANSWER);
}

static bool take_listed(void *by_name, json_t *reply, GError **error) {
    json_t *listed = json_object_get(reply, "listed");
    const char *name = json_text(listed, "name");
    const json_t *earlier = json_object_get(by_name, name);
    if (earlier)
        return FAIL(error, "%s: case '%s' is a duplicate of one in %s; rename one",
                    json_text(listed, "module"), name, json_text(earlier, "module"));
    json_object_set(by_name, name, listed);
    return true;
}

json_t *catalog_load(const struct request *request, GError **error) {
    g_autoptr(json_t) job = request_job(request, "list"), by_name = json_object();
    g_auto(WorkerEnding) ending = {0};
    if (json_object_set_new(job, "modules", find_modules(request, error)) != 0 ||
        !supervise(job, worker_start(request->place, error), request->settings->timeout_s,
                   take_listed, by_name, &ending, error))
        return NULL;
    if (ending.how || ending.unfinished) {
        error_set(error, "%s: the process that loaded it %s; rebuild it, or fix its start-up code",
                  ending.unfinished ? ending.unfinished : "a module",
                  ending.how ? ending.how : "exited");
        return NULL;
    }
    json_t *catalog = json_array(), *listed;
    const char *name;
    json_object_foreach (by_name, name, listed)
        if (request->peers || !has_flag(listed, KG_PEER))
            json_array_append(catalog, listed);
    return catalog;
}

static GHashTable *module_names(const json_t *cases) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *path = json_text(json_array_get(cases, i), "module");
        g_autofree char *file = path ? g_path_get_basename(path) : NULL;
        if (file)
            g_hash_table_add(names, g_strndup(file, strcspn(file, ".")));
    }
    return names;
}

const char *catalog_needed_modules(const json_t *catalog, const json_t *chosen) {
    g_autoptr(GHashTable) all = module_names(catalog), needed = module_names(chosen);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(needed), (GCompareFunc)strcmp);
    g_autoptr(GString) words = g_string_new(NULL);
    for (const GList *link = sorted; link; link = link->next)
        g_string_append_printf(words, link->prev ? " %s" : "%s", (char *)link->data);
    return g_hash_table_size(needed) < g_hash_table_size(all) ? g_intern_string(words->str) : NULL;
}

static bool check_filters(const json_t *selected, char **filters, GError **error) {
    g_autofree const char **names = g_new0(const char *, json_array_size(selected) + 1);
    for (size_t i = 0; i < json_array_size(selected); i++)
        names[i] = json_text(json_array_get(selected, i), "name");
    return filters_check(filters, names, error) &&
           (*names || FAIL(error, "the modules hold no case to run; add one"));
}

static bool check_parameters(const json_t *selected, json_t *parameters, GError **error) {
    const char *name;
    json_t *value;
    json_object_foreach (parameters, name, value) {
        bool known = false;
        for (size_t i = 0; i < json_array_size(selected); i++)
            known |= json_object_get(json_object_get(json_array_get(selected, i), "parameters"),
                                     name) != NULL;
        if (!known)
            return FAIL(error,
                        "--set: no selected case has a parameter '%s'; see `kernelgate list "
                        "--parameters`",
                        name);
    }
    return true;
}

/* A minor case is measured only if a filter names it. */
static bool is_selected(const json_t *listed, char **filters, bool known_answers) {
    const char *name = json_text(listed, "name");
    if (json_is_true(json_object_get(listed, "minor")))
        return filters && g_strv_contains((const char *const *)filters, name);
    return (known_answers || !catalog_is_known_answer(listed)) && name_matches_any(filters, name);
}

json_t *catalog_filter(const json_t *catalog, char **filters, bool known_answers) {
    json_t *selected = json_array(), *listed;
    size_t index;
    json_array_foreach (catalog, index, listed)
        if (is_selected(listed, filters, known_answers))
            json_array_append(selected, listed);
    return selected;
}

json_t *catalog_select(const json_t *catalog, const struct request *request, bool known_answers,
                       GError **error) {
    g_autoptr(json_t) selected = catalog_filter(catalog, request->filters, known_answers);
    if (!check_filters(selected, request->filters, error) ||
        !check_parameters(selected, request->parameters, error))
        return NULL;
    return g_steal_pointer(&selected);
}
