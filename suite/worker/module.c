#include "worker/module.h"

#include "util/text.h"

#include <dlfcn.h>
#include <string.h>

enum { MOST_CASES = 100000 };

struct expansion {
    struct module *module;
    enum size_class size;
    json_t *settings;
    GHashTable *wanted;
    struct kg_workload workload;
    struct kg_case variant;
};

static bool apply_list(json_t *parameters, const char *list, GError **error) {
    g_auto(GStrv) pairs = g_strsplit(list ? list : "", " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');
        if (!**pair)
            continue;
        if (!equals || equals == *pair)
            return FAIL(error, "'%s' in \"%s\" is not name=value", *pair, list);
        *equals = '\0';
        json_object_set_new(parameters, *pair, text_to_json(equals + 1));
    }
    return true;
}

static bool apply_size(const struct expansion *expansion, json_t *parameters, GError **error) {
    const struct kg_workload *workload = &expansion->workload;
    const struct kg_case *variant = &expansion->variant;
    bool small = expansion->size == SIZE_SMALL;
    if (expansion->size == SIZE_FULL)
        return true;
    return apply_list(parameters, small ? workload->small_size : workload->cpu_size, error) &&
           apply_list(parameters, small ? variant->small_size : variant->cpu_size, error);
}

static void case_plan_free(void *data) {
    struct case_plan *plan = data;
    g_free(plan->name);
    json_decref(plan->parameters);
    json_decref(plan->declared);
    g_free(plan);
}

static bool add_case(const struct expansion *expansion, const char *name, json_t *swept,
                     GError **error) {
    if (expansion->module->cases->len >= MOST_CASES)
        return FAIL(error, "more than %d cases; sweep fewer values", MOST_CASES);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (expansion->wanted && !g_hash_table_contains(expansion->wanted, valid))
        return true;
    struct case_plan *plan = g_new(struct case_plan, 1);
    *plan = (struct case_plan){g_steal_pointer(&valid), expansion->module, expansion->workload,
                               expansion->variant,      json_object(),     json_object()};
    g_ptr_array_add(expansion->module->cases, plan);
    for (size_t i = 0; i < plan->workload.param_count; i++) {
        struct kg_param param = plan->workload.params[i];
        json_object_set_new(plan->parameters, param.name,
                            text_to_json(param.value ? param.value : ""));
        json_object_set_new(
            plan->declared, param.name,
            json_pack("{s:o, s:b}", "help", text_to_json(param.help), "tuning", param.tuning));
    }
    if (!apply_list(plan->parameters, plan->variant.set, error))
        return false;
    json_object_update(plan->parameters, swept);
    if (plan->variant.flags & KG_KNOWN_ANSWER)
        return true;
    if (!apply_size(expansion, plan->parameters, error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (expansion->settings, key, value)
        if (json_object_get(plan->parameters, key))
            json_object_set(plan->parameters, key,
                            json_object_get(swept, key) ? json_object_get(swept, key) : value);
    return true;
}

/* Fixes the axis at `next` to each of its values in turn. */
static bool add_combinations(const struct expansion *expansion, const char *name, json_t *axes,
                             void *next, json_t *swept, GError **error) {
    if (!next)
        return add_case(expansion, name, swept, error);
    const char *key = json_object_iter_key(next), *list = json_text(axes, key);
    if (!*list)
        return FAIL(error, "the sweep over %s has no values", key);
    g_auto(GStrv) values = g_strsplit(list, ",", -1);
    for (char **value = values; *value; value++) {
        g_autofree char *longer = g_strdup_printf("%s:%s=%s", name, key, *value);
        json_object_set_new(swept, key, json_string(*value));
        if (!add_combinations(expansion, longer, axes, json_object_iter_next(axes, next), swept,
                              error))
            return false;
    }
    return true;
}

static bool add_variant(struct expansion *expansion, GError **error) {
    const struct kg_workload *workload = &expansion->workload;
    struct kg_case *variant = &expansion->variant;
    variant->setup = variant->setup ? variant->setup : workload->setup;
    variant->reference = variant->reference ? variant->reference : workload->reference;
    variant->verify = variant->verify ? variant->verify : workload->verify;
    if (!variant->name || !variant->setup)
        return FAIL(error, "each case needs a name and a setup hook");
    g_autofree char *name = g_strconcat(workload->name, "/", variant->name, NULL);
    g_autoptr(json_t) axes = json_object(), swept = json_object();
    if (!apply_list(axes, variant->sweep, error))
        return false;
    if (!(variant->flags & KG_KNOWN_ANSWER))
        json_object_update_existing(axes, expansion->settings);
    return add_combinations(expansion, name, axes, json_object_iter(axes), swept, error);
}

static bool add_workloads(struct expansion *expansion, const struct kg_module *entry,
                          GError **error) {
    struct kg_workload *workload = &expansion->workload;
    for (size_t i = 0; i < entry->workload_count; i++) {
        *workload = *entry->workloads[i];
        if (!workload->name || workload->case_count == 0)
            return FAIL(error, "each workload needs a name and at least one case");
        for (size_t j = 0; j < workload->case_count; j++) {
            expansion->variant = workload->cases[j];
            if (!add_variant(expansion, error))
                return false;
        }
    }
    return true;
}

static bool has_this_interface(const struct kg_module *entry) {
    return entry->interface_version == KG_INTERFACE_VERSION && entry->size == sizeof *entry &&
           entry->workload_size == sizeof(struct kg_workload) &&
           entry->case_size == sizeof(struct kg_case) &&
           entry->param_size == sizeof(struct kg_param);
}

static bool open_module(struct expansion *expansion, GError **error) {
    struct module *module = expansion->module;
    module->handle = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
    if (!module->handle)
        return FAIL(error, "cannot load it: %s; rebuild it, or fix its library path", dlerror());
    const struct kg_module *entry = dlsym(module->handle, "kg_module_entry");
    if (!entry)
        return FAIL(error, "not a workload module; export its workloads with KG_MODULE");
    if (!has_this_interface(entry))
        return FAIL(error, OTHER_INTERFACE);
    module->cuda_error = dlsym(module->handle, "kg_module_cuda_error");
    return add_workloads(expansion, entry, error);
}

struct module *module_load(const char *path, enum size_class size, json_t *settings,
                           GHashTable *wanted, GError **error) {
    struct module *module = g_new0(struct module, 1);
    module->path = g_canonicalize_filename(path, NULL);
    module->cases = g_ptr_array_new_with_free_func(case_plan_free);
    if (open_module(
            &(struct expansion){
                .module = module, .size = size, .settings = settings, .wanted = wanted},
            error))
        return module;
    g_prefix_error(error, "%s: ", path);
    module_free(module);
    return NULL;
}

void module_free(struct module *module) {
    g_free(module->path);
    g_ptr_array_unref(module->cases);
    g_free(module);
}

const struct case_plan *module_find_case(const struct module *module, const char *name) {
    for (size_t i = 0; i < module->cases->len; i++) {
        const struct case_plan *plan = g_ptr_array_index(module->cases, i);
        if (g_str_equal(plan->name, name))
            return plan;
    }
    return NULL;
}
