#include "util/ownership.h"

#include <glib/gstdio.h>
#include <string.h>

enum { MARKED_BYTES = 16 << 10 };

bool file_has_mark(const char *path, const char *mark) {
    GStatBuf status;
    if (g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t length = file ? MIN(g_mapped_file_get_length(file), MARKED_BYTES) : 0;
    g_autoptr(GRegex) pattern = g_regex_new(mark, G_REGEX_RAW, 0, NULL);
    return length && g_regex_match_full(pattern, g_mapped_file_get_contents(file), (gssize)length,
                                        0, 0, NULL, NULL);
}

struct claims claims_new(void) {
    return (struct claims){g_ptr_array_new_with_free_func(g_free), NULL};
}

void claims_clear(struct claims *claims) {
    g_ptr_array_unref(claims->own);
    g_free(claims->foreign);
}

void claims_add(struct claims *claims, const char *path, bool is_own) {
    GStatBuf status;
    if (g_lstat(path, &status) != 0)
        return;
    if (is_own)
        g_ptr_array_add(claims->own, g_strdup(path));
    else if (!claims->foreign)
        claims->foreign = g_strdup(path);
}

bool claims_check(const struct claims *claims, GError **error) {
    return !claims->foreign ||
           FAIL(error,
                "%s: would be replaced, but it is not from an earlier run of this kind; move it "
                "away, or write somewhere else",
                claims->foreign);
}

static void remove_emptied_folders(const char *path, const char *top) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (strlen(folder) > strlen(top) && g_rmdir(folder) == 0)
        remove_emptied_folders(folder, top);
}

void claims_remove(const struct claims *claims, const char *top) {
    for (size_t i = claims->own->len; i--;)
        if (g_unlink(claims->own->pdata[i]) == 0)
            remove_emptied_folders(claims->own->pdata[i], top);
}
