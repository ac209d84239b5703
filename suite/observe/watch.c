#include "observe/watch.h"

#include "observe/record.h"
#include "util/files.h"
#include "util/process.h"

struct watch *watch_new(struct plan *plan, const char *folder) {
    struct watch watch = {g_strdup(folder), plan, g_hash_table_new(g_str_hash, g_str_equal),
                          g_ptr_array_new_with_free_func(g_free),
                          .texts = g_string_chunk_new(4096)};
    return g_memdup2(&watch, sizeof watch);
}

void watch_free(struct watch *watch) {
    if (!watch)
        return;
    plan_free(watch->plan);
    g_hash_table_unref(watch->usage);
    g_ptr_array_unref(watch->entries);
    g_string_chunk_free(watch->texts);
    g_free(watch->blindness);
    g_free(watch->folder);
    g_free(watch);
}

char **watch_environment(const struct watch *watch, char **environment, GError **error) {
    if (!plan_save(watch->plan, watch->folder, error))
        return NULL;
    return g_environ_setenv(environment ? g_strdupv(environment) : g_get_environ(),
                            OBSERVER_VARIABLE, watch->folder, TRUE);
}

enum path_usage watch_usage(const struct watch *watch, const char *path) {
    return GPOINTER_TO_INT(g_hash_table_lookup(watch->usage, path));
}

static void take_use(struct watch *watch, enum path_usage usage, const char *text) {
    char *path = g_string_chunk_insert_const(watch->texts, text);
    enum path_usage earlier = watch_usage(watch, path);
    if (!(earlier & WAS_WRITTEN) || earlier & WAS_READ)
        g_hash_table_insert(watch->usage, path, GINT_TO_POINTER(earlier | usage));
    if (watch->mark)
        g_ptr_array_add(watch->entries,
                        g_memdup2(&(struct watch_entry){watch->mark, path, usage == WAS_READ},
                                  sizeof(struct watch_entry)));
}

static void take_entry(void *data, enum use use, const char *text) {
    struct watch *watch = data;
    if (use == USE_MARK)
        watch->mark = *text ? g_string_chunk_insert_const(watch->texts, text) : NULL;
    else if (use == USE_SERVER)
        watch->used_server = true;
    else if (use == USE_REFUSED)
        watch->was_refused = true;
    else if (use == USE_BLIND)
        watch->blindness = watch->blindness ? watch->blindness : g_strdup(text);
    else
        take_use(watch,
                 use == USE_READ      ? WAS_READ
                 : use == USE_WRITTEN ? WAS_WRITTEN
                 : use == USE_LISTED  ? WAS_LISTED
                 : use == USE_ABSENT  ? WAS_ABSENT
                                      : WAS_LOOKED_AT,
                 text);
}

void watch_update(struct watch *watch) {
    record_read(watch->folder, &watch->offset, take_entry, watch);
}

GPtrArray *watch_paths(const struct watch *watch, enum path_usage any) {
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter each;
    void *path, *usage;
    for (g_hash_table_iter_init(&each, watch->usage); g_hash_table_iter_next(&each, &path, &usage);)
        if (GPOINTER_TO_INT(usage) & any)
            g_ptr_array_add(paths, path);
    g_ptr_array_sort(paths, path_compare);
    return paths;
}
