#include "source/fingerprints.h"

#include "observe/places.h"
#include "observe/variables.h"
#include "source/software.h"
#include "source/used_files.h"
#include "store/results.h"
#include "util/files.h"
#include "util/text.h"

struct fingerprints {
    struct watch *watch;
    struct used_files *files;
    char **environment;
    json_t *by_module; /* from its path to the names of the files that it used, as keys */
    json_t *plugins;   /* the same, of the libraries that any module has loaded by itself */
    json_t *modules;   /* and of the modules, which the driver may open on behalf of any other */
    size_t entries_taken, paths_taken;
    json_t *of_command; /* what every case of a command gets */
};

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
    g_free(fingerprints);
}

static bool is_transient(const char *name) {
    g_autofree char *from_root = g_strconcat("./", name, NULL);
    return place_is_transient(*name == '/' ? name : from_root);
}

static GPtrArray *sorted_keys(json_t *object) {
    GPtrArray *keys = g_ptr_array_new();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        g_ptr_array_add(keys, (char *)json_object_iter_key(at));
    g_ptr_array_sort(keys, path_compare);
    return keys;
}

static void add_name(json_t *set, const char *name) {
    json_object_set_new_nocheck(set, name, json_true());
}

/* Returns whether any of them is there. */
static bool add_files(struct fingerprints *fingerprints, GChecksum *hash, const GPtrArray *names) {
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

static bool add_variable(const struct fingerprints *fingerprints, GChecksum *hash, json_t *software,
                         const char *name) {
    const char *digest = software_add_variable(software, name, fingerprints->environment);
    if (digest && hash)
        text_add_to_digest(hash, digest);
    return digest;
}

static json_t *joined(const char *code, GChecksum *surroundings) {
    g_autofree char *digest = surroundings ? text_short_digest(surroundings) : NULL;
    return json_sprintf("%s%s%s", code, digest ? FINGERPRINT_JOINT : "", digest ? digest : "");
}

static bool is_whole(const struct watch *watch) {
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
        add_name(fingerprints->modules, module);
        if ((usage & WAS_WRITTEN && !(usage & WAS_READ)) || is_transient(name) ||
            path_below(name, module) ||
            (*name == '/' && (!(usage & WAS_READ) || place_is_the_systems(name, "/"))))
            continue;
        if (!json_object_get(fingerprints->by_module, entry->mark))
            json_object_set_new_nocheck(fingerprints->by_module, entry->mark, json_object());
        add_name(json_object_get(fingerprints->by_module, entry->mark), name);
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
    g_autoptr(GPtrArray) own = sorted_keys(names);
    for (size_t i = 0; i < own->len; i++)
        if (strstr(own->pdata[i], ".so"))
            add_name(fingerprints->plugins, own->pdata[i]);
    json_object_update(names, fingerprints->plugins);
}

static json_t *as_array(const GPtrArray *names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names->len; i++)
        json_array_append_new(array, text_to_json(names->pdata[i]));
    return array;
}

static void add_all(json_t *set, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            add_name(set, json_string_value(json_array_get(array, i)));
}

static GChecksum *hash_variables_read(const struct fingerprints *fingerprints, json_t *entry,
                                      const GPtrArray *own) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GPtrArray) all = sorted_keys(json_object_get(entry, "variables"));
    json_t *software = json_object();
    bool has_any = false;
    for (size_t i = 0; i < own->len; i++)
        has_any |= add_variable(fingerprints, hash, software, own->pdata[i]);
    for (size_t i = 0; i < all->len; i++)
        if (variable_kind(all->pdata[i]) == VARIABLE_COUNTS)
            add_variable(fingerprints, NULL, software, all->pdata[i]);
    json_object_set_new(entry, "software", software);
    return has_any ? g_steal_pointer(&hash) : NULL;
}

