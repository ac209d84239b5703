#include "source/fingerprints_parts.h"

#include "observe/places.h"
#include "observe/variables.h"
#include "source/software.h"
#include "store/results.h"
#include "util/files.h"
#include "util/text.h"

struct fingerprints *fingerprints_new(struct watch *watch, char **environment) {
    struct fingerprints made = {watch,
                                used_files_new(watch->plan),
                                environment ? g_strdupv(environment) : g_get_environ(),
                                json_object(),
                                .plugins = json_object(),
                                .modules = json_object()};
    return g_memdup2(&made, sizeof made);
}

void fingerprints_free(struct fingerprints *fingerprints) {
    if (!fingerprints)
        return;
    used_files_free(fingerprints->files);
    g_strfreev(fingerprints->environment);
    json_decref(fingerprints->by_module);
    json_decref(fingerprints->plugins);
    json_decref(fingerprints->modules);
    json_decref(fingerprints->of_command);
    json_decref(fingerprints->of_tests);
    g_free(fingerprints);
}

bool name_is_transient(const char *name) {
    g_autofree char *from_root = g_strconcat("./", name, NULL);
    return place_is_transient(*name == '/' ? name : from_root);
}

GPtrArray *names_sorted(json_t *object) {
    GPtrArray *keys = g_ptr_array_new();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        g_ptr_array_add(keys, (char *)json_object_iter_key(at));
    g_ptr_array_sort(keys, path_compare);
    return keys;
}

void names_add(json_t *set, const char *name) {
    json_object_set_new_nocheck(set, name, json_true());
}

bool fingerprints_add_files(struct fingerprints *fingerprints, GChecksum *hash,
                            const GPtrArray *names) {
    bool has_any = false;
    for (size_t i = 0; i < names->len; i++) {
        const char *digest = used_files_digest(fingerprints->files, names->pdata[i]);
        if (digest) {
            text_add_to_digest(hash, names->pdata[i]);
            text_add_to_digest(hash, digest);
        }
        has_any |= digest != NULL;
    }
    return has_any;
}

bool fingerprints_add_variable(const struct fingerprints *fingerprints, GChecksum *hash,
                               json_t *software, const char *name) {
    const char *digest = software_add_variable(software, name, fingerprints->environment);
    if (digest && hash)
        text_add_to_digest(hash, digest);
    return digest;
}

json_t *fingerprint_joined(const char *code, GChecksum *surroundings) {
    g_autofree char *digest = surroundings ? text_short_digest(surroundings) : NULL;
    return json_sprintf("%s%s%s", code, digest ? FINGERPRINT_JOINT : "", digest ? digest : "");
}

bool watch_is_whole(const struct watch *watch) {
    return !watch->blindness && !watch->used_server;
}

/* Of what lies elsewhere, the system's files are the machine's. */
static void take_marked_entries(struct fingerprints *fingerprints) {
    const struct watch *watch = fingerprints->watch;
    while (fingerprints->entries_taken < watch->entries->len) {
        const struct watch_entry *entry = watch->entries->pdata[fingerprints->entries_taken++];
        enum path_usage usage = watch_usage(watch, entry->path);
        g_autofree char *name = used_files_name(fingerprints->files, entry->path);
        g_autofree char *module = used_files_name(fingerprints->files, entry->mark);
        names_add(fingerprints->modules, module);
        if ((usage & WAS_WRITTEN && !(usage & WAS_READ)) || name_is_transient(name) ||
            path_below(name, module) ||
            (*name == '/' && (!(usage & WAS_READ) || place_is_the_systems(name, "/"))))
            continue;
        if (!json_object_get(fingerprints->by_module, entry->mark))
            json_object_set_new_nocheck(fingerprints->by_module, entry->mark, json_object());
        names_add(json_object_get(fingerprints->by_module, entry->mark), name);
    }
}

