/* What the candidate changed in the project's files, line by line. */
#ifndef EXPLAIN_EDITS_H
#define EXPLAIN_EDITS_H

#include "explain/callers.h"

/* Of the tree at `root` since the base's commit. There are none if that is null. */
struct edits *edits_new(const char *root, const char *commit);
void edits_free(struct edits *edits);

/* Where a line of the base is now, or its negative if it is gone. */
int edits_follow(struct edits *edits, const char *file, int line);

/* The added line that matches, in the files whose names do. Zero unless there is exactly one. */
struct caller edits_find_added(struct edits *edits, const char *files, const char *pattern);

typedef struct edits Edits;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

#endif
