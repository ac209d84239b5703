#include "revision/cache.h"

#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_BUILDS = 16 };
#define ENTRY_SUFFIX ".build"
#define IN_USE_LOCK "in-use.lock"

/* On a file, since the nodes of a cluster do not see each other's locks on a shared folder. Returns
 * its descriptor, or -1. */
static int take_lock(const char *folder, const char *name, int mode, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int lock = open(path, O_RDWR | O_CLOEXEC | (mode & LOCK_NB ? 0 : O_CREAT), 0666);
    if (lock >= 0 && flock(lock, mode) == 0)
        return lock;
    int cause = errno;
    error_set(error, "%s: cannot lock it: %s; name another folder in KERNELGATE_CACHE", path,
              g_strerror(cause));
    if (lock >= 0)
        close(lock);
    errno = cause;
    return -1;
}

static bool is_in_use(const char *folder) {
    int lock = take_lock(folder, IN_USE_LOCK, LOCK_EX | LOCK_NB, NULL);
    if (lock < 0)
        return errno != ENOENT;
    close(lock);
    return false;
}

static gint64 last_use(const char *folder) {
    GStatBuf status = {0};
    g_stat(folder, &status);
    return status.st_mtime;
}

static int latest_first(const void *left, const void *right) {
    gint64 one = last_use(*(char *const *)left), other = last_use(*(char *const *)right);
    return (one < other) - (one > other);
}

static bool is_an_entry(const char *folder) {
    g_autofree char *lock = g_build_filename(folder, IN_USE_LOCK, NULL);
    return g_regex_match_simple("/[0-9a-f]{16}\\.build$", folder, G_REGEX_RAW, 0) &&
           g_file_test(lock, G_FILE_TEST_IS_REGULAR);
}

static void remove_old_builds(const char *cache) {
    g_autoptr(GPtrArray) entries = file_list(cache, ENTRY_SUFFIX);
    for (size_t i = entries->len; i-- > 0;) /* the folder may hold other things too */
        if (!is_an_entry(entries->pdata[i]))
            g_ptr_array_remove_index(entries, i);
    g_ptr_array_sort(entries, latest_first);
    for (size_t i = MOST_BUILDS; i < entries->len; i++)
        if (!is_in_use(entries->pdata[i]))
            file_remove_tree(entries->pdata[i]);
}

bool cache_open(struct cache_entry *entry, const char *key, const char *root, GError **error) {
    g_autofree char *cache = file_make_cache(error);
    int tidying = cache ? take_lock(cache, "tidying.lock", LOCK_EX, error) : -1;
    if (tidying < 0)
        return false;
    entry->folder = g_strconcat(cache, "/", key, ENTRY_SUFFIX, NULL);
    entry->tree = g_build_filename(entry->folder, "tree", root, NULL);
    entry->layer = g_build_filename(entry->folder, "layer", NULL);
    entry->record = g_build_filename(entry->folder, "build", NULL);
    entry->built = g_build_filename(entry->folder, "built", NULL);
    g_mkdir(entry->folder, 0777);
    g_utime(entry->folder, NULL);
    entry->in_use = take_lock(entry->folder, IN_USE_LOCK, LOCK_SH, error);
    remove_old_builds(cache);
    close(tidying);
    return entry->in_use >= 0;
}

void cache_close(struct cache_entry *entry) {
    if (entry->folder && entry->in_use >= 0)
        close(entry->in_use);
    g_free(entry->folder);
    g_free(entry->tree);
    g_free(entry->layer);
    g_free(entry->record);
    g_free(entry->built);
    *entry = (struct cache_entry){0};
}

bool cache_empty(const struct cache_entry *entry) {
    if (g_file_test(entry->built, G_FILE_TEST_EXISTS)) {
        bool is_alone = flock(entry->in_use, LOCK_EX | LOCK_NB) == 0;
        flock(entry->in_use, LOCK_SH);
        if (!is_alone)
            return false;
    }
    g_unlink(entry->built);
    g_autofree char *trees = g_build_filename(entry->folder, "tree", NULL);
    file_remove_tree(trees); /* it may be for a checkout at another path */
    file_remove_tree(entry->layer);
    file_remove_tree(entry->record);
    return true;
}

int cache_lock_for_building(const struct cache_entry *entry, GError **error) {
    return take_lock(entry->folder, "building.lock", LOCK_EX, error);
}
