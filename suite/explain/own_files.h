/* Which of the paths that a side's code names are the project's own. */
#ifndef EXPLAIN_OWN_FILES_H
#define EXPLAIN_OWN_FILES_H

#include "util/error.h"

/* `root` is the side's tree, and `other` a second that it may name. Relative paths start in
 * `folder`. It borrows all three. */
struct own_files *own_files_new(const char *root, const char *other, const char *folder);
void own_files_free(struct own_files *own);

/* Each gives an interned name from the root, or null. A source is none that git ignores. */
const char *own_source(const struct own_files *own, const char *path);
const char *own_binary(const struct own_files *own, const char *path);

typedef struct own_files OwnFiles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnFiles, own_files_free)

#endif
