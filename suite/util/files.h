#ifndef UTIL_FILES_H
#define UTIL_FILES_H

#include "util/error.h"

/* The whole file with a NUL after it. One above `limit_mib` is refused unread. */
char *file_read(const char *path, size_t limit_mib, size_t *length, GError **error);

/* As file_read, for text: a file with NUL bytes is refused. */
char *file_read_text(const char *path, size_t limit_mib, GError **error);

/* Its last bytes, without white space at the end. Empty if it cannot be read. */
char *file_read_end(const char *path, size_t bytes);

/* The text after a UTF-8 byte-order mark, if it has one. */
const char *skip_byte_order_mark(const char *text);

/* Makes the file's folder, and proves that file_write could put the file there. */
bool file_check_writable(const char *path, GError **error);

/* Makes the folder, then replaces the file atomically: a failure leaves the old one whole. */
bool file_write(const char *path, const char *contents, size_t length, GError **error);

bool file_is_same(const char *one, const char *other);
/* They have the same bytes, and are not empty. */
bool file_is_copy(const char *path, const char *original);
bool file_is_empty(const char *path);

/* A portable file name for any text. Different texts get different names. */
char *file_safe_name(const char *text);

/* A path among the program's own files, which lie beside the executable. */
char *file_in_home(const char *name);

/* The real path of $KERNELGATE_CACHE, or of kernelgate in the user's cache. */
char *file_make_cache(GError **error);

/* What follows the folder in a path: empty, or from a slash on. Null if the path is not in it. */
const char *path_below(const char *folder, const char *path);

/* Or as new. A file that is not there is older than any. */
bool file_is_newer(const char *path, const char *other);

/* Waits for the lock, which lasts until the descriptor is closed. Returns that, or -1. */
int file_lock_folder(const char *folder, GError **error);

/* For sorting an array of strings. */
int path_compare(const void *left, const void *right);

/* A new folder, whose path needs no quotes. The processes of every side may write there. */
#define SCRATCH_PREFIX "kernelgate-"
char *file_make_scratch(GError **error);
/* Those that are left, as this process dies of a signal. */
void file_remove_all_scratch(void);

/* Removes a folder with all that is in it. */
void file_remove_tree(const char *folder);

/* The paths in a folder that end in `suffix`, sorted. Empty if there is no such folder. */
GPtrArray *file_list(const char *folder, const char *suffix);

#endif
