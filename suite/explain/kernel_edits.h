#ifndef EXPLAIN_KERNEL_EDITS_H
#define EXPLAIN_KERNEL_EDITS_H

#include "source/source.h"

/* Whether one of a case's kernels has other machine code than the base's, by a survey of each side.
 * Where that cannot be read, a kernel counts as changed if one of the files names it. */
bool kernel_was_edited(struct source *base, const char *base_name, struct source *candidate,
                       const char *name, const char *kernel, const GPtrArray *files);

#endif
