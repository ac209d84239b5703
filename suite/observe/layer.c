#include "observe/layer.h"

#include "observe/record.h"
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_COPIED_GIB = 2 };

int layer_make_room(struct view *view, struct spot *spot) {
    if (spot->is_direct)
        return 0;
    g_free(spot->real);
    spot->real = view_level(view, 0, spot->path);
    spot->is_moved = true;
    g_autofree char *folder = g_path_get_dirname(spot->real);
    return g_mkdir_with_parents(folder, 0777) == 0 ? 0 : errno;
}

static int copy_contents(int from, int to, const struct stat *status) {
    ssize_t count;
    while ((count = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    const struct timespec times[] = {status->st_atim, status->st_mtim};
    return count == 0 && fchmod(to, status->st_mode) == 0 && futimens(to, times) == 0 ? 0 : errno;
}

/* The two paths may be one, which parts the file from its other hard links. */
static int copy_file(const char *source, const char *destination, const struct stat *status) {
    if (status->st_size > (off_t)MOST_COPIED_GIB << 30) {
        g_autofree char *why = g_strdup_printf(
            "it opened %s for writing, and a file above %d GiB is not copied for it", source,
            MOST_COPIED_GIB);
        record_add(USE_BLIND, why);
        return EROFS;
    }
    int from = open(source, O_RDONLY);
    if (from < 0)
        return errno;
    unlink(destination);
    int to = open(destination, O_WRONLY | O_CREAT | O_EXCL, 0600);
    int cause = to < 0 ? errno : copy_contents(from, to, status);
    close(from);
    if (to >= 0)
        close(to);
    return cause;
}

static int copy_children(struct view *view, const struct spot *folder) {
    g_autoptr(GHashTable) names = view_list(view, folder);
    GHashTableIter each;
    void *name;
    int cause = 0;
    g_hash_table_iter_init(&each, names);
    while (!cause && g_hash_table_iter_next(&each, &name, NULL)) {
        g_autofree char *path = g_strconcat(folder->path, "/", name, NULL);
        g_auto(Spot) child = view_find(view, path, false);
        cause = layer_copy_up(view, &child, true);
    }
    return cause;
}

int layer_copy_up(struct view *view, struct spot *spot, bool whole) {
    struct stat status;
    if (spot->is_direct)
        return 0;
    if (lstat(spot->real, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
        return whole && spot->top ? EXDEV : 0;
    g_autofree char *source = g_strdup(spot->real);
    int cause = layer_make_room(view, spot);
    if (cause)
        return cause;
    if (S_ISDIR(status.st_mode)) {
        mkdir(spot->real, status.st_mode | S_IRWXU);
        return whole ? copy_children(view, spot) : 0;
    }
    if (spot->top == 0 && (status.st_nlink == 1 || whole))
        return 0;
    g_autofree char *target = g_file_read_link(source, NULL);
    if (target)
        return spot->top == 0 || symlink(target, spot->real) == 0 ? 0 : errno;
    return copy_file(source, spot->real, &status);
}

static bool is_below(const struct view *view, const struct spot *spot) {
    for (int level = 1; level <= spot->bottom; level++) {
        g_autofree char *there = view_level(view, level, spot->path);
        if (lstat(there, &(struct stat){0}) == 0)
            return true;
    }
    return false;
}

int layer_hide_below(struct view *view, const struct spot *spot) {
    view_forget(view);
    if (spot->is_direct || !is_below(view, spot))
        return 0;
    g_autofree char *own = view_level(view, 0, spot->path), *folder = g_path_get_dirname(own);
    g_autofree char *hiding = g_strconcat(own, HIDING_SUFFIX, NULL);
    g_mkdir_with_parents(folder, 0777);
    int file = open(hiding, O_WRONLY | O_CREAT, 0600);
    return file < 0 ? errno : close(file);
}

int layer_remove(struct view *view, const struct spot *spot, bool as_folder) {
    if (S_ISDIR(spot->mode) != as_folder)
        return as_folder ? ENOTDIR : EISDIR;
    g_autoptr(GHashTable) names = as_folder ? view_list(view, spot) : NULL;
    if (names && g_hash_table_size(names))
        return ENOTEMPTY;
    g_autofree char *own = view_level(view, 0, spot->path);
    file_remove_tree(own);
    return layer_hide_below(view, spot);
}
