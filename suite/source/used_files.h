/* The files that a side used, under names that mean the same on the other side and in every clone:
 * from the repository's root, or else absolute. */
#ifndef SOURCE_USED_FILES_H
#define SOURCE_USED_FILES_H

#include "observe/plan.h"

struct used_files;

/* It borrows the plan. */
struct used_files *used_files_new(const struct plan *plan);
void used_files_free(struct used_files *files);

/* The caller frees these two. `path` is from the side's record. */
char *used_files_name(const struct used_files *files, const char *path);
char *used_files_path(struct used_files *files, const char *name);

/* Of a file's contents, a link's text or a folder's names. Null if this side has nothing there. */
const char *used_files_digest(struct used_files *files, const char *name);

#endif