/* Each module answers for itself, and its fingerprint already has what the worker hashed. */
static void leave_out_hashed(const struct fingerprints *fingerprints, json_t *names,
                             const json_t *entry) {
    const char *module;
    json_t *is_there;
    json_object_foreach (fingerprints->modules, module, is_there)
        json_object_del(names, module);
    const json_t *hashed = json_object_get(entry, "hashed");
    for (size_t i = 0; i < json_array_size(hashed); i++) {
        g_autofree char *name =
            used_files_name(fingerprints->files, json_string_value(json_array_get(hashed, i)));
        json_object_del(names, name);
    }
}

/* The loader opens a library once, for the first module of a process that asks for it. */
static void share_plugins(struct fingerprints *fingerprints, json_t *names) {
    g_autoptr(GPtrArray) own = names_sorted(names);
    for (size_t i = 0; i < own->len; i++)
        if (strstr(own->pdata[i], ".so"))
            names_add(fingerprints->plugins, own->pdata[i]);
    json_object_update(names, fingerprints->plugins);
}

json_t *names_as_array(const GPtrArray *names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names->len; i++)
        json_array_append_new(array, text_to_json(names->pdata[i]));
    return array;
}

static void add_all(json_t *set, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            names_add(set, json_string_value(json_array_get(array, i)));
}

static GChecksum *hash_variables_read(const struct fingerprints *fingerprints, json_t *entry,
                                      const GPtrArray *own) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GPtrArray) all = names_sorted(json_object_get(entry, "variables"));
    json_t *software = json_object();
    bool has_any = false;
    for (size_t i = 0; i < own->len; i++)
        has_any |= fingerprints_add_variable(fingerprints, hash, software, own->pdata[i]);
    for (size_t i = 0; i < all->len; i++)
        if (variable_kind(all->pdata[i]) == VARIABLE_COUNTS)
            fingerprints_add_variable(fingerprints, NULL, software, all->pdata[i]);
    json_object_set_new(entry, "software", software);
    return has_any ? g_steal_pointer(&hash) : NULL;
}

static json_t *own_variables(const json_t *entry) {
    json_t *names = json_object(), *is_own;
    const char *name;
    json_object_foreach (json_object_get(entry, "variables"), name, is_own)
        if (json_is_true(is_own) && variable_kind(name) != VARIABLE_NEVER_COUNTS)
            names_add(names, name);
    return names;
}

static bool are_valid_texts(const GPtrArray *names) {
    for (size_t i = 0; i < names->len; i++)
        if (!g_utf8_validate(names->pdata[i], -1, NULL))
            return false;
    return true;
}

void fingerprints_of_module(struct fingerprints *fingerprints, json_t *entry, const json_t *used) {
    take_marked_entries(fingerprints);
    g_autoptr(json_t) files = json_object(), variables = own_variables(entry);
    json_object_update(files, json_object_get(fingerprints->by_module, json_text(entry, "module")));
    const json_t *const known[] = {used, json_object_get(entry, "used")};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        add_all(files, json_object_get(known[i], "files"));
        add_all(variables, json_object_get(known[i], "variables"));
    }
    leave_out_hashed(fingerprints, files, entry);
    share_plugins(fingerprints, files);
    leave_out_hashed(fingerprints, files, entry);
    g_autoptr(GPtrArray) file_names = names_sorted(files), variable_names = names_sorted(variables);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    text_add_to_digest(hash, json_text(entry, "code"));
    g_autofree char *code = fingerprints_add_files(fingerprints, hash, file_names)
                                ? text_short_digest(hash)
                                : g_strdup(json_text(entry, "code"));
    g_autoptr(GChecksum) surroundings = hash_variables_read(fingerprints, entry, variable_names);
    json_object_set_new(entry, "fingerprint", fingerprint_joined(code, surroundings));
    json_object_del(entry, "provisional");
    json_object_set_new(entry, "used",
                        are_valid_texts(file_names)
                            ? json_pack("{s:o, s:o}", "files", names_as_array(file_names),
                                        "variables", names_as_array(variable_names))
                            : json_null());
    if (!watch_is_whole(fingerprints->watch)) {
        json_object_del(entry, "fingerprint");
        json_object_del(entry, "used");
    }
}
