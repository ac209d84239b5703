#include "revision/cache.h"

#include "source/source.h"
#include "util/files.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_BUILDS = 16 };
#define ENTRY_SUFFIX ".build"
#define IN_USE_LOCK "in-use.lock"
#define BUILD_VARIABLES                                                                            \
    "^(CC|CXX|NVCC.*|DEVICE|WORKLOADS|CUDA_(ARCH|HOME|PATH)|CUDAARCHS|TORCH_CUDA_ARCH_LIST|"       \
    "CMAKE_.*|CPATH|.*_INCLUDE_PATH|LIBRARY_PATH|PKG_CONFIG_PATH|CONDA_PREFIX|VIRTUAL_ENV|.*LIBS|" \
    "(?!MAKEFLAGS|MFLAGS).*FLAGS)$"
#define GATE_VARIABLES "^(ARGS|BAD|BASE|CHANGED|FILTER|GOOD|SANITIZE|STRICT|THRESHOLD)$"
#define TOOLCHAIN_QUERY                                                                            \
    "${CC:-cc} --version; ${CXX:-c++} --version; "                                                 \
    "${NVCC:-nvcc} --version || /usr/local/cuda/bin/nvcc --version; true"

static bool has_word(const char *text, const char *before, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strconcat(before, escaped, "\\b", NULL);
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Not all: CI services give every job some of its own. MAKEFLAGS has make's command line. */
static bool bears_on_build(const char *name, const char *command) {
    return g_regex_match_simple(BUILD_VARIABLES, name, G_REGEX_RAW, 0) ||
           has_word(command, "\\$\\{?", name) ||
           (has_word(g_getenv("MAKEFLAGS"), "(^| )", name) &&
            !g_regex_match_simple(GATE_VARIABLES, name, G_REGEX_RAW, 0));
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *key_of(const struct request *candidate, const char *commit) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *header = file_in_home("include/kernelgate.h"), *interface = NULL;
    g_autofree char *toolchain =
        process_output((const char *const[]){"/bin/sh", "-c", TOOLCHAIN_QUERY, NULL}, NULL);
    g_file_get_contents(header, &interface, NULL, NULL);
    const char *const facts[] = {commit,
                                 source_build_command(candidate),
                                 path_below(candidate->root, candidate->project),
                                 toolchain,
                                 interface,
                                 candidate->device->machine.field[MACHINE_DEVICE]};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        text_add_to_digest(hash, facts[i]);
    g_auto(GStrv) names = g_listenv();
    qsort(names, g_strv_length(names), sizeof *names, by_text);
    for (char **name = names; *name; name++)
        if (bears_on_build(*name, source_build_command(candidate))) {
            text_add_to_digest(hash, *name);
            text_add_to_digest(hash, g_getenv(*name));
        }
    return text_short_digest(hash);
}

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

/* Not `git worktree prune`, which would take the user's own on a drive that is not mounted. */
static void remove_abandoned_worktrees(const char *root) {
    g_autofree char *list = GIT(NULL, "-C", root, "worktree", "list", "--porcelain");
    g_auto(GStrv) lines = g_strsplit(list ? list : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "worktree /") ||
            !g_str_has_prefix(strrchr(*line, '/') + 1, WORKTREE_PREFIX))
            continue;
        const char *path = strchr(*line, '/');
        g_autofree char *entry = g_path_get_dirname(path);
        if (!is_in_use(entry) && !g_str_equal(path, root))
            g_free(GIT(NULL, "-C", root, "worktree", "remove", "--force", "--force", path));
    }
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

static void remove_old_builds(const char *cache) {
    g_autoptr(GPtrArray) entries = file_list(cache, ENTRY_SUFFIX);
    for (size_t i = entries->len; i-- > 0;) /* the folder may hold other things too */
        if (!g_regex_match_simple("/[0-9a-f]{16}\\.build$", entries->pdata[i], G_REGEX_RAW, 0))
            g_ptr_array_remove_index(entries, i);
    g_ptr_array_sort(entries, latest_first);
    for (size_t i = MOST_BUILDS; i < entries->len; i++)
        if (!is_in_use(entries->pdata[i]))
            file_remove_tree(entries->pdata[i]);
}

static char *make_cache(GError **error) {
    const char *given = g_getenv("KERNELGATE_CACHE");
    g_autofree char *cache = given && *given
                                 ? g_strdup(given)
                                 : g_build_filename(g_get_user_cache_dir(), "kernelgate", NULL);
    g_autofree char *trial = g_build_filename(cache, "trial", NULL);
    if (file_check_writable(trial, NULL))
        return realpath(cache, NULL);
    error_set(error, "%s: cannot keep builds there; name another folder in KERNELGATE_CACHE",
              cache);
    return NULL;
}

bool cache_open(struct cache_entry *entry, const struct request *candidate, const char *commit,
                GError **error) {
    g_autofree char *cache = make_cache(error);
    int tidying = cache ? take_lock(cache, "tidying.lock", LOCK_EX, error) : -1;
    if (tidying < 0)
        return false;
    remove_abandoned_worktrees(candidate->root);
    g_autofree char *key = key_of(candidate, commit);
    entry->folder = g_strconcat(cache, "/", key, ENTRY_SUFFIX, NULL);
    entry->tree = g_strconcat(entry->folder, "/" WORKTREE_PREFIX, key, NULL);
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
    g_free(entry->built);
}

int cache_lock_for_building(const struct cache_entry *entry, GError **error) {
    return take_lock(entry->folder, "building.lock", LOCK_EX, error);
}
