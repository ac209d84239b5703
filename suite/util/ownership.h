/* kernelgate removes or replaces a file only if the file's contents show that kernelgate wrote it.
 * No list is kept, so this holds for a copied folder too, and after a run that was killed. */
#ifndef UTIL_OWNERSHIP_H
#define UTIL_OWNERSHIP_H

#include "util/error.h"

#define PNG_MARK "^\\x89PNG"

/* Whether it is a regular file, and no link, whose first 16 KiB match this regular expression. */
bool file_has_mark(const char *path, const char *mark);

/* The files of a folder that have the names of kernelgate's. */
struct claims {
    GPtrArray *own;
    char *foreign; /* the first that it did not write, or null */
};

typedef struct claims Claims;

struct claims claims_new(void);
void claims_clear(struct claims *claims);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claims, claims_clear)

/* A path at which there is nothing is ignored. */
void claims_add(struct claims *claims, const char *path, bool is_own);

/* Fails if there is a foreign file. */
bool claims_check(const struct claims *claims, GError **error);

/* Removes its own files, the last claimed first, and the folders inside `top` that this empties. */
void claims_remove(const struct claims *claims, const char *top);

#endif