static json_t *own_variables(const json_t *entry) {
    json_t *names = json_object(), *is_own;
    const char *name;
    json_object_foreach (json_object_get(entry, "variables"), name, is_own)
        if (json_is_true(is_own) && variable_kind(name) != VARIABLE_NEVER_COUNTS)
            add_name(names, name);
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
    g_autoptr(GPtrArray) file_names = sorted_keys(files), variable_names = sorted_keys(variables);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    text_add_to_digest(hash, json_text(entry, "code"));
    g_autofree char *code = add_files(fingerprints, hash, file_names)
                                ? text_short_digest(hash)
                                : g_strdup(json_text(entry, "code"));
    g_autoptr(GChecksum) surroundings = hash_variables_read(fingerprints, entry, variable_names);
    json_object_set_new(entry, "fingerprint", joined(code, surroundings));
    json_object_del(entry, "provisional");
    json_object_set_new(entry, "used",
                        are_valid_texts(file_names)
                            ? json_pack("{s:o, s:o}", "files", as_array(file_names), "variables",
                                        as_array(variable_names))
                            : json_null());
    if (!is_whole(fingerprints->watch)) {
        json_object_del(entry, "fingerprint");
        json_object_del(entry, "used");
    }
}

struct command_parts {
    json_t *own, *software;
    GChecksum *surroundings;
};

/* A JIT compiler's cache decides the machine code, though all else in such places is noise. */
static void sort_in(struct fingerprints *fingerprints, const struct command_parts *parts,
                    const char *name) {
    g_autofree char *path = used_files_path(fingerprints->files, name);
    if (*name != '/' && !is_transient(name) && !place_is_in_environment(path)) {
        add_name(parts->own, name);
    } else if (!is_transient(name) || place_holds_machine_code(path)) {
        text_add_to_digest(parts->surroundings, name);
        place_add_stamp(parts->surroundings, path);
        if (!is_transient(name))
            software_add_file(parts->software, path);
    }
}

static json_t *names_read(struct fingerprints *fingerprints) {
    g_autoptr(GPtrArray) paths = watch_paths(fingerprints->watch, WAS_READ);
    json_t *names = json_object();
    for (size_t i = 0; i < paths->len; i++) {
        g_autofree char *source = place_source_of(paths->pdata[i]);
        g_autofree char *name = used_files_name(fingerprints->files, source);
        add_name(names, name);
    }
    return names;
}

static void add_command_variables(struct fingerprints *fingerprints,
                                  const struct command_parts *parts, const GPtrArray *own,
                                  const char *command) {
    g_auto(GStrv) names = variable_names(fingerprints->environment);
    g_auto(GStrv) doubtful = variables_of_session(fingerprints->environment);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    variables_find(doubtful, command, strlen(command), named);
    for (size_t i = 0; i < own->len; i++) {
        g_autofree char *path = used_files_path(fingerprints->files, own->pdata[i]);
        variables_find_in_file(doubtful, path, named);
    }
    for (char **name = names; *name; name++)
        if (variable_kind(*name) == VARIABLE_COUNTS || g_hash_table_contains(named, *name))
            add_variable(fingerprints, parts->surroundings, parts->software, *name);
}

static json_t *describe_command(struct fingerprints *fingerprints, json_t *names,
                                const char *command) {
    g_autoptr(json_t) own = json_object();
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GChecksum) surroundings = g_checksum_new(G_CHECKSUM_MD5);
    struct command_parts parts = {own, json_object(), surroundings};
    g_autoptr(GPtrArray) all = sorted_keys(names);
    for (size_t i = 0; i < all->len; i++)
        sort_in(fingerprints, &parts, all->pdata[i]);
    g_autoptr(GPtrArray) own_names = sorted_keys(own);
    text_add_to_digest(code, command);
    add_files(fingerprints, code, own_names);
    add_command_variables(fingerprints, &parts, own_names, command);
    g_autofree char *digest = text_short_digest(code);
    return json_pack("{s:o, s:o, s:o}", "fingerprint", joined(digest, surroundings), "software",
                     parts.software, "files", as_array(own_names));
}

void fingerprints_of_command(struct fingerprints *fingerprints, json_t *listed,
                             const char *command) {
    g_autoptr(json_t) names = names_read(fingerprints);
    if (!fingerprints->of_command || json_object_size(names) != fingerprints->paths_taken) {
        json_decref(fingerprints->of_command);
        fingerprints->of_command = describe_command(fingerprints, names, command);
        fingerprints->paths_taken = json_object_size(names);
    }
    size_t index;
    json_t *entry;
    json_array_foreach (listed, index, entry) {
        json_object_update(entry, fingerprints->of_command);
        if (!is_whole(fingerprints->watch))
            json_object_del(entry, "fingerprint");
    }
}
