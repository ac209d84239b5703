#include "util/files.h"

#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <spawn.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

char *file_read(const char *path, size_t limit_mib, size_t *length, GError **error) {
    GStatBuf status;
    char *contents = NULL;
    if (g_stat(path, &status) != 0)
        error_set(error, "%s: cannot read it: %s; check the path", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(error, "%s: not a regular file; name a file", path);
    else if ((size_t)status.st_size > limit_mib << 20)
        error_set(error, "%s: larger than the limit of %zu MiB; use a smaller file", path,
                  limit_mib);
    else
        g_file_get_contents(path, &contents, length, error);
    return contents;
}

char *file_read_text(const char *path, size_t limit_mib, GError **error) {
    size_t length;
    g_autofree char *text = file_read(path, limit_mib, &length, error);
    if (!text || strlen(text) == length)
        return g_steal_pointer(&text);
    error_set(error, "%s: holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    return NULL;
}

char *file_read_end(const char *path, size_t bytes) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t length = file ? g_mapped_file_get_length(file) : 0, kept = MIN(length, bytes);
    return g_strchomp(
        g_strndup(kept ? g_mapped_file_get_contents(file) + length - kept : "", kept));
}

const char *skip_byte_order_mark(const char *text) {
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

static bool cannot_write(const char *path, const char *cause, GError **error) {
    return FAIL(error, "%s: cannot write it: %s; choose another place or fix this one", path,
                cause);
}

static bool prepare_destination(const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return cannot_write(path, g_strerror(errno), error);
    if (!*path ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return cannot_write(path, "not a regular file", error);
    return true;
}

bool file_check_writable(const char *path, GError **error) {
    if (!prepare_destination(path, error))
        return false;
    g_autofree char *trial = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(trial);
    if (descriptor < 0)
        return cannot_write(path, g_strerror(errno), error);
    close(descriptor);
    g_unlink(trial);
    return true;
}

bool file_write(const char *path, const char *contents, size_t length, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (!prepare_destination(path, error))
        return false;
    if (!g_file_set_contents_full(path, contents, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                  0666, &cause))
        return cannot_write(path, cause->message, error);
    return true;
}

bool file_is_same(const char *one, const char *other) {
    GStatBuf first, second;
    return g_stat(one, &first) == 0 && g_stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool file_is_copy(const char *path, const char *original) {
    g_autoptr(GMappedFile) one = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GMappedFile) two = g_mapped_file_new(original, FALSE, NULL);
    size_t size = one ? g_mapped_file_get_length(one) : 0;
    return size && two && size == g_mapped_file_get_length(two) &&
           memcmp(g_mapped_file_get_contents(one), g_mapped_file_get_contents(two), size) == 0;
}

bool file_is_empty(const char *path) {
    GStatBuf status;
    return g_lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

char *file_safe_name(const char *text) {
    enum { LONGEST_STEM = 80 };
    g_autofree char *stem = g_strndup(text, LONGEST_STEM);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_=-", '_');
    if (*stem == '-')
        *stem = '_';
    if (*stem && g_str_equal(stem, text))
        return g_steal_pointer(&stem);
    /* No unchanged name has a dot, so these cannot collide with one. */
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s_.%.12s", stem, hash);
}

char *file_in_home(const char *name) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(program);
    return g_build_filename(home, name, NULL);
}

char *file_make_cache(GError **error) {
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

const char *path_below(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && strchr("/", path[length]) ? path + length : NULL;
}

bool file_is_newer(const char *path, const char *other) {
    struct stat one = {0}, two = {0};
    stat(path, &one);
    stat(other, &two);
    return one.st_mtim.tv_sec != two.st_mtim.tv_sec ? one.st_mtim.tv_sec > two.st_mtim.tv_sec
                                                    : one.st_mtim.tv_nsec >= two.st_mtim.tv_nsec;
}

int file_lock_folder(const char *folder, GError **error) {
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX) == 0)
        return lock;
    error_set(error, "%s: cannot lock it: %s; choose another place or fix this one", folder,
              g_strerror(errno));
    if (lock >= 0)
        close(lock);
    return -1;
}

/* Interned, and null where there is room. */
static const char *scratches[1024];

static void replace_scratch(const char *old, const char *new) {
    for (size_t i = 0; i < G_N_ELEMENTS(scratches); i++)
        if (g_atomic_pointer_compare_and_exchange(&scratches[i], old, new))
            return;
}

/* By another program, since a signal handler may not allocate. */
void file_remove_all_scratch(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(scratches); i++) {
        char *const words[] = {"/bin/rm", "-rf", (char *)g_atomic_pointer_get(&scratches[i]), NULL};
        pid_t child;
        if (words[2] && posix_spawn(&child, *words, NULL, NULL, words, environ) == 0)
            waitpid(child, NULL, 0);
    }
}

/* Its path means the same inside any quoting that a command puts around it. */
char *file_make_scratch(GError **error) {
    g_autofree char *word = text_shell_word(g_get_tmp_dir());
    g_autofree char *folder =
        g_build_filename(*word == '/' ? word : "/tmp", SCRATCH_PREFIX "XXXXXX", NULL);
    if (g_mkdtemp(folder)) {
        replace_scratch(NULL, g_intern_string(folder));
        return g_steal_pointer(&folder);
    }
    error_set(error, "%s: cannot make it: %s; set TMPDIR", folder, g_strerror(errno));
    return NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    g_remove(path);
    return 0;
}

void file_remove_tree(const char *folder) {
    enum { OPEN_FOLDERS = 32 };
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    replace_scratch(g_intern_string(folder), NULL);
}

int path_compare(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *file_list(const char *folder, const char *suffix) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, path_compare);
    return paths;
}
