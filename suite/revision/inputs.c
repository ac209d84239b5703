#include "revision/inputs.h"

#include "observe/places.h"
#include "observe/variables.h"
#include "util/files.h"
#include "util/text.h"

static void add_variables(GChecksum *hash, char **environment, GHashTable *named) {
    g_auto(GStrv) names = variable_names(environment);
    for (char **name = names; *name; name++)
        if (variable_kind(*name) == VARIABLE_COUNTS ||
            (named && g_hash_table_contains(named, *name))) {
            text_add_to_digest(hash, *name);
            text_add_to_digest(hash, g_environ_getenv(environment, *name));
        }
}

char *inputs_foreseen(const char *const *facts) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *header = file_in_home("include/kernelgate.h"), *interface = NULL;
    g_auto(GStrv) environment = g_get_environ();
    g_file_get_contents(header, &interface, NULL, NULL);
    text_add_to_digest(hash, interface);
    for (const char *const *fact = facts; *fact; fact++)
        text_add_to_digest(hash, *fact);
    add_variables(hash, environment, NULL);
    return text_short_digest(hash);
}

/* The build has put its own in the place of the path, or of a folder above it. */
static bool was_replaced(const struct watch *build, const char *path) {
    g_autofree char *folder = g_strdup(path);
    for (; *folder; *strrchr(folder, '/') = '\0')
        if (watch_usage(build, folder) & WAS_WRITTEN)
            return true;
    return false;
}

static bool is_input(const struct watch *build, const char *path) {
    g_autofree char *entry = g_path_get_dirname(plan_get(build->plan, PLAN_LAYER));
    return !path_below(entry, path) && !place_is_transient(path) && !was_replaced(build, path);
}

char *inputs_observed(const struct watch *build, const char *command, char **environment) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) doubtful = variables_of_session(environment);
    g_autoptr(GPtrArray) paths = watch_paths(build, ~WAS_WRITTEN);
    text_add_to_digest(hash, plan_get(build->plan, PLAN_TREE));
    variables_find(doubtful, command, strlen(command), named);
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (is_input(build, path))
            place_add_stamp(hash, path);
        else if (path_below(plan_get(build->plan, PLAN_TREE), path) &&
                 watch_usage(build, path) & WAS_READ && !was_replaced(build, path))
            variables_find_in_file(doubtful, path, named);
    }
    add_variables(hash, environment, named);
    return text_short_digest(hash);
}
