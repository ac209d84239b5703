#include "explain/own_files.h"

#include "util/files.h"
#include "util/git.h"
#include "util/process.h"

#include <stdlib.h>

#define INSTALLED "/(?:site|dist)-packages/(.+/.+)"

struct own_files {
    const char *root, *other, *folder;
    GHashTable *files; /* the project's */
    GHashTable *names; /* by a path, its name among those or null */
};

static const char *name_in_tree(const struct own_files *own, const char *path) {
    const char *rest = path ? path_below(own->root, path) : NULL;
    rest = rest || !path ? rest : path_below(own->other, path);
    return rest && *rest ? rest + 1 : NULL;
}

static gboolean ends_with(void *file, G_GNUC_UNUSED void *value, void *end) {
    return g_str_equal(file, (char *)end + 1) || g_str_has_suffix(file, end);
}

/* An installed copy of the project's package stands for its source. */
static const char *find_file(const struct own_files *own, const char *path) {
    g_auto(GStrv) installed = g_regex_split_simple(INSTALLED, path, G_REGEX_RAW, 0);
    if (*installed && installed[1]) {
        g_autofree char *end = g_strconcat("/", installed[1], NULL);
        return g_hash_table_find(own->files, ends_with, end);
    }
    g_autofree char *absolute = g_canonicalize_filename(path, own->folder);
    g_autofree char *real = realpath(absolute, NULL);
    const char *name = name_in_tree(own, real);
    name = name ? name : name_in_tree(own, absolute);
    return name ? g_hash_table_lookup(own->files, name) : NULL;
}

const char *own_source(const struct own_files *own, const char *path) {
    path = g_intern_string(path);
    if (path && !g_hash_table_contains(own->names, path))
        g_hash_table_insert(own->names, (char *)path,
                            (char *)g_intern_string(find_file(own, path)));
    return g_hash_table_lookup(own->names, path);
}

/* A package that lies in the tree is still a library's. */
static GHashTable *list_files(const char *root) {
    g_autofree char *printed = GIT(NULL, "-C", root, "ls-files", "-co", "--exclude-standard");
    g_autoptr(GPtrArray) paths = git_paths(printed);
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < paths->len; i++)
        if (!strstr(paths->pdata[i], "site-packages/"))
            g_hash_table_add(files, g_strdup(paths->pdata[i]));
    return files;
}

const char *own_binary(const struct own_files *own, const char *path) {
    return strstr(path, "-packages/") ? NULL : g_intern_string(name_in_tree(own, path));
}

struct own_files *own_files_new(const char *root, const char *other, const char *folder) {
    struct own_files own = {root, other, folder, list_files(root), g_hash_table_new(NULL, NULL)};
    return g_memdup2(&own, sizeof own);
}

void own_files_free(struct own_files *own) {
    g_hash_table_unref(own->files);
    g_hash_table_unref(own->names);
    g_free(own);
}
