#include "source/used_files.h"

#include "observe/places.h"
#include "observe/view.h"
#include "util/files.h"
#include "util/text.h"
#include "worker/code_hash.h"

#include <sys/stat.h>

/* Beyond this, data counts by its size and its time of change, which can only differ too often. */
enum { MOST_DATA_READ_MIB = 64 };

struct used_files {
    const struct plan *plan;
    struct view *view;
    GHashTable *digests; /* by name */
    size_t data_read;
};

struct used_files *used_files_new(const struct plan *plan) {
    struct used_files files = {plan, view_new(plan, NULL),
                               .digests =
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&files, sizeof files);
}

void used_files_free(struct used_files *files) {
    if (!files)
        return;
    view_free(files->view);
    g_hash_table_unref(files->digests);
    g_free(files);
}

char *used_files_name(const struct used_files *files, const char *path) {
    const GPtrArray *layers = files->plan->items[PLAN_LAYER];
    for (size_t i = 0; i < layers->len; i++)
        if (path_below(layers->pdata[i], path))
            path = path_below(layers->pdata[i], path);
    const char *tree = plan_get(files->plan, PLAN_TREE);
    const char *rest = tree ? path_below(tree, path) : NULL;
    rest = rest ? rest : path_below(plan_get(files->plan, PLAN_CHECKOUT), path);
    return g_strdup(!rest ? path : *rest ? rest + 1 : ".");
}

char *used_files_path(struct used_files *files, const char *name) {
    g_autofree char *path = g_canonicalize_filename(name, plan_get(files->plan, PLAN_CHECKOUT));
    g_auto(Spot) spot = view_find(files->view, path, false);
    return spot.error ? g_strdup("") : g_steal_pointer(&spot.real);
}

static char *digest_of(struct used_files *files, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    bool is_data = S_ISREG(status.st_mode) && !place_holds_machine_code(path);
    bool is_read = S_ISREG(status.st_mode) && (!is_data || files->data_read + status.st_size <=
                                                               (size_t)MOST_DATA_READ_MIB << 20);
    g_autoptr(GMappedFile) file = is_read ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (file)
        code_hash_add(hash, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    else
        place_add_stamp(hash, path);
    files->data_read += file && is_data ? status.st_size : 0;
    return text_short_digest(hash);
}

const char *used_files_digest(struct used_files *files, const char *name) {
    if (!g_hash_table_contains(files->digests, name)) {
        g_autofree char *path = used_files_path(files, name);
        g_hash_table_insert(files->digests, g_strdup(name), digest_of(files, path));
    }
    return g_hash_table_lookup(files->digests, name);
}
