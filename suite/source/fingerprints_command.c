#include "source/fingerprints_parts.h"

#include "observe/places.h"
#include "observe/variables.h"
#include "source/software.h"
#include "util/text.h"

struct command_parts {
    json_t *own, *software;
    GChecksum *surroundings;
};

bool fingerprints_is_own(const struct fingerprints *fingerprints, const char *name) {
    g_autofree char *path = *name == '/' ? NULL : used_files_path(fingerprints->files, name);
    return path && !name_is_transient(name) && !place_is_in_environment(path);
}

/* A JIT compiler's cache decides the machine code, though all else in such places is noise. */
static void sort_in(struct fingerprints *fingerprints, const struct command_parts *parts,
                    const char *name) {
    g_autofree char *path = used_files_path(fingerprints->files, name);
    if (fingerprints_is_own(fingerprints, name)) {
        names_add(parts->own, name);
    } else if (!name_is_transient(name) || place_holds_machine_code(path)) {
        text_add_to_digest(parts->surroundings, name);
        place_add_stamp(parts->surroundings, path);
        if (!name_is_transient(name))
            software_add_file(parts->software, path);
    }
}

json_t *fingerprints_names_used(const struct fingerprints *fingerprints, enum path_usage any) {
    g_autoptr(GPtrArray) paths = watch_paths(fingerprints->watch, any);
    json_t *names = json_object();
    for (size_t i = 0; i < paths->len; i++) {
        g_autofree char *source = place_source_of(paths->pdata[i]);
        g_autofree char *name = used_files_name(fingerprints->files, source);
        names_add(names, name);
    }
    return names;
}

void fingerprints_add_variables(const struct fingerprints *fingerprints, GChecksum *hash,
                                json_t *software, const GPtrArray *own, const char *command) {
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
            fingerprints_add_variable(fingerprints, hash, software, *name);
}

static json_t *describe_command(struct fingerprints *fingerprints, json_t *names,
                                const char *command) {
    g_autoptr(json_t) own = json_object();
    g_autoptr(GChecksum) code = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GChecksum) surroundings = g_checksum_new(G_CHECKSUM_MD5);
    struct command_parts parts = {own, json_object(), surroundings};
    g_autoptr(GPtrArray) all = names_sorted(names);
    for (size_t i = 0; i < all->len; i++)
        sort_in(fingerprints, &parts, all->pdata[i]);
    g_autoptr(GPtrArray) own_names = names_sorted(own);
    text_add_to_digest(code, command);
    fingerprints_add_files(fingerprints, code, own_names);
    fingerprints_add_variables(fingerprints, surroundings, parts.software, own_names, command);
    g_autofree char *digest = text_short_digest(code);
    return json_pack("{s:o, s:o, s:o}", "fingerprint", fingerprint_joined(digest, surroundings),
                     "software", parts.software, "files", names_as_array(own_names));
}

void fingerprints_of_command(struct fingerprints *fingerprints, json_t *listed,
                             const char *command) {
    g_autoptr(json_t) names = fingerprints_names_used(fingerprints, WAS_READ);
    if (!fingerprints->of_command || json_object_size(names) != fingerprints->paths_taken) {
        json_decref(fingerprints->of_command);
        fingerprints->of_command = describe_command(fingerprints, names, command);
        fingerprints->paths_taken = json_object_size(names);
    }
    size_t index;
    json_t *entry;
    json_array_foreach (listed, index, entry) {
        json_object_update(entry, fingerprints->of_command);
        if (!watch_is_whole(fingerprints->watch))
            json_object_del(entry, "fingerprint");
    }
}
