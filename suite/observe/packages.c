#include "observe/packages.h"

#include "util/files.h"
#include "util/text.h"

#include <stdlib.h>
#include <sys/stat.h>

#define INFO_SUFFIX ".dist-info"

static GHashTable *owners;  /* from a path to its struct package */
static GHashTable *folders; /* those that have been read */

static char *installed_from(const char *info) {
    g_autofree char *path = g_build_filename(info, "direct_url.json", NULL);
    g_autoptr(json_t) origin = json_load_file(path, 0, NULL);
    const char *address = json_text(origin, "url");
    g_autofree char *source = address ? g_filename_from_uri(address, NULL, NULL) : NULL;
    char *real = source ? realpath(source, NULL) : NULL;
    return real ? real : g_steal_pointer(&source);
}

/* The folder is NAME-VERSION.dist-info, and each line of its RECORD starts with a path. */
static void read_package(const char *folder, const char *info) {
    g_autofree char *stem = g_path_get_basename(info), *text = NULL;
    g_autofree char *list = g_build_filename(info, "RECORD", NULL);
    stem[strlen(stem) - strlen(INFO_SUFFIX)] = '\0';
    char *dash = strchr(stem, '-');
    if (!dash || !g_file_get_contents(list, &text, NULL, NULL) || !*text)
        return;
    struct package made = {g_strndup(stem, dash - stem), g_strdup(dash + 1), g_strdup(list),
                           installed_from(info)};
    struct package *package = g_memdup2(&made, sizeof made);
    g_hash_table_insert(owners, g_strdup(info), package);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, ",")] = '\0';
        if (*line)
            g_hash_table_insert(owners, g_canonicalize_filename(line, folder), package);
    }
}

static void read_folder(const char *folder) {
    if (!g_hash_table_add(folders, g_strdup(folder)))
        return;
    g_autoptr(GPtrArray) infos = file_list(folder, INFO_SUFFIX);
    for (size_t i = 0; i < infos->len; i++)
        read_package(folder, infos->pdata[i]);
}

const struct package *package_of(const char *path) {
    if (!owners) {
        owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    const char *end = strstr(path, "-packages/");
    g_autofree char *folder = end ? g_strndup(path, end - path + strlen("-packages")) : NULL;
    if (folder)
        read_folder(folder);
    return g_hash_table_lookup(owners, path);
}

bool package_has_as_installed(const struct package *package, const char *path) {
    struct stat list, file;
    return stat(package->list, &list) == 0 && stat(path, &file) == 0 &&
           (file.st_mtime != list.st_mtime ? file.st_mtime < list.st_mtime
                                           : file.st_mtim.tv_nsec <= list.st_mtim.tv_nsec);
}
